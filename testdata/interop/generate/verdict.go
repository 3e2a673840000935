package generate

import (
	"fmt"

	"github.com/kafsim/kafsim/testdata/engine"
)

// Outcome is what the comparison of one seed showed.
type Outcome string

// The outcomes.
const (
	// Agrees: a whole run of Kafka's has kafsim's answer at every step.
	Agrees Outcome = "agrees"
	// Differs: two of Kafka's runs first leave kafsim's at the same step, with the same answer.
	Differs Outcome = "differs"
	// Inconclusive: Kafka's runs so far broke off, or left kafsim's each in its own way.
	Inconclusive Outcome = "inconclusive"
)

// Try is one run of a sequence. Error says why it broke off, if it did.
type Try struct {
	Transcript engine.Transcript
	Error      string `json:",omitempty"`
}

// Verdict is the outcome of a seed, with its evidence.
type Verdict struct {
	Outcome Outcome `json:"outcome"`
	// Requests counts those whose answers were equal. An inconclusive seed has none.
	Requests int `json:"requests"`
	// Notes says where each of Kafka's runs that did not agree left kafsim's, or broke off.
	Notes []string `json:"notes,omitempty"`
}

// Judge compares kafsim's run with Kafka's. Load changes Kafka's answers now and then, so one run that differs proves nothing.
func Judge(kafka []Try, kafsim Try) Verdict {
	type departure struct {
		index  int
		answer string
	}
	v := Verdict{Outcome: Inconclusive}
	seen := map[departure]bool{}
	for _, try := range kafka {
		differences := engine.Compare(try.Transcript, kafsim.Transcript)
		switch {
		case differences == nil && try.Error == "" && kafsim.Error == "":
			return Verdict{Outcome: Agrees, Requests: len(try.Transcript), Notes: v.Notes}
		case differences == nil || try.Error != "" && differences[0].Index == len(try.Transcript):
			v.Notes = append(v.Notes, fmt.Sprintf("Kafka's run broke off: %s", try.Error))
			continue
		}
		first := differences[0]
		note := first.String()
		if first.Index == len(kafsim.Transcript) {
			note += "\n  " + kafsim.Error
		}
		at := departure{first.Index, first.Kafka.Outcome}
		if seen[at] {
			v.Outcome, v.Requests = Differs, first.Index
			continue
		}
		seen[at], v.Notes = true, append(v.Notes, note)
	}
	return v
}
