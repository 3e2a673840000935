package search

import (
	"slices"
	"testing"
	"time"
)

// order returns the names of the plans for a calm run with some requests.
func order(kinds Kinds, requests ...*Request) (names []string) {
	traces := []Trace{{Requests: requests}}
	for _, c := range newBaseline(traces, traces).candidates(kinds, false, Filter{}.wants) {
		names = append(names, new(Search).name(c.steps))
	}
	return names
}

func TestAClientWhoseSettingsMakeItLikelyToBeHurtGoesFirst(t *testing.T) {
	kinds := Kinds{{Name: "lost-response", On: map[string]int{Produce: 90}, Odds: func(_ *Request, p Part) float64 {
		if p.Producer >= 0 {
			return 0.5
		}
		return 1
	}}}
	got := order(kinds,
		&Request{API: Produce, Client: "idempotent", Parts: []Part{{Records: 1, Producer: 7}}},
		&Request{API: Produce, Client: "plain", Parts: []Part{{Records: 500, Producer: -1}}})
	if got[0] != "lost-response at the first Produce of client plain" {
		t.Errorf("got %q", got)
	}
}

func TestOneClientDoesNotUseUpAShortSearch(t *testing.T) {
	kinds := Kinds{{Name: plainDelay, On: map[string]int{Fetch: 70}}}
	for _, name := range []string{"a", "b", "c", "d", "e", "f", "g", "h"} {
		kinds = append(kinds, &Kind{Name: name, On: map[string]int{Produce: 80}})
	}
	got := order(kinds, &Request{API: Produce, Client: "writer"}, &Request{API: Fetch, Client: "reader"})
	if !slices.Contains(got[:5], "slow-request at the first Fetch of client reader") {
		t.Errorf("got %q", got)
	}
}

func TestTheFetchAfterAShortOneIsHeldUp(t *testing.T) {
	kinds := Kinds{
		{Name: "short-fetch", On: map[string]int{Fetch: 70}, ThenDelay: true, Fits: func(_ *Request, p Part) bool { return p.Backlog > 1 }},
		{Name: plainDelay, For: time.Second},
	}
	var requests []*Request
	for _, backlog := range []int64{0, 0, 9, 8} {
		requests = append(requests, &Request{API: Fetch, Client: "c", Parts: []Part{{Topic: "t", Backlog: backlog}}})
	}
	traces := []Trace{{Requests: requests}}
	m := NewMatcher(newBaseline(traces, traces).candidates(kinds, false, Filter{}.wants)[1].steps, kinds, "")
	var got [][2]int
	for i, r := range requests {
		if step, _, fires := m.Next(r, nil); fires {
			got = append(got, [2]int{step, i})
		}
	}
	if want := [][2]int{{0, 2}, {1, 3}}; !slices.Equal(got, want) {
		t.Errorf("the steps fire at %v, want %v", got, want)
	}
}

func TestACommitAfterOthersIsDistinctFromTheFirst(t *testing.T) {
	kinds := Kinds{{Name: "evict-member", On: map[string]int{"OffsetCommit": 90}, SecondToo: true}, {Name: "throttle", On: map[string]int{"OffsetCommit": 1}}}
	got := order(kinds, slices.Repeat([]*Request{{API: "OffsetCommit"}}, 8)...)
	if want := []string{"evict-member at the first OffsetCommit", "evict-member at the second OffsetCommit", "throttle at the first OffsetCommit"}; !slices.Equal(got[:3], want) {
		t.Errorf("got %q", got)
	}
}
