package group

import (
	"cmp"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/wire"
)

// joinConsumer makes every check before it creates or converts the group. g may be nil.
func (c *Coordinator) joinConsumer(g *group, h heartbeat) (*kmsg.ConsumerGroupHeartbeatResponse, *wire.Error) {
	if err := c.checkConsumerJoin(g, h); err != nil {
		return nil, err
	}
	p, err := c.compilePattern(g, text(h.SubscribedTopicRegex))
	if err != nil {
		return nil, err
	}
	if g == nil {
		g = c.createGroup(h.Group)
	} else if g.kind == typeClassic {
		g.writeClassicTombstone()
	}
	id := h.MemberID
	if id == "" {
		id = c.consumerMemberID()
	}
	h.migrating = g.kind == typeClassic && g.phase != stateEmpty
	if h.migrating {
		g.upgrade()
	} else if g.kind == typeClassic {
		g.resetToConsumer(firstGroupEpoch)
	}
	return g.serveHeartbeat(h, g.getOrAddMember(h.client, id, h.InstanceID, ""), p), nil
}

func (c *Coordinator) checkConsumerJoin(g *group, h heartbeat) *wire.Error {
	if g == nil {
		return cmp.Or(c.checkMemberLimit(h.Group, 0), c.checkNewGroup(h.Group))
	}
	if g.kind == typeClassic && g.phase != stateEmpty {
		if err := g.checkUpgrade(); err != nil {
			return err
		}
	}
	if err := g.checkConsumerSize(h.MemberID, h.InstanceID); err != nil {
		return err
	}
	known, holder := g.byID[h.MemberID], g.statics[text(h.InstanceID)]
	switch {
	case h.InstanceID == nil || holder == nil:
		if known == nil {
			return g.c.checkMemberLimit(g.id, len(g.members))
		}
	case holder.classic == nil && holder.epoch != staticLeaveEpoch:
		g.reportClash(h.client, h.MemberID, holder)
		return wire.Errorf(kerr.UnreleasedInstanceID, "member %s still holds instance id %q", holder.id, *h.InstanceID)
	case known != nil && known != holder:
		return wire.Errorf(kerr.FencedInstanceID, "member id %s and instance id %q belong to different members", known.id, *h.InstanceID)
	}
	return nil
}

func (g *group) checkConsumerSize(memberID string, instanceID *string) *wire.Error {
	known := g.byID[memberID] != nil || instanceID != nil && g.statics[*instanceID] != nil
	if size := g.c.cluster.Settings().GroupConsumerMaxSize; len(g.members) >= int(size) && !known {
		return wire.Errorf(kerr.GroupMaxSizeReached, "group %q has the %d members that group.consumer.max.size allows", g.id, size)
	}
	return nil
}

// getOrAddMember returns the member that joins: a static one under its new id, one that is known, or a new one.
func (g *group) getOrAddMember(client Client, id string, instanceID *string, reason string) *member {
	if m := g.statics[text(instanceID)]; m != nil && instanceID != nil {
		g.replace(m, id, client)
		m.epoch, m.previousEpoch = joinEpoch, joinEpoch
		return m
	}
	m := g.byID[id]
	if m == nil {
		m = &member{id: id, instanceID: instanceID, consumerMember: consumerMember{previousEpoch: -1}}
		m.setClient(client)
		g.add(m, reason)
	} else if instanceID != nil {
		if m.instanceID != nil {
			delete(g.statics, *m.instanceID)
		}
		m.instanceID, g.statics[*instanceID] = instanceID, m
	}
	return m
}

func (g *group) leaveConsumer(h heartbeat) (*kmsg.ConsumerGroupHeartbeatResponse, *wire.Error) {
	m, err := g.identify(h.client, h.MemberID, h.InstanceID)
	if err != nil {
		return nil, err
	}
	if h.MemberEpoch == leaveEpoch {
		g.removeAndRebalance(m, CauseMemberLeft)
	} else {
		g.staticMemberLeave(m)
	}
	return &kmsg.ConsumerGroupHeartbeatResponse{MemberID: new(h.MemberID), MemberEpoch: h.MemberEpoch}, nil
}

// staticMemberLeave keeps a stopped static member's partitions for its restart, until its
// session ends (GroupMetadataManager.consumerGroupStaticMemberGroupLeave).
func (g *group) staticMemberLeave(m *member) {
	g.release(m, m.revoking)
	g.await(m, awaitNothing)
	m.epoch, m.conn = staticLeaveEpoch, 0
	for _, p := range m.assigned {
		g.owners[p] = ownership{m, 0}
	}
	g.markMember(m)
	g.emit(Event{Kind: MemberAway, Member: m.identity()})
}
