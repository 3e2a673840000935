package log

import (
	"bytes"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/kafsim/kafsim/testdata/heap"
)

func TestReadSlicesAsKafkaDoes(t *testing.T) {
	f := newFixture(t)
	d := newDraft("a", "b")
	size := len(d.bytes())
	f.cfg.SegmentBytes = int32(3 * size)
	f.produce(d, d, d, d, d)
	for name, c := range map[string]struct {
		offset, upTo int64
		maxBytes     int
		atLeastOne   bool
		n            int
		next         int64
	}{
		"from inside a batch to the segment's end": {3, 10, 1 << 20, false, 2 * size, 6},
		"up to the high watermark":                 {0, 4, 1 << 20, false, 2 * size, 4},
		"ends mid-batch":                           {0, 10, size + 5, false, size + 5, 2},
		"one batch regardless":                     {6, 10, 0, true, size, 8},
		"first batch too big":                      {6, 10, size - 1, false, 0, 6},
		"above the high watermark":                 {8, 4, 1 << 20, true, 0, 8},
		"at the end":                               {10, 10, 1 << 20, true, 0, 10},
	} {
		chunks, n, next := f.Read(nil, c.offset, c.upTo, c.maxBytes, c.atLeastOne)
		equal(t, name, []int64{int64(len(bytes.Join(chunks, nil))), int64(n), next}, []int64{int64(c.n), int64(c.n), c.next})
	}
	equal(t, "bytes between", f.BytesBetween(3, 8), 3*size)
}

func TestEpochs(t *testing.T) {
	f := newFixture(t)
	for _, f.epoch = range []int32{2, 2, 5} {
		f.produce(newDraft("v"))
	}
	f.BeginEpoch(6)
	f.BeginEpoch(8)
	for asked, want := range map[int32][2]int64{-1: {-1, -1}, 1: {1, 0}, 2: {2, 2}, 4: {2, 2}, 6: {5, 3}, 8: {8, 3}, 9: {-1, -1}} {
		if epoch, end := f.EndOfEpoch(asked); [2]int64{int64(epoch), end} != want {
			t.Errorf("epoch %d: got %d and %d, want %v", asked, epoch, end, want)
		}
	}
	equal(t, "on a follower", f.follower().LatestEpoch(), 5)
	f.Truncate(7)
	equal(t, "after truncating nothing", f.LatestEpoch(), 5)
	f.DeleteBefore(1)
	equal(t, "epochs at", []int32{f.EpochAt(0), f.EpochAt(1), f.EpochAt(2)}, []int32{-1, 2, 5})
	f.Truncate(0)
	equal(t, "after truncating below the start", []int64{f.StartOffset(), f.EndOffset(), int64(f.LatestEpoch())}, []int64{0, 0, -1})
}

func TestLookUpByTimestamp(t *testing.T) {
	f := newFixture(t)
	_, found := f.OffsetOfMaxTimestamp()
	equal(t, "found in an empty log", found, false)
	d := newDraft("a", "b", "c").at(100).with(int16(codecZstd))
	d.records[1].TimestampDelta64, d.records[2].TimestampDelta64 = 400, 400
	f.epoch = 3
	f.produce(d, newDraft("d").at(200), newDraft("e").at(300))
	at := func(timestamp int64) Position { p, _ := f.OffsetAt(timestamp); return p }
	newest := func() Position { p, _ := f.OffsetOfMaxTimestamp(); return p }
	equal(t, "positions", []Position{at(0), at(101), at(501), newest()}, []Position{{0, 100, 3}, {1, 500, 3}, {}, {1, 500, 3}})
	f.DeleteBefore(2)
	equal(t, "inside the first batch", at(0), Position{2, 500, 3})
	f.DeleteBefore(3)
	equal(t, "after the newest went", []Position{at(201), at(301), newest()}, []Position{{4, 300, 3}, {}, {1, 500, 3}})
	f.roll()
	f.produce(newDraft("f").at(50), newDraft("g").at(60))
	f.DeleteBefore(5)
	equal(t, "after its segment went", newest(), Position{6, 60, 3})
}

func TestFollowerBehindTheStartBeginsAnew(t *testing.T) {
	f := newFixture(t)
	f.produce(newDraft("a"))
	follower := f.follower()
	f.produce(newDraft("b"), newDraft("c", "d"))
	f.DeleteBefore(3)
	f.catchUp(follower)
	equal(t, "follower", contents(t, follower), "3:=d")
}

func TestReplicasShareBytesAndCloseFreesThem(t *testing.T) {
	f := newFixture(t)
	d := newDraft(strings.Repeat("x", 16<<10))
	for range 1000 {
		f.produce(d)
	}
	replicas := []*Log{f.Log, f.follower(), f.follower()}
	if pinned, stored := f.arena.Pinned(), f.Size(); pinned < stored || pinned > stored*12/10 {
		t.Errorf("three replicas of %d bytes pin %d", stored, pinned)
	}
	for _, l := range replicas {
		l.Close()
	}
	equal(t, "pinned", f.arena.Pinned(), 0)
}

func TestPinnedIsRealMemoryForTinyBatches(t *testing.T) {
	if heap.RanAlone(t) {
		return
	}
	before := heap.Live()
	f := newFixture(t)
	for id := range int64(30_000) {
		f.produce(one(id/3, 0, int32(id%3)))
	}
	follower := f.follower()
	if used, pinned := heap.Live()-before, f.arena.Pinned(); pinned < used*9/10 || pinned > used*11/10 {
		t.Errorf("the arena counts %d bytes and the heap grew by %d", pinned, used)
	}
	runtime.KeepAlive(follower)
}

func TestLeaderEpochsCountAsPinned(t *testing.T) {
	calm, stormy := newFixture(t), newFixture(t)
	for epoch := range int32(101) {
		stormy.epoch = epoch
		calm.produce(newDraft("v"))
		stormy.produce(newDraft("v"))
	}
	equal(t, "bytes for 100 elections", stormy.arena.Pinned()-calm.arena.Pinned(), 1600)
}

func TestOnlyUnstoredReservationsAreReused(t *testing.T) {
	f := newFixture(t)
	f.produce(one(1, 0, 0))
	used := f.arena.filling.used
	f.produce(one(1, 0, 0))
	equal(t, "used after a duplicate", f.arena.filling.used, used)
	f.produce(newDraft("w").by(1, 0, 1))
	equal(t, "log", contents(t, f.Log), "0:=v 1:=w")
}

func TestRepackFreesSlabsThatFewSurvivorsPin(t *testing.T) {
	kept := newFixture(t)
	dropped := &fixture{Log: New(kept.arena), t: t, cfg: kept.cfg, now: start}
	bulk := newDraft(strings.Repeat("x", 10_000))
	for range 200 {
		kept.produce(newDraft("small"))
		dropped.produce(bulk)
	}
	follower, want := kept.follower(), contents(t, kept.Log)
	dropped.Close()
	equal(t, "fragmented", kept.arena.Fragmented(), true)
	kept.arena.Repack(slices.Values([]*Log{kept.Log, follower}))
	if pinned := kept.arena.Pinned(); pinned > 200_000 || kept.arena.Fragmented() {
		t.Errorf("%d bytes stay pinned for %d", pinned, kept.Size())
	}
	equal(t, "contents", contents(t, follower), want)
	equal(t, "still shared", follower.entries[7].batch == kept.entries[7].batch, true)
}
