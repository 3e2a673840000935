package group

import (
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
)

// committers holds the groups that have committed since their last tombstone. Such a group exists
// even if its offsets have since been deleted or aborted (OffsetMetadataManager.replay).
type committers map[string]bool

func (c committers) replay(batch Batch) {
	for _, record := range batch.Records {
		// Every kind of record has its group first in the key.
		key := kbin.Reader{Src: record.Key}
		key.Int16()
		switch id, isOffset := key.String(), recordType(record) == offsetRecord; {
		case !key.Ok() || batch.Marker != NoMarker:
		case isOffset && record.Value != nil:
			c[id] = true
		case !isOffset && record.Value == nil:
			delete(c, id)
		}
	}
}

// restoreGroups replaces every group of a shard with what its log holds.
func (c *Coordinator) restoreGroups(s *shard, committed committers) {
	ids := slices.AppendSeq(slices.Collect(maps.Keys(s.groups)), maps.Keys(committed))
	ids = slices.AppendSeq(slices.AppendSeq(ids, maps.Keys(s.metadata)), maps.Keys(s.offsets))
	for _, id := range sortedSet(ids) {
		if c.cluster.OffsetsPartition(id) == s.partition {
			c.restoreGroup(s, id, committed[id], CauseCoordinatorMoved)
		}
	}
}

// restoreGroup replaces a suspended or missing group with what the log holds.
func (c *Coordinator) restoreGroup(s *shard, id string, hasCommitted bool, cause Cause) {
	g, old := c.decodeGroup(id, s.metadata[id]), c.groups[id]
	exists := s.metadata[id] != nil || (hasCommitted || s.offsets[id] != nil) && !c.heldByOtherKind(id)
	if old != nil {
		g.reportChangesFrom(old, cause)
	} else {
		g.reportChangesFrom(c.newGroup(id), cause)
	}
	if !exists {
		if old != nil {
			old.delete()
		}
		return
	}
	c.groups[id], s.groups[id] = g, g
	for _, m := range g.members {
		g.renewSession(m)
		if len(m.revoking) > 0 && m.classic != nil {
			g.startRebalanceTimeout(m, awaitRejoin)
		} else if len(m.revoking) > 0 {
			g.startRebalanceTimeout(m, awaitRevocation)
		}
	}
	g.completeIfSettled()
	g.dropOffsetsOfDeletedTopics()
	g.scheduleExpiryCheck()
}

// reportChangesFrom emits the events that lead from the group as it was to the restored one, and
// keeps what kafsim observes of a group beside Kafka's state: nothing that decides a reply.
func (g *group) reportChangesFrom(old *group, cause Cause) {
	g.rebalance = old.rebalance
	if g.kind == typeClassic && old.kind == typeClassic && g.epoch == old.epoch && len(old.members) > 0 {
		g.topicSizes, g.mayHaveUnowned = old.topicSizes, old.mayHaveUnowned
	}
	for _, before := range slices.Clone(old.members) {
		m := g.byID[before.id]
		if m == nil {
			old.remove(before, cause, "")
			continue
		}
		m.conn, m.joined, m.lastCommit = before.conn, before.joined, before.lastCommit
		before.lastCommit = time.Time{} // the member did not choose to give these up
		old.await(before, awaitNothing)
		old.release(before, before.owned().without(m.owned()))
	}
	for _, m := range g.members {
		gained := m.owned()
		if before := old.byID[m.id]; before != nil {
			gained = gained.without(before.owned())
		} else {
			g.reportJoin(m, "")
		}
		if len(gained) > 0 {
			g.emit(Event{Kind: PartitionsAssigned, Member: m.identity(), Partitions: gained.named()})
		}
	}
}
