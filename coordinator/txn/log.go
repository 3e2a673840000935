package txn

import (
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/kafsim/kafsim/wire"
)

// Log is what a coordinator needs to know of __transaction_state.
type Log interface {
	// StatePartition returns the partition that holds a transactional id.
	StatePartition(id string) int32
	// RecordVersion returns the version of the values to write, which follows transaction.version.
	RecordVersion() int16
}

// NewWithLog returns a coordinator that keeps its state in a log, as Kafka's does. Its methods still
// return at once, but a change takes effect, and its reply may be sent, only when its [Write] is replicated.
func NewWithLog(cluster Cluster, ids *ProducerIDs, log Log) *Coordinator {
	c := New(cluster, ids)
	c.log = log
	return c
}

// Write is a record to append to __transaction_state.
type Write struct {
	TransactionalID string
	Partition       int32
	// A nil Value is a tombstone.
	Key, Value []byte
	// Timeout is how long to wait for replication.
	Timeout time.Duration

	of *transaction
}

// Writes returns the records to append, once each. Answer every one with Written.
func (c *Coordinator) Writes() []Write {
	writes := c.writes
	c.writes = nil
	return writes
}

// Written reports that w is replicated, or why it is not. After a failure the id keeps its
// state, although the record may be in the log (TransactionStateManager.appendTransactionToLog).
func (c *Coordinator) Written(now wire.Now, w Write, err *wire.Error) {
	t := w.of
	if !c.holds(t) {
		return
	}
	if err == nil {
		c.apply(now, t)
		return
	}
	event := t.pending.event
	t.pending = nil
	if event == TimedOut || event == Expired || t.state.preparing() {
		c.stall(t) // no client will retry these
	} else {
		c.schedule(t)
	}
}

// Record is a record in the log of __transaction_state.
type Record struct {
	Key, Value []byte
	// Skew is how far the clock had been advanced when the record was appended.
	Skew time.Duration
}

// Unload forgets the transactional ids of a partition that has lost its leader.
func (c *Coordinator) Unload(partition int32) {
	for _, t := range c.byPartition[partition] {
		c.forget(t)
	}
}

// Load reads the log of an unloaded partition, and sends the markers of the transactions that
// were ending. A value that it cannot read counts as a tombstone (TransactionStateManager.loadTransactionMetadata).
func (c *Coordinator) Load(now wire.Now, partition int32, log iter.Seq[Record]) {
	latest := map[string]metadata{}
	for record := range log {
		id, ok := decodeKey(record.Key)
		if !ok {
			continue
		}
		m, ok := decodeMetadata(record)
		if !ok {
			delete(latest, id)
			continue
		}
		// The clock may have been advanced since the transaction began, which only its first record shows.
		// Its last is there twice if the first write of it failed.
		before, known := latest[id]
		if known && (before.state == ongoing || before.state.preparing() || before.state == m.state) && before.startedMs() == m.startedMs() {
			m.started = before.started
		}
		latest[id] = m
	}
	for _, id := range slices.Sorted(maps.Keys(latest)) {
		if c.log.StatePartition(id) != partition {
			continue
		}
		t := c.insert(id, latest[id])
		c.enterState(t)
		c.continueEnding(now, t)
	}
}
