package group

import "time"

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
