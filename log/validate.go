package log

import (
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/wire"
)

// A produced batch is checked in three calls, because Kafka makes its checks of
// the topic and the leader between them and the first failure wins.

// MaxRecordErrors bounds the records that one Rejection lists.
const MaxRecordErrors = 100_000

// maxHeaders bounds a record's headers, which take twenty times their size once decoded. 2 MB of records hold no more.
const maxHeaders = 1_000_000

// Rejection says why a batch was refused and, if single records are the reason, which (KIP-467).
type Rejection struct {
	Err     *wire.Error
	Records []RecordError
}

// RecordError names a record by its index in the batch.
type RecordError struct {
	Index   int32
	Message string
}

func reject(kind *kerr.Error, format string, args ...any) *Rejection {
	return &Rejection{Err: wire.Errorf(kind, format, args...)}
}

// firstBatch returns the batch of any format at the start of records, or nil if it is incomplete.
func firstBatch(records []byte) ([]byte, *wire.Error) {
	const minLength = 14 // an empty message of format 0
	if len(records) < atLeaderEpoch {
		return nil, nil
	}
	length := int32(be.Uint32(records[atLength:]))
	switch {
	case length < minLength:
		return nil, wire.Errorf(kerr.CorruptMessage, "no batch can have length %d", length)
	case len(records) > atMagic && records[atMagic] > 2:
		return nil, wire.Errorf(kerr.CorruptMessage, "unknown message format %d", int8(records[atMagic]))
	case int(length) > len(records)-atLeaderEpoch:
		return nil, nil
	}
	return records[:atLeaderEpoch+int(length)], nil
}

// CheckFraming makes the check whose failure fails a whole Produce request, and
// reports whether the first batch is transactional.
func CheckFraming(records []byte) (transactional bool, err *wire.Error) {
	data, err := firstBatch(records)
	return data != nil && data[atMagic] == 2 && data[atAttributes+1]&attrTransactional != 0, err
}

// CheckShape requires one whole v2 batch, in a codec that the request's version allows.
func CheckShape(records []byte, produceVersion int16) (Header, *wire.Error) {
	const firstZstdVersion = 7
	data, err := firstBatch(records)
	switch {
	case err != nil:
		return Header{}, err
	case data == nil:
		return Header{}, wire.Errorf(kerr.InvalidRecord, "the partition's data holds no whole batch")
	case data[atMagic] != 2:
		return Header{}, wire.Errorf(kerr.InvalidRecord, "message format %d is too old: send format 2", data[atMagic])
	case codecID(data[atAttributes+1]&attrCodec) == codecZstd && produceVersion < firstZstdVersion:
		return Header{}, wire.Errorf(kerr.UnsupportedCompressionType, "zstd needs Produce v7, and this is v%d", produceVersion)
	}
	if next, err := firstBatch(records[len(data):]); err != nil {
		return Header{}, err
	} else if next != nil {
		return Header{}, wire.Errorf(kerr.InvalidRecord, "a request may hold only one batch for each partition")
	}
	if len(data) < headerSize { // Validate refuses it, after the checks of the topic and the leader
		return Header{ProducerID: -1, ProducerEpoch: -1, BaseSequence: -1}, nil
	}
	return parseHeader(data), nil
}

// Validate checks records, which passed CheckShape, against a topic's rules (UnifiedLog and LogValidator) and
// returns the batch to append. It may patch records in place. They lie in slab, or slab is nil and the batch takes
// them over.
func Validate(records []byte, cfg *config.Topic, now wire.Now, slab *Slab) (*Batch, *Rejection) {
	data, _ := firstBatch(records)
	h, rejection := checkHeader(data, cfg)
	if rejection != nil {
		return nil, rejection
	}
	target, level := targetCodec(cfg, h.codec)
	var s *scratch
	if h.codec != codecNone || target != codecNone {
		s = borrowSlot()
		defer s.release()
	}
	payload, err := s.decompress(h.codec, data[headerSize:])
	if errors.Is(err, errTooLarge) {
		return nil, reject(kerr.MessageTooLarge, "the batch decompresses to more than %d bytes", maxDecompressedBytes)
	} else if err != nil {
		return nil, reject(kerr.UnknownServerError, "the batch does not decompress as %s: %v", h.codec, err)
	}
	scan := newRecordScan(cfg, now.Wall())
	if rejection := scan.run(&h, payload); rejection != nil {
		return nil, rejection
	}
	if scan.logAppendTime {
		scan.maxTimestamp = scan.now
	}
	if target == h.codec && h.codec != codecNone && !scan.consecutive {
		// LogValidator would renumber these, but has skipped their keys and values, and throws.
		return nil, reject(kerr.UnknownServerError, "the offset deltas in a compressed batch must be 0, 1, 2 and so on")
	}
	if target != h.codec {
		if scan.negative {
			return nil, reject(kerr.UnknownServerError, "a batch with a timestamp below -1 cannot be recompressed")
		}
		if h.ProducerID == -1 && h.Transactional || h.ProducerID != -1 && h.ProducerEpoch == -1 {
			return nil, reject(kerr.UnknownServerError, "a batch with producer id %d and epoch %d cannot be recompressed", h.ProducerID, h.ProducerEpoch)
		}
		h.codec, h.maxTimestamp, h.logAppendTime = target, scan.maxTimestamp, scan.logAppendTime
		data, slab = s.encode(&h, s.renumber(&h, payload), level), nil
		seal(data)
	} else if h.maxTimestamp != scan.maxTimestamp || h.logAppendTime != scan.logAppendTime {
		setMaxTimestamp(data, scan.maxTimestamp, scan.logAppendTime)
		seal(data)
	}
	if err := checkStoredSize(len(data), cfg); err != nil {
		return nil, &Rejection{Err: err}
	}
	return &Batch{data: data, slab: slab, fromClient: true}, nil
}

func checkHeader(data []byte, cfg *config.Topic) (Header, *Rejection) {
	switch {
	case data != nil && be.Uint64(data) != 0:
		return Header{}, reject(kerr.InvalidRecord, "the batch's base offset is %d, not 0", int64(be.Uint64(data)))
	case len(data) > int(cfg.MaxMessageBytes):
		return Header{}, &Rejection{Err: checkStoredSize(len(data), cfg)}
	case len(data) < headerSize || be.Uint32(data[atCRC:]) != checksum(data):
		return Header{}, reject(kerr.CorruptMessage, "the batch does not match its checksum")
	}
	h := parseHeader(data)
	switch {
	case h.codec > codecZstd:
		return h, reject(kerr.UnknownServerError, "the batch names an unknown %s", h.codec)
	case h.Count <= 0 || h.lastOffsetDelta != h.Count-1:
		return h, reject(kerr.InvalidRecord, "the batch claims %d records with a last offset delta of %d", h.Count, h.lastOffsetDelta)
	case h.Control:
		return h, reject(kerr.InvalidRecord, "only a broker may write a control batch")
	case h.ProducerID >= 0 && h.BaseSequence < 0:
		return h, reject(kerr.InvalidRecord, "producer %d sent the negative sequence %d", h.ProducerID, h.BaseSequence)
	}
	return h, nil
}

func checkStoredSize(size int, cfg *config.Topic) *wire.Error {
	switch {
	case size > int(cfg.MaxMessageBytes):
		return wire.Errorf(kerr.MessageTooLarge, "the batch takes %d bytes and max.message.bytes is %d", size, cfg.MaxMessageBytes)
	case size > int(cfg.SegmentBytes):
		return wire.Errorf(kerr.RecordListTooLarge, "the batch takes %d bytes and segment.bytes is %d", size, cfg.SegmentBytes)
	}
	return nil
}

// renumber returns payload with offset deltas 0, 1, 2 and so on, and with
// timestamps counted from the first record's, to which it sets h.
func (s *scratch) renumber(h *Header, payload []byte) []byte {
	s.edited = s.edited[:0]
	var index int32
	var shift int64
	for r := range rawRecords(payload) {
		if index == 0 {
			shift = r.timestampDelta
		}
		s.edited = appendRecord(s.edited, r.timestampDelta-shift, index, r.tail)
		index++
	}
	h.BaseTimestamp += shift
	return s.edited
}

// Compacts reports whether a topic's cleanup.policy includes compaction.
func Compacts(cfg *config.Topic) bool { return slices.Contains(cfg.CleanupPolicy, "compact") }

func usesLogAppendTime(cfg *config.Topic) bool { return cfg.MessageTimestampType == "LogAppendTime" }

// recordScan holds a topic's rules for single records and what a batch's records showed.
type recordScan struct {
	now, before, after      int64
	maxCompressedRecord     int32
	needsKey, logAppendTime bool

	maxTimestamp int64
	consecutive  bool
	negative     bool // some timestamp is below -1
	badTimestamp bool
	recordErrors []RecordError
}

func newRecordScan(cfg *config.Topic, wall int64) recordScan {
	return recordScan{
		now: wall, before: cfg.MessageTimestampBeforeMaxMs, after: cfg.MessageTimestampAfterMaxMs,
		maxCompressedRecord: cfg.MaxDecompressedMessageBytes, needsKey: Compacts(cfg), logAppendTime: usesLogAppendTime(cfg),
		maxTimestamp: noTimestamp, consecutive: true,
	}
}

func (s *recordScan) run(h *Header, payload []byte) *Rejection {
	var r rawRecord
	for i := range h.Count {
		n := r.parse(payload)
		if n == 0 {
			return reject(kerr.InvalidRecord, "record %d of %d is malformed or missing", i, h.Count)
		}
		if r.length > s.maxCompressedRecord && h.codec != codecNone {
			return reject(kerr.InvalidRecord, "record %d takes %d bytes and max.decompressed.message.bytes is %d", i, r.length, s.maxCompressedRecord)
		}
		if r.headerCount > maxHeaders {
			return reject(kerr.MessageTooLarge, "record %d has %d headers, and kafsim takes %d", i, r.headerCount, maxHeaders)
		}
		payload = payload[n:]
		timestamp := r.timestamp(h)
		s.maxTimestamp = max(s.maxTimestamp, timestamp)
		s.negative = s.negative || timestamp < noTimestamp
		s.consecutive = s.consecutive && r.offsetDelta == i
		switch age := s.now - timestamp; {
		case s.needsKey && r.key == nil:
			s.addError(i, "a record of a compacted topic needs a key")
		case !s.logAppendTime && timestamp != noTimestamp:
			if age > s.before || -age > s.after {
				s.addTimestampError(i, timestamp)
			}
		case h.logAppendTime:
			s.badTimestamp = true
			s.addError(i, "only a broker may mark a batch as LogAppendTime")
		}
	}
	if len(payload) > 0 {
		return reject(kerr.InvalidRecord, "%d bytes follow the batch's last record", len(payload))
	}
	return s.rejection()
}

func (s *recordScan) addError(index int32, message string) {
	if len(s.recordErrors) < MaxRecordErrors {
		s.recordErrors = append(s.recordErrors, RecordError{Index: index, Message: message})
	}
}

func (s *recordScan) addTimestampError(index int32, timestamp int64) {
	s.badTimestamp = true
	if len(s.recordErrors) == MaxRecordErrors {
		return
	}
	side, limit := "after", s.after
	if timestamp < s.now {
		side, limit = "before", s.before
	}
	s.addError(index, fmt.Sprintf("timestamp %d is more than message.timestamp.%s.max.ms (%d) %s the broker's time, %d",
		timestamp, side, limit, side, s.now))
}

func (s *recordScan) rejection() *Rejection {
	if s.recordErrors == nil {
		return nil
	}
	kind := kerr.InvalidRecord
	if s.badTimestamp {
		kind = kerr.InvalidTimestamp
	}
	first := s.recordErrors[0]
	err := wire.Errorf(kind, "%d of the batch's records are refused; record %d: %s", len(s.recordErrors), first.Index, first.Message)
	return &Rejection{Err: err, Records: s.recordErrors}
}
