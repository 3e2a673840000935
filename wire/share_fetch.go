package wire

import (
	"bytes"
	"net"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// ShareFetchResponse is a ShareFetch reply of version 1 or later whose records stay where the log holds them.
type ShareFetchResponse struct {
	kmsg.ShareFetchResponse
	// Records holds the chunks of each partition, in the order of the reply, in place of the partition's own.
	Records [][][]byte
}

// Joined returns the same reply with a copy of the records in its partitions.
func (r *ShareFetchResponse) Joined() *kmsg.ShareFetchResponse {
	joined, records := r.ShareFetchResponse, r.Records
	joined.Topics = slices.Clone(joined.Topics)
	for i := range joined.Topics {
		t := &joined.Topics[i]
		t.Partitions = slices.Clone(t.Partitions)
		for j := range t.Partitions {
			t.Partitions[j].Records, records = bytes.Join(records[0], nil), records[1:]
		}
	}
	return &joined
}

// AppendTo appends the whole body to dst, copying the records.
func (r *ShareFetchResponse) AppendTo(dst []byte) []byte {
	return append(dst, bytes.Join(r.AppendBuffers(nil), nil)...)
}

// AppendBuffers returns head followed by the body, as buffers for one vectored write. The first buffer begins with head.
func (r *ShareFetchResponse) AppendBuffers(head []byte) net.Buffers {
	e := fetchEncoder{buf: head, flexible: true}
	e.reserveShare(r)
	e.int32(r.ThrottleMillis)
	e.error(r.ErrorCode, r.ErrorMessage)
	e.int32(r.AcquisitionLockTimeoutMillis)
	records := r.Records
	e.length(len(r.Topics))
	for i := range r.Topics {
		topic := &r.Topics[i]
		e.buf = append(e.buf, topic.TopicID[:]...)
		e.length(len(topic.Partitions))
		for j := range topic.Partitions {
			e.sharePartition(&topic.Partitions[j], records[0])
			records = records[1:]
		}
		e.noTags()
	}
	e.length(len(r.NodeEndpoints))
	for _, n := range r.NodeEndpoints {
		e.int32(n.NodeID)
		e.text(n.Host)
		e.int32(n.Port)
		e.nullableText(n.Rack)
		e.noTags()
	}
	e.noTags()
	e.cut()
	return e.out
}

// reserveShare sizes the buffer once, for all but unusual replies.
func (e *fetchEncoder) reserveShare(r *ShareFetchResponse) {
	const perPartition = 96
	size := perPartition * (1 + len(r.Records))
	for _, chunks := range r.Records {
		for _, chunk := range chunks {
			if len(chunk) < copyBelow {
				size += len(chunk)
			}
		}
	}
	e.buf = slices.Grow(e.buf, size)
}

func (e *fetchEncoder) sharePartition(p *kmsg.ShareFetchResponseTopicPartition, chunks [][]byte) {
	e.int32(p.Partition)
	e.error(p.ErrorCode, p.ErrorMessage)
	e.error(p.AcknowledgeErrorCode, p.AcknowledgeErrorMessage)
	e.int32(p.CurrentLeader.LeaderID)
	e.int32(p.CurrentLeader.LeaderEpoch)
	e.noTags()
	e.records(chunks)
	e.length(len(p.AcquiredRecords))
	for _, acquired := range p.AcquiredRecords {
		e.int64(acquired.FirstOffset)
		e.int64(acquired.LastOffset)
		e.int16(acquired.DeliveryCount)
		e.noTags()
	}
	e.noTags()
}

func (e *fetchEncoder) error(code int16, message *string) {
	e.int16(code)
	e.nullableText(message)
}

func (e *fetchEncoder) nullableText(s *string) {
	if s == nil {
		e.length(-1)
	} else {
		e.text(*s)
	}
}
