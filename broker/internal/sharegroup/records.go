package sharegroup

import (
	"math"
	"strings"

	"github.com/twmb/franz-go/pkg/kbin"

	"github.com/kafsim/kafsim/coordinator/group"
)

// The types of record that hold a share group.
const (
	memberRecord         = 10 // ShareGroupMemberMetadataKey
	epochRecord          = 11 // ShareGroupMetadataKey
	targetEpochRecord    = 12 // ShareGroupTargetAssignmentMetadataKey
	targetRecord         = 13 // ShareGroupTargetAssignmentMemberKey
	assignmentRecord     = 14 // ShareGroupCurrentMemberAssignmentKey
	statePartitionRecord = 15 // ShareGroupStatePartitionMetadataKey
)

type recordKey struct {
	recordType    int16
	group, member string
}

func (k recordKey) namesMember() bool {
	return k.recordType == memberRecord || k.recordType == targetRecord || k.recordType == assignmentRecord
}

// with returns a record of version 0 that ends in no tags, or a tombstone for nil. Its key is nil if the group's id is too long.
func (k recordKey) with(fields []byte) group.Record {
	r := group.Record{Key: kbin.AppendString(kbin.AppendInt16(nil, k.recordType), k.group)}
	if k.namesMember() {
		r.Key = kbin.AppendString(r.Key, k.member)
	}
	if len(k.group) > math.MaxInt16 {
		r.Key = nil
	}
	if fields != nil {
		r.Value = append([]byte{0, 0}, fields...)
	}
	return r
}

func decodeKey(b []byte) (k recordKey, ok bool) {
	r := kbin.Reader{Src: b}
	k.recordType = r.Int16()
	if k.recordType < memberRecord || k.recordType > statePartitionRecord {
		return k, false
	}
	k.group = r.String()
	if k.namesMember() {
		k.member = r.String()
	}
	return k, r.Ok()
}

const noTags = 0

func (m *member) key(recordType int16) recordKey { return recordKey{recordType, m.group.id, m.id} }

func (g *shareGroup) key(recordType int16) recordKey {
	return recordKey{recordType: recordType, group: g.id}
}

func (m *member) metadataRecord() group.Record {
	b := kbin.AppendCompactNullableString(nil, m.rack)
	b = kbin.AppendCompactString(kbin.AppendCompactString(b, m.clientID), "/"+m.host)
	b = kbin.AppendCompactArrayLen(b, len(m.topics))
	for _, name := range m.topics {
		b = kbin.AppendCompactString(b, name)
	}
	return m.key(memberRecord).with(append(b, noTags))
}

func (m *member) readMetadata(r *kbin.Reader) {
	m.rack, m.clientID, m.host, m.topics = r.CompactNullableString(), r.CompactString(), strings.TrimPrefix(r.CompactString(), "/"), nil
	for n := r.CompactArrayLen(); n > 0 && r.Ok(); n-- {
		m.topics = append(m.topics, r.CompactString())
	}
}

func (m *member) targetRecord(target Set) group.Record {
	return m.key(targetRecord).with(append(appendSet(nil, target, nil), noTags))
}

func (m *member) assignmentRecord() group.Record {
	const stable = 0
	b := append(kbin.AppendInt32(kbin.AppendInt32(nil, m.epoch), m.previousEpoch), stable)
	return m.key(assignmentRecord).with(append(appendSet(b, m.assigned, nil), noTags))
}

func (m *member) readAssignment(r *kbin.Reader) {
	m.epoch, m.previousEpoch = r.Int32(), r.Int32()
	r.Int8()
	m.assigned = readSet(r, false)
}

func (g *shareGroup) epochRecord(epoch int32, metadataHash int64) group.Record {
	return g.key(epochRecord).with(append(kbin.AppendInt64(kbin.AppendInt32(nil, epoch), metadataHash), noTags))
}

func (g *shareGroup) targetEpochRecord(epoch int32, wall int64) group.Record {
	if wall == 0 {
		return g.key(targetEpochRecord).with(append(kbin.AppendInt32(nil, epoch), noTags))
	}
	b := append(kbin.AppendInt32(nil, epoch), 1, 0, 8) // one tag, its number and its size
	return g.key(targetEpochRecord).with(kbin.AppendInt64(b, wall))
}

func readTargetEpoch(r *kbin.Reader) (epoch int32, wall int64) {
	epoch = r.Int32()
	for n := r.Uvarint(); n > 0 && r.Ok(); n-- {
		tag, field := r.Uvarint(), kbin.Reader{Src: r.Span(int(r.Uvarint()))}
		if tag == 0 {
			wall = field.Int64()
		}
	}
	return epoch, wall
}

func (c *Coordinator) statePartitionRecord(g *shareGroup, initializing, initialized Set, deleting [][16]byte) group.Record {
	name := func(id [16]byte) string {
		if t, exists := c.cluster.TopicByID(id); exists {
			return t.Name
		}
		return "<UNKNOWN>"
	}
	b := kbin.AppendCompactArrayLen(appendSet(appendSet(nil, initializing, name), initialized, name), len(deleting))
	for _, id := range deleting {
		b = append(kbin.AppendCompactString(kbin.AppendUuid(b, id), name(id)), noTags)
	}
	return g.key(statePartitionRecord).with(append(b, noTags))
}

func (g *shareGroup) readStatePartitions(r *kbin.Reader) {
	g.initializing, g.initialized, g.deleting = readSet(r, true), readSet(r, true), nil
	for n := r.CompactArrayLen(); n > 0 && r.Ok(); n-- {
		g.deleting = append(g.deleting, r.Uuid())
		r.UnsafeCompactString()
		r.Uvarint()
	}
}

// appendSet appends a list of topics with their partitions, and with their names unless name is nil.
func appendSet(b []byte, s Set, name func([16]byte) string) []byte {
	b = kbin.AppendCompactArrayLen(b, s.topics())
	for id, indexes := range s.ByTopic() {
		b = kbin.AppendUuid(b, id)
		if name != nil {
			b = kbin.AppendCompactString(b, name(id))
		}
		b = kbin.AppendCompactArrayLen(b, len(indexes))
		for _, index := range indexes {
			b = kbin.AppendInt32(b, index)
		}
		b = append(b, noTags)
	}
	return b
}

func readSet(r *kbin.Reader, named bool) Set {
	var partitions []Partition
	for topics := r.CompactArrayLen(); topics > 0 && r.Ok(); topics-- {
		id := r.Uuid()
		if named {
			r.UnsafeCompactString()
		}
		for n := r.CompactArrayLen(); n > 0 && r.Ok(); n-- {
			partitions = append(partitions, Partition{id, r.Int32()})
		}
		r.Uvarint()
	}
	return NewSet(partitions)
}
