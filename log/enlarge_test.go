package log

import (
	"slices"
	"testing"
)

func TestALongListIsEnlargedAheadOfNeed(t *testing.T) {
	add := func(f *fixture) { f.produce(newDraft("k=v")) }
	for name, change := range map[string]func(*fixture){
		"append":         add,
		"delete":         func(f *fixture) { f.DeleteBefore(f.start + 100) },
		"delete further": func(f *fixture) { f.DeleteBefore(min(f.start+2*chunkSize, f.end)) },
		"truncate":       func(f *fixture) { f.Truncate(f.end - 1) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, pacer := newFixture(t), &interrupter{}
			f.arena.SetPacer(pacer)
			for !f.arena.HasCrowded() {
				add(f)
			}
			var want []entry
			pacer.act = func(int) { change(f); want = slices.Clone(f.entries) }
			f.arena.EnlargeCrowded()
			pacer.act = nil
			if pacer.pauses == 0 || !slices.Equal(f.entries, want) {
				t.Fatalf("after %d pauses there are %d entries, which are not the %d that the log had", pacer.pauses, len(f.entries), len(want))
			}
			if free := cap(f.entries) - len(f.entries); name == "append" && free < len(f.entries)/4 {
				t.Errorf("%d entries have room for %d more", len(f.entries), free)
			}
			requireEmptyArena(t, f.Log)
		})
	}
}
