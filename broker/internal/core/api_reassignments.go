package core

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// alterReassignments serves AlterPartitionReassignments v0 to v1 (KIP-455, KIP-860), by the rules of
// ReplicationControlManager. A null list of replicas cancels a reassignment.
func (c *Core) alterReassignments(call *Call, req *kmsg.AlterPartitionAssignmentsRequest) {
	resp := kmsg.NewPtrAlterPartitionAssignmentsResponse()
	denied := c.authorizeCluster(call, kmsg.ACLOperationAlter)
	resp.ErrorCode, resp.ErrorMessage = denied.Code(), denied.Message()
	resp.AllowReplicationFactorChange = req.AllowReplicationFactorChange || denied != nil
	for _, t := range req.Topics {
		topic := kmsg.AlterPartitionAssignmentsResponseTopic{Topic: t.Topic}
		for _, asked := range t.Partitions {
			c.Spend(changeCost)
			err := denied
			if err == nil {
				err = c.changePartition(t.Topic, asked.Partition, func(p *replication.Partition, now wire.Now) *wire.Error {
					if asked.Replicas == nil {
						return p.CancelReassignment(now)
					}
					return p.Reassign(asked.Replicas, req.AllowReplicationFactorChange, now)
				})
			}
			topic.Partitions = append(topic.Partitions, kmsg.AlterPartitionAssignmentsResponseTopicPartition{Partition: asked.Partition, ErrorCode: err.Code(), ErrorMessage: err.Message()})
		}
		resp.Topics = append(resp.Topics, topic)
	}
	call.reply(resp)
}

// listReassignments serves ListPartitionReassignments v0 (KIP-455), by the rules of ReplicationControlManager.
func (c *Core) listReassignments(call *Call, req *kmsg.ListPartitionReassignmentsRequest) {
	resp := kmsg.NewPtrListPartitionReassignmentsResponse()
	denied := c.authorizeCluster(call, kmsg.ACLOperationDescribe)
	resp.ErrorCode, resp.ErrorMessage = denied.Code(), denied.Message()
	topics := req.Topics
	if topics == nil && denied == nil {
		for _, t := range c.cluster.Topics() {
			topics = append(topics, kmsg.ListPartitionReassignmentsRequestTopic{Topic: t.Name, Partitions: partitionIndexes(t)})
		}
	}
	for _, t := range topics {
		topic := kmsg.ListPartitionReassignmentsResponseTopic{Topic: t.Topic}
		for _, index := range t.Partitions {
			c.Spend(ItemCost)
			out := kmsg.ListPartitionReassignmentsResponseTopicPartition{Partition: index}
			if p := c.partition(t.Topic, index); denied == nil {
				if p == nil || !p.Reassigning() {
					continue
				}
				out.Replicas, out.AddingReplicas, out.RemovingReplicas = p.Assignment, p.Adding, p.Removing
			}
			topic.Partitions = append(topic.Partitions, out)
		}
		if len(topic.Partitions) > 0 {
			resp.Topics = append(resp.Topics, topic)
		}
	}
	call.reply(resp)
}
