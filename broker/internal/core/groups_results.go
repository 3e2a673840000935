package core

import (
	"cmp"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/wire"
)

// offsetResults collects the error of each partition of a request that writes
// offsets. As in Kafka, what the broker refuses comes before what the coordinator answers.
type offsetResults struct {
	topics []*offsetTopicResult
	byKey  map[offsetTopicKey]*offsetTopicResult
}

type offsetTopicKey struct {
	name string
	id   [16]byte // only when no topic has it
}

type offsetTopicResult struct {
	offsetTopicKey
	partitions []kmsg.OffsetCommitResponseTopicPartition
}

func (r *offsetResults) add(key offsetTopicKey, partition int32, err *wire.Error) {
	t := r.byKey[key]
	if t == nil {
		if r.byKey == nil {
			r.byKey = map[offsetTopicKey]*offsetTopicResult{}
		}
		t = &offsetTopicResult{offsetTopicKey: key}
		r.topics, r.byKey[key] = append(r.topics, t), t
	}
	t.partitions = append(t.partitions, kmsg.OffsetCommitResponseTopicPartition{Partition: partition, ErrorCode: err.Code()})
}

// addCommit adds the partitions that went to the coordinator. err, if any, stands for all of them.
func (r *offsetResults) addCommit(commit *group.Commit, err *wire.Error) {
	for _, o := range commit.Offsets {
		r.add(offsetTopicKey{name: o.Topic}, o.Partition, cmp.Or(err, o.Err))
	}
}

// checkOffsetTarget says why a request may not write the offset of a partition.
func (c *Core) checkOffsetTarget(call *Call, topic string, partition int32) *wire.Error {
	if err := c.authorizeTopic(call, kmsg.ACLOperationRead, topic); err != nil {
		return err
	}
	if c.requestedPartition(call, topic, partition) == nil {
		return wire.Err(kerr.UnknownTopicOrPartition)
	}
	return nil
}
