package group

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/wire"
)

// Kafka sweeps all groups every offsets.retention.check.interval.ms. Here a
// group is swept at the same instants, but only at those that can change it.

func (g *group) sweepSoon() { g.sweepAfter(g.c.now.Time) }

func (g *group) sweepAfter(due time.Time) {
	interval := max(saturatingMillis(g.c.cluster.Settings().OffsetsRetentionCheckIntervalMs), time.Millisecond)
	at := g.c.started.Add((due.Sub(g.c.started)/interval + 1) * interval)
	if !g.shard.unloaded && (!g.sweep.running() || at.Before(g.sweep.at)) {
		g.c.timers.set(&g.sweep, at, g.expire)
	}
}

// expire writes tombstones for the offsets that are due, and for the group if it is empty and none remain.
func (g *group) expire() {
	l := g.shard.offsets[g.id]
	remaining := false
	var next time.Time
	expired := l.partitions(func(tp TopicPartition, c *committed) bool {
		due, expires := g.expiryOf(tp, c)
		if expires = expires && !l.isPending(tp); expires && !due.After(g.c.now.Time) {
			return true
		}
		if remaining = true; expires && (next.IsZero() || due.Before(next)) {
			next = due
		}
		return false
	})
	records := tombstones(g.id, expired)
	if len(expired) > 0 {
		g.emit(Event{Kind: OffsetsExpired, Partitions: expired})
	}
	if !remaining && g.state() == stateEmpty {
		records = append(records, groupTombstone(g.id))
	}
	if !next.IsZero() {
		g.sweepAfter(next.Add(-time.Nanosecond))
	}
	g.write(records)
}

// expiryOf returns when an offset expires, if it does while the group stays as it is.
func (g *group) expiryOf(tp TopicPartition, c *committed) (time.Time, bool) {
	from := c.at
	switch {
	case g.subscribesTo(tp.Topic):
		return time.Time{}, false
	case g.kind == typeConsumer || g.protocolType == "":
	case g.phase == stateEmpty:
		from = g.emptySince
	case g.phase != stateStable || !g.readable:
		return time.Time{}, false
	}
	if c.lifetime != nil {
		return c.at.Add(*c.lifetime), true
	}
	return from.Add(saturatingMillis(int64(g.c.cluster.Settings().OffsetsRetentionMinutes) * 60_000)), true
}

// subscribesTo takes consumers whose subscriptions cannot be read to subscribe to everything.
func (g *group) subscribesTo(topic string) bool {
	if g.kind == typeClassic && !g.readable {
		return g.protocolType == consumerProtocolType
	}
	return hasName(g.subscribed, topic)
}

func (g *group) write(records []Record) {
	if len(records) > 0 {
		g.c.writes = append(g.c.writes, Write{g.shard.partition, records})
	}
}

func (g *group) dropOffsetsOfDeletedTopics() {
	g.write(tombstones(g.id, g.shard.offsets[g.id].partitions(func(tp TopicPartition, c *committed) bool {
		t := g.c.topics.byName[tp.Topic]
		return t == nil || !sameTopic(t.id, c.topicID)
	})))
}

// DeleteOffsets serves OffsetDelete. It returns the tombstones to append, and
// the topics that it refuses because the group subscribes to them.
func (c *Coordinator) DeleteOffsets(groupID string, partitions []TopicPartition) (records []Record, subscribed map[string]bool, err *wire.Error) {
	g := c.groups[groupID]
	switch {
	case g == nil:
		return nil, nil, noSuchGroup(groupID)
	case g.kind == typeClassic && g.phase != stateEmpty && g.protocolType != consumerProtocolType:
		return nil, nil, wire.Err(kerr.NonEmptyGroup)
	}
	l, subscribed := g.shard.offsets[groupID], map[string]bool{}
	doomed := slices.DeleteFunc(slices.Clone(partitions), func(tp TopicPartition) bool {
		subscribed[tp.Topic] = g.subscribesTo(tp.Topic)
		return subscribed[tp.Topic] || l.get(tp) == nil && !l.isPending(tp)
	})
	return tombstones(groupID, doomed), subscribed, nil
}

// DeleteGroup returns the tombstones that delete an empty group and its offsets.
func (c *Coordinator) DeleteGroup(id string) ([]Record, *wire.Error) {
	g := c.groups[id]
	switch {
	case g == nil:
		return nil, noSuchGroup(id)
	case g.state() != stateEmpty:
		return nil, wire.Errorf(kerr.NonEmptyGroup, "group %q still has members", id)
	}
	all := g.shard.offsets[id].partitions(func(TopicPartition, *committed) bool { return true })
	return append(tombstones(id, all), groupTombstone(id)), nil
}
