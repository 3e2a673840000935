package log

import (
	"bytes"
	"cmp"
	"encoding/binary"

	"github.com/kafsim/kafsim/wire"
)

// Producer names the writer of a batch that the broker builds.
type Producer struct {
	ID            int64
	Epoch         int16
	Transactional bool
}

// NoProducer is the writer of a batch that is neither idempotent nor transactional.
func NoProducer() Producer { return Producer{ID: -1, Epoch: -1} }

// The types in a control record's key.
const (
	controlAbort  = 0
	controlCommit = 1
)

// Build encodes one or more records as an uncompressed batch. Their offsets are
// ignored, and a zero Timestamp means now. Append does not check its sequence.
// To hold the records to a topic's rules, pass the batch's Bytes to Validate.
func Build(records []Record, p Producer, now wire.Now) *Batch {
	h := Header{
		ProducerID: p.ID, ProducerEpoch: p.Epoch, Transactional: p.Transactional, BaseSequence: -1,
	}
	if p.ID >= 0 {
		h.BaseSequence = 0
	}
	return build(records, h, now.Wall())
}

// Compressed returns a batch from Build in the codec with this number, as a batch's attributes have it.
func (b *Batch) Compressed(codec int32) *Batch {
	if codecID(codec) == codecNone {
		return b
	}
	s, h := borrowScratch(), b.Header()
	defer s.release()
	h.codec = codecID(codec)
	data := s.encode(&h, b.data[headerSize:], defaultLevel)
	seal(data)
	return &Batch{data: data}
}

// Marker returns the control batch that commits or aborts a transaction.
func Marker(producerID int64, epoch int16, commit bool, coordinatorEpoch int32, now wire.Now) *Batch {
	key := []byte{0, 0, 0, controlAbort}
	if commit {
		key[3] = controlCommit
	}
	value := be.AppendUint32([]byte{0, 0}, uint32(coordinatorEpoch))
	h := Header{ProducerID: producerID, ProducerEpoch: epoch, BaseSequence: -1, Transactional: true, Control: true}
	return build([]Record{{Key: key, Value: value}}, h, now.Wall())
}

func build(records []Record, h Header, wall int64) *Batch {
	h.Count, h.lastOffsetDelta = int32(len(records)), int32(len(records)-1)
	h.BaseTimestamp, h.maxTimestamp = cmp.Or(records[0].Timestamp, wall), noTimestamp
	s := borrowScratch()
	defer s.release()
	data := append(s.plain[:0], make([]byte, headerSize)...)
	for i, r := range records {
		timestamp := cmp.Or(r.Timestamp, wall)
		h.maxTimestamp = max(h.maxTimestamp, timestamp)
		s.edited = r.appendTail(s.edited[:0])
		data = appendRecord(data, timestamp-h.BaseTimestamp, int32(i), s.edited)
	}
	s.plain = data
	h.put(data)
	seal(data)
	return &Batch{data: bytes.Clone(data)}
}

func (r *Record) appendTail(dst []byte) []byte {
	dst = appendVarBytes(appendVarBytes(dst, r.Key), r.Value)
	dst = binary.AppendVarint(dst, int64(len(r.Headers)))
	for _, header := range r.Headers {
		dst = append(binary.AppendVarint(dst, int64(len(header.Key))), header.Key...)
		dst = appendVarBytes(dst, header.Value)
	}
	return dst
}

// put writes h over the start of data. It leaves the base offset and the leader
// epoch to Append, and the length and the checksum to seal.
func (h *Header) put(data []byte) {
	attributes := uint16(h.codec)
	if h.Transactional {
		attributes |= attrTransactional
	}
	if h.Control {
		attributes |= attrControl
	}
	data[atMagic] = 2
	be.PutUint16(data[atAttributes:], attributes)
	be.PutUint32(data[atLastDelta:], uint32(h.lastOffsetDelta))
	be.PutUint64(data[atBaseTimestamp:], uint64(h.BaseTimestamp))
	setMaxTimestamp(data, h.maxTimestamp, h.logAppendTime)
	be.PutUint64(data[atProducerID:], uint64(h.ProducerID))
	be.PutUint16(data[atProducerEpoch:], uint16(h.ProducerEpoch))
	be.PutUint32(data[atBaseSequence:], uint32(h.BaseSequence))
	be.PutUint32(data[atCount:], uint32(h.Count))
}

// encode returns an unsealed batch, in memory of its own, of h and the records in payload.
func (s *scratch) encode(h *Header, payload []byte, level int) []byte {
	s.packed = compress(append(s.packed[:0], make([]byte, headerSize)...), payload, h.codec, level)
	h.put(s.packed)
	return bytes.Clone(s.packed)
}
