package log

import (
	"encoding/binary"
	"iter"
)

// Record is one record. A nil Key or Value is null.
type Record struct {
	Offset, Timestamp int64
	Key, Value        []byte
	Headers           []RecordHeader
}

// RecordHeader is one header of a record. A nil Value is null.
type RecordHeader struct {
	Key   string
	Value []byte
}

// Records iterates over the batch's records. Their bytes may be kept, but not changed.
func (b *Batch) Records() iter.Seq[Record] {
	return func(yield func(Record) bool) {
		h := b.Header()
		for r := range rawRecords(b.payload(nil)) {
			record := Record{
				Offset: b.base + int64(r.offsetDelta), Timestamp: r.timestamp(&h),
				Key: r.key, Value: r.value, Headers: r.decodeHeaders(),
			}
			if !yield(record) {
				return
			}
		}
	}
}

// payload returns the batch's records, decompressed into s if need be, or into
// new memory when s is nil.
func (b *Batch) payload(s *scratch) []byte {
	codec := codecID(b.data[atAttributes+1] & attrCodec)
	if s == nil && codec != codecNone {
		s = new(scratch)
	}
	payload, err := s.decompress(codec, b.data[headerSize:])
	if err != nil {
		panic("log: a validated batch does not decompress: " + err.Error())
	}
	return payload
}

// rawRecord is a record in place, with its headers still encoded.
type rawRecord struct {
	timestampDelta int64
	offsetDelta    int32
	length         int32
	headerCount    int32
	key, value     []byte
	headers        []byte // from the count on
	tail           []byte // from the key's length on
}

// rawRecords iterates over a valid payload, reusing one rawRecord.
func rawRecords(payload []byte) iter.Seq[*rawRecord] {
	return func(yield func(*rawRecord) bool) {
		var r rawRecord
		for len(payload) > 0 {
			n := r.parse(payload)
			if n == 0 || !yield(&r) {
				return
			}
			payload = payload[n:]
		}
	}
}

func (r *rawRecord) timestamp(h *Header) int64 {
	if h.logAppendTime {
		return h.maxTimestamp
	}
	return h.BaseTimestamp + r.timestampDelta
}

// parse reads the record at the start of p and returns its size, or 0 if it is malformed.
func (r *rawRecord) parse(p []byte) int {
	length, at := varint32(p, 0)
	if at < 0 || length <= 0 || int(length) > len(p)-at {
		return 0
	}
	p, r.length = p[:at+int(length)], length
	r.timestampDelta, at = varint64(p, at+1) // after one unused byte of attributes
	r.offsetDelta, at = varint32(p, at)
	if at < 0 {
		return 0
	}
	r.tail = p[at:]
	r.key, at = varBytes(p, at)
	r.value, at = varBytes(p, at)
	if at < 0 {
		return 0
	}
	r.headers = p[at:]
	count, at := varint32(p, at)
	r.headerCount = count
	for ; count > 0 && at >= 0; count-- {
		var key []byte
		key, at = varBytes(p, at)
		if key == nil {
			return 0
		}
		_, at = varBytes(p, at)
	}
	if count != 0 || at != len(p) {
		return 0
	}
	return at
}

func (r *rawRecord) decodeHeaders() []RecordHeader {
	count, at := varint32(r.headers, 0)
	if count == 0 {
		return nil
	}
	headers := make([]RecordHeader, count)
	for i := range headers {
		var key []byte
		key, at = varBytes(r.headers, at)
		headers[i].Key = string(key)
		headers[i].Value, at = varBytes(r.headers, at)
	}
	return headers
}

// The readers below return the position after what they read. Position -1
// means malformed, and is passed on, so that a run of reads needs one check.

func varint32(p []byte, at int) (int32, int) {
	var u uint32
	for shift := uint(0); shift < 35 && uint(at) < uint(len(p)); shift += 7 {
		c := p[at]
		at++
		u |= uint32(c&0x7f) << shift
		if c < 0x80 {
			return int32(u>>1) ^ -int32(u&1), at
		}
	}
	return 0, -1
}

func varint64(p []byte, at int) (int64, int) {
	var u uint64
	for shift := uint(0); shift < 70 && uint(at) < uint(len(p)); shift += 7 {
		c := p[at]
		at++
		u |= uint64(c&0x7f) << shift
		if c < 0x80 {
			return int64(u>>1) ^ -int64(u&1), at
		}
	}
	return 0, -1
}

func varBytes(p []byte, at int) ([]byte, int) {
	length, at := varint32(p, at)
	if at < 0 || length < 0 {
		return nil, at
	}
	if int(length) > len(p)-at {
		return nil, -1
	}
	end := at + int(length)
	return p[at:end:end], end
}

// appendRecord encodes a record whose key, value and headers are already encoded in tail.
func appendRecord(dst []byte, timestampDelta int64, offsetDelta int32, tail []byte) []byte {
	var room [1 + binary.MaxVarintLen64 + binary.MaxVarintLen32]byte
	head := binary.AppendVarint(binary.AppendVarint(room[:1], timestampDelta), int64(offsetDelta))
	dst = binary.AppendVarint(dst, int64(len(head)+len(tail)))
	return append(append(dst, head...), tail...)
}

func appendVarBytes(dst, p []byte) []byte {
	if p == nil {
		return binary.AppendVarint(dst, -1)
	}
	return append(binary.AppendVarint(dst, int64(len(p))), p...)
}
