package engine

import (
	"fmt"
	"os"
	"strings"
)

// Exchange is one step and its normalised outcome.
type Exchange struct {
	// Step starts with the API and version, as in "Produce v9 ...".
	Step    string
	Outcome string

	// Differs names the known difference that the scenario expects here. Recordings leave it out.
	Differs string

	where string
}

// Failed reports whether the reply holds an error code.
func (e Exchange) Failed() bool { return strings.Contains(e.Outcome, "ErrorCode=") }

// Answered reports whether there was a reply that decodes.
func (e Exchange) Answered() bool {
	return e.Outcome == "ok" || strings.Contains(e.Outcome, "=") && !strings.HasPrefix(e.Outcome, "Undecodable=")
}

// Closed reports whether the connection closed in place of a reply.
func (e Exchange) Closed() bool { return e.Outcome == closed }

// API returns the name and version of the step's request. Other steps have no version.
func (e Exchange) API() (name string, version int16, ok bool) {
	_, err := fmt.Sscanf(e.Step, "%s v%d", &name, &version)
	return name, version, err == nil
}

// Transcript is what one run of a scenario saw.
type Transcript []Exchange

// ditto stands for the outcome of the step before.
const ditto = "the same"

func (t Transcript) String() string {
	var text strings.Builder
	for i, e := range t {
		if i > 0 && len(e.Outcome) > len(noReplyYet) && e.Outcome == t[i-1].Outcome {
			e.Outcome = ditto
		}
		fmt.Fprintf(&text, "%s\n  %s\n", e.Step, e.Outcome)
	}
	return text.String()
}

func (s *Scenario) recordingPath() string { return strings.TrimSuffix(s.Path, extension) + ".kafka" }

// seal ties a recording to its scenario and shows an edit by hand.
func (s *Scenario) seal(body string) string {
	return fmt.Sprintf("scenario %s, answers %s", s.digest, checksum(body))
}

// Record stores the transcript of a run on that release of Apache Kafka.
func (s *Scenario) Record(release string, t Transcript) error {
	body := t.String()
	text := fmt.Sprintf("# Answered by Apache Kafka %s: %s\n%s", release, s.seal(body), body)
	return os.WriteFile(s.recordingPath(), []byte(text), 0o644)
}

// Recording returns Kafka's answers, or an error if they are missing, stale or edited.
func (s *Scenario) Recording() (Transcript, error) {
	text, err := os.ReadFile(s.recordingPath())
	if err != nil {
		return nil, fmt.Errorf("%s has no recording: %w", s.Name, err)
	}
	header, body, _ := strings.Cut(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n")
	if !strings.HasSuffix(header, s.seal(body)) {
		return nil, fmt.Errorf("%s or its recording has changed since Kafka answered it: record it again", s.Name)
	}
	return parseTranscript(body), nil
}

func parseTranscript(text string) Transcript {
	var t Transcript
	for lines := strings.Split(text, "\n"); len(lines) > 1; lines = lines[2:] {
		e := Exchange{Step: lines[0], Outcome: strings.TrimPrefix(lines[1], "  ")}
		if e.Outcome == ditto && len(t) > 0 {
			e.Outcome = t[len(t)-1].Outcome
		}
		t = append(t, e)
	}
	return t
}

// Difference is a step whose outcome on kafsim is not the expected one.
type Difference struct {
	Index         int
	Kafka, Kafsim Exchange
}

// Compare returns the steps that differ, and those that were said to differ and do not.
func Compare(kafka, kafsim Transcript) []Difference {
	var differences []Difference
	for i := range max(len(kafka), len(kafsim)) {
		d := Difference{Index: i, Kafka: kafka.at(i), Kafsim: kafsim.at(i)}
		if d.Kafka.Step != d.Kafsim.Step {
			return append(differences, d)
		}
		if (d.Kafka.Outcome != d.Kafsim.Outcome) != (d.Kafsim.Differs != "") {
			differences = append(differences, d)
		}
	}
	return differences
}

func (t Transcript) at(i int) Exchange {
	if i >= len(t) {
		return Exchange{Outcome: "(the run ended before this step)"}
	}
	return t[i]
}

func (d Difference) String() string {
	step := d.Kafka.Step
	if step == "" {
		step = d.Kafsim.Step
	}
	if d.Kafka.Outcome == d.Kafsim.Outcome && d.Kafsim.Differs != "" {
		return fmt.Sprintf("%s: %s\n  is marked differs=%s, but matches Kafka", d.Kafsim.where, step, d.Kafsim.Differs)
	}
	kafka, kafsim := excerpts(d.Kafka.Outcome, d.Kafsim.Outcome)
	return fmt.Sprintf("%s: %s\n  Kafka:  %s\n  kafsim: %s", d.Kafsim.where, step, kafka, kafsim)
}

// excerpts shortens two long outcomes to the part around their first difference.
func excerpts(a, b string) (string, string) {
	const context = 300
	same := 0
	for same < len(a) && same < len(b) && a[same] == b[same] {
		same++
	}
	cut := func(text string) string {
		if len(text) > same+context {
			text = text[:same+context] + "..."
		}
		if same > context {
			text = "..." + text[same-context:]
		}
		return text
	}
	return cut(a), cut(b)
}
