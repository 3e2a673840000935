// Package heap lets a test measure its own memory.
package heap

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

// Live returns the bytes of the reachable objects.
func Live() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// RanAlone runs the test in a process of its own, unless this is that process. Earlier tests' memory
// can leave the heap at any moment, for example because the runtime drops a stopped timer lazily.
func RanAlone(t *testing.T) bool {
	const alone = "KAFSIM_TEST_ALONE"
	if os.Getenv(alone) != "" {
		return false
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), alone+"=1")
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
		t.Errorf("%v\n%s", err, out)
	}
	return true
}
