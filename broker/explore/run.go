package explore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/explore/internal/agent"
	search "github.com/kafsim/kafsim/broker/internal/explore"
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
	dir    string // for the clusters of other processes
}

// Attach puts a cluster under the plan. Call detach when the test is over.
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

// contacted reports whether a cluster has had a request, or the test has started one of its own.
func (r *Run) contacted() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	files, _ := os.ReadDir(r.dir) // one is the plan
	return len(files) > 1 || slices.ContainsFunc(r.agents, (*agent.Agent).Contacted)
}

// silentPeriod is how long the first run may send nothing before the user is told. It goes on, since it may be compiling.
const silentPeriod = 20 * time.Second

// warnIfSilent is for a test that waits for a broker at another address, which many clients do for minutes.
func warnIfSilent(test Test, tell func(Progress)) Test {
	return func(ctx context.Context, run *Run) (int, error) {
		ended := make(chan struct{})
		var watching sync.WaitGroup
		defer watching.Wait()
		defer close(ended)
		watching.Go(func() {
			select {
			case <-ended:
			case <-time.After(silentPeriod):
				if !run.contacted() {
					tell(Progress{Warning: fmt.Sprintf("No Kafka request has come in %s. If the command is waiting for Kafka, %s.", silentPeriod, search.AddressCure)})
				}
			}
		})
		return test(ctx, run)
	}
}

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
	status, err := test(ctx, run)
	if err != nil {
		return nil, err
	}
	result := &search.Run{Plan: plan, Name: run.Name, Status: status, Hung: status != 0 && context.Cause(ctx) == hung, Took: time.Since(began), Output: output.bytes()}
	others, err := run.readTraces()
	result.Traces = append(run.traces, others...)
	return result, err
}

// maxOutput bounds what is kept of a run's output.
const maxOutput = 4 << 20

// tail keeps the end of what is written to it.
type tail struct {
	mu      sync.Mutex
	kept    []byte
	dropped int
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, p...)
	if extra := len(t.kept) - maxOutput; extra > maxOutput {
		t.kept, t.dropped = append(t.kept[:0], t.kept[extra:]...), t.dropped+extra
	}
	return len(p), nil
}

func (t *tail) bytes() (out []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	extra := max(len(t.kept)-maxOutput, 0)
	if t.dropped+extra > 0 {
		out = fmt.Appendf(nil, "[the first %d bytes are left out]\n", t.dropped+extra)
	}
	return append(out, t.kept[extra:]...)
}
