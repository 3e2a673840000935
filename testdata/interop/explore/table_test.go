package explore

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

var (
	runs     = flag.Int("runs", 6, "the most plans to try on an application")
	twinRuns = flag.Int("twin-runs", 6, "the most plans to try on a mended twin")
	replays  = flag.Int("replays", 2, "how often to replay a saved plan")
	results  = flag.String("results", "", "a directory that keeps the results; a second run measures only what it lacks")
)

// report is what the table needs of kafsim explore --json.
type report struct {
	Runs        int
	Interrupted bool
	Failures    []failure
}

type failure struct {
	Plan, Summary string
	Run, Steps    int
	Unconfirmed   bool
}

func TestAMistakeIsFoundAndReplayed(t *testing.T) {
	eachApplication(t, func(t *testing.T, app application) {
		dir := resultsOf(t, app.name)
		found := search(t, app, false, *runs, dir)
		if len(found.Failures) == 0 {
			t.Fatalf("missed in %d runs: the mistake of https://github.com/%s", found.Runs, app.source)
		}
		for _, f := range found.Failures {
			t.Logf("found at run %d, %d steps: %s", f.Run, f.Steps, f.Summary)
			if f.Steps > 2 || f.Unconfirmed {
				t.Errorf("want a confirmed plan of at most 2 steps: %+v", f)
			}
		}
		failed := 0
		for n := range *replays {
			if failsAgain(t, app, found.Failures[0].Plan, filepath.Join(dir, fmt.Sprintf("replay-%d", n))) {
				failed++
			}
		}
		t.Logf("the first plan failed again %d times of %d", failed, *replays)
		if failed*20 < *replays*19 {
			t.Error("want 19 times of 20")
		}
	})
}

func TestATwinRaisesNoAlarm(t *testing.T) {
	eachApplication(t, func(t *testing.T, app application) {
		found := search(t, app, true, *twinRuns, resultsOf(t, app.name+"-mended"))
		t.Logf("%d alarms in %d runs", len(found.Failures), found.Runs)
		for _, f := range found.Failures {
			t.Errorf("%s: %s", f.Plan, f.Summary)
		}
	})
}

func resultsOf(t *testing.T, name string) string {
	if *results == "" {
		return t.TempDir()
	}
	dir, err := filepath.Abs(filepath.Join(*results, name))
	must(t, err)
	must(t, os.MkdirAll(dir, 0o755))
	return dir
}

// search explores with the default flags but for --runs. The explorer itself resumes one that was interrupted.
func search(t *testing.T, app application, mended bool, runs int, dir string) report {
	var found report
	saved := filepath.Join(dir, fmt.Sprintf("report-%d.json", runs))
	if text, err := os.ReadFile(saved); err == nil && json.Unmarshal(text, &found) == nil && !found.Interrupted {
		return found
	}
	cmd := app.under(t, mended, "explore", "--json", "--runs", strconv.Itoa(runs), "--out", dir)
	var progress bytes.Buffer
	cmd.Stderr = &progress
	text, err := cmd.Output()
	must(t, os.WriteFile(saved, text, 0o644))
	found = report{}
	if json.Unmarshal(text, &found) != nil || found.Interrupted {
		t.Fatalf("the search did not finish: %v\n%s", err, &progress)
	}
	if want := min(len(found.Failures), 1); cmd.ProcessState.ExitCode() != want {
		t.Errorf("%v, want status %d\n%s", cmd.ProcessState, want, &progress)
	}
	return found
}

// failsAgain replays a plan, unless an earlier replay left its output at path.
func failsAgain(t *testing.T, app application, plan, path string) bool {
	if earlier, _ := filepath.Glob(path + ".*"); len(earlier) > 0 {
		return filepath.Ext(earlier[0]) == ".failed"
	}
	cmd := app.under(t, false, "run", "--plan", plan)
	out, err := cmd.CombinedOutput()
	status := cmd.ProcessState.ExitCode()
	if status != 0 && status != 1 {
		t.Fatalf("the replay did not run: %v\n%s", err, out)
	}
	must(t, os.WriteFile(path+[]string{".passed", ".failed"}[status], out, 0o644))
	return status == 1
}
