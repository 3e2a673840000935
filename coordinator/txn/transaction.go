package txn

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/wire"
)

const (
	noID    = -1
	noEpoch = -1
	// lastUsableEpoch leaves one epoch for the marker that fences its holder.
	lastUsableEpoch = math.MaxInt16 - 1
)

// Producer is a producer id at an epoch.
type Producer struct {
	ID    int64
	Epoch int16
}

// NoProducer stands in requests and replies that name no producer.
func NoProducer() Producer { return Producer{ID: noID, Epoch: noEpoch} }

// Partition names a partition of a topic.
type Partition struct {
	Topic string
	Index int32
}

// Style is a transaction protocol. A request's version selects it.
type Style int8

const (
	// Explicit producers add partitions themselves and keep their epoch.
	Explicit Style = iota
	// Implicit (KIP-890) producers add a partition by writing to it, and get a
	// new epoch whenever a transaction ends.
	Implicit
)

// State is the state of a transactional id, by Kafka's name.
type State string

// The states that a client can see.
const (
	empty          State = "Empty"
	ongoing        State = "Ongoing"
	prepareCommit  State = "PrepareCommit"
	prepareAbort   State = "PrepareAbort"
	completeCommit State = "CompleteCommit"
	completeAbort  State = "CompleteAbort"
)

// dead is where the transition of an expiring id leads. No id is ever in it.
const dead State = "Dead"

func (s State) preparing() bool { return s == prepareCommit || s == prepareAbort }
func (s State) completed() bool { return s == completeCommit || s == completeAbort }
func (s State) commits() bool   { return s == prepareCommit || s == completeCommit }

// metadata is the state of a transactional id that a transition replaces. It is plain data.
type metadata struct {
	producer Producer
	// previousID and lastEpoch recognise a retry of the request that replaced them.
	previousID int64
	lastEpoch  int16
	// nextID takes over from an exhausted producer id once the markers are written.
	nextID int64

	state   State
	style   Style
	timeout time.Duration
	started wire.Now // zero until a first transaction begins
	updated wire.Now
	// partitions is sorted, and is never changed in place.
	partitions []Partition
}

// transaction is a transactional id with its current or latest transaction.
type transaction struct {
	id             string
	statePartition int32
	metadata
	pending *transition
	// failedFence is set when the epoch has been raised for an abort that is not written yet.
	failedFence bool
	// unmarked maps the partitions that still need a marker to whether one has been sent.
	unmarked map[Partition]bool

	deadline  time.Time
	heapIndex int
	stalled   bool
}

func (m *metadata) exhausted() bool { return m.producer.Epoch >= lastUsableEpoch }

func (m *metadata) startedMs() int64 {
	if m.started.IsZero() {
		return -1
	}
	return m.started.Wall()
}

// busy reports whether the id takes no new transition: one is pending, or its markers are being written.
func (t *transaction) busy() bool { return t.pending != nil || t.state.preparing() }

// openPartitions returns the partitions of the transaction that have no marker yet, in order.
func (t *transaction) openPartitions() []Partition {
	return slices.DeleteFunc(slices.Clone(t.partitions), func(p Partition) bool {
		_, unmarked := t.unmarked[p]
		return t.state.preparing() && !unmarked
	})
}

func comparePartitions(a, b Partition) int {
	return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Index, b.Index))
}

// sortedSet takes over the slice.
func sortedSet(partitions []Partition) []Partition {
	slices.SortFunc(partitions, comparePartitions)
	return slices.Compact(partitions)
}

// checkProducer refuses any producer but the current one.
func (t *transaction) checkProducer(p Producer) *wire.Error {
	switch {
	case p.ID != t.producer.ID:
		return wire.Errorf(kerr.InvalidProducerIDMapping,
			"transactional id %q belongs to producer %d, not %d", t.id, t.producer.ID, p.ID)
	case p.Epoch != t.producer.Epoch:
		return t.errFenced(p)
	}
	return nil
}

func (t *transaction) errFenced(p Producer) *wire.Error {
	return wire.Errorf(kerr.ProducerFenced, "transactional id %q is at producer %d epoch %d, not producer %d epoch %d",
		t.id, t.producer.ID, t.producer.Epoch, p.ID, p.Epoch)
}

func (t *transaction) errBusy() *wire.Error {
	if !t.state.preparing() {
		return wire.Errorf(kerr.ConcurrentTransactions, "the previous change to %q is not replicated yet", t.id)
	}
	return wire.Errorf(kerr.ConcurrentTransactions, "the previous transaction of %q is still writing its markers", t.id)
}
