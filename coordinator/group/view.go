package group

import (
	"fmt"
	"maps"
	"slices"
)

// View is a group of either type at one instant. Its slices may be shared and must not be changed.
type View struct {
	ID           string
	Type         Type
	State        State
	ProtocolType string
	// Assignor is a classic group's protocol, or a KIP-848 group's assignor.
	Assignor string
	Epoch    int32
	// Partition is the group's partition of __consumer_offsets.
	Partition int32
	Members   []MemberView
	// Topics are those that members subscribe to.
	Topics  []string
	Offsets []OffsetView
	// Waiting says what stands between the group and rest. It is empty when nothing does.
	Waiting []string
}

// MemberView is one member of a View.
type MemberView struct {
	Identity
	// Protocol is what the member speaks, which during a migration need not be the group's type.
	Protocol Type
	Epoch    int32
	Leader   bool
	// Away is set for a stopped static member whose partitions are kept for it.
	Away   bool
	Topics []string
	Regex  string
	// Owned includes Revoking.
	Owned, Revoking, Target []TopicPartition
	Owes                    Debt
}

// OffsetView is one committed offset of a View.
type OffsetView struct {
	TopicPartition
	Offset   int64
	Metadata string
}

// IDs returns the groups' ids in order.
func (c *Coordinator) IDs() []string { return slices.Sorted(maps.Keys(c.groups)) }

// Committed returns a group's latest offset for a partition, replicated or not.
func (c *Coordinator) Committed(group string, tp TopicPartition) (int64, bool) {
	if g := c.groups[group]; g != nil {
		if found := g.shard.offsets[group].get(tp); found != nil {
			return found.offset, true
		}
	}
	return 0, false
}

// View returns a group with the offsets that lie below the high watermark of its partition.
func (c *Coordinator) View(id string, highWatermark int64) (View, bool) {
	g := c.groups[id]
	if g == nil {
		return View{}, false
	}
	v := View{
		ID: id, Type: g.kind, State: g.state(), ProtocolType: g.listedProtocolType(), Assignor: g.protocol,
		Epoch: g.epoch, Partition: g.shard.partition, Topics: g.subscribed, Waiting: g.waiting(),
	}
	if g.kind == typeConsumer {
		v.Assignor = g.assignorName()
	}
	for _, m := range g.members {
		v.Members = append(v.Members, g.viewMember(m))
	}
	table := g.shard.replicated(id, highWatermark)
	for _, tp := range slices.SortedFunc(maps.Keys(table), compareNamed) {
		o := table[tp]
		v.Offsets = append(v.Offsets, OffsetView{tp, o.offset, o.metadata})
	}
	return v, true
}

func (g *group) viewMember(m *member) MemberView {
	v := MemberView{
		Identity: m.identity(), Protocol: typeConsumer, Epoch: g.generationOf(m), Leader: m == g.leader, Away: m.epoch == awayEpoch,
		Owned: m.owned().named(), Revoking: m.revoking.named(), Target: m.target.named(), Owes: m.owes,
	}
	if m.classic != nil {
		v.Protocol = typeClassic
	}
	if m.subscription != nil {
		v.Topics, v.Regex = m.subscription.names, m.subscription.regex
	} else if g.protocolType == consumerProtocolType {
		v.Topics, _ = subscribedTopics(m.classic.protocols[0].Metadata)
	}
	return v
}

func (g *group) waiting() []string {
	var waits []string
	if g.shard.unloaded {
		waits = append(waits, fmt.Sprintf("a leader for partition %d of __consumer_offsets", g.shard.partition))
	}
	if g.gathering {
		waits = append(waits, "the end of group.initial.rebalance.delay.ms")
	}
	if g.kind == typeConsumer && len(g.members) > 0 && g.targetOutdated() {
		waits = append(waits, "a heartbeat at which to compute the new assignment")
	}
	for _, m := range g.everyone() {
		if task := g.taskOf(m); task != "" {
			waits = append(waits, fmt.Sprintf("member %q (client %q) to %s", m.id, m.clientID, task))
		}
	}
	if len(waits) == 0 && g.kind == typeConsumer {
		// An upgrade by a static member's restart raises no epoch, so no assignor mends what it inherits.
		if count := g.countUnowned(); count > 0 {
			waits = append(waits, fmt.Sprintf("a rebalance, since its upgrade from the classic protocol left %d partitions with no owner", count))
		}
	}
	return waits
}

func (g *group) countUnowned() (count int) {
	for _, s := range g.shapes {
		for index := range s.partitions {
			if g.unowned(partition{s.topic, index}) {
				count++
			}
		}
	}
	return count
}

func (g *group) targetOutdated() bool {
	return g.epoch > g.targetEpoch || g.patternsOutdated() || !slices.Equal(g.shapes, g.c.topics.shapes(g.subscribed))
}

// taskOf says what a member has yet to do, if anything.
func (g *group) taskOf(m *member) string {
	switch {
	case g.pending[m.id] == m:
		return "join with the id it was given"
	case m.epoch == awayEpoch:
		return "restart, or reach the end of its session"
	case len(m.revoking) > 0:
		return fmt.Sprintf("revoke %d of its partitions", len(m.revoking))
	case m.owes != owesNothing:
		return string(m.owes)
	case m.classic != nil && m.classic.yielding:
		return "revoke partitions and rejoin"
	case g.kind == typeConsumer && g.unreconciled(m):
		return "heartbeat and take its new assignment"
	}
	return ""
}
