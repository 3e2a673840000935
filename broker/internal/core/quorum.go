package core

import (
	"math/rand/v2"
	"slices"

	"github.com/kafsim/kafsim/replication"
)

// quorumState is what clients can see of the KRaft quorum. The brokers are its voters. It decides nothing:
// the controller works however many of them are down. A new process elects anew, so none of it is saved.
type quorumState struct {
	leader *brokerState
	epoch  int32
	// endOffset counts elections and the changes to brokers and partitions, which Kafka's metadata log records.
	endOffset int64
	silent    map[int32]quorumFetch // the last fetch of each voter that is not running
	// rand is apart from the Core's, so that clients' Metadata requests change no other choice of a seed.
	rand *rand.Rand
}

type quorumFetch struct {
	offset int64
	at     int64 // in wall-clock milliseconds
}

func (c *Core) startQuorum() {
	c.quorum = quorumState{
		leader: c.brokers[0], epoch: 1, endOffset: 1, silent: map[int32]quorumFetch{},
		rand: rand.New(rand.NewPCG(uint64(c.runner.opts.Seed), 1)),
	}
	for _, b := range c.brokers { // a snapshot's may be down
		c.updateQuorum(b)
	}
}

// updateQuorum follows a change in a broker's state. The leader stays until it is down,
// or has been frozen for so long that it is fenced.
func (c *Core) updateQuorum(changed *brokerState) {
	q := &c.quorum
	if _, known := q.silent[changed.ID]; changed.State == replication.Running {
		delete(q.silent, changed.ID)
	} else if !known {
		q.silent[changed.ID] = quorumFetch{q.endOffset, c.now.Wall()}
	}
	if state := q.leader.State; state == replication.Running || state == replication.Frozen && !q.leader.Fenced {
		return
	}
	if next := slices.IndexFunc(c.brokers, func(b *brokerState) bool { return b.State == replication.Running }); next >= 0 {
		q.leader = c.brokers[next]
		q.epoch++
		q.endOffset++
	}
}

// controllerID returns what Metadata and DescribeCluster call the controller: a broker that is
// not fenced, chosen anew for each reply (KRaftMetadataCache), or -1 if there is none.
func (c *Core) controllerID() int32 {
	id, seen := int32(-1), 0
	for _, b := range c.brokers {
		if b.Fenced {
			continue
		}
		seen++
		if c.quorum.rand.IntN(seen) == 0 {
			id = b.ID
		}
	}
	return id
}
