package group

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/wire"
)

// For a classic member of a KIP-848 group the coordinator assigns, the generation is
// the member epoch, and each JoinGroup and SyncGroup is one step of reconciliation.

func (g *group) checkClassicJoinToConsumerGroup(j join, id string) *wire.Error {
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
		return g.c.checkMemberLimit(g.id, len(g.members))
	}
	return nil
}

// classicJoinToConsumerGroup waits for no other member (GroupMetadataManager.classicGroupJoinToConsumerGroup).
func (g *group) classicJoinToConsumerGroup(j join) *kmsg.JoinGroupResponse {
	id := j.MemberID
	if id == "" {
		id = g.c.consumerMemberID()
	}
	if err := g.checkClassicJoinToConsumerGroup(j, id); err != nil {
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
		m = g.getOrAddMember(j.client, id, j.InstanceID, statedReason(j.Reason))
	}
	turnsClassic := m.classic == nil && m.subscription != nil && j.InstanceID != nil
	m.setClient(j.client)
	m.classic = &classicMember{}
	m.updateFromJoin(j)
	m.updateRack(subscription)
	g.markMember(m)
	g.await(m, awaitNothing)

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
	g.startRebalanceTimeout(m, awaitSync)
	g.completeIfSettled()
	return classicMemberGeneration(m)
}

func (g *group) replyToJoinAfterWrite(j join, resp *kmsg.JoinGroupResponse) {
	if resp.ErrorCode != 0 {
		j.reply(resp)
		return
	}
	g.afterWrite(func(err *wire.Error) {
		if err != nil {
			resp = joinRefusal("", err)
		}
		j.reply(resp)
	})
}

func (g *group) replyToSyncAfterWrite(reply func(*kmsg.SyncGroupResponse), resp *kmsg.SyncGroupResponse) {
	if resp.ErrorCode != 0 {
		reply(resp)
		return
	}
	g.afterWrite(func(err *wire.Error) {
		if err != nil {
			resp = &kmsg.SyncGroupResponse{ErrorCode: err.Code()}
		}
		reply(resp)
	})
}

// downgradeOnJoin follows the restart of the last new-protocol member as a static classic one.
func (g *group) downgradeOnJoin(m *member, changed bool, owned claim, why trigger) *kmsg.JoinGroupResponse {
	outdated := g.targetEpoch < g.epoch
	if !outdated {
		g.reconcile(m, changed, owned)
	}
	resp := classicMemberGeneration(m)
	g.downgrade()
	if outdated {
		why.cause = CauseProtocolMigrated
		g.rebalanceClassic(why)
	} else {
		g.mayHaveUnowned = true
		g.applyTargets()
		g.completeRebalance()
	}
	return resp
}

// classicMemberGeneration names no leader, so no member assigns.
func classicMemberGeneration(m *member) *kmsg.JoinGroupResponse {
	return &kmsg.JoinGroupResponse{
		MemberID: m.id, Generation: m.epoch, ProtocolType: new(consumerProtocolType), Protocol: new(m.classic.protocols[0].Name),
	}
}

func (g *group) classicSyncToConsumerGroup(m *member, req *kmsg.SyncGroupRequest) *kmsg.SyncGroupResponse {
	if contradicts(req.ProtocolType, consumerProtocolType) || contradicts(req.Protocol, m.classic.protocols[0].Name) {
		return syncError(kerr.InconsistentGroupProtocol)
	}
	// A member with partitions to revoke needs this answer to learn which.
	if m.epoch < g.targetEpoch && len(m.revoking) == 0 {
		g.startRebalanceTimeout(m, awaitRejoin)
		return syncError(kerr.RebalanceInProgress)
	}
	if isUnsynced(m) {
		g.await(m, awaitNothing)
	}
	g.renewSession(m)
	return &kmsg.SyncGroupResponse{ProtocolType: req.ProtocolType, Protocol: req.Protocol, MemberAssignment: encodeAssignment(m, m.assigned)}
}

// classicMemberMustRejoin reports whether a join would move the member towards its target.
func (g *group) classicMemberMustRejoin(m *member) bool {
	if m.epoch < g.targetEpoch || len(m.revoking) > 0 {
		return true
	}
	if !m.unreleased {
		return false
	}
	_, held := m.target.without(m.assigned).split(g.unowned)
	return len(held) == 0
}
