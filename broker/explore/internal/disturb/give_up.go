package disturb

import (
	"cmp"

	"github.com/kafsim/kafsim/broker/internal/search"
	"github.com/kafsim/kafsim/config"
)

// No client retries INVALID_RECORD, and it leaves the producer usable. It stands for any failure
// that reaches the application: a record that is too large, a missing ACL, an expired delivery.timeout.ms.
var giveUp = &Disturbance{
	Kind: search.Kind{
		Name: "give-up", Effect: "REQUEST is refused with an error that cannot be retried",
		On: map[string]int{"Produce": 100}, PerRecord: true, LastWrite: true, Final: true, TakesError: true,
	},
	Apply: func(s *Scene) error {
		s.Release(s.onPart(config.Fault{Action: "error", Error: cmp.Or(s.Error, "INVALID_RECORD")}))
		return nil
	},
}
