package core

import (
	"errors"
	"time"

	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// Work that grows with the data, the partitions, the groups or a request runs as a job, which
// gives up the lock between slices (see package jobs). There are two ways to run one:
//
//   - Whatever changes brokers, topics or settings goes through the controller's queue, one at a
//     time, like the events of Kafka's QuorumController. So such a job can rely on those staying
//     as it found them, and others see it partly applied, as Kafka's brokers do a large change.
//   - Whatever only reads runs on its caller's goroutine, beside any other. A long answer
//     is then not of one instant.

// Estimated costs.
const (
	// ItemCost is for describing one partition, or for one item of a request's list.
	ItemCost = 250 * time.Nanosecond
	// GroupCost is for describing a group or a transaction, apart from its members and partitions.
	GroupCost   = 3 * time.Microsecond
	timerCost   = 2 * time.Microsecond
	eventCost   = 3 * time.Microsecond
	changeCost  = time.Microsecond // for the hooks of a changed partition
	settingCost = 500 * time.Nanosecond
	// loadCost is for each byte of its log that a new coordinator replays.
	loadCost = 50 * time.Nanosecond
)

var errPanicked = errors.New("this exposed a bug in kafsim, which its log shows")

// jobHost is the Runner as its scheduler uses it. A job's goroutine must leave
// these calls with the lock in a known state, so they recover from a panic.
type jobHost struct{ *Runner }

func (h jobHost) BeginStep() {
	h.mu.Lock()
	h.Protect(h.beginStep)
}

func (h jobHost) EndStep() {
	h.Protect(func() {
		defer h.unlock()
		h.core.settle()
	})
}

func (h jobHost) Go(f func()) { h.background.Go(f) }

func (h jobHost) Protect(f func()) {
	defer h.Panics().Recover("background work")
	f()
}

// Run is Step for an f that may call Spend, and so take several steps. If a reset comes between
// them, f goes on with the Core that it was given.
func (r *Runner) Run(f func(*Core)) {
	r.Step(func(c *Core) { r.jobs.Run(func() { f(c) }, nil) })
}

// Control runs f in the controller's queue, and returns its error once all that follows from it has happened.
func (r *Runner) Control(f func(*Core) error) error {
	err, done := errPanicked, make(chan struct{})
	r.Step(func(*Core) {
		r.controller.Add(func() {
			defer close(done)
			err = f(r.core)
		})
	})
	<-done
	r.Run((*Core).fireOverdue) // followers with a long backlog catch up by timer
	return err
}

// Spend counts the calling job's work, and may suspend it. Outside a job it only counts.
func (c *Core) Spend(cost time.Duration) { c.jobs.Spend(cost) }

// Unlocked suspends the calling job while it runs f, which must not touch the core.
func (c *Core) Unlocked(f func()) { c.jobs.Unlocked(f) }

// inController queues a change that no caller waits for. A reset drops it.
func (c *Core) inController(f func()) {
	c.runner.controller.Add(func() {
		if !c.replaced() {
			f()
		}
	})
}

func (c *Core) replaced() bool { return c.runner.core != c }

// inController has a handler run in the controller's queue, as Kafka's brokers forward these requests to the controller.
func (a api) inController() api {
	serve := a.serve
	a.serve = func(c *Core, call *Call) {
		c.runner.controller.Add(func() {
			if call.conn.call != call {
				return // its client has gone, or a reset has closed the connection
			}
			panicked := true
			defer func() {
				if panicked {
					c.closeConn(call.conn)
				}
			}()
			serve(c, call)
			panicked = false
		})
	}
	return a
}

// inSlices lets a handler be suspended where it calls Spend or Unlocked.
func (a api) inSlices() api {
	serve := a.serve
	a.serve = func(c *Core, call *Call) {
		if call.waited { // its broker has thawed, and this is not its connection's goroutine
			serve(c, call)
			return
		}
		c.jobs.Run(func() { serve(c, call) }, nil)
	}
	return a
}

// clusterPacer is the scheduler as package replication uses it.
type clusterPacer struct{ core *Core }

func (p clusterPacer) Spend(cost time.Duration) wire.Now {
	p.core.jobs.Spend(cost)
	return p.core.now
}

// Emitted counts in advance what settle will do with an event.
func (p clusterPacer) Emitted(e replication.Event) {
	cost := eventCost
	if election, ok := e.(replication.LeaderChanged); ok && election.To != replication.NoLeader && IsInternal(election.Partition.Topic.Name) {
		cost += time.Duration(election.Partition.LeaderLog().Size()) * loadCost
	}
	p.core.jobs.Charge(cost)
}

const maxLockedItems = 10_000

// Allocate makes a slice, without the lock if it is large: the allocation may have to help the garbage collector first.
func Allocate[T any](c *Core, n int) (s []T) {
	if n <= maxLockedItems {
		return make([]T, n)
	}
	c.Unlocked(func() { s = make([]T, n) })
	return s
}

// Visited counts in advance a coordinator's unloading, pausing or resuming, which visits each of its groups.
func (p clusterPacer) Visited(partition *replication.Partition) {
	if l := partition.LeaderLog(); l != nil && IsInternal(partition.Topic.Name) {
		p.core.jobs.Charge(time.Duration(l.Size()) * loadCost / 4)
	}
}
