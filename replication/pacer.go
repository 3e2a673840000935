package replication

import (
	"time"

	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/wire"
)

// A Pacer lets the calls that visit many partitions give up the caller's lock between two of them:
// those that change a broker, and Place, CreateTopic, AddPartitions, DeleteTopic and Reconfigure.
// The caller must keep these from overlapping. Any other call may come between.
type Pacer interface {
	// Spend counts estimated work, may give up the lock for a while, and returns the time.
	Spend(cost time.Duration) wire.Now
	// Emitted is told of each event at once, so that it can count the work that will follow.
	Emitted(Event)
	// Visited is told the same of each partition on a broker that changes.
	Visited(*Partition)
}

const (
	// visitCost includes the caller's work for a changed partition.
	visitCost        = 1500 * time.Nanosecond
	newPartitionCost = 6 * time.Microsecond
	// fetchBatches bounds what a follower of a paced cluster copies in one call.
	fetchBatches = 8192
)

// SetPacer paces the cluster. From then on a follower with a long backlog
// catches up in several calls of Expire, whose deadline is at once.
func (c *Cluster) SetPacer(p Pacer) { c.pacer = p }

// pause counts a visit to a partition, and moves now on if the lock was given up.
func (c *Cluster) pause(now *wire.Now) { c.spend(visitCost, now) }

func (c *Cluster) spend(cost time.Duration, now *wire.Now) {
	if c.pacer != nil {
		*now = c.pacer.Spend(cost)
	}
}

// limitFetch returns the offset up to which a follower copies now, and sets when it goes on.
func (p *Partition) limitFetch(r *Replica, leader *log.Log, upTo int64, now wire.Now) int64 {
	if from := r.Log.EndOffset(); p.Topic.cluster.pacer != nil && upTo-from > fetchBatches {
		if limit := leader.OffsetAfter(from, fetchBatches); limit < upTo {
			r.backlogAt = now.Time
			return limit
		}
	}
	return upTo
}
