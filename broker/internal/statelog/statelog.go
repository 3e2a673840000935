// Package statelog runs an internal topic as the log of its coordinators: it
// appends their records, awaits replication, and loads them on election.
//
// Invariants:
//   - A coordinator is loaded from the leader's own replica, and from nothing else.
//   - A loaded coordinator has been shown every batch up to the log's end, whoever appended it.
//   - A wait ends once, and succeeds only under the load in which it began.
//   - While a leader is frozen, its coordinators are told nothing.
package statelog

import (
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// Coordinator is a state machine that keeps its state in the topic.
type Coordinator interface {
	// Load replaces the partition's state with what the log holds.
	Load(partition int32, l *log.Log)
	// Follow says that the log has the batches from an offset on, which may be none, and perhaps a new high watermark.
	Follow(partition int32, l *log.Log, from int64)
	// Unload ends a Load, also in the middle of a Pause.
	Unload(partition int32)
	// Pause and Resume enclose a time in which the leader is frozen and keeps its leadership.
	Pause(partition int32)
	Resume(partition int32)
}

// Await calls try now and after each change to p, until it returns true. At the timeout it calls try a last time.
type Await func(p *replication.Partition, timeout time.Duration, try func(expired bool) bool)

// Topic is one internal topic with its coordinators.
type Topic struct {
	// Codec is the number of the codec in which records are written.
	Codec int32
	// KeepsLoad lets a leader go on without loading again when only its epoch rises, as when a reassignment removes a replica.
	KeepsLoad bool

	await        Await
	coordinators []Coordinator
	loads        map[*replication.Partition]*load // nil for a partition that was loaded before
	loading      map[*replication.Partition]bool
}

// load is one leader's time as the coordinator of a partition.
type load struct {
	leader      int32
	leaderEpoch int32
	next        int64 // the first offset that the coordinators have not seen
	paused      bool
	expired     []func(*wire.Error) // the waits that timed out during the pause
}

// New returns a topic with no partition loaded.
func New(await Await) *Topic {
	return &Topic{await: await, loads: map[*replication.Partition]*load{}, loading: map[*replication.Partition]bool{}}
}

// Attach adds a coordinator. Call it before any partition is loaded.
func (t *Topic) Attach(c Coordinator) { t.coordinators = append(t.coordinators, c) }

// Changed is Follow for a partition that no request asks for. It passes over one that has never been used, as most are.
func (t *Topic) Changed(p *replication.Partition) {
	_, used := t.loads[p]
	if l := p.LeaderLog(); used || l != nil && l.EndOffset() > l.StartOffset() {
		t.Follow(p)
	}
}

// Follow brings the coordinators up to date with a partition's leadership and log.
func (t *Topic) Follow(p *replication.Partition) {
	current, l := t.loads[p], p.LeaderLog()
	if current != nil && t.continues(current, p) {
		current.leaderEpoch = p.LeaderEpoch
	} else if current != nil {
		t.unload(p, current)
		current = nil
	}
	switch {
	case p.Deleted:
		delete(t.loads, p)
	case t.loading[p] || current == nil && !p.Available():
	case current == nil:
		t.loads[p] = &load{leader: p.Leader, leaderEpoch: p.LeaderEpoch, next: l.EndOffset()}
		for _, c := range t.coordinators {
			c.Load(p.Index, l)
		}
	case !p.Available():
		t.pause(p, current)
	default:
		t.resume(p, current)
		from := current.next
		current.next = l.EndOffset()
		for _, c := range t.coordinators {
			c.Follow(p.Index, l, from)
		}
	}
}

// BeginLoading unloads a partition, and keeps Follow from loading it until EndLoading: a load that takes time.
func (t *Topic) BeginLoading(p *replication.Partition) {
	t.loading[p] = true
	if current := t.loads[p]; current != nil {
		t.unload(p, current)
	}
}

// EndLoading lets a partition load.
func (t *Topic) EndLoading(p *replication.Partition) { delete(t.loading, p) }

// Loading reports whether a partition is between BeginLoading and EndLoading.
func (t *Topic) Loading(p *replication.Partition) bool { return t.loading[p] }

// LoadingOn reports whether a broker leads such a partition.
func (t *Topic) LoadingOn(broker int32) bool {
	for p := range t.loading {
		if p.Leader == broker {
			return true
		}
	}
	return false
}

// continues reports whether the process that loaded the partition still leads it.
func (t *Topic) continues(l *load, p *replication.Partition) bool {
	leader := p.Replica(p.Leader)
	// A leader that lost the partition and got it back is two epochs on.
	sameTerm := p.LeaderEpoch == l.leaderEpoch || t.KeepsLoad && p.Leader == l.leader && p.LeaderEpoch == l.leaderEpoch+1
	return !p.Deleted && leader != nil && sameTerm && !leader.Broker.State.Down() && l.next <= leader.Log.EndOffset()
}

func (t *Topic) unload(p *replication.Partition, current *load) {
	t.loads[p] = nil
	for _, c := range t.coordinators {
		c.Unload(p.Index)
	}
	current.endExpired(wire.Err(kerr.NotCoordinator))
}

func (t *Topic) pause(p *replication.Partition, current *load) {
	if current.paused {
		return
	}
	current.paused = true
	for _, c := range t.coordinators {
		c.Pause(p.Index)
	}
}

func (t *Topic) resume(p *replication.Partition, current *load) {
	if !current.paused {
		return
	}
	current.paused = false
	for _, c := range t.coordinators {
		c.Resume(p.Index)
	}
	current.endExpired(wire.Err(kerr.CoordinatorNotAvailable))
}

func (l *load) endExpired(err *wire.Error) {
	expired := l.expired
	l.expired = nil
	for _, done := range expired {
		done(err)
	}
}
