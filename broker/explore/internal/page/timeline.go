package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kafsim/kafsim/broker/internal/search"
)

const (
	maxClusters = 2
	// The list has so many rows before and after each of the first steps.
	rowsBefore, rowsAfter = 5, 25
	maxSteps              = 3
)

// tracesToDraw leaves out the clusters that nothing was done to, since a suite may start one for each test.
func tracesToDraw(run *search.Run) []search.Trace {
	for _, matters := range []func(search.Trace) bool{
		func(t search.Trace) bool { return len(t.Firings) > 0 },
		func(t search.Trace) bool { return len(t.Findings)+len(t.Losses) > 0 },
		func(search.Trace) bool { return true },
	} {
		traces := slices.DeleteFunc(slices.Clone(run.Traces), func(t search.Trace) bool { return len(t.Requests) == 0 || !matters(t) })
		if len(traces) > 0 {
			return traces[:min(len(traces), maxClusters)]
		}
	}
	return nil
}

// outcome is how a request ended, and the class that colours it.
type outcome string

const (
	answered   outcome = "ok"
	unanswered outcome = "unanswered"
	refused    outcome = "refused"
)

func outcomeOf(r *search.Request) outcome {
	switch r.Answer {
	case search.OK, "MEMBER_ID_REQUIRED": // every first JoinGroup gets that
		return answered
	case "":
		return unanswered
	}
	return refused
}

// row is a step, a request or an event.
type row struct {
	at      time.Time
	step    bool
	request *search.Request
	text    string // of a step or an event
	repeats int
}

func (b *builder) timeline(plan search.Plan, t search.Trace) {
	if t.Cluster != "" {
		b.add(`<p class="note">On the cluster of %s</p>`, t.Cluster)
	}
	rows := rowsOf(plan, t)
	c := newChart(t)
	b.add("<h3>The whole run</h3>")
	b.chart(c, c.whole)
	b.add(`<p class="legend"><span class="step">disturbance</span> <span class="ok">answered</span> <span class="refused">error, or connection closed</span> <span class="unanswered">no answer</span> <span class="event">event</span></p>`)
	if t.Dropped > 0 {
		b.add(`<p class="note">%s not traced.</p>`, count(t.Dropped, "later request"))
	}
	for _, part := range partsToList(rows) {
		heading := "The last requests"
		if slices.ContainsFunc(part, func(r row) bool { return r.step }) {
			heading = "Around the disturbance"
		}
		b.add("<h3>%s</h3>", heading)
		if near := (period{part[0].at, part[len(part)-1].at}); near.length() > 0 && near.length() < c.whole.length()/4 {
			b.chart(c, near)
		}
		b.list(part, c.whole.from)
	}
}

// rowsOf folds the polls that repeat while nothing else happens.
func rowsOf(plan search.Plan, t search.Trace) []row {
	var all, rows []row
	for _, f := range t.Firings {
		text := fmt.Sprintf("Step %d: %s", f.Step+1, plan.Steps[f.Step].Do)
		if f.Failure != "" {
			text += ", which could not be applied: " + f.Failure
		}
		all = append(all, row{at: f.At, step: true, text: text})
	}
	for _, r := range t.Requests {
		all = append(all, row{at: r.At, request: r})
	}
	for _, e := range t.Events {
		all = append(all, row{at: e.At, text: e.Message})
	}
	slices.SortStableFunc(all, func(a, b row) int { return a.at.Compare(b.at) })
	polls := map[[3]string]int{}
	for _, r := range all {
		if !isPoll(r.request) {
			clear(polls)
			rows = append(rows, r)
			continue
		}
		name := [3]string{r.request.Client, r.request.Server(), r.request.API}
		if i, seen := polls[name]; seen {
			rows[i].repeats++
		} else {
			polls[name], rows = len(rows), append(rows, r)
		}
	}
	return rows
}

func isPoll(r *search.Request) bool {
	return r != nil && r.Answer == search.OK && (r.API == search.Fetch || r.API == "ShareFetch" || strings.HasSuffix(r.API, "Heartbeat"))
}

// partsToList returns the rows around each step, joined where they overlap. With no step it returns the last rows.
func partsToList(rows []row) (parts [][]row) {
	from, end, steps := 0, -1, 0
	for i, r := range rows {
		if !r.step || steps == maxSteps {
			continue
		}
		steps++
		if i-rowsBefore > end || parts == nil {
			from, parts = max(i-rowsBefore, 0), append(parts, nil)
		}
		end = min(i+1+rowsAfter, len(rows))
		parts[len(parts)-1] = rows[from:end]
	}
	if parts == nil {
		return [][]row{rows[max(len(rows)-rowsAfter, 0):]}
	}
	return parts
}

func (b *builder) list(rows []row, start time.Time) {
	b.add(`<ol class="rows">`)
	for _, r := range rows {
		at := seconds(r.at.Sub(start))
		switch req := r.request; {
		case r.step:
			b.add(`<li class="step"><time>%s</time><p>%s</p></li>`, at, r.text)
		case req == nil:
			b.add(`<li class="event"><time>%s</time><p>%s</p></li>`, at, r.text)
		default:
			b.add(`<li class="%s"><time>%s</time><p>%s → %s</p><p><b>%s</b>`, outcomeOf(req), at, req.Describe(), req.Server(), cmp.Or(req.Answer, "no answer"))
			if req.Answer != "" {
				b.add(" in %.1f ms", req.Took.Seconds()*1000)
			}
			if r.repeats > 0 {
				b.add(", and %d more", r.repeats)
			}
			b.add("</p></li>")
		}
		b.add("\n")
	}
	b.add("</ol>\n")
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.3f s", d.Seconds()) }
