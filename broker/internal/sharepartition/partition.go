// Package sharepartition is what a partition's leader knows of one share group's records (KIP-932): which are
// available, who holds the others and until when. Its answers are those of Kafka's SharePartition.
//
// Invariants:
//   - A record has at most one holder.
//   - An acknowledgement takes effect when the share coordinator has stored it. Until then
//     its records can be neither acquired nor acknowledged, and a failed write undoes it.
//   - Acquiring is not stored, so a new leader delivers the held records again with the same count.
package sharepartition

import (
	"math"
	"slices"
	"sort"
	"time"
	"unsafe"

	"github.com/kafsim/kafsim/broker/internal/sharestate"
)

// Holder is a member as it acquires records.
type Holder struct{ MemberID, ClientID, Host string }

// A run is consecutive offsets that are alike in all that is known of them.
type run struct {
	sharestate.Batch
	// from and to bound the offsets that were first acquired together with these. Kafka delivers
	// such an in-flight batch again as a whole, and never joins two.
	from, to int64
	// unknown marks offsets of which a new leader found nothing stored. They are acquired as new ones are.
	unknown bool
	// holder and deadline are set while the offsets are acquired, or write may yet be undone.
	holder   *Holder
	deadline time.Time
	write    *Write
}

func (r *run) available() bool { return r.State == sharestate.Available && r.write == nil }
func (r *run) held() bool      { return r.State == sharestate.Acquired }

// Partition is one share partition.
type Partition struct {
	stateEpoch, leaderEpoch int32
	start                   int64
	// runs are the records in flight, in order. Offsets that compaction removed may be in none.
	runs []run
	gaps *gapWindow
}

// A gapWindow follows the load of a state with gaps, until an acquisition reaches the end of what was loaded.
// Meanwhile the start offset enters no in-flight batch that reaches from (SharePartition.GapWindow).
type gapWindow struct{ from, end int64 }

func (p *Partition) inGapWindow() bool { return p.gaps != nil && p.gaps.end == p.end() }

// acquiredUpTo moves the gap window to the end of an acquisition.
func (p *Partition) acquiredUpTo(end int64) {
	if p.inGapWindow() && end < p.gaps.end {
		p.gaps.from = end
	} else {
		p.gaps = nil
	}
}

// New returns a partition as the share coordinator has it, with a start offset filled in.
func New(stored sharestate.State, leaderEpoch int32) *Partition {
	p := &Partition{stateEpoch: stored.StateEpoch, leaderEpoch: leaderEpoch, start: stored.StartOffset}
	for _, b := range stored.Batches {
		next := p.end()
		b.First, b.Last = max(b.First, next), min(b.Last, math.MaxInt64-1) // WriteShareGroupState stores any offset, and a run needs one after it
		if b.First > b.Last {
			continue
		}
		if b.First > next {
			p.runs = append(p.runs, run{Batch: sharestate.Batch{First: next, Last: b.First - 1}, from: next, to: b.First - 1, unknown: true})
		}
		if !b.State.Complete() {
			b.State = sharestate.Available
		}
		p.runs = append(p.runs, run{Batch: b, from: b.First, to: b.Last})
	}
	if i := slices.IndexFunc(p.runs, func(r run) bool { return r.unknown }); i >= 0 {
		p.gaps = &gapWindow{from: p.runs[i].First, end: p.end()}
	}
	p.advance()
	return p
}

// end returns the offset after those in flight.
func (p *Partition) end() int64 {
	if len(p.runs) == 0 {
		return p.start
	}
	return max(p.start, p.runs[len(p.runs)-1].Last+1)
}

// search returns the index of the first run that ends at or after an offset.
func (p *Partition) search(offset int64) int {
	return sort.Search(len(p.runs), func(i int) bool { return p.runs[i].Last >= offset })
}

// splitAt makes an offset the first of its run, if it is in one, and returns search's result for it.
func (p *Partition) splitAt(offset int64) int {
	i := p.search(offset)
	if i == len(p.runs) || p.runs[i].First >= offset {
		return i
	}
	p.runs = slices.Insert(p.runs, i, p.runs[i])
	p.runs[i].Last, p.runs[i+1].First = offset-1, offset
	return i + 1
}

// isolate returns the runs that hold exactly the offsets in flight from first to last. They are valid until the next split.
func (p *Partition) isolate(first, last int64) []run {
	if first > last {
		return nil
	}
	i := p.splitAt(first)
	j := p.splitAt(last + 1)
	return p.runs[i:j]
}

// rejoinGap joins the unknown run at an index to those split off it, as by a refused acknowledgement. It returns their last offset.
func (p *Partition) rejoinGap(i int) int64 {
	j := i + 1
	for j < len(p.runs) && p.runs[j].unknown && p.runs[j].available() && p.runs[j].First == p.runs[j-1].Last+1 {
		j++
	}
	p.runs[i].Last = p.runs[j-1].Last
	p.runs = slices.Delete(p.runs, i+1, j)
	return p.runs[i].Last
}

// advance moves the start offset past the complete records at the front.
func (p *Partition) advance() {
	n, limit := 0, int64(math.MaxInt64)
	if p.inGapWindow() {
		limit = p.gaps.from
	}
	for n < len(p.runs) && p.runs[n].State.Complete() && p.runs[n].write == nil && (p.runs[n].to < limit || p.runs[n].unknown) {
		n++
	}
	switch {
	case n == 0:
		return
	case n == len(p.runs):
		p.start = p.end()
	default:
		p.start = max(p.start, p.runs[n].First)
	}
	p.runs = slices.Delete(p.runs, 0, n)
	if cap(p.runs) > 4*len(p.runs)+64 {
		p.runs = slices.Clone(p.runs)
	}
}

// MoveStart skips the records that the log no longer has. Those that members hold are archived when their locks end.
func (p *Partition) MoveStart(logStart int64) {
	if logStart <= p.start {
		return
	}
	below := p.isolate(p.start, logStart-1)
	for i := range below {
		if below[i].available() {
			below[i].State = sharestate.Archived
		}
	}
	p.start = logStart
}

// NextOffset returns where the next read begins, or false if the cap on records in flight allows none.
func (p *Partition) NextOffset(maxInFlight int32) (int64, bool) {
	for i := range p.runs {
		if r := &p.runs[i]; r.available() && r.First >= p.start {
			return r.First, true
		}
	}
	return p.end(), p.end()-p.start < int64(maxInFlight)
}

// NextDeadline returns when the first lock ends, or zero.
func (p *Partition) NextDeadline() (next time.Time) {
	for i := range p.runs {
		if r := &p.runs[i]; r.held() && (next.IsZero() || r.deadline.Before(next)) {
			next = r.deadline
		}
	}
	return next
}

// Progress is a share partition in numbers.
type Progress struct {
	StartOffset int64
	// Complete and Acquired count offsets from StartOffset on.
	Complete, Acquired int64
}

// Progress counts an acknowledgement only once it is stored.
func (p *Partition) Progress() Progress {
	progress := Progress{StartOffset: p.start}
	for _, r := range p.runs[p.search(p.start):] {
		switch {
		case r.held() || r.write != nil:
			progress.Acquired += r.Len()
		case r.State.Complete():
			progress.Complete += r.Len()
		}
	}
	return progress
}

// StoredProgress is the progress of a partition that no leader has loaded. Aborted
// records are in no stored batch, and only the stored count has them as complete.
func StoredProgress(stored sharestate.State) Progress {
	progress := New(stored, 0).Progress()
	progress.Complete = max(progress.Complete, int64(stored.Complete)-(progress.StartOffset-stored.StartOffset))
	return progress
}

// BaseBytes is about the memory of a partition with few records in flight, with what its owner keeps for it.
const BaseBytes = 600

// Bytes estimates the partition's memory.
func (p *Partition) Bytes() int64 { return BaseBytes + int64(cap(p.runs))*int64(unsafe.Sizeof(run{})) }
