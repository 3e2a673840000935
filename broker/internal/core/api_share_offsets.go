package core

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/sharegroup"
	"github.com/kafsim/kafsim/broker/internal/sharestate"
	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

type (
	askedShareTopic    = kmsg.DescribeShareGroupOffsetsRequestGroupTopic
	describedShareItem = kmsg.DescribeShareGroupOffsetsResponseGroupTopicPartition
)

// describeShareGroupOffsets serves DescribeShareGroupOffsets v0 to v1 (KIP-932, KIP-1226). It shows what the
// share coordinator has stored. Only a request for all of a group's topics needs the group's coordinator.
func (c *Core) describeShareGroupOffsets(call *Call, req *kmsg.DescribeShareGroupOffsetsRequest) {
	resp := &kmsg.DescribeShareGroupOffsetsResponse{Groups: make([]kmsg.DescribeShareGroupOffsetsResponseGroup, len(req.Groups))}
	listed, pending := 0, 1
	finish := func() {
		pending--
		if pending == 0 {
			call.reply(resp)
		}
	}
	for i, asked := range req.Groups {
		topics, err := c.shareTopicsToDescribe(call, asked, &listed)
		out := &resp.Groups[i]
		out.GroupID, out.ErrorCode, out.ErrorMessage = asked.GroupID, err.Code(), err.Message()
		out.Topics = make([]kmsg.DescribeShareGroupOffsetsResponseGroupTopic, len(topics))
		for j, t := range topics {
			pending++
			c.describeShareTopic(call, asked.GroupID, t, &out.Topics[j], finish)
		}
	}
	finish()
}

func (c *Core) shareTopicsToDescribe(call *Call, asked kmsg.DescribeShareGroupOffsetsRequestGroup, listed *int) ([]askedShareTopic, *wire.Error) {
	if err := c.checkShareProtocol(); err != nil {
		return nil, err
	}
	if err := c.authorizeGroup(call, kmsg.ACLOperationDescribe, asked.GroupID); err != nil {
		return nil, err
	}
	topics := asked.Topics
	if topics == nil {
		if _, err := c.coordinatingGroup(call, asked.GroupID); err != nil {
			return nil, err
		}
		for id, partitions := range c.shares.groups.InitializedPartitions(asked.GroupID).ByTopic() {
			if name := c.topicName(id); name != "" && c.mayUseTopic(call, kmsg.ACLOperationDescribe, name) {
				topics = append(topics, askedShareTopic{Topic: name, Partitions: partitions})
			}
		}
	}
	for _, t := range topics {
		*listed += 10 * (1 + len(t.Partitions)) // each is a call to the share coordinator
		if c.cluster.Topic(t.Topic) != nil && c.mayUseTopic(call, kmsg.ACLOperationDescribe, t.Topic) &&
			(asked.GroupID == "" || len(t.Partitions) == 0 || slices.Min(t.Partitions) < 0) {
			return nil, wire.Errorf(kerr.UnknownServerError, "a topic needs a group and partitions, none of them negative") // DefaultStatePersister
		}
	}
	if *listed > maxListed {
		return nil, wire.Errorf(kerr.InvalidRequest, "one reply lists about %d share partitions at most: ask for less at a time", maxListed/10)
	}
	return topics, nil
}

func (c *Core) describeShareTopic(call *Call, id string, asked askedShareTopic, out *kmsg.DescribeShareGroupOffsetsResponseGroupTopic, done func()) {
	t, denied := c.cluster.Topic(asked.Topic), c.authorizeTopic(call, kmsg.ACLOperationDescribe, asked.Topic)
	out.Topic, out.Partitions = asked.Topic, make([]describedShareItem, len(asked.Partitions))
	for i, index := range asked.Partitions {
		out.Partitions[i] = describedShareItem{Partition: index, StartOffset: sharestate.NoOffset, Lag: -1, ErrorCode: denied.Code()}
	}
	if t == nil || denied != nil {
		done()
		return
	}
	out.TopicID = t.ID
	finish := countdown(len(out.Partitions)+1, done)
	for i := range out.Partitions {
		item, stored := &out.Partitions[i], sharestate.State{}
		key := sharestate.Key{Group: id, TopicID: t.ID, Partition: item.Partition}
		c.callShareCoordinator(key, func() bool { return call.conn.call == call }, func(s sharestate.Shard) (_ []log.Record, err *wire.Error) {
			stored, err = s.Summary(key)
			return nil, err
		}, func(err *wire.Error) {
			if err == nil {
				describeSharePartition(item, stored, t.Partition(item.Partition))
			}
			finish()
		})
	}
	finish()
}

func describeSharePartition(item *describedShareItem, stored sharestate.State, p *replication.Partition) {
	item.StartOffset, item.LeaderEpoch = stored.StartOffset, stored.LeaderEpoch
	switch {
	case stored.StartOffset == sharestate.NoOffset || stored.Complete == sharestate.NoCount:
	case !p.Available():
		*item = describedShareItem{Partition: item.Partition, Lag: -1, ErrorCode: kerr.LeaderNotAvailable.Code}
	case latestOffsetUnknown(p): // the coordinator asks by ListOffsets
		*item = describedShareItem{Partition: item.Partition, Lag: -1, ErrorCode: kerr.OffsetNotAvailable.Code}
	default:
		item.Lag = p.LeaderLog().HighWatermark() - stored.StartOffset - int64(stored.Complete)
	}
}

func (c *Core) checkShareAdminRequest(call *Call, op kmsg.ACLOperation, id string) (*replication.Partition, *wire.Error) {
	if err := c.checkShareProtocol(); err != nil {
		return nil, err
	}
	return c.checkNonEmptyGroupRequest(call, op, id)
}

// alterShareGroupOffsets serves AlterShareGroupOffsets v0 (KIP-932), for a group with no members. It creates a group that is missing.
func (c *Core) alterShareGroupOffsets(call *Call, req *kmsg.AlterShareGroupOffsetsRequest) {
	refuse := func(err *wire.Error) {
		call.reply(&kmsg.AlterShareGroupOffsetsResponse{ErrorCode: err.Code(), ErrorMessage: err.Message()})
	}
	p, err := c.checkShareAdminRequest(call, kmsg.ACLOperationRead, req.GroupID)
	if err != nil {
		refuse(err)
		return
	}
	resp, starts, namesTopic := c.checkShareStarts(call, req)
	for partition := range starts {
		if partition.Index < 0 {
			refuse(wire.Errorf(kerr.UnknownServerError, "a partition cannot be negative")) // DefaultStatePersister
			return
		}
	}
	c.shareGroupOperation(p, req.GroupID).alterOffsets(starts, namesTopic, func(err *wire.Error, errs shareErrors) {
		if err != nil {
			refuse(err)
			return
		}
		for _, t := range resp.Topics {
			for i, out := range t.Partitions {
				if err := errs[sharegroup.Partition{TopicID: t.TopicID, Index: out.Partition}]; err != nil {
					t.Partitions[i].ErrorCode, t.Partitions[i].ErrorMessage = err.Code(), err.Message()
				}
			}
		}
		call.reply(resp)
	})
}

// checkShareStarts returns the reply if all goes well, and the start offsets that may be set.
func (c *Core) checkShareStarts(call *Call, req *kmsg.AlterShareGroupOffsetsRequest) (resp *kmsg.AlterShareGroupOffsetsResponse, starts map[sharegroup.Partition]int64, namesTopic bool) {
	resp, starts = kmsg.NewPtrAlterShareGroupOffsetsResponse(), map[sharegroup.Partition]int64{}
	places := map[string]int{}
	for _, asked := range req.Topics {
		t, exists := shareTopic(c.cluster.Topic(asked.Topic))
		denied := c.authorizeTopic(call, kmsg.ACLOperationRead, asked.Topic)
		usable := exists && denied == nil
		namesTopic = namesTopic || usable
		if _, listed := places[asked.Topic]; !listed && (usable || len(asked.Partitions) > 0) {
			places[asked.Topic], resp.Topics = len(resp.Topics), append(resp.Topics, kmsg.AlterShareGroupOffsetsResponseTopic{Topic: asked.Topic, TopicID: t.ID})
		}
		for _, p := range asked.Partitions {
			err := denied
			if err == nil && (!exists || p.Partition >= t.Partitions) {
				err = wire.Err(kerr.UnknownTopicOrPartition)
			}
			if err == nil {
				starts[sharegroup.Partition{TopicID: t.ID, Index: p.Partition}] = p.StartOffset
			}
			out := &resp.Topics[places[asked.Topic]]
			out.Partitions = append(out.Partitions, kmsg.AlterShareGroupOffsetsResponseTopicPartition{Partition: p.Partition, ErrorCode: err.Code()})
		}
	}
	return resp, starts, namesTopic
}

// deleteShareGroupOffsets serves DeleteShareGroupOffsets v0 (KIP-932), for whole topics of a group with no members.
func (c *Core) deleteShareGroupOffsets(call *Call, req *kmsg.DeleteShareGroupOffsetsRequest) {
	resp := kmsg.NewPtrDeleteShareGroupOffsetsResponse()
	answer := func(err *wire.Error) {
		if err != nil {
			resp = &kmsg.DeleteShareGroupOffsetsResponse{ErrorCode: err.Code(), ErrorMessage: err.Message()}
		}
		call.reply(resp)
	}
	add := func(t sharegroup.Topic, err *wire.Error) {
		resp.Topics = append(resp.Topics, kmsg.DeleteShareGroupOffsetsResponseTopic{Topic: t.Name, TopicID: t.ID, ErrorCode: err.Code(), ErrorMessage: err.Message()})
	}
	p, err := c.checkShareAdminRequest(call, kmsg.ACLOperationDelete, req.GroupID)
	if err != nil {
		answer(err)
		return
	}
	var topics []sharegroup.Topic
	for _, asked := range req.Topics {
		t, _ := shareTopic(c.cluster.Topic(asked.Topic)) // the group has no offsets in one that does not exist
		t.Name = asked.Topic
		if denied := c.authorizeTopic(call, kmsg.ACLOperationRead, asked.Topic); denied != nil {
			add(sharegroup.Topic{Name: asked.Topic}, denied)
		} else {
			topics = append(topics, t)
		}
	}
	c.shareGroupOperation(p, req.GroupID).deleteOffsets(topics, add, answer)
}

// deleteOffsets tells result of each topic, and then done of the whole.
func (o shareGroupOperation) deleteOffsets(topics []sharegroup.Topic, result func(sharegroup.Topic, *wire.Error), done func(*wire.Error)) {
	var doomed sharegroup.Set
	var records []group.Record
	o.write(func() (_ []group.Record, err *wire.Error) {
		records, doomed, err = o.shares.groups.DeleteOffsets(o.id, topics)
		return records, err
	}, func(err *wire.Error) {
		if err != nil || records == nil { // Kafka answers for no topic if the group has never had a partition
			done(err)
			return
		}
		o.persistEach(doomed, sharestate.Shard.Delete, func(errs shareErrors) {
			var deleted []sharegroup.Partition
			for _, t := range topics {
				switch part := doomed.InTopic(t.ID); {
				case len(part) == 0:
					result(sharegroup.Topic{Name: t.Name}, wire.Errorf(kerr.UnknownTopicOrPartition, "the group has no offsets in this topic"))
				case errs.first(part) != nil:
					result(t, errs.first(part))
				case !slices.Contains(deleted, part[0]):
					result(t, nil)
					deleted = append(deleted, part[0])
				}
			}
			o.write(func() ([]group.Record, *wire.Error) {
				return o.shares.groups.OffsetsDeleted(o.id, sharegroup.NewSet(deleted)), nil
			}, done)
		})
	})
}
