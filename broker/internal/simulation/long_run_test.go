package simulation

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
)

var results = flag.String("results", "", "the directory in which TestLongRun records its ranges of seeds, and from which it resumes")

func TestLongRun(t *testing.T) {
	if *results == "" {
		t.Skip("needs -results")
	}
	defer debug.SetGCPercent(debug.SetGCPercent(gcPercent))
	total, err := longRun(*results, *first, *seeds, 500, runSeeds)
	if err != nil {
		t.Fatal(err)
	}
	total.report(t)
}

// longRun shares ranges of seeds out among the cores, and gives each a file in dir. It passes over those that have passed.
func longRun(dir string, first, count, rangeSize int64, run func(first, count int64) tally) (total tally, err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return total, err
	}
	var mu sync.Mutex
	var workers sync.WaitGroup
	cores := make(chan struct{}, runtime.GOMAXPROCS(0))
	for from, end := first, first+count; from < end; from += rangeSize {
		cores <- struct{}{}
		workers.Go(func() {
			defer func() { <-cores }()
			one, rangeErr := resumeRange(dir, from, min(rangeSize, end-from), run)
			mu.Lock()
			defer mu.Unlock()
			total.add(one)
			err = errors.Join(err, rangeErr)
		})
	}
	workers.Wait()
	return total, err
}

func resumeRange(dir string, first, count int64, run func(first, count int64) tally) (one tally, err error) {
	path := filepath.Join(dir, fmt.Sprintf("%07d-%07d.json", first, first+count-1))
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return one, err
	}
	// A file that a kill cut short does not parse, so its range runs again.
	if json.Unmarshal(text, &one) == nil && one.Passed == count {
		return one, nil
	}
	one = run(first, count)
	text, _ = json.MarshalIndent(one, "", "\t")
	return one, os.WriteFile(path, text, 0o666)
}

func TestALongRunRepeatsOnlyWhatHasNotPassed(t *testing.T) {
	dir := t.TempDir()
	attempt := func(count, failing int64) tally {
		total, err := longRun(dir, 1, count, 10, func(first, count int64) tally {
			one := tally{Passed: count, Seen: map[string]int{fmt.Sprint(first, " beside ", failing): 1}}
			if first == failing {
				one.Passed, one.Failures = count-1, []string{"a failing seed"}
			}
			return one
		})
		must(err)
		return total
	}
	failed := attempt(30, 11)
	recorded, err := os.ReadFile(filepath.Join(dir, "0000011-0000020.json"))
	if failed.Passed != 29 || len(failed.Failures) != 1 || !strings.Contains(string(recorded), "a failing seed") {
		t.Errorf("the first attempt gave %+v, and recorded %q, %v", failed, recorded, err)
	}
	must(os.Truncate(filepath.Join(dir, "0000021-0000030.json"), 20))
	const want = "{35 [] map[1 beside 11:1 11 beside 0:1 21 beside 0:1 31 beside 0:1]}"
	if got := fmt.Sprint(attempt(35, 0)); got != want {
		t.Errorf("the second attempt gave %s, want %s", got, want)
	}
}
