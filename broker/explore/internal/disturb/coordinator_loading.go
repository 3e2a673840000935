package disturb

import (
	"time"

	"github.com/kafsim/kafsim/broker/internal/search"
	"github.com/kafsim/kafsim/config"
)

var coordinatorLoading = &Disturbance{
	Kind: search.Kind{
		Name: "coordinator-loading", Effect: "the coordinator is loading for FOR from REQUEST", For: time.Second, Cure: cureByRequest,
		On:   map[string]int{"OffsetCommit": 56, "OffsetFetch": 41, "EndTxn": 36, "JoinGroup": 25, "ConsumerGroupHeartbeat": 25, "StreamsGroupHeartbeat": 25, "InitProducerId": 24},
		Fits: func(r *search.Request, _ search.Part) bool { return r.Group != "" || r.Transaction != "" },
	},
	Apply: func(s *Scene) error {
		s.Release(config.Fault{Action: "coordinator-loading", API: s.Request.API, Delay: config.Duration(s.For)})
		return nil
	},
}
