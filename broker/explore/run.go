package explore

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/explore/internal/agent"
	"github.com/kafsim/kafsim/broker/internal/search"
	"github.com/kafsim/kafsim/config"
)

// Test runs the thing that is explored once, on a cluster of its own, and returns its exit status. It must
// return soon after ctx ends. An error says that it could not be run, and ends a search.
type Test func(ctx context.Context, run *Run) (status int, err error)

// Run is one run of a [Test].
type Run struct {
	Plan Plan
	// Output takes what the test prints. It is safe for concurrent use.
	Output io.Writer
	// Name, if the test sets it, stands for it in explanations.
	Name string

	traces []search.Trace

	mu     sync.Mutex // for a look at the fields below while the test runs
	agents []*agent.Agent
	stops  []func()
	dir    string // for the clusters of other processes
}

// Start starts a cluster with the plan's seed and puts it under the plan. It is closed when the test returns.
func (r *Run) Start(opts config.Options) (*broker.Cluster, error) {
	opts.Seed = r.Plan.Seed
	cluster, err := broker.Start(opts)
	if err != nil {
		return nil, err
	}
	detach, err := r.Attach(cluster)
	if err != nil {
		cluster.Close()
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stops = append(r.stops, func() {
		detach()
		cluster.Close()
	})
	return cluster, nil
}

// runTest runs a test, and then takes the traces of the clusters from Start and closes them.
func (r *Run) runTest(ctx context.Context, test Test) (status int, err error) {
	defer func() {
		for _, stop := range r.stops {
			stop()
		}
	}()
	return test(ctx, r)
}

// Attach puts a cluster that the test has started itself under the plan. Call detach when the test is over.
func (r *Run) Attach(cluster *broker.Cluster) (detach func(), err error) {
	a, err := agent.Attach(cluster, "", r.Plan)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.agents = append(r.agents, a)
	return func() { r.traces = append(r.traces, a.Finish()) }, nil
}

// execute runs a test once under a plan, and collects what the search needs to judge the run.
func execute(ctx context.Context, plan Plan, test Test) (*search.Run, error) {
	output := &tail{}
	run := &Run{Plan: plan, Output: output}
	defer func() { _ = os.RemoveAll(run.dir) }()
	hung := errors.New("hung")
	if plan.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, time.Duration(plan.Timeout), hung)
		defer cancel()
	}
	began := time.Now()
	status, err := run.runTest(ctx, test)
	if err != nil {
		return nil, err
	}
	result := &search.Run{Plan: plan, Name: run.Name, Status: status, Hung: status != 0 && context.Cause(ctx) == hung, Took: time.Since(began), Output: output.bytes()}
	others, err := run.readTraces()
	result.Traces = append(run.traces, others...)
	return result, err
}
