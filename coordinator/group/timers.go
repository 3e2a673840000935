package group

import (
	"container/heap"
	"time"

	"github.com/kafsim/kafsim/wire"
)

// timer is one deadline. Its zero value is stopped.
type timer struct {
	at       time.Time
	sequence uint64
	position int // in the queue, plus one
	fire     func()
}

func (t *timer) running() bool { return t.position > 0 }

// timerQueue orders timers by deadline, then by when they were set.
type timerQueue struct {
	timers   []*timer
	sequence uint64
}

func (q *timerQueue) Len() int { return len(q.timers) }

func (q *timerQueue) Less(i, j int) bool {
	a, b := q.timers[i], q.timers[j]
	if a.at.Equal(b.at) {
		return a.sequence < b.sequence
	}
	return a.at.Before(b.at)
}

func (q *timerQueue) Swap(i, j int) {
	q.timers[i], q.timers[j] = q.timers[j], q.timers[i]
	q.timers[i].position, q.timers[j].position = i+1, j+1
}

func (q *timerQueue) Push(x any) {
	t := x.(*timer)
	q.timers = append(q.timers, t)
	t.position = len(q.timers)
}

func (q *timerQueue) Pop() any {
	last := len(q.timers) - 1
	t := q.timers[last]
	q.timers[last], t.position = nil, 0
	q.timers = q.timers[:last]
	return t
}

func (q *timerQueue) set(t *timer, at time.Time, fire func()) {
	q.sequence++
	t.at, t.sequence, t.fire = at, q.sequence, fire
	if t.running() {
		heap.Fix(q, t.position-1)
	} else {
		heap.Push(q, t)
	}
}

func (q *timerQueue) stop(t *timer) {
	if t.running() {
		heap.Remove(q, t.position-1)
	}
}

// NextDeadline returns when Tick must next run, if ever.
func (c *Coordinator) NextDeadline() (time.Time, bool) {
	if len(c.topics.uncheckedShards) > 0 {
		return c.now.Time, true
	}
	if c.timers.Len() == 0 {
		return time.Time{}, false
	}
	return c.timers.timers[0].at, true
}

// Tick fires the deadlines that are due, in order.
func (c *Coordinator) Tick(now wire.Now) {
	c.now = now
	if len(c.topics.uncheckedShards) > 0 {
		c.checkNextShard() // at least one, however little time is left
	}
	for c.timers.Len() > 0 && !c.timers.timers[0].at.After(now.Time) {
		heap.Pop(&c.timers).(*timer).fire()
		c.pacer().Charge(timerCost)
		if c.pacer().Exhausted() {
			return
		}
	}
}

// BeginJump announces that the clock is about to run on to end with no
// request from any client. Healthy members are taken to heartbeat throughout, and a deadline
// that arises for one of them on the way runs from end.
func (c *Coordinator) BeginJump(now wire.Now, end time.Time) {
	c.now, c.jumpEnd = now, end
	for _, id := range c.IDs() {
		c.pacer().Spend(groupCost)
		g := c.groups[id]
		if g == nil {
			continue
		}
		for _, m := range g.membersAndPending() {
			if m.session.running() && g.healthy(m) && m.session.at.Before(end.Add(m.sessionTimeout)) {
				g.renewSession(m)
			}
		}
	}
}

// EndJump ends the jump that BeginJump announced.
func (c *Coordinator) EndJump() { c.jumpEnd = time.Time{} }

func (g *group) healthy(m *member) bool {
	return m.conn != 0 && g.c.cluster.Healthy(m.conn, g.id, m.sessionTimeout)
}

// deadline returns the end of a period that starts now and in which the members must act.
func (g *group) deadline(period time.Duration, members ...*member) time.Time {
	if g.c.jumpEnd.After(g.c.now.Time) {
		for _, m := range members {
			if g.healthy(m) {
				return g.c.jumpEnd.Add(period)
			}
		}
	}
	return g.c.now.Add(period)
}
