package search

import (
	"slices"
	"time"

	"github.com/kafsim/kafsim/broker/internal/sorting"
)

// Run is one run of the command under a plan.
type Run struct {
	Plan Plan
	// Name stands for the test in explanations, if it is one test and not a command.
	Name string
	// Status is the command's, unless it Hung.
	Status int
	Hung   bool
	Took   time.Duration
	Output []byte
	Traces []Trace
}

// The ways in which a run fails.
const (
	Failed  = "failed"
	Hung    = "hung"
	Lost    = "lost"
	Audited = "audit"
)

// Verdict is the judgement of a run.
type Verdict struct {
	// How is empty if there is no finding.
	How string
	// Tests are those that the command's output names as failed.
	Tests   []string
	Loss    *Loss
	Finding *Finding
	// Excused says that the command failed on an error that a correct application may fail on.
	Excused bool
	// ClientFault names the fault of a client library that made the command fail.
	ClientFault string
}

// fired returns the firings whose disturbances were applied, in the order of their time.
func (r *Run) fired() (firings []Firing) {
	for _, t := range r.Traces {
		for _, f := range t.Firings {
			if f.Failure == "" {
				firings = append(firings, f)
			}
		}
	}
	sorting.SortStable(firings, func(a, b Firing) int { return a.At.Compare(b.At) })
	return firings
}

func (r *Run) requests() (n int) {
	for _, t := range r.Traces {
		n += len(t.Requests)
	}
	return n
}

// Judge says whether a run shows a mistake.
func (r *Run) Judge(kinds Kinds) (v Verdict) {
	final := slices.ContainsFunc(r.fired(), func(f Firing) bool { return kinds.Named(r.Plan.Steps[f.Step].Do).Final })
	passed := r.Status == 0 && !r.Hung
	for _, t := range r.Traces {
		for _, loss := range t.Losses {
			if r.isLost(loss) && (v.Loss == nil || v.Loss.Input == nil && loss.Input != nil) {
				v.Loss = &loss
			}
		}
		if len(t.Findings) > 0 && v.Finding == nil {
			v.Finding = &t.Findings[0]
		}
	}
	switch {
	case v.Loss != nil && (passed || final && v.Loss.Input != nil):
		v.How = Lost
	case final:
		v.Excused = !passed
	case !passed && r.faultOfKafkaJS() != "":
		v.ClientFault = r.faultOfKafkaJS()
	case r.Hung:
		v.How = Hung
	case !passed:
		v.How, v.Tests = Failed, failedTests(r.Output)
	case v.Finding != nil:
		v.How = Audited
	}
	return v
}

var deadLetters = lazyRegexp(`(?i)dlq|dlt|dead|retry|error|fail|park|reject|quarantine|poison`)

// isLost is false where the application may have made up for the write: by sending it again, in any form, or by setting it aside in another topic.
func (r *Run) isLost(loss Loss) bool {
	if loss.Acknowledged != "" {
		return true
	}
	calm, records := r.Plan.Calm, stored(r.Traces)
	for topic, resembles := range loss.Later {
		usual := len(calm.Topics) == 0 || slices.ContainsFunc(calm.Topics, func(pattern string) bool { return matches(pattern, topic) })
		if topic != loss.Topic && (!usual || resembles && deadLetters().MatchString(topic)) {
			return false
		}
	}
	fewer := records < calm.Records
	switch {
	case loss.Equal:
		return fewer && calm.Repeats
	case fewer:
		return true
	case loss.Transactional: // it may be of a transaction that was meant to abort
		return false
	}
	return (calm.Records == 0 || records > calm.Records) && !loss.Later[loss.Topic]
}

// sameAs reports whether two runs failed in the same way. A command that hangs in one run may time out by itself in the next.
func (v Verdict) sameAs(other Verdict) bool {
	stopped := func(v Verdict) bool { return v.How == Failed || v.How == Hung }
	return v.How == other.How || stopped(v) && stopped(other)
}
