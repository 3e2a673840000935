package cleaner

import (
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
)

func (c *Cleaner) queueCompaction(s *schedule) {
	if c.scheduleCompaction(s) && !s.queued {
		s.queued = true
		c.compactions.Add(func() { c.compact(s) })
	}
}

// scheduleCompaction reports whether a replica needs a pass now, and sets a check for when the others may.
func (c *Cleaner) scheduleCompaction(s *schedule) (due bool) {
	now := c.opts.Now()
	for _, l := range runningLogs(s.partition) {
		if at, ok := l.NextCompaction(s.partition.Config(), now); ok && at.After(now.Time) {
			c.checkBy(s, checkCompaction, at)
		} else if ok {
			due = true
		}
	}
	return due
}

// compact is a job. One pass usually serves all replicas, so that they go on sharing their bytes;
// one whose log differs gets a pass of its own.
func (c *Cleaner) compact(s *schedule) {
	defer func() { s.queued = false }()
	p := s.partition
	for _, l := range runningLogs(p) {
		if c.stopped || p.Deleted {
			return
		}
		if pass := l.PlanCompaction(p.Config(), c.opts.Now()); pass != nil {
			c.run(p, pass)
		}
	}
	if c.scheduleCompaction(s) { // producers have added enough for another pass meanwhile
		c.checkBy(s, checkCompaction, c.opts.Now().Time)
	}
	c.setTimer(s)
}

// run installs a pass in parts, and frees what each replaces before it copies more.
func (c *Cleaner) run(p *replication.Partition, pass *log.Compaction) {
	share := c.opts.MemoryLimit / 64
	pass.LimitMemory(16<<20+share, 8<<20+share)
	removed := int64(-1) // from the leader's log, once that has installed a part
	for more := true; more; more = !c.stopped && !p.Deleted && pass.Resume(c.WaitForMemory) {
		c.opts.Jobs.Unlocked(pass.Run)
		for _, l := range runningLogs(p) {
			if !c.stopped && l.Compact(pass) && l == p.LeaderLog() {
				removed = pass.Removed
			}
		}
		c.LogCleaned(p)
	}
	if removed >= 0 {
		c.opts.Compacted(p, removed)
	}
}

// internalSegmentBytes is where an internal topic's segments roll at the latest. Compaction
// leaves out the active segment, and a hundred of Kafka's 100 MiB would not fit in memory.
func (c *Cleaner) internalSegmentBytes() int64 {
	return min(max(c.opts.MemoryLimit/2048, 16<<10), 1<<20)
}

// CompactBacklog reports whether over half of an internal topic's partition, and more than two
// segments of it, await compaction. If so, that starts without waiting for the next check.
func (c *Cleaner) CompactBacklog(p *replication.Partition) bool {
	s, l := c.schedules[p], p.LeaderLog()
	if s == nil || l == nil || 2*l.DirtyBytes() <= l.Size()+2*c.internalSegmentBytes() {
		return false
	}
	if b := c.opts.Settings.Broker(); b.LogCleanerEnable && b.LogCleanerThreads > 0 {
		c.queueCompaction(s)
	}
	return true
}
