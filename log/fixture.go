package log

import (
	"errors"
	"math"
	"slices"
)

// A Fixture is the saved logs of a partition's replicas, which any number of arenas can start
// from at no cost for each batch. They share its batches and its lists of them, and never write
// to either: a log copies its list when it appends, and an arena copies a slab's counts when it changes one.
type Fixture struct {
	logs  []fixedLog
	bytes int64 // of the slabs, and of the Batch values
}

type fixedLog struct {
	saved      *Durable
	entries    []entry // with no spare capacity
	lastSerial uint32
}

// NewFixture takes what [Restore] takes, for each replica. The batches come from
// [RestoreBatches], and are for this fixture alone.
func NewFixture(replicas []*Durable, batches [][]*Batch) (*Fixture, error) {
	f := &Fixture{logs: make([]fixedLog, len(replicas))}
	for i, d := range replicas {
		if err := d.check(batches[i]); err != nil {
			return nil, err
		}
		if err := f.hold(batches[i]); err != nil {
			return nil, err
		}
		if i > 0 && d.Newest == replicas[i-1].Newest && slices.Equal(batches[i], batches[i-1]) {
			f.logs[i] = f.logs[i-1]
		} else {
			f.logs[i].entries, f.logs[i].lastSerial = d.entriesOf(batches[i])
		}
		f.logs[i].saved = d
	}
	return f, nil
}

// hold counts one more log of the fixture that has the batches.
func (f *Fixture) hold(batches []*Batch) error {
	for _, b := range batches {
		slab := b.slab
		if b.refs == 0 {
			switch len(slab.fixedRefs) {
			case 0:
				f.bytes += int64(len(slab.buf))
			case math.MaxInt16:
				return errors.New("a page has too many batches")
			}
			f.bytes += batchOverhead
			slab.fixedRefs = append(slab.fixedRefs, 0)
			b.refs = int16(len(slab.fixedRefs))
		}
		slab.fixedRefs[b.refs-1]++
	}
	return nil
}

// Logs returns a new log for each replica. An arena may be given to it once.
func (f *Fixture) Logs(arena *Arena) []*Log {
	arena.other += f.bytes
	logs := make([]*Log, len(f.logs))
	for i, l := range f.logs {
		logs[i] = l.saved.restore(arena, l.entries, l.lastSerial)
	}
	return logs
}

func (b *Batch) fixed() bool { return b.slab != nil && b.slab.fixedRefs != nil }

// countFixed is retain or drop for a batch of a fixture. One that no log holds stops
// counting against the memory limit, like any other, although the fixture keeps it.
func (a *Arena) countFixed(b *Batch, change int16) {
	refs := a.fixedRefs[b.slab]
	if refs == nil {
		if a.fixedRefs == nil {
			a.fixedRefs = map[*Slab][]int16{}
		}
		refs = slices.Clone(b.slab.fixedRefs)
		a.fixedRefs[b.slab] = refs
	}
	before := refs[b.refs-1]
	refs[b.refs-1] += change
	if before == 0 || before+change == 0 {
		a.other += int64(change) * (batchOverhead + int64(len(b.data)))
	}
}
