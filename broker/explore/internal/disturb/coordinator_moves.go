package disturb

import (
	"github.com/kafsim/kafsim/broker/internal/search"
)

var coordinatorMoves = &Disturbance{
	Kind: search.Kind{
		Name: "coordinator-moves", Effect: "the coordinator moves just before REQUEST", Cure: cureByRequest, Fits: ofSomeBrokers,
		On: map[string]int{"OffsetCommit": 64, "EndTxn": 50, "TxnOffsetCommit": 28, "JoinGroup": 18},
		// librdkafka never fetches after NOT_COORDINATOR on the OffsetFetch that follows its first heartbeat. No application can mend that.
		Harsh: map[string]int{"Heartbeat": 22, "ConsumerGroupHeartbeat": 22, "StreamsGroupHeartbeat": 22, "OffsetFetch": 16},
	},
	Apply: moveLeader,
}
