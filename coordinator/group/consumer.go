package group

import (
	"slices"
	"time"
)

// A KIP-848 group has three kinds of epoch. The group epoch rises when members,
// subscriptions or topics change; the target epoch catches up when the assignor
// has run; each member's epoch follows once it has given up what it must.

type consumerGroup struct {
	targetEpoch int32
	targetAt    time.Time

	subscriptions map[string]*subscription
	patterns      map[string]*pattern
	resolvedFor   resolution
	// stale is set when subscriptions have changed since refreshTopics.
	stale          bool
	catalogVersion uint64
}

type consumerMember struct {
	epoch, previousEpoch int32
	// unreleased is set while another member holds part of the target.
	unreleased   bool
	rack         *string
	assignor     string
	subscription *subscription
	// trimmedFor identifies the list of topics that the target is known to lie within.
	trimmedFor **topic
}

// The member epochs with a meaning of their own.
const (
	joinEpoch  = 0
	leaveEpoch = -1
	awayEpoch  = -2
)

func (g *group) becomeConsumer(epoch int32) {
	g.become(typeConsumer)
	g.epoch, g.targetEpoch = epoch, epoch
	g.subscriptions, g.patterns = map[string]*subscription{}, map[string]*pattern{}
	g.subscribed, g.shapes = nil, nil
}

func (g *group) unreconciled(m *member) bool {
	return m.epoch != g.targetEpoch || m.unreleased || len(m.revoking) > 0
}

func (g *group) bumpEpoch(why trigger) {
	g.epoch++
	g.startRebalance(why)
}

// noteChanges raises the group epoch once, for a member's own change or else for a change of topics.
func (g *group) noteChanges(own bool, why trigger) {
	switch topicsChanged := g.refreshTopics(); {
	case own:
		g.bumpEpoch(why)
	case topicsChanged:
		g.bumpEpoch(trigger{cause: CausePartitionsChanged})
	}
}

func (g *group) afterConsumerDeparture(why trigger) {
	if g.mayDowngrade() {
		g.downgrade()
		why.cause = CauseProtocolMigrated
		g.rebalanceClassic(why)
		return
	}
	g.noteChanges(true, why)
	if len(g.members) == 0 { // no heartbeat will come to compute this target
		g.targetEpoch, g.targetAt = g.epoch, time.Time{}
	}
	g.completeIfSettled()
}

func (g *group) completeIfSettled() {
	if g.rebalance.running {
		if state := g.state(); state == stateStable || state == stateEmpty {
			g.completeRebalance()
		}
	}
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

// updateTarget runs the assignor if the group has changed and the assignment interval has passed.
func (g *group) updateTarget() {
	if g.targetEpoch >= g.epoch {
		return
	}
	interval := millis(g.c.cluster.GroupSettings(g.id).ConsumerAssignmentIntervalMs)
	if g.c.now.Before(g.targetAt.Add(interval)) {
		return
	}
	if g.assignorName() == rangeAssignor {
		assignRange(g.members)
	} else {
		assignUniform(g.members)
	}
	g.targetEpoch, g.targetAt = g.epoch, g.c.now.Time
}

// demand gives a member of a KIP-848 group its rebalance timeout to pay a debt.
func (g *group) demand(m *member, debt Debt) {
	g.await(m, debt)
	if !m.overdue.running() {
		g.c.timers.set(&m.overdue, g.deadline(m.rebalanceTimeout, m), func() { g.expel(m, CauseRebalanceTimeout) })
	}
}

// claim is a member's own account of what it owns.
type claim struct {
	// stated is false when the member left its list out, which gives nothing up.
	stated bool
	has    func(partition) bool
}

func (c claim) holdsAny(partitions partitionSet) bool {
	return len(partitions) > 0 && (!c.stated || slices.ContainsFunc(partitions, c.has))
}

// reconcile moves a member one step towards its target: first it must give up
// what is no longer its own, and only then does it get the new epoch and what is free.
func (g *group) reconcile(m *member, resubscribed bool, owned claim) {
	switch {
	case g.unreconciled(m) && !owned.holdsAny(m.revoking):
		g.advance(m, owned)
	case resubscribed:
		g.dropUnsubscribed(m, owned)
	}
	if m.classic != nil {
		return // it is told through REBALANCE_IN_PROGRESS, and owes a rejoin from then on
	}
	if len(m.revoking) > 0 {
		g.demand(m, owesRevocation)
	} else {
		g.await(m, owesNothing)
	}
}

func (g *group) advance(m *member, owned claim) {
	if len(m.revoking) > 0 {
		g.release(m, m.revoking)
		g.await(m, owesNothing)
	}
	target, _ := m.target.split(m.subscribedTo)
	kept, lost := m.assigned.split(target.has)
	m.previousEpoch = m.epoch
	if owned.holdsAny(lost) {
		m.assigned, m.revoking = kept, lost
		return
	}
	g.release(m, lost)
	free, held := target.without(kept).split(g.unowned)
	m.epoch, m.unreleased = g.targetEpoch, len(held) > 0
	g.assign(m, free, m.epoch)
}

// dropUnsubscribed takes away the topics that a member has left, without waiting for a new target.
func (g *group) dropUnsubscribed(m *member, owned claim) {
	kept, lost := m.assigned.split(m.subscribedTo)
	if len(lost) == 0 {
		return
	}
	m.previousEpoch = m.epoch
	if revoking := m.revoking.with(lost); owned.holdsAny(revoking) {
		m.assigned, m.revoking = kept, revoking
		g.await(m, owesNothing) // a longer list is a new debt, with a new deadline
	} else {
		g.release(m, lost)
	}
}

func (m *member) subscribedTo(p partition) bool { return m.subscription.has(p.topic) }
