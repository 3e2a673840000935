package core

import (
	"container/list"
	"time"

	"github.com/kafsim/kafsim/broker/internal/timers"
	"github.com/kafsim/kafsim/replication"
)

// A waiter is work that waits for partitions to change, up to a deadline: Kafka's DelayedOperation.
type waiter struct {
	timers.Timer
	try     func(expired bool) bool
	entries []watchEntry
	queued  bool // a try is to come in this step
}

type watchEntry struct {
	waiters *list.List
	element *list.Element
}

// watch holds a partition's waiters, oldest first, and its own deadline.
type watch struct {
	timers.Timer
	waiters list.List
}

// await calls try now and after each change to one of the partitions, until it
// returns true. At the timeout it calls try a last time, with expired set.
// It returns nil if there was no need to wait.
func (c *Core) await(partitions []*replication.Partition, timeout time.Duration, try func(expired bool) bool) *waiter {
	if try(timeout <= 0) || timeout <= 0 {
		return nil
	}
	w := &waiter{try: try, entries: make([]watchEntry, len(partitions))}
	for i, p := range partitions {
		waiters := &c.watch(p).waiters
		w.entries[i] = watchEntry{waiters, waiters.PushBack(w)}
	}
	w.Fire = func() {
		c.cancel(w)
		try(true)
	}
	c.timers.Set(&w.Timer, c.now.Add(timeout))
	return w
}

// after calls f when d, which is positive, has passed.
func (c *Core) after(d time.Duration, f func()) *waiter {
	return c.await(nil, d, func(expired bool) bool {
		if expired {
			f()
		}
		return expired
	})
}

// countdown returns a function whose nth call runs done.
func countdown(n int, done func()) func() {
	return func() {
		n--
		if n == 0 {
			done()
		}
	}
}

// cancel ends a wait, if there is one, without calling try.
func (c *Core) cancel(w *waiter) {
	if w == nil {
		return
	}
	for _, e := range w.entries {
		e.waiters.Remove(e.element)
	}
	w.entries = nil
	c.timers.Stop(&w.Timer)
}

func (c *Core) watch(p *replication.Partition) *watch {
	w := c.watches[p]
	if w == nil {
		w = &watch{}
		w.Fire = func() { p.Expire(c.now) }
		c.watches[p] = w
	}
	return w
}

// wake tries a changed partition's waiters and moves its deadline.
func (c *Core) wake(p *replication.Partition) {
	deadline := p.Deadline()
	if c.watches[p] == nil && deadline.IsZero() {
		return
	}
	watch := c.watch(p)
	c.timers.Set(&watch.Timer, deadline)
	// A try may end other waits, so the list is copied first.
	waiters := make([]*waiter, 0, 8)
	for e := watch.waiters.Front(); e != nil; e = e.Next() {
		waiters = append(waiters, e.Value.(*waiter))
	}
	for _, w := range waiters {
		switch {
		case len(w.entries) <= 1:
			c.retry(w)
		case !w.queued:
			// A try looks at all of its partitions, so one try is enough for all that change together.
			w.queued = true
			c.later(func() { c.retry(w) })
		}
	}
	if p.Deleted {
		delete(c.watches, p)
	}
}

// retry tries a waiter unless its wait has ended.
func (c *Core) retry(w *waiter) {
	w.queued = false
	if w.entries != nil && w.try(false) {
		c.cancel(w)
	}
}
