// Package page writes a search's report as one HTML file, with no script and nothing to fetch.
// Its size is bounded, whatever the runs did.
package page

import (
	_ "embed"
	"net/url"
	"path/filepath"
	"slices"

	"github.com/kafsim/kafsim/broker/internal/search"
)

//go:embed page.css
var style string

const (
	// maxDrawn is how many failures get a timeline, and maxFailures how many are described.
	maxDrawn    = 20
	maxFailures = 100
	maxItems    = 10
	outputLines = 30
)

// Page gathers the runs of a search. The zero value has none.
type Page struct {
	runs map[string]markup // by the path of the plan
}

// AddRun draws a failure's run now, so that its traces need not be kept.
func (p *Page) AddRun(plan string, run *search.Run) {
	var b builder
	for _, t := range tracesToDraw(run) {
		b.timeline(run.Plan, t)
	}
	if lines := run.LastLines(outputLines); len(lines) > 0 {
		b.add("<details><summary>The end of the output</summary><pre>")
		for _, line := range lines {
			b.add("%s\n", line)
		}
		b.add("</pre></details>\n")
	}
	if p.runs == nil {
		p.runs = map[string]markup{}
	}
	p.runs[plan] = b.markup()
}

// HTML returns the page, for the directory that holds the plans. replay says how to run a plan again, and may be nil.
func (p *Page) HTML(report search.Report, replay func(plan string) string) []byte {
	var b builder
	title := count(len(report.Failures), "failure") + " in " + count(report.Runs, "run")
	b.add(`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>kafsim explore: %[1]s</title>
<style>%[2]s</style>
<main>
<header><p class="note">kafsim explore</p><h1>%[1]s</h1>
`, title, markup(style))
	b.caveats(report)
	failures := report.Failures[:min(len(report.Failures), maxFailures)]
	if len(failures) > 1 {
		b.add(`<nav aria-label="Failures"><ol>`)
		for i, f := range failures {
			b.add(`<li><a href="#failure-%d">%s</a></li>`, i+1, f.Summary)
		}
		b.add("</ol></nav>\n")
	}
	b.add("</header>\n")
	for i, f := range failures {
		b.add(`<section id="failure-%[1]d"><h2>%[1]d. %[2]s</h2>`, i+1, f.Summary)
		b.explanation(f, replay)
		if i < maxDrawn {
			b.add("%s", p.runs[f.Plan])
		}
		b.add("</section>\n")
	}
	b.coverage(report.Coverage)
	b.add("</main>\n</html>\n")
	return []byte(b.markup())
}

// caveats says why the search may have missed something.
func (b *builder) caveats(report search.Report) {
	if report.Interrupted {
		b.add("<p>The search was interrupted.</p>")
	}
	if report.Untried > 0 {
		b.add("<p>%s not tried.</p>", count(report.Untried, "plan"))
	}
	if doubtful := slices.DeleteFunc(slices.Clone(report.Tried), search.Conclusive); len(doubtful) > 0 {
		b.add("<details><summary>%s with no verdict</summary><ul>", count(len(doubtful), "run"))
		for _, try := range doubtful[:min(len(doubtful), maxFailures)] {
			b.add("<li>%s: %s</li>", try.Result, try.Name)
		}
		b.add("</ul></details>")
	}
	for _, test := range report.Flaky[:min(len(report.Flaky), maxItems)] {
		b.add("<p>Flaky, failing with no disturbance too: %s</p>", test)
	}
	if len(report.Failures) > maxDrawn {
		b.add("<p>The first %d failures have a timeline here, and at most %d are described.</p>", maxDrawn, maxFailures)
	}
}

func (b *builder) explanation(f *search.Failure, replay func(plan string) string) {
	b.add("<dl>")
	b.term("Done", f.Done...)
	b.term("Then", f.Next...)
	b.term("Result", f.Evidence...)
	if len(f.Tests) > 1 { // the summary names a single one
		b.term("Tests", f.Tests...)
	}
	b.term("Cure", f.Cure)
	if replay != nil {
		b.add(`<dt>Replay</dt><dd><code class="replay">%s</code></dd>`, uncut(replay(f.Plan)))
	}
	if f.Unconfirmed {
		b.term("Reruns", "The search was interrupted before this was confirmed.")
	} else {
		b.add("<dt>Reruns</dt><dd>It failed again in %d of %d.</dd>", f.Reproduced, f.Reruns)
	}
	if len(f.Also) > 0 {
		b.add("<dt>Also</dt><dd>%s with the same cause, such as %s</dd>", count(len(f.Also), "more plan"), f.Also[0])
	}
	link := func(path string) string { return url.PathEscape(filepath.Base(path)) }
	b.add(`<dt>Files</dt><dd><a href="./%s">plan</a>, <a href="./%s">output</a>, <a href="./%s">every request</a></dd></dl>`+"\n",
		link(f.Plan), link(f.Output), link(f.Timeline))
}

func (b *builder) term(name string, lines ...string) {
	lines = slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return line == "" })
	if len(lines) > 0 {
		b.add("<dt>%s</dt>", name)
	}
	for _, line := range lines[:min(len(lines), maxItems)] {
		b.add("<dd>%s</dd>", line)
	}
	if len(lines) > maxItems {
		b.add("<dd>and %d more</dd>", len(lines)-maxItems)
	}
}

func (b *builder) coverage(all []search.Coverage) {
	if len(all) == 0 {
		return
	}
	b.add(`<section id="coverage"><h2>What was tried</h2><table><tr><th>Disturbance</th><th>Covered</th><th>Not covered</th></tr>`)
	for _, c := range all {
		b.add("<tr><td>%s</td><td>%d&nbsp;of&nbsp;%d</td><td>", c.Disturbance, c.Covered, c.Distinct)
		if len(c.Missed) > 0 {
			b.add("%s", c.Missed[0])
		}
		if len(c.Missed) > 1 {
			b.add(", and %d more", len(c.Missed)-1)
		}
		b.add("</td></tr>\n")
	}
	b.add("</table></section>\n")
}
