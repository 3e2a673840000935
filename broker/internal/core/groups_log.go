package core

import (
	"fmt"
	"iter"

	"github.com/twmb/franz-go/pkg/kerr"
	"go.uber.org/zap/zapcore"

	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// The coordinator learns of offsets only by reading the leader's log of
// __consumer_offsets, whether a commit, a transaction's marker or an election changed it.

// offsetsCursor is the coordinator's place in one partition.
type offsetsCursor struct {
	loaded      bool
	leaderEpoch int32
	next        int64
}

func (c *Core) followOffsets(p *replication.Partition) {
	cursor := c.groups.cursors[p.Index]
	if cursor == nil {
		cursor = &offsetsCursor{}
		c.groups.cursors[p.Index] = cursor
	}
	if cursor.loaded && (!p.Available() || cursor.leaderEpoch != p.LeaderEpoch || cursor.next > p.LeaderLog().EndOffset()) {
		cursor.loaded = false
		c.groups.Unload(c.now, p.Index)
	}
	if !p.Available() {
		return
	}
	l := p.LeaderLog()
	if !cursor.loaded {
		c.groups.Load(c.now, p.Index, offsetsBatches(l, l.StartOffset()), l.HighWatermark())
	} else if cursor.next < l.EndOffset() {
		for batch := range offsetsBatches(l, cursor.next) {
			c.groups.Apply(c.now, p.Index, batch, l.HighWatermark())
		}
	}
	*cursor = offsetsCursor{loaded: true, leaderEpoch: p.LeaderEpoch, next: l.EndOffset()}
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

func (c *Core) offsetsBatch(records []group.Record, producer log.Producer) *log.Batch {
	built := make([]log.Record, len(records))
	for i, r := range records {
		built[i] = log.Record{Key: r.Key, Value: r.Value}
	}
	return log.Build(built, producer, c.now)
}

// appendOffsets appends to the leader alone, as Kafka's coordinator does. So a
// commit below the minimum ISR is not refused: it times out, and stays in the log.
func (c *Core) appendOffsets(p *replication.Partition, batch *log.Batch) *wire.Error {
	if !p.Available() {
		return wire.Err(kerr.NotCoordinator)
	}
	_, err := p.Append(batch, c.now)
	c.followOffsets(p)
	return err
}

// appendOwnOffsets appends tombstones that no request waits for.
func (c *Core) appendOwnOffsets(w group.Write) {
	p := c.partition(offsetsTopic, w.Partition)
	if p == nil {
		return
	}
	if err := c.appendOffsets(p, c.offsetsBatch(w.Records, log.NoProducer())); err != nil {
		c.emitPartition(p, journal.Event{
			Level: zapcore.WarnLevel, Kind: "offsets-kept", Cause: "write-failed",
			Message: fmt.Sprintf("offsets that should go cannot be deleted: %v", err),
		})
	}
}

// writeOffsets appends a request's records, if it has any, and calls done once the log is replicated that far.
func (c *Core) writeOffsets(p *replication.Partition, records []group.Record, producer log.Producer, done func(*wire.Error)) {
	var err *wire.Error
	if len(records) > 0 {
		batch := c.offsetsBatch(records, producer)
		if len(batch.Bytes()) > int(p.Config().MaxMessageBytes) {
			err = wire.Err(kerr.UnknownServerError) // Kafka's answer to a write that is too large
		} else {
			err = c.appendOffsets(p, batch)
		}
	}
	c.flushGroups()
	if err != nil {
		done(err)
		return
	}
	c.whenReplicated(p, false, done)
}

// whenReplicated calls done once all that the coordinator has written is below
// the high watermark. Kafka also writes membership to the log, so a request that
// changed it cannot succeed below the minimum ISR.
func (c *Core) whenReplicated(p *replication.Partition, changedMembership bool, done func(*wire.Error)) {
	if !p.Available() {
		done(wire.Err(kerr.NotCoordinator))
		return
	}
	epoch, end := p.LeaderEpoch, p.LeaderLog().EndOffset()
	c.await([]*replication.Partition{p}, millis(c.settings.Broker().OffsetsCommitTimeoutMs), func(expired bool) bool {
		switch {
		case p.Deleted || p.LeaderEpoch != epoch || !p.Available():
			done(wire.Err(kerr.NotCoordinator))
		case p.LeaderLog().HighWatermark() >= end && (!changedMembership || !p.UnderMinISR()):
			done(nil)
		case expired:
			done(wire.Err(kerr.CoordinatorNotAvailable))
		default:
			return false
		}
		return true
	})
}
