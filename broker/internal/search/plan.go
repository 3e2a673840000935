package search

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kafsim/kafsim/config"
)

// Version is that of the plans and traces that this release writes, and the newest that it reads.
const Version = 1

const (
	// MaxPlanBytes bounds a plan's file.
	MaxPlanBytes = 1 << 20
	maxSteps     = 100
)

// Plan says what to do to one run of a command, and how to judge the run.
type Plan struct {
	Version int `yaml:"version"`
	// Summary is for the reader.
	Summary string `yaml:"summary,omitempty"`
	Steps   []Step `yaml:"steps"`

	// Brokers, Seed and Env are the flags of those names.
	Brokers int      `yaml:"brokers,omitempty"`
	Seed    int64    `yaml:"seed,omitempty"`
	Env     []string `yaml:"env,omitempty,flow"`
	// OneAddress says that the command is given only the first broker's address, and that no disturbance keeps that broker down.
	OneAddress bool `yaml:"one-address,omitempty"`
	// Timeout is how long the command may take before it counts as hung.
	Timeout config.Duration `yaml:"timeout,omitempty"`
	// Audit, if set, makes a finding of the audit fail the run.
	Audit *Audit `yaml:"audit,omitempty"`
	Calm  Calm   `yaml:"calm,omitempty"`
}

// Audit is the flags of the audit. It has the fields of broker.AuditOptions, so each converts to the other.
type Audit struct {
	Ignore []string `yaml:"ignore,omitempty,flow"`
	Strict bool     `yaml:"strict,omitempty"`
	FailOn []string `yaml:"fail-on,omitempty,flow"`
}

// Calm is what the command writes with no disturbance. It tells a lost write from one that was made up for.
type Calm struct {
	// Records is how many are stored, or zero if that differs from run to run.
	Records int `yaml:"records,omitempty"`
	// Repeats says that equal records are stored on purpose.
	Repeats bool     `yaml:"repeats,omitempty"`
	Topics  []string `yaml:"topics,omitempty,flow"`
}

// Step is one disturbance and the request at which it fires. It fires once.
// In a name, * stands for any text, and an empty name matches all.
type Step struct {
	Do  string `yaml:"do"`
	API string `yaml:"api"`
	// Cluster is the name of a cluster that the command starts itself.
	Cluster string `yaml:"cluster,omitempty"`
	Client  string `yaml:"client,omitempty"`
	Topic   string `yaml:"topic,omitempty"`
	Group   string `yaml:"group,omitempty"`
	// Order chooses among the combinations of names that match, in the order of their first requests.
	Order int `yaml:"order,omitempty"`
	// Nth counts the requests that match, from 1.
	Nth int `yaml:"nth,omitempty"`
	// Record counts records instead, since their batches differ from run to run. Contains narrows
	// them to those with this text in their key, value or headers.
	Contains string `yaml:"contains,omitempty"`
	Record   int    `yaml:"record,omitempty"`

	For   config.Duration `yaml:"for,omitempty"`
	Error string          `yaml:"error,omitempty"`
}

// key identifies some steps across searches.
func key(steps []Step) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%#v", steps)))
}

var unknownField = lazyRegexp(`field (\S+) not found in type \S+`)

// ParsePlan reads a plan's YAML, and refuses one that could not run as it is written.
func ParsePlan(text []byte, kinds Kinds) (p Plan, err error) {
	if len(text) > MaxPlanBytes {
		return p, fmt.Errorf("a plan has at most %d bytes", MaxPlanBytes)
	}
	var head struct{ Version int }
	if yaml.Unmarshal(text, &head) == nil && head.Version > Version {
		return p, fmt.Errorf("the plan has version %d, and this kafsim reads up to version %d: use a newer kafsim", head.Version, Version)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	err = decoder.Decode(&p)
	if wrong, ok := errors.AsType[*yaml.TypeError](err); ok {
		return p, errors.New(unknownField().ReplaceAllString(wrong.Errors[0], "a plan has no key $1 here"))
	}
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return p, err
	case p.Version < 1:
		return p, fmt.Errorf("a plan needs the line \"version: %d\"", Version)
	case len(p.Steps) > maxSteps:
		return p, fmt.Errorf("a plan has at most %d steps", maxSteps)
	case p.Brokers < 0:
		return p, errors.New("brokers must be positive")
	}
	if next := new(yaml.Node); decoder.Decode(next) == nil && next.Content[0].Tag != "!!null" {
		return p, fmt.Errorf("line %d: a file holds one plan", next.Line)
	}
	for i := range p.Steps {
		if err := p.Steps[i].resolve(kinds); err != nil {
			return p, fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	return p, nil
}

// resolve checks a step, and spells its API as Kafka does.
func (s *Step) resolve(kinds Kinds) error {
	if err := kinds.check(s.Do); err != nil {
		return err
	}
	kind := kinds.Named(s.Do)
	apis := kind.apis()
	i := slices.IndexFunc(apis, func(api string) bool { return strings.EqualFold(api, s.API) })
	if i < 0 {
		return fmt.Errorf("%s needs an api out of %s, not %q", s.Do, strings.Join(apis, ", "), s.API)
	}
	s.API = apis[i]
	switch {
	case s.Order < 0 || s.Nth < 0 || s.Record < 0:
		return errors.New("order, nth and record count from 1")
	case s.byRecord() && s.API != Produce:
		return errors.New("record and contains go with Produce: use nth")
	case s.byRecord() && s.Nth > 0:
		return errors.New("nth counts requests, so it cannot go with record or contains")
	case s.Topic != "" && !NamesTopics(s.API):
		return fmt.Errorf("a step at %s cannot select a topic", s.API)
	case s.Group != "" && !NamesGroup(s.API):
		return fmt.Errorf("a step at %s cannot select a group", s.API)
	case s.For != 0 && kind.For == 0:
		return fmt.Errorf("%s is over at once, so it takes no for", s.Do)
	case s.Error != "" && !kind.TakesError:
		return fmt.Errorf("%s takes no error", s.Do)
	}
	return nil
}

func (s Step) byRecord() bool { return s.Record > 0 || s.Contains != "" }

// YAML returns the plan's file.
func (p Plan) YAML() []byte {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	_ = encoder.Encode(p) // plain data, into memory
	return out.Bytes()
}

// OnAnyCluster returns the plan for a test that runs alone, whatever its cluster was called when a whole suite was explored.
func (p Plan) OnAnyCluster() Plan {
	p.Steps = slices.Clone(p.Steps)
	for i, step := range p.Steps {
		if step.Cluster != "" {
			p.Steps[i].Cluster = ""
			p.Calm.Records = 0 // the whole suite's count would make one test seem to have lost records
		}
	}
	return p
}
