package core

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/wire"
)

// offsetForLeaderEpoch serves OffsetForLeaderEpoch v2 to v4 (KIP-101, KIP-279, KIP-320), by the rules of
// Partition. Consumers use it to detect that the log was truncated below their position.
func (c *Core) offsetForLeaderEpoch(call *Call, req *kmsg.OffsetForLeaderEpochRequest) {
	resp := kmsg.NewPtrOffsetForLeaderEpochResponse()
	for _, t := range req.Topics {
		var denied *wire.Error
		if !c.mayUseCluster(call, kmsg.ACLOperationClusterAction) {
			denied = c.authorizeTopic(call, kmsg.ACLOperationDescribe, t.Topic)
		}
		topic := kmsg.OffsetForLeaderEpochResponseTopic{Topic: t.Topic}
		for _, asked := range t.Partitions {
			c.Spend(ItemCost)
			out := kmsg.OffsetForLeaderEpochResponseTopicPartition{Partition: asked.Partition, LeaderEpoch: -1, EndOffset: -1}
			l, err := localLog(call, c.requestedPartition(call, t.Topic, asked.Partition), asked.CurrentLeaderEpoch, true)
			if denied != nil {
				err = denied
			}
			out.ErrorCode = err.Code()
			if err == nil {
				out.LeaderEpoch, out.EndOffset = l.EndOfEpoch(asked.LeaderEpoch)
			}
			topic.Partitions = append(topic.Partitions, out)
		}
		resp.Topics = append(resp.Topics, topic)
	}
	call.reply(resp)
}
