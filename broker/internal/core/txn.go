package core

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"go.uber.org/zap/zapcore"

	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/broker/internal/timers"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/coordinator/txn"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// transactions joins the transaction coordinator to the core.
type transactions struct {
	*txn.Coordinator
	timer    timers.Timer
	resuming bool // a Resume is queued in this step
}

func (c *Core) startTransactions() {
	c.txns.Coordinator = txn.New(txnCluster{c}, &c.runner.producerIDs)
	c.txns.timer.Fire = func() {
		c.txns.Advance(c.now)
		c.flushTransactions()
	}
}

// txnCluster is the core as the coordinator sees it.
type txnCluster struct{ core *Core }

func (t txnCluster) Settings() *config.Broker { return t.core.settings.Broker() }

func (t txnCluster) Style() txn.Style { return styleIf(t.core.featureLevel(transactionFeature) >= 2) }

func (t txnCluster) Writable(id string) *wire.Error {
	if p := t.core.coordinatorPartition(transactionsTopic, id); p == nil || !p.Available() || p.UnderMinISR() {
		return wire.Err(kerr.CoordinatorNotAvailable)
	}
	return nil
}

func styleIf(implicit bool) txn.Style {
	if implicit {
		return txn.Implicit
	}
	return txn.Explicit
}

// flushTransactions passes on what follows from a call to the coordinator.
func (c *Core) flushTransactions() {
	for _, e := range c.txns.Events() {
		c.transactionEvent(e)
	}
	for _, m := range c.txns.Markers() {
		c.later(func() { c.sendMarker(m) })
	}
	c.timers.Set(&c.txns.timer, c.txns.NextDeadline())
}

// resumeTransactions retries what waits for a leader or for in-sync replicas.
func (c *Core) resumeTransactions() {
	if c.txns.resuming || !c.txns.Stalled() {
		return
	}
	c.txns.resuming = true
	c.later(func() {
		c.txns.resuming = false
		c.txns.Resume(c.now)
		c.flushTransactions()
	})
}

// transactionsFollowLeader moves transactional ids with their state partition.
func (c *Core) transactionsFollowLeader(p *replication.Partition) {
	if p.Topic.Name == transactionsTopic {
		c.txns.Moved(func(id string) bool { return coordinatorIndex(id, len(p.Topic.Partitions)) == p.Index })
	}
}

// coordinatingTransaction returns NOT_COORDINATOR unless the called broker
// answers for id. Any broker can refuse an empty id, so that passes.
func (c *Core) coordinatingTransaction(call *Call, id string) *wire.Error {
	if id == "" {
		return nil
	}
	_, err := c.coordinating(call, transactionsTopic, id)
	return err
}

func (c *Core) transactionEvent(e txn.Event) {
	event, what := journal.Event{Level: zapcore.DebugLevel, Cause: "requested"}, ""
	switch e.Kind {
	case txn.Initialized:
		event.Kind, what = "producer-initialized", "has a new producer"
	case txn.Began:
		event.Kind, what = "transaction-began", "begins a transaction"
	case txn.Committed:
		event.Kind, what = "transaction-committed", "commits"
	case txn.Aborted:
		event.Kind, what = "transaction-aborted", "aborts"
	case txn.Fenced:
		event.Level, event.Kind, event.Cause = zapcore.InfoLevel, "transaction-aborted", "producer-fenced"
		what = "is initialized again, which aborts its open transaction"
	case txn.TimedOut:
		event.Level, event.Kind, event.Cause = zapcore.WarnLevel, "transaction-aborted", "transaction-timeout"
		what = fmt.Sprintf("left a transaction on %s open past its timeout of %s, and it is aborted", namePartitions(e.Partitions), e.Timeout)
	case txn.Expired:
		event.Kind, event.Cause, what = "transactional-id-expired", "idle", "is forgotten"
	}
	event.Transaction = e.ID
	event.Message = fmt.Sprintf("transactional id %q %s (producer %d, epoch %d)", e.ID, what, e.Producer.ID, e.Producer.Epoch)
	c.emit(transactionChange{event, e})
}

func namePartitions(partitions []txn.Partition) string {
	if len(partitions) == 0 {
		return "no partition"
	}
	first := fmt.Sprintf("%s-%d", partitions[0].Topic, partitions[0].Index)
	if len(partitions) == 1 {
		return first
	}
	return fmt.Sprintf("%s and %d more", first, len(partitions)-1)
}
