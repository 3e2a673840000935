package core

import (
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// The timestamps of ListOffsets that name a place in the log.
const (
	latestOffset          = -1
	earliestOffset        = -2
	maxTimestampOffset    = -3
	earliestLocalOffset   = -4
	latestTieredOffset    = -5
	earliestPendingUpload = -6
)

// The replica ids of ListOffsets that are not brokers.
const (
	consumerReplica  = -1
	debuggingReplica = -2
)

// firstVersionWith gives the version of ListOffsets that brought each of those timestamps.
var firstVersionWith = map[int64]int16{
	latestOffset: 0, earliestOffset: 0, maxTimestampOffset: 7, earliestLocalOffset: 8, latestTieredOffset: 9, earliestPendingUpload: 11,
}

var noPosition = log.Position{Offset: -1, Timestamp: -1, LeaderEpoch: -1}

// listOffsets serves ListOffsets v1 to v11 (KIP-79, KIP-207, KIP-405, KIP-734), by the rules of ReplicaManager and
// Partition.
func (c *Core) listOffsets(call *Call, req *kmsg.ListOffsetsRequest) {
	type key struct {
		topic     string
		partition int32
	}
	times := map[key]int{}
	for _, t := range req.Topics {
		for _, asked := range t.Partitions {
			times[key{t.Topic, asked.Partition}]++
			c.Spend(ItemCost)
		}
	}
	resp := kmsg.NewPtrListOffsetsResponse()
	slots := map[string]int{}
	for _, t := range req.Topics {
		denied := c.authorizeTopic(call, kmsg.ACLOperationDescribe, t.Topic)
		for _, asked := range t.Partitions {
			c.Spend(4 * ItemCost)
			k := key{t.Topic, asked.Partition}
			at, err := noPosition, denied
			switch {
			case req.ReplicaID == consumerReplica && !knownIsolation(req.IsolationLevel):
				err = wire.Err(kerr.UnknownServerError)
			case times[k] == 0:
				continue // a repeat, and answered
			case err != nil:
			case times[k] > 1:
				err = wire.Err(kerr.InvalidRequest)
			default:
				at, err = listOffset(call, req, c.requestedPartition(call, t.Topic, asked.Partition), asked)
			}
			delete(times, k)
			if _, ok := slots[t.Topic]; !ok {
				slots[t.Topic] = len(resp.Topics)
				resp.Topics = append(resp.Topics, kmsg.ListOffsetsResponseTopic{Topic: t.Topic})
			}
			topic := &resp.Topics[slots[t.Topic]]
			topic.Partitions = append(topic.Partitions, kmsg.ListOffsetsResponseTopicPartition{
				Partition: asked.Partition, ErrorCode: err.Code(), Timestamp: at.Timestamp, Offset: at.Offset, LeaderEpoch: at.LeaderEpoch,
			})
			if req.Version == 0 && err == nil {
				topic.Partitions[len(topic.Partitions)-1].OldStyleOffsets = c.segmentOffsets(call, req, c.partition(t.Topic, asked.Partition), asked)
			}
		}
	}
	call.reply(resp)
}

func listOffset(call *Call, req *kmsg.ListOffsetsRequest, p *replication.Partition, asked kmsg.ListOffsetsRequestTopicPartition) (log.Position, *wire.Error) {
	if since, known := firstVersionWith[asked.Timestamp]; asked.Timestamp < 0 && (!known || req.Version < since) {
		return noPosition, wire.Err(kerr.UnsupportedVersion)
	}
	l, err := localLog(call, p, asked.CurrentLeaderEpoch, req.ReplicaID != debuggingReplica)
	if err != nil {
		return noPosition, err
	}
	end := l.EndOffset()
	var notReady *wire.Error
	if req.ReplicaID == consumerReplica {
		end = visibleEnd(l, req.IsolationLevel)
		if latestOffsetUnknown(p) {
			notReady = wire.Err(kerr.OffsetNotAvailable)
			if req.Version < 5 {
				notReady = wire.Err(kerr.LeaderNotAvailable)
			}
		}
	}
	var at log.Position
	var found bool
	switch asked.Timestamp {
	case earliestOffset, earliestLocalOffset:
		return log.Position{Offset: l.StartOffset(), Timestamp: -1, LeaderEpoch: l.EpochAt(l.StartOffset())}, nil
	case latestTieredOffset, earliestPendingUpload:
		return noPosition, nil
	case latestOffset:
		if notReady == nil {
			return log.Position{Offset: end, Timestamp: -1, LeaderEpoch: p.LeaderEpoch}, nil
		}
	case maxTimestampOffset:
		at, found = l.OffsetOfMaxTimestamp()
	default:
		at, found = l.OffsetAt(asked.Timestamp)
	}
	if !found || at.Offset >= end {
		return noPosition, notReady
	}
	return at, nil
}

// segmentOffsets answers version 0, which only Kafka 3.9 serves: the boundaries of the
// segments that were last written before a time, newest first.
func (c *Core) segmentOffsets(call *Call, req *kmsg.ListOffsetsRequest, p *replication.Partition, asked kmsg.ListOffsetsRequestTopicPartition) []int64 {
	l, err := localLog(call, p, replication.NoEpoch, false)
	if err != nil {
		return nil // the replica has gone while listOffset searched a batch
	}
	offsets := l.SegmentStarts(asked.Timestamp + c.now.Skew.Milliseconds())
	switch {
	case asked.Timestamp == earliestOffset:
		offsets = []int64{l.StartOffset()}
	case asked.Timestamp == latestOffset || asked.Timestamp >= c.now.Wall():
		offsets = append(l.SegmentStarts(math.MaxInt64), l.EndOffset())
	}
	if req.ReplicaID == consumerReplica {
		for i := range offsets {
			offsets[i] = min(offsets[i], l.HighWatermark())
		}
	}
	offsets = slices.Compact(offsets)
	slices.Reverse(offsets)
	return offsets[:min(len(offsets), max(int(asked.MaxNumOffsets), 0))]
}
