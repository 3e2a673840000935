package group

import (
	"bytes"
	"slices"
	"time"

	"github.com/kafsim/kafsim/wire"
)

// With LogMetadata, the rules change a group in memory and mark what they touched.
// DrainMetadata then compares that with the log and returns the difference as records.

// MetadataWrite is one change to a group's metadata, to be appended as one batch.
type MetadataWrite struct {
	Partition int32
	// Records is empty when a reply only has to wait for earlier writes.
	// A record with no key could not be encoded, and the write must be refused.
	Records []Record

	group *group
	// reverts says that the change must be undone if the log refuses it. Kafka
	// does so for KIP-848's state, and keeps a classic group as it is in memory.
	reverts bool
	done    []func(*wire.Error)
}

// unwritten is what has changed in a group since the last DrainMetadata.
type unwritten struct {
	marked  bool
	members []string // ids, also of members that are gone
	targets []string // ids of members whose target has changed
	regexes []string
	records []Record // of type classicRecord
	done    []func(*wire.Error)
}

// markChanged reports whether changes are written at all.
func (g *group) markChanged() bool {
	if g.c.options.LogMetadata && !g.unwritten.marked {
		g.unwritten.marked = true
		g.c.changed = append(g.c.changed, g)
	}
	return g.c.options.LogMetadata
}

func (g *group) markMember(m *member) {
	if g.kind == typeConsumer && g.markChanged() {
		g.unwritten.members = append(g.unwritten.members, m.id)
	}
}

// markTarget spares the encoding of a member's other records: each join changes many targets, and nothing else of those members.
func (g *group) markTarget(m *member) {
	if g.markChanged() {
		g.unwritten.targets = append(g.unwritten.targets, m.id)
	}
}

func (g *group) markPattern(p *pattern) {
	if g.markChanged() {
		g.unwritten.regexes = append(g.unwritten.regexes, p.text)
	}
}

// writeClassic writes a classic group as it is now. Kafka does so only between rebalances.
func (g *group) writeClassic(assignment func(*member) []byte) {
	if g.markChanged() {
		g.unwritten.records = append(g.unwritten.records, g.encodeClassic(assignment))
	}
}

func (g *group) writeClassicTombstone() {
	if g.markChanged() {
		g.unwritten.records = append(g.unwritten.records, classicTombstone(g.id))
	}
}

// afterWrite calls done when the group's changes so far are replicated, or have failed.
// Without LogMetadata that is at once.
func (g *group) afterWrite(done func(*wire.Error)) {
	if g.markChanged() {
		g.unwritten.done = append(g.unwritten.done, done)
	} else {
		done(nil)
	}
}

// active reports whether requests still reach this group, and not one that a load has put in its place.
func (g *group) active() bool { return g.c.groups[g.id] == g && !g.shard.unloaded }

// DrainMetadata returns the changes to group metadata since the last call. Append
// them before the writes of Drain, and report each to Refused or to Finished.
func (c *Coordinator) DrainMetadata() []*MetadataWrite {
	var writes []*MetadataWrite
	for _, g := range c.changed {
		w := &MetadataWrite{Partition: g.shard.partition, group: g, done: g.unwritten.done}
		if g.active() {
			stored := g.shard.metadata[g.id]
			w.Records, w.reverts = g.changedRecords(stored), g.kind == typeConsumer || stored.isConsumerGroup()
		}
		g.unwritten = unwritten{}
		if len(w.Records)+len(w.done) > 0 {
			writes = append(writes, w)
		}
	}
	c.changed = nil
	return writes
}

// Refused reports that a write was not appended.
func (c *Coordinator) Refused(now wire.Now, w *MetadataWrite, err *wire.Error) {
	c.now = now
	if g := w.group; w.reverts && g.active() {
		g.suspend()
		c.restoreGroup(g.shard, g.id, false, causeWriteFailed)
		if restored := c.groups[g.id]; restored != nil {
			restored.keepDeadlinesOf(g)
		}
	}
	c.Finished(now, w, err)
}

// refusedRetry is the least time before a timeout whose write was refused is tried again (CoordinatorTimerImpl).
const refusedRetry = 500 * time.Millisecond

// keepDeadlinesOf keeps a refused write from renewing the other members' sessions, and a timeout from being retried at the same instant.
func (g *group) keepDeadlinesOf(old *group) {
	earliest := g.c.now.Add(refusedRetry)
	for _, m := range g.members {
		if before := old.byID[m.id]; before != nil {
			g.c.timers.set(&m.session, before.session.at, m.session.fire)
		}
		for _, t := range []*timer{&m.session, &m.rebalanceTimer} {
			if t.running() && t.at.Before(earliest) {
				g.c.timers.set(t, earliest, t.fire)
			}
		}
	}
}

// Finished reports that an appended write is replicated, or why the wait for that has ended.
func (c *Coordinator) Finished(now wire.Now, w *MetadataWrite, err *wire.Error) {
	c.now = now
	for _, done := range w.done {
		done(err)
	}
}

// changedRecords lists the records in the order of GroupMetadataManager, which
// Kafka's loader relies on: a member comes before its assignments, and goes after them.
func (g *group) changedRecords(stored storedRecords) []Record {
	if g.kind == typeClassic {
		if !stored.isConsumerGroup() {
			return g.unwritten.records
		}
		return append(consumerTombstones(g.id, stored), g.unwritten.records...)
	}
	records := g.unwritten.records
	put := func(recordType int16, name string, value []byte) {
		if key := (metadataKey{recordType, name}); !bytes.Equal(stored[key].value, value) {
			records = append(records, Record{key.encode(g.id), value})
		}
	}
	var members []*member
	for _, id := range sortedSet(g.unwritten.members) {
		if m := g.byID[id]; m != nil {
			members = append(members, m)
		} else if stored[metadataKey{memberRecord, id}].value != nil {
			records = append(records, metadataTombstones(g.id, []string{id}, assignmentRecord, targetRecord, memberRecord)...)
		}
	}
	for _, m := range members {
		put(memberRecord, m.id, encodeMember(m))
	}
	for _, regex := range sortedSet(g.unwritten.regexes) {
		if p := g.patterns[regex]; p != nil && p.resolved {
			put(regexRecord, regex, encodePattern(p))
		} else {
			put(regexRecord, regex, nil)
		}
	}
	if g.epoch != firstGroupEpoch || g.metadataHash != 0 {
		put(epochRecord, "", encodeEpoch(g.epoch, g.metadataHash))
	}
	for _, id := range sortedSet(append(g.unwritten.targets, g.unwritten.members...)) {
		if m := g.byID[id]; m != nil && m.hasTarget {
			put(targetRecord, id, encodeTarget(m))
		}
	}
	if g.targetEpoch != firstGroupEpoch || g.targetMs != 0 {
		put(targetEpochRecord, "", encodeEpoch(g.targetEpoch, g.targetMs))
	}
	for _, m := range members {
		put(assignmentRecord, m.id, g.encodeCurrentAssignment(m))
	}
	return records
}

func metadataTombstones(group string, names []string, recordTypes ...int16) []Record {
	var records []Record
	for _, recordType := range recordTypes {
		for _, name := range names {
			records = append(records, Record{Key: metadataKey{recordType, name}.encode(group)})
		}
	}
	return records
}

// consumerTombstones deletes a KIP-848 group (ConsumerGroup.createGroupTombstoneRecords).
func consumerTombstones(group string, stored storedRecords) []Record {
	members := stored.names(memberRecord)
	for _, id := range sortedSet(append(stored.names(targetRecord), stored.names(assignmentRecord)...)) {
		if stored[metadataKey{memberRecord, id}].value == nil {
			members = append(members, id) // left behind in an inconsistent log
		}
	}
	once := []string{""}
	return slices.Concat(
		metadataTombstones(group, members, assignmentRecord, targetRecord),
		metadataTombstones(group, once, targetEpochRecord),
		metadataTombstones(group, members, memberRecord),
		metadataTombstones(group, stored.names(regexRecord), regexRecord),
		metadataTombstones(group, once, retiredTopicsRecord, epochRecord),
	)
}

// tombstoneType is the type of the record whose tombstone deletes this group.
func (g *group) tombstoneType() int16 {
	if g.kind == typeConsumer && g.c.options.LogMetadata {
		return epochRecord
	}
	return classicRecord
}

// tombstones deletes an empty group's metadata.
func (g *group) tombstones() []Record {
	if g.tenant != nil {
		return g.tenant.Tombstones()
	}
	if g.tombstoneType() == classicRecord {
		return []Record{classicTombstone(g.id)}
	}
	return consumerTombstones(g.id, g.shard.metadata[g.id])
}

func classicTombstone(group string) Record {
	return Record{Key: metadataKey{recordType: classicRecord}.encode(group)}
}
