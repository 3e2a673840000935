package disturb

import (
	"slices"
	"time"

	"github.com/kafsim/kafsim/broker/internal/search"
	"github.com/kafsim/kafsim/config"
)

var belowMinISR = &Disturbance{
	Kind: search.Kind{
		Name: "below-min-isr", Effect: "the partition has too few in-sync replicas for FOR from REQUEST", For: 1500 * time.Millisecond,
		Cure: map[string]string{"": "Let the producer retry for longer than an outage lasts (retries, delivery.timeout.ms), flush before the program ends, and check each delivery report."},
		On:   map[string]int{"Produce": 80}, Fits: waitsForReplicas, LastWrite: true,
	},
	Alone: true,
	Apply: func(s *Scene) error {
		at, err := s.place()
		if err != nil {
			return err
		}
		stopped := at.followers[min(max(at.minISR-2, 0), len(at.followers)):]
		if at.minISR < 2 || slices.ContainsFunc(stopped, s.bootstraps) {
			// No state that may be used gives the error, but a topic in production with min.insync.replicas=2 has it.
			return s.spell(s.onPart(config.Fault{Action: "error", Error: "NOT_ENOUGH_REPLICAS", ClientID: s.Request.Client}))
		}
		each(stopped, s.StopBroker)
		s.Release()
		s.wait(s.For)
		each(stopped, s.start)
		return nil
	},
}
