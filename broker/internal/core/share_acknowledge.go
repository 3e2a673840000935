package core

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/fault"
	"github.com/kafsim/kafsim/broker/internal/sharepartition"
	"github.com/kafsim/kafsim/broker/internal/sharesession"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// shareAck is one partition's acknowledgements, in a ShareAcknowledge or a ShareFetch.
type shareAck struct {
	sharesession.PartitionID
	batches []sharepartition.Acknowledgement

	// answered says that the reply has an entry for the partition, with err.
	answered bool
	err      *wire.Error
	// write is what partition has yet to store.
	partition *sharePartition
	write     *sharepartition.Write
}

// shareAcks is a request's acknowledgements. A partition that is named twice has the last of them.
type shareAcks struct {
	list []*shareAck
	byID map[sharesession.PartitionID]*shareAck
}

func (acks *shareAcks) add(topicID [16]byte, index int32) *shareAck {
	id := sharesession.PartitionID{TopicID: topicID, Index: index}
	if acks.byID == nil {
		acks.byID = map[sharesession.PartitionID]*shareAck{}
	}
	if acks.byID[id] == nil {
		acks.byID[id] = &shareAck{PartitionID: id}
		acks.list = append(acks.list, acks.byID[id])
	}
	acks.byID[id].batches = nil
	return acks.byID[id]
}

// beginAcks checks acknowledgements and applies them on the leader (KafkaApis.handleAcknowledgements). storeAcks must follow.
func (c *Core) beginAcks(call *Call, b *shareBroker, s *sharesession.Session, acks shareAcks, mayRenew bool) {
	anyPassed := false
	for _, a := range acks.list {
		a.err = c.checkAck(call, a, mayRenew)
		if a.err != nil || len(a.batches) == 0 {
			continue
		}
		anyPassed = true
		if sp := b.partitions[s.Group][a.PartitionID]; sp == nil {
			a.err = wire.Errorf(kerr.UnknownTopicOrPartition, "broker %d holds no records of this partition for the group", b.id)
		} else if sp.Partition == nil {
			a.err = wire.Errorf(kerr.InvalidRecordState, "the share partition is being loaded")
		} else {
			a.partition = sp
			a.write, a.err = sp.Acknowledge(s.MemberID, a.batches, c.settings.Group(s.Group), c.now.Time)
		}
	}
	for _, a := range acks.list {
		a.answered = anyPassed || a.err != nil
	}
}

// failure returns the error that fails the whole request, as an exception in Kafka does. Call it before storeAcks.
func (acks *shareAcks) failure() *wire.Error {
	for _, a := range acks.list {
		if a.err.Has(kerr.UnknownServerError) {
			return a.err
		}
	}
	return nil
}

func (c *Core) checkAck(call *Call, a *shareAck, mayRenew bool) *wire.Error {
	t, name, err := c.requestedTopic(call, true, a.TopicID, "")
	if err != nil {
		return err
	}
	if err := sharepartition.Check(a.batches, mayRenew); err != nil {
		return err
	}
	return c.checkSharePartition(call, name, t.Partition(a.Index), a.Index)
}

// checkSharePartition says why a request may not use a partition, which may be nil.
func (c *Core) checkSharePartition(call *Call, topic string, p *replication.Partition, index int32) *wire.Error {
	if err := c.authorizeTopic(call, kmsg.ACLOperationRead, topic); err != nil {
		return err
	}
	if h := call.hit; p == nil || h != nil && h.failed != nil && h.Failure.Action == fault.Error && h.Failure.Covers(topic, index) {
		return wire.Err(kerr.UnknownTopicOrPartition) // a fault's error replaces it in the reply
	}
	return nil
}

// storeAcks calls done once every acknowledgement is stored or has failed.
func (c *Core) storeAcks(acks shareAcks, done func()) {
	finish := countdown(len(acks.list)+1, done)
	for _, a := range acks.list {
		if a.partition == nil || a.err != nil {
			finish()
			continue
		}
		c.storeShareWrite(a.partition, a.write, func(err *wire.Error) {
			a.err = err
			finish()
		})
	}
	finish()
}

// currentLeader returns the leader that goes with a partition's error (KIP-951), or zeros as Kafka does. It adds it to leaders.
func (c *Core) currentLeader(id sharesession.PartitionID, err *wire.Error, leaders *[]int32) (leader, epoch int32) {
	if !err.Has(kerr.NotLeaderForPartition) {
		return 0, 0
	}
	p := c.cluster.TopicByID(id.TopicID).Partition(id.Index)
	if p == nil {
		return replication.NoLeader, replication.NoEpoch
	}
	*leaders = append(*leaders, p.Leader)
	return p.Leader, p.LeaderEpoch
}
