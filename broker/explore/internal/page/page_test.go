package page

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kafsim/kafsim/broker/internal/search"
)

func at(millis int) time.Time { return time.UnixMilli(int64(millis)) }

// runOf disturbs some of the requests.
func runOf(requests []*search.Request, disturbed ...int) *search.Run {
	run := &search.Run{Traces: []search.Trace{{}, {Requests: requests}}}
	for step, i := range disturbed {
		run.Plan.Steps = append(run.Plan.Steps, search.Step{Do: "lost-response"})
		run.Traces[1].Firings = append(run.Traces[1].Firings, search.Firing{Step: step, At: requests[i].At, Request: requests[i]})
	}
	return run
}

func render(run *search.Run, failures ...*search.Failure) string {
	var p Page
	p.AddRun("p", run)
	return string(p.HTML(search.Report{Failures: failures}, nil))
}

func contains(t *testing.T, page string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %s:\n%.5000s", want, page[strings.Index(page, "<main>"):])
		}
	}
}

func TestEachClientAndBrokerHasALaneWithTheStepMarked(t *testing.T) {
	requests := []*search.Request{
		{At: at(0), Client: "billing", Broker: 10, API: "Metadata", Answer: search.OK},
		{At: at(500), Client: "billing", Broker: 2, API: "Produce", Answer: search.Closed},
	}
	for i := range 5 {
		requests = append(requests, &search.Request{At: at(600 + 100*i), Client: "mail", Broker: 2, API: "Fetch", Answer: search.OK})
	}
	page := render(runOf(requests, 1), &search.Failure{Plan: "p"})
	var lanes []string
	for _, m := range regexp.MustCompile(`<div class="lane \w+"><span>(.*?)</span>(.*)`).FindAllStringSubmatch(page, -1) {
		contains(t, "<main>"+m[2], `class="step" d="M99 -50H100v110H99z"`)
		lanes = append(lanes, fmt.Sprint(m[1], ":", strings.Contains(m[2], `class="refused" d="M99 1H100`)))
	}
	if got, want := strings.Join(lanes, ","), "mail:false,billing:true,broker 2:true,broker 10:false,events:false"; got != want {
		t.Errorf("the lanes and their errors are %s, want %s", got, want)
	}
	contains(t, page, "<time>0.500 s</time><p>Step 1: lost-response", "<b>connection closed</b>", "and 4 more")
}

func TestARunWithNoStepShowsItsEnd(t *testing.T) {
	page := render(runOf([]*search.Request{{API: "Produce"}}), &search.Failure{Plan: "p"})
	contains(t, page, "The last requests", "(no client id)", "<b>no answer</b>")
}

func TestUsersTextStaysText(t *testing.T) {
	const text = "<i a=\"b\">\u202e\x00"
	run := runOf([]*search.Request{{Client: text, API: "Produce", Group: text, Parts: []search.Part{{Topic: text}}}}, 0)
	run.Output, run.Traces[1].Cluster, run.Traces[1].Events = []byte("\x1b[31m"+text), text, []search.Event{{Message: text}}
	list := []string{text, text}
	f := &search.Failure{Plan: text, Output: text, Also: list, Explanation: search.Explanation{Summary: text, Tests: list, Done: list, Next: list, Evidence: list, Cure: text}}
	var p Page
	p.AddRun(text, run)
	page := string(p.HTML(search.Report{
		Failures: []*search.Failure{f, f}, Flaky: list, Coverage: []search.Coverage{{Missed: list}}, Tried: []search.Try{{Name: text, Result: "flaky"}},
	}, func(plan string) string { return plan }))
	if strings.Contains(page, "<i ") || strings.Contains(page, `"b"`) || strings.ContainsAny(page, "\u202e\x00\x1b") {
		t.Errorf("some text is markup:\n%s", page)
	}
	contains(t, page, `<pre>&lt;i a=&#34;b&#34;&gt;\u202e\x00`)
}

func TestThePageIsBounded(t *testing.T) {
	var requests []*search.Request
	long := strings.Repeat("x", 240)
	for i := range 100_000 {
		answers := []string{search.OK, search.Closed, ""}
		requests = append(requests, &search.Request{At: at(i), Client: fmt.Sprint(long, i/500), Broker: int32(i / 500 % 30), API: "Produce", Answer: answers[i%3]})
	}
	run := runOf(requests, 10_000, 30_000, 60_000, 99_999)
	run.Output = []byte(strings.Repeat(strings.Repeat("y", 10_000)+"\n", 400))
	f := &search.Failure{Plan: "p", Explanation: search.Explanation{Summary: strings.Repeat("z", 1<<20), Tests: slices.Repeat([]string{long}, 1000)}}
	page := render(run, slices.Repeat([]*search.Failure{f}, 500)...)
	if len(page) > 4<<20 {
		t.Errorf("the page has %d bytes", len(page))
	}
	contains(t, page, "<span>"+long+"199</span>", "190 other clients", "20 other brokers", "and 990 more", "The first 20 failures")
}
