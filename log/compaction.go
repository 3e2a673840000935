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
	start, firstDirty, end int64 // firstDirty follows the rounds, and is never after the last
	epoch                  int32 // of the last offset, which identifies the history up to it
	now                    wire.Now
	deleteRetentionMs      int64
	segmentBytes           int64
	maxKeys                int
	maxCopied, copied      int64  // bytes of the batches that one call of Run rewrites
	installed              uint64 // the revision that an unfinished pass gave source
	source                 *Log

	round *keyRound // nil between two

	batches []*Batch // before Run, and those that are retained after it
	aborted []AbortedTxn
	// lastBatches holds the producers whose last batch must stay, even if empty.
	lastBatches map[int64]savedProducer

	// Removed counts the records that Run dropped.
	Removed int64
}

// cleanable returns the first dirty segment, the first that may not be compacted yet, and when
// min.compaction.lag.ms stops protecting that one, if that is the reason (LogCleanerManager.cleanableOffsets).
func (l *Log) cleanable(cfg *config.Topic, nowMs int64) (dirty, uncleanable int, cleanableAt int64) {
	dirty, uncleanable = l.segmentAt(l.firstDirty), l.segmentAt(l.LastStableOffset())
	for i := dirty; i < uncleanable && cfg.MinCompactionLagMs > 0; i++ {
		if due := addMs(l.segments[i].largestTimestamp(), cfg.MinCompactionLagMs); due > nowMs {
			return dirty, i, due
		}
	}
	return dirty, max(dirty, uncleanable), never
}

// compactionDue returns when the log may next need a pass, and the segment before which that would end. A pass is
// due above min.cleanable.dirty.ratio, or after max.compaction.lag.ms (LogCleanerManager).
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

// DirtyBytes returns the size of the batches that no pass has seen.
func (l *Log) DirtyBytes() int64 { return int64(l.BytesBetween(l.firstDirty, l.end)) }

// NextCompaction returns when PlanCompaction may next find work, if the log and
// its high watermark stay as they are. That can be now.
func (l *Log) NextCompaction(cfg *config.Topic, now wire.Now) (time.Time, bool) {
	due, _ := l.compactionDue(cfg, now.UnixMilli())
	return deadline(due)
}

// PlanCompaction returns the pass that the log needs now, or nil. It may give up the lock.
func (l *Log) PlanCompaction(cfg *config.Topic, now wire.Now) *Compaction {
	due, uncleanable := l.compactionDue(cfg, now.UnixMilli())
	if due > now.UnixMilli() {
		return nil
	}
	end := l.segments[uncleanable].base
	batches, whole := l.CollectBatches(l.start, end)
	if !whole || l.start >= end {
		return nil
	}
	c := &Compaction{
		start: l.start, firstDirty: l.firstDirty, end: end, epoch: l.EpochAt(end - 1), now: now,
		deleteRetentionMs: cfg.DeleteRetentionMs, segmentBytes: int64(cfg.SegmentBytes), maxKeys: maxCompactionKeys,
		maxCopied: never, source: l,
		batches:     batches,
		aborted:     l.Aborted(l.start, end),
		lastBatches: make(map[int64]savedProducer, len(l.producers)),
	}
	for id, p := range l.producers {
		c.lastBatches[id] = savedProducer{p.producerState, p.window[0]}
	}
	return c
}

// LimitMemory bounds the keys and the rewritten batches that the pass holds at a time. Run may then
// return before the pass is Finished: install that part with Compact, then Resume, and Run again.
func (c *Compaction) LimitMemory(keyBytes, copyBytes int64) {
	c.maxKeys, c.maxCopied = int(min(max(keyBytes/bytesPerKey, 1), maxCompactionKeys)), max(copyBytes, 1)
}

// Finished reports whether Run has done the whole pass.
func (c *Compaction) Finished() bool { return c.firstDirty == never }

// Resume prepares the next Run, and reports whether there is to be one: the log that the pass was
// planned on must have installed the last, and changed in no other way. It calls reclaim while
// the pass refers to no batch, so that those that were replaced can be freed. It may give up the lock.
func (c *Compaction) Resume(reclaim func()) bool {
	l, installed := c.source, c.installed
	c.batches, c.copied, c.installed = nil, 0, 0
	if installed == 0 {
		return false
	}
	reclaim()
	if l.revision != installed || l.start >= c.end {
		return false
	}
	c.start = l.start
	batches, whole := l.CollectBatches(c.start, c.end)
	c.batches = batches
	return whole && l.start == c.start
}

// Compact installs a pass that has run, and reports whether it could: the log must hold the history
// that the pass was planned on, whichever replica that was. It may give up the lock, and so
// builds a new list of entries beside the old one, which readers use until the two are swapped.
func (l *Log) Compact(c *Compaction) bool {
	if l.end < c.end || l.start >= c.end || l.firstDirty > c.end || l.EpochAt(c.end-1) != c.epoch {
		return false
	}
	revision, kept := l.revision, len(l.entries)-len(l.between(c.start, c.end))
	next := compactedLog{old: l, entries: allocate[entry](l.arena, len(c.batches)+kept), segments: map[int64]*segment{}}
	next.copy(l.start, c.start)
	for chunk := range slices.Chunk(c.batches, chunkSize) {
		for _, b := range chunk {
			if b.LastOffset() >= c.start {
				next.add(b)
			}
		}
		l.arena.paced().Spend(0)
	}
	next.copy(c.end, never)
	if l.revision != revision {
		l.arena.remove(next.entries)
		return false
	}
	l.arena.remove(l.entries)
	l.entries, l.vacated, l.revision = next.entries, 0, l.arena.nextRevision()
	joinBytes := int64(-1) // segments are joined at the end of the pass
	if c.Finished() {
		l.firstDirty, joinBytes = max(l.firstDirty, c.end), c.segmentBytes
	} else if l == c.source {
		c.installed = l.revision
	}
	l.dropFirst(l.search(l.start)) // the start may have moved meanwhile
	l.groupSegments(c.end, joinBytes, next.segments)
	l.forgetCleanedAborts(c)
	l.account()
	return true
}

// compactedLog is a log's entries as they will be after a pass.
type compactedLog struct {
	old      *Log
	entries  []entry
	segments map[int64]*segment // the new size and timestamps of each old segment, by its base
}

func (n *compactedLog) copy(from, upTo int64) {
	for chunk := range n.old.chunks(from, upTo) {
		for i := range chunk {
			n.add(chunk[i].batch)
		}
	}
}

func (n *compactedLog) add(b *Batch) {
	l := n.old
	if b.LastOffset() < l.start {
		return
	}
	l.arena.retain(b)
	l.arena.paced().Charge(2 * batchCost)
	n.entries = appendEntry(n.entries, b)
	base := l.segments[l.segmentAt(b.base)].base
	s := n.segments[base]
	if s == nil {
		s = new(newSegment(base))
		n.segments[base] = s
	}
	s.add(b)
}

// groupSegments gives the segments that begin before end their new sizes and timestamps.
// It joins those that fitted in one segment before the pass (Cleaner.groupSegmentsBySize).
func (l *Log) groupSegments(end, segmentBytes int64, compacted map[int64]*segment) {
	joined := l.segments[:0]
	var sizeBefore int64 // of the segments in the last group
	for i, s := range l.segments {
		if i > 0 && i+1 < len(l.segments) && l.segmentEnd(i) <= end && sizeBefore+s.size <= segmentBytes {
			sizeBefore += s.size
			joined[len(joined)-1].modified = s.modified
		} else {
			sizeBefore, joined = s.size, append(joined, s)
			if s.base < end {
				joined[len(joined)-1].recount(nil)
			}
		}
		if contents := compacted[s.base]; contents != nil && s.base < end {
			joined[len(joined)-1].join(contents)
		}
	}
	l.segments = joined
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
