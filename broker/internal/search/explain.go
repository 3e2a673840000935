package search

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Explanation says in words why a run failed.
type Explanation struct {
	// Summary is one sentence.
	Summary string `json:"summary"`
	// How is "failed", "hung", "lost" or "audit".
	How   string   `json:"how"`
	Tests []string `json:"tests,omitempty"`
	// Done is what each step did, and Next what its client did afterwards.
	Done []string `json:"done"`
	Next []string `json:"next,omitempty"`
	// Evidence is what went wrong: the test's complaint, the lost write, the audit's finding.
	Evidence []string `json:"evidence,omitempty"`
	Cure     string   `json:"cure"`
}

// Explain describes a run that failed.
func (r *Run) Explain(v Verdict, kinds Kinds) Explanation {
	e := Explanation{How: v.How, Tests: v.Tests}
	var causes []string
	for _, f := range r.fired() {
		step := r.Plan.Steps[f.Step]
		kind := kinds.Named(step.Do)
		causes = append(causes, step.sentence(kind))
		e.Done = append(e.Done, fmt.Sprintf("%s, at %s on %s", step.Do, f.Request.describe(f.Part), f.Request.Server()))
		e.Next = append(e.Next, r.reaction(f))
		e.Cure = cmp.Or(e.Cure, kind.Cure[step.API], kind.Cure[""])
	}
	e.Summary = r.outcome(v) + " with no disturbance."
	if len(causes) > 0 {
		e.Summary = r.outcome(v) + " when " + strings.Join(causes, ", and then ") + "."
	}
	if v.How == Failed {
		e.Evidence = append(e.Evidence, cmp.Or(firstComplaint(r.Output), fmt.Sprint("exit status ", r.Status)))
	}
	if v.Loss != nil {
		e.Evidence = append(e.Evidence, v.Loss.describe())
		if v.How == Lost || v.Loss.Acknowledged != "" {
			e.Cure = v.Loss.cure()
		}
	}
	if v.Finding != nil {
		e.Evidence, e.Cure = append(e.Evidence, v.Finding.Rule+": "+v.Finding.Message), v.Finding.Fix
	} else if hint := r.hint(); hint != nil && v.How != Lost {
		e.Evidence, e.Cure = append(e.Evidence, hint.Message), hint.Fix
	}
	e.Evidence = slices.Compact(e.Evidence) // the audit tells of a lost write too
	return e
}

func (r *Run) hint() *Finding {
	for _, t := range r.Traces {
		if len(t.Hints) > 0 {
			return &t.Hints[0]
		}
	}
	return nil
}

func (r *Run) outcome(v Verdict) string {
	switch {
	case v.How == Lost && v.Loss.Input != nil:
		return fmt.Sprintf("A write to %s is lost, and group %s commits the offset of its input,", v.Loss.Topic, v.Loss.Input.Group)
	case v.How == Lost:
		return fmt.Sprintf("A write to %s is lost, and %s still passes,", v.Loss.Topic, cmp.Or(r.Name, "the command"))
	case v.How == Hung:
		return fmt.Sprintf("%s hangs (no end after %s)", cmp.Or(r.Name, "The command"), r.Plan.Timeout)
	case v.How == Audited:
		return "The audit finds " + v.Finding.Rule
	case len(v.Tests) == 0 || r.Name != "":
		return cmp.Or(r.Name, "The command") + " fails"
	case len(v.Tests) == 1:
		return v.Tests[0] + " fails"
	}
	return fmt.Sprintf("%s and %d more fail", v.Tests[0], len(v.Tests)-1)
}

func (l *Loss) describe() string {
	if l.Acknowledged != "" {
		return l.Acknowledged
	}
	what, told := fmt.Sprintf("The record with %s was", l.First), "was answered "+l.Answer
	if l.Records > 1 {
		what = fmt.Sprintf("The record with %s and %d more were", l.First, l.Records-1)
	}
	if l.Answer == Closed {
		told = "had its connection closed"
	}
	text := fmt.Sprintf("%s never stored in %s: client %q %s.", what, l.Topic, l.Client, told)
	if c := l.Input; c != nil {
		text += fmt.Sprintf(" Group %q committed offset %d of %s-%d, which is past its input, so that will not be read again.", c.Group, c.Offset, c.Topic, c.Partition)
	}
	return text
}

func (l *Loss) cure() string {
	switch {
	case l.Acknowledged != "":
		return "Set acks=all on the producer, and min.insync.replicas=2 on the topic."
	case l.Input != nil:
		return "Commit an input's offset only after its output is acknowledged: turn automatic commits off and check each delivery report first, or use a transaction."
	case !l.Final:
		return "Set acks=all, leave the producer's retries on, flush it before the program ends, and check each delivery report."
	}
	return "Check the result of every send (its future, callback or delivery report), and fail, retry or set the record aside. A flush alone does not report an error."
}

// sentence says what a step does.
func (s Step) sentence(kind *Kind) string {
	return strings.NewReplacer("REQUEST", s.request(), "FOR", kind.Length(s).String()).Replace(kind.Effect)
}

// request names the step's request, as in: the first Produce of client billing to orders.
func (s Step) request() string {
	text := fmt.Sprintf("the %s %s", ordinal(s.Nth), s.API)
	switch {
	case s.Contains != "" && s.Record > 1:
		text = fmt.Sprintf("the Produce of the %s record with %q", ordinal(s.Record), s.Contains)
	case s.Contains != "":
		text = fmt.Sprintf("the first Produce with %q", s.Contains)
	case s.Record > 0:
		text = fmt.Sprintf("the Produce with record %d", s.Record)
	}
	text += whose(s.API, names{s.Client, s.Topic, s.Group})
	if s.Order > 1 {
		text += fmt.Sprintf(" (the %s with such names)", ordinal(s.Order))
	}
	if s.Cluster != "" {
		text += " on the cluster of " + s.Cluster
	}
	return text
}

func whose(api string, n names) (text string) {
	if n.client != "" {
		text += " of client " + n.client
	}
	if n.topic != "" {
		text += " " + cmp.Or(map[string]string{Produce: "to", Fetch: "from"}[api], "for") + " " + n.topic
	}
	if n.group != "" {
		text += " in group " + n.group
	}
	return text
}

func (r *Request) describe(p Part) string {
	text := r.API + whose(r.API, namesOf(r, p))
	if r.Route != "" {
		text += " (" + r.Route + ")"
	}
	if r.API == Produce {
		text += fmt.Sprintf("-%d (%s, acks=%s, %s)", p.Partition, count(p.Records, "record"),
			strings.Replace(fmt.Sprint(r.Acks), "-1", "all", 1), map[bool]string{true: "idempotent", false: "not idempotent"}[p.Producer >= 0])
	}
	return text
}

func ordinal(n int) string {
	if n <= 3 {
		return []string{"first", "first", "second", "third"}[n]
	}
	if suffix := map[int]string{1: "st", 2: "nd", 3: "rd"}[n%10]; suffix != "" && n%100/10 != 1 {
		return fmt.Sprint(n, suffix)
	}
	return fmt.Sprint(n, "th")
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// after returns the requests that a firing's client sent from the disturbed one on.
func (r *Run) after(f Firing) (requests []*Request) {
	for _, t := range r.Traces {
		if slices.ContainsFunc(t.Firings, func(other Firing) bool { return other.At.Equal(f.At) }) {
			for _, req := range t.Requests {
				if req.Client == f.Request.Client && !req.At.Before(f.Request.At) {
					requests = append(requests, req)
				}
			}
		}
	}
	return requests
}

// reaction says what a firing's client was told, and what it sent next.
func (r *Run) reaction(f Firing) string {
	const most = 5
	routine := []string{"Metadata", Fetch, "Heartbeat", "ConsumerGroupHeartbeat", "StreamsGroupHeartbeat", "ListOffsets", "FindCoordinator"}
	var sent []string
	last, repeats, recovered := "", 0, false
	for i, req := range r.after(f) {
		if i == 0 || slices.Contains(routine, req.API) && req.API != f.Request.API && (recovered || req.Answer == OK || req.Answer == "") {
			continue
		}
		recovered = recovered || req.API == f.Request.API && req.Answer == OK
		text := fmt.Sprintf("%s (%s)", req.API, cmp.Or(req.Answer, "no answer"))
		switch {
		case text == last:
			repeats++
			sent[len(sent)-1] = fmt.Sprintf("%s %d times", text, repeats)
		case len(sent) == most:
			return reactionText(f, append(sent, "..."))
		default:
			sent, last, repeats = append(sent, text), text, 1
		}
	}
	return reactionText(f, sent)
}

func reactionText(f Firing, sent []string) string {
	got := "got " + cmp.Or(f.Request.Answer, "no answer")
	if f.Request.Answer == Closed {
		got = "had its connection closed"
	}
	if f.Request.Took > 100*time.Millisecond {
		got += " after " + f.Request.Took.Round(100*time.Millisecond).String()
	}
	client := cmp.Or(f.Request.Client, "the client")
	if len(sent) == 0 {
		return fmt.Sprintf("%s %s, and sent no further %s", client, got, f.Request.API)
	}
	return fmt.Sprintf("%s %s, then sent %s", client, got, strings.Join(sent, ", "))
}

// Unfired says, for each step that did not take effect, why.
func (r *Run) Unfired() (reasons []string) {
	for i, step := range r.Plan.Steps {
		reason := fmt.Sprintf("step %d (%s) never fired: the command did not send %s", i+1, step.Do, step.request())
		for _, t := range r.Traces {
			for _, f := range t.Firings {
				if f.Step == i && f.Failure == "" {
					reason = ""
				} else if f.Step == i && reason != "" {
					reason = fmt.Sprintf("step %d (%s) never fired: %s", i+1, step.Do, f.Failure)
				}
			}
		}
		if reason != "" {
			reasons = append(reasons, reason)
		}
	}
	return reasons
}
