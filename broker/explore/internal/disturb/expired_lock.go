package disturb

import (
	"errors"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/internal/search"
)

var expiredLock = &Disturbance{
	Kind: search.Kind{
		Name: "expired-lock", Effect: "the member's locks on its records expire just before REQUEST", Cure: cureAcknowledgement,
		On: map[string]int{"ShareAcknowledge": 90, "ShareFetch": 90}, Fits: acknowledges,
	},
	Apply: func(s *Scene) (err error) {
		s.step(func(c *core.Core) {
			if !c.ExpireShareLocks(s.Request.Group, s.Request.Member) {
				err = errors.New("the member holds no records")
			}
		})
		return err
	},
}

func acknowledges(r *search.Request, _ search.Part) bool { return r.Acknowledges }

var cureAcknowledgement = map[string]string{
	"": "An acknowledgement can fail, and its records then come again, to any member. Keep polling after the error, and make processing idempotent.",
}
