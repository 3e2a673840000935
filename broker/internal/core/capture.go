package core

import (
	"maps"
	"math"
	"slices"

	"github.com/kafsim/kafsim/broker/internal/snapshot"
	"github.com/kafsim/kafsim/broker/internal/sorting"
	"github.com/kafsim/kafsim/replication"
)

// The work of a capture is counted in references to batches, each of which takes a few nanoseconds.
const (
	// captureWork is one step's share, of about two milliseconds.
	captureWork  = 200_000
	replicaWork  = 100
	listItemWork = 20 // a producer, a segment or a transaction
)

// A Capture takes the state of one instant, in short steps between which the cluster goes on.
// It copies each partition, and again if that changes, until a step leaves none to copy. That step
// is the instant. It takes references to batches, which never change, and not their bytes.
//
// Afterwards it goes on noting which partitions change, so the next state holds only those.
// One goroutine uses it at a time.
type Capture struct {
	runner *Runner
	// from gives the offset from which a partition's batches are wanted, except in a whole state. It runs in a step.
	from func(snapshot.PartitionID, *replication.Partition) int64

	// The rest is guarded by the lock, until Take.
	core    *Core
	queue   [][]*replication.Partition      // to copy in this round
	changed []*replication.Partition        // to copy in the next
	noted   map[*replication.Partition]bool // the same, as a set
	rounds  int
	drafts  map[snapshot.PartitionID]*snapshot.Captured
	state   snapshot.Changes
	stepped chan struct{}
}

// NewCapture returns a capture that has seen nothing. A nil from asks for all batches. Close it after use.
func (r *Runner) NewCapture(from func(snapshot.PartitionID, *replication.Partition) int64) *Capture {
	if from == nil {
		from = func(snapshot.PartitionID, *replication.Partition) int64 { return 0 }
	}
	return &Capture{runner: r, from: from}
}

// Close ends the noting of changes.
func (k *Capture) Close() {
	k.runner.Step(func(c *Core) {
		c.captures = slices.DeleteFunc(c.captures, func(other *Capture) bool { return other == k })
	})
}

// Run takes steps until it has a state. They are in the controller's queue, so that no change of
// brokers, topics or settings is partly applied.
func (k *Capture) Run() *snapshot.Changes {
	r := k.runner
	for done := false; !done; {
		stepped := make(chan bool, 1)
		r.Step(func(*Core) {
			r.controller.Add(func() {
				defer close(stepped)
				stepped <- k.Step(r.core, captureWork)
			})
		})
		var returned bool
		done, returned = <-stepped
		if !returned {
			panic(errPanicked)
		}
	}
	return k.Take()
}

// Step does about so much work, and reports whether the state is whole. Then call Take.
func (k *Capture) Step(c *Core, work int) (done bool) {
	if k.core != c {
		k.begin(c)
	}
	if len(k.queue) == 0 {
		k.nextRound()
	}
	// Clients may change partitions as fast as they are copied, so later rounds get more.
	work <<= min(max(k.rounds-3, 0), 24)
	for len(k.queue) > 0 && work > 0 {
		if k.copyPartition(k.queue[0][0], &work) {
			k.queue[0] = k.queue[0][1:]
		}
		if len(k.queue[0]) == 0 {
			k.queue = k.queue[1:]
		}
		if len(k.queue) == 0 {
			k.nextRound()
		}
	}
	if len(k.queue) > 0 {
		return false
	}
	k.state.Wall, k.state.Cluster = c.now.Add(-c.now.Skew), c.export()
	if c.runner.nextStep == nil {
		c.runner.nextStep = make(chan struct{})
	}
	k.stepped = c.runner.nextStep
	return true
}

// begin starts on a Core that the capture has not seen, as after a reset.
func (k *Capture) begin(c *Core) {
	k.core, k.queue, k.changed, k.noted, k.rounds = c, nil, nil, map[*replication.Partition]bool{}, 0
	k.drafts, k.state = map[snapshot.PartitionID]*snapshot.Captured{}, snapshot.Changes{Whole: true}
	for _, t := range c.cluster.Topics() {
		k.queue = append(k.queue, t.Partitions)
	}
	if !slices.Contains(c.captures, k) {
		c.captures = append(c.captures, k)
	}
}

func (k *Capture) nextRound() {
	if len(k.changed) == 0 {
		return
	}
	k.queue, k.changed, k.noted = [][]*replication.Partition{k.changed}, nil, map[*replication.Partition]bool{}
	k.rounds++
}

// copyPartition goes on from what it has of a partition, and reports whether it got to the end.
func (k *Capture) copyPartition(p *replication.Partition, work *int) bool {
	id := snapshot.PartitionID{Topic: p.Topic.ID, Index: p.Index}
	if p.Deleted {
		k.drafts[id] = &snapshot.Captured{ID: id, Deleted: true}
		return true
	}
	draft, from := k.drafts[id], int64(0)
	if !k.state.Whole {
		from = k.from(id, p)
	}
	if draft == nil || from < draft.From || !sameRevisions(draft, p) {
		draft = &snapshot.Captured{ID: id, From: from, Logs: make([]snapshot.CapturedLog, len(p.Replicas()))}
		for i, r := range p.Replicas() {
			draft.Logs[i].Revision = r.Log.Revision()
		}
		k.drafts[id] = draft
	}
	for i, r := range p.Replicas() {
		for b := range r.Log.Batches(draft.Logs[i].Next(draft.From), math.MaxInt64) {
			if *work <= 0 {
				return false
			}
			*work--
			draft.Logs[i].Add(b)
		}
	}
	draft.State = p.Export()
	for _, r := range draft.State.Replicas {
		producers := len(r.Log.Producers) * (1 + len(r.Log.ProducerSnapshots))
		*work -= replicaWork + listItemWork*(producers+len(r.Log.Segments)+len(r.Log.Aborted))
	}
	return true
}

func sameRevisions(draft *snapshot.Captured, p *replication.Partition) bool {
	return slices.EqualFunc(draft.Logs, p.Replicas(), func(l snapshot.CapturedLog, r *replication.Replica) bool {
		return l.Revision == r.Log.Revision()
	})
}

// Take returns the state of the step that was done, with its partitions in order. It needs no lock.
func (k *Capture) Take() *snapshot.Changes {
	state := k.state
	state.Partitions = sorting.Sorted(maps.Values(k.drafts), func(a, b *snapshot.Captured) int { return a.ID.Compare(b.ID) })
	k.state, k.drafts, k.rounds = snapshot.Changes{}, map[snapshot.PartitionID]*snapshot.Captured{}, 0
	return &state
}

// Forget makes the next state a whole one, as is needed when the last could not be stored.
func (k *Capture) Forget() { k.core = nil }

// Stepped is closed at the first step after the last state's. Until then nothing has changed.
func (k *Capture) Stepped() <-chan struct{} { return k.stepped }

func (r *Runner) announceStep() {
	if r.nextStep != nil {
		close(r.nextStep)
		r.nextStep = nil
	}
}

// AdmitRecordsBy sets what AdmitRecords calls. No client may be connected yet.
func (r *Runner) AdmitRecordsBy(admit func(bytes int)) { r.admit = admit }

// AdmitRecords precedes a write, outside the lock, and may wait for a data directory to catch up.
func (r *Runner) AdmitRecords(bytes int) {
	if r.admit != nil {
		r.admit(bytes)
	}
}

func (c *Core) capturesPartitionChanged(p *replication.Partition) {
	for _, k := range c.captures {
		if !k.noted[p] {
			k.noted[p], k.changed = true, append(k.changed, p)
		}
	}
}
