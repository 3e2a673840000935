package group

import (
	"bytes"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/wire"
)

// join is one JoinGroup request with its sender.
type join struct {
	*kmsg.JoinGroupRequest
	client Client
	reply  func(*kmsg.JoinGroupResponse)
}

func (j join) needsMemberID() bool { return j.Version >= 4 && j.MemberID == "" && j.InstanceID == nil }

func joinError(memberID string, kind *kerr.Error) *kmsg.JoinGroupResponse {
	return joinRefusal(memberID, wire.Err(kind))
}

func joinRefusal(memberID string, err *wire.Error) *kmsg.JoinGroupResponse {
	return &kmsg.JoinGroupResponse{ErrorCode: err.Code(), Generation: -1, MemberID: memberID}
}

// CheckJoin makes the checks that any broker makes, coordinator or not.
func (c *Coordinator) CheckJoin(req *kmsg.JoinGroupRequest) *wire.Error {
	settings := c.cluster.Settings()
	switch {
	case req.Group == "":
		return wire.Err(kerr.InvalidGroupID)
	case req.SessionTimeoutMillis < settings.GroupMinSessionTimeoutMs || req.SessionTimeoutMillis > settings.GroupMaxSessionTimeoutMs:
		return wire.Err(kerr.InvalidSessionTimeout)
	}
	return nil
}

// Join serves a JoinGroup that passed CheckJoin. It calls reply once,
// now or in a later call (GroupMetadataManager.classicGroupJoin).
func (c *Coordinator) Join(now wire.Now, client Client, req *kmsg.JoinGroupRequest, reply func(*kmsg.JoinGroupResponse)) {
	c.now = now
	j := join{req, client, reply}
	g := c.groups[req.Group]
	switch {
	case g != nil && g.kind == typeConsumer && len(g.members) > 0:
		g.replyToJoinAfterWrite(j, g.classicJoinToConsumerGroup(j))
		return
	case g == nil && c.heldByOtherKind(req.Group):
		reply(joinError("", kerr.InconsistentGroupProtocol))
		return
	case (g == nil || g.kind == typeConsumer) && req.MemberID != "":
		reply(joinError(req.MemberID, kerr.UnknownMemberID))
		return
	case g == nil:
		if err := c.checkGroupLimit(req.Group); err != nil {
			reply(joinRefusal("", err))
			return
		}
		g = c.createGroup(req.Group)
		g.writeClassic(currentAssignment)
	case g.kind == typeConsumer:
		g.resetType(typeClassic)
		g.epoch = 0
		g.writeClassic(currentAssignment)
	}
	g.joinClassic(j)
}

func (g *group) joinClassic(j join) {
	switch {
	case !g.admits(j.MemberID):
		g.removeOverMaxSize(j.MemberID)
		j.reply(joinError("", kerr.GroupMaxSizeReached))
	case !g.acceptsProtocols(j):
		j.reply(joinError(j.MemberID, kerr.InconsistentGroupProtocol))
	case j.MemberID == "":
		g.joinUnknown(j)
	case g.pending[j.MemberID] == nil:
		g.rejoin(j)
	case j.InstanceID != nil:
		j.reply(joinError("", kerr.UnknownServerError)) // pending ids are for dynamic members alone
	default:
		g.dropPending(g.pending[j.MemberID])
		g.addClassic(j, j.MemberID)
	}
}

// admits applies group.max.size. During a rebalance only those who have rejoined
// count (GroupMetadataManager.acceptJoiningMember).
func (g *group) admits(memberID string) bool {
	m, size := g.byID[memberID], int(g.c.cluster.Settings().GroupMaxSize)
	if g.phase != statePreparingRebalance || len(g.members) < size {
		return m != nil || len(g.members) < size
	}
	joined := 0
	for _, other := range g.members {
		if other.joining() {
			joined++
		}
	}
	return m != nil && m.joining() || joined < size
}

func (g *group) removeOverMaxSize(memberID string) {
	if m := g.pending[memberID]; m != nil {
		g.dropPending(m)
	} else if m := g.byID[memberID]; m != nil {
		g.remove(m, CauseEvicted, "")
	}
}

func (g *group) acceptsProtocols(j join) bool {
	if g.phase == stateEmpty {
		return j.ProtocolType != "" && len(j.Protocols) > 0
	}
	return j.ProtocolType == g.protocolType && g.sharesProtocol(j.Protocols)
}

func (g *group) joinUnknown(j join) {
	switch {
	case j.InstanceID != nil && g.statics[*j.InstanceID] != nil:
		g.restartStatic(j, g.statics[*j.InstanceID])
	case j.InstanceID != nil:
		g.addClassic(j, g.c.classicMemberID(*j.InstanceID))
	case !j.needsMemberID():
		g.addClassic(j, g.c.classicMemberID(j.client.ID))
	case g.checkPendingLimit() != nil:
		j.reply(joinError("", kerr.GroupMaxSizeReached))
	default:
		m := &member{id: g.c.classicMemberID(j.client.ID), sessionTimeout: millis(j.SessionTimeoutMillis)}
		m.setClient(j.client)
		if g.pending == nil {
			g.pending = map[string]*member{}
		}
		g.pending[m.id] = m
		g.c.members++
		g.renewSession(m)
		j.reply(joinError(m.id, kerr.MemberIDRequired))
	}
}

func (g *group) addClassic(j join, id string) {
	if err := g.c.checkMemberLimit(g.id, len(g.members)); err != nil {
		j.reply(joinRefusal("", err))
		return
	}
	m := &member{id: id, instanceID: j.InstanceID, classic: &classicMember{isNew: true}}
	m.setClient(j.client)
	m.classic.listed = m.identity()
	g.protocolType, g.newMemberAdded = j.ProtocolType, true
	if len(g.members) == 0 {
		g.leader = m
	}
	g.add(m, statedReason(j.Reason))
	g.awaitJoinBarrier(j, m)
	g.setSession(m, newMemberJoinTimeout)
	g.rebalanceClassic(trigger{CauseMemberJoined, m.identity(), statedReason(j.Reason)})
}

func (g *group) rejoin(j join) {
	m, err := g.identify(j.client, j.MemberID, j.InstanceID)
	if err != nil {
		j.reply(joinRefusal(j.MemberID, err))
		return
	}
	m.conn = j.client.Conn
	unchanged := slices.EqualFunc(m.classic.protocols, j.Protocols, func(a, b kmsg.JoinGroupRequestProtocol) bool {
		return a.Name == b.Name && bytes.Equal(a.Metadata, b.Metadata)
	})
	if unchanged && (g.phase == stateCompletingRebalance || g.phase == stateStable && m != g.leader) {
		m.classic.willRejoin = m.classic.willRejoin && isUnsynced(m) // it has yet to learn what to give up
		j.reply(g.generationFor(m))
		return
	}
	why := trigger{g.rejoinCause(j, m), m.identity(), statedReason(j.Reason)}
	g.awaitJoinBarrier(j, m)
	g.rebalanceClassic(why)
}

// rejoinCause says what is different since the member's last join.
func (g *group) rejoinCause(j join, m *member) Cause {
	if g.protocolType != consumerProtocolType {
		return CauseMemberRejoined
	}
	before, _ := parseSubscription(m.classic.protocols[0].Metadata)
	after, _ := parseSubscription(j.Protocols[0].Metadata)
	switch {
	case !slices.Equal(before.Topics, after.Topics):
		return CauseSubscriptionChanged
	case !m.classic.willRejoin && !slices.Equal(g.topicSizes, g.c.topics.topicSizes(g.subscribed)):
		return CausePartitionsChanged
	}
	return CauseMemberRejoined
}

// awaitJoinBarrier makes a member wait at the join barrier, with only the partitions that it still claims.
func (g *group) awaitJoinBarrier(j join, m *member) {
	m.answerJoin(joinError(m.id, kerr.RebalanceInProgress))
	m.answerSync(syncError(kerr.RebalanceInProgress))
	m.updateFromJoin(j)
	m.classic.joinReply, m.classic.willRejoin = j.reply, false
	g.await(m, awaitNothing)
	if len(m.assigned) > 0 {
		subscription, _ := parseSubscription(j.Protocols[0].Metadata)
		g.release(m, m.assigned.without(g.c.topics.claimed(subscription)))
	}
}

// updateFromJoin copies what a join says about its member. The request's bytes belong to its frame.
func (m *member) updateFromJoin(j join) {
	m.sessionTimeout, m.rebalanceTimeout = millis(j.SessionTimeoutMillis), millis(j.RebalanceTimeoutMillis)
	if j.Version == 0 {
		m.rebalanceTimeout = m.sessionTimeout
	}
	m.classic.protocols = make([]kmsg.JoinGroupRequestProtocol, len(j.Protocols))
	for i, p := range j.Protocols {
		m.classic.protocols[i] = kmsg.JoinGroupRequestProtocol{Name: p.Name, Metadata: bytes.Clone(p.Metadata)}
	}
}
