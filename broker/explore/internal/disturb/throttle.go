package disturb

import (
	"time"

	"github.com/kafsim/kafsim/broker/internal/search"
	"github.com/kafsim/kafsim/config"
)

var throttle = &Disturbance{
	Kind: search.Kind{
		Name: "throttle", Effect: "the broker throttles the client for FOR after REQUEST", For: time.Second, Delay: true,
		Cure: map[string]string{"": cureWait},
		On:   map[string]int{"Produce": 26, "Fetch": 14},
	},
	Apply: func(s *Scene) error {
		s.Release(config.Fault{Action: "throttle", API: s.Request.API, Delay: config.Duration(s.For)})
		return nil
	},
}
