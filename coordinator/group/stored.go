package group

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"time"
)

// storedRecord is the latest metadata record that the log has for a key. A nil value means that it has none.
type storedRecord struct {
	value  []byte
	offset int64
	skew   time.Duration
}

// storedRecords is one group's metadata as the log has it. It is what a
// change is compared with, and what a group is restored from.
type storedRecords map[metadataKey]storedRecord

func (s storedRecords) put(key metadataKey, record storedRecord) {
	if record.value == nil {
		delete(s, key)
	} else {
		s[key] = record
	}
}

// names returns the member ids or patterns that have a record of a type, in the log's order.
func (s storedRecords) names(recordType int16) []string {
	var names []string
	for key := range s {
		if key.recordType == recordType {
			names = append(names, key.name)
		}
	}
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Compare(s[metadataKey{recordType, a}].offset, s[metadataKey{recordType, b}].offset)
	})
	return names
}

// isConsumerGroup reports whether any record is one of KIP-848's.
func (s storedRecords) isConsumerGroup() bool {
	_, classic := s[metadataKey{recordType: classicRecord}]
	return len(s) > 1 || len(s) == 1 && !classic
}

// replacedRecord is what a record above the high watermark replaced.
type replacedRecord struct {
	by     int64 // the offset of that record
	key    metadataKey
	before storedRecord
}

// replayMetadata stores the metadata records of a batch.
func (s *shard) replayMetadata(batch Batch, highWatermark int64) {
	for i, record := range batch.Records {
		id, key, ok := decodeMetadataKey(record.Key)
		if !ok {
			continue
		}
		stored, offset := s.metadata[id], batch.Offset+int64(i)
		if stored == nil {
			stored = storedRecords{}
			s.metadata[id] = stored
		}
		if offset >= highWatermark {
			s.replaced[id] = append(s.replaced[id], replacedRecord{offset, key, stored[key]})
			s.replacedOrder = append(s.replacedOrder, id)
		}
		stored.put(key, storedRecord{bytes.Clone(record.Value), offset, batch.Skew})
		if len(stored) == 0 {
			delete(s.metadata, id)
		}
	}
}

func (s *shard) forgetReplacedBelow(highWatermark int64) {
	for len(s.replacedOrder) > 0 && s.replaced[s.replacedOrder[0]][0].by < highWatermark {
		id := s.replacedOrder[0]
		s.replacedOrder = s.replacedOrder[1:]
		s.replaced[id] = s.replaced[id][1:]
		if len(s.replaced[id]) == 0 {
			delete(s.replaced, id)
		}
	}
}

// Replicated tells the coordinator a partition's high watermark. It is needed only with LogMetadata.
func (c *Coordinator) Replicated(partition int32, highWatermark int64) {
	c.shard(partition).forgetReplacedBelow(highWatermark)
}

// replicatedGroup returns a group, or nil, as Kafka's read operations see it: as of the high
// watermark. Only the existence of a classic group is versioned that way, not its
// contents (GroupMetadataManager.describeGroups).
func (c *Coordinator) replicatedGroup(id string) *group {
	g := c.groups[id]
	if g == nil || len(g.shard.replaced[id]) == 0 {
		return g
	}
	stored := storedRecords{}
	maps.Copy(stored, g.shard.metadata[id])
	for _, r := range slices.Backward(g.shard.replaced[id]) {
		stored.put(r.key, r.before)
	}
	switch {
	case len(stored) == 0 && g.shard.offsets[id] == nil:
		return nil
	case g.kind == typeClassic && !stored.isConsumerGroup():
		return g
	}
	return c.decodeGroup(id, stored)
}
