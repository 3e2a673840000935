package replication

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/wire"
)

// Durable is what a cluster needs, beside its partitions, to outlive its process. It is
// plain data that the cluster does not change. Times are Unix nanoseconds on the cluster's
// clock, and 0 for none. The tags number the fields in saved files, and never change.
type Durable struct {
	Started         int64           `cbor:"1,keyasint,omitzero"`
	Brokers         []DurableBroker `cbor:"2,keyasint,omitzero"`
	Topics          []DurableTopic  `cbor:"3,keyasint,omitzero"`
	NextLeader      int             `cbor:"4,keyasint,omitzero"`
	EligibleLeaders bool            `cbor:"5,keyasint,omitzero"`
}

// DurableBroker is a [Broker] in a [Durable].
type DurableBroker struct {
	ID           int32         `cbor:"1,keyasint,omitzero"`
	Rack         string        `cbor:"2,keyasint,omitzero"`
	State        State         `cbor:"3,keyasint,omitzero"`
	Fenced       bool          `cbor:"4,keyasint,omitzero"`
	FenceAt      int64         `cbor:"5,keyasint,omitzero"`
	Paused       bool          `cbor:"6,keyasint,omitzero"`
	Lag          time.Duration `cbor:"7,keyasint,omitzero"`
	Unregistered bool          `cbor:"8,keyasint,omitzero"`
}

// DurableTopic is a [Topic] in a [Durable].
type DurableTopic struct {
	Name       string   `cbor:"1,keyasint,omitzero"`
	ID         [16]byte `cbor:"2,keyasint,omitzero"`
	Partitions int32    `cbor:"3,keyasint,omitzero"`
}

// DurablePartition is a [Partition] as plain data, without its batches.
type DurablePartition struct {
	Leader      int32   `cbor:"1,keyasint,omitzero"`
	LeaderEpoch int32   `cbor:"2,keyasint,omitzero"`
	EpochStart  int64   `cbor:"3,keyasint,omitzero"`
	LastLeader  int32   `cbor:"4,keyasint,omitzero"`
	ISR         []int32 `cbor:"5,keyasint,omitzero"`
	ELR         []int32 `cbor:"6,keyasint,omitzero"`
	Adding      []int32 `cbor:"7,keyasint,omitzero"`
	Removing    []int32 `cbor:"8,keyasint,omitzero"`
	RebalanceAt int64   `cbor:"9,keyasint,omitzero"`
	// Replicas are in the order of the assignment.
	Replicas       []DurableReplica `cbor:"10,keyasint,omitzero"`
	UncleanCheckAt int64            `cbor:"11,keyasint,omitzero"`
}

// DurableReplica is a [Replica] in a [DurablePartition].
type DurableReplica struct {
	Broker    int32            `cbor:"1,keyasint,omitzero"`
	Log       log.Durable      `cbor:"2,keyasint"`
	Fetched   int64            `cbor:"3,keyasint,omitzero"`
	CaughtUp  int64            `cbor:"4,keyasint,omitzero"`
	InTransit []DurableTransit `cbor:"5,keyasint,omitzero"`
	KeepsPace bool             `cbor:"6,keyasint,omitzero"`
	// Dir is an index into log.dirs. A replica that is moving is saved as having arrived.
	Dir            int   `cbor:"7,keyasint,omitzero"`
	ThrottledUntil int64 `cbor:"8,keyasint,omitzero"`
}

// DurableTransit is a range of the leader's log that a slow follower has yet to receive.
type DurableTransit struct {
	Written int64 `cbor:"1,keyasint,omitzero"`
	End     int64 `cbor:"2,keyasint,omitzero"`
}

// Export returns the cluster's durable state.
func (c *Cluster) Export() Durable {
	d := Durable{Started: toNanos(c.started), NextLeader: c.nextLeader, EligibleLeaders: c.eligibleLeaders}
	for _, b := range c.brokers {
		d.Brokers = append(d.Brokers, DurableBroker{
			ID: b.ID, Rack: b.Rack, State: b.State, Fenced: b.Fenced, FenceAt: toNanos(b.FenceAt), Paused: b.Paused, Lag: b.Lag,
			Unregistered: b.Unregistered,
		})
	}
	d.Topics = slices.Grow(d.Topics, len(c.topics))
	for _, t := range c.Topics() {
		d.Topics = append(d.Topics, DurableTopic{Name: t.Name, ID: t.ID, Partitions: int32(len(t.Partitions))})
	}
	return d
}

// Export returns the partition's durable state.
func (p *Partition) Export() DurablePartition {
	d := DurablePartition{
		Leader: p.Leader, LeaderEpoch: p.LeaderEpoch, EpochStart: p.EpochStart, LastLeader: p.LastLeader,
		ISR: p.ISR, ELR: p.ELR, Adding: p.Adding, Removing: p.Removing, RebalanceAt: toNanos(p.rebalanceAt),
		Replicas: make([]DurableReplica, len(p.replicas)), UncleanCheckAt: toNanos(p.uncleanCheckAt),
	}
	for i, r := range p.replicas {
		d.Replicas[i] = DurableReplica{Broker: r.Broker.ID, Log: r.Log.Export(), Fetched: r.fetched, CaughtUp: toNanos(r.caughtUp), KeepsPace: r.keepsPace}
		d.Replicas[i].Dir, d.Replicas[i].ThrottledUntil = r.dir, toNanos(r.throttledUntil)
		if r.move != nil {
			d.Replicas[i].Dir = r.move.to
		}
		for _, t := range r.inTransit {
			d.Replicas[i].InTransit = append(d.Replicas[i].InTransit, DurableTransit{Written: toNanos(t.written), End: t.end})
		}
	}
	return d
}

// Restore builds a cluster from what [Cluster.Export] returned. It asks partition for what
// [Partition.Export] returned, and for each replica's log, built in opts.Arena. The brokers must be
// those that opts describes, whose racks win if it has any. Every partition counts as changed.
func Restore(opts Options, d Durable, partition func(topic [16]byte, index int32) (DurablePartition, []*log.Log, error)) (*Cluster, error) {
	c := New(opts, fromNanos(d.Started))
	c.nextLeader, c.eligibleLeaders = max(d.NextLeader, 0), d.EligibleLeaders
	if len(d.Brokers) != len(c.brokers) {
		return nil, fmt.Errorf("it has %d brokers, and this cluster has %d", len(d.Brokers), len(c.brokers))
	}
	for i, saved := range d.Brokers {
		if err := c.brokers[i].restore(saved); err != nil {
			return nil, err
		}
	}
	for _, saved := range d.Topics {
		if err := c.checkRestored(saved); err != nil {
			return nil, err
		}
		t := c.newTopic(saved.Name, saved.ID)
		c.addTopic(t)
		for index := range saved.Partitions {
			p, logs, err := partition(t.ID, index)
			if err == nil {
				err = t.restorePartition(p, logs)
			}
			if err != nil {
				return nil, fmt.Errorf("partition %s-%d: %w", t.Name, index, err)
			}
		}
		c.partitions += len(t.Partitions)
	}
	return c, nil
}

func (b *Broker) restore(d DurableBroker) error {
	if d.ID != b.ID {
		return fmt.Errorf("it has broker %d where this cluster has broker %d", d.ID, b.ID)
	}
	if d.State < Running || d.State > Stopped || d.Lag < 0 {
		return fmt.Errorf("broker %d is in an unknown state", d.ID)
	}
	b.State, b.Fenced, b.FenceAt, b.Paused, b.Lag = d.State, d.Fenced, fromNanos(d.FenceAt), d.Paused, d.Lag
	b.Unregistered = d.Unregistered
	if b.Rack == "" {
		b.Rack = d.Rack
	}
	return nil
}

func (c *Cluster) checkRestored(d DurableTopic) error {
	if d.Partitions < 1 || c.topicsByID[d.ID] != nil {
		return fmt.Errorf("topic %q has no partition, or the id of another", d.Name)
	}
	if err := c.CheckNewTopic(d.Name); err != nil {
		return err
	}
	if err := c.CheckRoom(int(d.Partitions)); err != nil {
		return err
	}
	return nil
}

func (t *Topic) restorePartition(d DurablePartition, logs []*log.Log) error {
	c := t.cluster
	p := &Partition{
		Topic: t, Index: int32(len(t.Partitions)),
		Leader: d.Leader, LeaderEpoch: d.LeaderEpoch, EpochStart: d.EpochStart, LastLeader: d.LastLeader,
		ISR: d.ISR, ELR: d.ELR, Adding: d.Adding, Removing: d.Removing, rebalanceAt: fromNanos(d.RebalanceAt),
		uncleanCheckAt: fromNanos(d.UncleanCheckAt),
		Assignment:     make([]int32, len(d.Replicas)), replicas: make([]*Replica, len(d.Replicas)),
	}
	for i := range d.Replicas {
		p.Assignment[i] = d.Replicas[i].Broker
	}
	if err := p.checkRestored(); err != nil {
		return err
	}
	for i := range d.Replicas {
		saved := &d.Replicas[i]
		r := &Replica{Broker: c.Broker(saved.Broker), Log: logs[i], fetched: saved.Fetched, caughtUp: fromNanos(saved.CaughtUp), keepsPace: saved.KeepsPace}
		r.throttledUntil = fromNanos(saved.ThrottledUntil)
		r.enterDir(max(saved.Dir, 0) % max(len(c.settingsOn(saved.Broker).LogDirs), 1))
		for _, t := range saved.InTransit {
			r.inTransit = append(r.inTransit, transit{written: fromNanos(t.Written), end: t.End})
		}
		p.replicas[i] = r
	}
	for _, r := range p.replicas {
		if leader := p.LeaderLog(); leader != nil && r.Log.EndOffset() < leader.EndOffset() {
			r.backlogAt = c.started // it may have been saved between two fetches of a backlog
		}
	}
	t.Partitions, c.replicas = append(t.Partitions, p), c.replicas+len(p.replicas)
	p.mark()
	return nil
}

// checkRestored, unlike checkReplicas, lets an unregistered broker keep its replicas.
func (p *Partition) checkRestored() error {
	possible := len(p.Assignment) > 0
	for i, id := range p.Assignment {
		possible = possible && p.Topic.cluster.Broker(id) != nil && !slices.Contains(p.Assignment[:i], id)
	}
	if !possible {
		return fmt.Errorf("it cannot have its replicas on brokers %v", p.Assignment)
	}
	fits := p.Leader == NoLeader || slices.Contains(p.ISR, p.Leader)
	for _, ids := range [...][]int32{p.ISR, p.ELR, p.Adding, p.Removing} {
		for _, id := range ids {
			fits = fits && slices.Contains(p.Assignment, id)
		}
	}
	if !fits {
		return errors.New("its leader, ISR or reassignment does not fit its replicas")
	}
	return nil
}

// RaiseEpoch has the same leader begin an epoch above the given one and its own. Clients
// that knew a later state than a restored one accept only such metadata, and
// find by it that their position is past the log's end (KIP-320).
func (p *Partition) RaiseEpoch(above int32, now wire.Now) {
	p.LeaderEpoch = max(p.LeaderEpoch, above) + 1
	p.beginEpoch(now)
	p.replicate(now)
}

func toNanos(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixNano()
}

func fromNanos(ns int64) time.Time {
	if ns == 0 {
		return time.Time{}
	}
	return time.Unix(0, ns)
}
