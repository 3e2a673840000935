package core

import (
	"cmp"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/wire"
)

// From version 8 OffsetFetch names many groups. Earlier versions are served in that shape and converted.
const firstBatchedOffsetFetch = 8

// offsetFetch serves OffsetFetch v1 to v10 (KIP-447, KIP-709, KIP-848).
func (c *Core) offsetFetch(call *Call, req *kmsg.OffsetFetchRequest) {
	groups := req.Groups
	if req.Version < firstBatchedOffsetFetch {
		groups = []kmsg.OffsetFetchRequestGroup{batchedOffsetFetch(req)}
	}
	resp := &kmsg.OffsetFetchResponse{Groups: make([]kmsg.OffsetFetchResponseGroup, len(groups))}
	finish := countdown(len(groups)+1, func() {
		if req.Version < firstBatchedOffsetFetch {
			unbatchOffsetFetch(resp)
		}
		call.reply(resp)
	})
	listed := 0
	for i, asked := range groups {
		before := listed
		c.fetchGroupOffsets(call, req, asked, &listed, func(topics []kmsg.OffsetFetchResponseGroupTopic, err *wire.Error) {
			if err != nil {
				topics = nil
			}
			if err != nil && req.Version < 2 { // which has no error code for the group
				for _, t := range asked.Topics {
					topics = append(topics, refuseOffsets(t, err))
				}
			}
			resp.Groups[i] = kmsg.OffsetFetchResponseGroup{Group: asked.Group, Topics: topics, ErrorCode: err.Code()}
			finish()
		})
		c.Spend(GroupCost + time.Duration(listed-before)*ItemCost)
	}
	finish()
}

// fetchGroupOffsets adds the number of offsets that it finds to listed.
func (c *Core) fetchGroupOffsets(call *Call, req *kmsg.OffsetFetchRequest, asked kmsg.OffsetFetchRequestGroup, listed *int, done func([]kmsg.OffsetFetchResponseGroupTopic, *wire.Error)) {
	p, err := c.checkGroupRequest(call, kmsg.ACLOperationDescribe, asked.Group)
	if req.Version == 0 {
		err = errOffsetsInZooKeeper()
	}
	err = cmp.Or(err, checkListed(*listed, "offsets"))
	if err != nil {
		done(nil, err)
		return
	}
	refused := c.removeRefusedTopics(call, req.Version, &asked)
	topics, err := c.groups.FetchOffsets(asked, req.RequireStable, p.LeaderLog().HighWatermark())
	for _, t := range topics {
		*listed += len(t.Partitions)
	}
	if asked.Topics == nil {
		topics = slices.DeleteFunc(topics, func(t kmsg.OffsetFetchResponseGroupTopic) bool {
			return !c.mayUseTopic(call, kmsg.ACLOperationDescribe, t.Topic) || req.Version >= 10 && t.TopicID == [16]byte{}
		})
	}
	topics = append(topics, refused...)
	if err != nil || !req.RequireStable {
		done(topics, err)
		return
	}
	c.whenReplicated(p, func(err *wire.Error) {
		if err != nil {
			err = wire.Err(kerr.NotCoordinator) // also for a timeout: the one error that every client retries here
		}
		done(topics, err)
	})
}

// removeRefusedTopics names the topics of a request, and takes out and answers those that are unknown or forbidden.
func (c *Core) removeRefusedTopics(call *Call, version int16, asked *kmsg.OffsetFetchRequestGroup) (refused []kmsg.OffsetFetchResponseGroupTopic) {
	if asked.Topics == nil {
		return nil
	}
	allowed := make([]kmsg.OffsetFetchRequestGroupTopic, 0, len(asked.Topics))
	for _, t := range asked.Topics {
		var unknown *wire.Error
		_, t.Topic, unknown = c.namedTopic(version >= 10, t.TopicID, t.Topic)
		if err := cmp.Or(unknown, c.authorizeTopic(call, kmsg.ACLOperationDescribe, t.Topic)); err != nil {
			refused = append(refused, refuseOffsets(t, err))
		} else {
			allowed = append(allowed, t)
		}
	}
	asked.Topics = allowed
	return refused
}

func refuseOffsets(t kmsg.OffsetFetchRequestGroupTopic, err *wire.Error) kmsg.OffsetFetchResponseGroupTopic {
	answer := kmsg.OffsetFetchResponseGroupTopic{Topic: t.Topic, TopicID: t.TopicID}
	for _, partition := range t.Partitions {
		answer.Partitions = append(answer.Partitions, group.NoOffset(partition, err))
	}
	return answer
}

func batchedOffsetFetch(req *kmsg.OffsetFetchRequest) kmsg.OffsetFetchRequestGroup {
	asked := kmsg.OffsetFetchRequestGroup{Group: req.Group, MemberEpoch: -1}
	if req.Topics != nil {
		asked.Topics = make([]kmsg.OffsetFetchRequestGroupTopic, len(req.Topics))
	}
	for i, t := range req.Topics {
		asked.Topics[i] = kmsg.OffsetFetchRequestGroupTopic{Topic: t.Topic, Partitions: t.Partitions}
	}
	return asked
}

func unbatchOffsetFetch(resp *kmsg.OffsetFetchResponse) {
	only := resp.Groups[0]
	resp.ErrorCode, resp.Groups = only.ErrorCode, nil
	for _, t := range only.Topics {
		topic := kmsg.OffsetFetchResponseTopic{Topic: t.Topic}
		for _, p := range t.Partitions {
			topic.Partitions = append(topic.Partitions, kmsg.OffsetFetchResponseTopicPartition(p))
		}
		resp.Topics = append(resp.Topics, topic)
	}
}
