package core

import (
	"bytes"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/fault"
	"github.com/kafsim/kafsim/log"
)

// applyReadFaults applies the faults that depend on the records of a Fetch that is
// about to be answered, and reports whether it should still be.
func (c *Core) applyReadFaults(f *fetching) (answer bool) {
	call := f.call
	var reads []fault.Read
	for _, r := range f.reads {
		var out kmsg.FetchResponseTopicPartition
		if l := c.openRead(f, r, &out); l != nil {
			chunks, _, next := l.Read(nil, r.FetchOffset, visibleEnd(l, f.req.IsolationLevel), min(int(r.PartitionMaxBytes), f.maxBytes), true)
			reads = append(reads, fault.Read{Topic: r.Partition.Topic.Name, Partition: r.Index, From: r.FetchOffset, Next: next, Batches: len(chunks)})
		}
	}
	h := call.hit
	if h == nil {
		h = &faultHit{}
	}
	for _, hit := range c.faults.HitReads(&h.Hits, reads, call.conn.origin()) {
		call.hit = h
		c.emitHit(call, hit)
		switch hit.Action {
		case fault.Hang:
			call.conn.hungBy = hit
			call.send(Outcome{})
			return false
		case fault.Error, fault.ErrorAfter:
			h.failed = f.requestFor(hit)
		}
	}
	return true
}

// requestFor names the one partition of a fault that has an offset, which the client's incremental request may not.
func (f *fetching) requestFor(hit *fault.Fault) kmsg.Request {
	r := f.reads[slices.IndexFunc(f.reads, func(r read) bool { return hit.Covers(r.Partition.Topic.Name, r.Index) })]
	return &kmsg.FetchRequest{Version: f.req.Version, Topics: []kmsg.FetchRequestTopic{
		{Topic: r.Topic, TopicID: r.TopicID, Partitions: []kmsg.FetchRequestTopicPartition{{Partition: r.Index}}},
	}}
}

// readUnderFaults is Log.Read for one partition of a reply, as a short-fetch or corrupt-batch fault changes it.
func (reply *fetchReply) readUnderFaults(l *log.Log, r read, upTo int64, limit int) (chunks [][]byte, size int, next int64) {
	chunks, size, next = l.Read(nil, r.FetchOffset, upTo, limit, !reply.hasRecords)
	h := reply.call.hit
	if h == nil || h.Effect == nil || size == 0 || !h.Effect.Covers(r.Partition.Topic.Name, r.Index) {
		return chunks, size, next
	}
	first := !reply.changedByFault
	reply.changedByFault = true
	switch {
	case h.Effect.Action == fault.ShortFetch && first:
		return l.Read(nil, r.FetchOffset, upTo, 1, true)
	case h.Effect.Action == fault.ShortFetch:
		return nil, 0, r.FetchOffset
	case first:
		i := 0
		if h.Effect.Offset != nil {
			i = len(slices.Collect(l.Batches(r.FetchOffset, *h.Effect.Offset))) // those that end before it
		}
		corruptChecksum(chunks, i)
	}
	return chunks, size, next
}

// corruptChecksum changes a copy of the ith batch, since the log shares the bytes.
func corruptChecksum(batches [][]byte, i int) {
	const checksumAt = 17
	if i < len(batches) && len(batches[i]) > checksumAt {
		batches[i] = bytes.Clone(batches[i])
		batches[i][checksumAt] ^= 1
	}
}
