package main

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/pflag"

	"github.com/kafsim/kafsim/broker/explore"
)

// resultNotes completes the sentence "The run ..." for each result that is neither a pass nor a failure.
var resultNotes = map[string]string{
	"unconfirmed":    "failed, but not again when rerun, so the command may be flaky",
	"never-fired":    "tested nothing, because the step never fired",
	"gave-up":        "failed on an error that cannot be retried, as a correct application may",
	"did-not-exit":   "did not exit after the consumers had finished, which KafkaJS causes; --test-force-exit or Jest's --forceExit saves the wait",
	"commit-dropped": "waited in vain after an automatic commit had failed, which KafkaJS does not send again until more records come",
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
	for _, result := range slices.Sorted(maps.Keys(results)) {
		if note := resultNotes[result]; note != "" {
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
