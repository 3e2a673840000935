package group

import "time"

// A KIP-848 group has three kinds of epoch. The group epoch rises when members,
// subscriptions or topics change; the target epoch catches up when the assignor
// has run; each member's epoch follows once it has given up what it must.

type consumerGroup struct {
	targetEpoch int32
	targetAt    time.Time
	targetMs    int64 // targetAt on the wall clock, or 0
	// metadataHash stands for the subscribed topics and their sizes at the group epoch.
	metadataHash int64

	subscriptions map[string]*subscription
	patterns      map[string]*pattern
	resolvedFor   resolution
	// stale is set when subscriptions have changed since refreshTopics.
	stale         bool
	topicsVersion uint64
}

type consumerMember struct {
	epoch, previousEpoch int32
	// unreleased is set while another member holds part of the target.
	unreleased bool
	// hasTarget is set once the assignor has run for the member, even if it got nothing.
	hasTarget    bool
	rack         *string
	assignor     string
	subscription *subscription
	// trimmedFor identifies the list of topics that the target is known to lie within.
	trimmedFor **topic
}

// firstGroupEpoch is the epoch of a new group, and of its empty target.
const firstGroupEpoch = 1

// The member epochs that a heartbeat sends to join or leave.
const (
	joinEpoch        = 0
	leaveEpoch       = -1
	staticLeaveEpoch = -2
)

func (g *group) resetToConsumer(epoch int32) {
	g.resetType(typeConsumer)
	g.epoch, g.targetEpoch = epoch, epoch
	g.subscriptions, g.patterns = map[string]*subscription{}, map[string]*pattern{}
	g.subscribed, g.topicSizes = nil, nil
}

func (g *group) unreconciled(m *member) bool {
	return m.epoch != g.targetEpoch || m.unreleased || len(m.revoking) > 0
}

func (g *group) bumpEpoch(why trigger) {
	g.epoch++
	g.markChanged()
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

// afterConsumerDeparture follows GroupMetadataManager.consumerGroupFenceMembers.
func (g *group) afterConsumerDeparture(why trigger) {
	if g.mayDowngrade() {
		g.downgrade()
		why.cause = CauseProtocolMigrated
		g.rebalanceClassic(why)
		return
	}
	g.noteChanges(true, why)
	if len(g.members) == 0 { // no heartbeat will come to compute this target
		g.targetEpoch, g.targetAt, g.targetMs = g.epoch, time.Time{}, 0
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
