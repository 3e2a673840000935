package core

import (
	"fmt"
	"iter"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"go.uber.org/zap/zapcore"

	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/wire"
)

const (
	// Evicting a little more than a write needs spreads the walk over all partitions across many writes.
	evictFraction = 16
	maxEvictStep  = 16 << 20
	// evictionWarnings is the least time between two warnings of eviction in the log.
	evictionWarnings = time.Minute
)

// Memory says what the memory limit has done.
type Memory struct {
	// RefusedWrites counts the batches refused for lack of room, and EvictedRecords the offsets evicted.
	RefusedWrites, EvictedRecords int64
	// Full says that the last write was refused, and that one like it would be again.
	Full bool
}

type memoryState struct {
	Memory
	refusedSize int64
	warned      time.Time
	repacking   bool
	state       stateMemory
}

// Memory returns what the memory limit has done.
func (c *Core) Memory() Memory {
	m := c.memory.Memory
	m.Full = m.Full && !c.hasRoom(c.memory.refusedSize)
	return m
}

func (c *Core) hasRoom(size int64) bool {
	return c.counted()+size <= c.runner.opts.MemoryLimit
}

// counted returns the bytes that stand against the limit.
func (c *Core) counted() int64 { return c.arena.Pinned() + c.stateBeyondAllowance(0) }

// makeRoom is the memory limit's check before a client's batch is appended. Offset
// commits and transaction markers skip it: they let consumers, and so deletion, go on.
func (c *Core) makeRoom(batch *log.Batch) *wire.Error {
	return c.makeRoomFor(int64(len(batch.Bytes())))
}

func (c *Core) makeRoomFor(size int64) *wire.Error {
	m := &c.memory
	if !c.hasRoom(size) {
		c.refreshState()
		c.repack() // first, so that nothing is evicted to make room for unused bytes
	}
	if !c.hasRoom(size) && c.runner.opts.OnFull == config.Evict && size <= c.runner.opts.MemoryLimit {
		c.evict(size)
	}
	if !c.hasRoom(size) {
		c.repack()
	}
	if !c.hasRoom(size) {
		return c.refuseWrite(size)
	}
	if m.Full && c.hasRoom(m.refusedSize) {
		m.Full = false
		c.emit(journal.Event{Kind: "memory-available", Cause: "data-freed", Message: "stored data is below --memory-limit again, and writes resume"})
	}
	return nil
}

func (c *Core) refuseWrite(size int64) *wire.Error {
	m := &c.memory
	err := wire.Errorf(kerr.KafkaStorageError,
		"kafsim's stored data takes %d bytes, and %d more would pass --memory-limit (%d): delete topics or records, lower retention, raise the limit or use --on-full evict",
		c.counted(), size, c.runner.opts.MemoryLimit)
	if !m.Full {
		c.emit(journal.Event{Level: zapcore.WarnLevel, Kind: "memory-full", Cause: "memory-limit", Message: "writes are refused: " + *err.Message()})
	}
	m.Full, m.refusedSize = true, size
	m.RefusedWrites++
	return err
}

// evict deletes the records that arrived first, outside the internal topics.
func (c *Core) evict(size int64) {
	limit := c.runner.opts.MemoryLimit
	var starts []int64
	for l := range c.logs(false) {
		starts = append(starts, l.StartOffset())
	}
	c.arena.Evict(c.logs(false), limit-c.stateBeyondAllowance(0)-size-min(limit/evictFraction, maxEvictStep))
	var records int64
	for _, t := range c.cluster.Topics() {
		if IsInternal(t.Name) {
			continue
		}
		for _, p := range t.Partitions {
			var evicted int64
			for _, r := range p.Replicas() {
				evicted, starts = max(evicted, r.Log.StartOffset()-starts[0]), starts[1:]
			}
			records += evicted
			if evicted > 0 {
				c.later(func() { p.Sync(c.now) })
			}
		}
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

// logs yields the log of every replica.
func (c *Core) logs(withInternal bool) iter.Seq[*log.Log] {
	return func(yield func(*log.Log) bool) {
		for _, t := range c.cluster.Topics() {
			if IsInternal(t.Name) && !withInternal {
				continue
			}
			for _, p := range t.Partitions {
				for _, r := range p.Replicas() {
					if !yield(r.Log) {
						return
					}
				}
			}
		}
	}
}

// repackLater follows a removal of data: once in a step, however many there are.
func (c *Core) repackLater() {
	if !c.memory.repacking {
		c.memory.repacking = true
		c.later(c.repack)
	}
}

func (c *Core) repack() {
	c.memory.repacking = false
	if c.arena.Fragmented() {
		c.arena.Repack(c.logs(true))
	}
}
