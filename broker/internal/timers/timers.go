// Package timers keeps deadlines in one heap. It has no clock: the owner asks what is due.
package timers

import (
	"container/heap"
	"time"
)

// Timer is one deadline. Embed it, give it a Fire, and pass it to Heap.Set.
type Timer struct {
	Fire func()

	at    time.Time
	order uint64 // breaks ties, so that runs repeat
	slot  int    // 1 + its index in the heap; 0 when not set
}

// At returns the deadline, or zero if the timer is not set.
func (t *Timer) At() time.Time { return t.at }

// Heap holds the timers that are set. The zero value is empty.
type Heap struct {
	timers queue
	sets   uint64
}

// Set moves a timer to a deadline. The zero time stops it.
func (h *Heap) Set(t *Timer, at time.Time) {
	if at.Equal(t.at) {
		return
	}
	h.sets++
	t.at, t.order = at, h.sets
	switch {
	case at.IsZero():
		heap.Remove(&h.timers, t.slot-1)
	case t.slot == 0:
		heap.Push(&h.timers, t)
	default:
		heap.Fix(&h.timers, t.slot-1)
	}
}

// Stop unsets a timer.
func (h *Heap) Stop(t *Timer) { h.Set(t, time.Time{}) }

// Next returns the timer that is due first, or nil.
func (h *Heap) Next() *Timer {
	if len(h.timers) == 0 {
		return nil
	}
	return h.timers[0]
}

type queue []*Timer

func (q queue) Len() int { return len(q) }

func (q queue) Less(i, j int) bool {
	if c := q[i].at.Compare(q[j].at); c != 0 {
		return c < 0
	}
	return q[i].order < q[j].order
}

func (q queue) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].slot, q[j].slot = i+1, j+1
}

func (q *queue) Push(x any) {
	t := x.(*Timer)
	*q = append(*q, t)
	t.slot = len(*q)
}

func (q *queue) Pop() any {
	last := len(*q) - 1
	t := (*q)[last]
	(*q)[last], t.slot = nil, 0
	*q = (*q)[:last]
	return t
}
