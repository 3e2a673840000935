package search

import (
	"cmp"
	"context"
	"slices"
)

// examine turns a run that failed into a failure, a part of a known one, or neither.
func (s *Search) examine(ctx context.Context, run *Run, v Verdict, try *Try) error {
	s.confirming.Lock()
	defer s.confirming.Unlock()
	f := s.newFailure(run, v)
	if known := s.withCause(f); known != nil && !f.mayReplace(known) {
		s.merge(known, try)
		return nil
	}
	confirmed, err := s.confirm(ctx, f)
	if ctx.Err() != nil && v.How == Hung && f.Reproduced == 0 && s.ownTimeout {
		return ctx.Err() // it may only have been slow
	} else if ctx.Err() != nil {
		f.Unconfirmed = true // what is known is still reported
		return s.keep(f, try)
	}
	if err != nil {
		return err
	} else if !confirmed {
		try.Result = resultUnconfirmed
		if s.flaky.explains(v) {
			try.Result = resultFlaky
		}
		try.Output, err = s.SaveDoubtful(run)
		return err
	}
	err = cmp.Or(s.shrink(ctx, f), s.checkTiming(ctx, f))
	return cmp.Or(s.keep(f, try), err)
}

// How often a plan must fail again to be confirmed.
const (
	lossReruns = 2 // chance does not refuse a write
	sureReruns = 3
	// suspectReruns holds once anything has failed by chance, and flakyReruns, with no miss, for a test that is known to be flaky.
	suspectReruns, flakyReruns = 6, 10
	// mostMisses is how many other reruns may pass.
	mostMisses = 2
)

// needed returns how many reruns must fail, and how many may pass, for what is known by now.
func (s *Search) needed(f *Failure) (failures, misses int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case f.verdict.How == Lost:
		return lossReruns, mostMisses
	case s.flaky.explains(f.verdict):
		return flakyReruns, 0
	case f.Reruns > f.Reproduced || slices.ContainsFunc(s.report.Tried, func(t Try) bool { return t.Result == resultUnconfirmed || t.Result == resultFlaky }):
		return suspectReruns, mostMisses
	}
	return sureReruns, mostMisses
}

// confirm reruns a plan, with calm runs between, until it is sure either way.
func (s *Search) confirm(ctx context.Context, f *Failure) (bool, error) {
	calmPasses, calmFailures := 0, 0
	for {
		failures, misses := s.needed(f)
		if f.Reruns-f.Reproduced > misses || calmFailures > calmPasses+1 {
			return false, nil
		} else if f.Reproduced >= failures {
			return true, nil
		}
		plan := s.planOf(f.run.Plan.Steps)
		patient := f.verdict.How == Hung && s.ownTimeout && f.Reruns == 0
		if patient {
			plan.Timeout *= 2 // a client that waits out a session timeout is slow, not hung
		}
		again, v, err := s.fails(ctx, plan, f, "confirming")
		if err == nil && again == nil && patient {
			_, err = s.checkCalm(ctx)
			return false, err
		} else if err != nil {
			return false, err
		}
		f.Reruns++
		if again != nil {
			f.Reproduced++
			f.verdict.Tests = slices.DeleteFunc(f.verdict.Tests, func(t string) bool { return len(v.Tests) > 0 && !slices.Contains(v.Tests, t) })
		}
		if f.verdict.How == Lost && f.Reruns > 1 || again == nil && misses == 0 {
			continue
		}
		passed, err := s.checkCalm(ctx)
		if err != nil {
			return false, err
		} else if passed {
			calmPasses++
		} else {
			calmFailures++
		}
	}
}

// checkCalm reports whether a calm run still passes. It waits longer than a plan does, to learn how slow the machine is now.
func (s *Search) checkCalm(ctx context.Context) (bool, error) {
	plan := s.planOf(nil)
	if s.ownTimeout {
		plan.Timeout *= 2
	}
	run, err := s.execute(ctx, plan, "checking that a calm run still passes")
	if err != nil {
		return false, err
	}
	v := run.Judge(s.Kinds)
	return v.How == "", s.noteCalm(run, v)
}

// fails runs a plan, and returns the run if it fails as f does.
func (s *Search) fails(ctx context.Context, plan Plan, f *Failure, doing string) (*Run, Verdict, error) {
	run, err := s.execute(ctx, plan, doing+": "+s.name(plan.Steps))
	if err != nil {
		return nil, Verdict{}, err
	}
	v := run.Judge(s.Kinds)
	shared := len(v.Tests) == 0 || len(f.verdict.Tests) == 0 || slices.ContainsFunc(v.Tests, func(t string) bool { return slices.Contains(f.verdict.Tests, t) })
	if len(run.fired()) == 0 || !v.sameAs(f.verdict) || !shared {
		return nil, v, nil
	}
	return run, v, nil
}

// shrink drops each step without which the plan still fails, twice in a row.
func (s *Search) shrink(ctx context.Context, f *Failure) error {
	for i := len(f.run.Plan.Steps) - 1; i >= 0 && len(f.run.Plan.Steps) > 1; i-- {
		fewer := s.planOf(slices.Delete(slices.Clone(f.run.Plan.Steps), i, i+1))
		run, v, err := s.fails(ctx, fewer, f, "shrinking")
		if run != nil {
			run, v, err = s.fails(ctx, fewer, f, "shrinking")
		}
		if err != nil {
			return err
		}
		if run != nil {
			f.run, f.verdict = run, v
		}
	}
	return nil
}
