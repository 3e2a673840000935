package core

import (
	"cmp"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/coordinator/txn"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/wire"
)

// transactionCoordinator is coordinator/txn as the core runs it on __transaction_state.
type transactionCoordinator struct{ core *Core }

func (t transactionCoordinator) Load(partition int32, l *log.Log) {
	t.core.txns.Load(t.core.now, partition, func(yield func(txn.Record) bool) {
		for b := range l.Batches(l.StartOffset(), l.EndOffset()) {
			for r := range b.Records() {
				if !yield(txn.Record{Key: r.Key, Value: r.Value, Skew: b.Skew()}) {
					return
				}
			}
		}
	})
}

func (t transactionCoordinator) Unload(partition int32) { t.core.txns.Unload(partition) }

// Follow has nothing to read: as in Kafka, a running coordinator goes by the outcomes of its own writes.
func (transactionCoordinator) Follow(int32, *log.Log, int64) {}

// Pause and Resume need nothing either: what falls due under a frozen leader is not Writable, and waits for resumeTransactions.
func (transactionCoordinator) Pause(int32)  {}
func (transactionCoordinator) Resume(int32) {}

func (t transactionCoordinator) nextDeadline() time.Time { return t.core.txns.NextDeadline() }
func (t transactionCoordinator) tick()                   { t.core.txns.Advance(t.core.now) }

func (t transactionCoordinator) drain() bool {
	c := t.core
	events, writes, markers := c.txns.Events(), c.txns.Writes(), c.txns.Markers()
	for _, e := range events {
		c.transactionEvent(e)
	}
	for _, w := range writes {
		c.appendTransactionState(w, func(*wire.Error) {})
	}
	for _, m := range markers {
		c.later(func() { c.sendMarker(m) })
	}
	return len(events)+len(writes)+len(markers) > 0
}

// appendTransactionState writes with acks=all, so unlike a group's record this one is refused below the minimum ISR.
func (c *Core) appendTransactionState(w txn.Write, done func(*wire.Error)) {
	written := func(err *wire.Error) {
		c.txns.Written(c.now, w, err)
		c.flushTransactions()
		done(err)
	}
	p := c.partition(transactionsTopic, w.Partition)
	if p == nil || p.UnderMinISR() || c.checkBacklog(p) != nil {
		written(wire.Err(kerr.CoordinatorNotAvailable))
	} else if err := c.txns.log.Append(p, []log.Record{{Key: w.Key, Value: w.Value}}, log.NoProducer(), c.now); err != nil {
		written(err)
	} else {
		c.txns.log.AwaitReplication(p, w.Timeout, written)
	}
}

// writeTransactionChange follows a client's call to the coordinator, which answered err. It calls done with
// that answer once the change that the call made, if any, is replicated, and else with the reason why it is not.
func (c *Core) writeTransactionChange(err *wire.Error, done func(*wire.Error)) {
	writes := c.txns.Writes() // a call makes at most one, and the ones before have been drained
	if len(writes) == 0 {
		done(err)
		return
	}
	c.appendTransactionState(writes[0], func(failed *wire.Error) { done(cmp.Or(failed, err)) })
	c.flushTransactions()
}
