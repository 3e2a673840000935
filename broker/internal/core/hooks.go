package core

import "github.com/kafsim/kafsim/replication"

// These are the points where one part of the core tells the others what happened.

// leaderChanged runs after an election, before waiting requests are woken.
func (c *Core) leaderChanged(e replication.LeaderChanged) {
	c.counters.elected(e)
	c.transactionsFollowLeader(e.Partition)
	c.auditor.LeaderChanged(e)
}

// topicChanged runs after a topic is created, grown or deleted.
func (c *Core) topicChanged(t *replication.Topic, deleted bool) {
	if deleted {
		delete(c.counters.Topics, t)
	}
	c.groupsTopicChanged(t, deleted)
	c.auditor.TopicChanged(t, deleted)
}

// partitionChanged runs when a partition's logs, high watermark, ISR, leader or settings may have changed.
func (c *Core) partitionChanged(p *replication.Partition) {
	c.groupsPartitionChanged(p)
	c.wake(p)
	c.fetchSessions.PartitionChanged(p)
	c.scheduleCleanup(p)
	c.resumeTransactions()
}
