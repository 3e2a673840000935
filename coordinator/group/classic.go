package group

import (
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A classic rebalance has two barriers. In PreparingRebalance every member
// must send JoinGroup; in CompletingRebalance the leader must send SyncGroup.

type classicGroup struct {
	phase        State
	protocolType string // empty until a member has joined
	protocol     string
	leader       *member
	pending      map[string]*member // ids given out with MEMBER_ID_REQUIRED
	emptySince   time.Time
	// readable is whether subscribed could be parsed from the members' metadata.
	readable bool
	// stranded is set when a static member's restart may have left partitions of this generation with no owner.
	stranded bool

	barrier timer
	// gathering is set during an empty group's initial delay, and newcomer when a member arrives in it.
	gathering, newcomer bool
}

type classicMember struct {
	protocols  []kmsg.JoinGroupRequestProtocol
	assignment []byte
	joinReply  func(*kmsg.JoinGroupResponse)
	syncReply  func(*kmsg.SyncGroupResponse)
	// fresh is set until the member has been in a generation.
	fresh bool
	// yielding is set when a cooperative member was told to give up partitions, and so will rejoin.
	yielding bool
	// listed is the client that DescribeGroups shows: Kafka keeps a static member's first.
	listed Identity
}

const (
	// freshMemberTimeout is how long a new member may wait for its first generation.
	freshMemberTimeout = 5 * time.Minute
	// minJoinRetry keeps a tiny rebalance timeout from spinning while no member has rejoined.
	minJoinRetry = time.Second
)

func (m *member) joining() bool { return m.classic != nil && m.classic.joinReply != nil }

// heldAtBarrier reports whether the member is silent because the coordinator holds its request.
func (m *member) heldAtBarrier() bool {
	return m.classic != nil && !m.classic.fresh && (m.joining() || m.classic.syncReply != nil)
}

func (m *member) answerJoin(resp *kmsg.JoinGroupResponse) {
	if m.joining() {
		reply := m.classic.joinReply
		m.classic.joinReply = nil
		reply(resp)
	}
}

func (m *member) answerSync(resp *kmsg.SyncGroupResponse) bool {
	if m.classic == nil || m.classic.syncReply == nil {
		return false
	}
	reply := m.classic.syncReply
	m.classic.syncReply = nil
	reply(resp)
	return true
}

func (m *member) metadata(protocol string) ([]byte, bool) {
	for _, p := range m.classic.protocols {
		if p.Name == protocol {
			return p.Metadata, true
		}
	}
	return nil, false
}

func (g *group) pendingMembers() []*member {
	var members []*member
	for _, id := range slices.Sorted(maps.Keys(g.pending)) {
		members = append(members, g.pending[id])
	}
	return members
}

func (g *group) dropPending(m *member) {
	g.c.timers.stop(&m.session)
	delete(g.pending, m.id)
	g.c.members--
}

// supportedByAll reports whether every classic member offers the protocol.
func (g *group) supportedByAll(protocol string) bool {
	return !slices.ContainsFunc(g.members, func(m *member) bool {
		if m.classic == nil {
			return false
		}
		_, ok := m.metadata(protocol)
		return !ok
	})
}

func (g *group) sharesProtocol(protocols []kmsg.JoinGroupRequestProtocol) bool {
	return slices.ContainsFunc(protocols, func(p kmsg.JoinGroupRequestProtocol) bool { return g.supportedByAll(p.Name) })
}

// selectProtocol lets each member vote for its first protocol that all support.
func (g *group) selectProtocol() string {
	candidates := map[string]bool{}
	for _, p := range g.members[0].classic.protocols {
		candidates[p.Name] = g.supportedByAll(p.Name)
	}
	votes := map[string]int{}
	for _, m := range g.members {
		first := slices.IndexFunc(m.classic.protocols, func(p kmsg.JoinGroupRequestProtocol) bool { return candidates[p.Name] })
		votes[m.classic.protocols[first].Name]++
	}
	return mostVoted(votes)
}

func (g *group) longestRebalanceTimeout() time.Duration {
	var longest time.Duration
	for _, m := range g.members {
		longest = max(longest, m.rebalanceTimeout)
	}
	return longest
}

// rebalanceClassic starts a rebalance, or moves on the one that is gathering members.
func (g *group) rebalanceClassic(why trigger) {
	if g.phase == statePreparingRebalance {
		if !g.gathering {
			g.completeJoinIfAllJoined()
		}
		return
	}
	previous := g.phase
	g.phase = statePreparingRebalance
	g.startRebalance(why)
	for _, m := range g.members {
		if previous == stateCompletingRebalance {
			m.classic.assignment = nil
			if m.answerSync(syncError(kerr.RebalanceInProgress)) {
				g.renewSession(m)
			}
		}
		if !m.joining() {
			g.await(m, owesRejoin)
		}
	}
	if previous == stateEmpty {
		delay := millis(g.c.cluster.Settings().GroupInitialRebalanceDelayMs)
		g.gather(delay, g.longestRebalanceTimeout()-delay)
		return
	}
	g.setJoinDeadline(g.longestRebalanceTimeout())
	g.completeJoinIfAllJoined()
}

// gather holds an empty group's first rebalance open, again and again while newcomers arrive.
func (g *group) gather(delay, remaining time.Duration) {
	if delay == 0 {
		g.completeJoin()
		return
	}
	g.gathering, g.newcomer = true, false
	g.c.timers.set(&g.barrier, g.c.now.Add(delay), func() {
		if g.newcomer && remaining > 0 {
			g.gather(min(millis(g.c.cluster.Settings().GroupInitialRebalanceDelayMs), remaining), remaining-delay)
		} else {
			g.completeJoin()
		}
	})
}

func (g *group) setJoinDeadline(timeout time.Duration) {
	g.c.timers.set(&g.barrier, g.deadline(timeout, g.members...), g.completeJoin)
}

func (g *group) completeJoinIfAllJoined() {
	absent := func(m *member) bool { return !m.joining() }
	if g.phase == statePreparingRebalance && len(g.pending) == 0 && !slices.ContainsFunc(g.members, absent) {
		g.completeJoin()
	}
}

// completeJoin starts the next generation without the dynamic members that have not rejoined.
func (g *group) completeJoin() {
	g.c.timers.stop(&g.barrier)
	g.gathering, g.stranded = false, false
	for _, m := range slices.Clone(g.members) {
		if !m.joining() && m.instanceID == nil {
			g.remove(m, CauseRebalanceTimeout, "")
		}
	}
	if len(g.members) == 0 {
		g.epoch++
		g.phase, g.protocol, g.emptySince = stateEmpty, "", g.c.now.Time
		g.readSubscriptions()
		g.completeRebalance()
		return
	}
	if g.leader == nil || !g.leader.joining() {
		first := slices.IndexFunc(g.members, (*member).joining)
		if first < 0 {
			g.setJoinDeadline(max(g.longestRebalanceTimeout(), minJoinRetry))
			return
		}
		g.leader = g.members[first]
	}
	g.epoch++
	g.phase, g.protocol = stateCompletingRebalance, g.selectProtocol()
	g.readSubscriptions()
	for _, m := range g.members {
		m.classic.fresh = false
		m.answerJoin(g.generationFor(m))
		g.renewSession(m)
		g.await(m, owesSync)
	}
	g.setSyncDeadline()
}

// generationFor tells a member of the current generation. Only the leader learns of the others.
func (g *group) generationFor(m *member) *kmsg.JoinGroupResponse {
	resp := &kmsg.JoinGroupResponse{
		Generation: g.epoch, ProtocolType: new(g.protocolType), Protocol: new(g.protocol),
		LeaderID: g.leader.id, MemberID: m.id,
	}
	if m == g.leader {
		for _, other := range g.members {
			metadata, _ := other.metadata(g.protocol)
			resp.Members = append(resp.Members, kmsg.JoinGroupResponseMember{
				MemberID: other.id, InstanceID: other.instanceID, ProtocolMetadata: metadata,
			})
		}
	}
	return resp
}

func isUnsynced(m *member) bool { return m.owes == owesSync }

func (g *group) setSyncDeadline() {
	g.c.timers.set(&g.barrier, g.deadline(g.longestRebalanceTimeout(), g.members...), func() {
		var late []trigger
		for _, m := range slices.Clone(g.members) {
			if isUnsynced(m) {
				late = append(late, g.remove(m, CauseRebalanceTimeout, ""))
			}
		}
		if len(late) > 0 {
			g.rebalanceClassic(late[0])
		}
	})
}
