package simulation

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var applyBreaks = flag.Bool("breaks", false, "build kafsim with each deliberate break, and require that the simulation fails")

// A deliberateBreak replaces some text in one file of the product. One of rules must then be violated in test.
type deliberateBreak struct{ name, file, right, wrong, test, rules string }

var deliberateBreaks = []deliberateBreak{
	{
		"a retry is not recognized", "log/append.go",
		"ok && b.fromClient {", "ok && !b.fromClient {", "TestSeeds", "idempotence",
	},
	{
		"a follower truncates only to its leader's end", "replication/follower.go",
		"min(leaderEnd, ownEnd)", "min(max(leaderEnd, leader.EndOffset()), ownEnd)", "TestSeeds", "durability|agreement",
	},
	{
		"the high watermark does not wait for followers", "replication/follower.go",
		"min(watermark, r.fetched)", "max(watermark, r.fetched)", "TestSeeds", "durability",
	},
	{
		"a partition is given out before it is released", "coordinator/group/reconcile.go",
		"split(g.unowned)", "split(target.has)", "TestSeeds", "ownership",
	},
	{
		"a fetch omits aborted transactions that began earlier", "log/transactions.go",
		"if t.FirstOffset < upTo {", "if from <= t.FirstOffset && t.FirstOffset < upTo {", "TestSeeds", "isolation",
	},
	{
		"a snapshot misses late changes", "broker/internal/core/capture.go",
		"if !k.noted[p] {", "if !k.noted[p] && k.rounds == 0 {", "TestSeeds", "durable state",
	},
	{
		"the data directory is not synced for a new file", "broker/internal/datadir/store.go",
		"return s.syncDir(s.path)", "return nil", "TestADataDirectory", "data directory",
	},
	{
		"a group's load forgets what is being revoked", "coordinator/group/restore_decode.go",
		"m.assigned, m.revoking = claim(", "m.assigned, _ = claim(", "TestSeeds", "loaded state",
	},
	{
		"a transaction's load keeps one partition", "coordinator/txn/records.go",
		"sortedSet(partitions)", "sortedSet(partitions[:min(len(partitions), 1)])", "TestSeeds", "loaded state",
	},
	{
		"a share partition's new leader forgets accepted records", "broker/internal/sharepartition/partition.go",
		"if !b.State.Complete() {", "if b.State != sharestate.Archived {", "TestSeeds", "share group",
	},
	{
		"a streams task is free while it is being revoked", "broker/internal/streams/state.go",
		".owned() {\n\t\ts.holders[t.task] =", ".tasks {\n\t\ts.holders[t.task] =", "TestSeeds", "ownership",
	},
}

// Without -breaks this checks only that each break still fits its file.
func TestDeliberateBreaksAreCaught(t *testing.T) {
	for _, b := range deliberateBreaks {
		t.Run(b.name, func(t *testing.T) {
			path, err := filepath.Abs(filepath.Join("../../..", b.file))
			must(err)
			source, err := os.ReadFile(path)
			must(err)
			if n := strings.Count(string(source), b.right); n != 1 {
				t.Fatalf("%s has %q %d times: make the break fit it again", b.file, b.right, n)
			}
			if *applyBreaks {
				b.requireCaught(t, path, strings.Replace(string(source), b.right, b.wrong, 1))
			}
		})
	}
}

func (b deliberateBreak) requireCaught(t *testing.T, path, source string) {
	dir := t.TempDir()
	broken, overlay := filepath.Join(dir, "broken.go"), filepath.Join(dir, "overlay.json")
	replace, _ := json.Marshal(map[string]map[string]string{"Replace": {path: broken}})
	must(os.WriteFile(broken, []byte(source), 0o600))
	must(os.WriteFile(overlay, replace, 0o600))
	out, err := exec.CommandContext(t.Context(), "go", "test", "-count=1", "-vet=off", "-overlay", overlay, "-run", "^"+b.test, ".").CombinedOutput()
	caught := regexp.MustCompile(`seed \d+: (` + b.rules + `): .*`).Find(out)
	if err == nil || caught == nil {
		t.Fatalf("no seed violated %q: %v\n%s", b.rules, err, out)
	}
	t.Logf("%.160q", caught)
}
