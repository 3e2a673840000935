package core

import (
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"go.uber.org/zap/zapcore"

	"github.com/kafsim/kafsim/broker/internal/jobs"
	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/wire"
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
	state       stateMemory
	evictions   *jobs.Queue
	measures    *jobs.Queue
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

// makeRoomFor is the memory limit's check before a client's batch is appended. Offset
// commits and transaction markers skip it: they let consumers, and so deletion, go on.
func (c *Core) makeRoomFor(size int64) *wire.Error {
	if !c.hasRoom(size) {
		c.refreshState()
		c.cleaner.Reclaim() // first, so that nothing is evicted to make room for unused bytes
	}
	if !c.hasRoom(size) && c.runner.opts.OnFull == config.Evict && size <= c.runner.opts.MemoryLimit && c.evictFor(size) {
		c.writeAccepted()
		return nil
	}
	if !c.hasRoom(size) {
		c.cleaner.Reclaim()
	}
	if !c.hasRoom(size) {
		return c.refuseWrite(size)
	}
	c.writeAccepted()
	return nil
}

func (c *Core) writeAccepted() {
	if m := &c.memory; m.Full && c.hasRoom(m.refusedSize) {
		m.Full = false
		c.emit(journal.Event{Kind: "memory-available", Cause: "data-freed", Message: "stored data is below --memory-limit again, and writes resume"})
	}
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
