package disturb

import (
	"time"

	"github.com/kafsim/kafsim/broker/internal/search"
	"github.com/kafsim/kafsim/config"
)

var corruptBatch = &Disturbance{
	Kind: search.Kind{
		Name: "corrupt-batch", Effect: "the next batch after REQUEST has a bad checksum", For: 2 * time.Second,
		Cure:  map[string]string{"": "Catch the error from poll and fetch again from the same offset, in place of skipping ahead or stopping."},
		Harsh: map[string]int{"Fetch": 66},
	},
	Apply: func(s *Scene) error {
		return s.spell(config.Fault{Action: "corrupt-batch", ClientID: s.Request.Client, Topic: s.Part.Topic, Times: 1})
	},
}
