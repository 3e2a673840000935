package group

import (
	"bytes"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/wire"
)

func syncError(kind *kerr.Error) *kmsg.SyncGroupResponse {
	return &kmsg.SyncGroupResponse{ErrorCode: kind.Code}
}

func contradicts(stated *string, actual string) bool { return stated != nil && *stated != actual }

// Sync serves SyncGroup. It calls reply once, now or in a later call.
func (c *Coordinator) Sync(now wire.Now, client Client, req *kmsg.SyncGroupRequest, reply func(*kmsg.SyncGroupResponse)) {
	c.now = now
	g, m, err := c.classicSender(client, req.Group, req.MemberID, req.InstanceID, req.Generation)
	switch {
	case err != nil:
		reply(&kmsg.SyncGroupResponse{ErrorCode: err.Code()})
	case g.kind == typeConsumer:
		reply(g.syncAsGuest(m, req))
	case contradicts(req.ProtocolType, g.protocolType) || g.protocol != "" && contradicts(req.Protocol, g.protocol):
		reply(syncError(kerr.InconsistentGroupProtocol))
	case g.phase == statePreparingRebalance:
		reply(syncError(kerr.RebalanceInProgress))
	default:
		g.syncClassic(m, req, reply)
	}
}

func (g *group) syncClassic(m *member, req *kmsg.SyncGroupRequest, reply func(*kmsg.SyncGroupResponse)) {
	g.await(m, owesNothing)
	if g.phase == stateStable {
		reply(g.assignmentFor(m))
	} else {
		m.answerSync(syncError(kerr.RebalanceInProgress))
		m.classic.syncReply = reply
		if m == g.leader {
			g.distribute(req.GroupAssignment)
		}
	}
	if g.phase == stateStable && !slices.ContainsFunc(g.members, isUnsynced) {
		g.c.timers.stop(&g.barrier)
		g.completeRebalance()
	}
}

// distribute hands out the leader's assignment. A member that it leaves out gets an empty one.
func (g *group) distribute(assignments []kmsg.SyncGroupRequestGroupAssignment) {
	g.phase = stateStable
	for _, m := range g.members {
		m.classic.assignment = nil
	}
	for _, a := range assignments {
		if m := g.byID[a.MemberID]; m != nil {
			m.classic.assignment = bytes.Clone(a.MemberAssignment)
		}
	}
	if g.protocolType == consumerProtocolType {
		g.trackOwners()
	}
	for _, m := range g.members {
		if m.answerSync(g.assignmentFor(m)) {
			g.renewSession(m)
		}
	}
}

// trackOwners reads who owns what from the leader's assignment. A partition
// that a member claimed and nobody got is the first half of a cooperative move.
func (g *group) trackOwners() {
	for _, m := range g.members {
		assignment, _ := parseAssignment(m.classic.assignment)
		m.target = g.c.topics.assigned(assignment)
	}
	g.adoptTargets()
	for _, m := range g.members {
		metadata, _ := m.metadata(g.protocol)
		subscription, _ := parseSubscription(metadata)
		m.classic.yielding = slices.ContainsFunc(g.c.topics.claimed(subscription), func(p partition) bool {
			return g.unowned(p) && hasName(g.subscribed, p.topic.name)
		})
	}
}

func (g *group) assignmentFor(m *member) *kmsg.SyncGroupResponse {
	return &kmsg.SyncGroupResponse{ProtocolType: new(g.protocolType), Protocol: new(g.protocol), MemberAssignment: m.classic.assignment}
}
