package wire

import (
	"encoding/binary"
	"net"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// copyBelow is the size under which copying a chunk costs less than one more
// entry in a vectored write.
const copyBelow = 1 << 10

// FetchResponse is a Fetch reply of version 4 or later whose records stay where the log holds them.
type FetchResponse struct {
	kmsg.FetchResponse
	// Records holds the chunks of each partition, in the order of the reply, in
	// place of RecordBatches. A partition with none is sent as empty, not null.
	Records [][][]byte
}

// AppendTo appends the whole body to dst, copying the records.
func (r *FetchResponse) AppendTo(dst []byte) []byte {
	for _, buffer := range r.AppendBuffers(nil) {
		dst = append(dst, buffer...)
	}
	return dst
}

// AppendBuffers returns head followed by the body, as buffers for one vectored
// write. The first buffer begins with head, so its bytes can be patched there.
func (r *FetchResponse) AppendBuffers(head []byte) net.Buffers {
	e := fetchEncoder{buf: head, version: r.Version, flexible: r.IsFlexible()}
	e.reserve(r)
	e.int32(r.ThrottleMillis)
	if e.version >= 7 {
		e.int16(r.ErrorCode)
		e.int32(r.SessionID)
	}
	records := r.Records
	e.length(len(r.Topics))
	for i := range r.Topics {
		topic := &r.Topics[i]
		if e.version >= 13 {
			e.buf = append(e.buf, topic.TopicID[:]...)
		} else {
			e.text(topic.Topic)
		}
		e.length(len(topic.Partitions))
		for j := range topic.Partitions {
			var chunks [][]byte
			if len(records) > 0 {
				chunks, records = records[0], records[1:]
			}
			e.partition(&topic.Partitions[j], chunks)
		}
		e.noTags()
	}
	e.brokers(r.Brokers)
	e.cut()
	return e.out
}

// fetchEncoder writes small things to buf, and interleaves parts of it with large chunks in out.
type fetchEncoder struct {
	out      net.Buffers
	buf      []byte
	sent     int // how much of buf is in out
	version  int16
	flexible bool
}

// reserve sizes both lists once, for all but unusual replies.
func (e *fetchEncoder) reserve(r *FetchResponse) {
	const perPartition, perTopic = 48, 24
	size, buffers := len(e.buf)+perTopic, 1
	for i := range r.Topics {
		size += perTopic + len(r.Topics[i].Topic) + perPartition*len(r.Topics[i].Partitions)
	}
	for _, chunks := range r.Records {
		for _, chunk := range chunks {
			if len(chunk) < copyBelow {
				size += len(chunk)
			} else {
				buffers++
			}
		}
	}
	if size > cap(e.buf) {
		e.buf = append(make([]byte, 0, size), e.buf...)
	}
	e.out = make(net.Buffers, 0, buffers+min(buffers-1, len(r.Records)))
}

func (e *fetchEncoder) cut() {
	if len(e.buf) > e.sent {
		e.out = append(e.out, e.buf[e.sent:])
		e.sent = len(e.buf)
	}
}

func (e *fetchEncoder) partition(p *kmsg.FetchResponseTopicPartition, chunks [][]byte) {
	e.int32(p.Partition)
	e.int16(p.ErrorCode)
	e.int64(p.HighWatermark)
	e.int64(p.LastStableOffset)
	if e.version >= 5 {
		e.int64(p.LogStartOffset)
	}
	if p.AbortedTransactions == nil {
		e.length(-1)
	} else {
		e.length(len(p.AbortedTransactions))
	}
	for i := range p.AbortedTransactions {
		e.int64(p.AbortedTransactions[i].ProducerID)
		e.int64(p.AbortedTransactions[i].FirstOffset)
		e.noTags()
	}
	if e.version >= 11 {
		e.int32(p.PreferredReadReplica)
	}
	e.records(chunks)
	if e.flexible {
		e.partitionTags(p)
	}
}

func (e *fetchEncoder) records(chunks [][]byte) {
	size := 0
	for _, chunk := range chunks {
		size += len(chunk)
	}
	e.length(size)
	for i := 0; i < len(chunks); {
		run := chunks[i]
		for i++; i < len(chunks) && adjacent(run, chunks[i]); i++ {
			run = run[:len(run)+len(chunks[i])]
		}
		if len(run) < copyBelow {
			e.buf = append(e.buf, run...)
		} else {
			e.cut()
			e.out = append(e.out, run)
		}
	}
}

func adjacent(a, b []byte) bool {
	return len(b) > 0 && cap(a)-len(a) >= len(b) && &a[:len(a)+1][len(a)] == &b[0]
}

func (e *fetchEncoder) partitionTags(p *kmsg.FetchResponseTopicPartition) {
	count := len(e.buf)
	e.buf = append(e.buf, 0)
	if d := &p.DivergingEpoch; d.Epoch != -1 || d.EndOffset != -1 {
		e.buf[count]++
		e.buf = append(e.buf, 0, 4+8+1) // the tag and its size
		e.int32(d.Epoch)
		e.int64(d.EndOffset)
		e.noTags()
	}
	if l := &p.CurrentLeader; l.LeaderID != -1 || l.LeaderEpoch != -1 {
		e.buf[count]++
		e.buf = append(e.buf, 1, 4+4+1)
		e.int32(l.LeaderID)
		e.int32(l.LeaderEpoch)
		e.noTags()
	}
}

// brokers writes the reply's own tags, which from version 16 on can name new leaders.
func (e *fetchEncoder) brokers(brokers []kmsg.FetchResponseBroker) {
	if e.version < 16 || len(brokers) == 0 {
		e.noTags()
		return
	}
	tag := fetchEncoder{flexible: true}
	tag.length(len(brokers))
	for i := range brokers {
		b := &brokers[i]
		tag.int32(b.NodeID)
		tag.text(b.Host)
		tag.int32(b.Port)
		if b.Rack == nil {
			tag.length(-1)
		} else {
			tag.text(*b.Rack)
		}
		tag.noTags()
	}
	e.buf = append(e.buf, 1, 0) // one tag, number 0
	e.buf = append(binary.AppendUvarint(e.buf, uint64(len(tag.buf))), tag.buf...)
}

func (e *fetchEncoder) int16(v int16) { e.buf = binary.BigEndian.AppendUint16(e.buf, uint16(v)) }
func (e *fetchEncoder) int32(v int32) { e.buf = binary.BigEndian.AppendUint32(e.buf, uint32(v)) }
func (e *fetchEncoder) int64(v int64) { e.buf = binary.BigEndian.AppendUint64(e.buf, uint64(v)) }

func (e *fetchEncoder) length(n int) {
	if e.flexible {
		e.buf = binary.AppendUvarint(e.buf, uint64(n+1))
	} else {
		e.int32(int32(n))
	}
}

func (e *fetchEncoder) text(s string) {
	if e.flexible {
		e.length(len(s))
	} else {
		e.int16(int16(len(s)))
	}
	e.buf = append(e.buf, s...)
}

func (e *fetchEncoder) noTags() {
	if e.flexible {
		e.buf = append(e.buf, 0)
	}
}
