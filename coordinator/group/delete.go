package group

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/wire"
)

// DeleteOffsets serves OffsetDelete (OffsetMetadataManager.deleteOffsets).
// It returns the tombstones to append, and
// the topics that it refuses because the group subscribes to them.
func (c *Coordinator) DeleteOffsets(groupID string, partitions []TopicPartition) (records []Record, subscribed map[string]bool, err *wire.Error) {
	g := c.offsetsHolder(groupID)
	switch {
	case g == nil:
		return nil, nil, noSuchGroup(groupID)
	case g.kind == typeClassic && g.phase != stateEmpty && g.protocolType != consumerProtocolType:
		return nil, nil, wire.Err(kerr.NonEmptyGroup)
	}
	l, subscribed := g.shard.offsets[groupID], map[string]bool{}
	deleted := slices.DeleteFunc(slices.Clone(partitions), func(tp TopicPartition) bool {
		subscribed[tp.Topic] = g.subscribesTo(tp.Topic)
		return subscribed[tp.Topic] || l.get(tp) == nil && !l.isPending(tp)
	})
	return offsetTombstones(groupID, deleted), subscribed, nil
}

// DeleteGroup returns the tombstones that delete an empty group and its offsets.
func (c *Coordinator) DeleteGroup(id string) ([]Record, *wire.Error) {
	g := c.offsetsHolder(id)
	switch {
	case g == nil:
		return nil, noSuchGroup(id)
	case g.state() != stateEmpty:
		return nil, wire.Errorf(kerr.NonEmptyGroup, "group %q still has members", id)
	}
	all := g.shard.offsets[id].partitions(func(TopicPartition, *committed) bool { return true })
	return append(offsetTombstones(id, all), g.tombstones()...), nil
}

func (g *group) dropOffsetsOfDeletedTopics() {
	g.write(offsetTombstones(g.id, g.shard.offsets[g.id].partitions(func(tp TopicPartition, c *committed) bool {
		t := g.c.topics.byName[tp.Topic]
		return t == nil || !sameTopic(t.id, c.topicID)
	})))
}
