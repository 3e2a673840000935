package txn

import (
	"math"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/wire"
)

// CheckInit returns the errors of InitProducerId that any broker gives, before
// it asks whether it is the coordinator.
func (c *Coordinator) CheckInit(id string, timeoutMs int32) *wire.Error {
	if id == "" {
		return errEmptyID()
	}
	if limit := c.cluster.Settings().TransactionMaxTimeoutMs; timeoutMs <= 0 || timeoutMs > limit {
		return wire.Errorf(kerr.InvalidTransactionTimeout,
			"a timeout of %d ms is outside 1 to %d (transaction.max.timeout.ms)", timeoutMs, limit)
	}
	return nil
}

// Init gives a transactional id to a new producer, fencing the one before it.
// A producer that only wants a new epoch passes what it holds; any other passes
// NoProducer. An open transaction is aborted, and the caller told to try
// again (TransactionCoordinator.handleInitProducerId).
func (c *Coordinator) Init(now wire.Now, id string, timeoutMs int32, held Producer) (Producer, *wire.Error) {
	if err := c.CheckInit(id, timeoutMs); err != nil {
		return NoProducer(), err
	}
	timeout := time.Duration(timeoutMs) * time.Millisecond
	t, err := c.findOrCreate(now, id, timeout)
	if err != nil {
		return NoProducer(), err
	}
	if err := t.checkSuccessor(held); err != nil {
		return NoProducer(), err
	}
	if err := c.checkWritable(id); err != nil {
		return NoProducer(), err
	}
	if t.state == ongoing {
		c.fence(now, t, Fenced)
		return NoProducer(), t.errBusy()
	}
	next := t.metadata
	next.state, next.timeout, next.started = empty, timeout, wire.Now{}
	c.nextEpoch(&next, held)
	c.change(now, t, next, Initialized)
	return next.producer, nil
}

func (c *Coordinator) findOrCreate(now wire.Now, id string, timeout time.Duration) (*transaction, *wire.Error) {
	if t := c.byID[id]; t != nil {
		return t, nil
	}
	if err := c.checkWritable(id); err != nil {
		return nil, err
	}
	if c.log != nil && len(id) > math.MaxInt16 {
		return nil, wire.Errorf(kerr.UnknownServerError, "the transactional id is too long for a record's key")
	}
	if len(c.byID) >= maxIDs || c.idBytes+len(id) > maxIDBytes {
		return nil, wire.Errorf(kerr.PolicyViolation,
			"a cluster holds at most %d transactional ids, %d MiB in all", maxIDs, maxIDBytes>>20)
	}
	return c.insert(id, metadata{
		producer: Producer{ID: c.ids.Next().ID, Epoch: noEpoch}, previousID: noID, lastEpoch: noEpoch, nextID: noID,
		state: empty, timeout: timeout, updated: now,
	}), nil
}

// checkSuccessor says whether a producer that holds held may take over t.
func (t *transaction) checkSuccessor(held Producer) *wire.Error {
	anyone := held == NoProducer() || t.producer.Epoch == noEpoch
	rotated := held.ID == t.previousID && held.Epoch >= lastUsableEpoch
	switch {
	case t.busy():
		return t.errBusy()
	case !anyone && held.ID != t.producer.ID && !rotated:
		return t.errFenced(held)
	case anyone, t.state == ongoing, held.Epoch == t.producer.Epoch:
		return nil
	case t.exhausted():
		return wire.Errorf(kerr.UnknownServerError, "producer %d has no epoch left", t.producer.ID)
	case held.Epoch != t.lastEpoch:
		return t.errFenced(held)
	}
	return nil
}

// nextEpoch moves t to the epoch that an accepted Init answers with (TransactionMetadata.prepareIncrementProducerEpoch).
func (c *Coordinator) nextEpoch(t *metadata, held Producer) {
	switch {
	case held == NoProducer() || t.producer.Epoch == noEpoch:
		t.lastEpoch = noEpoch
	case held.Epoch == t.producer.Epoch:
		t.lastEpoch = held.Epoch
	default:
		return // a retry: the first attempt's epoch stands
	}
	if t.exhausted() {
		t.producer = c.ids.Next()
	} else {
		t.producer.Epoch++
	}
}
