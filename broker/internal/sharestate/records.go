package sharestate

import (
	"encoding/base64"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kbin"

	"github.com/kafsim/kafsim/log"
)

// Key names a share partition: one group's progress in one partition.
type Key struct {
	Group     string
	TopicID   [16]byte
	Partition int32
}

// String returns the form that FindCoordinator takes, whose hash picks the coordinator (SharePartitionKey).
func (k Key) String() string {
	return fmt.Sprintf("%s:%s:%d", k.Group, base64.RawURLEncoding.EncodeToString(k.TopicID[:]), k.Partition)
}

// ParseKey reads what String returns.
func ParseKey(text string) (k Key, ok bool) {
	parts := strings.Split(strings.TrimRight(text, ":"), ":")
	n := len(parts)
	if n < 3 {
		return k, false
	}
	id, idErr := base64.RawURLEncoding.DecodeString(strings.TrimRight(parts[n-2], "="))
	partition, partitionErr := strconv.ParseInt(parts[n-1], 10, 32)
	k.Group, k.Partition = strings.Join(parts[:n-2], ":"), int32(partition)
	copy(k.TopicID[:], id)
	return k, idErr == nil && partitionErr == nil && len(id) == len(k.TopicID) && strings.TrimSpace(k.Group) != ""
}

// The types of record: ShareSnapshotKey and ShareUpdateKey.
const (
	snapshotRecord = 0
	updateRecord   = 1
)

// encode returns nil for a group id that is too long for a key.
func (k Key) encode(recordType int16) []byte {
	if len(k.Group) > math.MaxInt16 {
		return nil
	}
	b := kbin.AppendInt16(make([]byte, 0, 24+len(k.Group)), recordType)
	return kbin.AppendInt32(kbin.AppendUuid(kbin.AppendString(b, k.Group), k.TopicID), k.Partition)
}

// decodeKey returns a key whose group aliases b.
func decodeKey(b []byte) (k Key, recordType int16, ok bool) {
	r := kbin.Reader{Src: b}
	recordType = r.Int16()
	k = Key{Group: r.UnsafeString(), TopicID: r.Uuid(), Partition: r.Int32()}
	return k, recordType, r.Ok() && (recordType == snapshotRecord || recordType == updateRecord)
}

const batchRecordBytes = 20

// record returns a ShareSnapshotValue or a ShareUpdateValue, which is a part of its fields.
func (s *State) record(k Key, recordType int16, wall int64) log.Record {
	b := kbin.AppendInt16(make([]byte, 0, 56+batchRecordBytes*len(s.Batches)), 0)
	b = kbin.AppendInt32(b, s.snapshotEpoch)
	if recordType == snapshotRecord {
		b = kbin.AppendInt32(b, s.StateEpoch)
	}
	b = kbin.AppendInt64(kbin.AppendInt32(b, s.LeaderEpoch), s.StartOffset)
	if recordType == snapshotRecord {
		b = kbin.AppendInt64(kbin.AppendInt64(b, wall), wall)
	}
	b = kbin.AppendCompactArrayLen(b, len(s.Batches))
	for _, batch := range s.Batches {
		b = kbin.AppendInt64(kbin.AppendInt64(b, batch.First), batch.Last)
		b = append(kbin.AppendInt16(kbin.AppendInt8(b, int8(batch.State)), batch.Deliveries), 0)
	}
	if s.Complete == NoCount {
		b = append(b, 0)
	} else {
		b = kbin.AppendInt32(append(b, 1, 0, 4), s.Complete) // one tag, its number and its size
	}
	return log.Record{Key: k.encode(recordType), Value: b}
}

func decodeState(value []byte, recordType int16) (s State, ok bool) {
	r := kbin.Reader{Src: value}
	r.Int16()
	s.snapshotEpoch, s.Complete = r.Int32(), NoCount
	if recordType == snapshotRecord {
		s.StateEpoch = r.Int32()
	}
	s.LeaderEpoch, s.StartOffset = r.Int32(), r.Int64()
	if recordType == snapshotRecord {
		r.Span(16) // the two timestamps
	}
	for n := r.CompactArrayLen(); n > 0 && r.Ok(); n-- {
		s.Batches = append(s.Batches, Batch{First: r.Int64(), Last: r.Int64(), State: RecordState(r.Int8()), Deliveries: r.Int16()})
		r.Uvarint()
	}
	for n := r.Uvarint(); n > 0 && r.Ok(); n-- {
		tag, field := r.Uvarint(), kbin.Reader{Src: r.Span(int(r.Uvarint()))}
		if tag == 0 {
			s.Complete = field.Int32()
		}
	}
	return s, r.Ok()
}
