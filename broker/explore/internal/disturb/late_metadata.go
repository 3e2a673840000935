package disturb

import (
	"time"

	"github.com/kafsim/kafsim/broker/internal/search"
	"github.com/kafsim/kafsim/config"
)

var lateMetadata = &Disturbance{
	Kind: search.Kind{
		Name: "late-metadata", Effect: "the brokers learn of the new topic FOR after REQUEST", For: 500 * time.Millisecond,
		Cure: map[string]string{"": "Creating a topic returns before every broker knows it. Wait until its metadata lists a leader for each partition, and retry UNKNOWN_TOPIC_OR_PARTITION."},
		On:   map[string]int{"CreateTopics": 66, "Metadata": 28},
		Fits: func(_ *search.Request, p search.Part) bool { return p.Topic != "" && p.Replicas == 0 },
		// KafkaJS, known by its versions, looks the topic up inside createTopics and does not retry. So every suite that uses it would fail.
		HarshIf: func(r, next *search.Request) bool {
			return r.API == "CreateTopics" && r.Version == 3 && next.API == "Metadata" && next.Version == 6
		},
	},
	Apply: func(s *Scene) error {
		return s.spell(config.Fault{Action: "late-metadata", Topic: s.Part.Topic, Delay: config.Duration(s.For), Times: 1})
	},
}
