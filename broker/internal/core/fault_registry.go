package core

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kafsim/kafsim/broker/internal/fault"
	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/broker/internal/timers"
	"github.com/kafsim/kafsim/config"
)

// The schema registry is served outside the core. It asks here which faults hit each request, and applies them itself.

// A RegistryInterceptor is an [Interceptor] for the registry's requests. It returns faults that hit only this one, and the
// function to tell of the answer's error_code, which is 0 for success and -1 for none.
type RegistryInterceptor func(fault.RegistryRequest) (own []config.Fault, answered func(code int))

// InterceptRegistry sets the interceptor, which outlives a reset. Nil removes it.
func (r *Runner) InterceptRegistry(i RegistryInterceptor) { r.registryInterceptor.Store(&i) }

// RegistryHit is what faults do to one request to the registry.
type RegistryHit struct {
	// Failure, if not nil, drops, hangs or fails the request. Only its spec and its id may be read.
	Failure *fault.Fault
	// Answered is nil without an interceptor.
	Answered func(code int)

	runner *Runner
	held   *heldRequest
}

// heldRequest is a request to the registry that a delay or a hang holds.
type heldRequest struct {
	by       *fault.Fault
	timer    timers.Timer
	released chan struct{}
}

// HitRegistry counts and reports the faults that hit a request. Wait must follow.
func (r *Runner) HitRegistry(req fault.RegistryRequest) RegistryHit {
	hit := RegistryHit{runner: r}
	var own []config.Fault
	if i := r.registryInterceptor.Load(); i != nil && *i != nil {
		own, hit.Answered = (*i)(req)
	}
	r.Step(func(c *Core) {
		for _, spec := range own {
			if f, err := c.AddFault(spec); err == nil {
				defer c.faults.Remove(f.ID) // not RemoveFault, which would end its delay
			}
		}
		hits := c.faults.HitRegistry(req)
		c.emitRegistryHit(req, hits.Failure)
		c.emitRegistryHit(req, hits.Delay)
		hit.Failure = hits.Failure
		switch {
		case r.closed:
		case hits.Failure != nil && hits.Failure.Action == fault.Hang:
			hit.held = c.holdRequest(hits.Failure)
		case hits.Delay != nil:
			hit.held = c.holdRequest(hits.Delay)
		}
	})
	return hit
}

// Holds reports whether Wait has anything to wait for.
func (h RegistryHit) Holds() bool { return h.held != nil }

// Wait returns when the request's delay or hang is over, or ctx has ended.
func (h RegistryHit) Wait(ctx context.Context) {
	if h.held == nil {
		return
	}
	select {
	case <-h.held.released:
	case <-ctx.Done():
		h.runner.Step(func(c *Core) { c.releaseRequests(func(held *heldRequest) bool { return held == h.held }) })
	}
}

func (c *Core) holdRequest(f *fault.Fault) *heldRequest {
	held := &heldRequest{by: f, released: make(chan struct{})}
	c.faults.held = append(c.faults.held, held)
	if f.Action == fault.Delay {
		held.timer.Fire = func() { c.releaseRequests(func(other *heldRequest) bool { return other == held }) }
		c.timers.Set(&held.timer, c.now.Add(time.Duration(f.Delay)))
	}
	return held
}

func (c *Core) releaseRequests(chosen func(*heldRequest) bool) {
	c.faults.held = slices.DeleteFunc(c.faults.held, func(held *heldRequest) bool {
		if !chosen(held) {
			return false
		}
		c.timers.Stop(&held.timer)
		close(held.released)
		return true
	})
}

func (c *Core) emitRegistryHit(req fault.RegistryRequest, f *fault.Fault) {
	if f == nil {
		return
	}
	if f.Hits == 1 {
		c.runner.faultUses.note(f)
	}
	c.emit(journal.Event{
		Kind: "fault-hit", Cause: f.Action, Client: req.Client,
		Message: fmt.Sprintf("fault %d (%s) hits %q from client %q at the schema registry", f.ID, f, req.Route, req.Client),
	})
}
