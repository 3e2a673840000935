package sharepartition

import (
	"slices"
	"time"

	"github.com/kafsim/kafsim/broker/internal/sharestate"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/log"
)

// Fetch is one ShareFetch as it asks one partition for records.
type Fetch struct {
	Holder   *Holder
	Settings *config.Group
	Now      time.Time
	// MaxRecords is exact with RecordLimit (KIP-1206). Without it, whole batches are acquired.
	MaxRecords  int64
	RecordLimit bool
	// BatchSize is about how many new offsets go into one acquired range.
	BatchSize int64
	// MaxBytes may be passed by the first batch if AtLeastOne is set.
	MaxBytes   int
	AtLeastOne bool
}

// Acquisition is what a Fetch gets.
type Acquisition struct {
	Ranges []sharestate.Batch
	// Batches are the log's, from the first range to the last.
	Batches [][]byte
	// Count is the offsets in the ranges.
	Count int64
}

// acquiring is an Acquire in progress.
type acquiring struct {
	Fetch
	p        *Partition
	batches  []*log.Batch
	deadline time.Time
	// room is how many offsets may be acquired, and last is the highest.
	room, last int64
	Acquisition
}

// Acquire locks records for a member, reading from an offset that NextOffset gave and that the log has.
func (p *Partition) Acquire(f Fetch, l *log.Log, from int64) Acquisition {
	a := acquiring{Fetch: f, p: p, deadline: lockDeadline(f.Now, f.Settings)}
	a.read(l, from)
	if len(a.batches) == 0 || f.MaxRecords <= 0 {
		return Acquisition{}
	}
	a.last = a.batches[len(a.batches)-1].LastOffset()
	a.room = min(f.MaxRecords, int64(f.Settings.SharePartitionMaxRecordLocks)-(p.end()-p.start))
	if a.room <= 0 { // at the cap, only records that are in flight already
		a.room, a.last = min(f.MaxRecords, p.end()-from), min(a.last, p.end()-1)
	}
	first := max(a.batches[0].BaseOffset(), p.start)
	p.skipCompacted(from, first)
	if a.acquireInFlight(first) && a.Count < a.room && p.end() <= a.last {
		a.acquireNew(max(first, p.end()), a.last)
	}
	if n := len(a.Ranges); n > 0 {
		p.acquiredUpTo(a.Ranges[n-1].Last + 1)
	}
	if ReadsCommitted(f.Settings) {
		a.archiveAborted(l.Aborted(from, a.last+1))
	}
	a.collectBatches()
	return a.Acquisition
}

func lockDeadline(now time.Time, settings *config.Group) time.Time {
	return now.Add(time.Duration(settings.ShareRecordLockDurationMs) * time.Millisecond)
}

// ReadsCommitted reports whether a group's isolation level is read_committed.
func ReadsCommitted(settings *config.Group) bool {
	return settings.ShareIsolationLevel == "read_committed"
}

// VisibleEnd returns the offset up to which a group may read a log.
func VisibleEnd(l *log.Log, settings *config.Group) int64 {
	if ReadsCommitted(settings) {
		return l.LastStableOffset()
	}
	return l.HighWatermark()
}

// read finds the whole batches that a read of one segment returns, as far as they could be acquired.
func (a *acquiring) read(l *log.Log, from int64) {
	size, most := 0, min(a.MaxRecords, int64(a.Settings.SharePartitionMaxRecordLocks))
	for b := range l.Batches(from, VisibleEnd(l, a.Settings)) {
		size += len(b.Bytes())
		isFirst := len(a.batches) == 0
		if size > a.MaxBytes && (!isFirst || !a.AtLeastOne) || !isFirst && !l.SameSegment(a.batches[0].BaseOffset(), b.BaseOffset()) {
			return
		}
		a.batches = append(a.batches, b)
		if b.LastOffset()+1-most >= max(a.p.end(), a.batches[0].BaseOffset()) {
			return
		}
	}
}

// skipCompacted archives the available offsets that a read has passed over, since the log has them no more.
func (p *Partition) skipCompacted(from, firstInLog int64) {
	gone := p.isolate(from, firstInLog-1)
	for i := range gone {
		if gone[i].available() {
			gone[i].State = sharestate.Archived
		}
	}
}

// acquireInFlight acquires available offsets from first on, and reports whether new ones may follow them.
func (a *acquiring) acquireInFlight(first int64) (more bool) {
	p := a.p
	for next := first; a.Count < a.room && next <= a.last; {
		i := p.search(next)
		if i == len(p.runs) || p.runs[i].First > a.last {
			break
		}
		r := p.runs[i]
		first, last := max(r.First, next), min(r.to, a.last)
		next = r.to + 1
		switch {
		case r.unknown && r.available():
			last = min(last, p.rejoinGap(i))
			next = last + 1
			a.acquireNew(first, last)
		case r.unknown:
			next = r.Last + 1
		case !a.throttles(first, last):
			a.acquireAgain(first, last)
		case a.Count > 0:
			return false
		default:
			a.acquireAgain(first, last)
			return false
		}
	}
	return true
}

// throttleFrom is the delivery count from which records are delivered in ever smaller groups, so that one
// bad record does not take its neighbours to the delivery limit.
func (a *acquiring) throttleFrom() int16 {
	return int16(max(2, (a.Settings.ShareDeliveryCountLimit+1)/2))
}

func (a *acquiring) throttles(first, last int64) bool {
	for _, r := range a.p.runs[a.p.search(first):] {
		if r.First > last {
			break
		}
		if r.available() && r.Deliveries >= a.throttleFrom() {
			return true
		}
	}
	return false
}

// acquireAgain acquires the available offsets of one in-flight batch.
func (a *acquiring) acquireAgain(first, last int64) {
	p, limit := a.p, int16(a.Settings.ShareDeliveryCountLimit)
	var ranges []sharestate.Batch
	var taken, most int64 // most is 0 until a throttled record sets it
	for i := p.search(first); i < len(p.runs) && p.runs[i].First <= last; i++ {
		r := p.runs[i]
		if !r.available() {
			continue
		}
		lastAttempt := limit > 2 && r.Deliveries == limit-1
		if lastAttempt && taken > 0 {
			break
		}
		if most == 0 && r.Deliveries >= a.throttleFrom() {
			most = max(1, (r.to-r.from+1)>>(r.Deliveries-a.throttleFrom()+1))
		}
		from := max(r.First, first)
		n := min(r.Last, last) - from + 1
		if most > taken {
			n = min(n, most-taken)
		}
		if a.RecordLimit {
			n = min(n, a.room-a.Count)
		}
		if lastAttempt {
			n = 1
		}
		ranges = sharestate.Append(ranges, a.lock(&p.isolate(from, from+n-1)[0]))
		i = p.search(from)
		taken, a.Count = taken+n, a.Count+n
		if lastAttempt || taken == most || a.RecordLimit && a.Count == a.room {
			break
		}
	}
	a.Ranges = append(a.Ranges, ranges...)
}

func (a *acquiring) lock(r *run) sharestate.Batch {
	r.State, r.holder, r.deadline = sharestate.Acquired, a.Holder, a.deadline
	r.Deliveries++
	return r.Batch
}

// acquireNew makes in-flight batches of offsets that have none, and acquires them.
func (a *acquiring) acquireNew(first, last int64) {
	room := a.room - a.Count
	if room < last-first+1 {
		last = min(last, a.endOfBatchAt(first+room-1))
	}
	if a.RecordLimit {
		a.addBatch(first, last, min(last, first+room-1))
		return
	}
	if last-first+1 > a.BatchSize {
		for _, b := range a.batches {
			if base := b.BaseOffset(); base <= last && base-first >= max(a.BatchSize, 0) {
				a.addBatch(first, base-1, base-1)
				first = base
			}
		}
	}
	a.addBatch(first, last, last)
}

// endOfBatchAt returns the last offset of the log's batch that holds an offset, or else that offset.
func (a *acquiring) endOfBatchAt(offset int64) int64 {
	for _, b := range a.batches {
		if b.BaseOffset() <= offset && offset <= b.LastOffset() {
			return b.LastOffset()
		}
	}
	return offset
}

// addBatch makes an in-flight batch, and acquires its offsets up to lastAcquired.
func (a *acquiring) addBatch(first, last, lastAcquired int64) {
	if first > last { // as Kafka answers a batch size of 0
		a.Ranges = append(a.Ranges, sharestate.Batch{First: first, Last: last, Deliveries: 1})
		return
	}
	p, fresh := a.p, run{Batch: sharestate.Batch{First: first, Last: last}, from: first, to: last}
	if len(p.runs) == 0 {
		p.start = first
	}
	if unknown := p.isolate(first, last); len(unknown) > 0 {
		unknown[0] = fresh
	} else {
		p.runs = append(p.runs, fresh)
	}
	a.Ranges = append(a.Ranges, a.lock(&p.isolate(first, lastAcquired)[0]))
	a.Count += lastAcquired - first + 1
}

// archiveAborted takes the records of aborted transactions out of what has been acquired. Their markers stay in.
func (a *acquiring) archiveAborted(aborted []log.AbortedTxn) {
	for _, b := range a.batches {
		if len(aborted) == 0 {
			return
		}
		h := b.Header()
		within := slices.IndexFunc(aborted, func(t log.AbortedTxn) bool { return t.ProducerID == h.ProducerID && t.FirstOffset <= b.LastOffset() })
		switch {
		case within < 0 || !h.Transactional:
		case h.Control:
			aborted = slices.Delete(aborted, within, within+1)
		default:
			a.archive(b.BaseOffset(), b.LastOffset())
		}
	}
}

func (a *acquiring) archive(first, last int64) {
	var kept []sharestate.Batch
	for _, r := range a.Ranges {
		from, to := max(first, r.First), min(last, r.Last)
		if from > to {
			kept = append(kept, r)
			continue
		}
		runs := a.p.isolate(from, to)
		for i := range runs {
			runs[i].State, runs[i].holder = sharestate.Archived, nil
		}
		a.Count -= to - from + 1
		before, after := r, r
		before.Last, after.First = from-1, to+1
		for _, part := range []sharestate.Batch{before, after} {
			if part.Len() > 0 {
				kept = append(kept, part)
			}
		}
	}
	a.Ranges = kept
}

func (a *acquiring) collectBatches() {
	if len(a.Ranges) == 0 {
		return
	}
	first, last := a.Ranges[0].First, a.Ranges[len(a.Ranges)-1].Last
	a.Batches = make([][]byte, 0, min(int64(len(a.batches)), a.Count+1))
	for _, b := range a.batches {
		if b.BaseOffset() <= first {
			a.Batches = a.Batches[:0]
		} else if b.BaseOffset() > last && len(a.Batches) > 0 {
			break
		}
		a.Batches = append(a.Batches, b.Bytes())
	}
}
