package search

import (
	"testing"
	"time"
)

func TestAFailureIsComparedWithADelayAsLongAsItsClientWaited(t *testing.T) {
	fetch := func(topic string, at time.Duration, answer string) *Request {
		return &Request{API: Fetch, At: time.Unix(0, 0).Add(at), Parts: []Part{{Topic: topic}}, Answer: answer}
	}
	first := fetch("a", 0, "NOT_LEADER_OR_FOLLOWER")
	for name, test := range map[string]struct {
		then []*Request
		want time.Duration
	}{
		"it recovers":                {[]*Request{fetch("b", time.Second, OK), fetch("a", 9*time.Second, OK)}, 9 * time.Second},
		"it stops at once":           {nil, 0},
		"the test stops waiting":     {[]*Request{fetch("b", time.Second, OK)}, 2 * time.Second},
		"it never reads there again": {[]*Request{fetch("b", time.Minute, OK)}, 3 * time.Second},
	} {
		firing := Firing{At: first.At, Request: first, Part: first.Parts[0]}
		run := Run{Traces: []Trace{{Firings: []Firing{firing}, Requests: append([]*Request{first}, test.then...)}}}
		if got := run.recovery(firing, 3*time.Second); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}
