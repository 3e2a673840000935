package log

import (
	"math/bits"
	"sort"

	"github.com/kafsim/kafsim/config"
)

// A segment is a run of a replica's entries. Nothing is stored by segment, but
// Kafka reads, deletes and compacts by segment, and clients can tell.
// Times are milliseconds on the cluster's clock.
type segment struct {
	base int64
	size int64
	// The timestamp of the first batch, and the greatest of any. Negative if they have no timestamp.
	first, newest     int64
	created, modified int64
	index             index
}

func newSegment(base int64) segment {
	return segment{base: base, first: noTimestamp, newest: noTimestamp}
}

func (s *segment) add(b *Batch) {
	clusterTimestamp := b.clusterTimestamp()
	if s.size == 0 {
		s.first = clusterTimestamp
	}
	s.index.add(len(b.data), clusterTimestamp > s.newest)
	s.newest = max(s.newest, clusterTimestamp)
	s.size += int64(len(b.data))
}

// join adds the batches of the segment that follows.
func (s *segment) join(next *segment) {
	if s.size == 0 {
		s.first = next.first
	}
	s.newest = max(s.newest, next.newest)
	s.size += next.size
}

// recount derives the segment's size and timestamps from the entries that it now holds.
func (s *segment) recount(entries []entry) {
	s.size, s.first, s.newest = 0, noTimestamp, noTimestamp
	s.index = index{MaxBytes: s.index.MaxBytes, Interval: s.index.Interval}
	for i := range entries {
		s.add(entries[i].batch)
	}
}

// largestTimestamp returns the time from which retention and compaction count the segment's age: its greatest
// timestamp, or without any its last write (LogSegment.largestTimestamp).
func (s *segment) largestTimestamp() int64 {
	if s.newest >= 0 {
		return s.newest
	}
	return s.modified
}

// SegmentStarts returns the first offset of each segment last written by a time, in ms on the cluster's clock.
func (l *Log) SegmentStarts(writtenBy int64) []int64 {
	var starts []int64
	for _, s := range l.segments {
		if s.modified > writtenBy {
			break
		}
		starts = append(starts, max(s.base, l.StartOffset()))
	}
	return starts
}

func (l *Log) active() *segment { return &l.segments[len(l.segments)-1] }

// segmentAt returns the index of the segment that holds offset.
func (l *Log) segmentAt(offset int64) int {
	return max(sort.Search(len(l.segments), func(i int) bool { return l.segments[i].base > offset })-1, 0)
}

// segmentEnd returns the offset after segment i.
func (l *Log) segmentEnd(i int) int64 {
	if i+1 < len(l.segments) {
		return l.segments[i+1].base
	}
	return l.end
}

// rollFor starts a new segment if b does not belong in the active one (LogSegment.shouldRoll). Age is measured
// between the records' timestamps where they have any.
func (l *Log) rollFor(b *Batch, cfg *config.Topic, nowMs int64) {
	s := l.active()
	if s.size == 0 {
		s.created, s.index = nowMs, newIndex(cfg)
		return
	}
	waited := nowMs - s.created
	if s.first >= 0 {
		waited = b.clusterTimestamp() - s.first
	}
	if s.size+int64(len(b.data)) > int64(cfg.SegmentBytes) || waited > cfg.SegmentMs-l.jitter(cfg) || s.index.full() {
		l.roll()
		l.active().created, l.active().index = nowMs, newIndex(cfg)
	}
}

// jitter returns by how much the active segment rolls before segment.ms. Kafka draws that at
// random. Here it is a hash of the first batch's place in the order of arrival, so that a run repeats.
func (l *Log) jitter(cfg *config.Topic) int64 {
	if cfg.SegmentJitterMs <= 0 {
		return 0
	}
	entries := l.between(l.active().base, l.end)
	if len(entries) == 0 {
		return 0
	}
	const goldenRatio = 0x9e3779b97f4a7c15
	jitter, _ := bits.Mul64(uint64(entries[0].batch.serial)*goldenRatio, uint64(min(cfg.SegmentJitterMs, cfg.SegmentMs)))
	return int64(jitter)
}

// RollAbove starts a new segment if the active one holds more than size bytes.
func (l *Log) RollAbove(size int64) {
	if l.active().size > size {
		l.roll()
	}
}

func (l *Log) roll() {
	l.segments = append(l.segments, newSegment(l.end))
	l.takeSnapshot()
}

// truncateSegments makes the segments end at offset. The entries are still whole.
func (l *Log) truncateSegments(offset int64) {
	i := l.segmentAt(offset)
	s := &l.segments[i]
	size := s.size - int64(l.BytesBetween(offset, l.segmentEnd(i)))
	s.recount(l.between(s.base, offset))
	s.size = size // with the deleted records that recount cannot see
	l.segments = l.segments[:i+1]
}
