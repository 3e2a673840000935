package sharegroup

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/kafsim/kafsim/broker/internal/sorting"
	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/wire"
)

// trigger is why a group's records were written.
type trigger struct {
	cause  group.Cause
	member group.Identity
	conn   int64
	// continues says that the new epoch only assigns the partitions that a running rebalance has initialized.
	continues bool
}

// rebalance is a group's latest rebalance.
type rebalance struct {
	number  int
	cause   group.Cause
	started time.Time
	running bool
}

// change is what one batch did to a group.
type change struct {
	group        *shareGroup
	epoch        int32 // from before
	joined, left *member
	targets      map[*member]Set // from before, of the members that got a new one
	deleted      bool
}

func compareGroups(a, b *shareGroup) int { return cmp.Compare(a.id, b.id) }
func compareMembers(a, b *member) int    { return cmp.Compare(a.id, b.id) }

// Events returns what has happened since the last call.
func (c *Coordinator) Events() []group.Event {
	events := c.events
	c.events = nil
	return events
}

func (c *Coordinator) emit(now wire.Now, g *shareGroup, e group.Event) {
	e.At, e.Group, e.Type, e.Epoch, e.Rebalance = now.Time, g.id, Type, g.epoch, g.rebalance.number
	c.events = append(c.events, e)
}

// announce follows a batch that has just been appended.
func (c *Coordinator) announce(now wire.Now, changed *change) {
	g, why := changed.group, c.why
	if changed.deleted {
		c.emit(now, g, group.Event{Kind: group.GroupDeleted})
		return
	}
	if m := changed.joined; m != nil {
		m.conn = why.conn
		c.renewSession(now, m)
		c.emit(now, g, group.Event{Kind: group.MemberJoined, Member: m.identity(), Conn: m.conn})
	}
	if m := changed.left; m != nil {
		c.emit(now, g, group.Event{Kind: group.MemberLeft, Member: m.identity(), Cause: why.cause, Conn: m.conn})
	}
	if g.epoch != changed.epoch && (!why.continues || !g.rebalance.running) {
		g.rebalance = rebalance{number: g.rebalance.number + 1, cause: why.cause, started: now.Time, running: true}
		c.emit(now, g, group.Event{Kind: group.RebalanceStarted, Cause: why.cause, Member: why.member})
	}
	c.announceMoves(now, changed)
	if g.rebalance.running && c.reconciled(g) {
		g.rebalance.running = false
		c.emit(now, g, group.Event{Kind: group.RebalanceCompleted, Cause: g.rebalance.cause, Took: now.Sub(g.rebalance.started)})
	}
}

// announceMoves tells of new targets. A member gives a partition up only if another takes its place, or none has it any more.
func (c *Coordinator) announceMoves(now wire.Now, changed *change) {
	if len(changed.targets) == 0 {
		return
	}
	g, members := changed.group, slices.SortedFunc(maps.Keys(changed.targets), compareMembers)
	var gained []Partition
	for _, m := range members {
		gained = append(gained, m.target.without(changed.targets[m])...)
	}
	taken, kept := NewSet(gained), g.targets()
	for _, m := range members {
		lost := changed.targets[m].where(func(p Partition) bool { return !m.target.has(p) && (taken.has(p) || !kept.has(p)) })
		if named := c.named(lost); len(named) > 0 {
			c.emit(now, g, group.Event{Kind: group.PartitionsReleased, Member: m.identity(), Partitions: named})
		}
	}
	for _, m := range members {
		if named := c.named(m.target.without(changed.targets[m])); len(named) > 0 {
			c.emit(now, g, group.Event{Kind: group.PartitionsAssigned, Member: m.identity(), Partitions: named})
		}
	}
}

// reconciled reports whether every member has its part of a target that lacks no partition.
func (c *Coordinator) reconciled(g *shareGroup) bool {
	for _, m := range g.members {
		if m.epoch != g.epoch {
			return false
		}
	}
	return len(g.members) == 0 || len(g.initializing) == 0 && !g.hasUnassigned(c.subscribedTopics(g.sortedMembers()))
}

// named leaves out the partitions of deleted topics.
func (c *Coordinator) named(s Set) (named []group.TopicPartition) {
	for id, indexes := range s.ByTopic() {
		if t, exists := c.cluster.TopicByID(id); exists {
			for _, index := range indexes {
				named = append(named, group.TopicPartition{Topic: t.Name, Partition: index})
			}
		}
	}
	sorting.SortStable(named, func(a, b group.TopicPartition) int { return cmp.Compare(a.Topic, b.Topic) })
	return named
}
