package disturb

import (
	"time"

	"github.com/kafsim/kafsim/broker/internal/search"
	"github.com/kafsim/kafsim/config"
)

var shortFetch = &Disturbance{
	Kind: search.Kind{
		Name: "short-fetch", Effect: "each Fetch returns one batch of several, for FOR from REQUEST that has several to read", For: 2 * time.Second,
		Cure: map[string]string{"": "One poll need not return all that is stored. Poll until the count or the end offsets are reached."},
		On:   map[string]int{"Fetch": 70}, ThenDelay: true,
		Fits: func(_ *search.Request, p search.Part) bool { return p.Backlog > 1 },
	},
	Apply: func(s *Scene) error { return s.spell(config.Fault{Action: "short-fetch", ClientID: s.Request.Client}) },
}
