package log

import (
	"slices"
	"testing"
	"time"
)

const day = 24 * time.Hour

func TestRetentionByTimeFollowsTheClock(t *testing.T) {
	f := newFixture(t)
	f.cfg.SegmentMs = day.Milliseconds()
	f.produce(newDraft("old"))
	f.now = advanced(f.now, 2*day)
	f.produce(newDraft("new")) // with the same wall-clock timestamp
	next, _ := f.NextRetention(f.cfg)
	equal(t, "deadline", next, start.Add(7*day+time.Millisecond))
	f.Retain(f.cfg, advanced(start, 7*day))
	equal(t, "at the limit", contents(t, f.Log), "0:=old 1:=new")
	f.Retain(f.cfg, advanced(start, 8*day))
	equal(t, "past it", contents(t, f.Log), "1:=new")
	f.Retain(f.cfg, advanced(start, 10*day))
	_, pending := f.NextRetention(f.cfg)
	equal(t, "the active segment goes too", []any{f.StartOffset(), f.Size(), pending}, []any{int64(2), int64(0), false})
}

func TestRetentionBySizeKeepsAtLeastTheLimit(t *testing.T) {
	f := newFixture(t)
	d := newDraft("v")
	size := int64(len(d.bytes()))
	f.cfg.SegmentBytes, f.cfg.RetentionBytes, f.held = int32(2*size), 3*size, true
	f.produce(d, d, d, d, d, d, d, d)
	f.SetHighWatermark(3)
	f.Retain(f.cfg, f.now)
	equal(t, "below the high watermark only", f.StartOffset(), 2)
	f.SetHighWatermark(8)
	f.Retain(f.cfg, f.now)
	equal(t, "start", f.StartOffset(), 4)
}

func compacted(t testing.TB) *fixture {
	f := newFixture(t)
	f.cfg.CleanupPolicy, f.cfg.MinCleanableDirtyRatio = []string{"compact"}, 0
	return f
}

func (f *fixture) compact(followers ...*Log) bool {
	c := f.PlanCompaction(f.cfg, f.now)
	if c == nil {
		return false
	}
	c.Run()
	for _, l := range followers {
		l.Compact(c)
	}
	return f.Compact(c)
}

// pass writes one more record, in a segment of its own, and compacts up to it.
func (f *fixture) pass(record string) {
	f.t.Helper()
	f.produce(newDraft(record))
	f.roll()
	equal(f.t, "compacted", f.compact(), true)
}

func TestCompactionKeepsTheLastValueAndSparesTheActiveSegment(t *testing.T) {
	for codec := range int16(codecZstd + 1) {
		f := compacted(t)
		long := "a key of more than sixteen bytes"
		f.produce(newDraft("a=1", long+"=1", "b=1").with(codec), newDraft("a=2", long+"=2", long+"!=1"))
		equal(t, "compacts the active segment", f.compact(), false)
		f.roll()
		f.produce(newDraft("a=3"))
		follower := f.follower()
		f.compact(follower)
		equal(t, "log", contents(t, f.Log), "2:b=1 3:a=2 4:"+long+"=2 5:"+long+"!=1 6:a=3")
		equal(t, "shared", follower.entries[0].batch == f.entries[0].batch, true)
		equal(t, "compacts again", f.compact(), false)
	}
}

func TestCompactionGivesTheSameLogHoweverFewKeysItHolds(t *testing.T) {
	for maxKeys := 1; maxKeys <= 5; maxKeys++ {
		f := compacted(t)
		f.produce(newDraft("a=1", "b=1", "c=1"), newDraft("d=1", "a=2", "b=").with(int16(codecGzip)), newDraft("c=2", "d=2", "c=3"))
		f.roll()
		c := f.PlanCompaction(f.cfg, f.now)
		c.maxKeys = maxKeys
		if latest, _ := c.latestOffsets(0, new(scratch)); len(latest) != min(maxKeys, 4) {
			t.Errorf("it holds %d keys of %d", len(latest), maxKeys)
		}
		c.Run()
		f.Compact(c)
		equal(t, "log", []any{contents(t, f.Log), c.Removed}, []any{"4:a=2 5:b= 7:d=2 8:c=3", int64(5)})
	}
}

func TestTombstonesOutliveOnePassAndTheirHorizon(t *testing.T) {
	f := compacted(t)
	f.produce(newDraft("a=1"), newDraft("a=", "b=1").at(t0-5))
	f.now = advanced(f.now, 3*day)
	f.pass("x=1")
	equal(t, "timestamp", clientRead(t, f.entries[0].batch.Bytes(), nil)[0].Timestamp.UnixMilli(), t0-5)
	f.now = advanced(f.now, day-time.Millisecond)
	f.pass("x=2")
	equal(t, "before the horizon", contents(t, f.Log), "1:a= 2:b=1 4:x=2")
	f.now = advanced(f.now, time.Millisecond)
	f.pass("x=3")
	equal(t, "at the horizon", contents(t, f.Log), "2:b=1 5:x=3")
}

func TestCompactionWaitsForRatioAndLags(t *testing.T) {
	f := compacted(t)
	f.cfg.MinCleanableDirtyRatio, f.cfg.MinCompactionLagMs, f.cfg.MaxCompactionLagMs = 0.5, 1000, 5000
	next := func() time.Duration { at, _ := f.NextCompaction(f.cfg, f.now); return at.Sub(f.now.Time) }
	f.produce(newDraft("a=1"), newDraft("b=1"))
	f.roll()
	equal(t, "too young", []any{f.compact(), next()}, []any{false, time.Second})
	f.now = advanced(f.now, time.Second)
	equal(t, "of age", f.compact(), true)
	f.produce(newDraft("a=2"))
	f.roll()
	f.now = advanced(f.now, time.Second)
	equal(t, "too clean", []any{f.compact(), next()}, []any{false, 4001 * time.Millisecond})
	f.now = advanced(f.now, next())
	f.compact()
	equal(t, "forced", contents(t, f.Log), "1:b=1 2:a=2")
}

func counts(l *Log) (counts []int32) {
	for b := range l.Batches(0, l.EndOffset()) {
		counts = append(counts, b.Header().Count)
	}
	return counts
}

func TestCompactionKeepsAProducersLastBatch(t *testing.T) {
	f := compacted(t)
	f.produce(newDraft("a=1").by(7, 0, 0), newDraft("a=2").by(7, 0, 1))
	f.pass("a=3")
	equal(t, "records by batch", counts(f.Log), []int32{0, 1})
	f.Log = f.follower()
	equal(t, "retry on a new replica", f.produce(newDraft("a=2").by(7, 0, 1)).Duplicate, true)
}

func TestCompactionOfTransactions(t *testing.T) {
	f := compacted(t)
	f.produce(newDraft("a=committed").by(1, 0, 0).txn(), newDraft("a=aborted").by(2, 0, 0).txn())
	f.finish(1, 0, true)
	f.roll()
	equal(t, "compacts past the last stable offset", f.compact(), false)
	f.finish(2, 0, false)
	f.ExpireProducers(0, f.now)
	f.pass("x=1")
	equal(t, "aborted data goes first", counts(f.Log), []int32{1, 1, 1, 1})
	f.pass("x=2")
	equal(t, "aborted", f.Aborted(0, 9), nil)
	f.now = advanced(f.now, day)
	f.pass("x=3")
	equal(t, "then its marker", counts(f.Log), []int32{1, 1, 1})
	equal(t, "log", contents(t, f.Log), "0:a=committed 6:x=3")
}

func TestCompactionIsRefusedByAnotherHistory(t *testing.T) {
	f := compacted(t)
	f.produce(newDraft("a=1"), newDraft("a=2"))
	f.roll()
	c := f.PlanCompaction(f.cfg, f.now)
	f.Truncate(1)
	f.epoch++
	f.produce(newDraft("b=1"))
	c.Run()
	equal(t, "installed", f.Compact(c), false)
	equal(t, "log", len(slices.Collect(f.Batches(0, 2))), 2)
}

func TestJitterSpreadsRollsBelowSegmentMs(t *testing.T) {
	f := newFixture(t)
	f.cfg.SegmentMs, f.cfg.SegmentJitterMs = 100, 50
	for ms := range int64(3000) {
		f.produce(newDraft("a").at(start.UnixMilli() + ms))
	}
	var spans []int64
	for i := range len(f.segments) - 1 {
		spans = append(spans, f.segmentEnd(i)-f.segments[i].base)
	}
	if shortest, longest := slices.Min(spans), slices.Max(spans); shortest <= 50 || longest > 101 || longest-shortest < 25 {
		t.Errorf("segments span %v ms", spans)
	}
}

func TestCompactionInPartsGivesTheSameLogAndCopiesOneBatchAtATime(t *testing.T) {
	fill := func() *fixture {
		f := compacted(t)
		f.cfg.DeleteRetentionMs = 0
		f.produce(newDraft("a=1", "k=1"), newDraft("t=", "a=2"), newDraft("b=1", "l=1").by(1, 0, 0).txn(), newDraft("k=aborted").by(2, 0, 0).txn())
		f.finish(1, 0, true)
		f.finish(2, 0, false)
		f.produce(newDraft("b=2", "m=1").with(int16(codecGzip)), newDraft("a=3", "b=3"))
		f.roll()
		return f
	}
	for _, keys := range []int64{2, 100} {
		f, want := fill(), fill()
		whole := want.PlanCompaction(want.cfg, want.now)
		whole.LimitMemory(keys*bytesPerKey, never)
		whole.Run()
		want.Compact(whole)

		follower, c, parts := f.follower(), f.PlanCompaction(f.cfg, f.now), 0
		c.LimitMemory(keys*bytesPerKey, 1)
		for more := true; more; more = c.Resume(func() { f.arena.Repack(slices.Values([]*Log{f.Log, follower})) }) {
			c.Run()
			copies := slices.DeleteFunc(slices.Clone(c.batches), func(b *Batch) bool { return b.refs > 0 })
			equal(t, "at most one copy", len(copies) <= 1, true)
			equal(t, "installed", f.Compact(c) && follower.Compact(c), true)
			equal(t, "clean only at the end", f.DirtyBytes() == 0, c.Finished())
			parts++
		}
		equal(t, "in parts", parts >= 4 && c.Finished(), true)
		for _, l := range []*Log{f.Log, follower} {
			equal(t, "log", []any{contents(t, l), counts(l), l.Size(), c.Removed}, []any{contents(t, want.Log), counts(want.Log), want.Size(), whole.Removed})
		}
	}
}

func TestCompactionDoesNotResumeInALogThatWasCut(t *testing.T) {
	f := compacted(t)
	f.produce(newDraft("a=1", "k=1"), newDraft("a=2", "l=1"), newDraft("a=3"))
	f.roll()
	c := f.PlanCompaction(f.cfg, f.now)
	c.LimitMemory(1<<20, 1)
	c.Run()
	f.Compact(c)
	equal(t, "resumed", c.Resume(func() { f.Truncate(4) }), false)
}
