package log

import (
	"iter"
	"math"
	"sort"
	"time"
)

const (
	// A round of repacking copies this fraction of the stored bytes, or minRoundBytes. A slab
	// is freed only when its last batch has moved, so a round bounds what is held twice.
	repackRounds  = 16
	minRoundBytes = 16 << 20
	// windowBytes bounds what is copied for one log between two calls of Spend.
	windowBytes = 1 << 20
)

// Fragmented reports whether removals and refusals have left so much of the slabs unused that
// Repack is worth its walk over every batch.
func (a *Arena) Fragmented() bool {
	threshold := max(a.live/4, 8*pageSize)
	return a.released > threshold && a.slabs-a.live-a.reserved > threshold
}

// Repack copies the batches out of slabs that are mostly unused, so that a few
// remaining ones do not pin them. It must be given every log of the arena.
func (a *Arena) Repack(logs iter.Seq[*Log]) {
	r := a.newRound(math.MaxInt64)
	for l := range logs {
		r.move(l.entries)
	}
}

// RepackPartitions is Repack for logs that are grouped by the batches they share. It may give up the lock,
// and it walks the partitions once for each round, so that it takes little more memory than the logs do.
func (a *Arena) RepackPartitions(partitions iter.Seq[[]*Log]) {
	roundBytes := max(a.live/repackRounds, minRoundBytes)
	for range repackRounds + 1 {
		r := a.newRound(roundBytes)
		for replicas := range partitions {
			r.moveShared(replicas)
		}
		if !r.skipped {
			return
		}
	}
}

// repackRound empties some of the sparse slabs.
type repackRound struct {
	arena *Arena
	// chosen is decided when a slab is first seen, since moving its batches changes its counts.
	chosen  map[*Slab]bool
	room    int64 // for the batches of more slabs
	skipped bool  // a sparse slab did not fit
	moved   map[*Batch]*Batch
}

func (a *Arena) newRound(bytes int64) *repackRound {
	a.retire()
	a.released = 0
	return &repackRound{arena: a, chosen: map[*Slab]bool{nil: false}, room: bytes, moved: map[*Batch]*Batch{}}
}

// moveShared moves the same offsets in all replicas at once, so that they still share each batch.
func (r *repackRound) moveShared(replicas []*Log) {
	for from := int64(0); from != never; {
		upTo := int64(never)
		for _, l := range replicas {
			upTo = min(upTo, l.windowEnd(from))
		}
		for _, l := range replicas {
			r.move(l.between(from, upTo))
		}
		clear(r.moved)
		from = upTo
		r.arena.paced().Spend(0)
	}
}

// windowEnd returns the offset after a few of the batches from an offset on, or never if there are only a few.
func (l *Log) windowEnd(from int64) int64 {
	entries := l.entries[l.search(from):]
	n := sort.Search(min(len(entries), chunkSize/4), func(i int) bool { return i > 0 && entries[i].end-entries[0].end > windowBytes })
	if n == len(entries) {
		return never
	}
	return entries[n].batch.base
}

func (r *repackRound) move(entries []entry) {
	a, cost := r.arena, time.Duration(len(entries))*batchCost
	released := a.released
	for i := range entries {
		old := entries[i].batch
		if !r.empties(old.slab) {
			continue
		}
		if r.moved[old] == nil {
			r.moved[old] = a.copyIn(old)
			cost += 5*batchCost + time.Duration(len(old.data))*byteCost
		} else {
			a.retain(r.moved[old])
		}
		entries[i].batch = r.moved[old]
		a.drop(old)
	}
	a.released = released // moving is no reason to repack again
	a.paced().Charge(cost)
}

func (r *repackRound) empties(slab *Slab) bool {
	chosen, seen := r.chosen[slab]
	if !seen {
		sparse := slab != r.arena.filling && slab.fixedRefs == nil && slab.live < len(slab.buf)*3/4
		chosen = sparse && r.room > 0
		r.skipped = r.skipped || sparse && !chosen
		r.chosen[slab] = chosen
		if chosen {
			r.room -= int64(slab.live)
		}
	}
	return chosen
}

// copyIn returns a copy of b, retained once.
func (a *Arena) copyIn(b *Batch) *Batch {
	buf, slab := a.Reserve(len(b.data))
	copy(buf, b.data)
	b = b.withData(buf, slab)
	a.retain(b)
	a.Release(slab, buf)
	return b
}
