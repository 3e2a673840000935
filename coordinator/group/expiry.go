package group

import "time"

// Kafka checks all groups every offsets.retention.check.interval.ms (GroupCoordinatorShard.cleanupGroupMetadata).
// Here a group is checked at the same instants, but only at those that can change it, so an idle cluster has no work.

func (g *group) scheduleExpiryCheck() { g.scheduleExpiryCheckAfter(g.c.now.Time) }

func (g *group) scheduleExpiryCheckAfter(due time.Time) {
	interval := max(saturatingMillis(g.c.cluster.Settings().OffsetsRetentionCheckIntervalMs), time.Millisecond)
	// A timestamp in a loaded log can be any number, and a sum that overflowed would be due at once, for ever.
	const longest = 150 * 365 * 24 * time.Hour
	at := g.c.started.Add((min(due.Sub(g.c.started), longest)/interval + 1) * interval)
	if !g.shard.unloaded && (!g.expiryCheck.running() || at.Before(g.expiryCheck.at)) {
		g.c.timers.set(&g.expiryCheck, at, g.expire)
	}
}

// expire writes tombstones for the offsets that are due, and for the group if it is empty and none remain.
func (g *group) expire() {
	l := g.shard.offsets[g.id]
	remaining := false
	var next time.Time
	expired := l.partitions(func(tp TopicPartition, c *committed) bool {
		due, expires := g.expiryOf(tp, c)
		expires = expires && !l.isPending(tp)
		if expires && !due.After(g.c.now.Time) {
			return true
		}
		remaining = true
		if expires && (next.IsZero() || due.Before(next)) {
			next = due
		}
		return false
	})
	records := offsetTombstones(g.id, expired)
	if len(expired) > 0 {
		g.emit(Event{Kind: OffsetsExpired, Partitions: expired})
	}
	if !remaining && g.state() == stateEmpty {
		records = append(records, g.tombstones()...)
	}
	if !next.IsZero() {
		g.scheduleExpiryCheckAfter(next.Add(-time.Nanosecond))
	}
	g.write(records)
}

// expiryOf returns when an offset expires, if it does while the group stays as it is (Group.offsetExpirationCondition).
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
	if g.tenant != nil {
		return g.tenant.Reads(topic)
	}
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
