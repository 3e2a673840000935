package core

import (
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"go.uber.org/zap/zapcore"

	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// State is what clients make the cluster keep beside records: groups, offsets, transactions,
// settings, quotas, ACLs, credentials and faults. It counts against the memory limit once it
// passes an allowance of its own, so that a consumer can still join a cluster that is full of records.
//
// A handler calls keep before it adds to the state, with an estimate. Nothing reports what it
// frees: the state is measured anew whenever the estimates add up, or stand in a request's way.

// The shares of the memory limit that come on top of it. With the collector's headroom they stay under a quarter.
func stateAllowance(limit int64) int64   { return 16<<20 + limit/32 }
func sessionAllowance(limit int64) int64 { return 4<<20 + limit/20 }
func historyAllowance(limit int64) int64 { return 4<<20 + limit/40 }
func auditAllowance(limit int64) int64   { return 4<<20 + limit/64 }

const (
	// smallState is quick enough to measure for each request that needs to know.
	smallState = 1 << 20
	// remeasureAfter is how old the measure of a larger state may be when a request is refused by it.
	remeasureAfter = time.Second
)

type stateMemory struct {
	measured, added int64
	measuredAt      time.Time
}

func (s *stateMemory) bytes() int64 { return s.measured + s.added }

// measureState visits all of the state: at once if that is quick, and else in a job.
func (c *Core) measureState() {
	const visitCost = time.Microsecond
	m := &c.memory
	measure := func(between func()) {
		earlier := m.state.added
		bytes := c.settings.Bytes() + c.quotas.Bytes() + c.acls.Bytes() + c.users.Bytes() + c.faults.Bytes() +
			c.groupBytes(between) + c.txns.Bytes(between) + c.shareBytes(between)
		m.state = stateMemory{measured: bytes, added: m.state.added - earlier, measuredAt: c.now.Time}
	}
	if m.state.measured < 8*smallState && !m.measures.Busy() {
		measure(func() {})
	} else if !m.measures.Busy() {
		m.measures.Add(func() { measure(func() { c.Spend(visitCost) }) })
	}
}

func (c *Core) refreshState() {
	if s := &c.memory.state; s.bytes() < smallState || c.now.Sub(s.measuredAt) >= remeasureAfter {
		c.measureState()
	}
}

// stateBeyondAllowance returns the bytes of state that count against the limit.
func (c *Core) stateBeyondAllowance(more int64) int64 {
	return max(c.memory.state.bytes()+more-stateAllowance(c.runner.opts.MemoryLimit), 0)
}

func (c *Core) stateFits(more int64) bool {
	beyond := c.stateBeyondAllowance(more)
	return beyond == 0 || c.arena.Pinned()+beyond <= c.runner.opts.MemoryLimit
}

// stateGrew counts state that could not be refused.
func (c *Core) stateGrew(bytes int64) {
	s := &c.memory.state
	if s.added > max(s.measured/8, smallState) {
		c.measureState()
	}
	s.added += bytes
}

// keep makes room for more state, or refuses it. what names it for the log.
func (c *Core) keep(what string, bytes int64) *wire.Error {
	if bytes <= 0 {
		return nil
	}
	err := c.makeRoomForState(what, bytes)
	if err == nil {
		c.stateGrew(bytes)
	}
	return err
}

// assignmentBytes is the room that a member needs to be given partitions. Assignments may pass
// the limit by half of the allowance, so that groups still rebalance when other state is refused.
func (c *Core) assignmentBytes(partitions int) int64 {
	return group.AssignedBytes(partitions) - stateAllowance(c.runner.opts.MemoryLimit)/2
}

func (c *Core) makeRoomForState(what string, bytes int64) *wire.Error {
	if !c.stateFits(bytes) {
		c.refreshState()
	}
	opts := &c.runner.opts
	fits := c.stateFits(bytes)
	if !fits && opts.OnFull == config.Evict && c.stateBeyondAllowance(bytes) <= opts.MemoryLimit {
		fits = c.evictFor(c.stateBeyondAllowance(bytes) - c.stateBeyondAllowance(0))
	}
	if fits {
		return nil
	}
	message := fmt.Sprintf("kafsim has no memory for %s: groups, offsets and other state take %d bytes and records %d, and --memory-limit is %d",
		what, c.memory.state.bytes(), c.arena.Pinned(), opts.MemoryLimit)
	c.emit(journal.Event{Level: zapcore.WarnLevel, Kind: "limit-reached", Cause: "memory-limit", Message: message})
	return wire.Errorf(kerr.PolicyViolation, "%s", message)
}

// checkBacklog precedes a coordinator's append. Its records replace earlier ones, so the memory limit does not
// refuse them. When memory is short they are compacted early, and wait only while compaction is behind.
func (c *Core) checkBacklog(p *replication.Partition) *wire.Error {
	limit := c.runner.opts.MemoryLimit
	if c.counted() > limit/2 && c.cleaner.CompactBacklog(p) && c.counted() > limit+stateAllowance(limit)/2 {
		return wire.Err(kerr.CoordinatorNotAvailable)
	}
	return nil
}

// MemoryUsed returns the bytes that count against the memory limit.
func (c *Core) MemoryUsed() int64 {
	if c.stateBeyondAllowance(0) > 0 {
		c.refreshState()
	}
	return c.counted()
}

// minFreed is the least fall in memory that is worth telling of.
const minFreed = 32 << 20

// MemoryFreed receives a value when much of what the cluster held has gone.
func (r *Runner) MemoryFreed() <-chan struct{} { return r.freed }

// noteFreed ends each step.
func (r *Runner) noteFreed() {
	const partitionBytes = 1 << 10
	c := r.core
	held := c.arena.Pinned() + c.memory.state.measured + partitionBytes*int64(c.cluster.Partitions())
	r.mostHeld = max(r.mostHeld, held)
	if r.mostHeld-held < max(r.mostHeld/4, minFreed) {
		return
	}
	r.mostHeld = held
	select {
	case r.freed <- struct{}{}:
	default:
	}
}
