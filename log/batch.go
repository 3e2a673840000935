package log

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"
	"time"
)

// Where each field of a v2 batch header lies.
const (
	atLength        = 8
	atLeaderEpoch   = 12
	atMagic         = 16
	atCRC           = 17
	atAttributes    = 21
	atLastDelta     = 23
	atBaseTimestamp = 27
	atMaxTimestamp  = 35
	atProducerID    = 43
	atProducerEpoch = 51
	atBaseSequence  = 53
	atCount         = 57
	headerSize      = 61
)

// Bits of the low attributes byte.
const (
	attrCodec         = 0x07
	attrLogAppendTime = 0x08
	attrTransactional = 0x10
	attrControl       = 0x20
	attrDeleteHorizon = 0x40
)

const noTimestamp = -1

var be = binary.BigEndian

// Header is what a batch says about itself.
type Header struct {
	ProducerID      int64
	BaseTimestamp   int64
	maxTimestamp    int64
	BaseSequence    int32
	Count           int32
	lastOffsetDelta int32
	ProducerEpoch   int16
	codec           codecID
	Transactional   bool
	Control         bool
	logAppendTime   bool
}

func parseHeader(data []byte) Header {
	_ = data[headerSize-1]
	attributes := data[atAttributes+1]
	return Header{
		ProducerID:      int64(be.Uint64(data[atProducerID:])),
		BaseTimestamp:   int64(be.Uint64(data[atBaseTimestamp:])),
		maxTimestamp:    int64(be.Uint64(data[atMaxTimestamp:])),
		BaseSequence:    int32(be.Uint32(data[atBaseSequence:])),
		Count:           int32(be.Uint32(data[atCount:])),
		lastOffsetDelta: int32(be.Uint32(data[atLastDelta:])),
		ProducerEpoch:   int16(be.Uint16(data[atProducerEpoch:])),
		codec:           codecID(attributes & attrCodec),
		Transactional:   attributes&attrTransactional != 0,
		Control:         attributes&attrControl != 0,
		logAppendTime:   attributes&attrLogAppendTime != 0,
	}
}

// lastSequence returns the sequence of the last record. Sequences wrap to 0.
func (h Header) lastSequence() int32 {
	if h.BaseSequence < 0 {
		return -1
	}
	return (h.BaseSequence + h.lastOffsetDelta) & math.MaxInt32
}

// A Batch is one record batch in Kafka's v2 format. Append patches it once;
// from then on its methods may be called from any goroutine without a lock.
type Batch struct {
	data []byte
	slab *Slab // nil when data is an allocation of its own
	base int64
	skew time.Duration
	// horizon is when compaction may drop the batch's tombstones or marker, in
	// milliseconds on the cluster's clock. Zero until a first pass sets it (KIP-534).
	horizon int64

	serial        uint32 // counts the cluster's appends; 0 before Append
	refs          int16  // logs that hold the batch, guarded like the Arena; in a Fixture, its place in fixedRefs, from 1
	fromClient    bool   // sequences are checked
	transactionV2 bool
}

// Bytes returns the batch as it is sent. The caller must not change it.
func (b *Batch) Bytes() []byte { return b.data }

// OwnBytes returns the memory that the batch's bytes take outside any slab.
func (b *Batch) OwnBytes() int {
	if b.slab != nil {
		return 0
	}
	return cap(b.data)
}

// CopyOut moves a batch that has not been appended out of its slab, so that it does not pin its request.
func (b *Batch) CopyOut() {
	if b.slab != nil {
		b.data, b.slab = bytes.Clone(b.data), nil
	}
}

// Header returns the batch's header.
func (b *Batch) Header() Header { return parseHeader(b.data) }

// BaseOffset returns the first offset that the batch covers.
func (b *Batch) BaseOffset() int64 { return b.base }

// LastOffset returns the last offset that the batch covers.
func (b *Batch) LastOffset() int64 { return b.base + int64(int32(be.Uint32(b.data[atLastDelta:]))) }

// leaderEpoch returns the epoch of the leader that appended the batch.
func (b *Batch) leaderEpoch() int32 { return int32(be.Uint32(b.data[atLeaderEpoch:])) }

// Skew returns how far the cluster's clock had been advanced when the batch was appended.
func (b *Batch) Skew() time.Duration { return b.skew }

// UseTransactionV2 makes Append hold the batch to KIP-890's rules: a producer
// starts at sequence 0, and a marker must raise the epoch. It returns b.
func (b *Batch) UseTransactionV2() *Batch {
	b.transactionV2 = true
	return b
}

// Marker reports whether the batch ends a transaction, and with which outcome.
func (b *Batch) Marker() (commit, ok bool) {
	commit, _, ok = b.marker()
	return commit, ok
}

func (b *Batch) marker() (commit bool, coordinatorEpoch int32, ok bool) {
	if b.data[atAttributes+1]&attrControl == 0 || len(b.data) == headerSize {
		return false, 0, false
	}
	var r rawRecord
	r.parse(b.data[headerSize:])
	return be.Uint16(r.key[2:]) == controlCommit, int32(be.Uint32(r.value[2:])), true
}

func (b *Batch) maxTimestamp() int64 { return int64(be.Uint64(b.data[atMaxTimestamp:])) }

// clusterTimestamp moves the batch's greatest timestamp to the cluster's clock, so that
// advancing the clock ages only the batches that existed by then.
func (b *Batch) clusterTimestamp() int64 {
	timestamp := b.maxTimestamp()
	if timestamp < 0 {
		return noTimestamp
	}
	if b.skew < 0 { // the clock of a cluster that was loaded from a snapshot is behind
		return max(timestamp+b.skew.Milliseconds(), 0)
	}
	return addMs(timestamp, b.skew.Milliseconds())
}

// withData returns an unshared batch like b that holds other bytes.
func (b *Batch) withData(data []byte, slab *Slab) *Batch {
	return &Batch{
		data: data, slab: slab, base: b.base, skew: b.skew, horizon: b.horizon,
		fromClient: b.fromClient, transactionV2: b.transactionV2, serial: b.serial,
	}
}

func checksum(data []byte) uint32 {
	return crc32.Checksum(data[atAttributes:], crc32.MakeTable(crc32.Castagnoli)) // the table is built once
}

// seal sets the length and checksum of a batch whose other bytes are final.
func seal(data []byte) {
	be.PutUint32(data[atLength:], uint32(len(data)-atLeaderEpoch))
	be.PutUint32(data[atCRC:], checksum(data))
}

func setMaxTimestamp(data []byte, timestamp int64, logAppendTime bool) {
	be.PutUint64(data[atMaxTimestamp:], uint64(timestamp))
	data[atAttributes+1] &^= attrLogAppendTime
	if logAppendTime {
		data[atAttributes+1] |= attrLogAppendTime
	}
}
