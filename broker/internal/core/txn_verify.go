package core

import (
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/coordinator/txn"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// Before a partition's leader takes a transactional batch, it asks the coordinator whether
// the partition is in the transaction, or has it added (KIP-890, AddPartitionsToTxnManager).

// verification is one request's questions to the coordinator.
type verification struct {
	id        string
	producer  txn.Producer
	implicit  bool // writing to a partition adds it
	abortable bool // the client knows TRANSACTION_ABORTABLE
	asked     []*partitionCheck
}

// partitionCheck says why a batch is not part of its producer's transaction, if it is not.
type partitionCheck struct {
	partition txn.Partition
	err       *wire.Error
}

// ask is the leader's own check of a batch. If that cannot decide, it adds a question for the coordinator.
func (c *Core) ask(v *verification, p *replication.Partition, l *log.Log, h log.Header, check *partitionCheck) {
	if !v.implicit && !c.settings.BrokerOn(p.Leader).TransactionPartitionVerificationEnable {
		return
	}
	needed, err := l.BeginVerification(h, v.implicit, c.now)
	*check = partitionCheck{txn.Partition{Topic: p.Topic.Name, Index: p.Index}, err}
	if needed {
		v.asked = append(v.asked, check)
	}
}

// verify has the coordinator answer, and then calls done unless the client has gone. Adding a partition waits for replication.
func (c *Core) verify(call *Call, v *verification, done func()) {
	answer := func(result partitionResult) {
		for _, check := range v.asked {
			check.err = v.clientError(result(check.partition))
		}
		if call.conn.call == call {
			c.whenRunning(call.conn, done)
		}
	}
	if len(v.asked) == 0 {
		done()
		return
	}
	switch err := c.followTransactionState(v.id); {
	case err != nil:
		answer(sameForAll(err))
	case !v.implicit:
		answer(func(p txn.Partition) *wire.Error { return c.txns.Verify(v.id, v.producer, p) })
	default:
		partitions := make([]txn.Partition, len(v.asked))
		for i, check := range v.asked {
			partitions[i] = check.partition
		}
		err := c.addTransactionPartitions(v.id, v.producer, partitions, txn.Implicit)
		c.writeTransactionChange(err, func(err *wire.Error) { answer(sameForAll(err)) })
	}
}

// followTransactionState brings an id's coordinator up to date, or says why it cannot answer.
func (c *Core) followTransactionState(id string) *wire.Error {
	p := c.coordinatorPartition(transactionsTopic, id)
	if p == nil || !p.Available() {
		return wire.Err(kerr.CoordinatorNotAvailable)
	}
	return c.followState(p)
}

func (v *verification) clientError(err *wire.Error) *wire.Error {
	switch {
	case err.Has(kerr.ProducerFenced):
		return wire.Errorf(kerr.InvalidProducerEpoch, "%s", *err.Message())
	case err.Has(kerr.TransactionAbortable) && !v.abortable:
		return wire.Errorf(kerr.InvalidTxnState, "%s", *err.Message())
	}
	return err
}

// verifyTxnOffsetCommit verifies a commit to the group partition p, which has a leader.
func (c *Core) verifyTxnOffsetCommit(call *Call, req *kmsg.TxnOffsetCommitRequest, p *replication.Partition, done func(*wire.Error)) {
	v := &verification{
		id: req.TransactionalID, producer: txn.Producer{ID: req.ProducerID, Epoch: req.ProducerEpoch},
		implicit: req.Version >= 5, abortable: req.Version >= 4,
	}
	var check partitionCheck
	c.ask(v, p, p.LeaderLog(), log.Header{ProducerID: req.ProducerID, ProducerEpoch: req.ProducerEpoch, BaseSequence: -1}, &check)
	c.verify(call, v, func() { done(check.err) })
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

// produceInTransaction checks what concerns a transactional request as a whole, verifies its partitions, and appends.
func (c *Core) produceInTransaction(call *Call, req *kmsg.ProduceRequest) {
	v, producer := call.produce, txn.NoProducer()
	v.refused = wire.Err(kerr.TransactionalIDAuthorizationFailed)
	if req.TransactionID != nil {
		v.refused = c.authorizeTransaction(call, *req.TransactionID)
	}
	if v.refused == nil {
		producer, v.refused = transactionalProducer(v.writes)
	}
	if v.refused != nil {
		c.appendAll(call, req)
		return
	}
	c.verifyAndAppend(call, req, producer, c.now.Add(millis(c.settings.Broker().AddPartitionsToTxnRetryBackoffMaxMs)))
}

// verifyAndAppend tries again until the deadline while the previous transaction is still
// ending, but only for a request that adds its partitions (ReplicaManager.handleProduceAppend).
func (c *Core) verifyAndAppend(call *Call, req *kmsg.ProduceRequest, producer txn.Producer, deadline time.Time) {
	v := &verification{id: *req.TransactionID, producer: producer, implicit: req.Version >= 12, abortable: req.Version >= 11}
	c.askForWrites(call, req, v)
	c.verify(call, v, func() {
		if v.implicit && len(v.asked) > 0 && v.asked[0].err.Has(kerr.ConcurrentTransactions) && c.now.Before(deadline) {
			backoff := millis(c.settings.Broker().AddPartitionsToTxnRetryBackoffMs)
			call.waiter = c.after(backoff, func() {
				c.whenRunning(call.conn, func() { c.verifyAndAppend(call, req, producer, deadline) })
			})
			return
		}
		for _, check := range v.asked {
			// Producers do not expect a coordinator's errors here, and do retry this one.
			if err := check.err; err.Has(kerr.CoordinatorNotAvailable) || err.Has(kerr.NotCoordinator) || err.Has(kerr.CoordinatorLoadInProgress) ||
				err.Has(kerr.ConcurrentTransactions) && !v.implicit {
				check.err = wire.Errorf(kerr.NotEnoughReplicas, "the transaction's coordinator answers %v", err)
			}
		}
		c.appendAll(call, req)
	})
}

// askForWrites passes over the partitions that appendAll will refuse for an earlier reason.
func (c *Core) askForWrites(call *Call, req *kmsg.ProduceRequest, v *verification) {
	writes := call.produce.writes
	for _, t := range req.Topics {
		topic, name, _ := c.requestedTopic(call, req.Version >= 13, t.TopicID, t.Topic)
		for i, asked := range t.Partitions {
			w, p := &writes[i], topic.Partition(asked.Partition)
			if !w.inTransaction() {
				continue
			}
			l, err := localLog(call, p, replication.NoEpoch, true)
			w.verification.err = err
			if err == nil && c.mayUseTopic(call, kmsg.ACLOperationWrite, name) {
				c.ask(v, p, l, w.header, &w.verification)
			}
		}
		writes = writes[len(t.Partitions):]
	}
}
