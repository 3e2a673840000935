package broker

import (
	"fmt"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/log"
)

// batchBytes is the size that batches are filled to: the Java client's default.
const batchBytes = 16 << 10

// batchedRecords is records in batches that their topic has accepted.
type batchedRecords struct {
	to      core.Destination
	count   int
	batches []core.PartitionBatch
	indexes [][]int // of each batch's records in the caller's list
	// expired counts the records that are past the topic's retention already.
	expired int
	notices []string // once they are stored
}

// openBatch is a batch that is being filled.
type openBatch struct {
	records []log.Record
	indexes []int
	size    int
}

func buildBatches(to core.Destination, records []Record) (*batchedRecords, error) {
	if len(records) > maxRecordsAtOnce {
		return nil, fmt.Errorf("at most %d records can be produced at once", maxRecordsAtOnce)
	}
	s := &batchedRecords{to: to, count: len(records)}
	open := make([]openBatch, to.Partitions)
	chooser := partitioner{partitions: to.Partitions, sticky: to.Shortest}
	for i, r := range records {
		record, size := toLogRecord(r)
		if to.Expired(record.Timestamp) {
			s.expired++
		}
		var partition int32
		if r.Partition == nil {
			partition = chooser.choose(r.Key, size)
		} else {
			partition = *r.Partition
		}
		if partition < 0 || partition >= to.Partitions {
			return nil, &RecordError{i, fmt.Errorf("the topic has partitions 0 to %d, and no partition %d", to.Partitions-1, partition)}
		}
		b := &open[partition]
		if b.size+size > min(batchBytes, to.MaxBatchBytes()) {
			if err := s.seal(partition, b); err != nil {
				return nil, err
			}
		}
		b.records = append(b.records, record)
		b.indexes = append(b.indexes, i)
		b.size += size
	}
	for partition := range to.Partitions {
		if err := s.seal(partition, &open[partition]); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// toLogRecord converts a record, and returns no less than the bytes that it takes in a batch.
func toLogRecord(r Record) (out log.Record, size int) {
	const recordOverhead, headerOverhead = 36, 10
	out = log.Record{Key: r.Key, Value: r.Value, Timestamp: max(r.Timestamp.UnixMilli(), 0)}
	size = recordOverhead + len(r.Key) + len(r.Value)
	for _, h := range r.Headers {
		out.Headers = append(out.Headers, log.RecordHeader(h))
		size += headerOverhead + len(h.Key) + len(h.Value)
	}
	return out, size
}

func (s *batchedRecords) seal(partition int32, b *openBatch) error {
	if len(b.records) == 0 {
		return nil
	}
	batch, refused, err := s.to.Build(b.records)
	if err != nil {
		return &RecordError{b.indexes[refused], err}
	}
	s.batches = append(s.batches, core.PartitionBatch{Partition: partition, Batch: batch})
	s.indexes = append(s.indexes, b.indexes)
	*b = openBatch{}
	return nil
}

// store appends the batches, and returns their base offsets.
func (s *batchedRecords) store(state *core.Core, to core.Destination) ([]int64, error) {
	offsets, err := state.Store(to, s.batches)
	if err == nil && s.expired > 0 {
		s.notices = []string{state.WarnOfExpired(to, s.expired)}
	}
	return offsets, err
}

// positions returns where each record went, given the base offset of each batch.
func (s *batchedRecords) positions(offsets []int64) []Position {
	positions := make([]Position, s.count)
	for i, indexes := range s.indexes {
		for delta, index := range indexes {
			positions[index] = Position{s.batches[i].Partition, offsets[i] + int64(delta)}
		}
	}
	return positions
}
