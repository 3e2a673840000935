package core

import (
	"cmp"
	"fmt"
	"iter"
	"time"

	"go.uber.org/zap/zapcore"

	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// consumerGroups is the kind of group that coordinator/group serves: classic and KIP-848 groups.
// It learns of offsets only by reading __consumer_offsets, whether a commit, a marker or an election changed that.
type consumerGroups struct {
	*group.Coordinator
	core *Core
}

func (g consumerGroups) Load(partition int32, l *log.Log) {
	g.Coordinator.Load(g.core.now, partition, offsetsBatches(l, l.StartOffset()), l.HighWatermark())
}

func (g consumerGroups) Follow(partition int32, l *log.Log, from int64) {
	if from < l.EndOffset() {
		for batch := range offsetsBatches(l, from) {
			g.Apply(g.core.now, partition, batch, l.HighWatermark())
		}
	}
	g.Replicated(partition, l.HighWatermark())
}

func (g consumerGroups) Unload(partition int32) { g.Coordinator.Unload(g.core.now, partition) }
func (g consumerGroups) Pause(partition int32)  { g.Coordinator.Pause(g.core.now, partition) }
func (g consumerGroups) Resume(partition int32) { g.Coordinator.Resume(g.core.now, partition) }
func (g consumerGroups) tick()                  { g.Tick(g.core.now) }

func (g consumerGroups) nextDeadline() time.Time {
	deadline, _ := g.NextDeadline()
	return deadline
}

func (g consumerGroups) drain() bool {
	c, metadata := g.core, g.DrainMetadata()
	events, tombstones := g.Drain()
	for _, e := range events {
		c.groupEvent(e)
	}
	for _, w := range metadata {
		_ = c.appendGroupMetadata(w) // the coordinator has been told
	}
	for _, w := range tombstones {
		c.appendTombstones(w)
	}
	c.wakeGroupWatchers()
	return len(metadata)+len(events)+len(tombstones) > 0
}

func offsetsBatches(l *log.Log, from int64) iter.Seq[group.Batch] {
	return func(yield func(group.Batch) bool) {
		for b := range l.Batches(from, l.EndOffset()) {
			header := b.Header()
			batch := group.Batch{Offset: b.BaseOffset(), Skew: b.Skew(), Transactional: header.Transactional, ProducerID: header.ProducerID}
			switch commit, isMarker := b.Marker(); {
			case isMarker && commit:
				batch.Marker = group.CommitMarker
			case isMarker:
				batch.Marker = group.AbortMarker
			default:
				for r := range b.Records() {
					batch.Records = append(batch.Records, group.Record{Key: r.Key, Value: r.Value})
				}
			}
			if !yield(batch) {
				return
			}
		}
	}
}

func logRecords(records []group.Record) []log.Record {
	built := make([]log.Record, len(records))
	for i, r := range records {
		built[i] = log.Record{Key: r.Key, Value: r.Value}
	}
	return built
}

func (c *Core) appendGroupRecords(p *replication.Partition, records []group.Record, producer log.Producer) *wire.Error {
	if len(records) == 0 {
		return nil
	}
	if err := c.checkBacklog(p); err != nil {
		return err
	}
	return c.groups.log.Append(p, logRecords(records), producer, c.now)
}

// appendGroupMetadata tells the coordinator the outcome of a write, now or later, and returns the log's refusal.
func (c *Core) appendGroupMetadata(w *group.MetadataWrite) *wire.Error {
	p := c.partition(offsetsTopic, w.Partition)
	if err := c.appendGroupRecords(p, w.Records, log.NoProducer()); err != nil {
		c.emitWriteFailure(p, "group-not-written", "group metadata", err)
		c.groups.Refused(c.now, w, err)
		return err
	}
	c.whenReplicated(p, func(err *wire.Error) {
		c.groups.Finished(c.now, w, err)
		c.flushGroups()
	})
	return nil
}

func (c *Core) appendTombstones(w group.Write) {
	p := c.partition(offsetsTopic, w.Partition)
	if p == nil {
		return
	}
	if err := c.groups.log.AppendTombstones(p, logRecords(w.Records), c.now); err != nil {
		c.emitWriteFailure(p, "offsets-kept", "offset tombstones", err)
	}
}

func (c *Core) emitWriteFailure(p *replication.Partition, kind, what string, err *wire.Error) {
	c.emitPartition(p, journal.Event{Level: zapcore.WarnLevel, Kind: kind, Cause: "write-failed", Message: fmt.Sprintf("cannot write %s: %v", what, err)})
}

// writeGroupChange ends a request that Kafka runs as a write operation. It appends what the request changed
// in its group, then the records, and calls done once the log is replicated that far. So even a
// request that writes nothing waits for the writes before it (CoordinatorRuntime.scheduleWriteOperation).
func (c *Core) writeGroupChange(p *replication.Partition, records []group.Record, producer log.Producer, done func(*wire.Error)) {
	err := c.appendGroupChange(p, records, producer)
	c.flushGroups()
	if err != nil {
		done(err)
		return
	}
	c.whenReplicated(p, done)
}

func (c *Core) appendGroupChange(p *replication.Partition, records []group.Record, producer log.Producer) *wire.Error {
	var err *wire.Error
	for _, w := range c.groups.DrainMetadata() {
		err = cmp.Or(c.appendGroupMetadata(w), err)
	}
	if err == nil {
		err = c.appendGroupRecords(p, records, producer)
	}
	return err
}

// whenReplicated calls done once all that the group coordinators have written to p is replicated.
func (c *Core) whenReplicated(p *replication.Partition, done func(*wire.Error)) {
	c.groups.log.AwaitReplication(p, millis(c.settings.Broker().OffsetsCommitTimeoutMs), done)
}
