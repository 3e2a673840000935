package disturb

import (
	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/internal/search"
)

var addedPartitions = &Disturbance{
	Kind: search.Kind{
		Name: "added-partitions", Effect: "the topic's partitions are doubled just before REQUEST",
		Cure:  map[string]string{"": "Read the number of partitions from metadata, set auto.offset.reset=earliest, and do not rely on a key staying in its partition."},
		Harsh: map[string]int{"Produce": 60, "Metadata": 58, "Fetch": 35},
		Fits:  func(_ *search.Request, p search.Part) bool { return p.Replicas > 0 },
	},
	Apply: func(s *Scene) error {
		return core.RunnerOf(s.Cluster).Control(func(c *core.Core) error { return c.DoublePartitions(s.Part.Topic) })
	},
}
