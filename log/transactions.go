package log

import (
	"math"
	"slices"
	"sort"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/wire"
)

// A transaction holds back the last stable offset until the high watermark
// passes its marker. While it is open, its marker is at never.
type transaction struct{ first, marker int64 }

// AbortedTxn is an entry of a Fetch reply's list of aborted transactions.
type AbortedTxn struct{ ProducerID, FirstOffset int64 }

type abortedTransaction struct {
	AbortedTxn
	marker int64
	// No transaction that was aborted later begins before this offset.
	laterFrom int64
}

// LastStableOffset returns the offset below which every transaction is decided and committed to the ISR.
func (l *Log) LastStableOffset() int64 {
	if len(l.unstable) == 0 {
		return l.highWatermark
	}
	first := l.unstable[0].first
	if first < l.start {
		// UnifiedLog takes the base of the batch that holds the start, even if that is below it.
		first = l.start
		if rest := l.between(l.start, l.EndOffset()); len(rest) > 0 {
			first = min(first, rest[0].batch.base)
		}
	}
	return min(first, l.highWatermark)
}

func (l *Log) removeCompletedTransactions() {
	l.unstable = slices.DeleteFunc(l.unstable, func(t transaction) bool { return t.marker < l.highWatermark })
}

func (l *Log) endTransaction(p *producer, marker int64, commit bool) {
	if p.transactionStart < 0 {
		return
	}
	laterFrom := marker + 1
	for i := range l.unstable {
		if t := &l.unstable[i]; t.first == p.transactionStart {
			t.marker = marker
		} else if t.marker == never {
			laterFrom = min(laterFrom, t.first)
		}
	}
	if !commit {
		l.aborted = append(l.aborted, abortedTransaction{AbortedTxn{p.id, p.transactionStart}, marker, laterFrom})
	}
	p.transactionStart = -1
}

// abortedFrom returns the index of the first aborted transaction whose marker is at or after offset.
func (l *Log) abortedFrom(offset int64) int {
	return sort.Search(len(l.aborted), func(i int) bool { return l.aborted[i].marker >= offset })
}

// Aborted returns the aborted transactions that overlap the offsets from from
// up to upTo, in the order of their markers.
func (l *Log) Aborted(from, upTo int64) []AbortedTxn {
	var overlapping []AbortedTxn
	for _, t := range l.aborted[l.abortedFrom(from):] {
		if t.FirstOffset < upTo {
			overlapping = append(overlapping, t.AbortedTxn)
		}
		if t.laterFrom >= upTo {
			break
		}
	}
	return overlapping
}

// AbortedForRead returns the list that goes with a Read from offset that ended at nextOffset. LocalLog finds a
// read's end in a sparse index, so it also lists transactions that begin a little later in the segment.
func (l *Log) AbortedForRead(offset, nextOffset int64) []AbortedTxn {
	if len(l.aborted) == 0 {
		return nil
	}
	i := l.segmentAt(max(offset, nextOffset-1))
	upTo, bytes := l.segmentEnd(i), 0
	for b := range l.Batches(nextOffset, upTo) {
		bytes += len(b.data)
		if bytes > l.segments[i].index.interval() {
			upTo = b.base
			break
		}
	}
	return l.Aborted(offset, upTo)
}

func (p *producer) checkMarker(b *Batch, h *Header) *wire.Error {
	if p == nil {
		return nil
	}
	// With no transaction open, the same epoch is a retried marker.
	if b.transactionV2 && h.ProducerEpoch == p.epoch && p.transactionStart >= 0 && p.epoch != math.MaxInt16 {
		return wire.Errorf(kerr.InvalidProducerEpoch, "the marker for producer %d does not raise its epoch, %d", p.id, p.epoch)
	}
	if _, coordinatorEpoch, _ := b.marker(); coordinatorEpoch < p.coordinatorEpoch {
		return wire.Errorf(kerr.TransactionCoordinatorFenced, "coordinator epoch %d wrote a marker for producer %d after epoch %d",
			coordinatorEpoch, p.id, p.coordinatorEpoch)
	}
	return nil
}

// hasOpenTransaction reports whether a producer has written to this log, with
// the given epoch, in a transaction that has no marker yet.
func (l *Log) hasOpenTransaction(producerID int64, epoch int16) bool {
	p := l.producers[producerID]
	return p != nil && p.transactionStart >= 0 && p.epoch == epoch
}

// A verification remembers the lowest sequence with which a producer tried to open a transaction
// (VerificationStateEntry). If the coordinator refuses that batch for now, a later one that is already in flight
// must not be appended first.
type verification struct {
	began          int64
	lowestSequence int32
	epoch          int16
	transactionV2  bool
}

// BeginVerification is the first step for a transactional batch from a client.
// It reports whether the coordinator must be asked before the batch is appended.
func (l *Log) BeginVerification(h Header, transactionV2 bool, now wire.Now) (ask bool, err *wire.Error) {
	if err := l.producers[h.ProducerID].checkEpoch(h.ProducerEpoch); err != nil {
		return false, err
	}
	if l.hasOpenTransaction(h.ProducerID, h.ProducerEpoch) {
		return false, nil
	}
	v, known := l.verifications[h.ProducerID]
	if !known {
		v = verification{began: now.UnixMilli(), transactionV2: transactionV2}
	}
	if !known || h.ProducerEpoch > v.epoch || h.ProducerEpoch == v.epoch && h.BaseSequence < v.lowestSequence {
		v.epoch, v.lowestSequence = h.ProducerEpoch, h.BaseSequence
	}
	if l.verifications == nil {
		l.verifications = map[int64]verification{}
	}
	l.verifications[h.ProducerID] = v
	l.account()
	return true, nil
}

func (l *Log) endVerification(h *Header) {
	// Under KIP-890 a marker has the epoch of the next transaction, which may be waiting already.
	if v, ok := l.verifications[h.ProducerID]; ok && (!h.Control || !v.transactionV2 || v.epoch != h.ProducerEpoch) {
		delete(l.verifications, h.ProducerID)
	}
}
