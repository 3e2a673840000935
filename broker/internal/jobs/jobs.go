// Package jobs lets long work share the core's lock. A job is ordinary code that
// declares its cost as it goes, with Spend. When a step has cost one Slice, the job
// is suspended there: the step ends, others take the lock, and a later step resumes it.
//
// Invariants:
//   - A job that costs less than a slice is never suspended by Spend, so it is atomic.
//   - Outside a job, nothing is suspended. So a function that calls Spend can be called
//     from anywhere, and only its callers in jobs must expect the state to change.
//   - Costs are estimates written in the code, not clock readings, so that where a
//     job is suspended does not depend on the machine.
package jobs

import (
	"runtime"
	"time"
)

// Slice is the estimated work after which a step ends.
const Slice = 4 * time.Millisecond

// Host owns the lock.
type Host interface {
	// BeginStep takes the lock, and EndStep passes on what the step changed and releases it.
	BeginStep()
	EndStep()
	// Go starts a goroutine that the host waits for when it closes.
	Go(func())
	// Protect calls f, and reports its panic, if any.
	Protect(f func())
}

// Scheduler runs jobs. The host's lock guards it. The zero value has no host: it runs
// each job to its end on the caller's goroutine, which is what a simulation needs.
type Scheduler struct {
	host    Host
	stopped bool
	spent   time.Duration
	current *job // the one that has the lock, if it may be suspended
}

type job struct {
	// starter is set during a queued job's first slice, which runs inside the step that added it.
	starter chan struct{}
	onPause func()
}

// New returns a scheduler that suspends jobs.
func New(host Host) *Scheduler { return &Scheduler{host: host} }

// Stop makes all jobs run to their ends from now on, with no new goroutine.
func (s *Scheduler) Stop() { s.stopped = true }

func (s *Scheduler) suspends() bool { return s.host != nil && !s.stopped }

// NewSlice forgets what has been spent. The host calls it in each step.
func (s *Scheduler) NewSlice() { s.spent = 0 }

// Exhausted reports whether the step should end as soon as it can.
func (s *Scheduler) Exhausted() bool { return s.spent >= Slice && s.suspends() }

// Charge counts work at a point where the caller cannot be suspended.
func (s *Scheduler) Charge(cost time.Duration) { s.spent += cost }

// Spend counts work, and suspends the calling job if the slice is used up.
func (s *Scheduler) Spend(cost time.Duration) {
	s.spent += cost
	if s.spent >= Slice {
		s.Unlocked(runtime.Gosched) // or this goroutine would win the lock back before a waiter has woken
	}
}

// Unlocked suspends the calling job while it runs f without the lock. Outside a job, f runs under the lock.
func (s *Scheduler) Unlocked(f func()) {
	j := s.current
	if j == nil || !s.suspends() {
		f()
		return
	}
	s.leave(j)
	defer func() {
		s.host.BeginStep()
		s.current = j
	}()
	if j.onPause != nil {
		j.onPause()
	}
	f()
}

// Await suspends the calling job until done closes. Outside a job it returns at once.
func (s *Scheduler) Await(done <-chan struct{}) {
	if s.current != nil && s.suspends() {
		s.Unlocked(func() { <-done })
	}
}

func (s *Scheduler) leave(j *job) {
	s.current = nil
	if starter := j.starter; starter != nil {
		j.starter = nil
		close(starter)
	} else {
		s.host.EndStep()
	}
}

// Run runs f as a job on this goroutine, which must be the one that began the step.
// onPause, if not nil, runs without the lock each time that f is suspended.
func (s *Scheduler) Run(f, onPause func()) { s.as(&job{onPause: onPause}, f) }

// Atomically runs f, which is not suspended even if a job calls this.
func (s *Scheduler) Atomically(f func()) { s.as(nil, f) }

func (s *Scheduler) as(j *job, f func()) {
	outer := s.current
	s.current = j
	defer func() { s.current = outer }()
	f()
}

// Queue runs jobs one at a time, in order.
type Queue struct {
	scheduler *Scheduler
	waiting   []func()
	busy      bool
}

// NewQueue returns an empty queue.
func (s *Scheduler) NewQueue() *Queue { return &Queue{scheduler: s} }

// Busy reports whether a job is unfinished.
func (q *Queue) Busy() bool { return q.busy }

// Add queues a job. In an idle queue it starts at once, and Add returns when it has ended or is first suspended.
func (q *Queue) Add(f func()) {
	q.waiting = append(q.waiting, f)
	if q.busy {
		return
	}
	q.busy = true
	s := q.scheduler
	if !s.suspends() {
		defer func() { q.busy = false }()
		for len(q.waiting) > 0 {
			q.next()()
		}
		return
	}
	starter := make(chan struct{})
	s.Atomically(func() {
		s.host.Go(func() { q.work(&job{starter: starter}) })
		<-starter
	})
}

func (q *Queue) next() func() {
	f := q.waiting[0]
	q.waiting[0], q.waiting = nil, q.waiting[1:]
	return f
}

func (q *Queue) work(j *job) {
	s := q.scheduler
	s.current = j
	for {
		s.host.Protect(q.next())
		if len(q.waiting) == 0 {
			break
		}
		s.Unlocked(runtime.Gosched) // the next job sees the effects of this one
	}
	q.busy = false
	s.leave(j)
}

// Wait suspends the calling job until those now in the queue have ended. Outside a job it does nothing.
func (q *Queue) Wait() {
	if s := q.scheduler; q.busy && s.current != nil && s.suspends() {
		done := make(chan struct{})
		q.Add(func() { close(done) })
		s.Await(done)
	}
}
