package log

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// modelRecord is what the model knows of an offset. Markers have no key.
type modelRecord struct {
	key, value string
	producer   int64
	aborted    bool
}

// TestAgainstAModel runs random operations on a leader and its follower. Whatever
// is removed, each key's last committed value must stay readable, and nothing
// that was aborted may be read.
func TestAgainstAModel(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		f := compacted(t)
		f.cfg.SegmentBytes = 400
		follower := f.follower()
		var model []modelRecord
		sequences, open := map[int64]int32{}, map[int64][]int{}
		finish := func(id int64, commit bool) {
			f.finish(id, 0, commit)
			for _, offset := range open[id] {
				model[offset].aborted = !commit
			}
			model, open[id] = append(model, modelRecord{}), nil
		}
		producers := rapid.Int64Range(0, 2)
		r.Repeat(map[string]func(*rapid.T){
			"produce": func(r *rapid.T) {
				id := producers.Draw(r, "producer")
				var texts []string
				for _, key := range rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 1, 3).Draw(r, "keys") {
					texts, open[id] = append(texts, fmt.Sprint(key, "=", len(model))), append(open[id], len(model))
					model = append(model, modelRecord{key: key, value: fmt.Sprint(len(model)), producer: id})
				}
				f.produce(newDraft(texts...).by(id, 0, sequences[id]).txn())
				sequences[id] += int32(len(texts))
			},
			"finish":  func(r *rapid.T) { finish(producers.Draw(r, "producer"), rapid.Bool().Draw(r, "commit")) },
			"compact": func(*rapid.T) { f.compact(follower) },
			"advance": func(*rapid.T) { f.now = advanced(f.now, 25*time.Hour) },
			"follow":  func(*rapid.T) { f.catchUp(follower) },
			"restart": func(*rapid.T) { follower.Restart() },
			"repack":  func(*rapid.T) { f.arena.Repack(slices.Values([]*Log{f.Log, follower})) },
			"delete":  func(r *rapid.T) { f.DeleteBefore(rapid.Int64Range(0, f.LastStableOffset()/2).Draw(r, "offset")) },
			"truncate": func(r *rapid.T) {
				follower.Truncate(max(follower.firstDirty, follower.EndOffset()-rapid.Int64Range(0, 5).Draw(r, "count")))
			},
		})
		for id := range int64(3) {
			finish(id, false)
		}
		f.catchUp(follower)
		for _, l := range []*Log{f.Log, follower} {
			checkAgainst(r, model, l, strings.Fields(contents(t, l)))
			l.Close()
		}
		f.arena.retire()
		if f.arena.Pinned() != 0 || f.arena.live != 0 {
			r.Fatalf("closed logs pin %+v", f.arena)
		}
	})
}

func checkAgainst(r *rapid.T, model []modelRecord, l *Log, read []string) {
	if l.EndOffset() != int64(len(model)) || l.LastStableOffset() != l.EndOffset() {
		r.Fatalf("end %d and last stable offset %d, want %d", l.EndOffset(), l.LastStableOffset(), len(model))
	}
	committed, last := map[string]bool{}, map[string]string{}
	for offset := l.StartOffset(); offset < l.EndOffset(); offset++ {
		if m := model[offset]; m.key != "" && !m.aborted {
			last[m.key] = fmt.Sprintf("%d:%s=%s", offset, m.key, m.value)
			committed[last[m.key]] = true
		}
	}
	for _, record := range read {
		if !committed[record] {
			r.Fatalf("read %s, which was not committed", record)
		}
	}
	for _, record := range last {
		if !slices.Contains(read, record) {
			r.Fatalf("%s is missing from %v", record, read)
		}
	}
}
