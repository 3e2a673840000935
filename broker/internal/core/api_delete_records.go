package core

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// deletion is one partition's part of a DeleteRecords request.
type deletion struct {
	topic     string
	index     int32
	offset    int64
	partition *replication.Partition
	// The answer so far. It is REQUEST_TIMED_OUT while followers are awaited.
	lowWatermark int64
	err          *wire.Error
}

// deleteRecords serves DeleteRecords v0 to v2 (KIP-107), by the rules of ReplicaManager. The reply waits until the
// followers have moved their log start offsets too (DelayedDeleteRecords).
func (c *Core) deleteRecords(call *Call, req *kmsg.DeleteRecordsRequest) {
	deletions := distinctDeletions(req)
	var awaited []*replication.Partition
	for _, d := range deletions {
		d.err = c.deleteOnLeader(call, d)
		if d.err == nil {
			d.lowWatermark, d.err = lowWatermark(d.partition), wire.Err(kerr.RequestTimedOut)
			awaited = append(awaited, d.partition)
		}
	}
	call.waiter = c.await(awaited, millis(req.TimeoutMillis), func(expired bool) bool {
		done := true
		for _, d := range deletions {
			done = d.checkComplete(call.conn.broker) && done
		}
		if done || expired {
			call.reply(deletionResults(deletions))
		}
		return done
	})
}

// distinctDeletions gives a partition that is named twice its last offset.
func distinctDeletions(req *kmsg.DeleteRecordsRequest) (deletions []*deletion) {
	seen := map[deletion]*deletion{}
	for _, t := range req.Topics {
		for _, p := range t.Partitions {
			key := deletion{topic: t.Topic, index: p.Partition, lowWatermark: -1}
			if seen[key] == nil {
				seen[key] = new(key)
				deletions = append(deletions, seen[key])
			}
			seen[key].offset = p.Offset
		}
	}
	return deletions
}

func (c *Core) deleteOnLeader(call *Call, d *deletion) *wire.Error {
	const upToHighWatermark = -1
	if err := c.authorizeTopic(call, kmsg.ACLOperationDelete, d.topic); err != nil {
		return err
	}
	d.partition = c.partition(d.topic, d.index)
	if d.partition != nil && IsInternal(d.topic) {
		return wire.Err(kerr.InvalidTopicException)
	}
	l, err := localLog(call, d.partition, replication.NoEpoch, true)
	if err != nil {
		return err
	}
	if cfg := d.partition.Config(); log.Compacts(cfg) && !slices.Contains(cfg.CleanupPolicy, "delete") {
		return wire.Err(kerr.PolicyViolation)
	}
	if d.offset == upToHighWatermark {
		d.offset = l.HighWatermark()
	}
	if d.offset < 0 || d.offset > l.HighWatermark() {
		return wire.Err(kerr.OffsetOutOfRange)
	}
	c.deleteBefore(d.partition, d.offset)
	return nil
}

// checkComplete reports whether the deletion has its final answer.
func (d *deletion) checkComplete(broker int32) bool {
	if !d.err.Has(kerr.RequestTimedOut) {
		return true
	}
	if _, err := d.partition.LogOn(broker, replication.NoEpoch, true); err != nil {
		d.lowWatermark, d.err = -1, err
	} else if low := lowWatermark(d.partition); low >= d.offset {
		d.lowWatermark, d.err = low, nil
	}
	return !d.err.Has(kerr.RequestTimedOut)
}

// lowWatermark returns the lowest log start offset among the replicas whose brokers are not fenced (Partition).
func lowWatermark(p *replication.Partition) int64 {
	low := p.LeaderLog().StartOffset()
	for _, r := range p.Replicas() {
		if !r.Broker.Fenced {
			low = min(low, r.Log.StartOffset())
		}
	}
	return low
}

func deletionResults(deletions []*deletion) *kmsg.DeleteRecordsResponse {
	resp := kmsg.NewPtrDeleteRecordsResponse()
	places := map[string]int{}
	for _, d := range deletions {
		if _, ok := places[d.topic]; !ok {
			places[d.topic] = len(resp.Topics)
			resp.Topics = append(resp.Topics, kmsg.DeleteRecordsResponseTopic{Topic: d.topic})
		}
		t := &resp.Topics[places[d.topic]]
		t.Partitions = append(t.Partitions, kmsg.DeleteRecordsResponseTopicPartition{Partition: d.index, LowWatermark: d.lowWatermark, ErrorCode: d.err.Code()})
	}
	return resp
}
