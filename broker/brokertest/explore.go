package brokertest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/explore"
	"github.com/kafsim/kafsim/config"
)

// exploreBrokers is enough for a leader to die and its partition to go on.
const exploreBrokers = 3

// Explore runs a test that passes again and again, each time on a new cluster, by default of three brokers, that
// does one thing which a well-run Kafka does to its clients. Each plan is a subtest. It fails if the plan makes
// the test fail or lose a write in silence, and then names a file for [Replay].
//
// The test gets a testing.TB of the search's own, since a run may rightly fail. Its Context ends if the run hangs.
// Under "kafsim explore" or "kafsim run --plan" the test runs once, under their plan.
func Explore(t *testing.T, test func(testing.TB, *broker.Cluster), options ...Option) {
	t.Helper()
	ExploreWith(t, explore.Options{}, test, options...)
}

// ExploreWith is [Explore] with the options of the search. Without opts.Out, the files
// of a failure are kept in a new directory among the system's temporary files.
func ExploreWith(t *testing.T, opts explore.Options, test func(testing.TB, *broker.Cluster), options ...Option) {
	t.Helper()
	clusterOpts := resolve(t, options)
	if clusterOpts.Brokers == 0 && clusterOpts.Snapshot == "" {
		clusterOpts.Brokers = exploreBrokers
	}
	if os.Getenv(explore.Variable) != "" {
		test(t, New(t, Options(clusterOpts)))
		return
	}
	var report explore.Report
	if opts.Out == "" {
		dir, err := os.MkdirTemp("", "kafsim-"+strings.Map(keepInFileName, t.Name())+"-")
		if err != nil {
			t.Fatalf("brokertest: %v", err)
		}
		opts.Out = dir
		defer func() {
			if len(report.Failures) == 0 {
				_ = os.RemoveAll(dir)
			}
		}()
	}
	opts.Brokers = clusterOpts.Brokers
	if clusterOpts.Seed != 0 {
		opts.Seed = clusterOpts.Seed
	}
	if opts.ReplayCommand == nil {
		opts.ReplayCommand = func(plan string) string { return fmt.Sprintf("brokertest.Replay(t, %q, test, options...)", plan) }
	}
	report, err := explore.Search(t.Context(), opts, inProcess(t, test, clusterOpts))
	if calm, ok := errors.AsType[*explore.CalmError](err); ok {
		t.Fatalf("brokertest: the test fails, or uses no Kafka, with no disturbance, so there is nothing to explore:\n%s", calm.Output)
	} else if err != nil {
		t.Errorf("brokertest: %v", err)
	}
	reportAsSubtests(t, report)
}

func keepInFileName(r rune) rune {
	if r >= '0' && r <= '9' || r >= 'A' && r <= 'Z' || r >= 'a' && r <= 'z' {
		return r
	}
	return -1
}

func reportAsSubtests(t *testing.T, report explore.Report) {
	t.Helper()
	reported := map[int]bool{}
	for _, try := range report.Tried {
		t.Run(strings.ReplaceAll(try.Name, "/", " "), func(t *testing.T) {
			t.Helper()
			switch {
			case try.Failure > 0 && reported[try.Failure]:
				t.Skipf("it fails for the same cause as %s", report.Failures[try.Failure-1].Plan)
			case try.Result != "passed" && try.Result != "gave-up" && try.Failure == 0:
				t.Skip(try.Result)
			}
			if try.Failure > 0 {
				reported[try.Failure] = true
				t.Error(describeFailure(report.Failures[try.Failure-1]))
			}
		})
	}
	for i, f := range report.Failures {
		if !reported[i+1] { // -run has left its subtest out
			t.Error(describeFailure(f))
		}
	}
	if len(report.Failures) > 0 && report.Page != "" {
		t.Log("brokertest: the failures are drawn in " + report.Page)
	}
	if len(report.Flaky) > 0 {
		t.Log("brokertest: the test is flaky: it has failed with no disturbance too")
	}
}

func describeFailure(f *explore.Failure) string {
	return describe(f.Explanation) + "\nbrokertest.Replay runs the plan " + f.Plan + "; its output and timeline are in " + filepath.Dir(f.Plan)
}

func describe(e explore.Explanation) string {
	lines := append([]string{e.Summary}, e.Done...)
	return strings.Join(append(append(append(lines, e.Next...), e.Evidence...), e.Cure), "\n")
}

// Replay runs a test once under a plan's file, and fails as the explored run did. It also fails if a step never fires.
func Replay(t testing.TB, planFile string, test func(testing.TB, *broker.Cluster), options ...Option) {
	t.Helper()
	plan, err := explore.ReadPlan(planFile)
	if err != nil {
		t.Fatalf("brokertest: %v", err)
	}
	opts := resolve(t, options)
	if opts.Brokers == 0 && opts.Snapshot == "" {
		opts.Brokers = exploreBrokers
		if plan.Brokers > 0 {
			opts.Brokers = plan.Brokers
		}
	}
	result, err := explore.Replay(t.Context(), plan.OnAnyCluster(), inProcess(t, test, opts))
	if err != nil {
		t.Fatalf("brokertest: %v", err)
	}
	for _, reason := range result.Unfired {
		t.Errorf("brokertest: %s", reason)
	}
	if result.Failure != nil {
		t.Errorf("brokertest: %s\n%s", describe(*result.Failure), result.Output)
	}
}

func inProcess(t testing.TB, test func(testing.TB, *broker.Cluster), opts config.Options) explore.Test {
	return func(ctx context.Context, run *explore.Run) (int, error) {
		cluster, err := run.Start(opts)
		if err != nil {
			return 0, err
		}
		if runTrial(ctx, t, run.Output, func(t testing.TB) { test(t, cluster) }) {
			return 0, nil
		}
		return 1, nil
	}
}
