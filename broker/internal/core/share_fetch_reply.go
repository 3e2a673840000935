package core

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/sharesession"
	"github.com/kafsim/kafsim/broker/internal/sorting"
	"github.com/kafsim/kafsim/wire"
)

// shareEntry is one partition of a reply to a ShareFetch.
type shareEntry struct {
	topicID [16]byte
	out     kmsg.ShareFetchResponseTopicPartition
	chunks  [][]byte
}

// shareFetchResponse puts the reads and the acknowledgements together. A client that is over its quota is
// not sent the records, and as in Kafka they stay locked all the same (KafkaApis.processShareFetchResponse).
func (c *Core) shareFetchResponse(f *shareFetching) *wire.ShareFetchResponse {
	resp := &wire.ShareFetchResponse{}
	resp.AcquisitionLockTimeoutMillis = c.settings.Group(f.session.Group).ShareRecordLockDurationMs
	var entries []shareEntry
	var leaders []int32
	switch {
	case c.overShareQuota(f):
	case f.nextEpoch != 0 && f.nextEpoch != f.session.Epoch: // another connection has used the session meanwhile
		resp.ErrorCode = kerr.InvalidShareSessionEpoch.Code
	default:
		entries = c.readEntries(f, &leaders)
	}
	addShareEntries(resp, withAcks(entries, f.acks))
	for _, n := range c.leaderEndpoints(f.call, leaders) {
		resp.NodeEndpoints = append(resp.NodeEndpoints, kmsg.ShareFetchResponseNodeEndpoint{NodeID: n.id, Host: n.host, Port: n.port, Rack: n.rack})
	}
	f.call.conn.claimRecords(resp.Records)
	return resp
}

func (c *Core) overShareQuota(f *shareFetching) bool {
	return c.overBytesQuota(f.call, func() (size int) {
		const perReply, perPartition, perRange = 16, 40, 19
		for i := range f.reads {
			if r := &f.reads[i]; len(r.Batches) > 0 {
				size += perPartition + perRange*len(r.Ranges) + chunksSize(r.Batches)
			}
		}
		return perReply + size
	})
}

// readEntries leaves out the partitions of which a continued session has nothing new to tell.
func (c *Core) readEntries(f *shareFetching, leaders *[]int32) (entries []shareEntry) {
	var served []*sharesession.Partition
	for _, reads := range [][]shareRead{f.reads, f.refused} {
		for i := range reads {
			r := &reads[i]
			if !r.open && r.err == nil || f.nextEpoch != 0 && !r.Report(len(r.Batches) > 0, r.err != nil) {
				continue
			}
			out := kmsg.ShareFetchResponseTopicPartition{Partition: r.Index, ErrorCode: r.err.Code(), ErrorMessage: r.err.Message()}
			out.CurrentLeader.LeaderID, out.CurrentLeader.LeaderEpoch = c.currentLeader(r.PartitionID, r.err, leaders)
			for _, acquired := range r.Ranges {
				out.AcquiredRecords = append(out.AcquiredRecords,
					kmsg.ShareFetchResponseTopicPartitionAcquiredRecord{FirstOffset: acquired.First, LastOffset: acquired.Last, DeliveryCount: acquired.Deliveries})
			}
			entries = append(entries, shareEntry{r.TopicID, out, r.Batches})
			if len(r.Batches) > 0 {
				served = append(served, r.Partition)
				c.countShareFetched(r)
			}
		}
	}
	if f.nextEpoch != 0 {
		f.session.MoveToEnd(served)
	}
	return entries
}

func (c *Core) countShareFetched(r *shareRead) {
	if !r.source.Deleted {
		c.counters.topic(r.source.Topic).FetchedBytes += int64(chunksSize(r.Batches))
	}
}

func withAcks(entries []shareEntry, acks shareAcks) []shareEntry {
	for i := range entries {
		e := &entries[i]
		if a := acks.byID[sharesession.PartitionID{TopicID: e.topicID, Index: e.out.Partition}]; a != nil && a.answered {
			e.out.AcknowledgeErrorCode, e.out.AcknowledgeErrorMessage, a.answered = a.err.Code(), a.err.Message(), false
		}
	}
	for _, a := range acks.list {
		if a.answered {
			out := kmsg.ShareFetchResponseTopicPartition{Partition: a.Index, AcknowledgeErrorCode: a.err.Code(), AcknowledgeErrorMessage: a.err.Message()}
			entries = append(entries, shareEntry{topicID: a.TopicID, out: out})
		}
	}
	return entries
}

func addShareEntries(resp *wire.ShareFetchResponse, entries []shareEntry) {
	sorting.SortStable(entries, func(a, b shareEntry) int { return slices.Compare(a.topicID[:], b.topicID[:]) })
	resp.Records = make([][][]byte, len(entries))
	for i, e := range entries {
		if i == 0 || e.topicID != entries[i-1].topicID {
			resp.Topics = append(resp.Topics, kmsg.ShareFetchResponseTopic{TopicID: e.topicID})
		}
		t := &resp.Topics[len(resp.Topics)-1]
		t.Partitions, resp.Records[i] = append(t.Partitions, e.out), e.chunks
	}
}
