package core

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/coordinator/txn"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// describeProducers serves DescribeProducers v0 (KIP-664).
func (c *Core) describeProducers(call *Call, req *kmsg.DescribeProducersRequest) {
	resp := kmsg.NewPtrDescribeProducersResponse()
	listed := 0
	for _, topic := range req.Topics {
		out := kmsg.DescribeProducersResponseTopic{Topic: topic.Topic}
		for _, index := range topic.Partitions {
			var producers []log.ProducerInfo
			err := checkListed(listed, "producers")
			if err == nil {
				producers, err = c.activeProducers(call, txn.Partition{Topic: topic.Topic, Index: index})
				listed += len(producers)
			}
			partition := kmsg.DescribeProducersResponseTopicPartition{Partition: index, ErrorCode: err.Code(), ErrorMessage: err.Message()}
			partition.ActiveProducers = slices.Grow(partition.ActiveProducers, len(producers))
			for _, p := range producers {
				partition.ActiveProducers = append(partition.ActiveProducers, kmsg.DescribeProducersResponseTopicPartitionActiveProducer{
					ProducerID: p.ID, ProducerEpoch: int32(p.Epoch), LastSequence: p.LastSequence, LastTimestamp: p.LastTimestamp,
					CoordinatorEpoch: p.CoordinatorEpoch, CurrentTxnStartOffset: p.TransactionStart,
				})
			}
			out.Partitions = append(out.Partitions, partition)
			c.Spend(time.Duration(1+len(producers)) * ItemCost)
		}
		resp.Topics = append(resp.Topics, out)
	}
	call.reply(resp)
}

// activeProducers answers from the called broker's replica, which may be a follower.
func (c *Core) activeProducers(call *Call, name txn.Partition) ([]log.ProducerInfo, *wire.Error) {
	if err := config.CheckTopicName(name.Topic); err != nil {
		return nil, wire.Errorf(kerr.InvalidTopicException, "%v", err)
	}
	if err := c.authorize(call, kmsg.ACLOperationRead, kmsg.ACLResourceTypeTopic, name.Topic); err != nil {
		return nil, err
	}
	p := c.txnPartition(name)
	if p == nil {
		return nil, wire.Err(kerr.UnknownTopicOrPartition)
	}
	l, err := p.LogOn(call.conn.broker, replication.NoEpoch, false)
	if err != nil {
		return nil, err
	}
	return l.Producers(), nil
}

// describeTransactions serves DescribeTransactions v0 (KIP-664). A change that is not replicated yet does not show.
func (c *Core) describeTransactions(call *Call, req *kmsg.DescribeTransactionsRequest) {
	resp := kmsg.NewPtrDescribeTransactionsResponse()
	listed := 0
	for _, id := range req.TransactionalIDs {
		c.Spend(GroupCost)
		var d txn.Description
		err := checkListed(listed, "partitions")
		if err == nil {
			d, err = c.describeTransaction(call, id)
			listed += len(d.Partitions)
		}
		resp.TransactionStates = append(resp.TransactionStates, kmsg.DescribeTransactionsResponseTransactionState{
			ErrorCode: err.Code(), TransactionalID: id, State: string(d.State),
			TimeoutMillis: int32(d.Timeout.Milliseconds()), StartTimestamp: d.StartedMs,
			ProducerID: d.Producer.ID, ProducerEpoch: d.Producer.Epoch, Topics: c.visibleTopics(call, d.Partitions),
		})
	}
	call.reply(resp)
}

func (c *Core) describeTransaction(call *Call, id string) (txn.Description, *wire.Error) {
	if err := c.authorize(call, kmsg.ACLOperationDescribe, kmsg.ACLResourceTypeTransactionalId, id); err != nil {
		return txn.Description{}, err
	}
	if err := c.coordinatingTransaction(call, id); err != nil {
		return txn.Description{}, err
	}
	return c.txns.Describe(c.now, id)
}

// visibleTopics groups sorted partitions by topic, without the topics that the caller may not see.
func (c *Core) visibleTopics(call *Call, partitions []txn.Partition) []kmsg.DescribeTransactionsResponseTransactionStateTopic {
	var topics []kmsg.DescribeTransactionsResponseTransactionStateTopic
	for _, p := range partitions {
		if !c.mayUseTopic(call, kmsg.ACLOperationDescribe, p.Topic) {
			continue
		}
		if len(topics) == 0 || topics[len(topics)-1].Topic != p.Topic {
			topics = append(topics, kmsg.DescribeTransactionsResponseTransactionStateTopic{Topic: p.Topic})
		}
		last := &topics[len(topics)-1]
		last.Partitions = append(last.Partitions, p.Index)
	}
	return topics
}

// listTransactions serves ListTransactions v0 to v2 (KIP-664, KIP-994, KIP-1152), for the ids that the called broker coordinates.
func (c *Core) listTransactions(call *Call, req *kmsg.ListTransactionsRequest) {
	if c.txns.log.LoadingOn(call.conn.broker) {
		call.reply(&kmsg.ListTransactionsResponse{ErrorCode: kerr.CoordinatorLoadInProgress.Code})
		return
	}
	filter := txn.Filter{ProducerIDs: req.ProducerIDFilters, States: req.StateFilters}
	if req.DurationFilterMillis >= 0 {
		filter.OlderThanMs = &req.DurationFilterMillis
	}
	var err *wire.Error
	var passes func(txn.Description) bool
	ids := c.txns.IDs()
	c.Unlocked(func() {
		ids, err = matchingIDs(ids, req.TransactionalIDPattern)
		passes = filter.Test()
	})
	resp := &kmsg.ListTransactionsResponse{ErrorCode: err.Code()}
	if err == nil {
		resp.UnknownStateFilters = filter.UnknownStates()
	}
	for _, id := range ids {
		c.Spend(GroupCost)
		if d, exists := c.txns.Listed(c.now, id); exists && passes(d) && c.coordinatingTransaction(call, d.ID) == nil && c.may(call, kmsg.ACLOperationDescribe, kmsg.ACLResourceTypeTransactionalId, d.ID) {
			resp.TransactionStates = append(resp.TransactionStates, kmsg.ListTransactionsResponseTransactionState{
				TransactionalID: d.ID, ProducerID: d.Producer.ID, TransactionState: string(d.State),
			})
		}
	}
	call.reply(resp)
}

// matchingIDs returns the ids that match a pattern, sorted. A null or empty pattern matches all.
func matchingIDs(ids []string, pattern *string) ([]string, *wire.Error) {
	if pattern != nil && *pattern != "" {
		matches, err := wire.CompilePattern(*pattern)
		if err != nil {
			return nil, err
		}
		ids = slices.DeleteFunc(ids, func(id string) bool { return !matches(id) })
	}
	slices.Sort(ids)
	return ids, nil
}
