package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
}

// CalmError says that the command cannot be explored, because of what it does with no disturbance.
type CalmError struct {
	Reason string
	Run    *Run
}

func (e *CalmError) Error() string { return e.Reason }

const (
	// timeoutMargin covers a disturbance and the backoffs of clients that recover from it.
	timeoutMargin = 30 * time.Second
	// usualDelay is about what a disturbance adds to a run.
	usualDelay = time.Second
)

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
	if ctx.Err() != nil {
		s.report.Interrupted, err = true, nil
	}
	s.withdrawFlaky()
	s.report.Runs, s.report.Flaky = len(s.report.Tried), s.flaky.names()
	s.report.Untried = len(s.queue) + s.started - s.report.Runs
	s.report.Coverage = coverage(s.all, s.report.Tried)
	return s.report, err
}

// plan makes two calm runs. The second shows which names are random.
func (s *Search) plan(ctx context.Context) error {
	var calm [2]*Run
	for i := range calm {
		run, err := s.execute(ctx, s.Base, fmt.Sprintf("calm run %d of 2", i+1))
		if err != nil {
			return err
		}
		if reason := s.unfit(run, i > 0); reason != "" {
			return &CalmError{reason, run}
		}
		calm[i] = run
	}
	// The second run is the one like those to come, if the first has filled a cache or a database.
	b := newBaseline(calm[1].Traces, calm[0].Traces)
	s.Base.Calm = b.calm
	s.ownTimeout = s.Base.Timeout == 0
	s.Base.Timeout = cmp.Or(s.Base.Timeout, config.Duration((3*max(calm[0].Took, calm[1].Took) + timeoutMargin).Round(time.Second)))
	s.all = b.candidates(s.Kinds, s.Harsh || s.Filter.asksForHarsh(s.Kinds), s.Filter.wants)
	if len(s.all) == 0 {
		return &CalmError{"no disturbance fits the command's requests, so nothing would be tested: it must produce, consume or join a group, and --only and --skip must leave something", calm[1]}
	}
	s.resume()
	clients := namesIn(b.traces, func(_ *Trace, n names) string { return n.client })
	slices.Sort(clients)
	s.progress = Progress{
		Plans: len(s.all), Planned: min(s.Runs, s.started+len(s.queue)), Requests: calm[1].requests(), Clients: len(slices.Compact(clients)),
		Calm: calm[1].Took, Timeout: time.Duration(s.Base.Timeout),
	}
	return nil
}

// unfit says why a calm run leaves nothing to explore, with the cure.
func (s *Search) unfit(run *Run, second bool) string {
	v := run.Judge(s.Kinds)
	const address = "make it take its brokers from KAFKA_BOOTSTRAP_SERVERS, or name its own variable with --env NAME, or serve its fixed address with --port 9092"
	switch {
	case run.requests() == 0 && second && v.How == "":
		return "the command sent no Kafka request in its second run, so its result is probably cached: turn that off, as with go test -count=1 or gradle cleanTest test"
	case run.requests() == 0 && v.How != "":
		return fmt.Sprintf("%s with no disturbance, and sent no Kafka request: %s", lowerOutcome(run, v), address)
	case run.requests() == 0:
		return "the command sent no Kafka request, so nothing would be tested: " + address + "; and see that its result is not cached"
	case v.How == "":
		return ""
	case second:
		return fmt.Sprintf("%s with no disturbance in a second run, after a first that passed: it is flaky, or keeps state between runs; mend that first", lowerOutcome(run, v))
	case v.How == Audited:
		return fmt.Sprintf("the audit finds %s with no disturbance: %s %s Or pass --ignore %[1]s", v.Finding.Rule, v.Finding.Message, v.Finding.Fix)
	case v.How == Hung:
		return lowerOutcome(run, v) + " with no disturbance: raise --timeout"
	}
	return lowerOutcome(run, v) + " with no disturbance: make it pass under kafsim run --brokers 3 first, or explore with its own --brokers"
}

func lowerOutcome(run *Run, v Verdict) string {
	text := run.outcome(v)
	if len(v.Tests) > 0 {
		return text
	}
	return "t" + text[1:]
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
		s.flaky.note(v)
	case v.Lingered:
		try.Result = resultLingered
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
