package group

import (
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
	Members  []MemberView
	// Topics are those that members subscribe to.
	Topics  []string
	Offsets []OffsetView
	// Waiting says what the group is waiting for. It is empty when the group has settled.
	Waiting []string
}

// MemberView is one member of a View.
type MemberView struct {
	Identity
	// Protocol is what the member uses, which during a migration need not be the group's type.
	Protocol Type
	Epoch    int32
	Leader   bool
	// Away is set for a stopped static member whose partitions are kept for it.
	Away   bool
	Topics []string
	Regex  string
	// Owned includes Revoking.
	Owned, Revoking []TopicPartition
	// These are set in a streams group. A task is named as Kafka Streams names it, such as 0_1.
	ProcessID                 string
	ActiveTasks, StandbyTasks []string
}

// OffsetView is one committed offset of a View.
type OffsetView struct {
	TopicPartition
	Offset   int64
	Metadata string
}

// IDs returns the groups' ids in order.
func (c *Coordinator) IDs() []string {
	ids := slices.AppendSeq(make([]string, 0, len(c.groups)), maps.Keys(c.groups))
	if len(ids) > manyGroups {
		c.pacer().Unlocked(func() { slices.Sort(ids) })
	} else {
		slices.Sort(ids)
	}
	return ids
}

// Has reports whether a group exists.
func (c *Coordinator) Has(id string) bool { return c.groups[id] != nil }

// Committed returns a group's latest offset for a partition, replicated or not.
func (c *Coordinator) Committed(group string, tp TopicPartition) (int64, bool) {
	if g := c.offsetsHolder(group); g != nil {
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
		Epoch: g.epoch, Topics: g.subscribed, Waiting: g.waiting(),
	}
	if g.kind == typeConsumer {
		v.Assignor = g.assignorName()
	}
	for _, m := range g.members {
		v.Members = append(v.Members, g.viewMember(m))
	}
	v.Offsets = c.Offsets(id, highWatermark)
	return v, true
}

// Offsets returns the offsets of a group or a tenant that lie below the high watermark of its partition.
func (c *Coordinator) Offsets(id string, highWatermark int64) (offsets []OffsetView) {
	if g := c.offsetsHolder(id); g != nil {
		table := g.shard.replicated(id, highWatermark)
		for _, tp := range slices.SortedFunc(maps.Keys(table), compareNamed) {
			offsets = append(offsets, OffsetView{tp, table[tp].offset, table[tp].metadata})
		}
	}
	return offsets
}

func (g *group) viewMember(m *member) MemberView {
	v := MemberView{
		Identity: m.identity(), Protocol: typeConsumer, Epoch: g.generationOf(m), Leader: m == g.leader, Away: m.epoch == staticLeaveEpoch,
		Owned: m.owned().named(), Revoking: m.revoking.named(),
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
