package disturb

import (
	"time"

	"github.com/kafsim/kafsim/broker/internal/search"
)

var weekLater = &Disturbance{
	Kind: search.Kind{
		Name: "week-later", Effect: "seven days pass just before REQUEST",
		Cure:  map[string]string{"": "Records, committed offsets and producer ids expire. Set retention.ms and offsets.retention.minutes to outlast a pause, and choose auto.offset.reset with care."},
		Harsh: map[string]int{"JoinGroup": 64, "ConsumerGroupHeartbeat": 64, "StreamsGroupHeartbeat": 64, "Produce": 54, "OffsetFetch": 40, "Fetch": 30},
	},
	Apply: func(s *Scene) error {
		// The hour lets Kafka's periodic checks come round.
		return s.AdvanceClock(7*24*time.Hour + time.Hour)
	},
}
