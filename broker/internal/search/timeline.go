package search

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/kafsim/kafsim/broker/internal/sorting"
)

// Describe says what a request asks, with all of its parts.
func (r *Request) Describe() string {
	var text strings.Builder
	text.WriteString(r.describe(r.PartsOrEmpty()[0]))
	for _, p := range r.PartsOrEmpty()[1:] {
		fmt.Fprintf(&text, ", %s", p.Topic)
		if r.API == Produce {
			fmt.Fprintf(&text, "-%d (%s)", p.Partition, count(p.Records, "record"))
		}
	}
	return text.String()
}

// LastLines returns the end of the output, without its colours.
func (r *Run) LastLines(most int) []string {
	text := strings.TrimSpace(plainText(r.Output))
	if text == "" {
		return nil
	}
	lines := strings.Split(text, "\n")
	return lines[max(len(lines)-most, 0):]
}

// Timeline returns a run's requests, steps and events, one to a line, in the order of their time.
func (r *Run) Timeline() []byte {
	type line struct {
		at   time.Time
		text string
	}
	var lines []line
	for _, t := range r.Traces {
		add := func(at time.Time, format string, args ...any) {
			lines = append(lines, line{at, strings.TrimSpace(t.Cluster + " " + fmt.Sprintf(format, args...))})
		}
		for _, req := range t.Requests {
			add(req.At, "%s: %s: %s after %s", req.Server(), req.Describe(), cmp.Or(req.Answer, "no answer"), req.Took.Round(time.Millisecond))
		}
		if t.Dropped > 0 {
			add(t.Requests[len(t.Requests)-1].At, "%d later requests are left out", t.Dropped)
		}
		for _, f := range t.Firings {
			add(f.At, ">>> step %d: %s %s", f.Step+1, r.Plan.Steps[f.Step].Do, f.Failure)
		}
		for _, e := range t.Events {
			add(e.At, "  * %s", e.Message)
		}
	}
	sorting.SortStable(lines, func(a, b line) int { return a.at.Compare(b.at) })
	var out []byte
	for _, l := range lines {
		// Clients choose their names, and the file will be shown in a terminal.
		quoted := strings.ReplaceAll(fmt.Sprintf("%q", l.text), `\"`, `"`)
		out = fmt.Appendf(out, "%8.3fs  %s\n", l.at.Sub(lines[0].at).Seconds(), quoted[1:len(quoted)-1])
	}
	return out
}
