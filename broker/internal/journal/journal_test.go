package journal

import "testing"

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
