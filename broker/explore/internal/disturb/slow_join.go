package disturb

import (
	"time"

	"github.com/kafsim/kafsim/broker/internal/search"
)

// By default Kafka holds a new group's first join for 3 s, and kafsim does not.
var slowJoin = &Disturbance{
	Kind: search.Kind{
		Name: "slow-join", Effect: "REQUEST takes FOR", For: 2 * time.Second, Delay: true,
		Cure: map[string]string{"": "Set auto.offset.reset=earliest, or wait for the assignment before producing. " + cureWait},
		On:   map[string]int{"JoinGroup": 75, "ConsumerGroupHeartbeat": 75, "StreamsGroupHeartbeat": 75},
		Fits: func(r *search.Request, _ search.Part) bool { return r.Joins },
	},
	Apply: hold,
}
