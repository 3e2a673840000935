package log

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

// interrupter is a Pacer that lets a test act at each point where the lock may be given up.
type interrupter struct {
	noPacer
	pauses int
	act    func(pause int)
}

func (i *interrupter) Spend(time.Duration) {
	if act := i.act; act != nil {
		i.act = nil // what it calls is not interrupted
		i.pauses++
		act(i.pauses)
		i.act = act
	}
}

// manyBatches fills a compacted log with one record in each batch, of which the later half survives.
func manyBatches(t *testing.T, pacer Pacer) (f *fixture, add func()) {
	const keys = 3 * chunkSize
	f = newFixture(t)
	f.cfg.CleanupPolicy, f.cfg.SegmentBytes = []string{"compact"}, 100_000
	f.arena.SetPacer(pacer)
	add = func() { f.produce(newDraft(fmt.Sprintf("%d=%d", f.end%keys, f.end))) }
	for range 2 * keys {
		add()
	}
	return f, add
}

func offsetsOf(l *Log) (offsets []int64) {
	for b := range l.Batches(l.start, l.end) {
		offsets = append(offsets, b.base)
	}
	return offsets
}

func requireEmptyArena(t *testing.T, logs ...*Log) {
	t.Helper()
	a := logs[0].arena
	for _, l := range logs {
		l.Close()
	}
	a.ReleaseRemoved()
	a.retire()
	equal(t, "bytes pinned by no log", a.Pinned(), 0)
}

func TestACompactionAllowsForChangesWhileItIsPaused(t *testing.T) {
	for name, change := range map[string]func(f *fixture, add func()){
		"append":   func(_ *fixture, add func()) { add() },
		"delete":   func(f *fixture, _ func()) { f.DeleteBefore(f.start + 1500) },
		"repack":   func(f *fixture, _ func()) { f.arena.Repack(slices.Values([]*Log{f.Log})) },
		"truncate": func(f *fixture, _ func()) { f.Truncate(f.end - 1) },
	} {
		t.Run(name, func(t *testing.T) {
			pacer := &interrupter{}
			f, add := manyBatches(t, pacer)
			want, addToWant := manyBatches(t, noPacer{})
			pass, wantPass := f.PlanCompaction(f.cfg, f.now), want.PlanCompaction(f.cfg, f.now)
			pass.Run()
			wantPass.Run()
			pacer.act = func(int) { change(f, add) }
			installed := f.Compact(pass)
			pacer.act = nil
			equal(t, "installed", installed, name != "truncate")
			if pacer.pauses < 3 {
				t.Fatalf("%d pauses", pacer.pauses)
			}
			if installed {
				want.Compact(wantPass)
			}
			for range pacer.pauses {
				change(want, addToWant)
			}
			if !slices.Equal(offsetsOf(f.Log), offsetsOf(want.Log)) {
				t.Error("the log differs from one that was changed after its compaction")
			}
			equal(t, "bytes", f.BytesBetween(f.start, f.end), want.BytesBetween(want.start, want.end))
			if name != "delete" { // which leaves deleted records in a segment's size
				equal(t, "size", f.Size(), int64(f.BytesBetween(f.start, f.end)))
			}
			requireEmptyArena(t, f.Log)
		})
	}
}

func TestRepackingKeepsReplicasSharedAndLittleMemoryTwice(t *testing.T) {
	const batches, size = 3200, 20_000
	pacer := &interrupter{}
	f := newFixture(t)
	f.arena.SetPacer(pacer)
	others := []*Log{f.follower()}
	gone := &fixture{Log: New(f.arena), t: t, cfg: f.cfg, now: f.now}
	value := "k=" + string(make([]byte, size))
	for range batches {
		f.produce(newDraft(value))
		gone.produce(newDraft(value))
	}
	// A second partition keeps each slab alive while the first is walked.
	second := &fixture{Log: New(f.arena), t: t, cfg: f.cfg, now: f.now}
	for b := range gone.Batches(0, gone.end) {
		if b.base%8 == 0 {
			h := b.Header()
			second.add(b, &h, f.cfg, 0)
		}
	}
	gone.Close()
	f.catchUp(others[0])
	before := f.arena.Pinned()
	last, peak := f.arena.live, before
	pacer.act = func(int) { peak = max(peak, f.arena.Pinned()) }
	f.arena.RepackPartitions(slices.Values([][]*Log{{f.Log, others[0]}, {second.Log}}))
	if after := f.arena.Pinned(); after > last*5/4 || peak > before+minRoundBytes+2*maxSlabSize || pacer.pauses < batches*size/(2*windowBytes) {
		t.Errorf("%d live bytes pinned %d, then at most %d, then %d, in %d pauses", last, before, peak, after, pacer.pauses)
	}
	if !slices.Equal(slices.Collect(f.Batches(0, f.end)), slices.Collect(others[0].Batches(0, f.end))) {
		t.Error("the replicas no longer share their batches")
	}
	pacer.act = nil
	requireEmptyArena(t, f.Log, others[0], second.Log)
}

func TestADeletedCompressedBatchIsSearchedLater(t *testing.T) {
	for _, released := range []bool{false, true} {
		f := newFixture(t)
		f.arena.SetPacer(noPacer{})
		f.cfg.CompressionType = "gzip"
		now := f.now.Wall()
		data := Build([]Record{{Timestamp: now}, {Timestamp: now + 9}, {Timestamp: now + 1}}, NoProducer(), f.now).Bytes()
		b, _ := Validate(data, f.cfg, f.now, nil)
		_, _ = f.tryBatch(b)
		f.produce(newDraft("later").at(now))
		f.DeleteBefore(3)
		equal(t, "work is left", f.arena.HasRemoved(), true)
		if released {
			f.arena.ReleaseRemoved()
			equal(t, "the batch is held", f.deletedBatch != nil, false)
		}
		position, _ := f.OffsetOfMaxTimestamp()
		equal(t, "position", position, Position{Offset: 1, Timestamp: now + 9})
	}
}
