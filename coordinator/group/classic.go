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
	// mayHaveUnowned is set when a static member's restart may have left partitions of this generation with no owner.
	mayHaveUnowned bool

	barrier timer
	// inInitialDelay is set during an empty group's initial delay, and newMemberAdded when a member arrives in it.
	inInitialDelay, newMemberAdded bool
}

type classicMember struct {
	protocols  []kmsg.JoinGroupRequestProtocol
	assignment []byte
	joinReply  func(*kmsg.JoinGroupResponse)
	syncReply  func(*kmsg.SyncGroupResponse)
	// isNew is set until the member has been in a generation.
	isNew bool
	// willRejoin is set when a cooperative member was told to give up partitions, and so will rejoin.
	willRejoin bool
	// listed is the client that DescribeGroups shows: Kafka keeps a static member's first.
	listed Identity
}

const (
	// newMemberJoinTimeout is how long a new member may wait for its first generation.
	newMemberJoinTimeout = 5 * time.Minute
	// minJoinRetry keeps a tiny rebalance timeout from spinning while no member has rejoined.
	minJoinRetry = time.Second
)

func (m *member) joining() bool { return m.classic != nil && m.classic.joinReply != nil }

// waitsAtBarrier reports whether the member is silent because the coordinator holds its request.
func (m *member) waitsAtBarrier() bool {
	return m.classic != nil && !m.classic.isNew && (m.joining() || m.classic.syncReply != nil)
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

// selectProtocol lets each member vote for its first protocol that all support (ClassicGroup.selectProtocol).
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

// rebalanceClassic starts a rebalance, or completes the running one if all members have joined.
func (g *group) rebalanceClassic(why trigger) {
	if g.phase == statePreparingRebalance {
		if !g.inInitialDelay {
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
			g.await(m, awaitRejoin)
		}
	}
	if previous == stateEmpty && g.c.options.FirstRebalance != nil {
		g.extendFirstRebalance(g.c.now.Time)
		return
	}
	if previous == stateEmpty {
		delay := millis(g.c.cluster.Settings().GroupInitialRebalanceDelayMs)
		g.delayInitialRebalance(delay, g.longestRebalanceTimeout()-delay)
		return
	}
	g.setJoinDeadline(g.longestRebalanceTimeout())
	g.completeJoinIfAllJoined()
}

// delayInitialRebalance waits group.initial.rebalance.delay.ms, and again for as long as members
// arrive (GroupMetadataManager.tryCompleteInitialRebalanceElseSchedule).
func (g *group) delayInitialRebalance(delay, remaining time.Duration) {
	if delay == 0 {
		g.completeJoin()
		return
	}
	g.inInitialDelay, g.newMemberAdded = true, false
	g.c.timers.set(&g.barrier, g.c.now.Add(delay), func() {
		if g.newMemberAdded && remaining > 0 {
			g.delayInitialRebalance(min(millis(g.c.cluster.Settings().GroupInitialRebalanceDelayMs), remaining), remaining-delay)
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

// completeJoin starts the next generation without the dynamic members that have not
// rejoined (GroupMetadataManager.completeClassicGroupJoin).
func (g *group) completeJoin() {
	g.c.timers.stop(&g.barrier)
	g.inInitialDelay, g.mayHaveUnowned = false, false
	for _, m := range slices.Clone(g.members) {
		if !m.joining() && m.instanceID == nil {
			g.remove(m, CauseRebalanceTimeout, "")
		}
	}
	if len(g.members) == 0 {
		g.epoch++
		g.phase, g.protocol, g.emptySince = stateEmpty, "", g.c.now.Time
		g.readSubscriptions()
		g.writeClassic(currentAssignment)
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
		m.classic.isNew = false
		m.answerJoin(g.generationFor(m))
		g.renewSession(m)
		g.await(m, awaitSync)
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

func isUnsynced(m *member) bool { return m.awaited == awaitSync }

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
