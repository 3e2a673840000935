package log

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// Durable is what a log needs, beside its batches, to outlive its process. It is
// plain data that shares nothing with the log. Times are milliseconds on the
// cluster's clock. The tags number the fields in saved files, and never change.
type Durable struct {
	Start         int64 `cbor:"1,keyasint,omitzero"`
	End           int64 `cbor:"2,keyasint,omitzero"`
	HighWatermark int64 `cbor:"3,keyasint,omitzero"`
	FirstDirty    int64 `cbor:"4,keyasint,omitzero"`
	// Batches counts the log's batches.
	Batches int `cbor:"5,keyasint,omitzero"`
	// Newest is the greatest timestamp up to the first batch, which a deleted one may have set.
	Newest        int64            `cbor:"6,keyasint,omitzero"`
	DeletedNewest *DurablePosition `cbor:"7,keyasint,omitzero"`
	Segments      []DurableSegment `cbor:"8,keyasint,omitzero"`
	Epochs        []DurableEpoch   `cbor:"9,keyasint,omitzero"`
	// Producers, here and in ProducerSnapshots, are in no particular order.
	Producers         []DurableProducer         `cbor:"10,keyasint,omitzero"`
	ProducerSnapshots []DurableProducerSnapshot `cbor:"11,keyasint,omitzero"`
	Unstable          []DurableTransaction      `cbor:"12,keyasint,omitzero"`
	Aborted           []DurableTransaction      `cbor:"13,keyasint,omitzero"`
}

// DurablePosition is a [Position] in a [Durable].
type DurablePosition struct {
	Offset      int64 `cbor:"1,keyasint,omitzero"`
	Timestamp   int64 `cbor:"2,keyasint,omitzero"`
	LeaderEpoch int32 `cbor:"3,keyasint,omitzero"`
}

// DurableSegment is a segment in a [Durable].
type DurableSegment struct {
	Base     int64        `cbor:"1,keyasint,omitzero"`
	Size     int64        `cbor:"2,keyasint,omitzero"`
	First    int64        `cbor:"3,keyasint,omitzero"`
	Newest   int64        `cbor:"4,keyasint,omitzero"`
	Created  int64        `cbor:"5,keyasint,omitzero"`
	Modified int64        `cbor:"6,keyasint,omitzero"`
	Index    DurableIndex `cbor:"7,keyasint,omitzero"`
}

// DurableIndex says how full the indexes of a [DurableSegment] are.
type DurableIndex struct {
	// MaxBytes and Interval are the settings at the segment's first write. Zero MaxBytes is no limit.
	MaxBytes int32 `cbor:"1,keyasint,omitzero"`
	Interval int32 `cbor:"2,keyasint,omitzero"`
	// Offsets and Times count the entries.
	Offsets int32 `cbor:"3,keyasint,omitzero"`
	Times   int32 `cbor:"4,keyasint,omitzero"`
	// Unindexed counts the bytes since the last entry, and NewerTime says that the greatest timestamp has risen since.
	Unindexed int32 `cbor:"5,keyasint,omitzero"`
	NewerTime bool  `cbor:"6,keyasint,omitzero"`
}

// DurableEpoch is the offset at which a leader epoch begins.
type DurableEpoch struct {
	Epoch  int32 `cbor:"1,keyasint,omitzero"`
	Offset int64 `cbor:"2,keyasint,omitzero"`
}

// DurableProducer is a producer in a [Durable].
type DurableProducer struct {
	ID               int64 `cbor:"1,keyasint,omitzero"`
	Epoch            int16 `cbor:"2,keyasint,omitzero"`
	LastTimestamp    int64 `cbor:"3,keyasint,omitzero"`
	ClusterTimestamp int64 `cbor:"4,keyasint,omitzero"`
	TransactionStart int64 `cbor:"5,keyasint,omitzero"`
	CoordinatorEpoch int32 `cbor:"6,keyasint,omitzero"`
	// Sent holds the batches that a retry can match, newest first.
	Sent []DurableSent `cbor:"7,keyasint,omitzero"`
}

// DurableSent is a batch that a producer has sent.
type DurableSent struct {
	BaseOffset    int64 `cbor:"1,keyasint,omitzero"`
	Timestamp     int64 `cbor:"2,keyasint,omitzero"`
	FirstSequence int32 `cbor:"3,keyasint,omitzero"`
	LastSequence  int32 `cbor:"4,keyasint,omitzero"`
}

// DurableProducerSnapshot is the producer state below an offset, to which a truncation goes back.
type DurableProducerSnapshot struct {
	Offset    int64             `cbor:"1,keyasint,omitzero"`
	Producers []DurableProducer `cbor:"2,keyasint,omitzero"`
}

// DurableTransaction is a transaction in a [Durable]. An open one has the greatest int64
// as its Marker, and only an aborted one has a ProducerID and a LaterFrom.
type DurableTransaction struct {
	First      int64 `cbor:"1,keyasint,omitzero"`
	Marker     int64 `cbor:"2,keyasint,omitzero"`
	ProducerID int64 `cbor:"3,keyasint,omitzero"`
	// LaterFrom is the least offset at which a transaction that was aborted later can begin.
	LaterFrom int64 `cbor:"4,keyasint,omitzero"`
}

// DurableBatch is a stored batch as plain data. Nothing may change Data.
type DurableBatch struct {
	Data []byte
	Skew time.Duration
	// Horizon is when compaction may drop the batch's tombstones or marker, or zero.
	Horizon int64
	// Serial gives the order of arrival in the cluster, and wraps.
	Serial uint32
}

// Export returns a batch that is in a log. It needs no lock.
func (b *Batch) Export() DurableBatch {
	return DurableBatch{Data: b.data, Skew: b.skew, Horizon: b.horizon, Serial: b.serial}
}

// Revision changes whenever batches are replaced, or removed from the end. While it stays the
// same, the log only gains batches at its end and loses them at its start. No other log
// of the arena has the same.
func (l *Log) Revision() uint64 { return l.revision }

func (a *Arena) nextRevision() uint64 {
	a.revisions++
	return a.revisions
}

// Export returns the log's durable state. It takes no longer for more batches.
func (l *Log) Export() Durable {
	d := Durable{
		Start: l.start, End: l.end, HighWatermark: l.highWatermark, FirstDirty: l.firstDirty, Batches: len(l.entries),
		Segments: convert(l.segments, func(s segment) DurableSegment {
			return DurableSegment{s.base, s.size, s.first, s.newest, s.created, s.modified, DurableIndex(s.index)}
		}),
		Epochs: convert(l.epochs, func(e epochStart) DurableEpoch { return DurableEpoch{e.epoch, e.offset} }),
		ProducerSnapshots: convert(l.snapshots, func(s snapshot) DurableProducerSnapshot {
			return DurableProducerSnapshot{s.offset, convert(s.producers, func(p savedProducer) DurableProducer {
				return p.export([]sentBatch{p.last})
			})}
		}),
		Unstable: convert(l.unstable, func(t transaction) DurableTransaction { return DurableTransaction{First: t.first, Marker: t.marker} }),
		Aborted: convert(l.aborted, func(t abortedTransaction) DurableTransaction {
			return DurableTransaction{t.FirstOffset, t.marker, t.ProducerID, t.laterFrom}
		}),
	}
	if len(l.entries) > 0 {
		d.Newest = l.entries[0].newest
	}
	l.searchDeleted((*Batch).find)
	if l.deletedNewest != nil {
		d.DeletedNewest = new(DurablePosition(*l.deletedNewest))
	}
	d.Producers = slices.Grow(d.Producers, len(l.producers))
	for _, p := range l.producers {
		d.Producers = append(d.Producers, p.export(p.window[:]))
	}
	return d
}

func (p *producerState) export(window []sentBatch) DurableProducer {
	return DurableProducer{
		ID: p.id, Epoch: p.epoch, LastTimestamp: p.lastTimestamp, ClusterTimestamp: p.clusterTimestamp,
		TransactionStart: p.transactionStart, CoordinatorEpoch: p.coordinatorEpoch,
		Sent: convert(window[:min(int(p.sent), len(window))], func(s sentBatch) DurableSent {
			return DurableSent{s.baseOffset, s.timestamp, s.firstSequence, s.lastSequence}
		}),
	}
}

// RestoreBatches returns batches for [Restore] that use the given bytes without a copy.
// Their Data must lie in memory, all of whose capacity counts while any of them is in a log.
func RestoreBatches(memory []byte, batches []DurableBatch) ([]*Batch, error) {
	slab := &Slab{buf: memory[:cap(memory)], used: len(memory), taken: true}
	block, restored := make([]Batch, len(batches)), make([]*Batch, len(batches)) // the block goes with the slab
	for i, d := range batches {
		if len(d.Data) < headerSize || int(be.Uint32(d.Data[atLength:])) != len(d.Data)-atLeaderEpoch || d.Data[atMagic] != 2 {
			return nil, errors.New("a batch is not in Kafka's format 2")
		}
		b := &block[i]
		*b = Batch{data: d.Data, slab: slab, base: int64(be.Uint64(d.Data)), skew: d.Skew, horizon: d.Horizon, serial: d.Serial}
		if !b.wellFormed() {
			return nil, fmt.Errorf("the batch at offset %d is malformed", b.base)
		}
		restored[i] = b
	}
	return restored, nil
}

// wellFormed checks what a log reads of a batch without looking at its records.
func (b *Batch) wellFormed() bool {
	attributes := b.data[atAttributes+1]
	if b.base < 0 || b.LastOffset() < b.base || b.serial == 0 || codecID(attributes&attrCodec) > codecZstd {
		return false
	}
	if attributes&attrControl == 0 || len(b.data) == headerSize {
		return true
	}
	var r rawRecord
	return r.parse(b.data[headerSize:]) > 0 && len(r.key) >= 4 && len(r.value) >= 6
}

// Restore builds a log from what [Log.Export] returned and from its batches, in
// order. Replicas that are given the same batch share it.
func Restore(arena *Arena, d Durable, batches []*Batch) (*Log, error) {
	if err := d.check(batches); err != nil {
		return nil, err
	}
	for _, b := range batches {
		arena.retain(b)
	}
	entries, lastSerial := d.entriesOf(batches)
	return d.restore(arena, entries, lastSerial), nil
}

// entriesOf also returns the serial of the batch that arrived last, or 0.
func (d *Durable) entriesOf(batches []*Batch) (entries []entry, lastSerial uint32) {
	entries = make([]entry, 0, len(batches))
	for i, b := range batches {
		entries, lastSerial = appendEntry(entries, b), laterSerial(lastSerial, b.serial)
		if i == 0 {
			entries[0].newest = max(entries[0].newest, d.Newest)
		}
	}
	return entries, lastSerial
}

// laterSerial allows for wrapping. Zero is no serial.
func laterSerial(a, b uint32) uint32 {
	if a == 0 || b != 0 && int32(b-a) > 0 {
		return b
	}
	return a
}

// restore builds a log around entries whose batches the arena counts already.
func (d *Durable) restore(arena *Arena, entries []entry, lastSerial uint32) *Log {
	arena.appends = laterSerial(arena.appends, lastSerial)
	l := &Log{
		arena: arena, revision: arena.nextRevision(),
		start: d.Start, end: d.End, highWatermark: d.HighWatermark, firstDirty: d.FirstDirty,
		entries: entries,
		segments: convert(d.Segments, func(s DurableSegment) segment {
			return segment{base: s.Base, size: s.Size, first: s.First, newest: s.Newest, created: s.Created, modified: s.Modified, index: index(s.Index)}
		}),
		epochs: convert(d.Epochs, func(e DurableEpoch) epochStart { return epochStart{e.Epoch, e.Offset} }),
		snapshots: convert(d.ProducerSnapshots, func(s DurableProducerSnapshot) snapshot {
			return snapshot{s.Offset, convert(s.Producers, func(d DurableProducer) savedProducer {
				p := d.restore()
				return savedProducer{p.producerState, p.window[0]}
			})}
		}),
		unstable: convert(d.Unstable, func(t DurableTransaction) transaction { return transaction{t.First, t.Marker} }),
		aborted: convert(d.Aborted, func(t DurableTransaction) abortedTransaction {
			return abortedTransaction{AbortedTxn{t.ProducerID, t.First}, t.Marker, t.LaterFrom}
		}),
	}
	if d.DeletedNewest != nil {
		l.deletedNewest = new(Position(*d.DeletedNewest))
	}
	for _, saved := range d.Producers {
		p := saved.restore()
		l.addProducer(p.producerState).window = p.window
	}
	l.account()
	return l
}

func (d *DurableProducer) restore() producer {
	p := producer{producerState: producerState{
		id: d.ID, epoch: d.Epoch, lastTimestamp: d.LastTimestamp, clusterTimestamp: d.ClusterTimestamp,
		transactionStart: d.TransactionStart, coordinatorEpoch: d.CoordinatorEpoch, sent: int16(min(len(d.Sent), windowSize)),
	}}
	for i, s := range d.Sent[:p.sent] {
		p.window[i] = sentBatch{s.BaseOffset, s.Timestamp, s.FirstSequence, s.LastSequence}
	}
	return p
}

// check holds saved data to the invariants of a Log.
func (d *Durable) check(batches []*Batch) error {
	switch n := len(batches); {
	case d.Start < 0 || d.HighWatermark < d.Start || d.End < d.HighWatermark || d.End > never/2:
		return fmt.Errorf("a log cannot start at %d, be committed to %d and end at %d", d.Start, d.HighWatermark, d.End)
	case n != d.Batches:
		return fmt.Errorf("a log of %d batches has %d", d.Batches, n)
	case !inOrder(batches) || n > 0 && (batches[0].LastOffset() < d.Start || batches[n-1].LastOffset() >= d.End):
		return errors.New("a log's batches are out of order")
	case len(d.Segments) == 0 || d.Segments[len(d.Segments)-1].Base > d.End || !rising(d.Segments, func(s DurableSegment) int64 { return s.Base }):
		return errors.New("a log's segments are out of order")
	case !rising(d.Epochs, func(e DurableEpoch) int64 { return int64(e.Epoch) }) || !rising(d.Epochs, func(e DurableEpoch) int64 { return e.Offset }):
		return errors.New("a log's leader epochs are out of order")
	case !rising(d.Aborted, func(t DurableTransaction) int64 { return t.Marker }):
		return errors.New("a log's aborted transactions are out of order")
	case len(d.ProducerSnapshots) > maxSnapshots:
		return fmt.Errorf("a log has %d snapshots of its producers", len(d.ProducerSnapshots))
	}
	return nil
}

// inOrder reads a batch's bytes only if it must, which saves a cache miss for each.
func inOrder(batches []*Batch) bool {
	for i := 1; i < len(batches); i++ {
		if batches[i].base <= batches[i-1].base && batches[i].LastOffset() <= batches[i-1].LastOffset() {
			return false
		}
	}
	return true
}

// rising reports whether no element's key is below that of the one before it.
func rising[T any](s []T, key func(T) int64) bool {
	for i := 1; i < len(s); i++ {
		if key(s[i]) < key(s[i-1]) {
			return false
		}
	}
	return true
}

// convert returns nil for an empty list, so that equal states export equal data.
func convert[From, To any](from []From, f func(From) To) []To {
	if len(from) == 0 {
		return nil
	}
	to := make([]To, len(from))
	for i := range from {
		to[i] = f(from[i])
	}
	return to
}
