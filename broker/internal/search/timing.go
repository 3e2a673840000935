package search

import (
	"context"
	"slices"
	"time"

	"github.com/kafsim/kafsim/config"
)

// checkTiming replaces each step by a delay as long as its client took to get past it.
func (s *Search) checkTiming(ctx context.Context, f *Failure) error {
	if f.verdict.How == Lost || f.Timing {
		return nil
	}
	var delays []Step
	for _, firing := range f.run.fired() {
		step := f.run.Plan.Steps[firing.Step]
		length := max(s.Kinds.Named(step.Do).Length(step), f.run.recovery(firing, s.Kinds.Named(plainDelay).For))
		// The position counts the requests that fit the step's own kind, so it is counted again.
		step = f.run.positionOf(firing, step)
		step.Do, step.For, step.Error = plainDelay, config.Duration(length.Round(time.Millisecond)+time.Millisecond), ""
		delays = append(delays, step)
	}
	run, _, err := s.fails(ctx, s.planOf(delays), f, "comparing with a plain delay")
	f.Timing = run != nil
	return err
}

// recovery returns how long a firing's client took to have a request of the same kind answered. If it never did,
// the test may have stopped waiting first, so it returns more than the time for which the client went on, up to a bound.
func (r *Run) recovery(f Firing, most time.Duration) time.Duration {
	var wentOn time.Duration
	for _, req := range r.after(f) {
		took := req.At.Add(req.Took).Sub(f.Request.At)
		sameTopic := slices.ContainsFunc(req.PartsOrEmpty(), func(p Part) bool { return p.Topic == f.Part.Topic })
		if req.API == f.Request.API && req.Group == f.Request.Group && sameTopic && req.Answer == OK {
			return took
		}
		wentOn = max(wentOn, took)
	}
	return min(2*wentOn, most)
}

// positionOf returns a step that fires at the same request whatever its kind.
func (r *Run) positionOf(f Firing, step Step) Step {
	if step.byRecord() {
		return step
	}
	step.Nth = 0
	taken := progress{Step: step}
	for _, t := range r.Traces {
		for _, req := range t.Requests {
			if req.API == step.API && matches(step.Cluster, t.Cluster) && !req.At.After(f.Request.At) &&
				slices.ContainsFunc(req.PartsOrEmpty(), func(p Part) bool { return taken.takes(namesOf(req, p)) }) {
				step.Nth++
			}
		}
	}
	return step
}
