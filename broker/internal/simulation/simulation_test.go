package simulation

import (
	"flag"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"testing"
)

const (
	// usualSeeds are enough to reach all that a test must.
	usualSeeds = 1000
	// Little stays alive, so by default the collector would run all the time.
	gcPercent = 800
)

var (
	seeds = flag.Int64("seeds", usualSeeds, "how many seeds to run")
	first = flag.Int64("first", 1, "the first seed")
	trace = flag.Bool("trace", false, "print every event, request and reply")
)

// violation ends a run.
type violation string

func violated(rule, format string, args ...any) {
	panic(violation(rule + ": " + fmt.Sprintf(format, args...)))
}

func run(seed int64) (w *world, err error) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case violation:
			err = fmt.Errorf("seed %d: %s", seed, p)
		default:
			err = fmt.Errorf("seed %d: %v\n%s", seed, p, debug.Stack())
		}
	}()
	w = newWorld(seed)
	defer w.close()
	w.breakThings()
	w.heal()
	w.check.finish()
	return w, nil
}

// A tally is the outcome of some seeds.
type tally struct {
	Passed   int64          `json:"passed"`
	Failures []string       `json:"failures,omitempty"`
	Seen     map[string]int `json:"seen"` // in those that passed
}

func (t *tally) add(other tally) {
	if t.Seen == nil {
		t.Seen = map[string]int{}
	}
	t.Passed, t.Failures = t.Passed+other.Passed, append(t.Failures, other.Failures...)
	for what, n := range other.Seen {
		t.Seen[what] += n
	}
}

// runSeeds gives up after a few failures.
func runSeeds(first, count int64) (total tally) {
	const mostFailures = 10
	for seed := first; seed < first+count && len(total.Failures) < mostFailures; seed++ {
		if w, err := run(seed); err != nil {
			total.Failures = append(total.Failures, err.Error())
		} else {
			total.add(tally{Passed: 1, Seen: w.seen})
		}
	}
	return total
}

func TestSeeds(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(gcPercent))
	total := runSeeds(*first, *seeds)
	total.report(t)
}

func (t *tally) report(test *testing.T) {
	seen := t.Seen
	for _, what := range slices.Sorted(maps.Keys(seen)) {
		test.Logf("%11d %s", seen[what], what)
	}
	test.Logf("%d seeds passed, with %d steps, %d requests, %d kills, %d elections, %d restarts from a snapshot, %d coordinator loads and %d share deliveries",
		t.Passed, seen["step"], seen["request"], seen["broker-killed"], seen["election"], seen["restarted"], seen["coordinator load"], seen["share delivery"])
	for _, failure := range t.Failures {
		test.Error(failure)
	}
	// A rule holds trivially in runs that never come near it.
	for _, what := range []string{
		"write acknowledged", "retry recognized", "plain duplicate", "record read", "aborted record skipped", "truncation detected",
		"committed records lost", "log-truncated", "fault-hit", "clock-advanced", "offset resumed", "classic assignment",
		"consumer assignment", "transaction-committed", "transaction-aborted", "replicas-changed", "disk lost",
		"audit: acked-write-lost", "audit: duplicate-write", "audit: hanging-transaction",
		"streams assignment", "standby assignment",
		"save continued", "restarted", "loaded classic", "loaded consumer", "loaded transaction",
		"share delivery", "share delivery at the limit", "share lock lost", "records-archived",
	} {
		if seen[what] == 0 && t.Passed >= usualSeeds {
			test.Errorf("no run got to %q", what)
		}
	}
}

func TestASeedAlwaysGivesTheSameRun(t *testing.T) {
	digests := map[uint32]bool{}
	for seed := int64(1); seed <= 50; seed++ {
		one, err := run(seed)
		other, otherErr := run(seed)
		if err != nil || otherErr != nil {
			t.Fatal(err, otherErr)
		}
		if one.digest != other.digest || digests[one.digest] {
			t.Errorf("seed %d gave runs %x and %x, after others gave %v", seed, one.digest, other.digest, digests)
		}
		digests[one.digest] = true
	}
}
