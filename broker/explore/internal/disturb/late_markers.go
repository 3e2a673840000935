package disturb

import (
	"time"

	"github.com/kafsim/kafsim/broker/internal/search"
	"github.com/kafsim/kafsim/config"
)

var lateMarkers = &Disturbance{
	Kind: search.Kind{
		Name: "late-markers", Effect: "the markers of REQUEST are written FOR after its answer", For: time.Second,
		Cure: map[string]string{"": "A commit returns before read_committed consumers can see it. Poll until the records come, and do not stop at an end offset that was read straight after the commit."},
		On:   map[string]int{"EndTxn": 78},
	},
	Apply: func(s *Scene) error {
		s.Release(config.Fault{Action: "late-markers", Delay: config.Duration(s.For)})
		return nil
	},
}
