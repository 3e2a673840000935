package group

import (
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/wire"
)

// matcher remembers which topics a regular expression matches, so that each topic is tested once.
type matcher struct {
	text string
	test func(name string) bool
	// matched is sorted, and may hold deleted topics. It covers the topics with a serial up to upTo.
	matched []*topic
	upTo    uint64
	// running is closed when a match that has given up the lock ends.
	running chan struct{}
}

// quickMatch is the weight of about a millisecond of matching or compiling.
const quickMatch = 10_000

// weight estimates the cost of testing one name. A counted repeat can make a short pattern a long program.
func weight(regex string) uint64 {
	if strings.Contains(regex, "{") {
		return 100 * uint64(len(regex))
	}
	return uint64(len(regex))
}

func newMatcher(regex string) (*matcher, *wire.Error) {
	test, err := wire.CompilePattern(regex)
	if err != nil {
		return nil, err
	}
	return &matcher{text: regex, test: test}, nil
}

func (m *matcher) quick(topics *topicIndex) bool {
	return (topics.created-m.upTo)*weight(m.text) <= quickMatch
}

// update tests the topics that are new. The testing runs in unlocked, and reads only what never changes.
func (m *matcher) update(topics *topicIndex, unlocked func(func())) {
	if m.upTo == topics.created {
		return
	}
	var untested []*topic
	for _, t := range topics.byName {
		if t.serial > m.upTo {
			untested = append(untested, t)
		}
	}
	upTo, matched := topics.created, slices.DeleteFunc(slices.Clone(m.matched), func(t *topic) bool { return t.deleted })
	unlocked(func() {
		matched = append(matched, slices.DeleteFunc(untested, func(t *topic) bool { return !m.test(t.name) })...)
		slices.SortFunc(matched, compareTopics)
	})
	if upTo > m.upTo {
		m.matched, m.upTo = matched, upTo
	}
}

// MatchPatterns does the slow matching that a heartbeat may need, and reports whether there was any: then
// it may have given up the lock. With a Pacer, call it before ConsumerHeartbeat, with no other call between.
// Kafka, too, matches on another thread (GroupMetadataManager.refreshRegularExpressions).
func (c *Coordinator) MatchPatterns(req *kmsg.ConsumerGroupHeartbeatRequest) (slow bool) {
	if req.MemberEpoch < 0 {
		return false
	}
	var matchers []*matcher
	regex, g := text(req.SubscribedTopicRegex), c.groups[req.Group]
	if g != nil {
		for _, p := range g.patterns {
			matchers = append(matchers, p.matcher)
		}
	}
	isNew := regex != "" && (g == nil || g.patterns[regex] == nil)
	if isNew && max(c.topics.created, 1)*weight(regex) > quickMatch {
		slow = true
		if m := c.sharedMatcher(regex); m != nil {
			matchers = append(matchers, m)
			defer func() {
				delete(c.newMatchers, regex)
				c.prepared = m
			}()
		}
	}
	for _, m := range matchers {
		if !m.quick(&c.topics) {
			slow = true
			c.updateUnlocked(m)
		}
	}
	return slow
}

// sharedMatcher gives members that join at once with one pattern one matcher. It returns nil for an invalid pattern.
func (c *Coordinator) sharedMatcher(regex string) (m *matcher) {
	if c.newMatchers[regex] == nil {
		c.pacer().Unlocked(func() { m, _ = newMatcher(regex) }) // ConsumerHeartbeat reports the error
		if c.newMatchers == nil {
			c.newMatchers = map[string]*matcher{}
		}
		if m != nil && c.newMatchers[regex] == nil {
			c.newMatchers[regex] = m
		}
	}
	return c.newMatchers[regex]
}

func (c *Coordinator) updateUnlocked(m *matcher) {
	if running := m.running; running != nil {
		c.pacer().Await(running)
		return
	}
	m.running = make(chan struct{})
	defer func() {
		close(m.running)
		m.running = nil
	}()
	m.update(&c.topics, c.pacer().Unlocked)
}
