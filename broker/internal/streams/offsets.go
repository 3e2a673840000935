package streams

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kafsim/kafsim/broker/internal/sorting"
	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/wire"
)

// These methods make a group a group.Tenant. Their rules are those of Kafka's StreamsGroup.

func (g *streamsGroup) Type() group.Type { return Type }

func (g *streamsGroup) Empty() bool { return len(g.members) == 0 }

func (g *streamsGroup) MemberEpoch(memberID string) (epoch int32, found bool) {
	return g.assignmentOf(memberID).epoch, g.members[memberID] != nil
}

// Owner returns the member whose active task reads a partition, and the epoch at which it got that task.
func (g *streamsGroup) Owner(tp group.TopicPartition) (owner group.Identity, since int32) {
	if !g.Reads(tp.Topic) {
		return owner, 0
	}
	wanted := heldTask{task: task{g.topology.readers[tp.Topic], tp.Partition}, role: active}
	for _, h := range g.holders[wanted.task] {
		if m := g.members[h.memberID]; m != nil && h.role == active {
			a := g.assignmentOf(h.memberID)
			held, found := a.tasks.find(wanted)
			if !found {
				held, _ = a.revoking.find(wanted)
			}
			return m.identity(h.memberID), held.since
		}
	}
	return owner, 0
}

func (g *streamsGroup) Reads(topic string) bool {
	if g.Empty() || g.topology == nil {
		return false
	}
	_, found := g.topology.readers[topic]
	return found
}

func (g *streamsGroup) Committed(now wire.Now, memberID string) {
	if s := g.sessions[memberID]; s != nil {
		s.lastCommit = now.Time
	}
}

// Tombstones keeps the order on which Kafka's loader relies.
func (g *streamsGroup) Tombstones() (records []group.Record) {
	order := []int16{assignmentRecord, targetRecord, targetEpochRecord, memberRecord, metadataRecord, topologyRecord}
	keys := slices.AppendSeq([]key{{recordType: targetEpochRecord}}, maps.Keys(g.stored))
	sorting.Sort(keys, func(a, b key) int {
		return cmp.Or(cmp.Compare(slices.Index(order, a.recordType), slices.Index(order, b.recordType)), cmp.Compare(a.memberID, b.memberID))
	})
	for _, k := range slices.Compact(keys) {
		records = append(records, group.Record{Key: k.encode(g.id)})
	}
	return records
}

// Vacate returns the tombstones by which an empty group makes way for a classic group, or nil if there is no such group. Its offsets stay.
func (c *Coordinator) Vacate(id string) []group.Record {
	if g := c.find(id); g != nil && g.Empty() {
		return g.Tombstones()
	}
	return nil
}
