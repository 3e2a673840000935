package conformance

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/registry/internal/rest"
	"github.com/kafsim/kafsim/config"
)

const scriptDir = "../../../../testdata/registry/"

var (
	update   = flag.Bool("update", false, "with -confluent, write the recordings")
	seed     = flag.Uint64("seed", 0, "with -confluent, compare the random script of this seed")
	requests = flag.Int("requests", 5000, "length of that script")
)

// survey ends every script. It reads what a registry must also find in a topic that another wrote.
const survey = `
GET /schemas?deleted=true&aliases=true&subjectPrefix=:*:
GET /contexts
GET /config
GET /mode
`

const (
	randomScript      = "random"      // is generated
	differencesScript = "differences" // leaves the two registries in different states
)

func scriptNames(t *testing.T) []string {
	paths, err := filepath.Glob(scriptDir + "*.requests")
	must(t, err)
	names := []string{randomScript}
	for _, path := range paths {
		names = append(names, strings.TrimSuffix(filepath.Base(path), ".requests"))
	}
	return names
}

func readScript(t *testing.T, name string) []step {
	if name == randomScript {
		return parseScript(t, generate(1, 1500)+survey)
	}
	text, err := os.ReadFile(scriptDir + name + ".requests")
	must(t, err)
	if name == differencesScript {
		return parseScript(t, string(text))
	}
	return parseScript(t, string(text)+survey)
}

func askConfluent(t *testing.T, steps []step) recording {
	cluster := newCluster(t)
	return play(t, steps, cluster, startConfluent(t, cluster))
}

func TestScripts(t *testing.T) {
	for _, name := range scriptNames(t) {
		t.Run(name, func(t *testing.T) {
			steps := readScript(t, name)
			if *confluent == "" {
				t.Parallel()
				compare(t, steps, readRecording(t, name, steps))
				return
			}
			want := askConfluent(t, steps)
			if *update {
				must(t, os.WriteFile(scriptDir+name+".confluent", []byte(want.format(steps)), 0o644))
			}
			compare(t, steps, want)
		})
	}
}

func TestRandomScript(t *testing.T) {
	if *confluent == "" || *seed == 0 {
		t.Skip("needs -confluent and -seed")
	}
	steps := parseScript(t, generate(*seed, *requests)+survey)
	want := askConfluent(t, steps)
	statuses := map[int]int{}
	for _, a := range want.answers {
		statuses[a.status]++
	}
	t.Logf("statuses %v, %d records", statuses, len(want.topic))
	compare(t, steps, want)
}

func compare(t *testing.T, steps []step, want recording) {
	cluster := newCluster(t)
	got := play(t, steps, cluster, startOurs(t, cluster))
	failures := 0
	for i, s := range steps {
		if agree(got.answers[i], want.answers[i]) == s.differs {
			t.Errorf("step %d: %s\nkafsim:    %.1500v\nConfluent: %.1500v", i+1, s.line, got.answers[i], want.answers[i])
			failures++
		}
		if failures == 15 {
			return
		}
	}
	if slices.ContainsFunc(steps, func(s step) bool { return s.differs }) {
		return // their records differ too
	}
	for i := range max(len(got.topic), len(want.topic)) {
		if ours, theirs := append(got.topic, "nothing")[min(i, len(got.topic))], append(want.topic, "nothing")[min(i, len(want.topic))]; ours != theirs {
			t.Fatalf("record %d:\nkafsim:    %s\nConfluent: %s", i, ours, theirs)
		}
	}
	// The other way round: this registry reads the topic that Confluent wrote.
	copied := clusterWith(t, decodeTopic(want.topic))
	checkSurvey(t, copied, startOurs(t, copied), want)
}

func decodeTopic(lines []string) (records []broker.Record) {
	for _, line := range lines {
		line = fill.ReplaceAllStringFunc(line, func(call string) string {
			n, _ := strconv.Atoi(fill.FindStringSubmatch(call)[1])
			return strings.Repeat("x", n)
		})
		key, value, _ := strings.Cut(line, "\t")
		record := broker.Record{Key: []byte(key)}
		if value != "" {
			record.Value = []byte(value)
		}
		records = append(records, record)
	}
	return records
}

func clusterWith(t *testing.T, records []broker.Record) *broker.Cluster {
	cluster := newCluster(t)
	_, err := cluster.CreateTopic(config.TopicSpec{Name: "_schemas", Partitions: 1, Configs: map[string]string{"cleanup.policy": "compact"}})
	must(t, err)
	_, err = cluster.Produce("_schemas", records...)
	must(t, err)
	return cluster
}

// checkSurvey holds a registry to the last answers of a recording.
func checkSurvey(t *testing.T, cluster *broker.Cluster, url string, want recording) {
	steps := parseScript(t, survey)
	for i, s := range steps {
		if got, want := s.run(t, cluster, url), want.answers[len(want.answers)-len(steps)+i]; !agree(got, want) {
			t.Errorf("from the other's topic, %s\ngave %.1500v\nnot  %.1500v", s.line, got, want)
		}
	}
}

func TestConfluentReadsOurTopic(t *testing.T) {
	if *confluent == "" {
		t.Skip("needs -confluent")
	}
	cluster := newCluster(t)
	ours := play(t, readScript(t, randomScript), cluster, startOurs(t, cluster))
	checkSurvey(t, cluster, startConfluent(t, cluster), ours)
}

// agree compares the status, the type and the JSON. Only the words of Java's parsers may differ.
func agree(got, want answer) bool {
	if got.status != want.status || got.contentType != want.contentType {
		return false
	}
	if want.contentType == "text/plain" { // the methods for OPTIONS, in no order
		return slices.Equal(slices.Sorted(strings.SplitSeq(got.body, ", ")), slices.Sorted(strings.SplitSeq(want.body, ", ")))
	}
	var ours, theirs any
	if json.Unmarshal([]byte(got.body), &ours) != nil || json.Unmarshal([]byte(want.body), &theirs) != nil {
		return got.body == want.body
	}
	for _, body := range []any{ours, theirs} {
		object, _ := body.(map[string]any)
		if message, ok := object["message"].(string); ok {
			object["message"] = withoutParserWords(message, want.status)
		}
		messages, _ := object["messages"].([]any)
		for i, message := range messages {
			messages[i] = withoutParserWords(message.(string), want.status)
		}
	}
	return reflect.DeepEqual(ours, theirs)
}

func withoutParserWords(message string, status int) string {
	if _, reference, ok := strings.Cut(message, "No schema reference found"); ok && !strings.Contains(reference, "version 0") {
		return reference
	}
	if strings.HasPrefix(message, "Invalid schema of type") || strings.HasPrefix(message, "Invalid schema {") || status == 400 && !strings.HasPrefix(message, "Context") {
		return "the parser's words"
	}
	return message
}

func TestRecordingsCoverEveryRouteAndError(t *testing.T) {
	missing := map[string]bool{}
	for _, route := range rest.Routes() {
		missing[route] = true
	}
	for _, code := range []int{400, 404, 405, 406, 415, 422, 500, 40401, 40402, 40403, 40404, 40405, 40406, 40407, 40408, 40409, 40410, 40901,
		42201, 42202, 42203, 42204, 42205, 42206, 42208, 42209, 42211, 50001, 50002} {
		missing[fmt.Sprintf(`{"error_code":%d,`, code)] = true
	}
	for _, name := range scriptNames(t) {
		steps := readScript(t, name)
		for i, a := range readRecording(t, name, steps).answers {
			path, _, _ := strings.Cut(steps[i].target, "?")
			for wanted := range missing {
				if isRoute, _ := filepath.Match(wanted, steps[i].method+" "+path); isRoute && a.status != 405 || strings.HasPrefix(a.body, wanted) {
					delete(missing, wanted)
				}
			}
		}
	}
	for wanted := range missing {
		t.Errorf("no recording has %s", wanted)
	}
}
