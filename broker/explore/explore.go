// Package explore finds the smallest failure of Kafka that breaks a test. It is what "kafsim explore" and
// [github.com/kafsim/kafsim/broker/brokertest.Explore] are made of. A test needs only [Options] from here.
//
// The rest is exported for those two, and for a program that explores in their place. It calls [Search] or [Replay]
// with a [Test], which gets a cluster from [Run.Start] or lets other processes [Join] the run.
package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/explore/internal/disturb"
	"github.com/kafsim/kafsim/broker/internal/search"
	"github.com/kafsim/kafsim/config"
)

type (
	// Report is what a search has found. Its JSON is that of "kafsim explore --json".
	Report = search.Report
	// Failure is one cause of failure, with the smallest plan that shows it.
	Failure = search.Failure
	// Explanation says in words why a run failed.
	Explanation = search.Explanation
	// Progress says how far a search is.
	Progress = search.Progress
	// Plan says what to do to one run, and how to judge it.
	Plan = search.Plan
	// Audit is a [broker.AuditOptions] as a plan holds it. Each converts to the other.
	Audit = search.Audit
)

// DefaultRuns bounds a search that is given no bound.
const DefaultRuns = 60

// Options describes a search.
type Options struct {
	// Runs and For bound the search. Confirming and shrinking come on top of Runs. With neither, Runs is DefaultRuns.
	Runs int
	For  time.Duration
	// Jobs is how many runs go on at once; 1 by default.
	Jobs int
	// Timeout is how long a run may take; by default three times a calm run, and 30 s.
	Timeout time.Duration
	// Audit, if set, makes a finding of the audit fail a run.
	Audit *broker.AuditOptions
	// Harsh adds what a well-run Kafka does not do.
	Harsh bool
	// Only and Skip hold disturbances, or client=NAME, topic=NAME, group=NAME or api=NAME.
	Only, Skip []string

	// Out is the directory for each failure's plan, output and timeline, and for the report's page.
	Out string
	// ReplayCommand, if set, tells the readers of that page how to run the plan at a path.
	ReplayCommand func(plan string) string
	// Command identifies what is explored. A search goes on from one in Out that had the same, if that was
	// interrupted or if Resume is true. An empty Command, or a Resume of false, starts afresh.
	Command string
	Resume  *bool

	// Brokers, Seed and Env go into each plan, for the Test to apply. A Seed of zero picks one.
	Brokers int
	Seed    int64
	Env     []string
	// OneAddress says that the Test knows only the first broker's address. A search
	// sets it in its plans by itself if the Test otherwise fails before any request.
	OneAddress bool
	// Progress, if set, is called before and after each run.
	Progress func(Progress)
}

// Disturbances returns the names that plans, Only and Skip can use.
func Disturbances() []string { return disturb.Kinds().Names() }

// CalmError says that a test cannot be explored, because it fails or uses no Kafka with no disturbance.
type CalmError struct {
	Reason string
	// Output is the end of what it printed.
	Output []byte
}

func (e *CalmError) Error() string { return e.Reason }

// Search runs a test calmly, then under one plan after another. When ctx ends it reports what is known.
func Search(ctx context.Context, opts Options, test Test) (Report, error) {
	kinds, filter := disturb.Kinds(), search.Filter{Only: opts.Only, Skip: opts.Skip}
	if err := filter.Check(kinds); err != nil {
		return Report{}, err
	}
	if opts.Runs < 0 || opts.Jobs < 0 || opts.For < 0 || opts.Timeout < 0 {
		return Report{}, errors.New("runs, jobs, for and timeout must be positive")
	}
	if opts.Runs == 0 && opts.For > 0 {
		opts.Runs = 1 << 30
	}
	out, err := openResults(opts)
	if err != nil {
		return Report{}, fmt.Errorf("cannot use the directory for results: %w", err)
	}
	out.state.Seed = cmp.Or(opts.Seed, out.state.Seed, 1+rand.Int64N(1<<31))
	var begun atomic.Bool
	s := &search.Search{
		Kinds: kinds, Filter: filter, Harsh: opts.Harsh, Runs: cmp.Or(opts.Runs, DefaultRuns), For: opts.For, Jobs: max(opts.Jobs, 1), Earlier: out.state.Tried,
		Base: Plan{
			Version: search.Version, Brokers: opts.Brokers, Seed: out.state.Seed, Env: opts.Env,
			OneAddress: opts.OneAddress, Timeout: config.Duration(opts.Timeout), Audit: (*Audit)(opts.Audit),
		},
		Execute: func(ctx context.Context, plan Plan) (*search.Run, error) {
			if !begun.Swap(true) && opts.Progress != nil {
				return execute(ctx, plan, warnIfSilent(test, opts.Progress))
			}
			return execute(ctx, plan, test)
		},
		Save: out.save, SaveDoubtful: out.saveDoubtful,
		Progress: func(p Progress, tried []search.Try) {
			if p.Doing == "" {
				_ = out.remember(tried, false) // the last call reports a failure
			}
			if opts.Progress != nil {
				opts.Progress(p)
			}
		},
	}
	report, err := s.Run(ctx)
	if calm, ok := errors.AsType[*search.CalmError](err); ok {
		return report, &CalmError{calm.Reason, calm.Run.Output}
	}
	if len(report.Tried) > 0 {
		err = cmp.Or(err, out.remember(report.Tried, !report.Interrupted))
	}
	if len(report.Tried)+len(report.Failures) > 0 { // also with no failure, or an earlier search's page would stay
		err = cmp.Or(err, out.writePage(&report, opts.ReplayCommand))
	}
	return report, err
}
