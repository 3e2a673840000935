package group

import (
	"maps"
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/wire"
)

// FetchOffsets serves one group of an OffsetFetch whose topics have names. Nil
// topics ask for all. It reads up to the high watermark, unless stable is set:
// then it reads everything, and the answer must wait until that is replicated.
func (c *Coordinator) FetchOffsets(req kmsg.OffsetFetchRequestGroup, stable bool, highWatermark int64) ([]kmsg.OffsetFetchResponseGroupTopic, *wire.Error) {
	var err *wire.Error
	if g := c.offsetsHolder(req.Group); g != nil && g.tenant != nil {
		err = g.checkTenantFetcher(req)
	} else if g != nil && g.kind == typeConsumer {
		err = g.checkFetcher(req)
	}
	if err != nil {
		return nil, err
	}
	if stable {
		highWatermark = math.MaxInt64
	}
	s := c.shard(c.cluster.OffsetsPartition(req.Group))
	table := s.replicated(req.Group, highWatermark)
	if req.Topics == nil {
		req.Topics = c.everyTopic(table)
	}
	var topics []kmsg.OffsetFetchResponseGroupTopic
	for _, t := range req.Topics {
		answer := kmsg.OffsetFetchResponseGroupTopic{Topic: t.Topic, TopicID: t.TopicID}
		for _, index := range t.Partitions {
			tp := TopicPartition{t.Topic, index}
			p := NoOffset(index, nil)
			if stable && s.offsets[req.Group].isPending(tp) {
				p.ErrorCode = kerr.UnstableOffsetCommit.Code
			} else if found := table[tp]; found != nil && sameTopic(found.topicID, t.TopicID) {
				p.Offset, p.LeaderEpoch, p.Metadata = found.offset, found.leaderEpoch, &found.metadata
			}
			answer.Partitions = append(answer.Partitions, p)
		}
		topics = append(topics, answer)
	}
	return topics, nil
}

// NoOffset is OffsetFetch's answer for a partition with no offset to give.
func NoOffset(partition int32, err *wire.Error) kmsg.OffsetFetchResponseGroupTopicPartition {
	return kmsg.OffsetFetchResponseGroupTopicPartition{Partition: partition, Offset: -1, LeaderEpoch: -1, Metadata: new(""), ErrorCode: err.Code()}
}

// sameTopic compares topic ids, of which zero is unknown and matches any.
func sameTopic(a, b [16]byte) bool { return a == b || a == [16]byte{} || b == [16]byte{} }

// checkFetcher lets anyone read who does not claim to be a member. One who does must have the exact epoch.
func (g *group) checkFetcher(req kmsg.OffsetFetchRequestGroup) *wire.Error {
	m := g.byID[text(req.MemberID)]
	switch {
	case req.MemberID == nil && req.MemberEpoch < 0:
		return nil
	case req.MemberID == nil:
		return wire.Err(kerr.UnknownServerError) // Kafka looks up the null id, and fails
	case m == nil:
		return wire.Err(kerr.UnknownMemberID)
	case m.epoch != req.MemberEpoch:
		return m.wrongEpoch(false)
	}
	return nil
}

func (c *Coordinator) everyTopic(table offsetTable) []kmsg.OffsetFetchRequestGroupTopic {
	var topics []kmsg.OffsetFetchRequestGroupTopic
	for _, tp := range slices.SortedFunc(maps.Keys(table), compareNamed) {
		if len(topics) == 0 || topics[len(topics)-1].Topic != tp.Topic {
			topics = append(topics, kmsg.OffsetFetchRequestGroupTopic{Topic: tp.Topic})
		}
		last := &topics[len(topics)-1]
		last.Partitions = append(last.Partitions, tp.Partition)
		if t := c.topics.byName[tp.Topic]; t != nil {
			last.TopicID = t.id
		}
	}
	return topics
}
