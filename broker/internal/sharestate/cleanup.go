package sharestate

import (
	"bytes"
	"maps"
	"slices"

	"github.com/kafsim/kafsim/broker/internal/sorting"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/wire"
)

// __share_group_state is not compacted. Kafka writes snapshots of idle share partitions and
// cuts the log every five minutes. Memory cannot wait that long, so here the log's size decides.

// pruneSlack is how far a log may outgrow twice its snapshots.
const pruneSlack = 64 << 10

func (s *shard) mayPrune(l *log.Log) bool {
	if s.pruneUntil > 0 {
		return l.HighWatermark() >= s.pruneUntil
	}
	// Not l.Size, which a cut within a segment leaves as it was.
	return int64(l.BytesBetween(l.StartOffset(), l.EndOffset())) > 2*s.snapshotBytes+pruneSlack
}

// Cleanup is what the coordinator wants done to one partition of its topic.
type Cleanup struct {
	Partition int32
	// Records are to be appended. No limit may refuse them.
	Records []log.Record
	// DeleteBefore, if positive, is to become the log's start offset.
	DeleteBefore int64
}

// TopicDeleted has NextCleanup remove the share partitions whose topics are gone.
func (c *Coordinator) TopicDeleted() { c.unswept = slices.Sorted(maps.Keys(c.shards)) }

// NextCleanup returns one Cleanup, which the caller carries out before it asks for the next.
// logOf returns nil for a partition with no running leader.
func (c *Coordinator) NextCleanup(now wire.Now, logOf func(partition int32) *log.Log) (Cleanup, bool) {
	for len(c.unswept) > 0 {
		index := c.unswept[0]
		c.unswept = c.unswept[1:]
		if tombstones := c.sweep(c.shards[index]); len(tombstones) > 0 && logOf(index) != nil {
			return Cleanup{Partition: index, Records: tombstones}, true
		}
	}
	for len(c.overgrown) > 0 {
		index := c.overgrown[0]
		c.overgrown = c.overgrown[1:]
		if s, l := c.shards[index], logOf(index); l != nil && s.active && s.mayPrune(l) {
			c.overgrown = enqueue(c.overgrown, index) // with no snapshot to write, nothing else leads to the second call
			return s.prune(index, l.EndOffset(), now.Wall()), true
		}
	}
	return Cleanup{}, false
}

// CleanupFailed reports that not all of the records were appended.
func (c *Coordinator) CleanupFailed(failed Cleanup) { c.shards[failed.Partition].pruneUntil = 0 }

func (c *Coordinator) sweep(s *shard) (tombstones []log.Record) {
	for k := range s.entries {
		if s.active && !c.cluster.HasPartition(k.TopicID, k.Partition) {
			tombstones = append(tombstones, log.Record{Key: k.encode(snapshotRecord)})
		}
	}
	sorting.Sort(tombstones, compareKeys)
	return tombstones
}

// prune takes two calls: the first writes every snapshot, and the second cuts the log once those are replicated.
func (s *shard) prune(index int32, end, wall int64) Cleanup {
	if s.pruneUntil > 0 {
		s.pruneUntil = 0
		return Cleanup{Partition: index, DeleteBefore: s.pruneFrom}
	}
	snapshots := make([]log.Record, 0, len(s.entries))
	for k, e := range s.entries {
		whole := e.State
		whole.snapshotEpoch++
		snapshots = append(snapshots, whole.record(k, snapshotRecord, wall))
	}
	sorting.Sort(snapshots, compareKeys)
	s.pruneFrom, s.pruneUntil = end, end+int64(len(snapshots))
	return Cleanup{Partition: index, Records: snapshots}
}

func compareKeys(a, b log.Record) int { return bytes.Compare(a.Key, b.Key) }
