package core

import (
	"time"

	"github.com/kafsim/kafsim/broker/internal/statelog"
	"github.com/kafsim/kafsim/broker/internal/timers"
	"github.com/kafsim/kafsim/replication"
)

// coordinator is a state machine as the core runs it. Every kind is loaded, woken and drained by the code in this file.
type coordinator interface {
	statelog.Coordinator
	// nextDeadline is the earliest in the coordinator's own heap, or zero.
	nextDeadline() time.Time
	// tick fires the deadlines that are due.
	tick()
	// drain passes on the coordinator's events and records, and reports whether there were any.
	drain() bool
}

// coordinatorRuntime is a coordinator's one entry in the core's heap of deadlines.
type coordinatorRuntime struct {
	coordinator
	timer    timers.Timer
	flushing bool
}

// stateTopic is an internal topic with the coordinators that keep their state in it.
type stateTopic struct {
	*statelog.Topic
	runtimes []*coordinatorRuntime
}

func (c *Core) newStateTopic() *stateTopic {
	return &stateTopic{Topic: statelog.New(func(p *replication.Partition, timeout time.Duration, try func(bool) bool) {
		c.await([]*replication.Partition{p}, timeout, try)
	})}
}

func (c *Core) runCoordinator(t *stateTopic, machine coordinator) {
	r := &coordinatorRuntime{coordinator: machine}
	r.timer.Fire = func() {
		r.tick()
		c.flush(t)
	}
	t.Attach(machine)
	t.runtimes = append(t.runtimes, r)
}

// flush follows every call that may have changed one of a topic's coordinators.
func (c *Core) flush(t *stateTopic) {
	for _, r := range t.runtimes {
		if r.flushing {
			continue // a write that drain began has been replicated at once, and drainAll's loop goes on from there
		}
		c.drainAll(r)
	}
}

// drainAll ends in a defer, so that a panic does not stop the coordinator's writes and deadlines for good.
func (c *Core) drainAll(r *coordinatorRuntime) {
	r.flushing = true
	defer func() {
		r.flushing = false
		c.timers.Set(&r.timer, r.nextDeadline())
	}()
	for r.drain() {
	}
}

// stateTopic returns the state topic of that name, or nil.
func (c *Core) stateTopic(name string) *stateTopic {
	switch name {
	case offsetsTopic:
		return c.groups.log
	case transactionsTopic:
		return c.txns.log
	case shareStateTopic:
		return c.shares.log
	}
	return nil
}

// WatchStateLog has watcher told of all that a topic's coordinators are, just after them. The simulation checks loads by it.
func (c *Core) WatchStateLog(topic string, watcher statelog.Coordinator) {
	c.stateTopic(topic).Attach(watcher)
}

// coordinatorsPartitionChanged loads, unloads or updates the coordinators of a partition, if it has any.
func (c *Core) coordinatorsPartitionChanged(p *replication.Partition) {
	if t := c.stateTopic(p.Topic.Name); t != nil {
		t.Changed(p)
		c.flush(t)
	}
}
