package search

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kafsim/kafsim/config"
)

// AddressCure is for a command that sends no request.
const AddressCure = "make it take its brokers from KAFKA_BOOTSTRAP_SERVERS, or name its own variable with --env NAME, or serve its fixed address with --port 9092, or give it one address in place of a list with --one-address"

// timeoutMargin covers a disturbance and the backoffs of clients that recover from it.
const timeoutMargin = 30 * time.Second

// CalmError says that the command cannot be explored, because of what it does with no disturbance.
type CalmError struct {
	Reason string
	Run    *Run
}

func (e *CalmError) Error() string { return e.Reason }

// plan makes two calm runs. The second shows which names are random.
func (s *Search) plan(ctx context.Context) error {
	var calm [2]*Run
	for i := range calm {
		run, err := s.execute(ctx, s.Base, fmt.Sprintf("calm run %d of 2", i+1))
		if err == nil && i == 0 {
			run, err = s.withOneAddress(ctx, run)
		}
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
	s.allowFor(calm[0])
	s.allowFor(calm[1])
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

// withOneAddress runs a command again if it failed before any request, since many take a list of addresses for one address.
func (s *Search) withOneAddress(ctx context.Context, first *Run) (*Run, error) {
	if first.requests() > 0 || first.Status == 0 || s.Base.OneAddress || s.Base.Brokers < 2 {
		return first, nil
	}
	s.Base.OneAddress = true
	run, err := s.execute(ctx, s.Base, "calm run 1 of 2 again, with the address of one broker in place of a list")
	if err == nil && run.requests() == 0 {
		return first, nil
	}
	return run, err
}

// allowFor raises the search's own timeout to suit a run that has passed, since a machine may get slower.
func (s *Search) allowFor(run *Run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ownTimeout {
		s.Base.Timeout = max(s.Base.Timeout, config.Duration((3*run.Took + timeoutMargin).Round(time.Second)))
	}
}

// unfit says why a calm run leaves nothing to explore, with the cure.
func (s *Search) unfit(run *Run, second bool) string {
	v := run.Judge(s.Kinds)
	switch {
	case run.requests() == 0 && second && v.How == "":
		return "the command sent no Kafka request in its second run, so its result is probably cached: turn that off, as with go test -count=1 or gradle cleanTest test"
	case run.requests() == 0 && v.How != "":
		return fmt.Sprintf("%s with no disturbance, and sent no Kafka request: %s", lowerOutcome(run, v), AddressCure)
	case run.requests() == 0:
		return "the command sent no Kafka request, so nothing would be tested: " + AddressCure + "; and see that its result is not cached"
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
	if strings.HasPrefix(text, "The ") || strings.HasPrefix(text, "A write ") { // others begin with a test's name
		return strings.ToLower(text[:1]) + text[1:]
	}
	return text
}
