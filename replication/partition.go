package replication

import (
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/wire"
)

// NoEpoch in a request skips the leader epoch check.
const NoEpoch int32 = -1

// Partition is one replicated log. Only this package changes its fields, and it
// replaces the id lists and never edits them, so a reply may share them.
type Partition struct {
	Topic       *Topic
	Index       int32
	Leader      int32
	LeaderEpoch int32
	// EpochStart is the leader's end offset when its epoch began.
	EpochStart int64
	// Assignment lists the replicas' brokers; the first is the preferred leader.
	Assignment []int32
	ISR        []int32
	// ELR lists the eligible leader replicas: out of the ISR, yet holding all committed records.
	ELR []int32
	// LastLeader is the leader that a leaderless partition had, and otherwise NoLeader.
	LastLeader int32
	// Adding and Removing are the parts of Assignment that a reassignment is moving.
	Adding, Removing []int32
	Deleted          bool

	replicas    []*Replica // in the order of Assignment
	rebalanceAt time.Time
	marked      bool
	// uncleanCheckAt is when the controller will notice that a leaderless partition now allows an unclean election.
	uncleanCheckAt time.Time
}

func newPartition(t *Topic, index int32, assignment []int32, now wire.Now) *Partition {
	p := &Partition{Topic: t, Index: index, LastLeader: NoLeader}
	p.setReplicas(slices.Clone(assignment))
	for _, id := range assignment {
		if t.cluster.active(id) {
			p.ISR = append(p.ISR, id)
		}
	}
	p.Leader = p.ISR[0]
	p.beginEpoch(now)
	p.replicate(now)
	return p
}

func (p *Partition) String() string { return fmt.Sprintf("%s-%d", p.Topic.Name, p.Index) }

// Replicas returns the replicas in the order of Assignment.
func (p *Partition) Replicas() []*Replica { return p.replicas }

// Replica returns the replica on this broker, or nil.
func (p *Partition) Replica(broker int32) *Replica {
	for _, r := range p.replicas {
		if r.Broker.ID == broker {
			return r
		}
	}
	return nil
}

// LeaderLog returns the leader's log, or nil if there is no leader.
func (p *Partition) LeaderLog() *log.Log {
	if r := p.Replica(p.Leader); r != nil {
		return r.Log
	}
	return nil
}

// Available reports whether the partition has a leader whose process is running.
func (p *Partition) Available() bool {
	return p.Leader != NoLeader && p.Topic.cluster.Broker(p.Leader).State == Running
}

// MinISR returns min.insync.replicas, which Kafka caps at the number of replicas.
func (p *Partition) MinISR() int {
	return min(int(p.Topic.Config.MinInsyncReplicas), len(p.Assignment))
}

// UnderMinISR reports whether too few replicas are in sync to commit a write.
func (p *Partition) UnderMinISR() bool { return len(p.ISR) < p.MinISR() }

// LogOn returns the log with which a broker serves a request that carries
// leaderEpoch, or the error that it answers instead.
func (p *Partition) LogOn(broker, leaderEpoch int32, leaderOnly bool) (*log.Log, *wire.Error) {
	r := p.Replica(broker)
	switch {
	case p.Deleted:
		return nil, wire.Err(kerr.UnknownTopicOrPartition)
	case r == nil:
		return nil, wire.Err(kerr.NotLeaderForPartition)
	case leaderEpoch != NoEpoch && leaderEpoch < p.LeaderEpoch:
		return nil, wire.Err(kerr.FencedLeaderEpoch)
	case leaderEpoch > p.LeaderEpoch:
		return nil, wire.Err(kerr.UnknownLeaderEpoch)
	case leaderOnly && broker != p.Leader:
		return nil, wire.Err(kerr.NotLeaderForPartition)
	}
	return r.Log, nil
}

// Append writes a batch to the leader of an Available partition, and replicates it.
func (p *Partition) Append(b *log.Batch, now wire.Now) (log.Appended, *wire.Error) {
	appended, err := p.LeaderLog().Append(b, p.LeaderEpoch, p.Config(), now)
	if err == nil && !appended.Duplicate {
		p.replicate(now)
	}
	return appended, err
}

// Committed says whether a write that leader took, ending before offset end, has its answer for acks=all, and
// gives that answer (Partition.checkEnoughReplicasReachOffset).
func (p *Partition) Committed(leader int32, end int64) (bool, *wire.Error) {
	l, err := p.LogOn(leader, NoEpoch, true)
	switch {
	case err != nil:
		return true, err
	case l.HighWatermark() < end:
		return false, nil
	case p.UnderMinISR():
		return true, wire.Err(kerr.NotEnoughReplicasAfterAppend)
	}
	return true, nil
}

// Sync lets the followers see a change that was made directly to the leader's log.
func (p *Partition) Sync(now wire.Now) { p.replicate(now) }

// setReplicas opens the logs that the assignment adds and closes those it drops.
func (p *Partition) setReplicas(assignment []int32) {
	c := p.Topic.cluster
	replicas := make([]*Replica, len(assignment))
	for i, id := range assignment {
		replicas[i] = p.Replica(id)
		if replicas[i] == nil {
			replicas[i] = &Replica{Broker: c.Broker(id), Log: log.New(c.opts.Arena), fetched: unknownOffset}
			replicas[i].enterDir(c.emptiestDir(c.Broker(id)))
		}
	}
	for _, r := range p.replicas {
		if !slices.Contains(replicas, r) {
			r.Log.Close()
			r.leaveDir()
		}
	}
	c.replicas += len(replicas) - len(p.replicas)
	p.Assignment, p.replicas = assignment, replicas
}

func (p *Partition) beginEpoch(now wire.Now) {
	for _, r := range p.replicas {
		r.resetFetchState(now)
	}
	if l := p.LeaderLog(); l != nil {
		l.BeginEpoch(p.LeaderEpoch)
		p.EpochStart = l.EndOffset()
	}
}

func (p *Partition) mark() {
	if !p.marked {
		c := p.Topic.cluster
		p.marked = true
		c.changed = append(c.changed, p)
	}
}
