package log

import (
	"iter"
	"slices"
	"time"
)

// A Pacer lets an arena's long operations give up the lock that guards it. Each of
// them says so in its comment, and allows for any change to the logs meanwhile.
// Costs are estimates for a present-day processor.
type Pacer interface {
	// Charge counts work, and never gives up the lock.
	Charge(cost time.Duration)
	// Spend counts work, and may give up the lock for a while.
	Spend(cost time.Duration)
	// Unlocked calls f, which touches no log, and may give up the lock for that.
	Unlocked(f func())
}

// noPacer never gives up the lock. A new arena has it.
type noPacer struct{}

func (noPacer) Charge(time.Duration) {}
func (noPacer) Spend(time.Duration)  {}
func (noPacer) Unlocked(f func())    { f() }

const (
	// batchCost is mostly the cache miss of following a reference to a batch.
	batchCost = 60 * time.Nanosecond
	// byteCost is for copying to new memory, or for parsing records.
	byteCost = time.Nanosecond
	// chunkSize is how many batches a long operation handles between two calls of Spend.
	chunkSize = 4096
)

// SetPacer paces the arena's long operations. From then on, a log that removes many
// batches at once leaves their memory counted until the caller runs ReleaseRemoved.
func (a *Arena) SetPacer(p Pacer) { a.pacer = p }

func (a *Arena) paced() Pacer {
	if a.pacer == nil {
		return noPacer{}
	}
	return a.pacer
}

// remove drops entries that no log will write over.
func (a *Arena) remove(entries []entry) {
	if a.pacer != nil && len(entries) > chunkSize {
		a.removed = append(a.removed, entries)
	} else {
		a.dropEntries(entries)
	}
}

func (a *Arena) dropEntries(entries []entry) {
	for i := range entries {
		b := entries[i].batch
		a.drop(b)
		if !b.fixed() { // or the list may be a fixture's
			entries[i] = entry{}
		}
	}
	a.paced().Charge(time.Duration(len(entries)) * 2 * batchCost) // the batch, and its slab
}

// HasRemoved reports whether ReleaseRemoved has work.
func (a *Arena) HasRemoved() bool { return len(a.removed)+len(a.unsearched) > 0 }

// ReleaseRemoved frees the batches that logs have removed in bulk. It may give up the lock.
func (a *Arena) ReleaseRemoved() {
	for len(a.removed) > 0 {
		last := len(a.removed) - 1
		entries := a.removed[last]
		n := min(len(entries), chunkSize)
		a.removed[last] = entries[n:]
		if n == len(entries) {
			a.removed = slices.Delete(a.removed, last, last+1)
		}
		a.dropEntries(entries[:n])
		a.pacer.Spend(0)
	}
	a.searchDeleted()
}

func (a *Arena) searchDeleted() {
	logs := a.unsearched
	a.unsearched = nil
	for _, l := range logs {
		l.searchDeleted(l.findIn)
	}
}

// chunks yields the entries of between, some at a time, and may give up the lock before
// each. It looks each chunk up by offset, and ends early if the log's revision changes.
// After the last chunk it keeps the lock, so no entry has been appended that it missed.
func (l *Log) chunks(from, upTo int64) iter.Seq[[]entry] {
	return func(yield func([]entry) bool) {
		for revision := l.revision; l.revision == revision; {
			entries := l.between(from, upTo)
			n := min(len(entries), chunkSize)
			if n == 0 || !yield(entries[:n]) || n == len(entries) {
				l.arena.paced().Charge(time.Duration(n) * batchCost)
				return
			}
			from = entries[n-1].batch.LastOffset() + 1
			l.arena.paced().Spend(chunkSize * batchCost)
		}
	}
}

// CollectBatches returns what Batches would yield. It may give up the lock, and
// reports whether the log was neither truncated nor compacted meanwhile.
func (l *Log) CollectBatches(from, upTo int64) (batches []*Batch, whole bool) {
	revision := l.revision
	batches = allocate[*Batch](l.arena, len(l.between(from, upTo)))
	for chunk := range l.chunks(from, upTo) {
		for i := range chunk {
			batches = append(batches, chunk[i].batch)
		}
	}
	return batches, l.revision == revision
}

// allocate may give up the lock: a large allocation can have to help the garbage collector first.
func allocate[T any](a *Arena, capacity int) (s []T) {
	if capacity <= 16*chunkSize {
		return make([]T, 0, capacity)
	}
	a.paced().Unlocked(func() { s = make([]T, 0, capacity) })
	return s
}
