package simulation

import (
	"flag"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"testing"
)

var (
	seeds = flag.Int64("seeds", 200, "how many seeds to run")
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

func TestSeeds(t *testing.T) {
	const mostFailures = 10
	defer debug.SetGCPercent(debug.SetGCPercent(800)) // little stays alive, so the default collects all the time
	seen, failures := map[string]int{}, 0
	for seed := *first; seed < *first+*seeds; seed++ {
		w, err := run(seed)
		if err != nil {
			t.Error(err)
			failures++
			if failures == mostFailures {
				t.FailNow()
			}
			continue
		}
		for what, n := range w.seen {
			seen[what] += n
		}
	}
	for _, what := range slices.Sorted(maps.Keys(seen)) {
		t.Logf("%9d %s", seen[what], what)
	}
	// A rule holds trivially in runs that never come near it.
	for _, what := range []string{
		"write acknowledged", "retry recognized", "plain duplicate", "record read", "aborted record skipped", "truncation detected",
		"committed records lost", "log-truncated", "fault-hit", "clock-advanced", "offset resumed", "classic assignment",
		"consumer assignment", "transaction-committed", "transaction-aborted", "replicas-changed", "disk lost",
		"audit: acked-write-lost", "audit: duplicate-write", "audit: hanging-transaction",
		"streams assignment", "standby assignment",
		"save continued", "restarted", "loaded classic", "loaded consumer", "loaded transaction",
	} {
		if seen[what] == 0 && *seeds >= 200 {
			t.Errorf("no run got to %q", what)
		}
	}
}

func TestASeedAlwaysGivesTheSameRun(t *testing.T) {
	digests := map[uint32]bool{}
	for seed := int64(1); seed <= 10; seed++ {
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
