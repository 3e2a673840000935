package conformance

import (
	"sync"
	"testing"

	"github.com/kafsim/kafsim/testdata/engine"
	"github.com/kafsim/kafsim/testdata/engine/simulated"
)

const root = "../../../"

// replay is a scenario and its run on kafsim, which all the tests share.
type replay struct {
	*engine.Scenario
	run func() (engine.Transcript, error)
}

var loadReplays = sync.OnceValues(func() ([]replay, error) {
	scenarios, err := engine.Load(root+"testdata/scenarios", func(string) bool { return true })
	var all []replay
	for _, s := range scenarios {
		all = append(all, replay{s, sync.OnceValues(func() (engine.Transcript, error) { return simulated.Run(s) })})
	}
	return all, err
})

func replays(t *testing.T) []replay {
	t.Helper()
	all, err := loadReplays()
	if err != nil || len(all) == 0 {
		t.Fatalf("loaded %d scenarios: %v", len(all), err)
	}
	return all
}

func (r replay) transcript(t *testing.T) engine.Transcript {
	t.Helper()
	transcript, err := r.run()
	if err != nil {
		t.Error(err)
	}
	return transcript
}

func TestScenarios(t *testing.T) {
	const mostShown = 12
	for _, r := range replays(t) {
		t.Run(r.Name, func(t *testing.T) {
			t.Parallel()
			kafka, err := r.Recording()
			if err != nil {
				t.Fatal(err)
			}
			differences := engine.Compare(kafka, r.transcript(t))
			for _, d := range differences[:min(len(differences), mostShown)] {
				t.Error(d)
			}
			if len(differences) > mostShown {
				t.Errorf("and %d more steps differ", len(differences)-mostShown)
			}
			if err := r.CheckStated(r.transcript(t)); err != nil {
				t.Error(err)
			}
		})
	}
}
