package search

import (
	"context"
	"maps"
	"slices"
	"sync"
)

// flakiness holds the tests that have failed with no disturbance.
type flakiness struct {
	mu    sync.Mutex
	tests map[string]bool
}

// wholeCommand stands for the test of a failure that names none.
const wholeCommand = "the command"

func testsOf(v Verdict) []string {
	switch {
	case v.How == Audited:
		return []string{"the audit's rule " + v.Finding.Rule}
	case len(v.Tests) == 0:
		return []string{wholeCommand}
	}
	return v.Tests
}

// note takes the verdict of a calm run that has failed.
func (f *flakiness) note(v Verdict) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.tests == nil {
		f.tests = map[string]bool{}
	}
	for _, test := range testsOf(v) {
		f.tests[test] = true
	}
}

// explains reports whether all that failed in a run has also failed with no disturbance.
func (f *flakiness) explains(v Verdict) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return v.How != Lost && !slices.ContainsFunc(testsOf(v), func(test string) bool { return !f.tests[test] })
}

func (f *flakiness) names() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Sorted(maps.Keys(f.tests))
}

// noteCalm takes a run in which no step has fired.
func (s *Search) noteCalm(run *Run, v Verdict) (err error) {
	if v.How == "" {
		s.allowFor(run)
		return nil
	}
	s.flaky.note(v)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.report.FlakyOutput == "" {
		s.report.FlakyOutput, err = s.SaveDoubtful(run)
	}
	return err
}

// confirmFlaky reruns the failures of tests that turned out to be flaky after they were confirmed, until they are as sure as such a test needs.
func (s *Search) confirmFlaky(ctx context.Context) error {
	for _, f := range s.report.Failures {
		for s.flaky.explains(f.verdict) && f.Reproduced == f.Reruns && f.Reproduced < flakyReruns {
			again, _, err := s.fails(ctx, f.run.Plan, f, "confirming, since the test is flaky")
			if err != nil {
				return err
			}
			f.Reruns++
			if again != nil {
				f.Reproduced++
			}
		}
	}
	return nil
}

// withdrawFlaky takes back the failures of tests that turned out to be flaky after they were confirmed.
func (s *Search) withdrawFlaky() {
	all := s.report.Failures
	s.report.Failures = slices.DeleteFunc(slices.Clone(all), func(f *Failure) bool { return s.flaky.explains(f.verdict) && f.Reproduced < flakyReruns })
	for i, try := range s.report.Tried {
		if try.Failure > 0 {
			try.Failure = slices.Index(s.report.Failures, all[try.Failure-1]) + 1
			if try.Failure == 0 {
				try.Result = resultFlaky
			}
			s.report.Tried[i] = try
		}
	}
}
