package journal

import (
	"strings"
	"testing"
)

func TestASlowReaderGetsTheNewestEvents(t *testing.T) {
	var j Journal
	_, added := j.After(0)
	for range Capacity + 5 {
		j.Add(Event{})
	}
	<-added
	for _, tc := range []struct{ after, first, count uint64 }{{0, 6, Capacity}, {Capacity + 3, Capacity + 4, 2}} {
		if events, _ := j.After(tc.after); uint64(len(events)) != tc.count || events[0].Seq != tc.first {
			t.Errorf("after %d: %d events from %d, want %d from %d", tc.after, len(events), events[0].Seq, tc.count, tc.first)
		}
	}
	j.Clear()
	j.Add(Event{})
	if events, _ := j.After(0); len(events) != 1 || events[0].Seq != Capacity+6 {
		t.Errorf("after Clear: %v", events)
	}
	if events, _ := j.After(1 << 40); len(events) != 0 {
		t.Errorf("after a future number: %v", events)
	}
}

func TestPagesStayInOrderWhileTheRingWrapsAndGrows(t *testing.T) {
	var j Journal
	for i := range 3 * Capacity {
		e := Event{}
		if i < 20 { // these push each other out, so the ring has wrapped before it is full
			e.Message = strings.Repeat("x", maxBytes/3)
		}
		j.Add(e)
		after := uint64(max(i-2, 0))
		page, newest, _ := j.Page(after, 2)
		if newest != uint64(i+1) || len(page) != min(i+1, 2) || page[0].Seq != after+1 || page[len(page)-1].Seq != after+uint64(len(page)) {
			t.Fatalf("after %d of %d: got %d events from %d", after, newest, len(page), page[0].Seq)
		}
	}
}
