package streams

import (
	"cmp"
	"encoding/binary"
	"hash/fnv"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/sorting"
)

type (
	subtopology      = kmsg.StreamsGroupHeartbeatRequestTopologySubtopology
	copartitionGroup = kmsg.StreamsGroupHeartbeatRequestTopologySubtopologyCopartitionGroup
)

func subtopologyID(s subtopology) string { return s.SubtopologyID }

func topicName(t kmsg.TopicInfo) string { return t.Topic }

// topology is what an application says of itself, with indexes.
type topology struct {
	Epoch int32
	// subtopologies are in the order in which Kafka visits them.
	subtopologies []subtopology
	// inputs has the sorted source and repartition source topics of each subtopology, and readers the reverse.
	inputs  map[string][]string
	readers map[string]string
	// required are the sorted names of the inputs and changelogs.
	required []string
}

func newTopology(stated *kmsg.StreamsGroupHeartbeatRequestTopology) *topology {
	t := &topology{
		Epoch: stated.Epoch, subtopologies: inHashOrder(stated.Subtopologies, defaultBuckets, subtopologyID),
		inputs: map[string][]string{}, readers: map[string]string{},
	}
	for _, s := range t.subtopologies {
		inputs := sortedSet(append(topicNames(s.RepartitionSourceTopics), s.SourceTopics...))
		t.inputs[s.SubtopologyID] = inputs
		for _, topic := range inputs {
			t.readers[topic] = s.SubtopologyID
		}
		t.required = append(append(t.required, inputs...), topicNames(s.StateChangelogTopics)...)
	}
	t.required = sortedSet(t.required)
	return t
}

func topicNames(topics []kmsg.TopicInfo) []string {
	names := make([]string, len(topics))
	for i, t := range topics {
		names[i] = t.Topic
	}
	return names
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func sortedByID(subtopologies []subtopology) []subtopology {
	return sorting.Sorted(slices.Values(subtopologies), func(a, b subtopology) int { return cmp.Compare(a.SubtopologyID, b.SubtopologyID) })
}

// equals ignores the order of the subtopologies, and of nothing else.
func (t *topology) equals(stated *kmsg.StreamsGroupHeartbeatRequestTopology) bool {
	return slices.Equal(encodeTopology(t.Epoch, sortedByID(t.subtopologies)), encodeTopology(stated.Epoch, sortedByID(stated.Subtopologies)))
}

// hashTopics stands for the ids and sizes of the required topics. Like Kafka's hash it is zero for no topics, and is only compared with itself.
func (t *topology) hashTopics(cluster Cluster) int64 {
	hash, found := fnv.New64a(), false
	var buffer [20]byte
	for _, name := range t.required {
		if id, partitions := cluster.TopicSize(name); partitions > 0 {
			hash.Write(binary.BigEndian.AppendUint32(append(buffer[:0], id[:]...), uint32(partitions)))
			found = true
		}
	}
	if !found {
		return 0
	}
	return int64(hash.Sum64())
}

// Topics returns every topic that a heartbeat's topology names, once each.
func Topics(stated *kmsg.StreamsGroupHeartbeatRequestTopology) (names []string) {
	if stated == nil {
		return nil
	}
	for _, s := range stated.Subtopologies {
		names = append(names, slices.Concat(s.SourceTopics, s.RepartitionSinkTopics, topicNames(s.RepartitionSourceTopics), topicNames(s.StateChangelogTopics))...)
	}
	return sortedSet(names)
}
