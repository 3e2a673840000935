package core

import (
	"fmt"

	"go.uber.org/zap/zapcore"

	"github.com/kafsim/kafsim/broker/internal/cleaner"
	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/replication"
)

func (c *Core) startCleaner() {
	c.memory.measures = c.jobs.NewQueue()
	c.cleaner = cleaner.New(cleaner.Options{
		MemoryLimit: c.runner.opts.MemoryLimit,
		Cluster:     c.cluster, Arena: c.arena, Settings: c.settings, Timers: &c.timers, Jobs: c.jobs,
		Now: c.Now, IsInternal: IsInternal, Deleted: c.emitRecordsDeleted, Compacted: c.emitCompacted,
	})
}

// emitRecordsDeleted reports that the start of a leader's log has moved up from an offset.
func (c *Core) emitRecordsDeleted(p *replication.Partition, from int64, cause string) {
	c.emitPartition(p, journal.Event{
		Kind: "records-deleted", Cause: cause, Broker: new(p.Leader),
		Message: fmt.Sprintf("offsets %d to %d are deleted", from, p.LeaderLog().StartOffset()-1),
	})
}

func (c *Core) emitCompacted(p *replication.Partition, records int64) {
	c.emitPartition(p, journal.Event{
		Level: zapcore.DebugLevel, Kind: "log-compacted", Cause: "cleanup.policy", Broker: new(p.Leader),
		Message: fmt.Sprintf("compaction removes %d records", records),
	})
}

// WaitForMemory suspends the calling job until the memory of what has been removed is free.
func (c *Core) WaitForMemory() { c.cleaner.WaitForMemory() }
