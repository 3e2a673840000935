package conformance

import (
	"testing"

	"github.com/kafsim/kafsim/testdata/engine"
	"github.com/kafsim/kafsim/testdata/engine/simulated"
)

const root = "../../../"

func allScenarios(t *testing.T) []*engine.Scenario {
	t.Helper()
	scenarios, err := engine.Load(root+"testdata/scenarios", func(string) bool { return true })
	if err != nil {
		t.Fatal(err)
	}
	if len(scenarios) == 0 {
		t.Fatal("found no scenarios")
	}
	return scenarios
}

func recording(t *testing.T, s *engine.Scenario) engine.Transcript {
	t.Helper()
	kafka, err := s.Recording()
	if err != nil {
		t.Fatal(err)
	}
	return kafka
}

func TestScenarios(t *testing.T) {
	const mostShown = 12
	for _, s := range allScenarios(t) {
		t.Run(s.Name, func(t *testing.T) {
			t.Parallel()
			kafka := recording(t, s)
			kafsim, err := simulated.Run(s)
			if err != nil {
				t.Error(err)
			}
			differences := engine.Compare(kafka, kafsim)
			for _, d := range differences[:min(len(differences), mostShown)] {
				t.Error(d)
			}
			if len(differences) > mostShown {
				t.Errorf("and %d more steps differ", len(differences)-mostShown)
			}
		})
	}
}
