package disturb

import (
	"time"

	"github.com/kafsim/kafsim/broker/internal/search"
)

// It takes every API that another disturbance does, since a failure is compared with this one at the same request.
var slowRequest = &Disturbance{
	Kind: search.Kind{
		Name: "slow-request", Effect: "REQUEST is held up for FOR", For: 2 * time.Second, Delay: true, LastWrite: true,
		Cure: map[string]string{"": cureWait},
		On: map[string]int{
			"Produce": 55, "Fetch": 62, "ListOffsets": 36, "OffsetCommit": 34, "EndTxn": 22, "OffsetFetch": 14, "CreateTopics": 14, "Metadata": 8,
			"GetSchema": 20, "RegisterSchema": 14,
		},
		Harsh: map[string]int{
			"FindCoordinator": 5, "JoinGroup": 5, "SyncGroup": 5, "Heartbeat": 5, "ConsumerGroupHeartbeat": 5, "StreamsGroupHeartbeat": 5,
			"InitProducerId": 5, "AddPartitionsToTxn": 5, "AddOffsetsToTxn": 5, "TxnOffsetCommit": 5,
			"LookUpSchema": 5, "GetSchemaVersion": 5, "CheckCompatibility": 5, "DeleteSchema": 5, "SchemaRegistry": 5,
		},
	},
	Apply: hold,
}

func hold(s *Scene) error {
	s.wait(s.For)
	return nil
}
