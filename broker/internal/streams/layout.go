package streams

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/wire"
)

// layout is a topology held against the topics that exist (Kafka's ConfiguredTopology, made by InternalTopicManager).
type layout struct {
	topology   *topology
	topicsHash int64
	// problem says why no task can be assigned yet, or is nil.
	problem *problem
	// missing are the internal topics to create, with their partition counts.
	missing []kmsg.TopicInfo
	// tasks has the number of tasks of each subtopology. It is nil if there is a problem other than missing internal topics.
	tasks map[string]int32
	// sizes has the partition count that each internal topic should have, unless it states one.
	sizes map[string]int32

	cluster Cluster
}

// problem is a status for the members.
type problem struct {
	status int8
	detail string
}

func wrongPartitions(format string, args ...any) *problem {
	return &problem{statusWrongPartitions, fmt.Sprintf(format, args...)}
}

func (l *layout) ready() bool { return l.problem == nil }

// layOut returns an error for a topology that no change of topics could mend.
func (g *streamsGroup) layOut(t *topology, topicsHash int64) (*layout, *wire.Error) {
	if err := g.checkTopologyLimit(t); err != nil {
		return nil, err
	}
	g.c.pacer.Charge(time.Duration(len(t.required)) * itemCost)
	l := &layout{topology: t, topicsHash: topicsHash, sizes: map[string]int32{}, cluster: g.c.cluster}
	copartitioned, err := t.copartitionedTopics()
	if err != nil {
		return nil, err
	}
	l.problem = l.findMissingSources()
	if l.problem != nil {
		return l, nil
	}
	if err := l.sizeRepartitionTopics(); err != nil {
		return nil, err
	}
	l.problem = l.enforceCopartitioning(copartitioned)
	if l.problem != nil {
		return l, nil
	}
	if err := l.countTasks(); err != nil {
		return nil, err
	}
	if err := l.compareInternalTopics(); err != nil {
		return nil, err
	}
	if l.ready() {
		return l, g.checkTaskLimit(l)
	}
	return l, nil
}

// size returns the partition count that a topic has, or else should have.
func (l *layout) size(topic string) int32 { return cmp.Or(l.actualSize(topic), l.sizes[topic]) }

func (l *layout) actualSize(topic string) int32 {
	_, partitions := l.cluster.TopicSize(topic)
	return partitions
}

// sized returns an internal topic with its partition count.
func (l *layout) sized(t kmsg.TopicInfo) kmsg.TopicInfo {
	t.NumPartitions = cmp.Or(t.NumPartitions, l.sizes[t.Topic])
	return t
}

func (l *layout) findMissingSources() *problem {
	var missing []string
	for _, s := range l.topology.subtopologies {
		for _, topic := range s.SourceTopics {
			if l.actualSize(topic) == 0 {
				missing = append(missing, topic)
			}
		}
	}
	if len(missing) == 0 {
		return nil
	}
	return &problem{statusMissingSourceTopics, "these source topics do not exist: " + SomeOf(sortedSet(missing))}
}

// SomeOf lists the first few of some texts, for a status.
func SomeOf(texts []string) string {
	const most = 3
	if len(texts) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(texts[:most], ", "), len(texts)-most)
	}
	return strings.Join(texts, ", ")
}

// sizeRepartitionTopics gives each that states no partition count that of the largest input of the subtopology that writes it.
func (l *layout) sizeRepartitionTopics() *wire.Error {
	all := l.topology.subtopologies
	for _, s := range all {
		for _, t := range s.RepartitionSourceTopics {
			if t.NumPartitions != 0 {
				l.sizes[t.Topic] = t.NumPartitions
			}
		}
	}
	for waiting := slices.Clone(all); len(waiting) > 0; {
		before := len(waiting)
		waiting = slices.DeleteFunc(waiting, l.sizeSinks)
		if len(waiting) == before {
			return wire.Errorf(kerr.StreamsInvalidTopology, "no source topic decides the size of the repartition topics that subtopology %q writes", waiting[0].SubtopologyID)
		}
	}
	for _, s := range all {
		for _, t := range s.RepartitionSourceTopics {
			if l.sizes[t.Topic] == 0 {
				return wire.Errorf(kerr.StreamsInvalidTopology, "no subtopology writes repartition topic %s, so nothing decides its size", t.Topic)
			}
		}
	}
	return nil
}

// sizeSinks reports whether all the repartition topics that a subtopology writes now have a size. As in Kafka, one known input is enough.
func (l *layout) sizeSinks(s subtopology) bool {
	var known []int32
	for _, t := range s.RepartitionSourceTopics {
		if size := l.sizes[t.Topic]; size != 0 {
			known = append(known, size)
		}
	}
	for _, topic := range s.SourceTopics {
		known = append(known, l.actualSize(topic))
	}
	if len(known) == 0 {
		return !slices.ContainsFunc(s.RepartitionSinkTopics, func(topic string) bool { return l.sizes[topic] == 0 })
	}
	largest := slices.Max(known)
	for _, topic := range s.RepartitionSinkTopics {
		l.sizes[topic] = cmp.Or(l.sizes[topic], largest)
	}
	return true
}

// countTasks gives a subtopology a task, and its changelogs a partition, for each partition of its largest input.
func (l *layout) countTasks() *wire.Error {
	l.tasks = map[string]int32{}
	for _, s := range l.topology.subtopologies {
		inputs := l.topology.inputs[s.SubtopologyID]
		if len(inputs) == 0 {
			return wire.Errorf(kerr.StreamsInvalidTopology, "subtopology %q reads no topic", s.SubtopologyID)
		}
		l.tasks[s.SubtopologyID] = l.largest(inputs)
	}
	for _, s := range l.topology.subtopologies {
		for _, t := range s.StateChangelogTopics {
			l.sizes[t.Topic] = l.tasks[s.SubtopologyID]
		}
	}
	return nil
}

func (l *layout) largest(topics []string) int32 {
	return l.size(slices.MaxFunc(topics, func(a, b string) int { return cmp.Compare(l.size(a), l.size(b)) }))
}

// compareInternalTopics finds those that are missing, or have the wrong size.
func (l *layout) compareInternalTopics() *wire.Error {
	wanted := map[string]kmsg.TopicInfo{}
	for _, s := range sortedByID(l.topology.subtopologies) {
		for _, topics := range [][]kmsg.TopicInfo{s.RepartitionSourceTopics, s.StateChangelogTopics} {
			if name, found := repeated(topics, topicName); found {
				return kafkaFails("subtopology %q lists topic %s twice", s.SubtopologyID, name)
			}
			for _, t := range topics {
				t = l.sized(t)
				if name, found := repeated(t.Configs, func(c kmsg.TopicInfoConfig) string { return c.Key }); found {
					return kafkaFails("topic %s has setting %q twice", t.Topic, name)
				}
				if t.NumPartitions < 1 {
					return kafkaFails("topic %s would have %d partitions", t.Topic, t.NumPartitions)
				}
				wanted[t.Topic] = t
			}
		}
	}
	for _, name := range sortedKeys(wanted) {
		switch actual, t := l.actualSize(name), wanted[name]; {
		case actual == 0:
			l.missing = append(l.missing, t)
		case actual != t.NumPartitions:
			l.problem = wrongPartitions("internal topic %s has %d partitions, and the topology needs %d", name, actual, t.NumPartitions)
			l.tasks, l.missing = nil, nil
			return nil
		}
	}
	if len(l.missing) > 0 {
		l.problem = &problem{StatusMissingInternalTopics, "these internal topics do not exist yet: " + SomeOf(topicNames(l.missing))}
	}
	return nil
}

// allTasks returns the tasks, and those among them that have state.
func (l *layout) allTasks() (all, stateful []task) {
	for _, s := range l.topology.subtopologies {
		for partition := range l.tasks[s.SubtopologyID] {
			t := task{s.SubtopologyID, partition}
			all = append(all, t)
			if len(s.StateChangelogTopics) > 0 {
				stateful = append(stateful, t)
			}
		}
	}
	return all, stateful
}
