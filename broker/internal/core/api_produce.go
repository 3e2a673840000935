package core

import (
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/coordinator/txn"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// produce serves Produce v3 to v13 (KIP-98, KIP-467, KIP-516, KIP-890, KIP-951), by the rules of KafkaApis and
// ReplicaManager. prepareProduce has already checked the batches, outside the lock.
func (c *Core) produce(call *Call, req *kmsg.ProduceRequest) {
	if v := call.produce; v.refused == nil && v.transactional {
		c.produceInTransaction(call, req)
	} else {
		c.appendAll(call, req)
	}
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

func (w *write) inTransaction() bool {
	return w.malformed == nil && w.header.Transactional && w.header.ProducerID >= 0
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
			if err := check.err; coordinatorMissing(err) || err.Has(kerr.ConcurrentTransactions) && !v.implicit {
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
