package streams

import (
	"cmp"
	"slices"
	"time"

	"github.com/kafsim/kafsim/broker/internal/sorting"
	"github.com/kafsim/kafsim/broker/internal/timers"
	"github.com/kafsim/kafsim/coordinator/group"
)

// CauseSettingsChanged starts a rebalance when the number of standby tasks changes, or what a member says of itself.
const CauseSettingsChanged group.Cause = "settings-changed"

const awaitRevocation group.Debt = "revocation"

// reports is what has been reported of a group, and what is to be. It outlives a change of coordinator.
type reports struct {
	sessions map[string]*session
	reported bool // the group itself

	rebalances       int
	rebalanceCause   group.Cause
	rebalanceStarted time.Time // zero unless one is running

	// These wait for the next Drain.
	dirty   bool
	touched []string // member ids
	trigger trigger
}

// trigger is why the group epoch has risen.
type trigger struct {
	cause  group.Cause
	member group.Identity
}

// session is a member's deadlines, and what kafsim observes of it.
type session struct {
	timeout, revocation timers.Timer
	conn                int64 // where it last spoke
	lastCommit          time.Time

	// The rest is the member as it was last reported.
	identity      group.Identity
	joined        time.Time
	pollInterval  time.Duration
	assignment    *assignment
	owned         []group.TopicPartition
	revokingSince time.Time
}

func (m *member) identity(id string) group.Identity {
	return group.Identity{MemberID: id, ClientID: m.clientID, Host: m.host}
}

func (g *streamsGroup) touch(memberIDs ...string) {
	if !g.dirty {
		g.dirty = true
		g.c.changed = append(g.c.changed, g)
	}
	g.touched = append(g.touched, memberIDs...)
}

func (g *streamsGroup) sessionOf(memberID string) *session {
	s := g.sessions[memberID]
	if s == nil {
		s = &session{}
		g.removeWhenDue(&s.timeout, memberID, group.CauseSessionTimeout)
		g.removeWhenDue(&s.revocation, memberID, group.CauseRebalanceTimeout)
		g.sessions[memberID] = s
		g.c.members++
	}
	return s
}

func (g *streamsGroup) emit(e group.Event) {
	e.At, e.Group, e.Type, e.Epoch, e.Rebalance = g.c.now.Time, g.id, Type, g.epoch, g.rebalances
	g.c.events = append(g.c.events, e)
}

// report emits the events that lead from what was last reported to the group as it is, and sets the members' deadlines.
func (g *streamsGroup) report() {
	slices.Sort(g.touched)
	var present []string
	for _, id := range slices.Compact(g.touched) {
		if g.members[id] != nil {
			present = append(present, id)
			g.reportMember(id)
		} else if g.sessions[id] != nil {
			g.reportDeparture(id)
		}
	}
	if why := g.trigger; why.cause != "" {
		g.rebalances++
		g.rebalanceCause, g.rebalanceStarted = why.cause, g.c.now.Time
		g.emit(group.Event{Kind: group.RebalanceStarted, Cause: why.cause, Member: why.member})
	}
	g.reportAssignments(present)
	if !g.rebalanceStarted.IsZero() {
		if state := g.groupState(); state == stateStable || state == stateEmpty {
			g.emit(group.Event{Kind: group.RebalanceCompleted, Cause: g.rebalanceCause, Took: g.c.now.Sub(g.rebalanceStarted)})
			g.rebalanceStarted = time.Time{}
		}
	}
	if len(g.stored) == 0 && g.reported {
		g.emit(group.Event{Kind: group.GroupDeleted})
	}
	g.reported, g.dirty, g.touched, g.trigger = true, false, nil, trigger{}
}

func (g *streamsGroup) reportMember(id string) {
	m, s := g.members[id], g.sessionOf(id)
	s.identity, s.pollInterval = m.identity(id), millis(m.rebalanceTimeoutMs)
	if s.joined.IsZero() {
		s.joined = g.c.now.Time
		g.emit(group.Event{Kind: group.MemberJoined, Member: s.identity, Conn: s.conn})
	}
	if !running(&s.timeout) && !g.shard.unavailable {
		g.renew(s)
	}
}

func (g *streamsGroup) reportDeparture(id string) {
	s, cause := g.sessions[id], cmp.Or(g.trigger.cause, group.CauseCoordinatorMoved)
	if cause != group.CauseMemberLeft {
		s.lastCommit = time.Time{}
	}
	g.endRevocation(s)
	g.reportRelease(s, s.owned)
	g.c.timers.Stop(&s.timeout)
	delete(g.sessions, id)
	g.c.members--
	g.emit(group.Event{Kind: group.MemberLeft, Member: s.identity, Cause: cause, Conn: s.conn, OutlastedPoll: g.c.now.Sub(s.joined) > s.pollInterval})
}

// reportAssignments has every release come before the gains, since a load may move a task between two members.
func (g *streamsGroup) reportAssignments(memberIDs []string) {
	var gains []group.Event
	for _, id := range memberIDs {
		s, a := g.sessions[id], g.assignmentOf(id)
		if s.assignment == a {
			continue
		}
		g.endRevocation(s)
		owned := g.inputPartitions(a.owned())
		g.reportRelease(s, without(s.owned, owned))
		if gained := without(owned, s.owned); len(gained) > 0 {
			gains = append(gains, group.Event{Kind: group.PartitionsAssigned, Member: s.identity, Partitions: gained})
		}
		s.assignment, s.owned = a, owned
		if a.phase == unrevoked {
			g.beginRevocation(s)
		}
	}
	for _, e := range gains {
		g.emit(e)
	}
}

func (g *streamsGroup) reportRelease(s *session, partitions []group.TopicPartition) {
	if len(partitions) > 0 {
		g.emit(group.Event{Kind: group.PartitionsReleased, Member: s.identity, Partitions: partitions, LastCommit: s.lastCommit})
	}
}

func (g *streamsGroup) beginRevocation(s *session) {
	s.revokingSince = g.c.now.Time
	if !g.shard.unavailable {
		g.c.timers.Set(&s.revocation, g.deadline(s, s.pollInterval))
	}
	g.emit(group.Event{Kind: group.WaitStarted, Member: s.identity, Debt: awaitRevocation, Partitions: g.inputPartitions(s.assignment.revoking)})
}

func (g *streamsGroup) endRevocation(s *session) {
	if !s.revokingSince.IsZero() {
		g.c.timers.Stop(&s.revocation)
		g.emit(group.Event{Kind: group.WaitEnded, Member: s.identity, Debt: awaitRevocation, Took: g.c.now.Sub(s.revokingSince)})
		s.revokingSince = time.Time{}
	}
}

func comparePartitions(a, b group.TopicPartition) int {
	return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
}

// without takes sorted lists.
func without(partitions, others []group.TopicPartition) (rest []group.TopicPartition) {
	for _, tp := range partitions {
		if _, found := slices.BinarySearchFunc(others, tp, comparePartitions); !found {
			rest = append(rest, tp)
		}
	}
	return rest
}

// inputPartitions returns, in order, the partitions that the active ones among some tasks read.
func (g *streamsGroup) inputPartitions(tasks taskSet) (partitions []group.TopicPartition) {
	if g.topology == nil {
		return nil
	}
	for run := range tasks.bySubtopology(active) {
		for _, topic := range g.topology.inputs[run[0].subtopology] {
			_, count := g.c.cluster.TopicSize(topic)
			for _, t := range run {
				if t.partition < count {
					partitions = append(partitions, group.TopicPartition{Topic: topic, Partition: t.partition})
				}
			}
		}
	}
	sorting.Sort(partitions, comparePartitions)
	return slices.Compact(partitions)
}
