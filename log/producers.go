package log

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/wire"
)

// windowSize is how many of a producer's batches a retry can match (ProducerStateEntry). It is why idempotence
// allows at most five requests in flight.
const windowSize = 5

// maxSnapshots is how many snapshots a log keeps. A truncation that passes them
// all replays the log from its start.
const maxSnapshots = 4

type sentBatch struct {
	baseOffset, timestamp       int64
	firstSequence, lastSequence int32
}

// producerState is what a snapshot keeps of a producer, beside its last batch.
type producerState struct {
	id               int64
	lastTimestamp    int64
	clusterTimestamp int64 // lastTimestamp on the cluster's clock
	transactionStart int64 // -1 outside a transaction
	coordinatorEpoch int32
	epoch            int16
	sent             int16 // batches in the window
}

type producer struct {
	producerState
	window [windowSize]sentBatch // newest first
}

func (s *sentBatch) lastOffset() int64 {
	return s.baseOffset + int64((s.lastSequence-s.firstSequence)&math.MaxInt32)
}

func (p *producer) lastSequence() int32 {
	if p.sent == 0 {
		return -1
	}
	return p.window[0].lastSequence
}

func (p *producer) duplicate(h *Header) (Appended, bool) {
	if p == nil || p.epoch != h.ProducerEpoch {
		return Appended{}, false
	}
	for i := p.sent - 1; i >= 0; i-- {
		if s := &p.window[i]; s.firstSequence == h.BaseSequence && s.lastSequence == h.lastSequence() {
			return Appended{BaseOffset: s.baseOffset, LastOffset: s.lastOffset(), LogAppendTime: s.timestamp, Duplicate: true}, true
		}
	}
	return Appended{}, false
}

func (p *producer) checkEpoch(epoch int16) *wire.Error {
	if p != nil && epoch < p.epoch {
		return wire.Errorf(kerr.InvalidProducerEpoch, "producer %d wrote with epoch %d after epoch %d", p.id, epoch, p.epoch)
	}
	return nil
}

// checkProducer checks the epoch and sequence of a batch that is no duplicate (ProducerAppendInfo). An unknown
// producer has a nil p.
func (l *Log) checkProducer(p *producer, b *Batch, h *Header) *wire.Error {
	if err := p.checkEpoch(h.ProducerEpoch); err != nil {
		return err
	}
	if h.Control {
		return p.checkMarker(b, h)
	}
	if b.fromClient {
		if expected, ok := l.checkSequence(p, b, h); !ok {
			return wire.Errorf(kerr.OutOfOrderSequenceNumber, "producer %d, epoch %d, sent sequence %d where %d comes next",
				h.ProducerID, h.ProducerEpoch, h.BaseSequence, expected)
		}
	}
	if p != nil && p.transactionStart >= 0 && !h.Transactional {
		return wire.Errorf(kerr.InvalidTxnState, "producer %d sent a plain batch inside its open transaction", p.id)
	}
	return nil
}

// checkSequence lets an unknown producer start at any sequence, since retention may have removed its state
// (KIP-360). A new epoch starts at 0.
func (l *Log) checkSequence(p *producer, b *Batch, h *Header) (expected int32, ok bool) {
	v, verifying := l.verifications[h.ProducerID]
	switch {
	case (b.transactionV2 || v.transactionV2) && (p == nil || p.sent == 0) && h.BaseSequence != 0:
		return 0, false
	case verifying && h.BaseSequence > v.lowestSequence:
		return v.lowestSequence, false
	case p == nil || p.epoch == -1:
		return 0, true
	case p.epoch == h.ProducerEpoch:
		expected = (p.lastSequence() + 1) & math.MaxInt32
	}
	return expected, h.BaseSequence == expected
}

// track derives producer state from a batch in the log.
func (l *Log) track(b *Batch, h *Header) {
	commit, coordinatorEpoch, isMarker := b.marker()
	if h.Control && !isMarker { // emptied by compaction
		return
	}
	p := l.producers[h.ProducerID]
	if p == nil {
		p = l.addProducer(producerState{id: h.ProducerID, transactionStart: -1, coordinatorEpoch: -1})
	}
	if p.epoch != h.ProducerEpoch {
		p.epoch, p.sent = h.ProducerEpoch, 0
	}
	p.lastTimestamp, p.clusterTimestamp = h.maxTimestamp, b.clusterTimestamp()
	if h.Transactional {
		l.endVerification(h)
	}
	if isMarker {
		p.coordinatorEpoch = coordinatorEpoch
		l.endTransaction(p, b.base, commit)
		return
	}
	copy(p.window[1:], p.window[:])
	p.window[0] = sentBatch{b.base, h.maxTimestamp, h.BaseSequence, h.lastSequence()}
	p.sent = min(p.sent+1, windowSize)
	if h.Transactional && p.transactionStart < 0 {
		p.transactionStart = b.base
		l.unstable = append(l.unstable, transaction{first: b.base, marker: never})
	}
}

func (l *Log) addProducer(state producerState) *producer {
	if l.producers == nil {
		l.producers = map[int64]*producer{}
	}
	p := &producer{producerState: state}
	l.producers[state.id] = p
	return p
}

// ProducerInfo describes a producer, as DescribeProducers does.
type ProducerInfo struct {
	ID               int64
	Epoch            int16
	LastSequence     int32
	LastTimestamp    int64
	CoordinatorEpoch int32
	// TransactionStart is the first offset of the open transaction, or -1.
	TransactionStart int64
}

// Producers returns the producers that the log remembers, by id.
func (l *Log) Producers() []ProducerInfo {
	infos := make([]ProducerInfo, 0, len(l.producers))
	for _, p := range l.producers {
		infos = append(infos, ProducerInfo{p.id, p.epoch, p.lastSequence(), p.lastTimestamp, p.coordinatorEpoch, p.transactionStart})
	}
	slices.SortFunc(infos, func(a, b ProducerInfo) int { return cmp.Compare(a.ID, b.ID) })
	return infos
}

// ExpireProducers forgets producers outside a transaction whose last timestamp
// is at least ttl old. It returns when the next one is due, if any is.
func (l *Log) ExpireProducers(ttl time.Duration, now wire.Now) (next time.Time, ok bool) {
	earliest := int64(never)
	expired := func(clusterTimestamp int64) bool {
		due := addMs(clusterTimestamp, ttl.Milliseconds())
		if due > now.UnixMilli() {
			earliest = min(earliest, due)
		}
		return due <= now.UnixMilli()
	}
	before := len(l.producers)
	maps.DeleteFunc(l.producers, func(_ int64, p *producer) bool { return p.transactionStart < 0 && expired(p.clusterTimestamp) })
	maps.DeleteFunc(l.verifications, func(_ int64, v verification) bool { return expired(v.began) })
	if len(l.producers) < before/2 { // a map does not shrink
		l.producers = maps.Collect(maps.All(l.producers))
	}
	l.account()
	return deadline(earliest)
}

// A snapshot is the producer state below an offset. As in ProducerStateManager, it holds only the last batch of
// each producer, so after a reload a retry of an earlier one is not recognised.
type snapshot struct {
	offset    int64
	producers []savedProducer
}

type savedProducer struct {
	producerState
	last sentBatch
}

func (l *Log) takeSnapshot() {
	saved := make([]savedProducer, 0, len(l.producers))
	for _, p := range l.producers {
		saved = append(saved, savedProducer{p.producerState, p.window[0]})
	}
	l.snapshots = slices.DeleteFunc(l.snapshots, func(s snapshot) bool { return s.offset == l.end })
	if len(l.snapshots) == maxSnapshots {
		l.snapshots = slices.Delete(l.snapshots, 0, 1)
	}
	l.snapshots = append(l.snapshots, snapshot{l.end, saved})
}

// Restart does what a broker's restart does: only each producer's last batch can still be
// recognised as a retry, and a last epoch with no records is forgotten.
func (l *Log) Restart() {
	l.truncateEpochs(l.end)
	l.takeSnapshot()
	l.verifications = nil
	l.reloadProducers(noneExpired)
	l.account()
}

const noneExpired = math.MinInt64

// reloadProducers rebuilds producer state from the last snapshot and the batches after it.
// It leaves out the snapshot's idle producers whose last timestamp is at or before expiredUpTo.
func (l *Log) reloadProducers(expiredUpTo int64) {
	l.snapshots = slices.DeleteFunc(l.snapshots, func(s snapshot) bool { return s.offset > l.end || s.offset <= l.start })
	from := snapshot{offset: l.start}
	if n := len(l.snapshots); n > 0 {
		from = l.snapshots[n-1]
	}
	l.producers, l.unstable = nil, nil
	for _, saved := range from.producers {
		if saved.transactionStart < 0 && saved.clusterTimestamp <= expiredUpTo {
			continue
		}
		p := l.addProducer(saved.producerState)
		p.sent, p.window[0] = min(p.sent, 1), saved.last
		if p.sent > 0 {
			p.window[0].timestamp = p.lastTimestamp // Kafka's snapshot has only this one, which may be a marker's
		}
		if p.transactionStart >= 0 {
			l.unstable = append(l.unstable, transaction{first: p.transactionStart, marker: never})
		}
	}
	slices.SortFunc(l.unstable, func(a, b transaction) int { return cmp.Compare(a.first, b.first) })
	l.aborted = l.aborted[:l.abortedFrom(from.offset)]
	for _, e := range l.between(from.offset, l.end) {
		if h := e.batch.Header(); h.ProducerID >= 0 {
			l.track(e.batch, &h)
		}
	}
	l.removeCompletedTransactions()
}
