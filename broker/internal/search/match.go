package search

import (
	"slices"
	"strings"
)

// names is who sent a request, and about what.
type names struct{ client, topic, group string }

func namesOf(r *Request, p Part) names { return names{r.Client, p.Topic, r.Group} }

// matches reports whether a name fits a pattern, in which * stands for any text. An empty pattern fits all.
func matches(pattern, name string) bool {
	first, rest, starred := strings.Cut(pattern, "*")
	if !starred {
		return pattern == "" || pattern == name
	}
	name, fits := strings.CutPrefix(name, first)
	pieces := strings.Split(rest, "*")
	for _, piece := range pieces[:len(pieces)-1] {
		_, after, found := strings.Cut(name, piece)
		name, fits = after, fits && found
	}
	return fits && strings.HasSuffix(name, pieces[len(pieces)-1])
}

func (s Step) selects(n names) bool {
	return matches(s.Client, n.client) && matches(s.Topic, n.topic) && matches(s.Group, n.group)
}

// Matcher follows one cluster's requests, and says at which each step fires. It holds
// no state of the cluster, so its counts go on across a reset.
type Matcher struct{ steps []*progress }

type progress struct {
	Step
	index int
	kind  *Kind
	seen  []names // in the order of their first requests, up to the step's
	count int
}

// NewMatcher returns a matcher for the steps that are about a cluster.
func NewMatcher(steps []Step, kinds Kinds, cluster string) *Matcher {
	m := &Matcher{}
	for i, s := range steps {
		if matches(s.Cluster, cluster) {
			m.steps = append(m.steps, &progress{Step: s, index: i, kind: kinds.Named(s.Do)})
		}
	}
	return m
}

// Next counts a request, whose records are listed by part, and returns the step that fires at it and the index of its part.
// A request fires one step at most. Another that is due fires at its next request, which is often the retry.
func (m *Matcher) Next(r *Request, records [][]Record) (step, part int, fires bool) {
	fired := -1
	for i, s := range m.steps {
		if at, due := s.advance(r, records); due && fired < 0 {
			fired, step, part = i, s.index, at
		}
	}
	if fired >= 0 {
		m.steps = slices.Delete(m.steps, fired, fired+1)
	}
	return step, part, fired >= 0
}

func (s *progress) advance(r *Request, records [][]Record) (part int, due bool) {
	if r.API != s.API {
		return 0, false
	}
	counted := false
	for i, p := range r.PartsOrEmpty() {
		if !s.takes(namesOf(r, p)) || !s.kind.fits(r, p) {
			continue
		}
		before := s.count
		switch {
		case s.Contains != "":
			for _, record := range records[i] {
				if record.contains(s.Contains) {
					s.count++
				}
			}
		case s.byRecord():
			s.count += p.Records
		case !counted:
			s.count, counted = s.count+1, true
		}
		if s.count > before && s.count >= max(s.Nth, s.Record) {
			return i, true
		}
	}
	return 0, false
}

func (s *progress) takes(n names) bool {
	if !s.selects(n) {
		return false
	}
	if len(s.seen) < s.Order && !slices.Contains(s.seen, n) {
		s.seen = append(s.seen, n)
	}
	return s.Order == 0 || len(s.seen) == s.Order && s.seen[s.Order-1] == n
}
