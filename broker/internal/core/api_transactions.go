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

func (c *Core) initProducerID(call *Call, req *kmsg.InitProducerIDRequest) {
	p, err := c.initProducer(call, req)
	c.flushTransactions()
	if err.Has(kerr.PolicyViolation) { // the reply has no room for a reason
		c.emit(journal.Event{Level: zapcore.WarnLevel, Kind: "limit-reached", Cause: "limit", Client: call.header.ClientID, Message: *err.Message()})
	}
	call.reply(&kmsg.InitProducerIDResponse{ErrorCode: fencedCode(err, req.Version >= 4), ProducerID: p.ID, ProducerEpoch: p.Epoch})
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

func (c *Core) addOffsetsToTxn(call *Call, req *kmsg.AddOffsetsToTxnRequest) {
	err := c.authorizeTransaction(call, req.TransactionalID)
	if err == nil {
		err = c.authorize(call, kmsg.ACLOperationRead, kmsg.ACLResourceTypeGroup, req.Group)
	}
	if err == nil {
		offsets := txn.Partition{Topic: offsetsTopic, Index: coordinatorIndex(req.Group, int(c.settings.Broker().OffsetsTopicNumPartitions))}
		if p := c.coordinatorPartition(offsetsTopic, req.Group); p != nil {
			offsets.Index = p.Index
		}
		err = c.addToTransaction(call, req.TransactionalID, txn.Producer{ID: req.ProducerID, Epoch: req.ProducerEpoch}, []txn.Partition{offsets})
	}
	call.reply(&kmsg.AddOffsetsToTxnResponse{ErrorCode: fencedCode(err, req.Version >= 2)})
}

func (c *Core) addToTransaction(call *Call, id string, p txn.Producer, partitions []txn.Partition) *wire.Error {
	if err := c.coordinatingTransaction(call, id); err != nil {
		return err
	}
	defer c.flushTransactions()
	return c.txns.Add(c.now, id, p, partitions)
}

func (c *Core) endTxn(call *Call, req *kmsg.EndTxnRequest) {
	id, next := req.TransactionalID, txn.NoProducer()
	err := c.authorizeTransaction(call, id)
	if err == nil {
		err = c.coordinatingTransaction(call, id)
	}
	if err == nil {
		next, err = c.txns.End(c.now, id, txn.Producer{ID: req.ProducerID, Epoch: req.ProducerEpoch}, req.Commit, styleIf(req.Version >= 5))
		c.flushTransactions()
	}
	call.reply(&kmsg.EndTxnResponse{ErrorCode: fencedCode(err, req.Version >= 2), ProducerID: next.ID, ProducerEpoch: next.Epoch})
}
