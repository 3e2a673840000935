package disturb

import (
	"cmp"

	"github.com/kafsim/kafsim/broker/internal/search"
	"github.com/kafsim/kafsim/config"
)

var errorAfterWrite = &Disturbance{
	Kind: search.Kind{
		Name: "error-after-write", Effect: "REQUEST is stored, and answered with a timeout", TakesError: true,
		Cure: map[string]string{"": "A write that timed out may be stored. Set enable.idempotence=true and leave retries to the producer, or have consumers drop duplicates."},
		On:   map[string]int{"Produce": 62},
		Fits: waitsForReplicas, Odds: ifRetriesCanHurt,
	},
	Apply: func(s *Scene) error {
		s.Release(s.onPart(config.Fault{Action: "error-after", Error: cmp.Or(s.Error, "REQUEST_TIMED_OUT")}))
		return nil
	},
}

func waitsForReplicas(r *search.Request, _ search.Part) bool { return r.Acks == -1 }
