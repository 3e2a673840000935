package core

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/wire"
)

// offsetDelete serves OffsetDelete v0 (KIP-496).
func (c *Core) offsetDelete(call *Call, req *kmsg.OffsetDeleteRequest) {
	var results offsetResults
	answer := func(err *wire.Error) {
		if err != nil {
			call.reply(&kmsg.OffsetDeleteResponse{ErrorCode: err.Code()})
		} else {
			call.reply(results.deleteResponse())
		}
	}
	p, err := c.checkNonEmptyGroupRequest(call, kmsg.ACLOperationDelete, req.Group)
	if err != nil {
		answer(err)
		return
	}
	var partitions []group.TopicPartition
	for _, t := range req.Topics {
		for _, asked := range t.Partitions {
			if err := c.checkOffsetTarget(call, t.Topic, asked.Partition); err != nil {
				results.add(offsetTopicKey{name: t.Topic}, asked.Partition, err)
			} else {
				partitions = append(partitions, group.TopicPartition{Topic: t.Topic, Partition: asked.Partition})
			}
		}
	}
	records, subscribed, err := c.groups.DeleteOffsets(req.Group, partitions)
	if err != nil {
		answer(err)
		return
	}
	for _, tp := range partitions {
		var refused *wire.Error
		if subscribed[tp.Topic] {
			refused = wire.Err(kerr.GroupSubscribedToTopic)
		}
		results.add(offsetTopicKey{name: tp.Topic}, tp.Partition, refused)
	}
	c.writeGroupChange(p, records, log.NoProducer(), answer)
}

func (r *offsetResults) deleteResponse() *kmsg.OffsetDeleteResponse {
	resp := kmsg.NewPtrOffsetDeleteResponse()
	for _, t := range r.topics {
		topic := kmsg.OffsetDeleteResponseTopic{Topic: t.name}
		for _, p := range t.partitions {
			topic.Partitions = append(topic.Partitions, kmsg.OffsetDeleteResponseTopicPartition{Partition: p.Partition, ErrorCode: p.ErrorCode})
		}
		resp.Topics = append(resp.Topics, topic)
	}
	return resp
}
