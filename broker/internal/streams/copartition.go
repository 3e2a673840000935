package streams

import (
	"fmt"
	"slices"

	"github.com/kafsim/kafsim/wire"
)

// copartitionedTopics returns the sets of topics that are joined, and so need the same number of partitions.
func (t *topology) copartitionedTopics() (sets [][]string, err *wire.Error) {
	for _, s := range t.subtopologies {
		repartitions := topicNames(s.RepartitionSourceTopics)
		for _, g := range s.CopartitionGroups {
			sources, ok1 := pick(s.SourceTopics, g.SourceTopics)
			internal, ok2 := pick(repartitions, g.RepartitionSourceTopics)
			if !ok1 || !ok2 {
				return nil, kafkaFails("a copartition group of subtopology %q has an index that is out of range", s.SubtopologyID)
			}
			if set := sortedSet(append(sources, internal...)); len(set) > 0 {
				sets = append(sets, set)
			}
		}
	}
	return sets, nil
}

func pick(names []string, indexes []int16) (picked []string, ok bool) {
	for _, i := range indexes {
		if i < 0 || int(i) >= len(names) {
			return nil, false
		}
		picked = append(picked, names[i])
	}
	return picked, true
}

// enforceCopartitioning gives the repartition topics of each set one size (CopartitionedTopicsEnforcer): that
// of the set's source topics, or else that of the topology's fixed repartition topics, or else the largest.
func (l *layout) enforceCopartitioning(sets [][]string) *problem {
	isFixed := map[string]bool{} // has every repartition topic
	var fixed []string
	for _, s := range l.topology.subtopologies {
		for _, t := range s.RepartitionSourceTopics {
			if t.NumPartitions != 0 {
				fixed = append(fixed, t.Topic)
			}
			isFixed[t.Topic] = isFixed[t.Topic] || t.NumPartitions != 0
		}
	}
	for _, set := range sets {
		var deciding, repartitions []string
		for _, topic := range set {
			if _, found := isFixed[topic]; found {
				repartitions = append(repartitions, topic)
			} else {
				deciding = append(deciding, topic)
			}
		}
		if len(deciding) == 0 {
			// Even those outside the set decide, as in Kafka. Once they are known to agree, one stands for all.
			deciding, fixed = fixed, fixed[:min(len(fixed), 1)]
		}
		size := l.largest(set)
		if len(deciding) > 0 {
			size = l.size(deciding[0])
		}
		if slices.ContainsFunc(deciding, func(topic string) bool { return l.size(topic) != size }) {
			return wrongPartitions("these topics need the same number of partitions: %s", l.describeSizes(deciding))
		}
		for _, topic := range repartitions {
			if isFixed[topic] && l.size(topic) != size {
				return wrongPartitions("repartition topic %s has %d partitions, and is joined with a topic that has %d", topic, l.size(topic), size)
			}
			l.sizes[topic] = size
		}
	}
	return nil
}

func (l *layout) describeSizes(topics []string) string {
	var sizes []string
	for _, topic := range topics {
		sizes = append(sizes, fmt.Sprintf("%s has %d", topic, l.size(topic)))
	}
	return SomeOf(sizes)
}
