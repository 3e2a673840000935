// Package log is one replica of one partition: its batches, leader epochs and
// producer state, with Kafka's rules for validation, retention and compaction.
//
// A Log has no goroutine, lock or clock. The costly work (Validate, and the Run
// of a Compaction) needs no Log, so callers do it outside their lock.
//
// Replicas share batches. A batch is patched once, by the leader's Append, and
// never changes again, so its bytes can be written to a socket while the log
// moves on. Each replica keeps its own list of references to them.
//
// A Log keeps these invariants:
//   - start <= last stable offset <= high watermark <= end;
//   - entries are in offset order, and each ends at or after start;
//   - there is always a segment, and the last one is active.
package log

import (
	"slices"
	"sort"
	"time"
	"unsafe"

	"github.com/kafsim/kafsim/wire"
)

// entry is a replica's reference to a batch.
type entry struct {
	batch *Batch
	// end is the position after the batch, were the log one file.
	end int64
	// newest is at least every timestamp up to here, so that it can be searched.
	newest int64
}

func (e *entry) position() int64 { return e.end - int64(len(e.batch.data)) }

// Log is one replica's log.
type Log struct {
	arena    *Arena
	entries  []entry
	vacated  int // entries sliced off the front of the same array
	segments []segment
	epochs   []epochStart

	start, end, highWatermark int64
	// firstDirty is the offset from which the log has not been compacted.
	firstDirty int64
	// deletedNewest is the record with the greatest timestamp, if it lies before the start.
	deletedNewest *Position
	// deletedBatch holds that record, until searchDeleted has found it there.
	deletedBatch *Batch

	producers     map[int64]*producer
	verifications map[int64]verification
	snapshots     []snapshot
	unstable      []transaction
	aborted       []abortedTransaction

	revision uint64
	overhead int64 // what the arena has been told of
}

// New returns an empty log.
func New(arena *Arena) *Log {
	return &Log{arena: arena, revision: arena.nextRevision(), segments: []segment{newSegment(0)}}
}

// Close releases everything that the log holds, and leaves it empty.
func (l *Log) Close() { l.restartAt(0) }

// restartAt empties the log and makes offset its start and end.
func (l *Log) restartAt(offset int64) {
	l.arena.remove(l.entries)
	l.arena.other -= l.overhead
	*l = Log{
		arena: l.arena, revision: l.arena.nextRevision(), segments: []segment{newSegment(offset)},
		start: offset, end: offset, highWatermark: offset, firstDirty: offset,
	}
}

// StartOffset returns the first offset that can be read.
func (l *Log) StartOffset() int64 { return l.start }

// EndOffset returns the offset that the next record will get.
func (l *Log) EndOffset() int64 { return l.end }

// HighWatermark returns the offset below which records are committed.
func (l *Log) HighWatermark() int64 { return l.highWatermark }

// SetHighWatermark moves the high watermark, within the log's start and end.
func (l *Log) SetHighWatermark(offset int64) {
	l.highWatermark = min(max(offset, l.start), l.end)
	if len(l.unstable) > 0 {
		l.removeCompletedTransactions()
	}
}

// Size returns the bytes that Kafka's segment files would take. That includes
// deleted records whose segment is still there.
func (l *Log) Size() int64 {
	var size int64
	for i := range l.segments {
		size += l.segments[i].size
	}
	return size
}

// Truncate removes the batch that holds offset and all later ones.
func (l *Log) Truncate(offset int64) { l.truncate(offset, noneExpired) }

// TruncateExpiring is Truncate, except that the producers which it takes from a snapshot must be
// younger than ttl, or in a transaction (ProducerStateManager.loadFromSnapshot).
func (l *Log) TruncateExpiring(offset int64, ttl time.Duration, now wire.Now) {
	l.truncate(offset, now.Add(-ttl).UnixMilli())
}

func (l *Log) truncate(offset, expiredUpTo int64) {
	if offset >= l.end {
		l.truncateEpochs(l.end)
		return
	}
	keep := l.search(offset)
	if keep < len(l.entries) {
		offset = min(offset, l.entries[keep].batch.base)
	}
	if offset < l.start {
		l.restartAt(offset)
		return
	}
	l.truncateSegments(offset)
	kept := l.entries[:keep]
	if keep < len(l.entries) && l.entries[keep].batch.fixed() {
		kept = slices.Clip(kept) // the list may be a fixture's
	}
	l.arena.dropEntries(l.entries[keep:]) // at once, since the next append writes over them
	l.entries, l.revision = kept, l.arena.nextRevision()
	l.end = offset
	l.highWatermark = min(l.highWatermark, offset)
	l.firstDirty = min(l.firstDirty, l.active().base)
	l.truncateEpochs(offset)
	l.reloadProducers(expiredUpTo)
	l.account()
}

// search returns the index of the first entry that ends at or after offset.
func (l *Log) search(offset int64) int {
	n := len(l.entries)
	// Followers and most consumers read at the very end.
	if n == 0 || offset >= l.end {
		return n
	} else if l.entries[n-1].batch.base == offset {
		return n - 1
	}
	i := sort.Search(n, func(i int) bool { return l.entries[i].batch.base > offset })
	if i > 0 && l.entries[i-1].batch.LastOffset() >= offset {
		return i - 1
	}
	return i
}

// between returns the entries from the one that holds from, to the last that ends before upTo.
func (l *Log) between(from, upTo int64) []entry {
	if from >= upTo {
		return nil
	}
	return l.entries[l.search(from):l.search(upTo)]
}

func appendEntry(entries []entry, b *Batch) []entry {
	e := entry{batch: b, end: int64(len(b.data)), newest: b.maxTimestamp()}
	if n := len(entries); n > 0 {
		e.end += entries[n-1].end
		e.newest = max(e.newest, entries[n-1].newest)
	}
	return append(entries, e)
}

// dropFirst removes n entries, and gives up their array once it is mostly unused.
func (l *Log) dropFirst(n int) {
	l.arena.remove(l.entries[:n])
	l.entries = l.entries[n:]
	l.vacated += n
	if l.vacated > len(l.entries) {
		l.entries, l.vacated = append([]entry(nil), l.entries...), 0
	}
}

// account tells the arena what this replica's own lists take.
func (l *Log) account() {
	const mapSlot = 40 // a key and a pointer, in a table that may be half empty
	bytes := sizeOf(l.entries) + l.vacated*int(unsafe.Sizeof(entry{})) +
		sizeOf(l.segments[1:]) + max(len(l.epochs)-1, 0)*int(unsafe.Sizeof(epochStart{})) + sizeOf(l.aborted) +
		len(l.producers)*(int(unsafe.Sizeof(producer{}))+mapSlot) + len(l.verifications)*2*mapSlot
	for i := range l.snapshots {
		bytes += sizeOf(l.snapshots[i].producers)
	}
	l.arena.other += int64(bytes) - l.overhead
	l.overhead = int64(bytes)
}

func sizeOf[T any](s []T) int {
	var element T
	return cap(s) * int(unsafe.Sizeof(element))
}

// deleteFunc is slices.DeleteFunc, but gives up an array that is left mostly unused.
func deleteFunc[T any](s []T, del func(T) bool) []T {
	s = slices.DeleteFunc(s, del)
	if len(s) < cap(s)/4 {
		return append([]T(nil), s...)
	}
	return s
}
