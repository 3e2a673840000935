package group

import (
	"slices"
	"strconv"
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

// subscribe sets a member's sorted topic names and its pattern, which may be nil.
func (g *group) subscribe(m *member, names []string, p *pattern) {
	regex := ""
	if p != nil {
		regex = p.text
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
	s.members--
	if s.members == 0 {
		delete(g.subscriptions, s.key)
		g.stale = true
	}
	if p := g.patterns[s.regex]; p != nil {
		p.members--
		if p.members == 0 {
			delete(g.patterns, s.regex)
			g.markPattern(p)
		}
	}
}

// refreshTopics finds the topics behind each subscription, and reports whether
// the group's topics or their partition counts have changed.
func (g *group) refreshTopics() bool {
	topicIndex := &g.c.topics
	if !g.stale && g.topicsVersion == topicIndex.version {
		return false
	}
	g.stale, g.topicsVersion = false, topicIndex.version
	var all []string
	for _, s := range g.subscriptions {
		names := s.names
		if p := g.patterns[s.regex]; p != nil {
			names = sortedSet(slices.Concat(names, p.matches))
		}
		s.topics = nil
		for _, topicSize := range topicIndex.topicSizes(names) {
			s.topics = append(s.topics, topicSize.topic)
		}
		all = append(all, names...)
	}
	before := g.metadataHash
	g.subscribed = sortedSet(all)
	g.topicSizes = topicIndex.topicSizes(g.subscribed)
	g.metadataHash = hashTopicSizes(g.topicSizes)
	return g.metadataHash != before
}

// resubscribe reports whether the subscription changed, and whether that raises
// the group epoch now: a new pattern raises it only once it has matches.
func (g *group) resubscribe(m *member, names []string, p *pattern) (changed, bump bool) {
	old := subscription{}
	if m.subscription != nil {
		old = *m.subscription
	}
	newNames, newPattern := !slices.Equal(old.names, names), g.patterns[old.regex] != p
	if newNames || newPattern || m.subscription == nil {
		g.subscribe(m, names, p)
	}
	return newNames || newPattern, newNames || newPattern && (p == nil || p.resolved)
}
