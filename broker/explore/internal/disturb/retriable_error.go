package disturb

import (
	"cmp"
	"time"

	"github.com/kafsim/kafsim/broker/internal/search"
	"github.com/kafsim/kafsim/config"
)

var retriableError = &Disturbance{
	Kind: search.Kind{
		Name: "retriable-error", Effect: "REQUEST gets a retriable error", Cure: cureByRequest, TakesError: true, Odds: ifRetriesCanHurt,
		On: map[string]int{
			"Produce": 85, "OffsetCommit": 58, "EndTxn": 45, "Fetch": 38, "TxnOffsetCommit": 25, "AddPartitionsToTxn": 15, "FindCoordinator": 12,
		},
		Harsh: map[string]int{"ListOffsets": 30, "Metadata": 20, "OffsetFetch": 20},
	},
	Apply: func(s *Scene) error {
		code := cmp.Or(s.Error, retriableErrors[s.Request.API], "COORDINATOR_NOT_AVAILABLE")
		faults := []config.Fault{s.onPart(config.Fault{Action: "error", Error: code})}
		if s.Request.API == search.Produce {
			// A leader takes any sequence from a producer that it does not know, so refusing an idempotent producer's first
			// batch would reorder a correct application's writes. It is stored first, as by a leader that is then replaced.
			if s.Part.Producer >= 0 && s.Part.Sequence == 0 {
				faults[0].Action = "error-after"
			}
			// Meanwhile a producer with several requests in flight sends its next, which lands before the retry.
			faults = append(faults, config.Fault{Action: "delay", API: search.Produce, Delay: config.Duration(200 * time.Millisecond)})
		}
		s.Release(faults...)
		return nil
	},
}

var retriableErrors = map[string]string{
	"Produce": "NOT_LEADER_OR_FOLLOWER", "Fetch": "NOT_LEADER_OR_FOLLOWER", "ListOffsets": "NOT_LEADER_OR_FOLLOWER",
	"Metadata": "LEADER_NOT_AVAILABLE", "EndTxn": "CONCURRENT_TRANSACTIONS", "AddPartitionsToTxn": "CONCURRENT_TRANSACTIONS",
}
