package disturb

import (
	"github.com/kafsim/kafsim/broker/internal/search"
	"github.com/kafsim/kafsim/config"
)

// The share session ends with the connection, which releases all that the member holds on that broker.
var lostAcknowledgement = &Disturbance{
	Kind: search.Kind{
		Name: "lost-acknowledgement", Effect: "the acknowledgements in REQUEST are lost with its connection", Cure: cureAcknowledgement,
		On: map[string]int{"ShareAcknowledge": 80, "ShareFetch": 80}, Fits: acknowledges,
	},
	Apply: func(s *Scene) error {
		s.Release(config.Fault{Action: "drop-request", API: s.Request.API})
		return nil
	},
}
