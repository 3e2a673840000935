package engine

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/snappy/xerial"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// The batch format is written out again here, apart from package log, so that
// one mistake cannot sit on both sides of a comparison.
const (
	lengthEnd = 12 // the base offset and the length
	crcStart  = 17
	crcEnd    = 21

	codecBits        = 0x07
	logAppendTimeBit = 0x08
	transactionalBit = 0x10
	controlBit       = 0x20
	deleteHorizonBit = 0x40
)

var (
	codecs     = []string{"none", "gzip", "snappy", "lz4", "zstd"}
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	// batchShorthands are batch()'s short names for header fields.
	batchShorthands = map[string]string{"pid": "ProducerID", "epoch": "ProducerEpoch", "seq": "FirstSequence"}
)

// batch builds a valid batch, then lets the call's fields overwrite any part of it.
func (r *run) batch(c *value) []byte {
	b := kmsg.RecordBatch{
		PartitionLeaderEpoch: -1, Magic: 2, ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1,
		FirstTimestamp: r.names.time(0),
	}
	if at := c.field("time"); at != nil {
		b.FirstTimestamp = at.int()
	}
	if c.field("pid") != nil {
		b.ProducerEpoch, b.FirstSequence = 0, 0
	}
	r.addRecords(&b, c.positional())
	b.Attributes, b.Records = compress(c.option("codec", "none"), b.Records)
	for _, item := range c.items {
		switch item.key {
		case "", "time", "codec":
		case "txn":
			b.Attributes |= flag(item, transactionalBit)
		case "control":
			b.Attributes |= flag(item, controlBit)
		case "pid", "epoch", "seq":
			r.fillMessage(&b, []*value{item.named(batchShorthands[item.key])})
		default:
			r.fillMessage(&b, []*value{item})
		}
	}
	data := b.AppendTo(nil)
	if c.field("Length") == nil {
		binary.BigEndian.PutUint32(data[lengthEnd-4:], uint32(len(data)-lengthEnd))
	}
	if c.field("CRC") == nil {
		binary.BigEndian.PutUint32(data[crcStart:], crc32.Checksum(data[crcEnd:], castagnoli))
	}
	return data
}

func flag(v *value, bit int16) int16 {
	if v.text == "true" {
		return bit
	}
	return 0
}

func (r *run) addRecords(b *kmsg.RecordBatch, records []*value) {
	b.MaxTimestamp, b.NumRecords, b.LastOffsetDelta = b.FirstTimestamp, int32(len(records)), int32(len(records)-1)
	for i, v := range records {
		record := kmsg.Record{OffsetDelta: int32(i)}
		switch key, val, keyed := strings.Cut(v.text, ":"); {
		case v.kind == object:
			r.fillMessage(&record, v.items)
		case v.kind == word && keyed && val == "null":
			record.Key = []byte(key)
		case v.kind == word && keyed:
			record.Key, record.Value = []byte(key), []byte(val)
		default:
			record.Value = bytesOf(v)
		}
		if record.TimestampDelta64 == 0 {
			record.TimestampDelta64 = int64(record.TimestampDelta)
		}
		if v.field("Length") == nil {
			record.Length = int32(len(record.AppendTo(nil)) - 1) // less the zero length's one byte
		}
		if delta := record.TimestampDelta64; delta != 0 {
			b.MaxTimestamp = max(b.MaxTimestamp, r.names.later(b.FirstTimestamp, delta))
		}
		b.Records = record.AppendTo(b.Records)
	}
}

type compressor interface {
	io.WriteCloser
	Reset(io.Writer)
}

// compressors are kept, since a new one costs more than all the rest of a step.
var compressors = map[string]*sync.Pool{
	"gzip": {New: func() any { return gzip.NewWriter(nil) }},
	"lz4": {New: func() any {
		w := lz4.NewWriter(nil)
		check(w.Apply(lz4.BlockSizeOption(lz4.Block64Kb)))
		return w
	}},
	"zstd": {New: func() any {
		w, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest))
		check(err)
		return w
	}},
}

var zstdReader = sync.OnceValues(func() (*zstd.Decoder, error) { return zstd.NewReader(nil) })

func compress(codec string, data []byte) (attributes int16, compressed []byte) {
	switch codec {
	case "none":
		return 0, data
	case "snappy":
		return 2, snappy.Encode(nil, data)
	case "xerial":
		return 2, xerial.Encode(nil, data)
	}
	pool := compressors[codec]
	if pool == nil {
		fail("unknown codec %q: want xerial or one of %v", codec, codecs)
	}
	var out bytes.Buffer
	w := pool.Get().(compressor)
	defer pool.Put(w)
	w.Reset(&out)
	_, err := w.Write(data)
	check(err)
	check(w.Close())
	return int16(slices.Index(codecs, codec)), out.Bytes()
}

func decompress(codec int16, data []byte) ([]byte, error) {
	switch codec {
	case 1:
		gr, err := gzip.NewReader(bytes.NewReader(data))
		if err != nil {
			return nil, err
		}
		return io.ReadAll(gr)
	case 2:
		return xerial.Decode(data)
	case 3:
		return io.ReadAll(lz4.NewReader(bytes.NewReader(data)))
	case 4:
		zr, err := zstdReader()
		if err != nil {
			return nil, err
		}
		return zr.DecodeAll(data, nil)
	}
	return data, nil
}

// legacyMessage builds a message of format 0 or 1.
func legacyMessage(magic int8, val []byte) []byte {
	data := (&kmsg.MessageV0{Magic: magic, Value: val}).AppendTo(nil)
	if magic == 1 {
		data = (&kmsg.MessageV1{Magic: magic, Timestamp: -1, Value: val}).AppendTo(nil)
	}
	binary.BigEndian.PutUint32(data[lengthEnd-4:], uint32(len(data)-lengthEnd))
	binary.BigEndian.PutUint32(data[lengthEnd:], crc32.ChecksumIEEE(data[lengthEnd+4:]))
	return data
}
