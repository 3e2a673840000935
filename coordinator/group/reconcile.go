package group

import "slices"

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

// demand gives a member of a KIP-848 group its rebalance timeout to pay a debt.
func (g *group) demand(m *member, debt Debt) {
	g.await(m, debt)
	if !m.overdue.running() {
		g.c.timers.set(&m.overdue, g.deadline(m.rebalanceTimeout, m), func() { g.expel(m, CauseRebalanceTimeout) })
	}
}
