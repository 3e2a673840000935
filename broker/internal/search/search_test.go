package search

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

// fakeCommand writes orders to a topic with a random name, with a refund among them, and commits once.
// fails is given the steps that fired, each with the text of the record that it hit, and returns the test that fails.
func fakeCommand(orders int, fails func(hits []string) string) func(context.Context, Plan) (*Run, error) {
	return func(_ context.Context, plan Plan) (*Run, error) {
		topic, m := fmt.Sprintf("orders-%08x", rand.Uint32()), NewMatcher(plan.Steps, testKinds, "")
		var trace Trace
		var hits []string
		send := func(r *Request, value string) {
			r.At, r.Answer = time.Unix(int64(len(trace.Requests)), 0), OK
			trace.Requests = append(trace.Requests, r)
			if step, _, fires := m.Next(r, [][]Record{textRecords(value)}); fires {
				trace.Firings = append(trace.Firings, Firing{Step: step, At: r.At, Request: r})
				hits = append(hits, plan.Steps[step].Do+" "+value)
			}
		}
		for i := range orders {
			value := fmt.Sprintf(`{"id":"%x","type":"order","by":"%s"}`, rand.Uint64(), []string{"ann", "bob", "cyd", "dee"}[i%4])
			if i == orders*4/7 {
				value = `{"type":"refund","by":"ann"}`
			}
			part := Part{Topic: topic, Records: 1}
			if len(plan.Steps) == 0 {
				part.Shapes, trace.Shapes = []int{i}, append(trace.Shapes, textRecords(value)[0].Traits())
			}
			send(&Request{API: Produce, Client: "shop", Parts: []Part{part}}, value)
		}
		send(&Request{API: "OffsetCommit", Client: "shop", Group: "g"}, "commit")
		run := &Run{Plan: plan, Traces: []Trace{trace}}
		if test := fails(hits); test != "" {
			run.Status, run.Output = 1, []byte("--- FAIL: "+test)
		}
		return run, nil
	}
}

func newSearch(runs int, fails func(hits []string) string) *Search {
	return &Search{
		Kinds: testKinds, Runs: runs, Jobs: 1, Execute: fakeCommand(12, fails),
		Save: func(*Failure, *Run) error { return nil }, Progress: func(Progress, []Try) {},
		SaveDoubtful: func(r *Run) (string, error) { return string(r.Output), nil },
	}
}

func mustSearch(t *testing.T, s *Search) Report {
	t.Helper()
	report, err := s.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// when returns a command's rule: TestA fails if each of some texts is in a hit.
func when(texts ...string) func([]string) string {
	return func(hits []string) string {
		for _, text := range texts {
			if !slices.ContainsFunc(hits, func(hit string) bool { return strings.Contains(hit, text) }) {
				return ""
			}
		}
		return "TestA"
	}
}

func TestOneOddWriteAmongHundredsIsReachedEarly(t *testing.T) {
	s := newSearch(6, nil)
	s.Execute = fakeCommand(300, when(`lost-response {"type":"refund"`))
	report := mustSearch(t, s)
	want := `TestA fails when the answer to the first Produce with "refund" of client shop to orders-* is lost.`
	if len(report.Failures) != 1 || report.Failures[0].Summary != want || report.Failures[0].Timing {
		t.Errorf("got %+v after %+v", report.Failures, report.Tried)
	}
}

func TestEachDistinctRequestIsCoveredBeforeAnyIsRepeated(t *testing.T) {
	all := mustSearch(t, newSearch(1000, when("never")))
	distinct := 0
	for _, c := range all.Coverage {
		distinct += c.Distinct
	}
	for _, c := range mustSearch(t, newSearch(distinct, when("never"))).Coverage {
		if c.Covered != c.Distinct || c.Disturbance == "unclean-election" {
			t.Errorf("after %d runs: %+v", distinct, c)
		}
	}
	if len(all.Failures) > 0 || all.Untried > 0 || all.Runs <= distinct || len(all.Coverage) != 4 {
		t.Errorf("got %+v", all)
	}
}

func TestPlansWithOneCauseAreOneFailure(t *testing.T) {
	report := mustSearch(t, newSearch(40, func(hits []string) string {
		if when("lost-response commit")(hits) != "" {
			return "TestB"
		}
		return when("lost-response {")(hits) + when("leader-moves {")(hits)
	}))
	if len(report.Failures) != 2 || len(report.Failures[0].Also) < 5 || !slices.Equal(report.Failures[1].Tests, []string{"TestB"}) {
		t.Errorf("got %+v", report.Failures)
	}
}

func TestAFailureThatNeedsTwoStepsKeepsBoth(t *testing.T) {
	report := mustSearch(t, newSearch(1000, when("leader-moves", "lost-response commit")))
	if len(report.Failures) != 1 || report.Failures[0].Steps != 2 {
		t.Errorf("got %+v", report.Failures)
	}
}

func TestShrinkingDropsAStepThatIsNotNeeded(t *testing.T) {
	s := newSearch(1, when("leader-moves"))
	steps := []Step{{Do: "lost-response", API: Produce}, {Do: "leader-moves", API: Produce}, {Do: "lost-response", API: "OffsetCommit"}}
	if err := s.try(t.Context(), steps); err != nil || !slices.Equal(s.report.Failures[0].run.Plan.Steps, steps[1:2]) {
		t.Errorf("got %v, %+v", err, s.report.Failures)
	}
}

func TestAFailureThatADelayAlsoCausesIsOneOfTiming(t *testing.T) {
	report := mustSearch(t, newSearch(30, when(" commit")))
	if len(report.Failures) != 1 || !report.Failures[0].Timing || !strings.HasPrefix(report.Failures[0].Summary, "Timing: ") {
		t.Errorf("got %+v", report.Failures)
	}
}

func TestAFlakyTestIsCalledFlaky(t *testing.T) {
	for seed := range uint64(20) {
		random, runs := rand.New(rand.NewPCG(seed, 0)), 0
		report := mustSearch(t, newSearch(40, func([]string) string {
			runs++
			if runs > 2 && random.Float64() < 0.4 {
				return "TestA"
			}
			return ""
		}))
		if len(report.Failures) > 0 || !slices.Equal(report.Flaky, []string{"TestA"}) {
			t.Errorf("seed %d: failures %+v, flaky %v", seed, report.Failures, report.Flaky)
		}
	}
}

func TestAFlakyTestThatAPlanAlwaysBreaksIsStillReported(t *testing.T) {
	runs := 0
	report := mustSearch(t, newSearch(60, func(hits []string) string {
		runs++
		if runs%3 == 0 {
			return "TestA"
		}
		return when("lost-response commit")(hits)
	}))
	if len(report.Failures) != 1 || !strings.Contains(report.Failures[0].Summary, "OffsetCommit") {
		t.Errorf("got %+v", report)
	}
}

func TestAFailureOutlastsALaterFlakeOfItsTest(t *testing.T) {
	calmRuns := 0
	report := mustSearch(t, newSearch(30, func(hits []string) string {
		if len(hits) == 0 {
			calmRuns++
		}
		if len(hits) == 0 && calmRuns == 2+sureReruns+1 {
			return "TestA"
		} else if when("lost-response commit")(hits) != "" {
			return "TestB"
		}
		return when("lost-response {")(hits)
	}))
	if !slices.Equal(report.Flaky, []string{"TestA"}) || report.FlakyOutput != "--- FAIL: TestA" || len(report.Failures) != 2 || report.Failures[0].Reproduced != flakyReruns {
		t.Errorf("got %+v", report)
	}
}

func TestARunThatFailsOnceKeepsItsOutput(t *testing.T) {
	runs := 0
	report := mustSearch(t, newSearch(2, func([]string) string {
		runs++
		return map[int]string{4: "TestA"}[runs]
	}))
	if try := report.Tried[1]; len(report.Failures) > 0 || try.Result != resultUnconfirmed || try.Output != "--- FAIL: TestA" {
		t.Errorf("got %+v", report)
	}
}

// slowFrom makes each run from the nth on take a time, or hang if its plan does not allow that.
func slowFrom(s *Search, nth int, took time.Duration) {
	execute, runs := s.Execute, 0
	s.Execute = func(ctx context.Context, plan Plan) (*Run, error) {
		run, err := execute(ctx, plan)
		runs++
		if runs >= nth {
			run.Took, run.Hung = took, took > time.Duration(plan.Timeout)
		}
		return run, err
	}
}

func TestAMachineThatGetsSlowIsNoHang(t *testing.T) {
	s := newSearch(10, when("never"))
	slowFrom(s, 4, timeoutMargin*3/2)
	report := mustSearch(t, s)
	if len(report.Failures) > 0 || len(report.Flaky) > 0 || report.Tried[1].Result != resultUnconfirmed || report.Tried[9].Result != resultPassed {
		t.Errorf("got %+v", report)
	}
}

func TestARunThatMayOnlyBeSlowIsNotReportedAtAnInterruption(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	s := newSearch(10, when("never"))
	slowFrom(s, 4, timeoutMargin*3/2)
	s.Progress = func(p Progress, _ []Try) {
		if strings.HasPrefix(p.Doing, "confirming") {
			interrupt()
		}
	}
	if report, err := s.Run(ctx); err != nil || !report.Interrupted || len(report.Failures) > 0 {
		t.Errorf("got %v, %+v", err, report)
	}
}

func TestFailingOnAnErrorThatCannotBeRetriedIsNoFinding(t *testing.T) {
	report := mustSearch(t, newSearch(10, when("give-up")))
	if len(report.Failures) > 0 || report.Tried[0].Result != resultExcused {
		t.Errorf("got %+v", report)
	}
}

func TestASearchResumesWithItsFailuresAndThenWhatIsNew(t *testing.T) {
	first := mustSearch(t, newSearch(5, when("lost-response")))
	s := newSearch(8, when("never"))
	s.Earlier = first.Tried
	second := mustSearch(t, s)
	failed := 1 + len(first.Failures[0].Also)
	if second.Runs != 8 || second.Resumed != 5-failed || second.TotalRuns != 2+3+failed || len(second.Failures) > 0 {
		t.Errorf("got %+v", second)
	}
}

func TestAnInterruptedSearchReportsWhatIsKnown(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	s := newSearch(60, when("lost-response"))
	s.Progress = func(p Progress, _ []Try) {
		if strings.HasPrefix(p.Doing, "confirming") {
			interrupt()
		}
	}
	report, err := s.Run(ctx)
	if err != nil || !report.Interrupted || len(report.Failures) != 1 || !report.Failures[0].Unconfirmed {
		t.Errorf("got %v, %+v", err, report)
	}
}

func TestFiltersNarrowASearch(t *testing.T) {
	s := newSearch(100, when("never"))
	s.Filter = Filter{Only: []string{"lost-response", "unclean-election"}, Skip: []string{"topic=orders*"}}
	if report := mustSearch(t, s); report.Runs != 2 || report.Tried[0].Name != "lost-response at the first OffsetCommit of client shop in group g" {
		t.Errorf("got %+v", report.Tried)
	}
	s = newSearch(100, when("never"))
	s.Filter = Filter{Only: []string{"client=nobody"}}
	if _, err := s.Run(t.Context()); !errors.As(err, new(*CalmError)) {
		t.Errorf("a search with nothing to try gave %v", err)
	}
}
