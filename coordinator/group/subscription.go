package group

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/wire"
)

// subscription is shared by the members of a KIP-848 group that ask for the
// same topics, so that a thousand equal members cost the work of one.
type subscription struct {
	key     string
	names   []string // sorted
	regex   string
	members int
	topics  []*topic // those that exist, sorted
}

func (s *subscription) has(t *topic) bool {
	_, found := slices.BinarySearchFunc(s.topics, t, compareTopics)
	return found
}

// pattern is a regular expression that members subscribe with.
type pattern struct {
	compiled *regexp.Regexp
	members  int
	resolved bool
	matches  []string // sorted
}

// minRegexInterval is the least time between two resolutions in Kafka.
const minRegexInterval = 10 * time.Second

// compilePattern returns nil for no regular expression. g may be nil.
func compilePattern(g *group, regex string) (*pattern, *wire.Error) {
	if regex == "" {
		return nil, nil
	}
	if g != nil && g.patterns[regex] != nil {
		return g.patterns[regex], nil
	}
	compiled, err := regexp.Compile(regex)
	if err != nil {
		return nil, wire.Errorf(kerr.InvalidRegularExpression, "%v", err)
	}
	compiled.Longest()
	return &pattern{compiled: compiled}, nil
}

func (p *pattern) matchesWhole(name string) bool {
	at := p.compiled.FindStringIndex(name)
	return at != nil && at[0] == 0 && at[1] == len(name)
}

// subscribe sets a member's sorted topic names and its pattern, which may be nil.
func (g *group) subscribe(m *member, names []string, p *pattern) {
	regex := ""
	if p != nil {
		regex = p.compiled.String()
		p.members++
		g.patterns[regex] = p
	}
	key := strconv.AppendQuote(nil, regex)
	for _, name := range names {
		key = strconv.AppendQuote(key, name)
	}
	s := g.subscriptions[string(key)]
	if s == nil {
		s = &subscription{key: string(key), names: names, regex: regex}
		g.subscriptions[s.key], g.stale = s, true
	}
	s.members++
	g.unsubscribe(m)
	m.subscription = s
}

func (g *group) unsubscribe(m *member) {
	s := m.subscription
	if s == nil {
		return
	}
	m.subscription = nil
	if s.members--; s.members == 0 {
		delete(g.subscriptions, s.key)
		g.stale = true
	}
	if p := g.patterns[s.regex]; p != nil {
		if p.members--; p.members == 0 {
			delete(g.patterns, s.regex)
		}
	}
}

// refreshTopics finds the topics behind each subscription, and reports whether
// the group's topics or their partition counts have changed.
func (g *group) refreshTopics() bool {
	catalog := &g.c.topics
	if !g.stale && g.catalogVersion == catalog.version {
		return false
	}
	g.stale, g.catalogVersion = false, catalog.version
	var all []string
	for _, s := range g.subscriptions {
		names := s.names
		if p := g.patterns[s.regex]; p != nil {
			names = sortedSet(slices.Concat(names, p.matches))
		}
		s.topics = nil
		for _, shape := range catalog.shapes(names) {
			s.topics = append(s.topics, shape.topic)
		}
		all = append(all, names...)
	}
	before := g.shapes
	g.subscribed = sortedSet(all)
	g.shapes = catalog.shapes(g.subscribed)
	return !slices.Equal(before, g.shapes)
}

// patternsOutdated reports whether resolving again could give another result.
func (g *group) patternsOutdated() bool {
	for _, p := range g.patterns {
		if !p.resolved {
			return true
		}
	}
	if g.c.options.SlowRegex {
		return len(g.patterns) > 0 && g.resolvedFor.created != g.c.topics.created
	}
	return len(g.patterns) > 0 && g.resolvedFor.version != g.c.topics.version
}

func (g *group) patternsDue() bool {
	if len(g.patterns) == 0 {
		return false
	}
	age := g.c.now.Sub(g.resolvedFor.at)
	if g.c.options.SlowRegex && age <= minRegexInterval {
		for _, p := range g.patterns {
			if p.resolved {
				return false
			}
		}
	}
	// The periodic refresh is what notices a change of ACLs.
	return g.patternsOutdated() || age > millis(g.c.cluster.Settings().GroupConsumerRegexRefreshIntervalMs)
}

// resolution is the moment, and the state of the catalog, at which patterns were last resolved.
type resolution struct {
	at               time.Time
	version, created uint64
}

// resolvePatterns matches the patterns if that is due, and returns the cause of any change.
func (g *group) resolvePatterns(client Client) (cause Cause, changed bool) {
	if !g.patternsDue() {
		return "", false
	}
	g.resolvedFor = resolution{g.c.now.Time, g.c.topics.version, g.c.topics.created}
	names := slices.Sorted(maps.Keys(g.c.topics.byName))
	cause = CausePartitionsChanged
	for _, p := range g.patterns {
		var matches []string
		for _, name := range names {
			if p.matchesWhole(name) && (client.MayDescribe == nil || client.MayDescribe(name)) {
				matches = append(matches, name)
			}
		}
		if !slices.Equal(matches, p.matches) {
			changed, g.stale = true, true
			if !p.resolved {
				cause = CauseSubscriptionChanged
			}
		}
		p.matches, p.resolved = matches, true
	}
	return cause, changed
}
