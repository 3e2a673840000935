package core

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

const readCommitted = 1

// fetching is a Fetch request with its partitions looked up.
type fetching struct {
	call     *Call
	req      *kmsg.FetchRequest
	maxBytes int
	reads    []read
	// refused are the partitions that Kafka does not try to read. They go last in
	// the reply, and do not end the wait for the others.
	refused []read
}

// read is one partition's part of a Fetch request.
type read struct {
	topic     *kmsg.FetchRequestTopic
	asked     *kmsg.FetchRequestTopicPartition
	partition *replication.Partition
	err       *wire.Error
}

func (c *Core) fetch(call *Call, req *kmsg.FetchRequest) {
	if req.SessionEpoch > 0 {
		// No session was ever opened: the reply to epoch 0 declines with session id 0.
		call.reply(&wire.FetchResponse{FetchResponse: kmsg.FetchResponse{ErrorCode: kerr.FetchSessionIDNotFound.Code}})
		return
	}
	f := &fetching{call: call, req: req, maxBytes: int(min(req.MaxBytes, c.settings.Broker().FetchMaxBytes, c.fetchQuotaBytes(call)))}
	var watched []*replication.Partition
	for i := range req.Topics {
		t := &req.Topics[i]
		topic, name, refused := c.namedTopic(req.Version >= 13, t.TopicID, t.Topic)
		if refused == nil {
			refused = c.authorizeTopic(call, kmsg.ACLOperationRead, name)
		}
		for j := range t.Partitions {
			r := read{topic: t, asked: &t.Partitions[j], partition: topic.Partition(t.Partitions[j].Partition), err: refused}
			if r.err == nil && r.partition == nil {
				r.err = wire.Err(kerr.UnknownTopicOrPartition)
			}
			if r.err != nil {
				f.refused = append(f.refused, r)
			} else {
				f.reads, watched = append(f.reads, r), append(watched, r.partition)
			}
		}
	}
	call.waiter = c.await(watched, millis(req.MaxWaitMillis), func(expired bool) bool {
		if !expired && !c.fetchReady(f) {
			return false
		}
		c.answerFetch(f)
		return true
	})
}

// fetchReady reports whether a Fetch has enough bytes, or anything else to tell.
func (c *Core) fetchReady(f *fetching) bool {
	missing := min(int(f.req.MinBytes), f.maxBytes)
	for _, r := range f.reads {
		var out kmsg.FetchResponseTopicPartition
		l := c.openRead(f, r, &out)
		if l == nil {
			return true
		}
		if from, upTo := r.asked.FetchOffset, visibleEnd(l, f.req.IsolationLevel); from < upTo {
			if !l.SameSegment(from, upTo) {
				return true // waiting cannot add to an old segment
			}
			missing -= min(l.BytesBetween(from, upTo), max(int(r.asked.PartitionMaxBytes), 1))
		}
	}
	return missing <= 0 || len(f.reads) == 0
}

// visibleEnd returns the offset up to which a consumer may read.
func visibleEnd(l *log.Log, isolation int8) int64 {
	if isolation == readCommitted {
		return l.LastStableOffset()
	}
	return l.HighWatermark()
}

// openRead fills in all of a partition's answer but the records, and returns the
// log to read them from. That is nil if the answer is complete: an error, another
// replica to ask, or the point where the client's history diverges.
func (c *Core) openRead(f *fetching, r read, out *kmsg.FetchResponseTopicPartition) *log.Log {
	*out = failedRead(r, nil)
	l, err := r.partition.LogOn(f.call.conn.broker, r.asked.CurrentLeaderEpoch, f.req.Version < 11)
	if err != nil {
		out.ErrorCode = err.Code()
		return nil
	}
	offset := r.asked.FetchOffset
	outOfRange := offset < l.StartOffset() || offset > l.EndOffset()
	readable := l
	if nearer := c.nearerReplica(f, r); nearer != nil {
		out.PreferredReadReplica, readable, outOfRange = nearer.Broker.ID, nil, false
	} else if last := r.asked.LastFetchedEpoch; last >= 0 && offset >= l.StartOffset() {
		if epoch, end := l.EndOfEpoch(last); end < 0 {
			outOfRange = true
		} else if epoch < last || end < offset {
			out.DivergingEpoch.Epoch, out.DivergingEpoch.EndOffset, readable, outOfRange = epoch, end, nil, false
		}
	}
	if outOfRange {
		out.ErrorCode = kerr.OffsetOutOfRange.Code
		return nil
	}
	out.HighWatermark, out.LastStableOffset, out.LogStartOffset = l.HighWatermark(), l.LastStableOffset(), l.StartOffset()
	return readable
}

func failedRead(r read, err *wire.Error) kmsg.FetchResponseTopicPartition {
	out := kmsg.NewFetchResponseTopicPartition()
	out.Partition, out.ErrorCode, out.HighWatermark = r.asked.Partition, err.Code(), -1
	return out
}

const rackAwareSelector = "org.apache.kafka.common.replica.RackAwareReplicaSelector"

// nearerReplica returns the in-sync follower in the client's rack that the leader sends it to (KIP-392), or nil.
func (c *Core) nearerReplica(f *fetching, r read) (best *replication.Replica) {
	p, rack := r.partition, f.req.Rack
	if rack == "" || p.Leader != f.call.conn.broker || c.settings.Broker().ReplicaSelectorClass != rackAwareSelector || c.cluster.Broker(p.Leader).Rack == rack {
		return nil
	}
	for _, id := range p.ISR {
		replica := p.Replica(id)
		holds := replica.Log.StartOffset() <= r.asked.FetchOffset && r.asked.FetchOffset <= replica.Log.EndOffset()
		if replica.Broker.Rack == rack && holds && (best == nil || replica.Log.EndOffset() > best.Log.EndOffset()) {
			best = replica
		}
	}
	return best
}

func (c *Core) answerFetch(f *fetching) {
	resp := &wire.FetchResponse{Records: make([][][]byte, 0, len(f.reads))}
	budget, first := f.maxBytes, true
	var hinted []int32
	for _, r := range f.reads {
		var out kmsg.FetchResponseTopicPartition
		var chunks [][]byte
		if l := c.openRead(f, r, &out); l != nil {
			var size int
			var next int64
			from := r.asked.FetchOffset
			chunks, size, next = l.Read(nil, from, visibleEnd(l, f.req.IsolationLevel), min(int(r.asked.PartitionMaxBytes), budget), first)
			budget, first = max(budget-size, 0), first && size == 0
			if f.req.IsolationLevel == readCommitted {
				out.AbortedTransactions = abortedTransactions(l, from, next)
			}
		}
		if f.req.Version >= 16 && (out.ErrorCode == kerr.NotLeaderForPartition.Code || out.ErrorCode == kerr.FencedLeaderEpoch.Code) {
			out.CurrentLeader.LeaderID, out.CurrentLeader.LeaderEpoch = r.partition.Leader, r.partition.LeaderEpoch
			hinted = append(hinted, r.partition.Leader)
		}
		addRead(resp, r, out)
		resp.Records = append(resp.Records, chunks)
	}
	for _, r := range f.refused {
		addRead(resp, r, failedRead(r, r.err))
	}
	for _, n := range c.hintedNodes(f.call, hinted) {
		resp.Brokers = append(resp.Brokers, kmsg.FetchResponseBroker{NodeID: n.id, Host: n.host, Port: n.port, Rack: n.rack})
	}
	if c.overFetchQuota(f.call, resp) {
		resp.Topics, resp.Records = nil, nil
	}
	f.call.reply(resp)
}

// addRead appends a partition to the reply, under the last topic if that is its own.
func addRead(resp *wire.FetchResponse, r read, out kmsg.FetchResponseTopicPartition) {
	if n := len(resp.Topics); n == 0 || resp.Topics[n-1].Topic != r.topic.Topic || resp.Topics[n-1].TopicID != r.topic.TopicID {
		resp.Topics = append(resp.Topics, kmsg.FetchResponseTopic{Topic: r.topic.Topic, TopicID: r.topic.TopicID})
	}
	topic := &resp.Topics[len(resp.Topics)-1]
	topic.Partitions = append(topic.Partitions, out)
}

func abortedTransactions(l *log.Log, from, upTo int64) []kmsg.FetchResponseTopicPartitionAbortedTransaction {
	aborted := []kmsg.FetchResponseTopicPartitionAbortedTransaction{}
	for _, txn := range l.Aborted(from, upTo) {
		aborted = append(aborted, kmsg.FetchResponseTopicPartitionAbortedTransaction{ProducerID: txn.ProducerID, FirstOffset: txn.FirstOffset})
	}
	return aborted
}
