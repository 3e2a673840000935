package explore

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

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
			var more strings.Builder
			for _, p := range req.PartsOrEmpty()[1:] {
				fmt.Fprintf(&more, ", %s", p.Topic)
				if req.API == Produce {
					fmt.Fprintf(&more, "-%d (%s)", p.Partition, count(p.Records, "record"))
				}
			}
			add(req.At, "%s: %s%s: %s after %s", req.server(), req.describe(req.PartsOrEmpty()[0]), &more, cmp.Or(req.Answer, "no answer"), req.Took.Round(time.Millisecond))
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
	slices.SortStableFunc(lines, func(a, b line) int { return a.at.Compare(b.at) })
	var out []byte
	for _, l := range lines {
		// Clients choose their names, and the file will be shown in a terminal.
		quoted := strings.ReplaceAll(fmt.Sprintf("%q", l.text), `\"`, `"`)
		out = fmt.Appendf(out, "%8.3fs  %s\n", l.at.Sub(lines[0].at).Seconds(), quoted[1:len(quoted)-1])
	}
	return out
}
