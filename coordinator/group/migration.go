package group

import (
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/wire"
)

// A classic group becomes a KIP-848 group when the first new-protocol member
// joins, and a classic one again when the last leaves. In between, classic
// members are guests: the coordinator assigns, a guest's generation is its
// member epoch, and each JoinGroup and SyncGroup is one step of reconciliation.

func (c *Coordinator) migrationPolicy() string {
	return strings.ToLower(c.cluster.Settings().GroupConsumerMigrationPolicy)
}

func (c *Coordinator) mayMigrate(direction string) bool {
	policy := c.migrationPolicy()
	return policy == "bidirectional" || policy == direction
}

func (g *group) checkUpgrade() *wire.Error {
	refuse := func(why string) *wire.Error {
		return wire.Errorf(kerr.GroupIDNotFound, "classic group %q cannot be upgraded: %s", g.id, why)
	}
	switch {
	case !g.c.mayMigrate("upgrade"):
		return refuse("group.consumer.migration.policy forbids it")
	case g.protocolType != consumerProtocolType:
		return refuse("its members are not consumers")
	case len(g.members) > int(g.c.cluster.Settings().GroupConsumerMaxSize):
		return refuse("it is larger than group.consumer.max.size")
	}
	for _, m := range g.members {
		metadata, agreed := m.metadata(g.protocol)
		_, subscriptionOK := parseSubscription(metadata)
		switch assignment, assignmentOK := parseAssignment(m.classic.assignment); {
		case !agreed:
			// Kafka fails like this on a group that is still gathering its first generation.
			return wire.Err(kerr.UnknownServerError)
		case !subscriptionOK || !assignmentOK:
			return refuse("a member's subscription or assignment is malformed")
		case len(assignment.UserData) > 0:
			return refuse("its assignor keeps data of its own in the assignment")
		}
	}
	return nil
}

// upgrade turns the generation into the epoch, and each member's assignment into its target.
func (g *group) upgrade() {
	protocol := g.protocol
	g.becomeConsumer(g.epoch)
	for _, m := range g.members {
		m.answerJoin(joinError(m.id, kerr.RebalanceInProgress))
		m.answerSync(syncError(kerr.RebalanceInProgress))
		g.await(m, owesNothing)
		metadata, _ := m.metadata(protocol)
		subscription, _ := parseSubscription(metadata)
		assignment, _ := parseAssignment(m.classic.assignment)
		m.classic.fresh, m.classic.yielding = false, false
		m.consumerMember = consumerMember{epoch: g.epoch, previousEpoch: g.epoch}
		m.takeRack(subscription)
		m.target = g.c.topics.assigned(assignment)
		g.subscribe(m, subscription.Topics, nil)
		g.renewSession(m)
	}
	g.adoptTargets()
	for _, m := range g.members {
		m.target = m.assigned
		for _, p := range m.assigned {
			g.grants[p] = grant{m, g.epoch}
		}
	}
	g.refreshTopics()
}

func (m *member) takeRack(subscription kmsg.ConsumerMemberMetadata) {
	if text(subscription.Rack) != "" {
		m.rack = subscription.Rack
	}
}

func (g *group) mayDowngrade() bool {
	return len(g.members) > 0 && !slices.ContainsFunc(g.members, func(m *member) bool { return m.classic == nil }) &&
		len(g.members) <= int(g.c.cluster.Settings().GroupMaxSize) && g.c.mayMigrate("downgrade")
}

// downgrade leaves a stable classic group whose generation is the group epoch.
func (g *group) downgrade() {
	g.become(typeClassic)
	g.phase, g.protocolType, g.protocol, g.leader = stateStable, consumerProtocolType, g.selectProtocol(), g.members[0]
	for _, m := range g.members {
		g.await(m, owesNothing)
		m.consumerMember = consumerMember{}
		m.assigned, m.revoking = m.owned(), nil
		m.classic.assignment, m.classic.listed = encodeAssignment(m, m.target), m.identity()
		g.renewSession(m)
	}
	g.readSubscriptions()
}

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
		return g.c.roomForMember(len(g.members))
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
