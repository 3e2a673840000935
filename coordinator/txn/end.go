package txn

import (
	"math"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/wire"
)

// End commits or aborts p's transaction, and returns before its markers are
// written. The result is the producer for the next transaction.
func (c *Coordinator) End(now wire.Now, id string, p Producer, commit bool, style Style) (Producer, *wire.Error) {
	t, err := c.lookup(id)
	if err != nil {
		return NoProducer(), err
	}
	check := t.checkExplicitEnd
	if style == Implicit {
		check = t.checkImplicitEnd
	}
	done, err := check(p, commit)
	if err != nil {
		return NoProducer(), err
	}
	if done {
		return t.producer, nil
	}
	if err := c.checkWritable(id); err != nil {
		return NoProducer(), err
	}
	if commit {
		return c.prepare(now, t, prepareCommit, style, Committed), nil
	}
	return c.prepare(now, t, prepareAbort, style, Aborted), nil
}

// checkExplicitEnd checks an EndTxn that keeps the epoch. done means that it repeats
// one that has completed (TransactionCoordinator.endTransactionWithTV1).
func (t *transaction) checkExplicitEnd(p Producer, commit bool) (done bool, err *wire.Error) {
	switch err := t.checkProducer(p); {
	case err != nil:
		return false, err
	case t.busy():
		return false, t.errBusy()
	case t.state == ongoing:
		return false, nil
	}
	return t.checkRepeatedEnd(commit)
}

// checkImplicitEnd checks an EndTxn that bumps the epoch, where a repeat is
// one epoch behind (TransactionCoordinator.endTransaction).
func (t *transaction) checkImplicitEnd(p Producer, commit bool) (done bool, err *wire.Error) {
	behind := p.ID == t.producer.ID && int(p.Epoch)+1 == int(t.producer.Epoch)
	rotated := p.ID == t.previousID && p.Epoch == lastUsableEpoch && t.producer.Epoch == 0
	repeat := t.state.completed() && (behind || rotated)
	switch {
	case t.busy():
		return false, t.errBusy()
	case repeat && commit && t.state == completeAbort:
		return false, t.errFenced(p) // the abort may have been a timeout
	case repeat:
		return t.checkRepeatedEnd(commit)
	case p != t.producer:
		return false, t.checkProducer(p)
	case commit && t.state != ongoing:
		return false, t.errOutcome(commit)
	}
	// An abort needs no open transaction: the producer cannot know whether its
	// failed write began one.
	return false, nil
}

func (t *transaction) checkRepeatedEnd(commit bool) (done bool, err *wire.Error) {
	if t.state == empty || t.state.commits() != commit {
		return false, t.errOutcome(commit)
	}
	return true, nil
}

func (t *transaction) errOutcome(commit bool) *wire.Error {
	verb := "abort"
	if commit {
		verb = "commit"
	}
	return wire.Errorf(kerr.InvalidTxnState, "transactional id %q has nothing to %s in state %s", t.id, verb, t.state)
}

// fence aborts an open transaction under an epoch that its producer does not hold.
func (c *Coordinator) fence(now wire.Now, t *transaction, why EventKind) {
	style := c.cluster.Style()
	if style == Explicit && !t.failedFence {
		// Kafka fences at once, and keeps the new epoch even if the abort cannot be written.
		t.bumpEpoch()
		t.lastEpoch, t.failedFence = noEpoch, true
	}
	c.prepare(now, t, prepareAbort, style, why)
}

// prepare fixes the outcome, and returns the producer of the next transaction.
func (c *Coordinator) prepare(now wire.Now, t *transaction, state State, style Style, why EventKind) Producer {
	next := t.metadata
	next.state, next.style = state, style
	if t.state != ongoing {
		next.started = now
	}
	if style == Implicit {
		if t.exhausted() {
			next.nextID = c.ids.Next().ID
		}
		next.lastEpoch = t.producer.Epoch
		next.bumpEpoch()
	}
	c.change(now, t, next, why)
	return next.nextProducer()
}

func (m *metadata) nextProducer() Producer {
	if m.nextID != noID {
		return Producer{ID: m.nextID}
	}
	return m.producer
}

func (m *metadata) bumpEpoch() {
	if m.producer.Epoch < math.MaxInt16 {
		m.producer.Epoch++
	}
}
