package log

import (
	"slices"
	"time"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/wire"
)

// DeleteBefore moves the log's start forward to offset, or to the high watermark
// if that is lower, and frees the batches before it.
func (l *Log) DeleteBefore(offset int64) {
	offset = min(offset, l.highWatermark)
	if offset <= l.start {
		return
	}
	l.start, l.firstDirty = offset, max(l.firstDirty, offset)
	l.segments = slices.Delete(l.segments, 0, l.segmentAt(offset))
	l.noteDeletedNewest()
	l.dropFirst(l.search(offset))
	l.snapshots = slices.DeleteFunc(l.snapshots, func(s snapshot) bool { return s.offset <= offset })
	if l.abortedFrom(offset) > 0 {
		l.aborted = deleteFunc(l.aborted, func(t abortedTransaction) bool { return t.marker < offset })
	}
	l.trimEpochs()
	l.account()
}

// noteDeletedNewest keeps what a look-up of the greatest timestamp needs of the
// batches before the start: Kafka finds such a record for as long as its segment stays.
func (l *Log) noteDeletedNewest() {
	base := l.segments[0].base
	if l.deletedNewest != nil && l.deletedNewest.Offset < base {
		l.deletedNewest, l.deletedBatch = nil, nil
	}
	for _, e := range l.between(base, l.start) {
		newest := l.entries[len(l.entries)-1].newest
		if e.batch.maxTimestamp() == newest && newest != noTimestamp && (l.deletedNewest == nil || l.deletedNewest.Timestamp < newest) {
			l.deletedNewest, l.deletedBatch = &Position{Offset: max(base, e.batch.base), Timestamp: newest}, e.batch
			if l.arena.pacer != nil && e.batch.Header().codec != codecNone {
				l.arena.unsearched = append(l.arena.unsearched, l) // decompressing it could take long
			} else {
				l.searchDeleted((*Batch).find)
			}
		}
	}
}

// searchDeleted completes deletedNewest from its batch, if that is still to do. find may give up the lock.
func (l *Log) searchDeleted(find func(b *Batch, timestamp, minOffset int64) (Position, bool)) {
	b, pending := l.deletedBatch, l.deletedNewest
	if b == nil {
		return
	}
	position, ok := find(b, pending.Timestamp, pending.Offset)
	if l.deletedNewest == pending {
		l.deletedNewest, l.deletedBatch = nil, nil
		if ok {
			l.deletedNewest = &position
		}
	}
}

func deletes(cfg *config.Topic) bool { return slices.Contains(cfg.CleanupPolicy, "delete") }

// Retain removes the oldest segments that retention.bytes, then retention.ms, no longer cover
// (UnifiedLog.deleteOldSegments). It reports which of the two removed any.
func (l *Log) Retain(cfg *config.Topic, now wire.Now) (bySize, byTime bool) {
	if !deletes(cfg) {
		return false, false
	}
	excess := l.Size() - cfg.RetentionBytes
	bySize = cfg.RetentionBytes >= 0 && l.deleteSegments(func(s *segment) bool {
		excess -= s.size
		return excess >= 0
	})
	byTime = l.deleteSegments(func(s *segment) bool { return s.expiry(cfg) <= now.UnixMilli() })
	return bySize, byTime
}

// NextRetention returns when Retain will next have work, if the log and its
// high watermark stay as they are.
func (l *Log) NextRetention(cfg *config.Topic) (time.Time, bool) {
	if !deletes(cfg) || !l.deletable(0) {
		return time.Time{}, false
	}
	return deadline(l.segments[0].expiry(cfg))
}

func (s *segment) expiry(cfg *config.Topic) int64 {
	if cfg.RetentionMs < 0 {
		return never
	}
	return addMs(addMs(s.largestTimestamp(), cfg.RetentionMs), 1)
}

// deletable reports whether a segment is not empty and lies wholly below the high watermark.
func (l *Log) deletable(i int) bool {
	return i < len(l.segments) && l.segmentEnd(i) <= l.highWatermark && l.segmentEnd(i) > l.segments[i].base
}

func (l *Log) deleteSegments(due func(*segment) bool) bool {
	n := 0
	for l.deletable(n) && due(&l.segments[n]) {
		n++
	}
	if n == 0 {
		return false
	}
	if n == len(l.segments) {
		l.roll()
	}
	l.segments = slices.Delete(l.segments, 0, n)
	l.DeleteBefore(l.segments[0].base)
	return true
}
