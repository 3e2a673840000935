package group

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/wire"
)

// Classic members of a KIP-848 group are guests: the coordinator assigns, a guest's generation
// is its member epoch, and each JoinGroup and SyncGroup is one step of reconciliation.

func (g *group) checkGuest(j join, id string) *wire.Error {
	if g.c.migrationPolicy() == "disabled" {
		return wire.Err(kerr.InconsistentGroupProtocol)
	}
	if err := g.checkConsumerSize(id, j.InstanceID); err != nil {
		return err
	}
	if j.ProtocolType != consumerProtocolType || !g.sharesProtocol(j.Protocols) {
		return wire.Err(kerr.InconsistentGroupProtocol)
	}
	if j.InstanceID != nil && j.MemberID != "" {
		_, err := g.identify(j.client, id, j.InstanceID)
		return err
	}
	if g.byID[id] == nil && (j.InstanceID == nil || g.statics[*j.InstanceID] == nil) {
		return g.c.roomForMember(g.id, len(g.members))
	}
	return nil
}

// joinAsGuest answers at once: a KIP-848 group has no barrier.
func (g *group) joinAsGuest(j join) *kmsg.JoinGroupResponse {
	id := j.MemberID
	if id == "" {
		id = g.c.consumerMemberID()
	}
	if err := g.checkGuest(j, id); err != nil {
		return joinRefusal("", err)
	}
	if j.needsMemberID() {
		return joinError(id, kerr.MemberIDRequired)
	}
	subscription, ok := parseSubscription(j.Protocols[0].Metadata)
	if !ok {
		return joinError("", kerr.InconsistentGroupProtocol)
	}
	m := g.byID[id]
	if m == nil {
		m = g.enter(j.client, id, j.InstanceID, statedReason(j.Reason))
	}
	turnsClassic := m.classic == nil && m.subscription != nil && j.InstanceID != nil
	m.speaksAs(j.client)
	m.classic = &classicMember{}
	m.takeJoin(j)
	m.takeRack(subscription)
	g.await(m, owesNothing)

	why := trigger{m.changeCause(), m.identity(), statedReason(j.Reason)}
	changed, _ := g.resubscribe(m, subscription.Topics, nil)
	g.noteChanges(changed, why)
	owned := claim{stated: true, has: g.c.topics.claimed(subscription).has}
	if turnsClassic && g.mayDowngrade() {
		return g.downgradeOnJoin(m, changed, owned, why)
	}
	g.updateTarget()
	g.reconcile(m, changed, owned)
	g.renewSession(m)
	g.demand(m, owesSync)
	g.completeIfSettled()
	return guestGeneration(m)
}

// downgradeOnJoin follows the restart of the last new-protocol member as a static classic one.
func (g *group) downgradeOnJoin(m *member, changed bool, owned claim, why trigger) *kmsg.JoinGroupResponse {
	outdated := g.targetEpoch < g.epoch
	if !outdated {
		g.reconcile(m, changed, owned)
	}
	resp := guestGeneration(m)
	g.downgrade()
	if outdated {
		why.cause = CauseProtocolMigrated
		g.rebalanceClassic(why)
	} else {
		g.stranded = true
		g.adoptTargets()
		g.completeRebalance()
	}
	return resp
}

// guestGeneration names no leader, so no guest assigns.
func guestGeneration(m *member) *kmsg.JoinGroupResponse {
	return &kmsg.JoinGroupResponse{
		MemberID: m.id, Generation: m.epoch, ProtocolType: new(consumerProtocolType), Protocol: new(m.classic.protocols[0].Name),
	}
}

func (g *group) syncAsGuest(m *member, req *kmsg.SyncGroupRequest) *kmsg.SyncGroupResponse {
	if contradicts(req.ProtocolType, consumerProtocolType) || contradicts(req.Protocol, m.classic.protocols[0].Name) {
		return syncError(kerr.InconsistentGroupProtocol)
	}
	// A guest with partitions to revoke needs this answer to learn which.
	if m.epoch < g.targetEpoch && len(m.revoking) == 0 {
		g.demand(m, owesRejoin)
		return syncError(kerr.RebalanceInProgress)
	}
	if isUnsynced(m) {
		g.await(m, owesNothing)
	}
	g.renewSession(m)
	return &kmsg.SyncGroupResponse{ProtocolType: req.ProtocolType, Protocol: req.Protocol, MemberAssignment: encodeAssignment(m, m.assigned)}
}

// guestMustRejoin reports whether a join would move the guest towards its target.
func (g *group) guestMustRejoin(m *member) bool {
	if m.epoch < g.targetEpoch || len(m.revoking) > 0 {
		return true
	}
	if !m.unreleased {
		return false
	}
	_, held := m.target.without(m.assigned).split(g.unowned)
	return len(held) == 0
}
