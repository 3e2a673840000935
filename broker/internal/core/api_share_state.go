package core

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/sharestate"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/wire"
)

// Kafka's brokers call the share coordinator by these five APIs. Here they do so in the process,
// and the APIs are for a client with CLUSTER_ACTION. The rules are those of ShareCoordinatorService.

// stateRequest runs one request's operations, and replies when the last has ended.
type stateRequest struct {
	*Core
	call    *Call
	group   string
	resp    kmsg.Response
	denied  *wire.Error
	pending int
}

// beginStateRequest returns nil if it has answered: Kafka gives no results to a request that lacks a group, or a topic's partitions.
func beginStateRequest[T any](c *Core, call *Call, group string, topics []T, partitions func(T) int, resp kmsg.Response) *stateRequest {
	denied := c.authorizeCluster(call, kmsg.ACLOperationClusterAction)
	if denied == nil && (group == "" || slices.ContainsFunc(topics, func(t T) bool { return partitions(t) == 0 })) {
		call.reply(resp)
		return nil
	}
	return &stateRequest{Core: c, call: call, group: group, resp: resp, denied: denied, pending: 1}
}

// run calls result with the outcome of an operation on one partition.
func (r *stateRequest) run(topicID [16]byte, partition int32, op func(sharestate.Shard, sharestate.Key) ([]log.Record, *wire.Error), result func(*wire.Error)) {
	key := sharestate.Key{Group: r.group, TopicID: topicID, Partition: partition}
	if r.denied != nil {
		result(r.denied)
		return
	}
	p, err := r.coordinating(r.call, shareStateTopic, key.String())
	if err != nil {
		result(err)
		return
	}
	r.pending++
	r.runShareOperation(p, func(s sharestate.Shard) ([]log.Record, *wire.Error) { return op(s, key) }, func(err *wire.Error) {
		result(err)
		r.finish()
	})
}

func (r *stateRequest) finish() {
	r.pending--
	if r.pending == 0 {
		r.call.reply(r.resp)
	}
}

// initializeShareGroupState serves InitializeShareGroupState v0 (KIP-932).
func (c *Core) initializeShareGroupState(call *Call, req *kmsg.InitializeShareGroupStateRequest) {
	resp := kmsg.NewPtrInitializeShareGroupStateResponse()
	topics := slices.DeleteFunc(slices.Clone(req.Topics), func(t kmsg.InitializeShareGroupStateRequestTopic) bool { return len(t.Partitions) == 0 })
	r := beginStateRequest(c, call, req.GroupID, topics, func(t kmsg.InitializeShareGroupStateRequestTopic) int { return len(t.Partitions) }, resp)
	if r == nil {
		return
	}
	for _, t := range topics {
		results := make([]kmsg.InitializeShareGroupStateResponseTopicPartition, len(t.Partitions))
		resp.Topics = append(resp.Topics, kmsg.InitializeShareGroupStateResponseTopic{TopicID: t.TopicID, Partitions: results})
		for i, p := range t.Partitions {
			r.run(t.TopicID, p.Partition, func(s sharestate.Shard, key sharestate.Key) ([]log.Record, *wire.Error) {
				if _, exists := c.storedShareState(key); !exists {
					if err := c.keep("a share partition", int64(2*sharestate.EntryBytes+3*len(key.Group))); err != nil {
						return nil, err
					}
				}
				return s.Initialize(key, p.StateEpoch, p.StartOffset)
			}, func(err *wire.Error) {
				results[i] = kmsg.InitializeShareGroupStateResponseTopicPartition{Partition: p.Partition, ErrorCode: err.Code(), ErrorMessage: err.Message()}
			})
		}
	}
	r.finish()
}

// readShareGroupState serves ReadShareGroupState v0 (KIP-932).
func (c *Core) readShareGroupState(call *Call, req *kmsg.ReadShareGroupStateRequest) {
	resp := kmsg.NewPtrReadShareGroupStateResponse()
	r := beginStateRequest(c, call, req.GroupID, req.Topics, func(t kmsg.ReadShareGroupStateRequestTopic) int { return len(t.Partitions) }, resp)
	if r == nil {
		return
	}
	listed := 0
	for _, t := range req.Topics {
		results := make([]kmsg.ReadShareGroupStateResponseTopicPartition, len(t.Partitions))
		resp.Topics = append(resp.Topics, kmsg.ReadShareGroupStateResponseTopic{TopicID: t.TopicID, Partitions: results})
		for i, p := range t.Partitions {
			var stored sharestate.State
			r.run(t.TopicID, p.Partition, func(s sharestate.Shard, key sharestate.Key) (records []log.Record, err *wire.Error) {
				if err := checkListed(listed, "ranges of records"); err != nil {
					return nil, err
				}
				stored, records, err = s.Read(key, p.LeaderEpoch)
				listed += len(stored.Batches)
				return records, err
			}, func(err *wire.Error) { results[i] = readStateResult(p.Partition, stored, err) })
		}
	}
	r.finish()
}

func readStateResult(partition int32, stored sharestate.State, err *wire.Error) kmsg.ReadShareGroupStateResponseTopicPartition {
	out := kmsg.ReadShareGroupStateResponseTopicPartition{Partition: partition, ErrorCode: err.Code(), ErrorMessage: err.Message()}
	if err != nil {
		return out
	}
	out.StateEpoch, out.StartOffset = stored.StateEpoch, stored.StartOffset
	for _, b := range stored.Batches {
		out.StateBatches = append(out.StateBatches, kmsg.ReadShareGroupStateResponseTopicPartitionStateBatch{
			FirstOffset: b.First, LastOffset: b.Last, DeliveryState: int8(b.State), DeliveryCount: b.Deliveries,
		})
	}
	return out
}

// writeShareGroupState serves WriteShareGroupState v0 to v1 (KIP-932, KIP-1226).
func (c *Core) writeShareGroupState(call *Call, req *kmsg.WriteShareGroupStateRequest) {
	resp := kmsg.NewPtrWriteShareGroupStateResponse()
	r := beginStateRequest(c, call, req.GroupID, req.Topics, func(t kmsg.WriteShareGroupStateRequestTopic) int { return len(t.Partitions) }, resp)
	if r == nil {
		return
	}
	for _, t := range req.Topics {
		results := make([]kmsg.WriteShareGroupStateResponseTopicPartition, len(t.Partitions))
		resp.Topics = append(resp.Topics, kmsg.WriteShareGroupStateResponseTopic{TopicID: t.TopicID, Partitions: results})
		for i, p := range t.Partitions {
			change := sharestate.State{StateEpoch: p.StateEpoch, LeaderEpoch: p.LeaderEpoch, StartOffset: p.StartOffset, Complete: p.DeliveryCompleteCount}
			for _, b := range p.StateBatches {
				change.Batches = append(change.Batches, sharestate.Batch{
					First: b.FirstOffset, Last: b.LastOffset, State: sharestate.RecordState(b.DeliveryState), Deliveries: b.DeliveryCount,
				})
			}
			r.run(t.TopicID, p.Partition, func(s sharestate.Shard, key sharestate.Key) ([]log.Record, *wire.Error) {
				if err := c.keep("a share partition's records", change.Growth()); err != nil {
					return nil, err
				}
				return s.Write(key, change)
			}, func(err *wire.Error) {
				results[i] = kmsg.WriteShareGroupStateResponseTopicPartition{Partition: p.Partition, ErrorCode: err.Code(), ErrorMessage: err.Message()}
			})
		}
	}
	r.finish()
}

// deleteShareGroupState serves DeleteShareGroupState v0 (KIP-932).
func (c *Core) deleteShareGroupState(call *Call, req *kmsg.DeleteShareGroupStateRequest) {
	resp := kmsg.NewPtrDeleteShareGroupStateResponse()
	r := beginStateRequest(c, call, req.GroupID, req.Topics, func(t kmsg.DeleteShareGroupStateRequestTopic) int { return len(t.Partitions) }, resp)
	if r == nil {
		return
	}
	for _, t := range req.Topics {
		results := make([]kmsg.DeleteShareGroupStateResponseTopicPartition, len(t.Partitions))
		resp.Topics = append(resp.Topics, kmsg.DeleteShareGroupStateResponseTopic{TopicID: t.TopicID, Partitions: results})
		for i, p := range t.Partitions {
			r.run(t.TopicID, p.Partition, sharestate.Shard.Delete, func(err *wire.Error) {
				results[i] = kmsg.DeleteShareGroupStateResponseTopicPartition{Partition: p.Partition, ErrorCode: err.Code(), ErrorMessage: err.Message()}
			})
		}
	}
	r.finish()
}

// readShareGroupStateSummary serves ReadShareGroupStateSummary v0 to v1 (KIP-932, KIP-1226).
func (c *Core) readShareGroupStateSummary(call *Call, req *kmsg.ReadShareGroupStateSummaryRequest) {
	resp := kmsg.NewPtrReadShareGroupStateSummaryResponse()
	r := beginStateRequest(c, call, req.GroupID, req.Topics, func(t kmsg.ReadShareGroupStateSummaryRequestTopic) int { return len(t.Partitions) }, resp)
	if r == nil {
		return
	}
	for _, t := range req.Topics {
		results := make([]kmsg.ReadShareGroupStateSummaryResponseTopicPartition, len(t.Partitions))
		resp.Topics = append(resp.Topics, kmsg.ReadShareGroupStateSummaryResponseTopic{TopicID: t.TopicID, Partitions: results})
		for i, p := range t.Partitions {
			var stored sharestate.State
			r.run(t.TopicID, p.Partition, func(s sharestate.Shard, key sharestate.Key) (_ []log.Record, err *wire.Error) {
				stored, err = s.Summary(key)
				return nil, err
			}, func(err *wire.Error) {
				if err != nil {
					stored = sharestate.State{Complete: sharestate.NoCount}
				}
				results[i] = kmsg.ReadShareGroupStateSummaryResponseTopicPartition{
					Partition: p.Partition, ErrorCode: err.Code(), ErrorMessage: err.Message(), StateEpoch: stored.StateEpoch,
					LeaderEpoch: stored.LeaderEpoch, StartOffset: stored.StartOffset, DeliveryCompleteCount: stored.Complete,
				}
			})
		}
	}
	r.finish()
}
