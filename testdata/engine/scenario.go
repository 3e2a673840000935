// Package engine runs scenarios, lists of raw requests and cluster actions, on
// Apache Kafka or on kafsim, and prints the replies in a form that can be
// compared. testdata/README.md describes the language.
package engine

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const extension = ".scenario"

// Scenario is a parsed scenario file.
type Scenario struct {
	// Name is the path below the scenarios directory, without the extension.
	Name  string
	Path  string
	Shape Shape
	// Fresh asks for a cluster that no other scenario has used or will use.
	Fresh bool
	// Disrupts is set when the scenario kills, stops or freezes brokers.
	Disrupts bool
	// Patience, if set, is how long to wait for anything that should happen.
	Patience time.Duration

	steps  []*statement
	digest string
}

// Shape is the cluster that a scenario needs. Scenarios of one shape can share one.
type Shape struct {
	Brokers int
	// Release is the Kafka release to record from; empty means the current one.
	Release string
	// Users turns on SASL. Each has the password that Password gives.
	Users []string
	// Racks holds a rack for each broker, or is empty.
	Racks []string
	// Overrides holds the scenario's own broker settings.
	Overrides map[string]string
}

// Admin is the user that the engine logs in as when a shape has users.
const Admin = "admin"

// Password returns the password of one of a shape's users.
func Password(user string) string { return user + "-secret" }

// Key is equal for equal shapes.
func (s Shape) Key() string {
	sum := sha256.Sum256(fmt.Append(nil, s.Brokers, s.Release, s.Users, s.Racks, s.Settings()))
	return fmt.Sprintf("%x", sum[:6])
}

// Settings returns the broker settings that both targets are given.
func (s Shape) Settings() map[string]string {
	replicas := strconv.Itoa(min(3, s.Brokers))
	settings := map[string]string{
		"auto.leader.rebalance.enable":             "false",
		"default.replication.factor":               replicas,
		"group.consumer.assignment.interval.ms":    "0",
		"group.consumer.heartbeat.interval.ms":     "200",
		"group.consumer.min.heartbeat.interval.ms": "200",
		"group.initial.rebalance.delay.ms":         "0",
		"group.streams.assignment.interval.ms":     "1000", // these three are Kafka's defaults
		"group.streams.heartbeat.interval.ms":      "5000",
		"group.streams.initial.rebalance.delay.ms": "3000",
		"offsets.topic.num.partitions":             "1",
		"offsets.topic.replication.factor":         replicas,
		"transaction.state.log.min.isr":            strconv.Itoa(min(2, s.Brokers)),
		"transaction.state.log.num.partitions":     "1",
		"transaction.state.log.replication.factor": replicas,

		"group.share.assignment.interval.ms":               "0",
		"group.share.heartbeat.interval.ms":                "200",
		"group.share.min.heartbeat.interval.ms":            "200",
		"share.coordinator.state.topic.min.isr":            strconv.Itoa(min(2, s.Brokers)),
		"share.coordinator.state.topic.num.partitions":     "1",
		"share.coordinator.state.topic.replication.factor": replicas,
	}
	maps.Copy(settings, s.Overrides)
	return settings
}

// Load reads the scenarios below dir whose names keep accepts, in name order.
func Load(dir string, keep func(name string) bool) ([]*Scenario, error) {
	var scenarios []*Scenario
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, _ fs.DirEntry, err error) error {
		name, ok := strings.CutSuffix(path, extension)
		if err != nil || !ok || !keep(name) {
			return err
		}
		path = filepath.Join(dir, path)
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		s, err := Parse(path, string(text))
		if err != nil {
			return err
		}
		s.Name = name
		scenarios = append(scenarios, s)
		return nil
	})
	return scenarios, err
}

// Parse reads a scenario's text. Includes are found beside path.
func Parse(path, text string) (*Scenario, error) {
	statements, err := parse(path, text)
	if err != nil {
		return nil, err
	}
	s := &Scenario{Name: path, Path: path, Shape: Shape{Brokers: 1, Overrides: map[string]string{}}}
	digest := sha256.New()
	if err := s.add(statements, digest, true); err != nil {
		return nil, err
	}
	s.digest = fmt.Sprintf("%x", digest.Sum(nil)[:8])
	return s, nil
}

func (s *Scenario) add(statements []*statement, digest hash.Hash, mayInclude bool) error {
	for _, st := range statements {
		s.note(st, digest)
		err := attempt(func() {
			switch {
			case st.verb == "include" && mayInclude:
				path := filepath.Join(filepath.Dir(s.Path), st.args.inner())
				text, err := os.ReadFile(path)
				check(err)
				included, err := parse(path, string(text))
				check(err)
				check(s.add(included, digest, false))
			case !s.declare(st):
				s.steps = append(s.steps, st)
			}
		})
		if err != nil {
			return fmt.Errorf("%s: %w", st.where, err)
		}
	}
	return nil
}

// note adds a statement to the digest. Comments and layout are left out, so
// that changing them needs no new recording.
func (s *Scenario) note(st *statement, digest hash.Hash) {
	s.Disrupts = s.Disrupts || slices.Contains(actions, Action(st.verb))
	_, _ = fmt.Fprintln(digest, st, len(st.body))
	for _, inner := range st.body {
		s.note(inner, digest)
	}
}

// declare applies a statement about the cluster, and reports whether it was one.
func (s *Scenario) declare(st *statement) bool {
	words := strings.Fields(st.args.inner())
	switch st.verb {
	case "brokers":
		s.Shape.Brokers = int(scalar(st.args.inner()).int())
		if s.Shape.Brokers < 1 {
			fail("a cluster has at least one broker")
		}
	case "release":
		s.Shape.Release = st.args.inner()
	case "users":
		s.Shape.Users = append([]string{Admin}, slices.DeleteFunc(words, func(u string) bool { return u == Admin })...)
	case "racks":
		s.Shape.Racks = words
	case "fresh":
		s.Fresh = true
	case "set":
		for _, item := range st.args.items {
			if item.key == "" || !item.isScalar() {
				fail(`set takes name=value; quote a value that holds a comma`)
			}
			s.Shape.Overrides[item.key] = item.text
		}
	default:
		return false
	}
	return true
}
