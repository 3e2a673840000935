package core

import (
	"cmp"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.uber.org/zap/zapcore"

	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/coordinator/txn"
	"github.com/kafsim/kafsim/wire"
)

// initProducerID serves InitProducerId v0 to v5 (KIP-98, KIP-360, KIP-588).
// Any broker answers a producer with no transactional id, and writes nothing for it.
func (c *Core) initProducerID(call *Call, req *kmsg.InitProducerIDRequest) {
	p, err := c.initProducer(call, req)
	if err.Has(kerr.PolicyViolation) { // the reply has no room for a reason
		c.emit(journal.Event{Level: zapcore.WarnLevel, Kind: "limit-reached", Cause: "limit", Client: call.header.ClientID, Message: *err.Message()})
	}
	c.writeTransactionChange(err, func(err *wire.Error) {
		if err != nil {
			p = txn.NoProducer()
		}
		call.reply(&kmsg.InitProducerIDResponse{ErrorCode: fencedCode(err, req.Version >= 4), ProducerID: p.ID, ProducerEpoch: p.Epoch})
	})
}

func (c *Core) initProducer(call *Call, req *kmsg.InitProducerIDRequest) (txn.Producer, *wire.Error) {
	if err := c.authorizeProducer(call, req.TransactionalID); err != nil {
		return txn.NoProducer(), err
	}
	held := txn.Producer{ID: req.ProducerID, Epoch: req.ProducerEpoch}
	if (held.ID == txn.NoProducer().ID) != (held.Epoch == txn.NoProducer().Epoch) {
		return txn.NoProducer(), wire.Err(kerr.InvalidRequest)
	}
	if req.TransactionalID == nil {
		return c.runner.producerIDs.Next(), nil
	}
	id := *req.TransactionalID
	if err := cmp.Or(c.txns.CheckInit(id, req.TransactionTimeoutMillis), c.coordinatingTransaction(call, id)); err != nil {
		return txn.NoProducer(), err
	}
	if err := c.keep("a transactional id", c.txns.Growth(id, nil)); err != nil {
		return txn.NoProducer(), err
	}
	return c.txns.Init(c.now, id, req.TransactionTimeoutMillis, held)
}

func (c *Core) authorizeProducer(call *Call, transactionalID *string) *wire.Error {
	if transactionalID != nil {
		return c.authorizeTransaction(call, *transactionalID)
	}
	if c.acls != nil && c.acls.AllowsSome(call.conn.client, kmsg.ACLOperationWrite, kmsg.ACLResourceTypeTopic) {
		return nil
	}
	return c.authorizeCluster(call, kmsg.ACLOperationIdempotentWrite)
}

// addOffsetsToTxn serves AddOffsetsToTxn v0 to v4 (KIP-98, KIP-588). It adds the group's partition of __consumer_offsets.
func (c *Core) addOffsetsToTxn(call *Call, req *kmsg.AddOffsetsToTxnRequest) {
	answer := func(err *wire.Error) {
		call.reply(&kmsg.AddOffsetsToTxnResponse{ErrorCode: fencedCode(err, req.Version >= 2)})
	}
	err := c.authorizeTransaction(call, req.TransactionalID)
	if err == nil {
		err = c.authorizeGroup(call, kmsg.ACLOperationRead, req.Group)
	}
	if err != nil {
		answer(err)
		return
	}
	offsets := txn.Partition{Topic: offsetsTopic, Index: coordinatorIndex(req.Group, int(c.settings.Broker().OffsetsTopicNumPartitions))}
	if p := c.coordinatorPartition(offsetsTopic, req.Group); p != nil {
		offsets.Index = p.Index
	}
	c.addToTransaction(call, req.TransactionalID, txn.Producer{ID: req.ProducerID, Epoch: req.ProducerEpoch}, []txn.Partition{offsets}, txn.Explicit, answer)
}

// endTxn serves EndTxn v0 to v5 (KIP-98, KIP-890).
// The reply waits until the outcome is replicated, and not for the markers.
func (c *Core) endTxn(call *Call, req *kmsg.EndTxnRequest) {
	id, next := req.TransactionalID, txn.NoProducer()
	err := c.authorizeTransaction(call, id)
	if err == nil {
		err = c.coordinatingTransaction(call, id)
	}
	if err == nil {
		next, err = c.txns.End(c.now, id, txn.Producer{ID: req.ProducerID, Epoch: req.ProducerEpoch}, req.Commit, styleIf(req.Version >= 5))
	}
	c.writeTransactionChange(err, func(err *wire.Error) {
		if err != nil {
			next = txn.NoProducer()
		}
		call.reply(&kmsg.EndTxnResponse{ErrorCode: fencedCode(err, req.Version >= 2), ProducerID: next.ID, ProducerEpoch: next.Epoch})
	})
}
