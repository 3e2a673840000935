package group

import (
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/wire"
)

// A classic group becomes a KIP-848 group when the first new-protocol member
// joins, and a classic one again when the last leaves.

func (c *Coordinator) migrationPolicy() string {
	return strings.ToLower(c.cluster.Settings().GroupConsumerMigrationPolicy)
}

func (c *Coordinator) mayMigrate(direction string) bool {
	policy := c.migrationPolicy()
	return policy == "bidirectional" || policy == direction
}

// checkUpgrade follows GroupMetadataManager.validateOnlineUpgrade and ConsumerGroup.fromClassicGroup.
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
			// Kafka fails like this on a group that has had no generation yet.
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
	g.resetToConsumer(g.epoch)
	for _, m := range g.members {
		m.answerJoin(joinError(m.id, kerr.RebalanceInProgress))
		m.answerSync(syncError(kerr.RebalanceInProgress))
		g.await(m, awaitNothing)
		metadata, _ := m.metadata(protocol)
		subscription, _ := parseSubscription(metadata)
		assignment, _ := parseAssignment(m.classic.assignment)
		m.classic.isNew, m.classic.willRejoin = false, false
		m.consumerMember = consumerMember{epoch: g.epoch, previousEpoch: g.epoch, hasTarget: true}
		m.updateRack(subscription)
		m.target = g.c.topics.assigned(assignment)
		g.subscribe(m, subscription.Topics, nil)
		g.renewSession(m)
		g.markMember(m)
	}
	g.applyTargets()
	for _, m := range g.members {
		m.target = m.assigned
		for _, p := range m.assigned {
			g.owners[p] = ownership{m, g.epoch}
		}
	}
	g.refreshTopics()
}

func (m *member) updateRack(subscription kmsg.ConsumerMemberMetadata) {
	if text(subscription.Rack) != "" {
		m.rack = subscription.Rack
	}
}

func (g *group) mayDowngrade() bool {
	return len(g.members) > 0 && !slices.ContainsFunc(g.members, func(m *member) bool { return m.classic == nil }) &&
		len(g.members) <= int(g.c.cluster.Settings().GroupMaxSize) && g.c.mayMigrate("downgrade")
}

// downgrade leaves a stable classic group whose generation is the group epoch (ClassicGroup.fromConsumerGroup).
func (g *group) downgrade() {
	g.resetType(typeClassic)
	g.phase, g.protocolType, g.protocol, g.leader = stateStable, consumerProtocolType, g.selectProtocol(), g.members[0]
	for _, m := range g.members {
		g.await(m, awaitNothing)
		m.consumerMember = consumerMember{}
		m.assigned, m.revoking = m.owned(), nil
		m.classic.assignment, m.classic.listed = encodeAssignment(m, m.target), m.identity()
		g.renewSession(m)
	}
	g.readSubscriptions()
	g.writeClassic(currentAssignment)
}
