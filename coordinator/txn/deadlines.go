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
	switch {
	case t.state.preparing():
		return
	case t.state == ongoing:
		t.deadline = t.started.Add(t.timeout)
	default:
		t.deadline = t.updated.Add(time.Duration(c.cluster.Settings().TransactionalIDExpirationMs) * time.Millisecond)
	}
	heap.Push(&c.deadlines, t)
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
