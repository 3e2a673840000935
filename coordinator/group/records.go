package group

import (
	"encoding/binary"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Record is one record of __consumer_offsets, in Kafka's format. A nil Value is a tombstone.
type Record struct{ Key, Value []byte }

// Write is a batch that the coordinator wants appended to a partition of __consumer_offsets.
type Write struct {
	Partition int32
	Records   []Record
}

// Marker is the outcome that a control batch gives a transaction.
type Marker int

// The markers.
const (
	NoMarker Marker = iota
	CommitMarker
	AbortMarker
)

// Batch is a batch in the log of __consumer_offsets.
type Batch struct {
	// Offset is the batch's base offset.
	Offset int64
	// Skew is how far the clock had been advanced when the batch was appended.
	Skew time.Duration
	// Transactional batches hold offsets that stay pending until ProducerID's marker.
	Transactional bool
	ProducerID    int64
	Marker        Marker
	Records       []Record
}

// The record types, which begin their keys (Kafka's CoordinatorRecordType).
const (
	offsetRecord  = 1
	classicRecord = 2
	epochRecord   = 3
	// retiredTopicsRecord is no longer written, but Kafka still deletes it with its group.
	retiredTopicsRecord = 4
	memberRecord        = 5
	targetEpochRecord   = 6
	targetRecord        = 7
	assignmentRecord    = 8
	regexRecord         = 16
)

const (
	valueVersion           = 4
	valueVersionWithExpiry = 1
)

func offsetKey(group string, tp TopicPartition) []byte {
	key := kmsg.OffsetCommitKey{Version: offsetRecord, Group: group, Topic: tp.Topic, Partition: tp.Partition}
	return key.AppendTo(nil)
}

func offsetTombstones(group string, partitions []TopicPartition) []Record {
	var records []Record
	for _, tp := range partitions {
		records = append(records, Record{Key: offsetKey(group, tp)})
	}
	return records
}

func recordType(record Record) int {
	if len(record.Key) < 2 {
		return -1
	}
	return int(binary.BigEndian.Uint16(record.Key))
}

// decodeOffset returns nil for a tombstone.
func decodeOffset(encoded []byte, logOffset int64, skew time.Duration) *committed {
	value := kmsg.NewOffsetCommitValue()
	if encoded == nil || value.ReadFrom(encoded) != nil {
		return nil
	}
	c := &committed{
		offset: value.Offset, leaderEpoch: value.LeaderEpoch, metadata: value.Metadata, topicID: value.TopicID,
		logOffset: logOffset, at: time.UnixMilli(value.CommitTimestamp).Add(skew),
	}
	if value.Version == valueVersionWithExpiry {
		c.leaderEpoch = -1
		c.lifetime = new(saturatingMillis(value.ExpireTimestamp - value.CommitTimestamp))
	}
	return c
}

// saturatingMillis converts a client's milliseconds, which may be more than a Duration holds.
func saturatingMillis(ms int64) time.Duration {
	const century = 100 * 365 * 24 * 3600 * 1000
	return time.Duration(max(min(ms, century), -century)) * time.Millisecond
}
