package disturb

import (
	"time"

	"github.com/kafsim/kafsim/broker/internal/search"
	"github.com/kafsim/kafsim/config"
)

var slowResponse = &Disturbance{
	Kind: search.Kind{
		Name: "slow-response", Effect: "the answer to REQUEST comes FOR late", For: 2 * time.Second, Delay: true,
		Cure: map[string]string{"": cureWait},
		On:   map[string]int{"Produce": 52, "EndTxn": 24, "OffsetCommit": 16},
	},
	Apply: func(s *Scene) error {
		s.Release(config.Fault{Action: "delay", API: s.Request.API, Delay: config.Duration(s.For)})
		return nil
	},
}
