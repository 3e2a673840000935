package core

import (
	"cmp"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/coordinator/txn"
	"github.com/kafsim/kafsim/wire"
)

// addPartitionsToTxn serves clients up to v3. Later versions are those of
// brokers, which send several transactions at once and may only verify.
func (c *Core) addPartitionsToTxn(call *Call, req *kmsg.AddPartitionsToTxnRequest) {
	resp := kmsg.NewPtrAddPartitionsToTxnResponse()
	if req.Version < 4 {
		resp.Topics = c.addClientPartitions(call, req)
	} else if err := c.authorizeCluster(call, kmsg.ACLOperationClusterAction); err != nil {
		resp.ErrorCode = err.Code()
	} else {
		for _, t := range req.Transactions {
			resp.Transactions = append(resp.Transactions, c.addBrokerPartitions(call, t))
		}
	}
	call.reply(resp)
}

func (c *Core) addClientPartitions(call *Call, req *kmsg.AddPartitionsToTxnRequest) []kmsg.AddPartitionsToTxnResponseTopic {
	asked := kmsg.AddPartitionsToTxnRequestTransaction{TransactionalID: req.TransactionalID, ProducerID: req.ProducerID, ProducerEpoch: req.ProducerEpoch}
	for _, topic := range req.Topics {
		asked.Topics = append(asked.Topics, kmsg.AddPartitionsToTxnRequestTransactionTopic(topic))
	}
	result := c.addOrVerifyPartitions(call, asked, true)
	var topics []kmsg.AddPartitionsToTxnResponseTopic
	for _, topic := range req.Topics {
		out := kmsg.AddPartitionsToTxnResponseTopic{Topic: topic.Topic}
		for _, index := range topic.Partitions {
			code := fencedCode(result(txn.Partition{Topic: topic.Topic, Index: index}), req.Version >= 2)
			out.Partitions = append(out.Partitions, kmsg.AddPartitionsToTxnResponseTopicPartition{Partition: index, ErrorCode: code})
		}
		topics = append(topics, out)
	}
	return topics
}

func (c *Core) addBrokerPartitions(call *Call, asked kmsg.AddPartitionsToTxnRequestTransaction) kmsg.AddPartitionsToTxnResponseTransaction {
	result := c.addOrVerifyPartitions(call, asked, false)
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

// partitionResult gives the outcome for each partition of a request.
type partitionResult func(txn.Partition) *wire.Error

func sameForAll(err *wire.Error) partitionResult {
	return func(txn.Partition) *wire.Error { return err }
}

// addOrVerifyPartitions adds all of a transaction's partitions or none.
func (c *Core) addOrVerifyPartitions(call *Call, asked kmsg.AddPartitionsToTxnRequestTransaction, fromClient bool) partitionResult {
	id, producer := asked.TransactionalID, txn.Producer{ID: asked.ProducerID, Epoch: asked.ProducerEpoch}
	if fromClient {
		if err := c.authorizeTransaction(call, id); err != nil {
			return sameForAll(err)
		}
	}
	partitions, refused := c.screenPartitions(call, asked.Topics, fromClient)
	switch {
	case len(refused) > 0:
		return func(p txn.Partition) *wire.Error { return cmp.Or(refused[p], wire.Err(kerr.OperationNotAttempted)) }
	case !asked.VerifyOnly:
		return sameForAll(c.addToTransaction(call, id, producer, partitions))
	}
	if err := c.coordinatingTransaction(call, id); err != nil {
		return sameForAll(err)
	}
	return func(p txn.Partition) *wire.Error { return c.txns.Verify(id, producer, p) }
}

func (c *Core) screenPartitions(call *Call, topics []kmsg.AddPartitionsToTxnRequestTransactionTopic, fromClient bool) (accepted []txn.Partition, refused map[txn.Partition]*wire.Error) {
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
