package core

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/replication"
)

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

// callWaits runs when a request is not answered in the step of its arrival.
func (c *Core) callWaits(call *Call) {
	switch call.header.Key {
	case kmsg.Produce:
		c.auditDelay(call)
	case kmsg.Metadata:
		c.noteMetadataDelay(call)
	}
}

// callEnded runs once a request's outcome is final, after faults have changed it, and while its frame can be read.
func (c *Core) callEnded(call *Call, o Outcome) {
	switch call.header.Key {
	case kmsg.Produce:
		c.auditAnswer(call, o)
	case kmsg.Metadata:
		c.noteMetadataAnswer(call, o)
	}
	c.answerIntercepted(call, o)
}
