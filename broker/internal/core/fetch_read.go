package core

import (
	"cmp"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/fetchsession"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// fetching is a Fetch request with its partitions looked up.
type fetching struct {
	call     *Call
	req      *kmsg.FetchRequest
	maxBytes int
	reads    []read
	// refused are the partitions that Kafka does not try to read. They go last in
	// the reply, and do not end the wait for the others.
	refused []read

	session *fetchsession.Session // of an incremental request
	idle    int                   // the session's partitions that are not read
}

type read = fetchsession.Read

func (c *Core) resolveRead(f *fetching, r *read) {
	topic, name, err := c.requestedTopic(f.call, fetchsession.UsesTopicIDs(f.req), r.TopicID, r.Topic)
	if err != nil && r.Name != "" {
		topic, name, err = c.requestedTopic(f.call, false, r.TopicID, r.Name)
	}
	if err == nil {
		r.Name, err = name, c.authorizeTopic(f.call, kmsg.ACLOperationRead, name)
	}
	r.Partition, r.Err = topic.Partition(r.Index), err
	if err == nil && r.Partition == nil {
		r.Err = wire.Err(kerr.UnknownTopicOrPartition)
	}
}

func (f *fetching) add(r read) {
	if r.Err != nil {
		f.refused = append(f.refused, r)
	} else {
		f.reads = append(f.reads, r)
	}
}

// openRead fills in all of a partition's answer but the records, and returns the
// log to read them from. That is nil if the answer is complete: an error, another
// replica to ask, or the point where the client's history diverges.
func (c *Core) openRead(f *fetching, r read, out *kmsg.FetchResponseTopicPartition) *log.Log {
	*out = failedRead(r, nil)
	l, err := f.logFor(r)
	if err != nil {
		out.ErrorCode = err.Code()
		return nil
	}
	if f.req.Version < 10 && c.settings.Release() == config.Kafka39 && r.Partition.Config().CompressionType == "zstd" {
		out.ErrorCode, out.AbortedTransactions = kerr.UnsupportedCompressionType.Code, []kmsg.FetchResponseTopicPartitionAbortedTransaction{}
		return nil
	}
	offset := r.FetchOffset
	outOfRange := offset < l.StartOffset() || offset > l.EndOffset()
	readable := l
	if preferred := c.preferredReadReplica(f, r); preferred != nil {
		out.PreferredReadReplica, readable, outOfRange = preferred.Broker.ID, nil, false
	} else if last := r.LastFetchedEpoch; last >= 0 && offset >= l.StartOffset() {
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

// logFor returns the log to read from. Followers here do not fetch over the wire, so a request with a replica id
// is answered as Partition answers an unknown replica. From v11 a follower may serve a consumer.
func (f *fetching) logFor(r read) (*log.Log, *wire.Error) {
	epoch := max(r.CurrentLeaderEpoch, replication.NoEpoch)
	switch {
	case fetchsession.UsesTopicIDs(f.req) && r.Partition.Topic.ID != r.TopicID && r.Partition.Replica(f.call.conn.broker) != nil:
		return nil, wire.Err(kerr.InconsistentTopicID) // a session's topic was deleted, and another has its name
	case max(f.req.ReplicaID, f.req.ReplicaState.ID) < 0:
		return r.Partition.LogOn(f.call.conn.broker, epoch, f.req.Version < 11)
	case epoch == replication.NoEpoch:
		return nil, wire.Err(kerr.NotLeaderForPartition)
	}
	_, err := r.Partition.LogOn(f.call.conn.broker, epoch, true)
	return nil, cmp.Or(err, wire.Err(kerr.UnknownLeaderEpoch))
}

// refusedRead answers for a partition that KafkaApis does not pass on to ReplicaManager. Unlike a failed read, it
// has an empty list of aborted transactions and not a null one.
func refusedRead(r read, err *wire.Error) kmsg.FetchResponseTopicPartition {
	out := failedRead(r, err)
	out.AbortedTransactions = []kmsg.FetchResponseTopicPartitionAbortedTransaction{}
	return out
}

func failedRead(r read, err *wire.Error) kmsg.FetchResponseTopicPartition {
	out := kmsg.NewFetchResponseTopicPartition()
	out.Partition, out.ErrorCode, out.HighWatermark = r.Index, err.Code(), -1
	return out
}

const rackAwareSelector = "org.apache.kafka.common.replica.RackAwareReplicaSelector"

// preferredReadReplica returns the in-sync follower in the client's rack that the leader redirects it to
// (KIP-392), or nil. Of several, RackAwareReplicaSelector takes the one with the longest log.
func (c *Core) preferredReadReplica(f *fetching, r read) (best *replication.Replica) {
	p, rack := r.Partition, f.req.Rack
	if rack == "" || p.Leader != f.call.conn.broker || c.settings.Broker().ReplicaSelectorClass != rackAwareSelector || c.cluster.Broker(p.Leader).Rack == rack {
		return nil
	}
	for _, id := range p.ISR {
		replica := p.Replica(id)
		holds := replica.Log.StartOffset() <= r.FetchOffset && r.FetchOffset <= replica.Log.EndOffset()
		if replica.Broker.Rack == rack && holds && (best == nil || replica.Log.EndOffset() > best.Log.EndOffset()) {
			best = replica
		}
	}
	return best
}
