package txn

import "github.com/kafsim/kafsim/wire"

// A transactional id changes by transitions, as in Kafka's TransactionMetadata: the next state is
// computed, written to the log, and takes effect when it is replicated. Until then the id keeps
// its state, and refuses another transition with CONCURRENT_TRANSACTIONS.

// transition is a change that waits for its record to be replicated.
type transition struct {
	next  metadata
	event EventKind
}

// noEvent marks a transition that is not reported.
const noEvent EventKind = -1

// change starts a transition. Without a log it takes effect at once.
func (c *Coordinator) change(now wire.Now, t *transaction, next metadata, event EventKind) {
	next.previousID, next.updated = t.producer.ID, now
	t.pending = &transition{next, event}
	if c.log == nil {
		c.apply(now, t)
		return
	}
	c.unschedule(t)
	c.writes = append(c.writes, Write{
		TransactionalID: t.id, Partition: t.statePartition, Timeout: next.timeout, of: t,
		Key: encodeKey(t.id), Value: next.encode(c.log.RecordVersion()),
	})
}

// apply completes the pending transition, and starts what follows from it.
func (c *Coordinator) apply(now wire.Now, t *transaction) {
	pending := t.pending
	t.pending = nil
	if pending.next.state == dead {
		c.forget(t)
		c.emit(now, t, pending.event)
		return
	}
	t.metadata, t.failedFence = pending.next, false
	c.enterState(t)
	if pending.event != noEvent {
		c.emit(now, t, pending.event)
	}
	c.continueEnding(now, t)
}

// enterState derives from t's metadata what is not stored with it.
func (c *Coordinator) enterState(t *transaction) {
	t.unmarked = nil
	if t.state.preparing() {
		t.unmarked = make(map[Partition]bool, len(t.partitions))
		for _, p := range t.partitions {
			t.unmarked[p] = false
		}
	}
	c.schedule(t)
}

// checkWritable refuses a client's change early. With a log, it is the append that fails.
func (c *Coordinator) checkWritable(id string) *wire.Error {
	if c.log != nil {
		return nil
	}
	return c.cluster.Writable(id)
}
