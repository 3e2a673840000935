package log

import (
	"slices"
	"testing"
)

// fixtureOf gives two replicas the batches of a log, in one page.
func fixtureOf(t *testing.T, l *Log) *Fixture {
	page := make([]byte, 0, l.Size())
	var saved []DurableBatch
	for b := range l.Batches(0, never) {
		d := b.Export()
		page = append(page, d.Data...)
		d.Data = page[len(page)-len(d.Data):]
		saved = append(saved, d)
	}
	batches, err := RestoreBatches(page, saved)
	equal(t, "error", err, nil)
	fixed, err := NewFixture([]*Durable{new(l.Export()), new(l.Export())}, [][]*Batch{batches, batches})
	equal(t, "error", err, nil)
	return fixed
}

func TestNoChangeToALogReachesItsFixture(t *testing.T) {
	source := newFixture(t)
	source.produce(newDraft("a=1"), newDraft("b=2"), newDraft("c=3"), newDraft("d=4"))
	const whole = "0:a=1 1:b=2 2:c=3 3:d=4"
	fixed := fixtureOf(t, source.Log)
	for want, change := range map[string]func(*fixture){
		whole + " 4:e=5":    func(f *fixture) { f.produce(newDraft("e=5")) },
		"0:a=1 1:b=2 2:e=5": func(f *fixture) { f.Truncate(2); f.produce(newDraft("e=5")) },
		"1:b=2 2:c=3 3:d=4": func(f *fixture) { f.DeleteBefore(1) },
		"":                  func(f *fixture) { f.Close() },
		whole:               func(f *fixture) { f.arena.Repack(slices.Values([]*Log{f.Log})) },
	} {
		f := newFixture(t)
		logs := fixed.Logs(f.arena)
		f.Log = logs[0]
		atStart := f.arena.Pinned()
		change(f)
		equal(t, "the changed log", contents(t, f.Log), want)
		equal(t, "the other replica", contents(t, logs[1]), whole)
		equal(t, "a batch was copied", f.arena.live > 0, want == whole+" 4:e=5" || want == "0:a=1 1:b=2 2:e=5")

		added := New(f.arena)
		added.Follow(logs[1], logs[1].EndOffset(), f.cfg, f.now)
		for _, l := range append(logs, added) {
			l.Close()
		}
		equal(t, "memory after all is deleted", f.arena.Pinned(), int64(0))

		next := NewArena()
		equal(t, "the next arena's log", contents(t, fixed.Logs(next)[0]), whole)
		equal(t, "the next arena's memory", next.Pinned(), atStart)
	}
}
