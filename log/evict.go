package log

import (
	"container/heap"
	"iter"
	"time"
)

// evictCost is for one log's turn: DeleteBefore, and the heap.
const evictCost = 400 * time.Nanosecond

// Evict deletes the committed batches of logs, in the order of their arrival,
// until the arena pins at most target bytes or none is left. It may give up the lock.
func (a *Arena) Evict(logs iter.Seq[*Log], target int64) {
	a.EvictAndReport(logs, target, func(*Log, int64) {})
}

// EvictAndReport is Evict, and calls evicted each time that it has moved a log's start up from an offset.
func (a *Arena) EvictAndReport(logs iter.Seq[*Log], target int64, evicted func(l *Log, from int64)) {
	oldest := &logsByAge{arena: a}
	for l := range logs {
		if l.evictable() {
			heap.Push(oldest, agedLog{l, l.entries[0].batch.serial})
		}
		a.paced().Spend(3 * batchCost)
	}
	for oldest.Len() > 0 && a.Pinned() > target {
		// The replicas of a batch go together, so that they agree whenever the lock is given up.
		for serial := oldest.logs[0].serial; oldest.Len() > 0 && oldest.logs[0].serial == serial; {
			l := oldest.logs[0].Log
			if l.evictable() && l.entries[0].batch.serial == serial {
				from := l.start
				l.DeleteBefore(l.entries[0].batch.LastOffset() + 1)
				evicted(l, from)
			}
			if l.evictable() {
				oldest.logs[0].serial = l.entries[0].batch.serial
				heap.Fix(oldest, 0)
			} else {
				heap.Pop(oldest)
			}
			a.paced().Charge(evictCost)
		}
		a.paced().Spend(0)
	}
}

func (l *Log) evictable() bool {
	return len(l.entries) > 0 && l.entries[0].batch.LastOffset() < l.highWatermark
}

// agedLog has the serial of a log's first batch as it was when last seen, so that a change to the log cannot break the heap.
type agedLog struct {
	*Log
	serial uint32
}

type logsByAge struct {
	arena *Arena
	logs  []agedLog
}

// age counts the appends since a log's first batch, which stays right when the count wraps.
func (h *logsByAge) age(i int) uint32 { return h.arena.appends - h.logs[i].serial }

func (h *logsByAge) Len() int           { return len(h.logs) }
func (h *logsByAge) Less(i, j int) bool { return h.age(i) > h.age(j) }
func (h *logsByAge) Swap(i, j int)      { h.logs[i], h.logs[j] = h.logs[j], h.logs[i] }
func (h *logsByAge) Push(l any)         { h.logs = append(h.logs, l.(agedLog)) }

func (h *logsByAge) Pop() any {
	last := h.logs[len(h.logs)-1]
	h.logs = h.logs[:len(h.logs)-1]
	return last
}
