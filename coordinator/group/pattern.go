package group

import (
	"maps"
	"slices"
	"time"

	"github.com/kafsim/kafsim/wire"
)

// pattern is a regular expression that members subscribe with.
type pattern struct {
	text         string
	matchesWhole func(name string) bool
	members      int
	resolved     bool
	matches      []string // sorted
	// The wall-clock time of the resolution and the version of the topics, for its record.
	resolvedMs    int64
	topicsVersion uint64
}

// minRegexInterval is the least time between two resolutions (GroupMetadataManager.maybeUpdateRegularExpressions).
const minRegexInterval = 10 * time.Second

// resolution is the moment, and the version of the topics, at which patterns were last resolved.
type resolution struct {
	at               time.Time
	version, created uint64
}

// compilePattern returns nil for no regular expression. g may be nil.
func compilePattern(g *group, regex string) (*pattern, *wire.Error) {
	if regex == "" {
		return nil, nil
	}
	if g != nil && g.patterns[regex] != nil {
		return g.patterns[regex], nil
	}
	matches, err := wire.CompilePattern(regex)
	if err != nil {
		return nil, err
	}
	return &pattern{text: regex, matchesWhole: matches}, nil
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
		p.matches, p.resolved, p.resolvedMs, p.topicsVersion = matches, true, g.c.now.Wall(), g.c.topics.version
		g.markPattern(p)
	}
	return cause, changed
}
