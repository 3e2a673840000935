// Package pairs is test support. It puts generated pairs of schemas to Confluent's registry, records the answers,
// and holds a Parse function to them. A test that calls [Suite.Run] replays its recording, and takes these flags:
//
//	-confluent URL -seed N -pairs N   generate pairs, and compare with that registry instead
//	-confluent URL -update            and write the recording
//	-recording FILE                   replay or write another file
package pairs

import (
	"encoding/json"
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/kafsim/kafsim/broker/registry/internal/schema"
)

var (
	confluentURL = flag.String("confluent", "", "ask the Confluent registry at this loopback `URL`, instead of replaying")
	seed         = flag.Uint64("seed", 1, "with -confluent, the generator's seed")
	count        = flag.Int("pairs", 2500, "with -confluent, how many distinct pairs to generate")
	update       = flag.Bool("update", false, "with -confluent, write the recording")
	recording    = flag.String("recording", "testdata/pairs.jsonl.zst", "the `file` of Confluent's answers")
)

// Schema is a schema as a client submits it.
type Schema struct {
	Text       string
	References []Reference `json:",omitempty"`
}

// Reference is a schema that is registered first, under a subject of its own.
type Reference struct {
	Name   string
	Schema Schema
}

// Pair is a schema and a change to it. Either may be invalid.
type Pair struct{ Old, New Schema }

// Answers is what a registry says about a pair.
type Answers struct {
	// Old and New are the stored texts, and Normalized is New's with normalize=true. Each may be [Refused].
	Old, New, Normalized string
	// Formats holds New as read back with each of [Suite.Formats].
	Formats map[string]string `json:",omitempty"`
	// Found is whether a lookup of New finds Old. It is asked if [Suite.Lookup] is set and neither has references.
	Found bool `json:",omitempty"`
	// Backward holds the messages of New, tested against the stored Old, and Forward those of Old against New.
	// A test that fails with status 500 gives the one message [Failed].
	Backward, Forward               []string `json:",omitempty"`
	LenientBackward, LenientForward []string `json:",omitempty"`
}

// What stands in [Answers] for a request that was not answered with success.
const (
	Refused = "(refused)"
	Failed  = "(failed)"
)

// Suite is one type of schema.
type Suite struct {
	Type  string // AVRO, PROTOBUF or JSON
	Parse func(schema.Source) (schema.Schema, error)
	// Cases are recorded before the generated pairs.
	Cases    []Pair
	Generate func(*rand.Rand) Pair
	Formats  []string
	Lenient  bool // whether to ask with compatibilityPolicy=LENIENT too
	Lookup   bool // whether to ask for [Answers.Found]
	// Reconcile, if set, edits the answers to allow for the differences that docs/reference/registry-compatibility.md lists.
	Reconcile func(pair Pair, confluent, kafsim *Answers)
}

type entry struct {
	Pair    Pair
	Answers Answers
}

// Run compares Parse's answers with Confluent's.
func (s Suite) Run(t *testing.T) {
	t.Helper()
	entries, err := s.entries()
	if err != nil {
		t.Fatal(err)
	}
	const shown = 10
	var differing, bothValid, incompatible, failed int
	for _, e := range entries {
		want, got := e.Answers, s.answer(e.Pair)
		if want.Old != Refused && want.New != Refused {
			bothValid++
			incompatible += min(1, len(want.Backward)) + min(1, len(want.Forward))
		}
		failed += acceptAnyRefusal(&want, &got)
		if s.Reconcile != nil {
			s.Reconcile(e.Pair, &want, &got)
		}
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
			differing++
			if differing <= shown {
				t.Errorf("old %s\nnew %s\n(-Confluent +kafsim)\n%s", e.Pair.Old.describe(), e.Pair.New.describe(), diff)
			}
		}
	}
	t.Logf("%d pairs, of which %d differ. Both schemas are valid in %d; of their %d verdicts, %d are incompatible. Confluent failed %d tests.",
		len(entries), differing, bothValid, 2*bothValid, incompatible, failed)
	if len(entries) == 0 {
		t.Error("there are no pairs")
	}
}

// acceptAnyRefusal lets any incompatibility stand for a test that Confluent failed, and counts those tests.
func acceptAnyRefusal(want, got *Answers) (failed int) {
	ours := got.Verdicts()
	for i, theirs := range want.Verdicts() {
		if slices.Equal(*theirs, []string{Failed}) {
			failed++
			if len(*ours[i]) > 0 {
				*ours[i] = []string{Failed}
			}
		}
	}
	return failed
}

// Verdicts points at the four lists of messages.
func (a *Answers) Verdicts() [4]*[]string {
	return [...]*[]string{&a.Backward, &a.Forward, &a.LenientBackward, &a.LenientForward}
}

func (s Suite) looksUp(pair Pair) bool {
	return s.Lookup && len(pair.Old.References)+len(pair.New.References) == 0
}

func (s Schema) describe() string {
	text := s.Text
	for _, reference := range s.References {
		text += "\n  with " + reference.Name + " = " + reference.Schema.describe()
	}
	return text
}

func (s Suite) entries() ([]entry, error) {
	if *confluentURL == "" {
		return read(*recording)
	}
	entries, err := s.record(*confluentURL, s.generate())
	if err == nil && *update {
		err = write(*recording, entries)
	}
	return entries, err
}

// generate returns the cases, and then distinct pairs whose two schemas differ.
func (s Suite) generate() []Pair {
	all := slices.Clone(s.Cases)
	random := rand.New(rand.NewPCG(*seed, 0))
	seen := map[string]bool{}
	for len(seen) < *count {
		pair := s.Generate(random)
		if key := pair.Old.key() + pair.New.key(); !seen[key] && pair.Old.key() != pair.New.key() {
			seen[key] = true
			all = append(all, pair)
		}
	}
	return all
}

func (s Schema) key() string {
	key, _ := json.Marshal(s) // strings and slices always marshal
	return string(key)
}

// Pick returns one of the choices at random.
func Pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }
