package broker

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/log"
)

// batchBytes is the size that batches are filled to: the Java client's default.
const batchBytes = 16 << 10

// Position is a record's place in a topic.
type Position struct {
	Partition int32 `json:"partition"`
	Offset    int64 `json:"offset"`
}

// Produce stores all of the records or none, and returns where each went. The topic's
// rules apply as to a client with acks=all, and it is created if a client's use would
// create it. An error that one record causes is a [*RecordError].
//
// It does not wait for a paused or slow follower: until that catches up or leaves
// the ISR, the records are above the high watermark.
func (c *Cluster) Produce(topic string, records ...Record) ([]Position, error) {
	positions, _, err := c.ProduceWithNotices(topic, records...)
	return positions, err
}

// ProduceWithNotices is [Cluster.Produce], and also returns what that logs: a warning if retention will soon delete some of the records.
func (c *Cluster) ProduceWithNotices(topic string, records ...Record) (positions []Position, notices []string, err error) {
	for {
		positions, notices, err = c.tryProduce(topic, records)
		if !errors.Is(err, core.ErrTopicChanged) {
			return positions, notices, err
		}
	}
}

// tryProduce takes two steps, so that checksums and codecs stay outside the lock.
func (c *Cluster) tryProduce(topic string, records []Record) ([]Position, []string, error) {
	to, err := c.destination(topic)
	if err != nil {
		return nil, nil, err
	}
	s, err := buildBatches(to, records)
	if err != nil {
		return nil, nil, err
	}
	for _, b := range s.batches {
		c.runner.AdmitRecords(len(b.Batch.Bytes()))
	}
	var offsets []int64
	err = c.change(func(state *core.Core) (err error) {
		offsets, err = s.store(state, s.to)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	return s.positions(offsets), s.notices, nil
}

// destination waits for the controller's queue only if the topic may have to be created.
func (c *Cluster) destination(topic string) (to core.Destination, err error) {
	find := func(state *core.Core) (err error) {
		to, err = state.Destination(topic)
		return err
	}
	exists := false
	c.runner.Run(func(state *core.Core) {
		exists = state.Cluster().Topic(topic) != nil && !c.isClosed()
		if exists {
			err = find(state)
		}
	})
	if !exists {
		err = c.control(find)
	}
	return to, err
}

// seededTopic is a topic that is about to be created, with its seed records in batches.
type seededTopic struct {
	spec    config.TopicSpec
	records *batchedRecords // nil if there are none
	err     error           // why they are refused
	notices []string
}

// prepareSeed builds the batches without the lock. With atStart it uses the settings that a reset restores.
func prepareSeed(state *core.Core, spec config.TopicSpec, seed *RecordFile, atStart bool) seededTopic {
	t := seededTopic{spec: spec}
	if len(seed.Records) == 0 {
		return t
	}
	if core.IsInternal(spec.Name) {
		t.err = fmt.Errorf("topic %s is Kafka's own, and takes no records", spec.Name)
	} else if to, ok := state.SeedDestination(spec, atStart); ok {
		state.Unlocked(func() {
			seed = seed.ForPartitions(to.Partitions)
			t.records, t.err = buildBatches(to, seed.Records)
		})
		t.err, t.notices = seed.Locate(t.err), seed.Notices
	}
	return t
}

// create creates the topic with its seed records in one step, so that they get the first offsets, or does nothing.
func (t seededTopic) create(state *core.Core, cause string) error {
	if t.err != nil {
		return cmp.Or(plainError(state.Cluster().CheckNewTopic(t.spec.Name)), t.err)
	}
	topic, refused := state.CreateTopic(t.spec, cause)
	if refused != nil || t.records == nil {
		return plainError(refused)
	}
	if _, err := t.records.store(state, t.records.to.Of(topic)); err != nil {
		return errors.Join(err, state.DeleteTopic(t.spec.Name))
	}
	for _, notice := range t.notices {
		state.NoteSeed(t.spec.Name, notice)
	}
	return nil
}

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

// store appends the batches, and returns their base offsets.
func (s *batchedRecords) store(state *core.Core, to core.Destination) ([]int64, error) {
	offsets, err := state.Store(to, s.batches)
	if err == nil && s.expired > 0 {
		s.notices = []string{state.WarnOfExpired(to, s.expired)}
	}
	return offsets, err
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
