package core

import (
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// changePartition applies one of the controller's operations to a partition that a request names.
func (c *Core) changePartition(topic string, index int32, change func(*replication.Partition, wire.Now) *wire.Error) *wire.Error {
	p, err := c.FindPartition(topic, index)
	if err != nil {
		return wire.Errorf(kerr.UnknownTopicOrPartition, "%v", err)
	}
	return change(p, c.now)
}

func partitionIndexes(t *replication.Topic) []int32 {
	indexes := make([]int32, len(t.Partitions))
	for i := range indexes {
		indexes[i] = int32(i)
	}
	return indexes
}

// offlineReplicas returns the replicas on fenced brokers (KRaftMetadataCache).
func (c *Core) offlineReplicas(p *replication.Partition) []int32 {
	var ids []int32
	for _, r := range p.Replicas() {
		if r.Broker.Fenced {
			ids = append(ids, r.Broker.ID)
		}
	}
	return ids
}

// requestedTopic is namedTopic as the called broker sees it, which may not know a new topic yet.
func (c *Core) requestedTopic(call *Call, byID bool, id [16]byte, name string) (*replication.Topic, string, *wire.Error) {
	t, name, err := c.namedTopic(byID, id, name)
	if t != nil && c.knownTopic(call, t) == nil {
		if byID {
			return nil, "", wire.Err(kerr.UnknownTopicID)
		}
		return nil, name, nil
	}
	return t, name, err
}

// requestedPartition is partition as the called broker sees it.
func (c *Core) requestedPartition(call *Call, topic string, index int32) *replication.Partition {
	return c.knownTopic(call, c.cluster.Topic(topic)).Partition(index)
}

// localLog returns the called broker's log of a partition, which may be nil, or the error to answer.
func localLog(call *Call, p *replication.Partition, leaderEpoch int32, leaderOnly bool) (*log.Log, *wire.Error) {
	if p == nil {
		return nil, wire.Err(kerr.UnknownTopicOrPartition)
	}
	return p.LogOn(call.conn.broker, leaderEpoch, leaderOnly)
}

// latestOffsetUnknown reports whether a new leader's high watermark is still below the start of its epoch, so that the
// latest offset could seem to go back (KIP-207).
func latestOffsetUnknown(p *replication.Partition) bool {
	return p.LeaderLog().HighWatermark() < p.EpochStart
}

const readCommitted = 1

func knownIsolation(level int8) bool { return level == 0 || level == readCommitted }

// visibleEnd returns the offset up to which a consumer may read.
func visibleEnd(l *log.Log, isolation int8) int64 {
	if isolation == readCommitted {
		return l.LastStableOffset()
	}
	return l.HighWatermark()
}
