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
	if err := c.cluster.Writable(id); err != nil {
		return NoProducer(), err
	}
	if commit {
		c.prepare(now, t, prepareCommit, style, Committed)
	} else {
		c.prepare(now, t, prepareAbort, style, Aborted)
	}
	if t.nextID != noID {
		return Producer{ID: t.nextID}, nil
	}
	return t.producer, nil
}

// checkExplicitEnd judges an EndTxn that keeps the epoch. done means that it
// repeats one that has completed.
func (t *transaction) checkExplicitEnd(p Producer, commit bool) (done bool, err *wire.Error) {
	switch err := t.checkProducer(p); {
	case err != nil:
		return false, err
	case t.state.preparing():
		return false, t.errEnding()
	case t.state == ongoing:
		return false, nil
	}
	return t.checkRepeatedEnd(commit)
}

// checkImplicitEnd judges an EndTxn that bumps the epoch, where a repeat is
// known by its being one epoch behind.
func (t *transaction) checkImplicitEnd(p Producer, commit bool) (done bool, err *wire.Error) {
	behind := p.ID == t.producer.ID && int(p.Epoch)+1 == int(t.producer.Epoch)
	rotated := p.ID == t.previousID && p.Epoch == lastUsableEpoch && t.producer.Epoch == 0
	repeat := t.state.completed() && (behind || rotated)
	switch {
	case t.state.preparing():
		return false, t.errEnding()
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
	if style == Explicit {
		t.bumpEpoch()
		t.lastEpoch = noEpoch
	}
	c.prepare(now, t, prepareAbort, style, why)
}

// prepare fixes the outcome and sends the markers.
func (c *Coordinator) prepare(now wire.Now, t *transaction, state State, style Style, why EventKind) {
	if t.state != ongoing {
		t.started = now
	}
	t.style = style
	if style == Implicit {
		if t.exhausted() {
			t.nextID = c.ids.Next().ID
		}
		t.lastEpoch = t.producer.Epoch
		t.bumpEpoch()
	}
	c.enter(now, t, state)
	c.emit(now, t, why)
	c.sendMarkers(t)
	c.complete(now, t)
}

func (t *transaction) bumpEpoch() {
	if t.producer.Epoch < math.MaxInt16 {
		t.producer.Epoch++
	}
}
