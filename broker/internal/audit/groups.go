package audit

import (
	"fmt"
	"slices"

	"github.com/kafsim/kafsim/coordinator/group"
)

// loopOverruns is how many overruns by one client make a loop.
const loopOverruns = 3

// groupState is what is remembered about one group, until it is deleted.
type groupState struct {
	overruns []Client
	// leavers are the connections of members that left, with no reason, after more than a poll interval.
	leavers []int64
	// disagreeing are the ids of the two members behind the latest shared-group-id report.
	disagreeing [2]string
	ownerships  map[group.TopicPartition]ownership
}

// GroupEvent checks an event of the group coordinator.
func (a *Auditor) GroupEvent(e group.Event) {
	about := Subject{Client: clientOf(e.Member), Group: e.Group, Partition: NoPartition}
	switch e.Kind {
	case group.OffsetRewound:
		if g := a.groups[e.Group]; g != nil && e.Member.MemberID == "" {
			delete(g.ownerships, e.Partitions[0]) // an administrator wants the records read again
		}
		a.checkRewind(about, e)
	case group.InstanceClash:
		a.checkClash(about, e)
	case group.MemberLeft, group.MemberJoined:
		a.checkOverrun(about, e)
	case group.PartitionsReleased:
		a.released(e)
	case group.PartitionsAssigned:
		a.assigned(e)
	case group.MemberReplaced:
		a.released(e)
		a.assigned(e)
	case group.RebalanceCompleted:
		seats := a.cluster.Seats(e.Group)
		a.checkIdle(e.Group, seats)
		a.checkSubscriptions(e.Group, seats)
	case group.GroupDeleted:
		delete(a.groups, e.Group)
	}
}

func (a *Auditor) group(id string) *groupState {
	g := a.groups[id]
	if g == nil {
		g = &groupState{ownerships: map[group.TopicPartition]ownership{}}
		a.groups[id] = g
	}
	return g
}

func (a *Auditor) checkRewind(s Subject, e group.Event) {
	if e.Member.MemberID == "" || e.Other.MemberID == "" || e.Member.MemberID == e.Other.MemberID {
		return
	}
	s.Rule, s.Topic, s.Partition = commitNotOwner, e.Partitions[0].Topic, e.Partitions[0].Partition
	a.report(s, func() Evidence {
		return Evidence{
			Message: fmt.Sprintf("%s moved group %q's offset for %s-%d back from %d to %d, while %s owned that partition.",
				s.Client, e.Group, s.Topic, s.Partition, e.From, e.To, clientOf(e.Other).describeAfter(s.Client)),
			Fix:     "Drop a partition's pending offsets in the rebalance listener when it is revoked or lost, or set enable.auto.commit=true.",
			Offsets: []int64{e.From, e.To},
		}
	})
}

func (a *Auditor) checkClash(s Subject, e group.Event) {
	if !e.BothLive {
		return
	}
	s.Rule = duplicateInstanceID
	a.report(s, func() Evidence {
		return Evidence{
			Message: fmt.Sprintf("%s and %s both run in group %q as instance %q, and the first was shut out.", s.Client, clientOf(e.Other).describeAfter(s.Client), e.Group, e.Other.InstanceID),
			Fix:     "Give each consumer its own group.instance.id.",
		}
	})
}

// overrun says how a member's joining or leaving shows that it polled too late, or returns "".
// Many clients give no reason for leaving. One that was closed does not come back, and one that polled late does.
func (g *groupState) overrun(e group.Event) string {
	switch {
	case e.Conn == 0 && e.Cause != group.CausePollTimeout:
		// A coordinator has loaded the member and not heard from it. It may have left, or belong to a saved state.
	case e.Kind == group.MemberJoined:
		if i := slices.Index(g.leavers, e.Conn); i >= 0 {
			g.leavers = slices.Delete(g.leavers, i, i+1)
			return "without saying why, as a client does that polls too late"
		}
	case e.Cause == group.CausePollTimeout || e.Cause == group.CauseRebalanceTimeout:
		return fmt.Sprintf("for polling too late (%s)", e.Cause)
	case e.Cause == group.CauseMemberLeft && e.Reason == "" && e.OutlastedPoll:
		g.leavers = bounded(g.leavers, e.Conn)
	}
	return ""
}

func (a *Auditor) checkOverrun(s Subject, e group.Event) {
	g := a.group(e.Group)
	how := g.overrun(e)
	if how == "" {
		return
	}
	g.overruns = bounded(g.overruns, s.Client)
	times := 0
	for _, client := range g.overruns {
		if client == s.Client {
			times++
		}
	}
	if times >= loopOverruns {
		s.Rule = rebalanceLoop
		a.report(s, func() Evidence {
			return Evidence{
				Message: fmt.Sprintf("%s has dropped out of group %q %d times %s, and rejoins in between. Each time the group rebalances.", s.Client, e.Group, times, how),
				Fix:     "Lower max.poll.records or raise max.poll.interval.ms, so that the work between two polls fits.",
			}
		})
	}
}

func (a *Auditor) checkIdle(id string, seats []group.Seat) {
	if !slices.ContainsFunc(seats, func(s group.Seat) bool { return s.Owns == 0 }) {
		return
	}
	owned, partitions := 0, 0
	sizes := map[string]int{}
	for _, seat := range seats {
		owned += seat.Owns
		for _, name := range seat.Topics {
			if t := a.cluster.Topic(name); t != nil && sizes[name] == 0 {
				sizes[name] = len(t.Partitions)
				partitions += len(t.Partitions)
			}
		}
	}
	if owned < partitions {
		return // some are not assigned yet
	}
	for _, seat := range seats {
		i := slices.IndexFunc(seat.Topics, func(name string) bool { return sizes[name] > 0 })
		if seat.Owns == 0 && i >= 0 {
			a.report(Subject{Rule: idleConsumer, Client: clientOf(seat.Identity), Group: id, Topic: seat.Topics[i], Partition: NoPartition}, func() Evidence {
				return Evidence{
					Message: fmt.Sprintf("%s has no partition in group %q, where %d members share %d.", clientOf(seat.Identity), id, len(seats), partitions),
					Fix:     "Add partitions or run fewer consumers. With several topics, a sticky partition.assignment.strategy spreads them better than range.",
				}
			})
		}
	}
}

func (a *Auditor) checkSubscriptions(id string, seats []group.Seat) {
	seats = slices.DeleteFunc(seats, func(s group.Seat) bool { return len(s.Topics) == 0 })
	if len(seats) < 2 {
		return
	}
	g, s := a.group(id), Subject{Rule: sharedGroupID, Group: id, Partition: NoPartition}
	present := func(member string) bool {
		return slices.ContainsFunc(seats, func(s group.Seat) bool { return s.MemberID == member })
	}
	reported := present(g.disagreeing[0]) && present(g.disagreeing[1])
	first := seats[0]
	i := slices.IndexFunc(seats, func(s group.Seat) bool { return !slices.Equal(s.Topics, first.Topics) })
	switch {
	case i < 0 && reported:
		// The same members now agree: they had only seen a new topic or setting at different times.
		a.withdraw(s)
		g.disagreeing = [2]string{}
	case i >= 0 && !reported:
		other := seats[i]
		g.disagreeing = [2]string{first.MemberID, other.MemberID}
		a.report(s, func() Evidence {
			return Evidence{
				Message: fmt.Sprintf("In group %q, %s subscribes to %s and %s to %s. Either one's restart rebalances the other.",
					id, clientOf(first.Identity), someOf(first.Topics), clientOf(other.Identity).describeAfter(clientOf(first.Identity)), someOf(other.Topics)),
				Fix: "Give each application its own group.id.",
			}
		})
	}
}

func someOf(topics []string) string {
	const most = 5
	if len(topics) > most {
		return fmt.Sprintf("%q and %d more", topics[:most], len(topics)-most)
	}
	return fmt.Sprintf("%q", topics)
}
