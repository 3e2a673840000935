package log

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/snappy/xerial"
	"github.com/klauspost/compress/zstd"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/wire"
)

func admit(data []byte, version int16, cfg *config.Topic) (*Batch, *Rejection) {
	_, err := CheckFraming(data)
	if err == nil {
		_, err = CheckShape(data, version)
	}
	if err != nil {
		return nil, &Rejection{Err: err}
	}
	return Validate(data, cfg, start, nil)
}

func patched(data []byte, at int, with ...byte) []byte {
	copy(data[at:], with)
	return data
}

func TestRefusals(t *testing.T) {
	good := func() []byte { return newDraft("k=v").bytes() }
	edited := func(f func(*draft)) []byte { return newDraft("a=1", "b=2").edit(f).bytes() }
	large := func() *draft { return newDraft("k=" + strings.Repeat("x", 3000)) }
	for name, c := range map[string]struct {
		data []byte
		cfg  func(*config.Topic)
		want *kerr.Error
	}{
		"no bytes":                {data: nil, want: kerr.InvalidRecord},
		"cut short":               {data: good()[:65], want: kerr.InvalidRecord},
		"impossible length":       {data: patched(good(), atLength, 0, 0, 0, 13), want: kerr.CorruptMessage},
		"shorter than a header":   {data: patched(good(), atLength, 0, 0, 0, 20)[:32], want: kerr.CorruptMessage},
		"magic 3":                 {data: patched(good(), atMagic, 3), want: kerr.CorruptMessage},
		"magic 1":                 {data: patched(good(), atMagic, 1), want: kerr.InvalidRecord},
		"two batches":             {data: append(good(), good()...), want: kerr.InvalidRecord},
		"corrupt second batch":    {data: append(good(), make([]byte, 20)...), want: kerr.CorruptMessage},
		"base offset, then crc":   {data: patched(patched(good(), 7, 1), atCRC, 0, 0), want: kerr.InvalidRecord},
		"size, then crc":          {patched(large().bytes(), atCRC, 0, 0), func(c *config.Topic) { c.MaxMessageBytes = 3000 }, kerr.MessageTooLarge},
		"crc":                     {data: patched(good(), 66, 'x'), want: kerr.CorruptMessage},
		"no records":              {data: newDraft().bytes(), want: kerr.InvalidRecord},
		"count against delta":     {data: edited(func(d *draft) { d.LastOffsetDelta = 5 }), want: kerr.InvalidRecord},
		"missing record":          {data: edited(func(d *draft) { d.records = d.records[:1] }), want: kerr.InvalidRecord},
		"extra record":            {data: edited(func(d *draft) { d.NumRecords, d.LastOffsetDelta = 1, 0 }), want: kerr.InvalidRecord},
		"null header key":         {data: newDraft("v").edit(func(d *draft) { d.Records = []byte{16, 0, 0, 0, 1, 1, 2, 1, 1} }).bytes(), want: kerr.InvalidRecord},
		"control batch":           {data: newDraft("k=v").with(attrControl).bytes(), want: kerr.InvalidRecord},
		"negative sequence":       {data: newDraft("v").by(1, 0, -1).bytes(), want: kerr.InvalidRecord},
		"unknown codec":           {data: newDraft("v").with(5).bytes(), want: kerr.UnknownServerError},
		"not gzip":                {data: edited(func(d *draft) { d.Records, d.Attributes = d.payload(), 1 }), want: kerr.UnknownServerError},
		"over an hour ahead":      {data: newDraft("v").at(t0 + 3600_001).bytes(), want: kerr.InvalidTimestamp},
		"too old":                 {newDraft("v").at(t0 - 11).bytes(), func(c *config.Topic) { c.MessageTimestampBeforeMaxMs = 10 }, kerr.InvalidTimestamp},
		"client's LogAppendTime":  {newDraft("v").with(attrLogAppendTime).bytes(), func(c *config.Topic) { c.MessageTimestampType = "LogAppendTime" }, kerr.InvalidTimestamp},
		"too large uncompressed":  {large().with(1).bytes(), func(c *config.Topic) { c.MaxMessageBytes, c.CompressionType = 1000, "uncompressed" }, kerr.MessageTooLarge},
		"record large when plain": {large().with(1).bytes(), func(c *config.Topic) { c.MaxDecompressedMessageBytes = 3000 }, kerr.InvalidRecord},
		"larger than a segment":   {large().bytes(), func(c *config.Topic) { c.SegmentBytes = 3000 }, kerr.RecordListTooLarge},
	} {
		cfg := defaults()
		if c.cfg != nil {
			c.cfg(cfg)
		}
		if _, rejection := admit(c.data, 13, cfg); rejection == nil || !rejection.Err.Has(c.want) {
			t.Errorf("%s: got %+v, want %s", name, rejection, c.want.Message)
		}
	}
}

func TestOddBatchesThatKafkaAccepts(t *testing.T) {
	for name, d := range map[string]*draft{
		"exactly an hour ahead": newDraft("v").at(t0 + 3600_000),
		"no timestamp":          newDraft("v").at(-1),
	} {
		if _, rejection := admit(d.bytes(), 3, defaults()); rejection != nil {
			t.Errorf("%s: %v", name, rejection.Err)
		}
	}
	data := newDraft("v").bytes()
	b, _ := admit(append(slices.Clone(data), data[:30]...), 3, defaults())
	equal(t, "a batch followed by part of another", b.Bytes(), data)
}

func TestZstdNeedsVersion7(t *testing.T) {
	data := newDraft("v").with(int16(codecZstd)).bytes()
	_, old := CheckShape(data, 6)
	_, current := CheckShape(data, 7)
	equal(t, "codes", []int16{old.Code(), current.Code()}, []int16{kerr.UnsupportedCompressionType.Code, 0})
}

func TestOffendersAreListedAndTimestampWins(t *testing.T) {
	cfg := defaults()
	cfg.CleanupPolicy = []string{"compact"}
	d := newDraft("keyless", "a=1", "b=2")
	d.records[2].TimestampDelta64 = 7200_000
	_, rejection := admit(d.bytes(), 13, cfg)
	equal(t, "code", rejection.Err.Code(), kerr.InvalidTimestamp.Code)
	equal(t, "offenders", []int32{rejection.Records[0].Index, rejection.Records[1].Index}, []int32{0, 2})
}

func TestEveryCodecIntoEveryCodec(t *testing.T) {
	value := strings.Repeat("kafsim ", 20_000) // several blocks of lz4 and of xerial
	for source := codecNone; source <= codecZstd; source++ {
		for i, target := range []string{"uncompressed", "gzip", "snappy", "lz4", "zstd", "producer"} {
			f := newFixture(t)
			f.cfg.CompressionType = target
			d := newDraft("a="+value, "b=", "c").with(int16(source))
			d.records[1].TimestampDelta64, d.MaxTimestamp = 5, t0+5
			d.records[2].Headers = []kmsg.Header{{Key: "h", Value: []byte("1")}, {Key: ""}}
			f.produce(d)
			stored, want := f.entries[0].batch, codecID(i)
			if target == "producer" {
				want = source
				equal(t, "bytes after the epoch", stored.Bytes()[atMagic:], d.bytes()[atMagic:])
			}
			equal(t, "codec", stored.Header().codec, want)
			equal(t, "what a client reads", contents(t, f.Log), "0:a="+value+" 1:b= 2:=c")
			equal(t, "records", slices.Collect(stored.Records())[1:], []Record{
				{Offset: 1, Timestamp: t0 + 5, Key: []byte("b")},
				{Offset: 2, Timestamp: t0, Value: []byte("c"), Headers: []RecordHeader{{"h", []byte("1")}, {"", nil}}},
			})
		}
	}
}

func TestXerialSnappy(t *testing.T) {
	value := strings.Repeat("java ", 20_000)
	d := newDraft("k=" + value).with(int16(codecSnappy))
	d.Records = xerial.Encode(nil, d.payload())
	f := newFixture(t)
	f.produce(d)
	equal(t, "value", string(slices.Collect(f.entries[0].batch.Records())[0].Value), value)
	d.Records = d.Records[:len(d.Records)-1]
	f.refuse(d, kerr.UnknownServerError)
}

// The Java client streams zstd, so its frames do not declare their size.
func TestZstdOfUnknownSize(t *testing.T) {
	d := newDraft(slices.Repeat([]string{strings.Repeat("java ", 1000)}, 400)...)
	var frame bytes.Buffer
	w, _ := zstd.NewWriter(&frame, zstd.WithEncoderConcurrency(1))
	_, _ = w.Write(d.payload())
	_ = w.Close()
	plain, err := unzstd(nil, frame.Bytes(), maxDecompressedBytes)
	if err != nil || !bytes.Equal(plain, d.payload()) {
		t.Errorf("got %d bytes and %v", len(plain), err)
	}
}

func TestRecompressionRenumbersOffsets(t *testing.T) {
	f := newFixture(t)
	f.cfg.CompressionType = "gzip"
	f.produce(newDraft("a=1", "b=2").with(int16(codecLZ4)).edit(func(d *draft) { d.records[1].OffsetDelta = 0 }))
	equal(t, "log", contents(t, f.Log), "0:a=1 1:b=2")
}

func TestTimestampsAreCorrected(t *testing.T) {
	f := newFixture(t)
	appended := f.produce(newDraft("a=1").at(t0 - 50).edit(func(d *draft) { d.MaxTimestamp = 0 }))
	equal(t, "CreateTime", []int64{appended.LogAppendTime, f.entries[0].batch.Header().maxTimestamp}, []int64{-1, t0 - 50})

	f.cfg.MessageTimestampType, f.now = "LogAppendTime", advanced(f.now, 1e12)
	appended = f.produce(newDraft("b=2").at(t0 + 1e9))
	read := clientRead(t, f.entries[1].batch.Bytes(), nil)[0]
	equal(t, "LogAppendTime is wall-clock time", []int64{appended.LogAppendTime, read.Timestamp.UnixMilli()}, []int64{t0, t0})
	equal(t, "log", contents(t, f.Log), "0:a=1 1:b=2")
}

func TestDecompressionIsBounded(t *testing.T) {
	block := make([]byte, 1<<20)
	for _, codec := range []codecID{codecGzip, codecZstd} { // both allow concatenated streams
		d := newDraft("v").with(int16(codec))
		d.Records = bytes.Repeat(clientCompress(codec, block), maxDecompressedBytes>>20+1)
		newFixture(t).refuse(d, kerr.MessageTooLarge)
	}
	d := newDraft("v").with(int16(codecSnappy))
	d.Records = []byte{0xff, 0xff, 0xff, 0x1f, 0} // claims 64 MiB
	s := new(scratch)
	if _, err := s.decompress(codecSnappy, d.Records); err == nil || cap(s.plain) > 0 {
		t.Errorf("got %v after reserving %d bytes", err, cap(s.plain))
	}
}

func TestOnlyLargeBatchesWaitForALargeOne(t *testing.T) {
	for _, codec := range []codecID{codecGzip, codecSnappy, codecLZ4, codecZstd} {
		for size, large := range map[int]bool{ordinaryBytes: false, ordinaryBytes + 1: true} {
			s := borrowSlot()
			plain, err := s.decompress(codec, compress(nil, make([]byte, size), codec, defaultLevel))
			if err != nil || len(plain) != size || s.hasLargeSlot != large || len(slots)+len(largeSlot) != 1 {
				t.Errorf("%s of %d bytes: got %d bytes and %v, and the large slot is %v", codec, size, len(plain), err, s.hasLargeSlot)
			}
			s.release()
		}
	}
}

func TestARecordsHeadersAreLimited(t *testing.T) {
	cfg := defaults()
	cfg.MaxMessageBytes = 10 << 20
	for count, refused := range map[int]bool{maxHeaders: false, maxHeaders + 1: true} {
		data := Build([]Record{{Headers: make([]RecordHeader, count)}}, NoProducer(), start).Bytes()
		if _, rejection := Validate(data, cfg, start, nil); (rejection != nil) != refused {
			t.Errorf("%d headers: %+v", count, rejection)
		}
	}
}

func TestValidationAllocatesOnlyTheBatch(t *testing.T) {
	data, cfg := newDraft(slices.Repeat([]string{"k=v"}, 100)...).bytes(), defaults()
	equal(t, "allocations", testing.AllocsPerRun(10, func() { Validate(data, cfg, start, nil) }), 1)
}

func TestBuiltBatchesAreValid(t *testing.T) {
	records := []Record{{Key: []byte("k"), Headers: []RecordHeader{{"h", []byte("x")}}}, {Offset: 1, Timestamp: t0 - 9, Value: []byte{}}}
	b, rejection := admit(Build(records, NoProducer(), start).Bytes(), 3, defaults())
	if rejection != nil {
		t.Fatal(rejection.Err)
	}
	records[0].Timestamp = t0
	equal(t, "records", slices.Collect(b.Records()), records)
	equal(t, "a client's count", len(clientRead(t, b.Bytes(), nil)), 2)
	equal(t, "size of a marker in Kafka", len(Marker(1, 0, true, 0, start).Bytes()), 78)
}

// FuzzBatch repairs the length and checksum, which would stop nearly every input.
func FuzzBatch(f *testing.F) {
	for codec := range int16(codecZstd + 1) {
		d := newDraft("a=1", "b=", "c").by(1, 0, 0).with(codec)
		d.records[0].Headers = []kmsg.Header{{Key: "h", Value: []byte("v")}}
		f.Add(d.bytes(), uint8(codec+1), true)
		f.Add(d.bytes()[:70], uint8(5), false)
	}
	f.Fuzz(func(t *testing.T, data []byte, target uint8, repair bool) {
		data = slices.Clone(data)
		if repair && len(data) >= headerSize {
			seal(data)
		}
		l := newFixture(t)
		l.cfg.CompressionType = []string{"uncompressed", "gzip", "snappy", "lz4", "zstd", "producer"}[target%6]
		b, rejection := admit(data, 13, l.cfg)
		if rejection != nil {
			return
		}
		appended, err := l.tryBatch(b)
		if count := len(slices.Collect(b.Records())); err != nil || int64(count) != appended.LastOffset+1 {
			t.Fatalf("stored %d records up to offset %d: %v", count, appended.LastOffset, err)
		}
		if be.Uint32(b.Bytes()[atCRC:]) != checksum(b.Bytes()) {
			t.Fatal("the stored checksum is wrong")
		}
		l.OffsetOfMaxTimestamp()
		l.roll()
		l.cfg.CleanupPolicy = []string{"compact"}
		l.compact()
	})
}

func FuzzSnappyFraming(f *testing.F) {
	f.Add(xerial.Encode(nil, []byte(strings.Repeat("ab", 100))))
	f.Add(clientCompress(codecSnappy, []byte("a bare block")))
	f.Add([]byte("\xed\xcd\xa8\x85\nN/01")) // claims 2.5 GiB
	f.Fuzz(func(t *testing.T, data []byte) {
		plain, err := unsnappy(nil, data, maxDecompressedBytes)
		if cap(plain) > 64*len(data)+64 {
			t.Fatalf("%d bytes reserved %d", len(data), cap(plain))
		}
		if err != nil {
			return // the library would reserve whatever a block claims
		}
		if want, err := xerial.Decode(data); err == nil && !bytes.Equal(plain, want) {
			t.Fatalf("got %q, want %q", plain, want)
		}
	})
}

func BenchmarkValidate(b *testing.B) {
	records := slices.Repeat([]string{"key=" + strings.Repeat("some text ", 10)}, 150)
	for codec := codecNone; codec <= codecZstd; codec++ {
		d, cfg := newDraft(records...).with(int16(codec)), defaults()
		data := d.bytes()
		b.Run(codec.String(), func(b *testing.B) {
			b.SetBytes(int64(len(d.payload())))
			for b.Loop() {
				Validate(data, cfg, wire.Now{Time: start.Time}, nil)
			}
		})
	}
}
