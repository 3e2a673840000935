package differential

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/snappy/xerial"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/wire"
)

// A form is one way to frame a codec's output.
type form struct {
	name   string
	codec  int16
	encode func(plain []byte) []byte
}

func through[W io.WriteCloser](open func(io.Writer) W) func([]byte) []byte {
	return func(plain []byte) []byte {
		var out bytes.Buffer
		w := open(&out)
		_, _ = w.Write(plain) // a buffer takes everything
		_ = w.Close()
		return out.Bytes()
	}
}

func gzipWith(header gzip.Header, level int) func([]byte) []byte {
	return through(func(out io.Writer) *gzip.Writer {
		w, _ := gzip.NewWriterLevel(out, level)
		w.Header = header
		return w
	})
}

func lz4With(options ...lz4.Option) func([]byte) []byte {
	return through(func(out io.Writer) *lz4.Writer {
		w := lz4.NewWriter(out)
		_ = w.Apply(append([]lz4.Option{lz4.BlockSizeOption(lz4.Block64Kb), lz4.ChecksumOption(false)}, options...)...)
		return w
	})
}

func zstdWith(options ...zstd.EOption) func([]byte) []byte {
	w, _ := zstd.NewWriter(nil, append(options, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true))...)
	return func(plain []byte) []byte { return w.EncodeAll(plain, nil) }
}

// zstdStored writes a frame with no size by hand, to choose its window.
func zstdStored(window byte) func([]byte) []byte {
	return func(plain []byte) []byte {
		frame := []byte{0x28, 0xb5, 0x2f, 0xfd, 0, window}
		for ; len(plain) > 1024; plain = plain[1024:] {
			frame = append(append(frame, 0, 1024>>5, 0), plain[:1024]...)
		}
		return append(append(frame, byte(len(plain)<<3|1), byte(len(plain)>>5), 0), plain...)
	}
}

var forms = []form{
	{"gzip", 1, gzipWith(gzip.Header{}, 6)},
	{"gzip stored", 1, gzipWith(gzip.Header{}, 0)},
	{"gzip with every field", 1, gzipWith(gzip.Header{Name: "n", Comment: "c", Extra: []byte("extra")}, 6)},
	{"gzip with a long name", 1, gzipWith(gzip.Header{Name: strings.Repeat("n", 600)}, 6)},
	{"gzip with a header checksum", 1, func(plain []byte) []byte {
		member := gzipWith(gzip.Header{}, 6)(plain)
		member[3] |= 2
		return slices.Insert(member, 10, binary.LittleEndian.AppendUint16(nil, uint16(crc32.ChecksumIEEE(member[:10])))...)
	}},
	{"snappy block", 2, func(plain []byte) []byte { return snappy.Encode(nil, plain) }},
	{"snappy xerial", 2, func(plain []byte) []byte { return xerial.Encode(nil, plain) }},
	{"snappy xerial of version 0", 2, func(plain []byte) []byte { return slices.Replace(xerial.Encode(nil, plain), 11, 12, 0) }},
	{"snappy stream", 2, through(snappy.NewBufferedWriter)},
	{"s2 block", 2, func(plain []byte) []byte { return s2.EncodeBest(nil, plain) }}, //nolint:staticcheck // Go decoders take this extension of snappy, and Java does not
	{"lz4", 3, lz4With()},
	{"lz4 with 4 MiB blocks", 3, lz4With(lz4.BlockSizeOption(lz4.Block4Mb))},
	{"lz4 with a checksum", 3, lz4With(lz4.ChecksumOption(true))},
	{"lz4 with block checksums", 3, lz4With(lz4.BlockChecksumOption(true))},
	{"lz4 with a wrong size", 3, lz4With(lz4.SizeOption(7))},
	{"lz4 legacy", 3, lz4With(lz4.LegacyOption(true))},
	{"zstd", 4, zstdWith(zstd.WithEncoderCRC(false))},
	{"zstd with a checksum", 4, zstdWith(zstd.WithEncoderCRC(true))},
	{"zstd in one segment", 4, zstdWith(zstd.WithSingleSegment(true))},
	{"zstd with a dictionary", 4, zstdWith(zstd.WithEncoderDictRaw(7, []byte("some value")))},
	{"zstd with a 1 KiB window", 4, zstdStored(0)},
	{"zstd with a 128 MiB window", 4, zstdStored(17 << 3)},
	{"zstd with a 144 MiB window", 4, zstdStored(17<<3 | 1)},
}

const recordCount = 3

func records(valueRepeats int) (plain []byte) {
	for i := range int32(recordCount) {
		r := kmsg.Record{OffsetDelta: i, Key: []byte("key"), Value: bytes.Repeat([]byte("some value "), valueRepeats)}
		r.Length = int32(len(r.AppendTo(nil)) - 1)
		plain = r.AppendTo(plain)
	}
	return plain
}

func batch(codec int16, payload []byte) []byte {
	b := kmsg.RecordBatch{
		Magic: 2, Attributes: codec, LastOffsetDelta: recordCount - 1, NumRecords: recordCount,
		ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1, Length: int32(49 + len(payload)), Records: payload,
	}
	b.CRC = int32(crc32.Checksum(b.AppendTo(nil)[21:], crc32.MakeTable(crc32.Castagnoli)))
	return b.AppendTo(nil)
}

func (j judge) bothRead(t *testing.T, topic *config.Topic, codec int16, payload []byte) (java, kafsim string) {
	data := batch(codec, payload)
	java = j.ask(t, "batch", string(data))
	if _, rejection := log.Validate(data, topic, wire.Now{}, nil); rejection != nil {
		return java, wire.ErrorName(rejection.Err.Code())
	}
	return java, "NONE"
}

func defaultTopic(t *testing.T) *config.Topic {
	_, settings, err := config.Options{Settings: map[string]string{"log.message.timestamp.type": "LogAppendTime"}}.Resolve()
	must(t, err)
	return settings.Topic("t")
}

// compareForms puts each form together with others of its kind, skippable frames and stray bytes, and cuts it short.
func (j judge) compareForms(t *testing.T) {
	tally, topic := newTally(t), defaultTopic(t)
	skippable := []byte("\x50\x2a\x4d\x18\x02\x00\x00\x00ab")
	for _, f := range forms {
		for _, plain := range [][]byte{records(3), records(2200)} {
			try := func(how string, parts ...[]byte) {
				java, kafsim := j.bothRead(t, topic, f.codec, slices.Concat(parts...))
				if strings.HasPrefix(how, "cut") {
					java, kafsim = stored(java), stored(kafsim)
				}
				tally.compare(fmt.Sprintf("%s of %d bytes, %s", f.name, len(plain), how), java, kafsim)
			}
			whole, empty := f.encode(plain), f.encode(nil)
			try("alone", whole)
			try("twice", whole, whole)
			try("left out")
			try("empty", empty)
			try("after an empty one", empty, whole)
			try("before an empty one", whole, empty)
			try("after a skippable frame", skippable, whole)
			try("before a skippable frame", whole, skippable)
			for _, at := range []int{len(plain) / recordCount, len(plain) / 2, 1} {
				try(fmt.Sprint("split at ", at), f.encode(plain[:at]), f.encode(plain[at:]))
			}
			for n := 1; n <= min(24, len(whole)); n++ {
				try(fmt.Sprintf("before %d zeros", n), whole, make([]byte, n))
				try(fmt.Sprintf("before %d letters", n), whole, bytes.Repeat([]byte("x"), n))
				try(fmt.Sprintf("cut %d bytes into a second one", n), whole, whole[:n])
				try(fmt.Sprintf("cut by %d bytes", n), whole[:len(whole)-n])
			}
		}
	}
}

// stored drops the kind of an error. For a damaged frame, that depends on whether Java meets a bad record or the damage first.
func stored(answer string) string {
	if answer != "NONE" {
		return "an error"
	}
	return answer
}

// compareDamage changes one bit.
func (j judge) compareDamage(t *testing.T) {
	tally, topic, random := newTally(t), defaultTopic(t), newRand()
	for _, f := range forms {
		whole := f.encode(records(3))
		for _, bit := range random.Perm(8 * len(whole))[:min(8*len(whole), *cases/len(forms))] {
			damaged := slices.Clone(whole)
			damaged[bit/8] ^= 1 << (bit % 8)
			java, kafsim := j.bothRead(t, topic, f.codec, damaged)
			tally.compare(fmt.Sprintf("%s, bit %d of byte %d of %d", f.name, bit%8, bit/8, len(whole)), stored(java), stored(kafsim))
		}
	}
}
