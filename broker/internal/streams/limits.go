package streams

import (
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/wire"
)

// itemCost estimates the work for one group, topic or task.
const itemCost = time.Microsecond

// limits are kafsim's own. Package group counts streams groups towards its limit on groups.
type limits struct {
	members      int // in the cluster
	groupMembers int
	// These are for one topology.
	subtopologies   int
	entries         int // topics and copartition groups, counted each time that they are named
	inputPartitions int
}

var defaultLimits = limits{members: 100_000, groupMembers: 10_000, subtopologies: 1000, entries: 10_000, inputPartitions: 100_000}

// refuse also makes an event of the reason.
func (g *streamsGroup) refuse(kind *kerr.Error, format string, args ...any) *wire.Error {
	err := wire.Errorf(kind, format, args...)
	g.emit(group.Event{Kind: group.LimitReached, Cause: "limit", Reason: *err.Message()})
	return err
}

func (g *streamsGroup) checkMemberLimit() *wire.Error {
	if most := g.c.limits; len(g.members) >= most.groupMembers || g.c.members >= most.members {
		return g.refuse(kerr.GroupMaxSizeReached, "kafsim holds at most %d members in a streams group and %d in all", most.groupMembers, most.members)
	}
	return nil
}

func (g *streamsGroup) checkTopologyLimit(t *topology) *wire.Error {
	entries := 0
	for _, s := range t.subtopologies {
		entries += len(s.SourceTopics) + len(s.RepartitionSourceTopics) + len(s.RepartitionSinkTopics) + len(s.StateChangelogTopics) + len(s.CopartitionGroups)
	}
	if most := g.c.limits; len(t.subtopologies) > most.subtopologies || entries > most.entries {
		return g.refuse(kerr.PolicyViolation, "kafsim holds at most %d subtopologies in a topology, with %d topics and copartition groups in all", most.subtopologies, most.entries)
	}
	return nil
}

func (g *streamsGroup) checkTaskLimit(l *layout) *wire.Error {
	partitions := 0
	for id, inputs := range l.topology.inputs {
		partitions += len(inputs) * int(l.tasks[id])
	}
	if most := g.c.limits.inputPartitions; partitions > most {
		return g.refuse(kerr.PolicyViolation, "kafsim lets the tasks of a streams group read at most %d partitions, and these read %d", most, partitions)
	}
	return nil
}

// recordBytes estimates the memory of a record: its bytes, what they decode to, and what is kept beside it.
func recordBytes(k key, value []byte) int64 {
	if value == nil {
		return 0
	}
	fixed, times := 200, 1
	switch k.recordType {
	case metadataRecord:
		fixed = 3000
	case memberRecord:
		fixed, times = 1000, 8
	case targetRecord:
		times = 8
	case assignmentRecord, topologyRecord:
		times = 24
	}
	return int64(fixed + len(k.memberID) + times*len(value))
}

// Bytes estimates the memory of all groups. It calls between after each, and the coordinator may be used during that call.
func (c *Coordinator) Bytes(between func()) (bytes int64) {
	for _, g := range c.groups {
		bytes += g.bytes + int64(len(g.id))
		for _, s := range g.sessions {
			bytes += group.AssignedBytes(len(s.owned))
		}
		for _, r := range g.replaced {
			bytes += int64(len(r.before.value))
		}
		between()
	}
	return bytes
}
