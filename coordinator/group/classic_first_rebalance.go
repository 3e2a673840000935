package group

import (
	"slices"
	"time"
)

// FirstRebalance takes the place of group.initial.rebalance.delay.ms. An empty classic group's first
// rebalance waits one window, and another for as long as members arrive, a subscribed topic
// is missing, or the leader awaits metadata.
type FirstRebalance struct {
	// Window must be positive. Limit bounds the whole wait, as the members' rebalance timeout does.
	Window, Limit time.Duration
	// AwaitsMetadata, if not nil, reports whether the leader may be about to learn of some of these topics.
	AwaitsMetadata func(leader Identity, topics []string, waited time.Duration) bool
}

// extendFirstRebalance waits one more window of a first rebalance that began at start.
func (g *group) extendFirstRebalance(start time.Time) {
	how := g.c.options.FirstRebalance
	left := min(how.Limit, g.longestRebalanceTimeout()) - g.c.now.Sub(start)
	if left <= 0 {
		g.completeJoin()
		return
	}
	g.inInitialDelay, g.newMemberAdded = true, false
	g.c.timers.set(&g.barrier, g.c.now.Add(min(how.Window, left)), func() {
		if g.newMemberAdded || g.awaitsTopics(g.c.now.Sub(start)) {
			g.extendFirstRebalance(start)
		} else {
			g.completeJoin()
		}
	})
}

// awaitsTopics reports whether the leader could not yet assign every topic that the members ask for.
func (g *group) awaitsTopics(waited time.Duration) bool {
	if g.protocolType != consumerProtocolType || len(g.members) == 0 {
		return false
	}
	var topics []string
	for _, m := range g.members {
		subscribed, _ := subscribedTopics(m.classic.protocols[0].Metadata)
		topics = append(topics, subscribed...)
	}
	if slices.ContainsFunc(topics, func(name string) bool { return g.c.topics.byName[name] == nil }) {
		return true
	}
	awaits := g.c.options.FirstRebalance.AwaitsMetadata
	return awaits != nil && len(topics) > 0 && awaits(g.members[0].identity(), topics, waited)
}

// initialWait says what a first rebalance waits for.
func (g *group) initialWait() string {
	if g.c.options.FirstRebalance == nil {
		return "the end of group.initial.rebalance.delay.ms"
	}
	return "more members, a subscribed topic that is missing, or the leader's metadata"
}
