package group

import "slices"

// claim is the list of owned partitions in a member's request.
type claim struct {
	// stated is false when the member left its list out, which gives nothing up.
	stated bool
	has    func(partition) bool
	mayOwn func(partitions int) bool // nil for any number
}

func (c claim) holdsAny(partitions partitionSet) bool {
	return len(partitions) > 0 && (!c.stated || slices.ContainsFunc(partitions, c.has))
}

// reconcile moves a member one step towards its target: first it must give up
// what is no longer its own, and only then does it get the new epoch and what is free (CurrentAssignmentBuilder).
func (g *group) reconcile(m *member, resubscribed bool, owned claim) {
	switch {
	case g.unreconciled(m) && !owned.holdsAny(m.revoking):
		g.advance(m, owned)
		g.markMember(m)
	case resubscribed:
		g.dropUnsubscribed(m, owned)
		g.markMember(m)
	}
	if m.classic != nil {
		return // it is told through REBALANCE_IN_PROGRESS, and its rebalance timeout starts then
	}
	if len(m.revoking) > 0 {
		g.startRebalanceTimeout(m, awaitRevocation)
	} else {
		g.await(m, awaitNothing)
	}
}

func (g *group) advance(m *member, owned claim) {
	if len(m.revoking) > 0 {
		g.release(m, m.revoking)
		g.await(m, awaitNothing)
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
	if len(free) > 0 && owned.mayOwn != nil && !owned.mayOwn(len(free)) {
		free, held = nil, free
	}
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
		g.await(m, awaitNothing) // a longer list restarts the rebalance timeout
	} else {
		g.release(m, lost)
	}
}

func (m *member) subscribedTo(p partition) bool { return m.subscription.has(p.topic) }

// startRebalanceTimeout starts the rebalance timeout for a pending rejoin, sync or revocation in a KIP-848 group.
func (g *group) startRebalanceTimeout(m *member, action Debt) {
	g.await(m, action)
	if !m.rebalanceTimer.running() {
		g.c.timers.set(&m.rebalanceTimer, g.deadline(m.rebalanceTimeout, m), func() { g.removeAndRebalance(m, CauseRebalanceTimeout) })
	}
}
