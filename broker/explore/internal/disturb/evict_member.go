package disturb

import (
	"github.com/kafsim/kafsim/broker/internal/search"
)

var evictMember = &Disturbance{
	Kind: search.Kind{
		Name: "evict-member", Effect: "the member is evicted from its group just before REQUEST", Cure: map[string]string{"": cureCommit, "TxnOffsetCommit": cureTransaction},
		On: map[string]int{"OffsetCommit": 92, "TxnOffsetCommit": 82}, SecondToo: true,
		// A member that never commits is most often a test's own reader, which would count its records twice.
		Harsh: map[string]int{"Heartbeat": 46, "ConsumerGroupHeartbeat": 46, "StreamsGroupHeartbeat": 46},
		Fits:  func(r *search.Request, _ search.Part) bool { return r.Member != "" && !r.Joins },
	},
	Apply: func(s *Scene) error { return s.EvictMember(s.Request.Group, s.Request.Member) },
}
