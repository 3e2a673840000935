package search

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/kafsim/kafsim/config"
)

// Search is one exploration. Its exported fields are set before Run.
type Search struct {
	Kinds Kinds
	// Base is what every plan has but its steps. Without a Timeout, one is made from the calm runs' time.
	Base   Plan
	Filter Filter
	Harsh  bool
	Runs   int
	For    time.Duration
	Jobs   int
	// Earlier is what an earlier search tried, which this one goes on from.
	Earlier []Try

	// Execute runs the command. Its error ends the search.
	Execute func(context.Context, Plan) (*Run, error)
	// Save keeps a failure's files, and sets their paths. Its error ends the search.
	Save func(*Failure, *Run) error
	// SaveDoubtful keeps the files of a run that failed and is no finding, and returns the path of its output.
	SaveDoubtful func(*Run) (string, error)
	// Progress is called before and after each run, with one call at a time.
	Progress func(Progress, []Try)

	mu       sync.Mutex
	queue    []candidate
	all      []candidate
	started  int // runs of the search itself, with the earlier ones
	deadline time.Time
	progress Progress
	report   Report
	// confirming is held while a failure is confirmed, so that another with the same cause waits and is merged.
	confirming sync.Mutex
	flaky      flakiness
	ownTimeout bool
}

// Progress says how far a search is.
type Progress struct {
	// Runs are done, out of Planned. Plans is how many there are in all.
	Runs, Planned, Plans int
	Failures             int
	// Requests and Clients are those of a calm run, which takes Calm.
	Requests, Clients int
	Calm, Timeout     time.Duration
	// Estimate is the time that is left, without confirming.
	Estimate time.Duration
	// Doing describes the run that begins, and Found is the summary of the latest failure.
	Doing, Found string
	// Warning, if set, is all that the call says.
	Warning string
}

// usualDelay is about what a disturbance adds to a run.
const usualDelay = time.Second

// Run searches until its bounds or the end of ctx, and reports what is known by then.
func (s *Search) Run(ctx context.Context) (Report, error) {
	began := time.Now()
	s.report = Report{Failures: []*Failure{}, Tried: []Try{}}
	err := s.plan(ctx)
	if err == nil {
		if s.For > 0 {
			s.deadline = began.Add(s.For)
		}
		err = s.work(ctx)
	}
	if err == nil {
		err = s.confirmFlaky(ctx)
	}
	if ctx.Err() != nil {
		s.report.Interrupted, err = true, nil
	}
	s.withdrawFlaky()
	s.report.Runs, s.report.Flaky = len(s.report.Tried), s.flaky.names()
	s.report.Untried = len(s.queue) + s.started - s.report.Runs
	s.report.Coverage = coverage(s.all, s.report.Tried)
	return s.report, err
}

// resume leaves out the plans that passed before. Those that failed go first, since the application may be mended.
func (s *Search) resume() {
	results := map[string]Try{}
	for _, try := range s.Earlier {
		results[try.Key] = try
	}
	var again []candidate
	for _, c := range s.all {
		switch try, known := results[key(c.steps)]; {
		case !known:
			s.queue = append(s.queue, c)
		case try.Result == resultFailed:
			again = append(again, c)
		default:
			s.report.Tried = append(s.report.Tried, try)
		}
	}
	s.queue = append(again, s.queue...)
	s.started, s.report.Resumed = len(s.report.Tried), len(s.report.Tried)
}

func (s *Search) work(parent context.Context) error {
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)
	var workers sync.WaitGroup
	for range min(s.Jobs, len(s.queue)) {
		workers.Go(func() {
			for steps := s.next(); steps != nil && ctx.Err() == nil; steps = s.next() {
				if err := s.try(ctx, steps); err != nil {
					stop(err)
				}
			}
		})
	}
	workers.Wait()
	if err := context.Cause(ctx); err != nil || len(s.report.Failures) > 0 {
		return err
	}
	if !slices.ContainsFunc(s.report.Tried, func(t Try) bool { return t.Result != resultUnfired }) {
		return errors.New("no step fired, so nothing was tested: the command sends other requests in each run, or the search had no time")
	}
	return nil
}

// next returns the steps to try, or nil at the end.
func (s *Search) next() []Step {
	s.mu.Lock()
	defer s.mu.Unlock()
	late := !s.deadline.IsZero() && time.Now().After(s.deadline) && s.started > s.report.Resumed
	for len(s.queue) > 0 && s.started < s.Runs && !late {
		steps := s.queue[0].steps
		s.queue = s.queue[1:]
		if len(steps) == 1 || !slices.ContainsFunc(steps, s.spoilsPair) {
			s.started++
			return steps
		}
	}
	return nil
}

// spoilsPair reports whether a step fails by itself, or does not fire, so that a pair with it would show nothing new.
func (s *Search) spoilsPair(step Step) bool {
	k := key([]Step{step})
	return slices.ContainsFunc(s.report.Tried, func(t Try) bool { return t.Key == k && t.Result != resultPassed })
}

func (s *Search) planOf(steps []Step) Plan {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.Base
	p.Steps = steps
	return p
}

func (s *Search) try(ctx context.Context, steps []Step) error {
	try := Try{Key: key(steps), Name: s.name(steps), Result: resultPassed}
	run, err := s.execute(ctx, s.planOf(steps), try.Name)
	if err != nil {
		return err
	}
	try.Took = config.Duration(run.Took.Round(time.Millisecond))
	switch v := run.Judge(s.Kinds); {
	case len(run.fired()) == 0:
		try.Result = resultUnfired
		err = s.noteCalm(run, v)
	case v.ClientFault != "":
		try.Result = v.ClientFault
	case v.Excused:
		try.Result = resultExcused
	case v.How != "":
		err = s.examine(ctx, run, v, &try)
	}
	if err == nil || try.Result == resultFailed {
		s.mu.Lock()
		s.report.Tried = append(s.report.Tried, try)
		s.mu.Unlock()
		s.tell("")
	}
	return err
}

func (s *Search) name(steps []Step) (name string) {
	for i, step := range steps {
		if i > 0 {
			name += ", then "
		}
		name += step.Do + " at " + step.request()
	}
	return name
}

func (s *Search) execute(ctx context.Context, plan Plan, doing string) (*Run, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	s.tell(doing)
	run, err := s.Execute(ctx, plan)
	s.mu.Lock()
	s.report.TotalRuns++
	s.mu.Unlock()
	return run, cmp.Or(ctx.Err(), err)
}

func (s *Search) tell(doing string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.progress
	p.Runs, p.Failures, p.Doing = len(s.report.Tried), len(s.report.Failures), doing
	if p.Failures > 0 {
		p.Found = s.report.Failures[p.Failures-1].Summary
	}
	total := p.Calm + usualDelay
	for _, try := range s.report.Tried {
		total += time.Duration(try.Took)
	}
	p.Estimate = total / time.Duration(p.Runs+1) * time.Duration(max(p.Planned-p.Runs, 0)) / time.Duration(s.Jobs)
	if !s.deadline.IsZero() {
		p.Estimate = max(min(p.Estimate, time.Until(s.deadline)), 0)
	}
	s.Progress(p, s.report.Tried)
}
