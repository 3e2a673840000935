package disturb

import (
	"github.com/kafsim/kafsim/broker/internal/search"
	"github.com/kafsim/kafsim/config"
)

var lostRequest = &Disturbance{
	Kind: search.Kind{
		Name: "lost-request", Effect: "REQUEST is lost with its connection", Cure: cureByRequest, Fits: ofMember, Odds: ifRetriesCanHurt,
		On:    map[string]int{"Produce": 65, "OffsetCommit": 45, "EndTxn": 40, "OffsetFetch": 20, "JoinGroup": 15, "Heartbeat": 12, "AddOffsetsToTxn": 12},
		Harsh: map[string]int{"Fetch": 15, "Metadata": 20, "ListOffsets": 20, "FindCoordinator": 15, "CreateTopics": 15},
	},
	Apply: func(s *Scene) error {
		s.Release(config.Fault{Action: "drop-request", API: s.Request.API})
		return nil
	},
}
