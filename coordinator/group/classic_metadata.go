package group

import (
	"encoding/binary"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Classic members of protocol type "consumer" put their subscriptions and
// assignments in a known format. This file reads and writes it.

const (
	consumerProtocolType       = "consumer"
	maxConsumerProtocolVersion = 3
)

// parseSubscription returns a subscription with its topics sorted.
func parseSubscription(metadata []byte) (kmsg.ConsumerMemberMetadata, bool) {
	var s kmsg.ConsumerMemberMetadata
	ok := s.ReadFrom(metadata) == nil && s.Version >= 0
	s.Topics = sortedSet(s.Topics)
	return s, ok
}

// subscribedTopics reads only the fields of version 0, as some clients state a later version and omit its fields.
func subscribedTopics(metadata []byte) ([]string, bool) {
	if len(metadata) < 2 {
		return nil, false
	}
	s, ok := parseSubscription(append([]byte{0, 0}, metadata[2:]...))
	return s.Topics, ok
}

func parseAssignment(assignment []byte) (kmsg.ConsumerMemberAssignment, bool) {
	var a kmsg.ConsumerMemberAssignment
	if len(assignment) == 0 {
		return a, true
	}
	if a.ReadFrom(assignment) != nil || a.Version < 0 {
		return kmsg.ConsumerMemberAssignment{}, false
	}
	return a, true
}

// encodeAssignment writes partitions in the version of the member's own subscription.
func encodeAssignment(m *member, partitions partitionSet) []byte {
	var a kmsg.ConsumerMemberAssignment
	if metadata := m.classic.protocols[0].Metadata; len(metadata) >= 2 {
		a.Version = int16(min(binary.BigEndian.Uint16(metadata), maxConsumerProtocolVersion))
	}
	for t, indexes := range partitions.byTopic() {
		if !t.deleted {
			a.Topics = append(a.Topics, kmsg.ConsumerMemberAssignmentTopic{Topic: t.name, Partitions: indexes})
		}
	}
	return a.AppendTo(nil)
}

// existing appends those of a topic's partitions that exist.
func (t *topicIndex) existing(to []partition, name string, indexes []int32) []partition {
	found := t.byName[name]
	for _, index := range indexes {
		if found != nil && index >= 0 && index < found.partitions {
			to = append(to, partition{found, index})
		}
	}
	return to
}

// claimed returns the partitions that a joining member says it still owns.
func (t *topicIndex) claimed(s kmsg.ConsumerMemberMetadata) partitionSet {
	var partitions []partition
	for _, owned := range s.OwnedPartitions {
		partitions = t.existing(partitions, owned.Topic, owned.Partitions)
	}
	return newPartitionSet(partitions)
}

func (t *topicIndex) assigned(a kmsg.ConsumerMemberAssignment) partitionSet {
	var partitions []partition
	for _, assigned := range a.Topics {
		partitions = t.existing(partitions, assigned.Topic, assigned.Partitions)
	}
	return newPartitionSet(partitions)
}

// readSubscriptions notes which topics a classic generation reads.
func (g *group) readSubscriptions() {
	var names []string
	g.readable = g.protocolType == consumerProtocolType
	for _, m := range g.members {
		metadata, _ := m.metadata(g.protocol)
		topics, ok := subscribedTopics(metadata)
		g.readable = g.readable && ok
		if !g.readable {
			names = nil
			break
		}
		names = append(names, topics...)
	}
	g.subscribed = sortedSet(names)
	g.topicSizes = g.c.topics.topicSizes(g.subscribed)
}
