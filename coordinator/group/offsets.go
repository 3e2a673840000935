package group

import (
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// committed is one committed offset. It is never changed once it is in use.
type committed struct {
	offset      int64
	leaderEpoch int32
	metadata    string
	topicID     [16]byte // zero when the record does not say
	logOffset   int64
	at          time.Time      // cluster clock
	lifetime    *time.Duration // set by old clients that choose their own retention
}

type offsetTable map[TopicPartition]*committed

// groupOffsets holds one group's offsets as of the end of the log. A nil one is an empty one.
type groupOffsets struct {
	committed offsetTable
	pending   map[int64]offsetTable // by producer id
}

// change remembers the offset that an unreplicated batch replaced.
type change struct {
	batch     int64
	group     string
	partition TopicPartition
	before    *committed
}

func (l *groupOffsets) get(tp TopicPartition) *committed {
	if l == nil {
		return nil
	}
	return l.committed[tp]
}

func (l *groupOffsets) isPending(tp TopicPartition) bool {
	if l != nil {
		for _, table := range l.pending {
			if table[tp] != nil {
				return true
			}
		}
	}
	return false
}

// partitions returns, in order, those with a committed or pending offset that passes the test.
func (l *groupOffsets) partitions(test func(TopicPartition, *committed) bool) []TopicPartition {
	if l == nil {
		return nil
	}
	var found []TopicPartition
	search := func(table offsetTable) {
		for tp, c := range table {
			if test(tp, c) {
				found = append(found, tp)
			}
		}
	}
	search(l.committed)
	for _, table := range l.pending {
		search(table)
	}
	slices.SortFunc(found, compareNamed)
	return slices.Compact(found)
}

func (s *shard) groupOffsets(group string) *groupOffsets {
	l := s.offsets[group]
	if l == nil {
		l = &groupOffsets{committed: offsetTable{}, pending: map[int64]offsetTable{}}
		s.offsets[group] = l
	}
	return l
}

func (s *shard) dropIfEmpty(group string) {
	if l := s.offsets[group]; l != nil && len(l.committed) == 0 && len(l.pending) == 0 {
		delete(s.offsets, group)
	}
}

// put is the only way into a table, so that the shard's offsetUsage stays correct. A nil value deletes.
func (s *shard) put(table offsetTable, group string, tp TopicPartition, value *committed) {
	if old := table[tp]; old != nil {
		s.offsetUsage.add(usageOf(group, tp, old.metadata), -1)
	}
	if value == nil {
		delete(table, tp)
		return
	}
	table[tp] = value
	s.offsetUsage.add(usageOf(group, tp, value.metadata), 1)
}

// set stores an offset. A nil value deletes it, and any that a transaction has pending.
func (s *shard) set(group string, tp TopicPartition, value *committed, batch, highWatermark int64) {
	l := s.groupOffsets(group)
	if batch >= highWatermark {
		s.unreplicated = append(s.unreplicated, change{batch, group, tp, l.committed[tp]})
	}
	s.put(l.committed, group, tp, value)
	if value != nil {
		return
	}
	for producer, table := range l.pending {
		s.put(table, group, tp, nil)
		if len(table) == 0 {
			delete(l.pending, producer)
		}
	}
	s.dropIfEmpty(group)
}

func (s *shard) setPending(producer int64, group string, tp TopicPartition, value *committed) {
	l := s.groupOffsets(group)
	if l.pending[producer] == nil {
		l.pending[producer] = offsetTable{}
	}
	s.put(l.pending[producer], group, tp, value)
	if !slices.Contains(s.transactions[producer], group) {
		s.transactions[producer] = append(s.transactions[producer], group)
	}
}

// endTransaction commits or drops a producer's pending offsets. A plain commit that came
// later in the log takes precedence (OffsetMetadataManager.replayEndTransactionMarker).
func (s *shard) endTransaction(marker Batch, highWatermark int64) (groups []string) {
	groups = s.transactions[marker.ProducerID]
	delete(s.transactions, marker.ProducerID)
	for _, group := range groups {
		l := s.groupOffsets(group)
		pending := l.pending[marker.ProducerID]
		for tp, value := range pending {
			s.put(pending, group, tp, nil)
			if current := l.committed[tp]; marker.Marker == CommitMarker && (current == nil || current.logOffset < value.logOffset) {
				s.set(group, tp, value, marker.Offset, highWatermark)
			}
		}
		delete(l.pending, marker.ProducerID)
		s.dropIfEmpty(group)
	}
	return groups
}

func (s *shard) forgetBelow(highWatermark int64) {
	done := 0
	for done < len(s.unreplicated) && s.unreplicated[done].batch < highWatermark {
		done++
	}
	s.unreplicated = slices.Delete(s.unreplicated, 0, done)
}

// replicated returns a group's offsets as of the high watermark. The caller must not change them.
func (s *shard) replicated(group string, highWatermark int64) offsetTable {
	var table offsetTable
	if l := s.offsets[group]; l != nil {
		table = l.committed
	}
	copied := false
	for _, change := range slices.Backward(s.unreplicated) {
		if change.group != group || change.batch < highWatermark {
			continue
		}
		if !copied {
			latest := table
			table, copied = offsetTable{}, true
			maps.Copy(table, latest)
		}
		table[change.partition] = change.before
		if change.before == nil {
			delete(table, change.partition)
		}
	}
	return table
}

// replayOffsets applies a batch to the offsets and returns the groups that it touched.
func (s *shard) replayOffsets(batch Batch, highWatermark int64) (groups []string) {
	if batch.Marker != NoMarker {
		return s.endTransaction(batch, highWatermark)
	}
	for i, record := range batch.Records {
		var key kmsg.OffsetCommitKey
		if recordType(record) != offsetRecord || key.ReadFrom(record.Key) != nil {
			continue
		}
		tp := TopicPartition{key.Topic, key.Partition}
		value := decodeOffset(record.Value, batch.Offset+int64(i), batch.Skew)
		if batch.Transactional && value != nil {
			s.setPending(batch.ProducerID, key.Group, tp, value)
		} else {
			s.set(key.Group, tp, value, batch.Offset, highWatermark)
		}
		groups = append(groups, key.Group)
	}
	return slices.Compact(groups)
}
