package inflight

import "slices"

// A queue gives one waiter the turn at a time: the newest and the oldest alternately. So one that
// joins a long queue has one of the next two turns, and none waits for good.
type queue struct {
	current    chan struct{} // nil if nobody waits
	waiting    []chan struct{}
	oldestNext bool
}

// join returns a channel that closes when it is the caller's turn.
func (q *queue) join() chan struct{} {
	turn := make(chan struct{})
	q.waiting = append(q.waiting, turn)
	q.advance()
	return turn
}

// leave ends a turn, or the wait for it.
func (q *queue) leave(turn chan struct{}) {
	if q.current == turn {
		q.current = nil
	} else {
		q.waiting = slices.DeleteFunc(q.waiting, func(other chan struct{}) bool { return other == turn })
	}
	q.advance()
}

func (q *queue) advance() {
	if q.current != nil || len(q.waiting) == 0 {
		return
	}
	next := len(q.waiting) - 1
	if q.oldestNext {
		next = 0
	}
	q.current, q.oldestNext = q.waiting[next], !q.oldestNext
	q.waiting = slices.Delete(q.waiting, next, next+1)
	close(q.current)
}
