package group

import "fmt"

func (g *group) waiting() []string {
	var waits []string
	if g.shard.unloaded {
		waits = append(waits, fmt.Sprintf("a leader for partition %d of __consumer_offsets", g.shard.partition))
	}
	if len(g.shard.replaced[g.id]) > 0 {
		waits = append(waits, fmt.Sprintf("the replicas of partition %d of __consumer_offsets", g.shard.partition))
	}
	if g.inInitialDelay {
		waits = append(waits, g.initialWait())
	}
	if g.kind == typeConsumer && len(g.members) > 0 && g.targetOutdated() {
		waits = append(waits, "a heartbeat at which to compute the new assignment")
	}
	for _, m := range g.membersAndPending() {
		if task := g.taskOf(m); task != "" {
			waits = append(waits, fmt.Sprintf("member %q (client %q) to %s", m.id, m.clientID, task))
		}
	}
	if len(waits) == 0 && (g.kind == typeConsumer || g.mayHaveUnowned) {
		// A static member's restart starts no rebalance, even when it migrates the group, so these stay unassigned.
		if count := g.countUnowned(); count > 0 {
			waits = append(waits, fmt.Sprintf("a rebalance, since a static member's restart left %d partitions with no owner", count))
		}
	}
	return waits
}

func (g *group) targetOutdated() bool {
	return g.epoch > g.targetEpoch || g.patternsOutdated() || g.metadataHash != hashTopicSizes(g.c.topics.topicSizes(g.subscribed))
}

// taskOf says what a member has yet to do, if anything.
func (g *group) taskOf(m *member) string {
	switch {
	case g.pending[m.id] == m:
		return "join with the id it was given"
	case m.epoch == staticLeaveEpoch:
		return "restart, or reach the end of its session"
	case len(m.revoking) > 0:
		return fmt.Sprintf("revoke %d of its partitions", len(m.revoking))
	case m.awaited != awaitNothing:
		return string(m.awaited)
	case m.classic != nil && m.classic.willRejoin:
		return "revoke partitions and rejoin"
	case g.kind == typeConsumer && g.unreconciled(m):
		return "heartbeat and take its new assignment"
	}
	return ""
}
