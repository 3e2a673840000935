// Package agent carries out a plan on one cluster, and traces the cluster's requests.
package agent

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/explore/internal/disturb"
	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/internal/search"
	"github.com/kafsim/kafsim/config"
)

const (
	maxRequests = 100_000
	maxEvents   = 10_000
)

// Agent is attached to a cluster from [Attach] to [Agent.Finish].
type Agent struct {
	cluster *broker.Cluster
	plan    search.Plan
	brokers int
	// findings is the plan's audit, and errors one that is always made.
	findings, errors func() broker.Audit
	// ctx ends with the run, or when the cluster closes.
	ctx        context.Context
	stop       context.CancelFunc
	background sync.WaitGroup
	alone      sync.Mutex // held by a disturbance that takes brokers away
	fired      chan struct{}

	// mu is taken under the cluster's lock, so nothing that holds it may use the cluster.
	mu       sync.Mutex
	finished bool
	trace    search.Trace
	traced   int // requests, each counted once for each of its parts
	matcher  *search.Matcher
	ledger   search.Ledger
	shapes   shapes
	core     *core.Core
	spans    []*span
	members  map[member]presence
	// writing counts the Produce requests that have no outcome yet.
	writing int
	refused bool
}

// span is the time for which a disturbance was in force. Its end is zero while it is.
type span struct {
	*disturb.Disturbance
	from, to time.Time
}

// Attach starts to follow a cluster, which has a name if the command has started it.
func Attach(cluster *broker.Cluster, name string, plan search.Plan) (a *Agent, err error) {
	a = &Agent{
		cluster: cluster, plan: plan, brokers: len(cluster.Addrs()), fired: make(chan struct{}, 1), members: map[member]presence{},
		trace: search.Trace{Version: search.Version, Cluster: name}, matcher: search.NewMatcher(plan.Steps, disturb.Kinds(), name),
	}
	if plan.Audit != nil {
		a.findings, err = cluster.AuditAcrossResets(broker.AuditOptions(*plan.Audit))
		if err != nil {
			return nil, err
		}
	}
	a.errors, _ = cluster.AuditAcrossResets(broker.AuditOptions{Ignore: []string{"key-moved"}}) // fails only for an unknown rule
	a.ctx, a.stop = context.WithCancel(context.Background())
	a.background.Go(a.followEvents)
	core.RunnerOf(cluster).Intercept(a.intercept)
	core.RunnerOf(cluster).InterceptRegistry(a.interceptRegistry)
	return a, nil
}

func (a *Agent) followEvents() {
	defer a.stop()
	events, _ := a.cluster.Events(a.ctx, broker.EventOptions{Follow: true}) // fails only for an unknown kind
	for e := range events {
		a.mu.Lock()
		if e.Level != "debug" && len(a.trace.Events) < maxEvents {
			a.trace.Events = append(a.trace.Events, search.Event{At: e.Time, Message: e.Message})
		}
		a.mu.Unlock()
	}
}

// Fired receives a value when a step fires.
func (a *Agent) Fired() <-chan struct{} { return a.fired }

// Contacted reports whether any client has sent a request.
func (a *Agent) Contacted() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.traced > 0
}

// fire holds a request while its step's disturbance begins. The caller has counted the disturbance in background.
func (a *Agent) fire(seen *core.Intercepted, x *exchange, part search.Part) {
	step := a.plan.Steps[x.step]
	d := x.span.Disturbance
	released := make(chan []config.Fault, 1)
	var once sync.Once
	scene := &disturb.Scene{
		Cluster: a.cluster, Done: a.ctx, Request: *x.request, Part: part, For: d.Length(step), Error: step.Error, Answered: x.answered,
		OneAddress: a.plan.OneAddress,
		Release:    func(faults ...config.Fault) { once.Do(func() { released <- faults }) },
	}
	go func() {
		defer a.background.Done()
		defer core.RunnerOf(a.cluster).Panics().Recover("a disturbance")
		defer scene.Release()
		if d.Alone {
			a.alone.Lock()
			defer a.alone.Unlock()
		}
		err := d.Apply(scene)
		a.mu.Lock()
		defer a.mu.Unlock()
		x.span.to = time.Now()
		if err != nil {
			a.trace.Firings[x.firing].Failure = err.Error()
		}
	}()
	select {
	case a.fired <- struct{}{}:
	default:
	}
	select {
	case seen.Faults = <-released:
	case <-a.ctx.Done(): // a disturbance may be waiting for Close, which waits for this connection
	}
}

// Partial returns the trace so far. It has no losses, since a retry may yet come.
func (a *Agent) Partial() search.Trace {
	a.mu.Lock()
	defer a.mu.Unlock()
	t := a.trace
	copies := make(map[*search.Request]*search.Request, len(t.Requests))
	copyOf := func(r *search.Request) *search.Request {
		if copies[r] == nil {
			copies[r] = new(*r)
		}
		return copies[r]
	}
	t.Requests, t.Firings, t.Shapes = slices.Clone(t.Requests), slices.Clone(t.Firings), a.shapes.list
	for i, r := range t.Requests {
		t.Requests[i] = copyOf(r)
	}
	for i, f := range t.Firings {
		t.Firings[i].Request = copyOf(f.Request)
	}
	a.ledger.Close(&t)
	t.Losses = nil
	return t
}

// Finish heals the cluster, stops following it and returns the trace.
func (a *Agent) Finish() search.Trace {
	a.awaitLastWrites()
	a.mu.Lock()
	a.finished = true
	a.mu.Unlock()
	a.stop()
	a.background.Wait()
	a.awaitLastWrites()
	core.RunnerOf(a.cluster).Intercept(nil)
	core.RunnerOf(a.cluster).InterceptRegistry(nil)
	t, errors := a.Partial(), a.errors().Findings
	if a.findings != nil {
		for _, f := range a.findings().Findings {
			if f.Severity == "error" || a.plan.Audit.Strict {
				t.Findings = append(t.Findings, search.Finding{Rule: f.Rule, Message: f.Message, Fix: f.Fix})
			}
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.ledger.Close(&t)
	for _, f := range errors {
		if f.Severity != "error" || len(a.spans) == 0 || f.Time.Before(a.spans[0].from) {
			continue
		}
		t.Hints = append(t.Hints, search.Finding{Rule: f.Rule, Message: f.Message, Fix: f.Fix})
		if s := a.spanAt(f.Time); f.Rule == "acked-write-lost" && s != nil && s.Alone && !s.LosesWrites {
			t.Losses = append(t.Losses, search.Loss{Client: f.ClientID, Topic: f.Topic, Acknowledged: f.Message})
		}
	}
	return t
}

// awaitLastWrites gives the retry of a refused write, which a client may have sent just before it ended, the time to be stored.
func (a *Agent) awaitLastWrites() {
	const pause, most = 5 * time.Millisecond, 40
	for i := range most {
		a.mu.Lock()
		settled := !a.refused || i > 0 && a.writing == 0
		a.mu.Unlock()
		if settled {
			return
		}
		time.Sleep(pause)
	}
}

func (a *Agent) spanAt(t time.Time) *span {
	for _, s := range a.spans {
		if !t.Before(s.from) && (s.to.IsZero() || !t.After(s.to)) {
			return s
		}
	}
	return nil
}
