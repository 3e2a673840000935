package registry

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"weak"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/registry/internal/store"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
)

const topicName = "_schemas"

// topicSpec is the topic as Confluent creates it on so many running brokers.
func topicSpec(brokers int) config.TopicSpec {
	return config.TopicSpec{Name: topicName, Partitions: 1, Replicas: min(max(brokers, 1), 3), Configs: map[string]string{"cleanup.policy": "compact"}}
}

// topicLog is the topic as a store's log. The cluster's lock guards its fields.
type topicLog struct {
	cluster *broker.Cluster
	runner  *core.Runner

	// These describe what has been read. If the topic no longer agrees with them, a new generation begins.
	generation int
	// topic is zero if there was none. A reset makes another, and the old one must not keep its cluster's records alive.
	topic      weak.Pointer[replication.Topic]
	start, end int64
	lastEpoch  int32 // of the record before end
}

func newTopicLog(cluster *broker.Cluster) *topicLog {
	return &topicLog{cluster: cluster, runner: core.RunnerOf(cluster)}
}

// committedLog returns the leader's log. Without a leader it returns the longest, since Confluent goes on serving what it has read.
func committedLog(p *replication.Partition) *log.Log {
	best := p.LeaderLog()
	if best != nil {
		return best
	}
	for _, r := range p.Replicas() {
		if best == nil || r.Log.HighWatermark() > best.HighWatermark() {
			best = r.Log
		}
	}
	return best
}

// look brings the fields up to date, and returns the log to read, or nil if there is no topic.
func (t *topicLog) look(state *core.Core) *log.Log {
	topic := state.Cluster().Topic(topicName)
	if current := weak.Make(topic); current != t.topic {
		t.generation, t.topic, t.start, t.end = t.generation+1, current, 0, 0
	}
	if topic == nil {
		return nil
	}
	l := committedLog(topic.Partitions[0])
	if l.StartOffset() != t.start || t.end > t.start && (l.EndOffset() < t.end || l.EpochAt(t.end-1) != t.lastEpoch) {
		t.generation, t.start, t.end = t.generation+1, l.StartOffset(), 0 // records were deleted, or lost in an election
	}
	t.end = max(t.end, t.start, l.HighWatermark())
	t.lastEpoch = l.EpochAt(t.end - 1)
	return l
}

func (t *topicLog) position() store.Position {
	return store.Position{Generation: t.generation, Offset: t.end}
}

// Read takes only references to batches under the cluster's lock.
func (t *topicLog) Read(after store.Position) (iter.Seq[store.Record], store.Position) {
	var batches []*log.Batch
	var end store.Position
	from := after.Offset
	t.runner.Step(func(state *core.Core) {
		l := t.look(state)
		end = t.position()
		if end.Generation != after.Generation {
			from = t.start
		}
		if from < end.Offset {
			batches, _ = core.ReadBatches(l, from, end.Offset, false, &core.ReadBudget{Records: 1 << 62, Bytes: 1 << 62})
		}
	})
	return func(yield func(store.Record) bool) {
		for _, batch := range batches {
			for r := range batch.Records() {
				if r.Offset >= from && !yield(store.Record{Key: r.Key, Value: r.Value, Timestamp: r.Timestamp}) {
					return
				}
			}
		}
	}, end
}

// errNotYet says that the partition must change before a write can go on.
var errNotYet = errors.New("not yet")

// Append writes as a producer with acks=all does, and tries again until ctx ends.
func (t *topicLog) Append(ctx context.Context, at store.Position, records []store.Record) error {
	var to core.Destination
	exists := false
	err := t.await(ctx, func(state *core.Core) (err error) {
		exists = t.look(state) != nil
		if exists {
			to, err = state.Destination(topicName)
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case !exists:
		return t.create()
	case to.Partitions != 1:
		return store.Errorf(50001, "The schema topic %s should have only 1 partition but has %d", topicName, to.Partitions)
	}
	batches, err := buildBatches(to, records)
	if err != nil {
		return err
	}
	for _, b := range batches {
		t.runner.AdmitRecords(len(b.Batch.Bytes()))
	}
	var end int64
	var epoch int32
	err = t.await(ctx, func(state *core.Core) error {
		l := t.look(state)
		if t.position() != at {
			return store.ErrMoved
		}
		if l.EndOffset() != at.Offset { // an earlier write may still be committed
			return errNotYet
		}
		if _, err := state.Store(to, batches); errors.Is(err, core.ErrTopicChanged) {
			return store.ErrMoved
		} else if err != nil {
			return errNotYet
		}
		end, epoch = l.EndOffset(), l.LatestEpoch()
		return nil
	})
	if err != nil {
		return err
	}
	return t.await(ctx, func(state *core.Core) error {
		switch l := t.look(state); {
		case t.generation != at.Generation || l.EndOffset() < end || l.EpochAt(end-1) != epoch:
			return store.ErrMoved // it is lost
		case t.end < end:
			return errNotYet
		}
		return nil
	})
}

// await runs try in a step, and again after each change to the partition for as long as it returns errNotYet.
func (t *topicLog) await(ctx context.Context, try func(*core.Core) error) (err error) {
	for {
		var watch *core.Watch
		t.runner.Step(func(state *core.Core) {
			err = try(state)
			if errors.Is(err, errNotYet) && ctx.Err() == nil {
				watch = state.WatchTopic(topicName)
			}
		})
		if watch != nil {
			watch.Wait(ctx)
		} else if errors.Is(err, errNotYet) {
			return ctx.Err()
		} else {
			return err
		}
	}
}

// create returns store.ErrMoved if it succeeds, so that the write is decided again.
func (t *topicLog) create() error {
	running := 0
	for _, b := range t.cluster.Status().Brokers {
		if b.State == "running" && !b.Fenced {
			running++
		}
	}
	_, err := t.cluster.CreateTopic(topicSpec(running))
	if _, missing := t.cluster.Topic(topicName); err != nil && missing != nil {
		return store.Errorf(50001, "Failed to create the topic %s: %v", topicName, err)
	}
	return store.ErrMoved
}

// buildBatches packs small records together, since one change can remove very many versions.
func buildBatches(to core.Destination, records []store.Record) (batches []core.PartitionBatch, _ error) {
	const batchBytes, recordOverhead = 16 << 10, 36
	for len(records) > 0 {
		var packed []log.Record
		size := 0
		for _, r := range records {
			size += recordOverhead + len(r.Key) + len(r.Value)
			if len(packed) > 0 && size > min(batchBytes, to.MaxBatchBytes()) {
				break
			}
			packed = append(packed, log.Record{Key: r.Key, Value: r.Value})
		}
		batch, _, err := to.Build(packed)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", store.ErrTooLarge, err)
		}
		batches, records = append(batches, core.PartitionBatch{Batch: batch}), records[len(packed):]
	}
	return batches, nil
}
