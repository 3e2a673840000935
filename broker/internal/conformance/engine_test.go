package conformance

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kafsim/kafsim/testdata/engine"
	"github.com/kafsim/kafsim/testdata/engine/simulated"
)

func play(t *testing.T, path, text string) (*engine.Scenario, engine.Transcript) {
	t.Helper()
	s, err := engine.Parse(path, text)
	if err != nil {
		t.Fatal(err)
	}
	transcript, err := simulated.Run(s)
	if err != nil {
		t.Fatal(err)
	}
	return s, transcript
}

// Each pair is one scenario on two clusters that behave differently. Normalising must not hide that.
func TestComparisonSeesWhatDiffers(t *testing.T) {
	const steps = "Produce Topic=~t Records=batch(a)\nFetch Topic=~t\nMetadata Topic=~t\n"
	_, reference := play(t, "a", "topic ~t\n"+steps)
	for setup, wantSteps := range map[string]int{
		"topic ~t":                                      0,
		"topic ~t compression.type=gzip":                1,
		"topic ~t partitions=2":                         1,
		"topic ~t message.timestamp.type=LogAppendTime": 2,
		"topic ~t cleanup.policy=compact":               2,
	} {
		if _, other := play(t, "b", setup+"\n"+steps); len(engine.Compare(reference, other)) != wantSteps {
			t.Errorf("after %q, want %d steps to differ, and got %v", setup, wantSteps, engine.Compare(reference, other))
		}
	}
	if len(engine.Compare(reference, reference[:2])) != 1 {
		t.Error("a run that ends early matches")
	}
}

func TestAStepMarkedAsDifferingMustDiffer(t *testing.T) {
	_, transcript := play(t, "a", "Metadata Topics=[] differs=anything")
	if len(engine.Compare(transcript, transcript)) != 1 {
		t.Error("the mark was accepted on a step that matches")
	}
}

func TestAStepMarkedAsDifferingMustGiveTheStatedAnswer(t *testing.T) {
	dir := t.TempDir()
	s, transcript := play(t, filepath.Join(dir, "a.scenario"), "Metadata Topics=[]\nHeartbeat Group=~g differs=anything")
	if s.CheckStated(transcript) == nil {
		t.Error("the mark was accepted with no stated answer")
	}
	const stated = "Heartbeat v4 Group=~g differs=anything\n  ErrorCode=UNKNOWN_MEMBER_ID\n"
	for text, valid := range map[string]bool{
		stated: true,
		"\ufeff" + strings.ReplaceAll(stated+"\n", "\n", "\r\n"):           true,
		strings.Replace(stated, "UNKNOWN_MEMBER_ID", "NOT_COORDINATOR", 1): false,
		strings.Replace(stated, "v4", "v3", 1):                             false,
		stated + stated:                                                    false,
	} {
		if err := os.WriteFile(filepath.Join(dir, "a.kafsim"), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		if err := s.CheckStated(transcript); (err == nil) != valid {
			t.Errorf("with %q stated: got %v, want valid=%t", text, err, valid)
		}
	}
}

func TestARecordingIsTiedToItsScenarioAndItsAnswers(t *testing.T) {
	dir := t.TempDir()
	path, recording := filepath.Join(dir, "a.scenario"), filepath.Join(dir, "a.kafka")
	s, transcript := play(t, path, "Metadata v1..2 Topic=~t")
	if err := s.Record("0.0", transcript); err != nil {
		t.Fatal(err)
	}
	for text, valid := range map[string]bool{
		"\ufeff# A comment.\r\n\r\nMetadata   v1..2 \\\r\n Topic=~t\r\n": true,
		"Metadata v1..2 Topic=~u":                       false,
		"set num.partitions=2\nMetadata v1..2 Topic=~t": false,
	} {
		changed, err := engine.Parse(path, text)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := changed.Recording(); (err == nil) != valid {
			t.Errorf("scenario %q: recording error %v, want valid=%t", text, err, valid)
		}
	}
	edited := strings.Replace(readFile(t, recording), "NodeID=1", "NodeID=2", 1)
	if err := os.WriteFile(recording, []byte(edited), 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Recording(); err == nil {
		t.Error("an edited recording was accepted")
	}
}

func TestMistakesInAScenarioNameTheirLine(t *testing.T) {
	for line, want := range map[string]string{
		"Metdata":                   `unknown API "Metdata"`,
		"Metadata Topik=a":          `no field "Topik"`,
		"Metadata untl={A=1}":       "nor one of the options",
		"Metadata Topic=$t":         "$t is not set",
		"Metadata only=[Topik]":     "Topik",
		"Metadata save={x=Nothing}": "no Nothing to save",
		"Produce Acks=70000":        "does not fit",
		"Produce Records=bach(a)":   `unknown function "bach"`,
		"Metadata Topic=\"a":        "not closed",
		"end":                       "closes nothing",
		"collect nothing":           "no request is waiting",
		"kill 2":                    "no broker 2",
		"brokers many":              "not an integer",
		"brokers 0":                 "at least one broker",
	} {
		s, err := engine.Parse("file", "# A comment.\n"+line)
		if err == nil {
			_, err = simulated.Run(s)
		}
		if err == nil || !strings.HasPrefix(err.Error(), "file:2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error at file:2 with %q", line, err, want)
		}
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}
