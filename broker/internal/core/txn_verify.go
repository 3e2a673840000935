package core

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/coordinator/txn"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// Before a partition's leader takes a transactional batch, it asks the
// coordinator whether the partition is in the transaction, or has it added.

// txnRules is what a request's version says about its transaction.
type txnRules struct {
	implicit  bool // writing to a partition adds it
	abortable bool // the client knows TRANSACTION_ABORTABLE
}

func produceRules(req *kmsg.ProduceRequest) txnRules {
	return txnRules{implicit: req.Version >= 12, abortable: req.Version >= 11}
}

// verifyBatch is the leader's side of verification.
func (c *Core) verifyBatch(p *replication.Partition, l *log.Log, id string, h log.Header, rules txnRules) *wire.Error {
	if !rules.implicit && !c.settings.BrokerOn(p.Leader).TransactionPartitionVerificationEnable {
		return nil
	}
	if ask, err := l.BeginVerification(h, rules.implicit, c.now); !ask {
		return err
	}
	err := c.askCoordinator(id, txn.Producer{ID: h.ProducerID, Epoch: h.ProducerEpoch}, txn.Partition{Topic: p.Topic.Name, Index: p.Index}, rules)
	switch {
	case err.Has(kerr.ProducerFenced):
		return wire.Errorf(kerr.InvalidProducerEpoch, "%s", *err.Message())
	case err.Has(kerr.TransactionAbortable) && !rules.abortable:
		return wire.Errorf(kerr.InvalidTxnState, "%s", *err.Message())
	}
	return err
}

func (c *Core) askCoordinator(id string, producer txn.Producer, p txn.Partition, rules txnRules) *wire.Error {
	if state := c.coordinatorPartition(transactionsTopic, id); state == nil || !state.Available() {
		return wire.Err(kerr.CoordinatorNotAvailable)
	}
	if !rules.implicit {
		return c.txns.Verify(id, producer, p)
	}
	defer c.flushTransactions()
	return c.txns.Add(c.now, id, producer, []txn.Partition{p})
}

// verifyTxnOffsetCommit verifies a commit to the group partition p, which has a leader.
func (c *Core) verifyTxnOffsetCommit(req *kmsg.TxnOffsetCommitRequest, p *replication.Partition) *wire.Error {
	h := log.Header{ProducerID: req.ProducerID, ProducerEpoch: req.ProducerEpoch, BaseSequence: -1}
	return c.verifyBatch(p, p.LeaderLog(), req.TransactionalID, h, txnRules{implicit: req.Version >= 5, abortable: req.Version >= 4})
}

// verifyWrite verifies one partition of a Produce request.
func (c *Core) verifyWrite(call *Call, req *kmsg.ProduceRequest, w *write) *wire.Error {
	if !w.inTransaction() {
		return nil
	}
	l, err := w.partition.LogOn(call.conn.broker, replication.NoEpoch, true)
	if err != nil {
		return err
	}
	rules := produceRules(req)
	err = c.verifyBatch(w.partition, l, *req.TransactionID, w.header, rules)
	// Producers do not expect a coordinator's errors here, and do retry this one.
	if err.Has(kerr.CoordinatorNotAvailable) || err.Has(kerr.ConcurrentTransactions) && !rules.implicit {
		return wire.Errorf(kerr.NotEnoughReplicas, "the transaction's coordinator answers %v", err)
	}
	return err
}

func (w *write) inTransaction() bool {
	return w.malformed == nil && w.header.Transactional && w.header.ProducerID >= 0
}

// transactionalProducer returns the one producer of a request's transactional batches, or NoProducer.
func transactionalProducer(writes []write) (txn.Producer, *wire.Error) {
	found := txn.NoProducer()
	for i := range writes {
		if w := &writes[i]; w.inTransaction() {
			p := txn.Producer{ID: w.header.ProducerID, Epoch: w.header.ProducerEpoch}
			if found != txn.NoProducer() && found != p {
				return found, wire.Errorf(kerr.InvalidProducerIDMapping, "a request's transactional batches must share one producer id and epoch")
			}
			found = p
		}
	}
	return found, nil
}

// produceInTransaction checks what concerns a transactional request as a whole.
// Under KIP-890 it gives the previous transaction a moment to write its markers.
func (c *Core) produceInTransaction(call *Call, req *kmsg.ProduceRequest) {
	v, producer := call.produce, txn.NoProducer()
	if req.TransactionID == nil {
		v.refused = wire.Err(kerr.TransactionalIDAuthorizationFailed)
	} else if v.refused = c.authorizeTransaction(call, *req.TransactionID); v.refused == nil {
		producer, v.refused = transactionalProducer(v.writes)
	}
	ending := func() bool {
		return c.txns.Verify(*req.TransactionID, producer, txn.Partition{}).Has(kerr.ConcurrentTransactions)
	}
	patience := millis(c.settings.Broker().AddPartitionsToTxnRetryBackoffMaxMs)
	if v.refused != nil || !produceRules(req).implicit || patience <= 0 || !ending() {
		c.appendAll(call, req)
		return
	}
	call.waiter = c.await(c.unmarkedPartitions(*req.TransactionID), patience, func(expired bool) bool {
		if !expired && ending() {
			return false
		}
		c.appendAll(call, req)
		return true
	})
}

// unmarkedPartitions returns the partitions that a known transactional id waits for.
func (c *Core) unmarkedPartitions(id string) []*replication.Partition {
	d, _ := c.txns.Describe(c.now, id)
	var partitions []*replication.Partition
	for _, name := range d.Partitions {
		if p := c.txnPartition(name); p != nil {
			partitions = append(partitions, p)
		}
	}
	return partitions
}
