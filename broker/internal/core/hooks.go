package core

import "github.com/kafsim/kafsim/replication"

// These are the points where one part of the core makes others act on a change. Parts that only read get it from emit.

// topicChanged runs after a topic is created, grown or deleted.
func (c *Core) topicChanged(t *replication.Topic, deleted bool) {
	c.sharesTopicChanged(t, deleted)
	c.groupsTopicChanged(t, deleted)
}

// partitionChanged runs when a partition's logs, high watermark, ISR, leader or settings may have changed.
func (c *Core) partitionChanged(p *replication.Partition) {
	c.coordinatorsPartitionChanged(p)
	c.wakeGroupWatchers()
	c.sharesPartitionChanged(p)
	c.wake(p)
	c.fetchSessions.PartitionChanged(p)
	c.cleaner.PartitionChanged(p)
	c.resumeTransactions()
	c.capturesPartitionChanged(p)
}
