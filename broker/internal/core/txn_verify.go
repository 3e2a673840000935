package core

import (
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
