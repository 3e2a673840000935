package txn

import (
	"cmp"
	"maps"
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

func (s State) preparing() bool { return s == prepareCommit || s == prepareAbort }
func (s State) completed() bool { return s == completeCommit || s == completeAbort }
func (s State) commits() bool   { return s == prepareCommit || s == completeCommit }

// transaction is a transactional id with its current or latest transaction.
type transaction struct {
	id       string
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
	updated time.Time
	// partitions maps those that still need a marker to whether one is on its way.
	partitions map[Partition]bool

	deadline  time.Time
	heapIndex int
	stalled   bool
}

func (t *transaction) exhausted() bool { return t.producer.Epoch >= lastUsableEpoch }

func (t *transaction) sortedPartitions() []Partition {
	return slices.SortedFunc(maps.Keys(t.partitions), func(a, b Partition) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Index, b.Index))
	})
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

func (t *transaction) errEnding() *wire.Error {
	return wire.Errorf(kerr.ConcurrentTransactions, "the previous transaction of %q is still writing its markers", t.id)
}
