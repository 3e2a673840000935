package core

import (
	"cmp"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/coordinator/txn"
	"github.com/kafsim/kafsim/wire"
)

// addPartitionsToTxn serves AddPartitionsToTxn v0 to v5 (KIP-98, KIP-890).
// Clients send up to v3. Later versions are those of brokers, which send several transactions at once and may only verify.
func (c *Core) addPartitionsToTxn(call *Call, req *kmsg.AddPartitionsToTxnRequest) {
	if req.Version < 4 {
		c.addClientPartitions(call, req)
		return
	}
	resp := kmsg.NewPtrAddPartitionsToTxnResponse()
	if err := c.authorizeCluster(call, kmsg.ACLOperationClusterAction); err != nil {
		resp.ErrorCode = err.Code()
		call.reply(resp)
		return
	}
	resp.Transactions = make([]kmsg.AddPartitionsToTxnResponseTransaction, len(req.Transactions))
	finish := countdown(len(req.Transactions)+1, func() { call.reply(resp) })
	for i, asked := range req.Transactions {
		c.addOrVerifyPartitions(call, asked, false, func(result partitionResult) {
			resp.Transactions[i] = brokerPartitionResults(asked, result)
			finish()
		})
	}
	finish()
}

func (c *Core) addClientPartitions(call *Call, req *kmsg.AddPartitionsToTxnRequest) {
	asked := kmsg.AddPartitionsToTxnRequestTransaction{TransactionalID: req.TransactionalID, ProducerID: req.ProducerID, ProducerEpoch: req.ProducerEpoch}
	for _, topic := range req.Topics {
		asked.Topics = append(asked.Topics, kmsg.AddPartitionsToTxnRequestTransactionTopic(topic))
	}
	c.addOrVerifyPartitions(call, asked, true, func(result partitionResult) {
		resp := kmsg.NewPtrAddPartitionsToTxnResponse()
		for _, topic := range req.Topics {
			out := kmsg.AddPartitionsToTxnResponseTopic{Topic: topic.Topic}
			for _, index := range topic.Partitions {
				code := fencedCode(result(txn.Partition{Topic: topic.Topic, Index: index}), req.Version >= 2)
				out.Partitions = append(out.Partitions, kmsg.AddPartitionsToTxnResponseTopicPartition{Partition: index, ErrorCode: code})
			}
			resp.Topics = append(resp.Topics, out)
		}
		call.reply(resp)
	})
}

func brokerPartitionResults(asked kmsg.AddPartitionsToTxnRequestTransaction, result partitionResult) kmsg.AddPartitionsToTxnResponseTransaction {
	answer := kmsg.AddPartitionsToTxnResponseTransaction{TransactionalID: asked.TransactionalID}
	for _, topic := range asked.Topics {
		out := kmsg.AddPartitionsToTxnResponseTransactionTopic{Topic: topic.Topic}
		for _, index := range topic.Partitions {
			code := result(txn.Partition{Topic: topic.Topic, Index: index}).Code()
			out.Partitions = append(out.Partitions, kmsg.AddPartitionsToTxnResponseTransactionTopicPartition{Partition: index, ErrorCode: code})
		}
		answer.Topics = append(answer.Topics, out)
	}
	return answer
}

// addOrVerifyPartitions adds all of a transaction's partitions or none.
func (c *Core) addOrVerifyPartitions(call *Call, asked kmsg.AddPartitionsToTxnRequestTransaction, fromClient bool, done func(partitionResult)) {
	id, producer := asked.TransactionalID, txn.Producer{ID: asked.ProducerID, Epoch: asked.ProducerEpoch}
	if fromClient {
		if err := c.authorizeTransaction(call, id); err != nil {
			done(sameForAll(err))
			return
		}
	}
	partitions, refused := c.checkAddedPartitions(call, asked.Topics, fromClient)
	if len(refused) > 0 {
		done(func(p txn.Partition) *wire.Error { return cmp.Or(refused[p], wire.Err(kerr.OperationNotAttempted)) })
	} else if !asked.VerifyOnly {
		c.addToTransaction(call, id, producer, partitions, styleIf(!fromClient), func(err *wire.Error) { done(sameForAll(err)) })
	} else if err := c.coordinatingTransaction(call, id); err != nil {
		done(sameForAll(err))
	} else {
		done(func(p txn.Partition) *wire.Error { return c.txns.Verify(id, producer, p) })
	}
}

func (c *Core) checkAddedPartitions(call *Call, topics []kmsg.AddPartitionsToTxnRequestTransactionTopic, fromClient bool) (accepted []txn.Partition, refused map[txn.Partition]*wire.Error) {
	refused = map[txn.Partition]*wire.Error{}
	for _, topic := range topics {
		var denied *wire.Error
		if fromClient && IsInternal(topic.Topic) {
			denied = wire.Err(kerr.TopicAuthorizationFailed)
		} else if fromClient {
			denied = c.authorize(call, kmsg.ACLOperationWrite, kmsg.ACLResourceTypeTopic, topic.Topic)
		}
		for _, index := range topic.Partitions {
			switch p := (txn.Partition{Topic: topic.Topic, Index: index}); {
			case denied != nil:
				refused[p] = denied
			case c.txnPartition(p) == nil:
				refused[p] = wire.Err(kerr.UnknownTopicOrPartition)
			default:
				accepted = append(accepted, p)
			}
		}
	}
	return accepted, refused
}
