package core

import (
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap/zapcore"

	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
)

const (
	// Evicting a little more than a write needs spreads the walk over all partitions across many writes.
	evictFraction = 16
	maxEvictStep  = 16 << 20
	// evictionWarnings is the least time between two warnings of eviction in the log.
	evictionWarnings = time.Minute
)

func (c *Core) evictStep() int64 { return min(c.runner.opts.MemoryLimit/evictFraction, maxEvictStep) }

// evictFor makes room for a write, and reports whether it may go ahead. While a job is still freeing memory,
// writes may pass the limit by one step. Beyond that each first evicts more than it adds, so the excess cannot grow.
func (c *Core) evictFor(size int64) bool {
	evictions := c.memory.evictions
	target := c.runner.opts.MemoryLimit - c.stateBeyondAllowance(0) - size - c.evictStep()
	if !evictions.Busy() && !c.cleaner.Reclaiming() {
		evictions.Add(func() { c.evict(target) })
	}
	if !evictions.Busy() && !c.cleaner.Reclaiming() {
		return c.hasRoom(size)
	}
	if c.hasRoom(size - c.evictStep()) {
		return true
	}
	const withOverhead = 3 // the references to a very small batch take twice its size
	before := c.arena.Pinned()
	c.jobs.Atomically(func() { c.evict(max(target, before-withOverhead*size)) })
	return c.hasRoom(size) || before-c.arena.Pinned() >= size
}

// evict deletes the records that arrived first, outside the internal topics, until the arena pins at most target bytes.
func (c *Core) evict(target int64) {
	c.arena.ReleaseRemoved()
	var logs []*log.Log
	var owners []*replication.Partition
	for _, t := range c.cluster.Topics() {
		for _, p := range t.Partitions {
			for _, r := range p.Replicas() {
				if r.Log.HighWatermark() > r.Log.StartOffset() && !IsInternal(t.Name) {
					logs, owners = append(logs, r.Log), append(owners, p)
				}
			}
			c.Spend(ItemCost)
		}
	}
	evicted := map[*log.Log]int64{}
	c.arena.EvictAndReport(slices.Values(logs), target, func(l *log.Log, from int64) { evicted[l] += l.StartOffset() - from })
	var records, inPartition int64
	for i, p := range owners {
		inPartition = max(inPartition, evicted[logs[i]])
		if i+1 < len(owners) && owners[i+1] == p {
			continue
		}
		if inPartition > 0 {
			c.later(func() { p.Sync(c.now) }) // not in the middle of the write that is making room
			c.jobs.Charge(changeCost)
		}
		records, inPartition = records+inPartition, 0
		c.Spend(ItemCost)
	}
	c.reportEviction(records)
}

func (c *Core) reportEviction(records int64) {
	if records == 0 {
		return
	}
	m, level := &c.memory, zapcore.DebugLevel
	m.EvictedRecords += records
	if c.now.Sub(m.warned) >= evictionWarnings {
		m.warned, level = c.now.Time, zapcore.WarnLevel
	}
	c.emit(journal.Event{
		Level: level, Kind: "records-evicted", Cause: "memory-limit",
		Message: fmt.Sprintf("the oldest %d records are evicted to stay within --memory-limit (%d so far)", records, m.EvictedRecords),
	})
}
