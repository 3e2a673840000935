package timers

import (
	"slices"
	"testing"
	"time"
)

func TestTimersFireByDeadlineThenByOrderOfSetting(t *testing.T) {
	var h Heap
	var fired []string
	timer := func(name string, second int64) *Timer {
		tm := &Timer{Fire: func() { fired = append(fired, name) }}
		h.Set(tm, time.Unix(second, 0))
		return tm
	}
	timer("tie-1", 5)
	moved, stopped := timer("moved", 1), timer("stopped", 2)
	timer("tie-2", 5)
	timer("first", 3)
	h.Set(moved, time.Unix(9, 0))
	h.Stop(stopped)
	h.Stop(stopped)
	for tm := h.Next(); tm != nil; tm = h.Next() {
		h.Stop(tm)
		tm.Fire()
	}
	if want := []string{"first", "tie-1", "tie-2", "moved"}; !slices.Equal(fired, want) {
		t.Errorf("fired %v, want %v", fired, want)
	}
}
