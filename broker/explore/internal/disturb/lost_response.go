package disturb

import (
	"maps"

	"github.com/kafsim/kafsim/broker/internal/search"
	"github.com/kafsim/kafsim/config"
)

var lostResponse = &Disturbance{
	Kind: search.Kind{
		Name: "lost-response", Effect: "the answer to REQUEST is lost", Fits: ofMember, PerRecord: true, Odds: ifRetriesCanHurt,
		On: map[string]int{
			"Produce": 95, "EndTxn": 85, "OffsetCommit": 60, "TxnOffsetCommit": 35, "Fetch": 30, "SyncGroup": 20,
			"AddPartitionsToTxn": 15,
		},
		Harsh: map[string]int{"CreateTopics": 30, "InitProducerId": 15, "Metadata": 20, "ListOffsets": 20, "JoinGroup": 15, "ConsumerGroupHeartbeat": 15, "StreamsGroupHeartbeat": 15},
		Cure: func() map[string]string {
			cures := maps.Clone(cureByRequest)
			cures["Produce"] = "The write was stored, so a retry stores it twice. Set enable.idempotence=true and leave retries to the producer, or have consumers drop duplicates."
			return cures
		}(),
	},
	Apply: func(s *Scene) error {
		s.Release(config.Fault{Action: "drop-response", API: s.Request.API})
		return nil
	},
}
