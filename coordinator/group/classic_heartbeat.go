package group

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/wire"
)

// Heartbeat serves the classic protocol's Heartbeat.
func (c *Coordinator) Heartbeat(now wire.Now, client Client, req *kmsg.HeartbeatRequest) *wire.Error {
	c.now = now
	g, m, err := c.classicSender(client, req.Group, req.MemberID, req.InstanceID, req.Generation)
	if err != nil {
		return err
	}
	g.renewSession(m)
	if g.kind == typeConsumer && g.classicMemberMustRejoin(m) {
		g.startRebalanceTimeout(m, awaitRejoin)
	} else if g.phase != statePreparingRebalance {
		return nil
	}
	return wire.Err(kerr.RebalanceInProgress)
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
