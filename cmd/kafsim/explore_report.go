package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/pflag"

	"github.com/kafsim/kafsim/broker/explore"
)

// progressLine is one line that is rewritten on a terminal, and a line for each run elsewhere.
type progressLine struct {
	w         io.Writer
	terminal  bool
	estimated bool
	failures  int
}

func newProgressLine(w io.Writer) *progressLine {
	line := &progressLine{w: w}
	if file, ok := w.(*os.File); ok {
		info, err := file.Stat()
		line.terminal = err == nil && info.Mode()&os.ModeCharDevice != 0
	}
	return line
}

func (l *progressLine) clear() {
	if l.terminal {
		_, _ = fmt.Fprint(l.w, "\r\x1b[K")
	}
}

func (l *progressLine) say(format string, args ...any) {
	l.clear()
	_, _ = fmt.Fprintln(l.w, escape(fmt.Sprintf(format, args...)))
}

func (l *progressLine) show(p explore.Progress) {
	if p.Warning != "" {
		l.say("%s", p.Warning)
		return
	}
	if p.Planned > 0 && !l.estimated {
		l.estimated = true
		l.say("A calm run passes in %s, with %s from %s. A run counts as hung after %s.", roughly(p.Calm), plural(p.Requests, "request"), plural(p.Clients, "client id"), p.Timeout)
		if p.Runs > 0 {
			l.say("Going on from %s of an earlier search; --resume=false starts afresh.", plural(p.Runs, "run"))
		}
		l.say("Trying up to %d of %s, in about %s.", p.Planned, plural(p.Plans, "plan"), roughly(p.Estimate))
	}
	if p.Failures > l.failures {
		l.failures = p.Failures
		l.say("Found: %s", p.Found)
	}
	if p.Doing == "" {
		return
	}
	text := p.Doing
	if p.Planned > 0 {
		text = fmt.Sprintf("[%d/%d, %s, %s left] %s", p.Runs, p.Planned, plural(p.Failures, "failure"), roughly(p.Estimate), p.Doing)
	}
	if l.terminal {
		// Wrapping is off meanwhile, so that a long line is cut and can be rewritten.
		_, _ = fmt.Fprintf(l.w, "\r\x1b[K\x1b[?7l%s\x1b[?7h", escape(text))
	} else {
		l.say("%s", text)
	}
}

func roughly(d time.Duration) time.Duration {
	if d < 10*time.Second {
		return d.Round(10 * time.Millisecond)
	}
	return d.Round(time.Second)
}

// printLastLines shows why a command failed with no disturbance.
func printLastLines(p *page, output []byte) {
	const most = 30
	if text := strings.TrimSpace(string(output)); text != "" {
		lines := strings.Split(strings.NewReplacer("\r", "", "\t", "    ").Replace(text), "\n")
		for _, line := range lines[max(len(lines)-most, 0):] {
			p.line("  | %s", line)
		}
	}
}

func printExplanation(p *page, e explore.Explanation) {
	if len(e.Tests) == 1 {
		e.Tests = nil // the summary names it
	}
	for _, part := range []struct {
		label string
		lines []string
	}{{"Done:", e.Done}, {"Then:", e.Next}, {"Result:", e.Evidence}, {"Tests:", e.Tests}, {"Cure:", []string{e.Cure}}} {
		for _, line := range part.lines {
			if line != "" {
				p.line("   %-8s %s", part.label, line)
				part.label = ""
			}
		}
	}
}

func printExploration(p *page, report explore.Report, replay func(plan string) string) {
	for i, f := range report.Failures {
		p.line("")
		p.line("%d. %s", i+1, f.Summary)
		printExplanation(p, f.Explanation)
		if len(f.Also) > 0 {
			p.line("   %-8s %s with the same cause, such as %s", "Also:", plural(len(f.Also), "more plan"), f.Also[0])
		}
		p.line("   %-8s %s", "Replay:", replay(f.Plan))
		if f.Unconfirmed {
			p.line("   %-8s the search was interrupted before this was confirmed", "")
		} else {
			p.line("   %-8s it failed again in %d of %s", "", f.Reproduced, plural(f.Reruns, "rerun"))
		}
		p.line("   %-8s %s, %s", "Files:", f.Output, f.Timeline)
	}
	p.line("")
	printCoverage(p, report)
	results, outputs := map[string]int{}, map[string]string{}
	for _, try := range report.Tried {
		results[try.Result]++
		if try.Output != "" {
			outputs[try.Result] = "; see " + try.Output
		}
	}
	if len(report.Flaky) > 0 {
		p.line("Flaky, failing with no disturbance too, and so not reported above: %s; see %s.", strings.Join(report.Flaky, "; "), report.FlakyOutput)
	}
	notes := map[string]string{
		"unconfirmed": "failed, but not again when rerun, so the command may be flaky",
		"never-fired": "tested nothing, because the step never fired",
		"gave-up":     "failed on an error that cannot be retried, as a correct application may",
	}
	for _, result := range slices.Sorted(maps.Keys(results)) {
		if note := cmp.Or(notes[result], explore.DescribeClientFault(result)); note != "" {
			p.line("%s %s%s.", plural(results[result], "run"), note, outputs[result])
		}
	}
	if len(report.Failures) > 0 && report.Page != "" {
		p.line("The failures are drawn in %s.", report.Page)
	}
	if report.Interrupted {
		p.line("Interrupted; the same command resumes.")
	}
	p.line("%s in %s.", plural(len(report.Failures), "failure"), plural(report.Runs, "run"))
}

func printCoverage(p *page, report explore.Report) {
	if len(report.Coverage) == 0 {
		return
	}
	unused := explore.Disturbances()
	p.row("DISTURBANCE", "COVERED", "NOT COVERED")
	for _, c := range report.Coverage {
		unused = slices.DeleteFunc(unused, func(name string) bool { return name == c.Disturbance })
		example := ""
		if len(c.Missed) > 0 {
			example = c.Missed[0]
		}
		if len(c.Missed) > 1 {
			example += fmt.Sprintf(", and %d more", len(c.Missed)-1)
		}
		p.row(c.Disturbance, fmt.Sprintf("%d of %d", c.Covered, c.Distinct), example)
	}
	p.line("")
	if len(unused) > 0 {
		p.line("Not tried, since no request fits, or for the flags given: %s.", strings.Join(unused, ", "))
	}
	if report.Untried > 0 {
		p.line("%s not tried; --resume with more --runs goes on.", plural(report.Untried, "plan"))
	}
}

// replayCommand returns the command line that runs a plan with the same cluster.
func replayCommand(flags *startFlags, plan string, args []string) string {
	words := []string{"kafsim", "run"}
	flags.set.VisitAll(func(flag *pflag.Flag) {
		if !flag.Changed || slices.Contains([]string{"brokers", "seed"}, flag.Name) { // the plan has those
			return
		}
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			if slices.Contains([]string{"http-token", "user", "scram-user", "oauth-client"}, flag.Name) {
				value = "..." // reports end up in the logs of CI
			}
			words = append(words, "--"+flag.Name+"="+value)
		}
	})
	words = slices.Concat(words, []string{"--plan", plan, "--"}, args)
	for i, word := range words {
		if !plainWord().MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

var plainWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w@%+=:,./-]+$`) })
