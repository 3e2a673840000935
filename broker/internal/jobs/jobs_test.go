package jobs

import (
	"slices"
	"sync"
	"testing"
)

// host counts its steps, and keeps the panics.
type host struct {
	sync.Mutex
	*Scheduler
	running sync.WaitGroup
	steps   int
	panics  []any
}

func newHost() *host {
	h := &host{}
	h.Scheduler = New(h)
	return h
}

func (h *host) BeginStep() {
	h.Lock()
	h.steps++
	h.NewSlice()
}

func (h *host) EndStep()    { h.Unlock() }
func (h *host) Go(f func()) { h.running.Go(f) }

func (h *host) Protect(f func()) {
	defer func() {
		if value := recover(); value != nil {
			h.panics = append(h.panics, value)
		}
	}()
	f()
}

func (h *host) step(f func()) {
	h.BeginStep()
	defer h.EndStep()
	f()
}

func TestAJobTakesOneStepForEachSlice(t *testing.T) {
	for quarters, want := range map[int]int{3: 1, 4: 2, 41: 11} {
		h, done := newHost(), 0
		h.step(func() {
			h.NewQueue().Add(func() {
				for range quarters {
					done++
					h.Spend(Slice / 4)
				}
			})
			if done != min(quarters, 4) {
				t.Errorf("%d of %d quarters were done in the step that added the job", done, quarters)
			}
		})
		h.running.Wait()
		if h.steps != want || done != quarters {
			t.Errorf("%d of %d quarters took %d steps, want %d", done, quarters, h.steps, want)
		}
	}
}

func TestOnlyAJobIsSuspended(t *testing.T) {
	h := newHost()
	long := func() { h.Spend(10 * Slice) }
	h.step(func() {
		long()
		h.Run(func() { h.Atomically(long) }, nil)
		h.Stop()
		h.Run(long, nil)
		h.NewQueue().Add(long)
	})
	if h.steps != 1 {
		t.Errorf("%d steps", h.steps)
	}
}

func TestAQueueKeepsItsOrderThroughPausesAndPanics(t *testing.T) {
	h := newHost()
	q, release := h.NewQueue(), make(chan struct{})
	var order []string
	h.step(func() {
		q.Add(func() {
			h.Unlocked(func() { <-release; panic("injected") })
		})
	})
	h.step(func() {
		q.Add(func() { order = append(order, "second") })
		order = append(order, "bystander")
		h.Run(q.Wait, sync.OnceFunc(func() { close(release) }))
		order = append(order, "waiter")
	})
	h.running.Wait()
	if want := []string{"bystander", "second", "waiter"}; !slices.Equal(order, want) || len(h.panics) != 1 || q.Busy() {
		t.Errorf("got %q and panics %v, want %q and one", order, h.panics, want)
	}
}
