package log

import (
	"slices"
	"time"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/wire"
)

// A Compaction is one pass of the cleaner, in three steps: PlanCompaction takes
// references under the caller's lock, Run scans without it, and Compact installs
// the result in each replica, which therefore go on sharing their bytes.
type Compaction struct {
	start, firstDirty, end int64
	epoch                  int32 // of the last offset, which identifies the history up to it
	now                    wire.Now
	deleteRetentionMs      int64
	segmentBytes           int64

	batches []*Batch // before Run, and what survives after it
	aborted []AbortedTxn
	// lastBatches holds the producers whose last batch must stay, even if empty.
	lastBatches map[int64]savedProducer

	// Removed counts the records that Run dropped.
	Removed int64
}

// cleanable returns the first dirty segment, the first that may not be compacted
// yet, and the time at which that one comes of age, if age is what it lacks.
func (l *Log) cleanable(cfg *config.Topic, nowMs int64) (dirty, uncleanable int, cleanableAt int64) {
	dirty, uncleanable = l.segmentAt(l.firstDirty), l.segmentAt(l.LastStableOffset())
	for i := dirty; i < uncleanable && cfg.MinCompactionLagMs > 0; i++ {
		if due := addMs(l.segments[i].largestTimestamp(), cfg.MinCompactionLagMs); due > nowMs {
			return dirty, i, due
		}
	}
	return dirty, max(dirty, uncleanable), never
}

// compactionDue returns when the log is next worth a look, and the segment before which a pass would end.
func (l *Log) compactionDue(cfg *config.Topic, nowMs int64) (due int64, uncleanable int) {
	if !Compacts(cfg) {
		return never, 0
	}
	dirty, uncleanable, due := l.cleanable(cfg, nowMs)
	var cleanBytes, dirtyBytes int64
	for i := range l.segments[:len(l.segments)-1] {
		if s := &l.segments[i]; i < dirty {
			cleanBytes += s.size
		} else if i < uncleanable {
			dirtyBytes += s.size
		}
	}
	if dirtyBytes == 0 {
		return due, uncleanable
	}
	if float64(dirtyBytes)/float64(cleanBytes+dirtyBytes) > cfg.MinCleanableDirtyRatio {
		return nowMs, uncleanable
	}
	for _, s := range l.segments[dirty : len(l.segments)-1] {
		if s.first > 0 {
			due = min(due, addMs(addMs(s.first, cfg.MaxCompactionLagMs), 1))
		}
	}
	return due, uncleanable
}

// NextCompaction returns when PlanCompaction may next find work, if the log and
// its high watermark stay as they are. That can be now.
func (l *Log) NextCompaction(cfg *config.Topic, now wire.Now) (time.Time, bool) {
	due, _ := l.compactionDue(cfg, now.UnixMilli())
	return deadline(due)
}

// PlanCompaction returns the pass that the log needs now, or nil.
func (l *Log) PlanCompaction(cfg *config.Topic, now wire.Now) *Compaction {
	due, uncleanable := l.compactionDue(cfg, now.UnixMilli())
	if due > now.UnixMilli() {
		return nil
	}
	end := l.segments[uncleanable].base
	c := &Compaction{
		start: l.start, firstDirty: l.firstDirty, end: end, epoch: l.EpochAt(end - 1), now: now,
		deleteRetentionMs: cfg.DeleteRetentionMs, segmentBytes: int64(cfg.SegmentBytes),
		batches:     slices.Collect(l.Batches(l.start, end)),
		aborted:     l.Aborted(l.start, end),
		lastBatches: make(map[int64]savedProducer, len(l.producers)),
	}
	for id, p := range l.producers {
		c.lastBatches[id] = savedProducer{p.producerState, p.window[0]}
	}
	return c
}

// Compact installs a pass that has run, and reports whether it could: the log
// must hold the history that the pass was planned on, whichever replica that was.
func (l *Log) Compact(c *Compaction) bool {
	if l.end < c.end || l.start >= c.end || l.firstDirty > c.end || l.EpochAt(c.end-1) != c.epoch {
		return false
	}
	from, to := l.search(c.start), l.search(c.end)
	entries := make([]entry, 0, from+len(c.batches)+len(l.entries)-to)
	entries = append(entries, l.entries[:from]...)
	for _, b := range c.batches {
		if b.LastOffset() >= l.start {
			l.arena.retain(b)
			entries = appendEntry(entries, b)
		}
	}
	for _, e := range l.entries[to:] {
		entries = appendEntry(entries, e.batch)
	}
	l.dropEntries(l.entries[from:to])
	l.entries, l.vacated, l.firstDirty = entries, 0, c.end
	l.revision = l.arena.nextRevision()
	l.groupSegments(c.end, c.segmentBytes)
	l.forgetCleanedAborts(c)
	l.account()
	return true
}

// groupSegments recounts the segments that begin before end. Like Kafka, it joins
// those that fitted in one segment before the pass.
func (l *Log) groupSegments(end, segmentBytes int64) {
	joined := l.segments[:1]
	for i := 1; i < len(l.segments); i++ {
		s, last := l.segments[i], &joined[len(joined)-1]
		if i+1 < len(l.segments) && l.segmentEnd(i) <= end && last.size+s.size <= segmentBytes {
			last.size, last.modified = last.size+s.size, s.modified
		} else {
			joined = append(joined, s)
		}
	}
	l.segments = joined
	for i := 0; i < len(l.segments) && l.segments[i].base < end; i++ {
		l.segments[i].recount(l.between(l.segments[i].base, l.segmentEnd(i)))
	}
}

// forgetCleanedAborts stops listing the aborted transactions whose markers the
// pass found without any data before them.
func (l *Log) forgetCleanedAborts(c *Compaction) {
	l.aborted = deleteFunc(l.aborted, func(t abortedTransaction) bool {
		if t.marker >= c.end || t.marker < c.start {
			return false
		}
		marker := l.between(t.marker, t.marker+1)
		return len(marker) == 0 || marker[0].batch.horizon != 0 || marker[0].batch.Header().Count == 0
	})
}
