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

// classicSender finds the member behind a Heartbeat or SyncGroup, in a group of either type.
func (c *Coordinator) classicSender(client Client, groupID, memberID string, instanceID *string, generation int32) (*group, *member, *wire.Error) {
	g := c.groups[groupID]
	if g == nil {
		return nil, nil, wire.Err(kerr.UnknownMemberID)
	}
	m, err := g.identify(client, memberID, instanceID)
	switch {
	case err != nil:
		return nil, nil, err
	case m.classic == nil:
		return nil, nil, wire.Err(kerr.UnknownMemberID)
	case generation != g.generationOf(m):
		return nil, nil, wire.Err(kerr.IllegalGeneration)
	}
	m.conn = client.Conn
	return g, m, nil
}

func (g *group) generationOf(m *member) int32 {
	if g.kind == typeConsumer {
		return m.epoch
	}
	return g.epoch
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

// Heartbeat serves the classic protocol's Heartbeat.
func (c *Coordinator) Heartbeat(now wire.Now, client Client, req *kmsg.HeartbeatRequest) *wire.Error {
	c.now = now
	g, m, err := c.classicSender(client, req.Group, req.MemberID, req.InstanceID, req.Generation)
	if err != nil {
		return err
	}
	g.renewSession(m)
	if g.kind == typeConsumer && g.guestMustRejoin(m) {
		g.demand(m, owesRejoin)
	} else if g.phase != statePreparingRebalance {
		return nil
	}
	return wire.Err(kerr.RebalanceInProgress)
}

// Leave serves LeaveGroup, with one answer for each member named.
func (c *Coordinator) Leave(now wire.Now, client Client, groupID string, leavers []kmsg.LeaveGroupRequestMember) []kmsg.LeaveGroupResponseMember {
	c.now = now
	g := c.groups[groupID]
	answers := make([]kmsg.LeaveGroupResponseMember, len(leavers))
	var left []trigger
	for i, leaver := range leavers {
		why, err := trigger{}, wire.Err(kerr.UnknownMemberID)
		if g != nil {
			why, err = g.leave(client, leaver)
		}
		if err == nil {
			left = append(left, why)
		}
		answers[i] = kmsg.LeaveGroupResponseMember{MemberID: leaver.MemberID, InstanceID: leaver.InstanceID, ErrorCode: err.Code()}
	}
	if len(left) > 0 && (g.kind == typeConsumer || g.phase != stateEmpty) {
		g.afterDeparture(left[0])
	}
	return answers
}

func (g *group) leave(client Client, leaver kmsg.LeaveGroupRequestMember) (trigger, *wire.Error) {
	reason := statedReason(leaver.Reason)
	if m := g.pending[leaver.MemberID]; m != nil {
		g.dropPending(m)
		return trigger{CauseMemberLeft, m.identity(), reason}, nil
	}
	// Only an administrator names a member by its instance id alone.
	if leaver.MemberID == "" && leaver.InstanceID != nil && g.statics[*leaver.InstanceID] != nil {
		return g.remove(g.statics[*leaver.InstanceID], CauseEvicted, reason), nil
	}
	m, err := g.identify(client, leaver.MemberID, leaver.InstanceID)
	if err != nil {
		return trigger{}, err
	}
	return g.remove(m, leaveCause(reason), reason), nil
}
