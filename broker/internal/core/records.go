package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap/zapcore"

	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// This file lets the Go API write and read records without a connection.

// Destination is a topic as it was in one step, so that batches can be built for it outside the lock.
type Destination struct {
	Partitions int32
	// Shortest is the available partition that has taken the fewest records.
	Shortest int32

	topic  *replication.Topic
	config *config.Topic
	now    wire.Now
}

// ErrTopicChanged says that a Destination is out of date.
var ErrTopicChanged = errors.New("the topic has changed")

// SeedDestination returns the destination that a topic will be once it is created, so that its seed
// records are ready by then. With atStart the topic is one that a reset creates. It reports false if creation will fail.
func (c *Core) SeedDestination(spec config.TopicSpec, atStart bool) (Destination, bool) {
	settings := c.settings
	if atStart {
		settings = c.runner.settings
	}
	partitions := cmp.Or(spec.Partitions, int(settings.Broker().NumPartitions))
	cfg, err := settings.NewTopic(spec.Configs)
	if err != nil || partitions < 0 || partitions > replication.MaxPartitions {
		return Destination{}, false
	}
	return Destination{Partitions: int32(partitions), config: cfg, now: c.now}, true
}

// Of returns a SeedDestination for its topic, which has been created in this step.
func (d Destination) Of(t *replication.Topic) Destination {
	d.topic, d.config = t, t.Config
	return d
}

// Destination finds a topic to write to, and creates it if a producer's use would. See CreateTopic.
func (c *Core) Destination(name string) (Destination, error) {
	if IsInternal(name) {
		return Destination{}, fmt.Errorf("topic %s is Kafka's own, and takes no records", name)
	}
	if c.cluster.Topic(name) == nil && c.settings.Broker().AutoCreateTopicsEnable {
		if _, err := c.CreateTopic(config.TopicSpec{Name: name}, "first-use"); err != nil {
			return Destination{}, errors.New(*err.Message())
		}
	}
	t, err := c.FindTopic(name)
	if err != nil {
		return Destination{}, err
	}
	d := Destination{Partitions: int32(len(t.Partitions)), topic: t, config: t.Config, now: c.now}
	for _, p := range t.Partitions[:d.Partitions] {
		c.Spend(ItemCost)
		if best := t.Partitions[d.Shortest]; p.Available() && (!best.Available() || p.LeaderLog().EndOffset() < best.LeaderLog().EndOffset()) {
			d.Shortest = p.Index
		}
	}
	return d, nil
}

// MaxBatchBytes returns how many bytes of records a batch can hold.
func (d Destination) MaxBatchBytes() int {
	const headerBytes = 61
	return d.sizeLimit() - headerBytes
}

func (d Destination) sizeLimit() int {
	return min(int(d.config.MaxMessageBytes), int(d.config.SegmentBytes))
}

// Build makes a batch that the topic's rules accept, or returns the index of the record that they refuse.
func (d Destination) Build(records []log.Record) (batch *log.Batch, refusedIndex int, err error) {
	data := log.Build(records, log.NoProducer(), d.now).Bytes()
	if len(data) > d.sizeLimit() {
		return nil, 0, fmt.Errorf("it takes %d bytes, and the topic's max.message.bytes and segment.bytes allow %d", len(data), d.sizeLimit())
	}
	batch, rejection := log.Validate(data, d.config, d.now, nil)
	switch {
	case rejection == nil:
		return batch, 0, nil
	case len(rejection.Records) > 0:
		return nil, int(rejection.Records[0].Index), errors.New(rejection.Records[0].Message)
	}
	return nil, 0, rejection.Err
}

// Expired reports whether retention.ms no longer covers a record with this timestamp. Zero stands for now.
func (d Destination) Expired(timestamp int64) bool {
	cfg := d.config
	return timestamp > 0 && cfg.RetentionMs >= 0 && d.now.Wall()-timestamp > cfg.RetentionMs &&
		slices.Contains(cfg.CleanupPolicy, "delete") && cfg.MessageTimestampType != "LogAppendTime"
}

// WarnOfExpired follows the storing of records that are Expired, and returns its warning.
func (c *Core) WarnOfExpired(d Destination, records int) string {
	e := journal.Event{
		Level: zapcore.WarnLevel, Kind: "old-records-stored", Cause: "retention.ms", Topic: d.topic.Name,
		Message: fmt.Sprintf("topic %s: retention will soon delete records whose timestamps are older than its retention.ms of %s (%d just stored); to keep them, give the topic retention.ms=-1 or leave the timestamps out",
			d.topic.Name, config.Duration(time.Duration(d.config.RetentionMs)*time.Millisecond), records),
	}
	c.emit(e)
	return e.Message
}

// PartitionBatch is a batch and where it goes.
type PartitionBatch struct {
	Partition int32
	Batch     *log.Batch
}

// Store appends all of the batches or none, and returns their base offsets.
func (c *Core) Store(d Destination, batches []PartitionBatch) ([]int64, error) {
	t := d.topic
	if c.cluster.Topic(t.Name) != t || t.Config != d.config {
		return nil, ErrTopicChanged
	}
	var size int64
	for _, b := range batches {
		size += int64(len(b.Batch.Bytes()))
		if p := t.Partitions[b.Partition]; !p.Available() {
			return nil, fmt.Errorf("%s has no running leader", p)
		} else if p.UnderMinISR() {
			return nil, fmt.Errorf("%s has too few replicas in sync: %d, where min.insync.replicas asks for %d", p, len(p.ISR), p.MinISR())
		}
	}
	if err := c.makeRoomFor(size); err != nil {
		return nil, errors.New(*err.Message())
	}
	offsets := make([]int64, len(batches))
	for i, b := range batches {
		appended, err := t.Partitions[b.Partition].Append(b.Batch, c.now)
		if err != nil { // only a producer's batch, or one larger than Build allows, can be refused here
			return nil, err
		}
		c.counters.appended(t, b.Batch, appended)
		c.auditor.Appended(t, b.Batch)
		offsets[i] = appended.BaseOffset
	}
	return offsets, nil
}

// ReadBudget is how much more a reader wants.
type ReadBudget struct{ Records, Bytes int }

// Spent reports whether the reader has enough.
func (b *ReadBudget) Spent() bool { return b.Records <= 0 || b.Bytes <= 0 }

// ReadBatches returns the batches that a consumer would take records from, and the offset to go on from.
func ReadBatches(l *log.Log, from, upTo int64, committed bool, budget *ReadBudget) (batches []*log.Batch, next int64) {
	var aborted []log.AbortedTxn
	if committed {
		aborted = l.Aborted(from, upTo)
	}
	for b := range l.Batches(from, upTo) {
		if budget.Spent() {
			return batches, b.BaseOffset()
		}
		h, i := b.Header(), -1
		if h.Transactional {
			i = slices.IndexFunc(aborted, func(t log.AbortedTxn) bool { return t.ProducerID == h.ProducerID })
		}
		switch inAborted := i >= 0 && aborted[i].FirstOffset <= b.LastOffset(); {
		case inAborted && h.Control:
			aborted = slices.Delete(aborted, i, i+1)
		case !inAborted && !h.Control:
			batches = append(batches, b)
			budget.Records -= int(min(int64(h.Count), b.LastOffset()+1-from))
			budget.Bytes -= len(b.Bytes())
		}
	}
	return batches, upTo
}

// Watch is a wait for a change to a topic's partitions.
type Watch struct {
	core    *Core
	waiter  *waiter
	changed chan struct{}
}

// watchPeriod ends a watch in time to notice a reset or added partitions, which wake no waiter.
const watchPeriod = time.Second

// WatchTopic starts a watch on a topic that exists. Wait must follow.
func (c *Core) WatchTopic(name string) *Watch {
	w := &Watch{core: c, changed: make(chan struct{})}
	w.waiter = c.await(c.cluster.Topic(name).Partitions, watchPeriod, func(bool) bool {
		if w.waiter != nil {
			close(w.changed)
		}
		return w.waiter != nil
	})
	return w
}

// Wait returns when something may have changed, or ctx has ended. It is called outside a step.
func (w *Watch) Wait(ctx context.Context) {
	select {
	case <-w.changed:
	case <-ctx.Done():
	case <-time.After(watchPeriod):
	}
	w.core.runner.Step(func(*Core) { w.core.cancel(w.waiter) })
}
