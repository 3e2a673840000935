package generate

import (
	"testing"

	"github.com/kafsim/kafsim/testdata/engine"
)

// try has a step for each letter, with that answer. A final "!" breaks it off.
func try(answers string) Try {
	var t Try
	for _, answer := range answers {
		if answer == '!' {
			t.Error = "no reply"
			break
		}
		t.Transcript = append(t.Transcript, engine.Exchange{Step: "step", Outcome: string(answer)})
	}
	return t
}

func TestOnlyAWholeRunAgreesAndOnlyARepeatedDifferenceCounts(t *testing.T) {
	for _, c := range []struct {
		kafka    []string
		kafsim   string
		want     Outcome
		requests int
	}{
		{nil, "abc", Inconclusive, 0},
		{[]string{"abc"}, "abc", Agrees, 3},
		{[]string{"axc"}, "abc", Inconclusive, 0},
		{[]string{"axc", "abc"}, "abc", Agrees, 3},
		{[]string{"axc", "axy"}, "abc", Differs, 1},
		{[]string{"axc", "ayc", "abx"}, "abc", Inconclusive, 0},
		{[]string{"ax!", "ax!"}, "abc", Differs, 1},
		{[]string{"ab!", "ab!"}, "abc", Inconclusive, 0},
		{[]string{"ab!", "ab!"}, "ab!", Inconclusive, 0},
		{[]string{"abc!"}, "abc", Inconclusive, 0},
		{[]string{"abc"}, "abc!", Inconclusive, 0},
		{[]string{"abc", "abc"}, "ab!", Differs, 2},
	} {
		var kafka []Try
		for _, answers := range c.kafka {
			kafka = append(kafka, try(answers))
		}
		if got := Judge(kafka, try(c.kafsim)); got.Outcome != c.want || got.Requests != c.requests {
			t.Errorf("Kafka %q, kafsim %q: got %+v, want %s after %d requests", c.kafka, c.kafsim, got, c.want, c.requests)
		}
	}
}
