package core

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/coordinator/txn"
	"github.com/kafsim/kafsim/wire"
)

// transactions joins the transaction coordinator to the core.
type transactions struct {
	*txn.Coordinator
	log      *stateTopic
	resuming bool // a Resume is queued in this step
}

func (c *Core) startTransactions() {
	c.txns.Coordinator = txn.NewWithLog(txnCluster{c}, &c.runner.producerIDs, txnCluster{c})
	c.txns.log = c.newStateTopic()
	c.runCoordinator(c.txns.log, transactionCoordinator{c})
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

// StatePartition is asked only about ids that a broker coordinates, so the topic exists.
func (t txnCluster) StatePartition(id string) int32 {
	return t.core.coordinatorPartition(transactionsTopic, id).Index
}

// RecordVersion is flexible from transaction.version 1 (TransactionVersion.transactionLogValueVersion).
func (t txnCluster) RecordVersion() int16 { return min(t.core.featureLevel(transactionFeature), 1) }

func styleIf(implicit bool) txn.Style {
	if implicit {
		return txn.Implicit
	}
	return txn.Explicit
}

func (c *Core) flushTransactions() { c.flush(c.txns.log) }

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

// coordinatingTransaction returns NOT_COORDINATOR unless the called broker
// answers for id. Any broker can refuse an empty id, so that passes.
func (c *Core) coordinatingTransaction(call *Call, id string) *wire.Error {
	if id == "" {
		return nil
	}
	_, err := c.coordinating(call, transactionsTopic, id)
	return err
}

func (c *Core) authorizeTransaction(call *Call, id string) *wire.Error {
	return c.authorize(call, kmsg.ACLOperationWrite, kmsg.ACLResourceTypeTransactionalId, id)
}

// fencedCode returns err's code, for a request that may predate PRODUCER_FENCED.
func fencedCode(err *wire.Error, knowsFenced bool) int16 {
	if err.Has(kerr.ProducerFenced) && !knowsFenced {
		return kerr.InvalidProducerEpoch.Code
	}
	return err.Code()
}

func (c *Core) addTransactionPartitions(id string, p txn.Producer, partitions []txn.Partition, style txn.Style) *wire.Error {
	if err := c.keep("a transaction's partitions", c.txns.Growth(id, partitions)); err != nil {
		return err
	}
	return c.txns.AddInStyle(c.now, id, p, partitions, style)
}

// addToTransaction calls done once the partitions are in the transaction, or cannot be.
func (c *Core) addToTransaction(call *Call, id string, p txn.Producer, partitions []txn.Partition, style txn.Style, done func(*wire.Error)) {
	err := c.coordinatingTransaction(call, id)
	if err == nil {
		err = c.addTransactionPartitions(id, p, partitions, style)
	}
	c.writeTransactionChange(err, done)
}

// partitionResult gives the outcome for each partition of a request.
type partitionResult func(txn.Partition) *wire.Error

func sameForAll(err *wire.Error) partitionResult {
	return func(txn.Partition) *wire.Error { return err }
}
