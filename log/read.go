package log

import (
	"iter"
	"sort"
	"time"
)

// Read appends to dst the stored bytes that a fetch at offset gets, and returns
// their size and the offset after the last whole batch. They start at the batch
// that holds offset, stay in its segment and below upTo, and end mid-batch when
// maxBytes runs out. A first batch above maxBytes is sent whole if atLeastOne is
// set, and otherwise nothing is. The bytes stay valid whatever the log does next.
func (l *Log) Read(dst [][]byte, offset, upTo int64, maxBytes int, atLeastOne bool) (chunks [][]byte, n int, nextOffset int64) {
	entries := l.between(offset, upTo)
	if len(entries) == 0 {
		return dst, 0, offset
	}
	if first := len(entries[0].batch.data); first > maxBytes {
		if !atLeastOne {
			return dst, 0, offset
		}
		maxBytes = first
	}
	segmentEnd := l.segmentEnd(l.segmentAt(entries[0].batch.base))
	var last *Batch
	for i := 0; i < len(entries) && entries[i].batch.base < segmentEnd && n < maxBytes; i++ {
		data := entries[i].batch.data
		if len(data) > maxBytes-n {
			data = data[:maxBytes-n]
		} else {
			last = entries[i].batch
		}
		dst = append(dst, data)
		n += len(data)
	}
	return dst, n, last.LastOffset() + 1
}

// BytesBetween returns the size of the batches that Batches would yield.
func (l *Log) BytesBetween(from, upTo int64) int {
	entries := l.between(from, upTo)
	if len(entries) == 0 {
		return 0
	}
	return int(entries[len(entries)-1].end - entries[0].position())
}

// OffsetAfter returns the offset that follows a number of batches from an offset on, or the log's end.
func (l *Log) OffsetAfter(from int64, batches int) int64 {
	if i := l.search(from) + batches; i < len(l.entries) {
		return l.entries[i].batch.base
	}
	return l.end
}

// SameSegment reports whether two offsets lie in one segment.
func (l *Log) SameSegment(a, b int64) bool { return l.segmentAt(a) == l.segmentAt(b) }

// Batches iterates from the batch that holds from to the last that ends before
// upTo. The log must not change meanwhile; the batches may be kept.
func (l *Log) Batches(from, upTo int64) iter.Seq[*Batch] {
	return func(yield func(*Batch) bool) {
		for _, e := range l.between(from, upTo) {
			if !yield(e.batch) {
				return
			}
		}
	}
}

// Position is a record's place in the log.
type Position struct {
	Offset, Timestamp int64
	LeaderEpoch       int32
}

// OffsetAt finds the first record whose timestamp is at least the given one. It may give up the lock.
func (l *Log) OffsetAt(timestamp int64) (Position, bool) {
	first := sort.Search(len(l.entries), func(i int) bool { return l.entries[i].newest >= timestamp })
	for entries := l.entries[first:]; len(entries) > 0; {
		b := entries[0].batch
		entries = entries[1:]
		if b.maxTimestamp() < timestamp {
			continue
		}
		if position, ok := l.findIn(b, timestamp, l.start); ok {
			return position, true
		}
		entries = l.between(b.LastOffset()+1, never) // the log may have changed
	}
	return Position{}, false
}

// OffsetOfMaxTimestamp finds the first record with the greatest timestamp. It may give up the lock.
func (l *Log) OffsetOfMaxTimestamp() (Position, bool) {
	l.searchDeleted(l.findIn)
	position, ok := l.newestKept()
	if deleted := l.deletedNewest; deleted != nil && (!ok || deleted.Timestamp >= position.Timestamp) {
		return *deleted, true
	}
	return position, ok
}

// findIn searches a compressed batch without the lock: its size says little about its cost.
func (l *Log) findIn(b *Batch, timestamp, minOffset int64) (position Position, ok bool) {
	find := func() { position, ok = b.find(timestamp, minOffset) }
	if pacer := l.arena.paced(); b.Header().codec != codecNone || len(b.data) > windowBytes {
		pacer.Unlocked(find)
	} else {
		find()
		pacer.Spend(time.Duration(len(b.data)) * byteCost)
	}
	return position, ok
}

func (l *Log) newestKept() (Position, bool) {
	if len(l.entries) == 0 {
		return Position{}, false
	}
	newest := l.entries[len(l.entries)-1].newest
	from := sort.Search(len(l.entries), func(i int) bool { return l.entries[i].newest >= newest })
	best := l.entries[from].batch
	if best.maxTimestamp() != newest { // the batch that set it is gone
		best = l.entries[0].batch
		for _, e := range l.entries {
			if e.batch.maxTimestamp() > best.maxTimestamp() {
				best = e.batch
			}
		}
	}
	return l.findIn(best, best.maxTimestamp(), best.base)
}

func (b *Batch) find(timestamp, minOffset int64) (Position, bool) {
	h := b.Header()
	var s *scratch
	if h.codec != codecNone {
		s = borrowSlot()
		defer s.release()
	}
	for r := range rawRecords(b.payload(s)) {
		if offset := b.base + int64(r.offsetDelta); offset >= minOffset && r.timestamp(&h) >= timestamp {
			return Position{Offset: offset, Timestamp: r.timestamp(&h), LeaderEpoch: b.leaderEpoch()}, true
		}
	}
	return Position{}, false
}
