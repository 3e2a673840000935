// Package txn hands out producer ids and coordinates transactions, in both the
// explicit style and that of KIP-890.
//
// A [Coordinator] is a state machine with no goroutine, lock or clock. After
// each call its owner takes [Coordinator.Markers] and [Coordinator.Events],
// reports each marker's outcome, and calls [Coordinator.Advance] at
// [Coordinator.NextDeadline]. One from [NewWithLog] also has [Coordinator.Writes].
//
// Invariants:
//   - A producer id is handed out once.
//   - A transactional id changes state only while its state partition is writable,
//     and with a log only once the record of the change is replicated.
//   - An outcome, once prepared, never changes, and the transaction is complete
//     only when every one of its markers has been reported written.
package txn

import (
	"container/heap"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/wire"
)

// Limits on the transactional ids that a cluster remembers.
const (
	maxIDs     = 100_000
	maxIDBytes = 32 << 20
)

// Cluster is what a coordinator needs to know of the cluster around it.
type Cluster interface {
	// Settings returns the broker settings in force.
	Settings() *config.Broker
	// Style returns the style of the aborts that the coordinator starts itself,
	// which follows the cluster's transaction.version.
	Style() Style
	// Writable returns the error for a change to a transactional id whose state
	// partition has no leader or too few in-sync replicas, and otherwise nil.
	Writable(id string) *wire.Error
}

// Coordinator holds every transactional id of a cluster. Which broker may
// answer for an id is its owner's concern.
type Coordinator struct {
	cluster Cluster
	ids     *ProducerIDs
	log     Log // nil if the state is kept in memory alone

	byPartition map[int32]map[string]*transaction
	byID        map[string]*transaction
	idBytes     int
	deadlines   deadlineHeap
	// stalled holds the transactions whose next step waits for Resume.
	stalled []*transaction

	markers []Marker
	events  []Event
	writes  []Write
}

// New returns a coordinator that knows no transactional id.
func New(cluster Cluster, ids *ProducerIDs) *Coordinator {
	return &Coordinator{cluster: cluster, ids: ids, byID: map[string]*transaction{}, byPartition: map[int32]map[string]*transaction{}}
}

// ProducerIDs hands out producer ids. Keep it across a reset, so that a client
// that outlives the reset shares its id with no newcomer.
type ProducerIDs struct{ next int64 }

// Next returns a fresh producer id at epoch 0.
func (ids *ProducerIDs) Next() Producer {
	ids.next++
	return Producer{ID: ids.next - 1}
}

// NextDeadline returns when Advance next has work, or the zero time.
func (c *Coordinator) NextDeadline() time.Time {
	if len(c.deadlines) == 0 {
		return time.Time{}
	}
	return c.deadlines[0].deadline
}

// Advance aborts the transactions that have timed out and forgets the
// transactional ids that have been idle for too long.
func (c *Coordinator) Advance(now wire.Now) {
	for len(c.deadlines) > 0 && !c.deadlines[0].deadline.After(now.Time) {
		t := c.deadlines[0]
		heap.Pop(&c.deadlines)
		switch {
		case c.cluster.Writable(t.id) != nil:
			c.stall(t)
		case t.state == ongoing:
			c.fence(now, t, TimedOut)
		default:
			next := t.metadata
			next.state = dead
			c.change(now, t, next, Expired)
		}
	}
}

// Stalled reports whether anything waits for Resume.
func (c *Coordinator) Stalled() bool { return len(c.stalled) > 0 }

// Resume retries whatever waited for a leader or for in-sync replicas: markers, completions,
// timeouts and expiries. Call it when a leader or an ISR has changed.
func (c *Coordinator) Resume(now wire.Now) {
	stalled := c.stalled
	c.stalled = nil
	for _, t := range stalled {
		t.stalled = false
		switch {
		case !c.holds(t) || t.pending != nil:
		case t.state.preparing():
			c.continueEnding(now, t)
		default:
			c.schedule(t)
		}
	}
	c.Advance(now)
}

// Moved tells the coordinator that the ids for which moved is true have a new
// broker. Kafka does not store an id's previous epoch, so a new coordinator
// fences a retry that the old one would have recognised. With a log, Load does this.
func (c *Coordinator) Moved(moved func(id string) bool) {
	for id, t := range c.byID {
		if moved(id) {
			t.lastEpoch = noEpoch
		}
	}
}

func (c *Coordinator) stall(t *transaction) {
	if !t.stalled {
		t.stalled = true
		c.stalled = append(c.stalled, t)
	}
}

// lookup finds the transactional id that a producer's request names.
func (c *Coordinator) lookup(id string) (*transaction, *wire.Error) {
	if id == "" {
		return nil, errEmptyID()
	}
	t := c.byID[id]
	if t == nil {
		return nil, wire.Errorf(kerr.InvalidProducerIDMapping, "transactional id %q is unknown or has expired", id)
	}
	return t, nil
}

func errEmptyID() *wire.Error {
	return wire.Errorf(kerr.InvalidRequest, "the transactional id is empty")
}

func (c *Coordinator) insert(id string, m metadata) *transaction {
	t := &transaction{id: strings.Clone(id), metadata: m, heapIndex: notInHeap}
	if c.log != nil {
		t.statePartition = c.log.StatePartition(id)
	}
	if c.byPartition[t.statePartition] == nil {
		c.byPartition[t.statePartition] = map[string]*transaction{}
	}
	c.byID[t.id], c.byPartition[t.statePartition][t.id] = t, t
	c.idBytes += len(id)
	return t
}

func (c *Coordinator) forget(t *transaction) {
	c.unschedule(t)
	delete(c.byID, t.id)
	delete(c.byPartition[t.statePartition], t.id)
	c.idBytes -= len(t.id)
}

// holds is false once t has expired or been unloaded. Its markers and writes may still be reported then.
func (c *Coordinator) holds(t *transaction) bool { return c.byID[t.id] == t }
