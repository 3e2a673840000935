package group

import (
	"slices"
	"time"

	"github.com/kafsim/kafsim/wire"
)

// pattern is a regular expression that members subscribe with.
type pattern struct {
	*matcher
	members  int
	resolved bool
	matches  []string // sorted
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
func (c *Coordinator) compilePattern(g *group, regex string) (*pattern, *wire.Error) {
	if regex == "" {
		return nil, nil
	}
	if g != nil && g.patterns[regex] != nil {
		return g.patterns[regex], nil
	}
	if m := c.prepared; m != nil && m.text == regex {
		c.prepared = nil
		return &pattern{matcher: m}, nil
	}
	m, err := newMatcher(regex)
	if err != nil {
		return nil, err
	}
	return &pattern{matcher: m}, nil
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
	topics, resolvedFor := &g.c.topics, resolution{g.c.now.Time, g.c.topics.version, g.c.topics.created}
	for _, p := range g.patterns {
		switch {
		case g.c.options.Pacer == nil || p.quick(topics):
			p.update(topics, noPacer{}.Unlocked)
		case p.upTo == 0:
			return "", false // MatchPatterns has yet to see it, as after a load
		default:
			resolvedFor.version, resolvedFor.created = 0, 0 // the newest topics wait for the next resolution
		}
	}
	g.resolvedFor = resolvedFor
	cause = CausePartitionsChanged
	for _, p := range g.patterns {
		var matches []string
		for _, t := range p.matched {
			if !t.deleted && (client.MayDescribe == nil || client.MayDescribe(t.name)) {
				matches = append(matches, t.name)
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
