package group

import (
	"slices"
	"strings"
)

const (
	uniformAssignor = "uniform"
	rangeAssignor   = "range"
)

// assignorNames lists the enabled assignors, the default first. The setting may also give Kafka's class names.
func (c *Coordinator) assignorNames() []string {
	var names []string
	for _, name := range c.cluster.Settings().GroupConsumerAssignors {
		if name == rangeAssignor || strings.HasSuffix(name, ".RangeAssignor") {
			names = append(names, rangeAssignor)
		} else {
			names = append(names, uniformAssignor)
		}
	}
	return names
}

// assignorName returns the assignor that most members ask for.
func (g *group) assignorName() string {
	votes := map[string]int{}
	for _, m := range g.members {
		if m.assignor != "" {
			votes[m.assignor]++
		}
	}
	if len(votes) == 0 {
		return g.c.assignorNames()[0]
	}
	return mostVoted(votes)
}

// voteAssignor reports whether a member's vote changes the group's assignor.
func (g *group) voteAssignor(m *member, assignor *string) bool {
	if assignor == nil || *assignor == m.assignor {
		return false
	}
	before := g.assignorName()
	m.assignor = *assignor
	return g.assignorName() != before
}

// updateTarget runs the assignor if the group has changed and the assignment
// interval has passed (GroupMetadataManager.maybeUpdateTargetAssignment).
func (g *group) updateTarget() {
	if g.targetEpoch >= g.epoch {
		return
	}
	interval := millis(g.c.cluster.GroupSettings(g.id).ConsumerAssignmentIntervalMs)
	if g.c.now.Before(g.targetAt.Add(interval)) {
		return
	}
	before := make([]partitionSet, len(g.members))
	for i, m := range g.members {
		before[i] = m.target
	}
	assign(g.assignorName(), g.members)
	for i, m := range g.members {
		if !m.hasTarget || !slices.Equal(m.target, before[i]) {
			m.hasTarget = true
			g.markTarget(m)
		}
	}
	g.targetEpoch, g.targetAt, g.targetMs = g.epoch, g.c.now.Time, g.c.now.Wall()
	g.markChanged()
}

// assign sets each member's target. Of a member it reads only its ids, its subscription's topics and its previous target.
func assign(assignor string, members []*member) {
	if assignor == rangeAssignor {
		assignRange(members)
	} else {
		assignUniform(members)
	}
}

// subscribersByTopic returns the subscribed topics in order, and for each its subscribers' places in members.
func subscribersByTopic(members []*member) ([]*topic, map[*topic][]int) {
	var topics []*topic
	subscribers := map[*topic][]int{}
	for i, m := range members {
		for _, t := range m.subscription.topics {
			if subscribers[t] == nil {
				topics = append(topics, t)
			}
			subscribers[t] = append(subscribers[t], i)
		}
	}
	slices.SortFunc(topics, compareTopics)
	return topics, subscribers
}
