package log

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/wire"
)

const t0 = 1_800_000_000_000

var start = wire.Now{Time: time.UnixMilli(t0)}

func advanced(now wire.Now, d time.Duration) wire.Now {
	return wire.Now{Time: now.Add(d), Skew: now.Skew + d}
}

func defaults() *config.Topic {
	const day = 24 * 3600 * 1000
	return &config.Topic{
		CleanupPolicy: []string{"delete"}, CompressionType: "producer", CompressionGzipLevel: -1,
		CompressionLz4Level: 9, CompressionZstdLevel: 3, DeleteRetentionMs: day, MaxCompactionLagMs: math.MaxInt64,
		MaxMessageBytes: 1048588, MaxDecompressedMessageBytes: math.MaxInt32 - 8, MessageTimestampAfterMaxMs: 3600_000,
		MessageTimestampBeforeMaxMs: math.MaxInt64, MessageTimestampType: "CreateTime", MinCleanableDirtyRatio: 0.5,
		RetentionBytes: -1, RetentionMs: 7 * day, SegmentBytes: 1 << 30, SegmentMs: 7 * day,
	}
}

// draft is a batch as a client would build it, encoded by franz-go and not by this package.
type draft struct {
	kmsg.RecordBatch
	records []kmsg.Record
}

// newDraft takes records as "key=value", "key=" for a tombstone, or "value" for no key.
func newDraft(records ...string) *draft {
	d := &draft{RecordBatch: kmsg.RecordBatch{
		Magic: 2, PartitionLeaderEpoch: -1, FirstTimestamp: t0, MaxTimestamp: t0, ProducerID: -1, ProducerEpoch: -1,
		FirstSequence: -1, NumRecords: int32(len(records)), LastOffsetDelta: int32(len(records) - 1),
	}}
	for i, text := range records {
		r := kmsg.Record{OffsetDelta: int32(i), Value: []byte(text)}
		if key, value, keyed := strings.Cut(text, "="); keyed {
			r.Key, r.Value = []byte(key), []byte(value)
			if value == "" {
				r.Value = nil
			}
		}
		d.records = append(d.records, r)
	}
	return d
}

func (d *draft) by(id int64, epoch int16, sequence int32) *draft {
	d.ProducerID, d.ProducerEpoch, d.FirstSequence = id, epoch, sequence
	return d
}

func (d *draft) with(attributes int16) *draft { d.Attributes |= attributes; return d }
func (d *draft) txn() *draft                  { return d.with(attrTransactional) }
func (d *draft) at(timestamp int64) *draft {
	d.FirstTimestamp, d.MaxTimestamp = timestamp, timestamp
	return d
}
func (d *draft) edit(f func(*draft)) *draft { f(d); return d }

func (d *draft) payload() []byte {
	var payload []byte
	for _, r := range d.records {
		body := r.AppendTo(nil)[1:]
		payload = append(binary.AppendVarint(payload, int64(len(body))), body...)
	}
	return payload
}

func (d *draft) bytes() []byte {
	batch := d.RecordBatch
	if batch.Records == nil {
		batch.Records = clientCompress(codecID(d.Attributes&attrCodec), d.payload())
	}
	batch.Length = int32(49 + len(batch.Records))
	data := batch.AppendTo(nil)
	binary.BigEndian.PutUint32(data[17:], crc32.Checksum(data[21:], crc32.MakeTable(crc32.Castagnoli)))
	return data
}

func clientCompress(codec codecID, payload []byte) []byte {
	if codec == codecNone || codec > codecZstd {
		return payload
	}
	codecs := []kgo.CompressionCodec{kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()}
	compressor, _ := kgo.DefaultCompressor(codecs[codec-1])
	out, _ := compressor.Compress(new(bytes.Buffer), payload)
	return out
}

// clientRead decodes stored bytes as franz-go's consumer does, checksums included.
func clientRead(t testing.TB, data []byte, aborted []AbortedTxn) []*kgo.Record {
	t.Helper()
	partition := kmsg.FetchResponseTopicPartition{RecordBatches: data}
	options := kgo.ProcessFetchPartitionOpts{}
	for _, a := range aborted {
		options.IsolationLevel = kgo.ReadCommitted()
		partition.AbortedTransactions = append(partition.AbortedTransactions,
			kmsg.FetchResponseTopicPartitionAbortedTransaction{ProducerID: a.ProducerID, FirstOffset: a.FirstOffset})
	}
	fetched, _ := kgo.ProcessFetchPartition(options, &partition, kgo.DefaultDecompressor(), nil)
	if fetched.Err != nil {
		t.Fatalf("a client cannot read the batch: %v", fetched.Err)
	}
	return fetched.Records
}

// fixture is a leader whose high watermark follows its end, unless held.
type fixture struct {
	*Log
	t     testing.TB
	cfg   *config.Topic
	now   wire.Now
	epoch int32
	held  bool
}

func newFixture(t testing.TB) *fixture {
	return &fixture{Log: New(NewArena()), t: t, cfg: defaults(), now: start}
}

func (f *fixture) try(d *draft) (Appended, *wire.Error) {
	data := d.bytes()
	buf, slab := f.arena.Reserve(len(data))
	defer f.arena.Release(slab, buf)
	copy(buf, data)
	b, rejection := Validate(buf, f.cfg, f.now, slab)
	if rejection != nil {
		return Appended{}, rejection.Err
	}
	return f.tryBatch(b)
}

func (f *fixture) tryBatch(b *Batch) (Appended, *wire.Error) {
	appended, err := f.Append(b, f.epoch, f.cfg, f.now)
	if !f.held {
		f.SetHighWatermark(f.EndOffset())
	}
	return appended, err
}

func (f *fixture) produce(drafts ...*draft) (last Appended) {
	f.t.Helper()
	for _, d := range drafts {
		var err *wire.Error
		last, err = f.try(d)
		if err != nil {
			f.t.Fatalf("append: %v", err)
		}
	}
	return last
}

func (f *fixture) refuse(d *draft, want *kerr.Error) {
	f.t.Helper()
	end := f.EndOffset()
	if _, err := f.try(d); !err.Has(want) || f.EndOffset() != end {
		f.t.Fatalf("got %v and end %d, want %s and end %d", err, f.EndOffset(), want.Message, end)
	}
}

func (f *fixture) finish(id int64, epoch int16, commit bool) {
	f.t.Helper()
	if _, err := f.tryBatch(Marker(id, epoch, commit, 0, f.now)); err != nil {
		f.t.Fatalf("marker: %v", err)
	}
}

func (f *fixture) follower() *Log {
	l := New(f.arena)
	f.catchUp(l)
	return l
}

func (f *fixture) catchUp(l *Log) {
	l.Follow(f.Log, f.EndOffset(), f.cfg, f.now)
	l.SetHighWatermark(f.HighWatermark())
	l.DeleteBefore(f.StartOffset())
}

// contents lists what a read-committed client sees, as "offset:key=value".
func contents(t testing.TB, l *Log) string {
	t.Helper()
	var data []byte
	for b := range l.Batches(l.StartOffset(), l.EndOffset()) {
		data = append(data, b.Bytes()...)
	}
	var lines []string
	for _, r := range clientRead(t, data, l.Aborted(l.StartOffset(), l.EndOffset())) {
		if r.Offset >= l.StartOffset() {
			lines = append(lines, fmt.Sprintf("%d:%s=%s", r.Offset, r.Key, r.Value))
		}
	}
	return strings.Join(lines, " ")
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}
