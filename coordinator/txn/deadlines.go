package txn

import (
	"container/heap"
	"time"
)

const notInHeap = -1

// schedule gives t the deadline of its state: the timeout of an open
// transaction, the expiry of an idle id, and none while markers are written.
func (c *Coordinator) schedule(t *transaction) {
	c.unschedule(t)
	settings := c.cluster.Settings()
	switch {
	case t.state.preparing():
		return
	case t.state == ongoing:
		t.deadline = nextSweep(t.started.Add(t.timeout), settings.TransactionAbortIntervalMs)
	default:
		expiry := t.updated.Add(time.Duration(settings.TransactionalIDExpirationMs) * time.Millisecond)
		t.deadline = nextSweep(expiry, settings.TransactionRemoveIntervalMs)
	}
	heap.Push(&c.deadlines, t)
}

// nextSweep returns when a task that TransactionCoordinator runs at an interval finds what became due. With no interval, that is at once.
func nextSweep(due time.Time, intervalMs int32) time.Time {
	interval := time.Duration(intervalMs) * time.Millisecond
	return due.Add(interval - due.Sub(due.Truncate(interval))) // Truncate alone would drop the monotonic clock
}

func (c *Coordinator) unschedule(t *transaction) {
	if t.heapIndex != notInHeap {
		heap.Remove(&c.deadlines, t.heapIndex)
	}
}

// deadlineHeap orders transactions by deadline, and equal deadlines by id.
type deadlineHeap []*transaction

func (h deadlineHeap) Len() int { return len(h) }

func (h deadlineHeap) Less(i, j int) bool {
	if h[i].deadline.Equal(h[j].deadline) {
		return h[i].id < h[j].id
	}
	return h[i].deadline.Before(h[j].deadline)
}

func (h deadlineHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].heapIndex, h[j].heapIndex = i, j
}

func (h *deadlineHeap) Push(x any) {
	t := x.(*transaction)
	t.heapIndex = len(*h)
	*h = append(*h, t)
}

func (h *deadlineHeap) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	(*h)[last] = nil
	*h = (*h)[:last]
	t.heapIndex = notInHeap
	return t
}
