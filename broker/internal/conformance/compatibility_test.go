package conformance

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kmsg"
)

var update = flag.Bool("update", false, "rewrite the generated tables of docs/reference/compatibility.md")

// difference is a line of a file in testdata/differences.
type difference struct{ area, name, kafka, kafsim, why string }

func knownDifferences(t *testing.T) []difference {
	t.Helper()
	paths, err := filepath.Glob(root + "testdata/differences/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found %d lists of differences: %v", len(paths), err)
	}
	var all []difference
	for _, path := range paths {
		for line := range strings.Lines(readFile(t, path)) {
			parts := strings.Split(strings.TrimSpace(line), " | ")
			if len(parts) != 4 || slices.Contains(parts, "") {
				t.Fatalf("%s: want name | Kafka | kafsim | why, and got %q", path, line)
			}
			all = append(all, difference{strings.TrimSuffix(filepath.Base(path), ".txt"), parts[0], parts[1], parts[2], parts[3]})
		}
	}
	return all
}

func TestEveryDifferenceIsExplained(t *testing.T) {
	t.Parallel() // so that TestScenarios, which replays side by side, goes first
	explained := map[string]bool{}
	for _, d := range knownDifferences(t) {
		if explained[d.name] {
			t.Errorf("two differences are named %s", d.name)
		}
		explained[d.name] = true
	}
	for _, r := range replays(t) {
		for _, e := range r.transcript(t) {
			if e.Differs != "" && !explained[e.Differs] {
				t.Errorf("%s: differs=%s is not in testdata/differences", r.Name, e.Differs)
			}
		}
	}
}

func TestCompatibilityPageIsCurrent(t *testing.T) {
	t.Parallel() // so that TestScenarios, which replays side by side, goes first
	const path = root + "docs/reference/compatibility.md"
	page := readFile(t, path)
	want := page
	for name, block := range map[string]string{"apis": apiTable(t), "scenarios": scenarioTable(t), "differences": differenceTables(t)} {
		begin, end := "<!-- "+name+" -->\n", "<!-- /"+name+" -->"
		before, rest, began := strings.Cut(want, begin)
		_, after, ended := strings.Cut(rest, end)
		if !began || !ended {
			t.Fatalf("the page has no block from %q to %q", begin, end)
		}
		want = before + begin + block + end + after
	}
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(page, want); diff != "" {
		t.Errorf("run: go test ./broker/internal/conformance -run CompatibilityPage -update\n%s", diff)
	}
}

func apiTable(t *testing.T) string {
	current, old, kafka := advertised(t, ""), advertised(t, "release 3.9.1"), advertisedByKafka(t)
	table := "| key | API | versions | with `--kafka-version 3.9` |\n| --- | --- | --- | --- |\n"
	var unserved []string
	for _, key := range slices.Sorted(maps.Keys(kafka)) {
		served, ok := current[key]
		if !ok {
			unserved = append(unserved, kmsg.NameForKey(key))
			continue
		}
		then := "none"
		if v, ok := old[key]; ok {
			then = v.String()
		}
		table += fmt.Sprintf("| %d | %s | %v | %s |\n", key, kmsg.NameForKey(key), served, then)
	}
	return table + "\nNot served: " + strings.Join(unserved, ", ") + ".\n"
}

func scenarioTable(t *testing.T) string {
	type tally struct{ scenarios, matching, steps, differing int }
	areas, total := map[string]*tally{}, &tally{}
	for _, r := range replays(t) {
		area, _, _ := strings.Cut(r.Name, "/")
		if areas[area] == nil {
			areas[area] = &tally{}
		}
		transcript, differing := r.transcript(t), 0
		for _, e := range transcript {
			if e.Differs != "" {
				differing++
			}
		}
		for _, n := range []*tally{areas[area], total} {
			*n = tally{n.scenarios + 1, n.matching + 1 - min(differing, 1), n.steps + len(transcript), n.differing + differing}
		}
	}
	table := "| area | scenarios | that match at every step | steps | steps that show a known difference |\n| --- | --- | --- | --- | --- |\n"
	row := func(name string, n *tally) {
		table += fmt.Sprintf("| %s | %d | %d | %d | %d |\n", name, n.scenarios, n.matching, n.steps, n.differing)
	}
	for _, area := range slices.Sorted(maps.Keys(areas)) {
		row(area, areas[area])
	}
	row("**all**", total)
	return table
}

func differenceTables(t *testing.T) string {
	var tables, area string
	for _, d := range knownDifferences(t) {
		if d.area != area {
			area = d.area
			tables += fmt.Sprintf("\n### %s\n\n| name | Kafka | kafsim | why |\n| --- | --- | --- | --- |\n", strings.ToUpper(area[:1])+area[1:])
		}
		tables += fmt.Sprintf("| %s | %s | %s | %s |\n", d.name, d.kafka, d.kafsim, d.why)
	}
	return tables
}
