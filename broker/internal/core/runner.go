package core

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/inflight"
	"github.com/kafsim/kafsim/broker/internal/jobs"
	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/broker/internal/oauth"
	"github.com/kafsim/kafsim/broker/internal/panics"
	"github.com/kafsim/kafsim/broker/internal/sasl"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/coordinator/txn"
)

// Runner owns the lock, the clock and what outlives a reset. It is safe for concurrent use.
type Runner struct {
	// These do not change after NewRunner.
	opts      config.Options
	settings  *config.Store // as at the start
	users     *sasl.Users   // as at the start
	clusterID string        // as at the start
	apis      map[kmsg.Key]api
	clock     func() time.Time
	journal   journal.Journal

	validators map[string]oauth.Validator // by listener

	interceptor         atomic.Pointer[Interceptor]
	registryInterceptor atomic.Pointer[RegistryInterceptor]

	admit      func(bytes int) // set before the first client, or nil
	inProgress *inflight.Budget
	freed      chan struct{}

	background sync.WaitGroup // the jobs in queues, and the audit

	timerWaits atomic.Bool // the real timer has fired, and its goroutine does not have the lock yet

	mu          sync.Mutex
	core        *Core
	jobs        *jobs.Scheduler
	controller  *jobs.Queue
	source      *rand.PCG
	rand        *rand.Rand // draws from source
	listeners   []listener // only what they advertise changes
	producerIDs txn.ProducerIDs
	lastConn    int64
	requests    int64
	wakes       int64 // requests that were answered after a wait
	mostHeld    int64 // since freed last received a value
	closed      bool
	realTimer   *time.Timer // nil with a manual clock, and after Close
	realTimerAt time.Time
	faultUses   faultUses
	audits      []*KeptFindings
	unlogged    []journal.Event
	nextStep    chan struct{} // nil unless a Capture waits for it
}

// NewRunner starts a cluster from resolved options, with a port for each broker on the first
// listener, then for each on the next, and so on.
// With a nil clock it follows real time. With any other, deadlines fire only
// when a step finds that the clock has passed them, and no job is ever suspended.
func NewRunner(opts config.Options, settings *config.Store, ports []int, clock func() time.Time) *Runner {
	r := &Runner{
		opts:       opts,
		settings:   settings,
		users:      sasl.NewUsers(scramUsers(opts)),
		apis:       servedAPIs(settings.Release()),
		freed:      make(chan struct{}, 1),
		inProgress: inflight.New(maxInProgress),
		clock:      clock,
		source:     rand.NewPCG(uint64(opts.Seed), 0),
		listeners:  newListeners(settings, ports),
	}
	r.rand = rand.New(r.source)
	id := binary.BigEndian.AppendUint64(nil, r.rand.Uint64()>>1)
	r.clusterID = base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint64(id, r.rand.Uint64()))
	r.clusterID = cmp.Or(opts.ClusterID, r.clusterID) // made in any case, so that later random choices are the same
	r.jobs = &jobs.Scheduler{}
	if clock == nil {
		r.jobs = jobs.New(jobHost{r})
		r.clock = time.Now
		r.realTimer = time.AfterFunc(time.Hour, r.timerFired)
		r.realTimer.Stop()
	}
	r.controller = r.jobs.NewQueue()
	r.core = newCore(r)
	return r
}

// ClusterID returns the id at the start, unless a saved state gives another. It takes no lock.
func (r *Runner) ClusterID() string { return r.clusterID }

// Journal returns the recent events.
func (r *Runner) Journal() *journal.Journal { return &r.journal }

// Step runs f under the lock, after the deadlines that are due. When it returns,
// all that follows from f has happened. f must not block or keep the Core.
func (r *Runner) Step(f func(*Core)) {
	r.mu.Lock()
	defer r.unlock()
	r.beginStep()
	f(r.core)
	r.core.settle()
}

// beginStep gives the timers a slice, and the step's own work another.
func (r *Runner) beginStep() {
	r.announceStep()
	r.jobs.NewSlice()
	r.core.runUntil(r.clock().Add(r.core.now.Skew))
	r.jobs.NewSlice()
}

// Close closes all connections, refuses new ones and stops the real timer.
func (r *Runner) Close() {
	r.Step(func(c *Core) {
		r.closed = true
		r.jobs.Stop()
		c.cleaner.Stop()
		c.wakeGroupWatchers()
		c.closeAllConns()
		if r.realTimer != nil {
			r.realTimer.Stop()
			r.realTimer = nil
		}
	})
	r.background.Wait()
}

// Reset closes all connections and returns a new, empty Core in c's place. The caller is in the controller's queue.
func (c *Core) Reset() *Core {
	r := c.runner
	c.retire()
	r.core = newCore(r)
	r.core.emit(ResetEvent())
	return r.core
}

// ResetEvent is the first event after a reset.
func ResetEvent() journal.Event {
	return journal.Event{Kind: "reset", Cause: "requested", Message: "the cluster is back to its state at start"}
}

// retire precedes the replacement of a Core.
func (c *Core) retire() {
	c.cleaner.Stop()
	c.keepFindings()
	c.closeAllConns()
	c.runner.journal.Clear()
}

// Panics returns where the cluster's panics are reported.
func (r *Runner) Panics() panics.Reporter {
	return panics.Reporter{Log: r.opts.Logger, OnPanic: r.opts.OnPanic}
}

func (r *Runner) timerFired() {
	defer r.Panics().Recover("a timer")
	if r.timerWaits.Swap(true) {
		return // each goroutine that queued for the lock would fire a slice of timers ahead of the clients
	}
	r.mu.Lock()
	defer r.unlock()
	r.timerWaits.Store(false)
	r.realTimerAt = time.Time{} // before the step, so that the timer is set again even after a panic
	r.beginStep()
	r.core.settle()
}

func (r *Runner) unlock() {
	// A timer that is set too early is left alone: it costs one empty step, where moving it would cost every request.
	if next := r.core.timers.Next(); next != nil && r.realTimer != nil {
		if at := next.At().Add(-r.core.now.Skew); r.realTimerAt.IsZero() || at.Before(r.realTimerAt) {
			r.realTimerAt = at
			r.realTimer.Reset(time.Until(at))
		}
	}
	r.noteFreed()
	events := r.unlogged
	r.unlogged = nil
	r.mu.Unlock()
	for _, e := range events {
		r.opts.Logger.Log(e.Level, e.Message)
	}
}
