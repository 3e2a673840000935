package log

import (
	"container/heap"
	"iter"
)

// Evict deletes the committed batches of logs, in the order of their arrival,
// until the arena pins at most target bytes or none is left.
func (a *Arena) Evict(logs iter.Seq[*Log], target int64) {
	var oldest logsByAge
	for l := range logs {
		if l.evictable() {
			oldest = append(oldest, l)
		}
	}
	heap.Init(&oldest)
	var last uint32
	// Going on while the batch is the same one makes its replicas agree.
	for len(oldest) > 0 && (a.Pinned() > target || oldest[0].entries[0].batch.serial == last) {
		l := oldest[0]
		b := l.entries[0].batch
		last = b.serial
		l.DeleteBefore(b.LastOffset() + 1)
		if l.evictable() {
			heap.Fix(&oldest, 0)
		} else {
			heap.Pop(&oldest)
		}
	}
}

func (l *Log) evictable() bool {
	return len(l.entries) > 0 && l.entries[0].batch.LastOffset() < l.highWatermark
}

// age counts the appends since the log's first batch, which stays right when the count wraps.
func (l *Log) age() uint32 { return l.arena.appends - l.entries[0].batch.serial }

type logsByAge []*Log

func (h logsByAge) Len() int           { return len(h) }
func (h logsByAge) Less(i, j int) bool { return h[i].age() > h[j].age() }
func (h logsByAge) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *logsByAge) Push(l any)        { *h = append(*h, l.(*Log)) }

func (h *logsByAge) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
