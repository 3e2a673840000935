package core

import (
	"cmp"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

func commitOffset(topic string, partition int32, offset int64, leaderEpoch int32, metadata *string) group.CommitOffset {
	o := group.CommitOffset{TopicPartition: group.TopicPartition{Topic: topic, Partition: partition}, Offset: offset, LeaderEpoch: leaderEpoch}
	if metadata != nil {
		o.Metadata = *metadata
	}
	return o
}

// offsetCommit serves OffsetCommit v2 to v10 (KIP-211, KIP-320, KIP-848).
func (c *Core) offsetCommit(call *Call, req *kmsg.OffsetCommitRequest) {
	commit := &group.Commit{
		Version: req.Version, Group: req.Group, MemberID: req.MemberID, InstanceID: req.InstanceID,
		Epoch: req.Generation, RetentionMs: req.RetentionTimeMillis,
	}
	denied := c.authorizeGroup(call, kmsg.ACLOperationRead, req.Group)
	var results offsetResults
	ids := map[string][16]byte{}
	for _, t := range req.Topics {
		_, name, unknown := c.namedTopic(req.Version >= 10, t.TopicID, t.Topic)
		key := offsetTopicKey{name: name}
		if unknown != nil {
			key.id = t.TopicID
		} else {
			ids[name] = t.TopicID
		}
		for _, p := range t.Partitions {
			if err := cmp.Or(denied, unknown, c.checkOffsetTarget(call, name, p.Partition)); err != nil {
				results.add(key, p.Partition, err)
			} else {
				commit.Offsets = append(commit.Offsets, commitOffset(name, p.Partition, p.Offset, p.LeaderEpoch, p.Metadata))
			}
		}
	}
	answer := func(err *wire.Error) {
		if err.Has(kerr.GroupIDNotFound) && c.settings.Release() == config.Kafka39 {
			err = wire.Err(kerr.IllegalGeneration)
		}
		results.addCommit(commit, err)
		resp := kmsg.NewPtrOffsetCommitResponse()
		for _, t := range results.topics {
			resp.Topics = append(resp.Topics, kmsg.OffsetCommitResponseTopic{Topic: t.name, TopicID: cmp.Or(t.id, ids[t.name]), Partitions: t.partitions})
		}
		call.reply(resp)
	}
	if len(commit.Offsets) == 0 {
		answer(nil)
	} else if req.Version == 0 {
		answer(errOffsetsInZooKeeper())
	} else if p, err := c.coordinatingGroup(call, req.Group); err != nil {
		answer(err)
	} else {
		c.commitOffsets(call, p, commit, log.NoProducer(), answer)
	}
}

func (c *Core) commitOffsets(call *Call, p *replication.Partition, commit *group.Commit, producer log.Producer, done func(*wire.Error)) {
	if err := c.keep("more offsets", c.groups.CommitGrowth(commit)); err != nil {
		done(err)
		return
	}
	records, err := c.groups.Commit(c.now, groupClient(call), commit)
	if err != nil {
		c.flushGroups()
		done(err)
		return
	}
	c.writeGroupChange(p, records, producer, done)
}

// txnOffsetCommit serves TxnOffsetCommit v0 to v5 (KIP-98, KIP-447, KIP-890).
// The offsets stay pending until the transaction's marker is in the same partition.
func (c *Core) txnOffsetCommit(call *Call, req *kmsg.TxnOffsetCommitRequest) {
	commit := &group.Commit{
		Version: req.Version, Transactional: true, Group: req.Group, MemberID: req.MemberID, InstanceID: req.InstanceID,
		Epoch: req.Generation, RetentionMs: -1,
	}
	denied := cmp.Or(
		c.authorize(call, kmsg.ACLOperationWrite, kmsg.ACLResourceTypeTransactionalId, req.TransactionalID),
		c.authorizeGroup(call, kmsg.ACLOperationRead, req.Group),
	)
	var results offsetResults
	for _, t := range req.Topics {
		for _, p := range t.Partitions {
			if err := cmp.Or(denied, c.checkOffsetTarget(call, t.Topic, p.Partition)); err != nil {
				results.add(offsetTopicKey{name: t.Topic}, p.Partition, err)
			} else {
				commit.Offsets = append(commit.Offsets, commitOffset(t.Topic, p.Partition, p.Offset, p.LeaderEpoch, p.Metadata))
			}
		}
	}
	answer := func(err *wire.Error) {
		results.addCommit(commit, err)
		call.reply(results.txnResponse())
	}
	if len(commit.Offsets) == 0 {
		answer(nil)
	} else if p, err := c.checkNonEmptyGroupRequest(call, kmsg.ACLOperationRead, req.Group); err != nil {
		answer(err)
	} else {
		c.verifyTxnOffsetCommit(call, req, p, func(err *wire.Error) {
			if err == nil {
				p, err = c.coordinatingGroup(call, req.Group) // it may have moved while the verification waited
			}
			if err != nil {
				answer(err)
				return
			}
			c.commitOffsets(call, p, commit, log.Producer{ID: req.ProducerID, Epoch: req.ProducerEpoch, Transactional: true}, answer)
		})
	}
}

func (r *offsetResults) txnResponse() *kmsg.TxnOffsetCommitResponse {
	resp := kmsg.NewPtrTxnOffsetCommitResponse()
	for _, t := range r.topics {
		topic := kmsg.TxnOffsetCommitResponseTopic{Topic: t.name}
		for _, p := range t.partitions {
			topic.Partitions = append(topic.Partitions, kmsg.TxnOffsetCommitResponseTopicPartition{Partition: p.Partition, ErrorCode: p.ErrorCode})
		}
		resp.Topics = append(resp.Topics, topic)
	}
	return resp
}
