package generate

import (
	"slices"
	"testing"

	"github.com/kafsim/kafsim/testdata/engine"
	"github.com/kafsim/kafsim/testdata/engine/simulated"
)

func TestSequencesRunToTheirEndAndRepeat(t *testing.T) {
	for seed := range uint64(10) {
		var runs [2]engine.Transcript
		for i := range runs {
			s, err := engine.Parse("generated", New(seed, 200).String())
			if err != nil {
				t.Fatal(err)
			}
			runs[i], err = simulated.Run(s)
			if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
		}
		if len(runs[0]) < 190 {
			t.Errorf("seed %d made only %d requests", seed, len(runs[0]))
		}
		for _, d := range engine.Compare(runs[0], runs[1]) {
			t.Errorf("seed %d gave two answers: %v", seed, d)
		}
	}
}

func TestShrinkKeepsOnlyWhatTheFailureNeeds(t *testing.T) {
	s := New(1, 100)
	s.Steps[10], s.Steps[77] = "cause", "effect"
	got := Shrink(s, func(s Sequence) bool { return slices.Contains(s.Steps, "cause") && slices.Contains(s.Steps, "effect") })
	if want := []string{"cause", "effect"}; !slices.Equal(got.Steps, want) {
		t.Errorf("shrank to %q, want %q", got.Steps, want)
	}
}
