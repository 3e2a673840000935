// Package cleaner removes stored data: retention and the expiry of producers (Kafka's
// LogManager), compaction (LogCleaner), and the repacking of the memory that they leave sparse.
//
// Kafka checks every log at fixed intervals. Here a partition is checked only at those
// instants of the interval at which it has changed or has something due, so an idle
// cluster has no timer set. The core's lock guards a Cleaner.
package cleaner

import (
	"iter"
	"slices"
	"time"

	"github.com/kafsim/kafsim/broker/internal/jobs"
	"github.com/kafsim/kafsim/broker/internal/timers"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// Options is what a Cleaner uses of the core.
type Options struct {
	Cluster     *replication.Cluster
	Arena       *log.Arena
	Settings    *config.Store
	Timers      *timers.Heap
	Jobs        *jobs.Scheduler
	Now         func() wire.Now
	IsInternal  func(topic string) bool
	MemoryLimit int64
	// Deleted is told that a setting has moved the start of a leader's log up from an offset.
	Deleted func(p *replication.Partition, from int64, setting string)
	// Compacted is told how many records a pass has removed from a leader's log.
	Compacted func(p *replication.Partition, records int64)
}

// Cleaner holds the schedule of every partition that has had data.
type Cleaner struct {
	opts      Options
	began     time.Time // the intervals count from here
	schedules map[*replication.Partition]*schedule
	// Separate queues, so that memory is freed while a long compaction runs.
	compactions, reclaims *jobs.Queue
	stopped               bool
}

// New returns a cleaner with nothing scheduled.
func New(opts Options) *Cleaner {
	opts.Arena.SetPacer(opts.Jobs)
	return &Cleaner{opts: opts, compactions: opts.Jobs.NewQueue(), reclaims: opts.Jobs.NewQueue()}
}

// Stop makes the unfinished jobs end early, for a cluster that is closed or replaced.
func (c *Cleaner) Stop() { c.stopped = true }

// Wait suspends the calling job until the compactions that are queued have ended.
func (c *Cleaner) Wait() { c.compactions.Wait() }

// The kinds of check.
const (
	checkRetention = iota
	checkProducers
	checkCompaction
	checkKinds
)

const (
	checkCost = 10 * time.Microsecond // all checks of one partition
	visitCost = 100 * time.Nanosecond // a look at a partition
)

type schedule struct {
	timers.Timer
	partition *replication.Partition
	due       [checkKinds]time.Time // zero if nothing is
	// armedFor is the topic's settings while every check is set for its next instant. It makes the next change free.
	armedFor *config.Topic
	queued   bool // for compaction
}

// PartitionChanged has a partition checked at the next instant of each interval.
func (c *Cleaner) PartitionChanged(p *replication.Partition) {
	s := c.schedules[p]
	if c.opts.Arena.HasRemoved() || c.opts.Arena.HasCrowded() || p.Deleted {
		c.Reclaim()
	}
	if p.Deleted {
		if s != nil {
			c.opts.Timers.Stop(&s.Timer)
			delete(c.schedules, p)
		}
		return
	}
	if c.opts.IsInternal(p.Topic.Name) {
		for _, r := range p.Replicas() {
			r.Log.RollAbove(c.internalSegmentBytes())
		}
	}
	if s == nil {
		if !slices.ContainsFunc(p.Replicas(), func(r *replication.Replica) bool { return r.Log.EndOffset() > 0 }) {
			return
		}
		s = c.newSchedule(p)
	}
	if s.armedFor != p.Config() {
		s.armedFor = p.Config()
		for kind := range checkKinds {
			c.checkBy(s, kind, c.opts.Now().Time)
		}
		c.setTimer(s)
	}
}

func (c *Cleaner) newSchedule(p *replication.Partition) *schedule {
	if c.schedules == nil {
		c.began, c.schedules = c.opts.Now().Time, map[*replication.Partition]*schedule{}
	}
	s := &schedule{partition: p}
	s.Fire = func() { c.check(s, false) }
	c.schedules[p] = s
	return s
}

func (c *Cleaner) setTimer(s *schedule) {
	if !s.partition.Deleted {
		c.opts.Timers.Set(&s.Timer, earliest(s.due[:]...))
	}
}

// checkBy asks for a check at the first instant of its interval that is after now and not before at.
func (c *Cleaner) checkBy(s *schedule, kind int, at time.Time) {
	const longest = 1 << 40 // milliseconds, which a Duration can hold
	b := c.opts.Settings.Broker()
	ms := [checkKinds]int64{b.LogRetentionCheckIntervalMs, int64(b.ProducerIDExpirationCheckIntervalMs), b.LogCleanerBackoffMs}[kind]
	if kind == checkCompaction && (!b.LogCleanerEnable || b.LogCleanerThreads == 0 || !log.Compacts(s.partition.Config())) {
		return
	}
	if first := c.opts.Cluster.Started().Add(time.Duration(min(b.LogInitialTaskDelayMs, longest)) * time.Millisecond); kind == checkRetention && first.After(at) {
		at = first
	}
	interval := time.Duration(min(max(ms, 1), longest)) * time.Millisecond
	passed := max(at.Sub(c.began)-1, c.opts.Now().Sub(c.began))
	s.due[kind] = earliest(s.due[kind], c.began.Add(passed-passed%interval).Add(interval))
}

func earliest(times ...time.Time) (first time.Time) {
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}

// check makes the checks that are due, or all that are set.
func (c *Cleaner) check(s *schedule, all bool) {
	s.armedFor = nil
	for kind, check := range [checkKinds]func(*schedule){c.retain, c.expireProducers, c.queueCompaction} {
		if due := s.due[kind]; !due.IsZero() && (all || !due.After(c.opts.Now().Time)) {
			s.due[kind] = time.Time{}
			check(s)
		}
	}
	c.setTimer(s)
	c.opts.Jobs.Charge(checkCost)
}

// CheckAll ends a jump of the clock, in the jump's job. Kafka's checks may fall on any instant,
// so they may fall on this one, and a test need not add their intervals to its jump.
func (c *Cleaner) CheckAll() {
	for p := range c.partitions() {
		if s := c.schedules[p]; s != nil && !s.At().IsZero() {
			c.check(s, true)
		}
	}
	c.Wait()
}

// partitions yields every partition, in a fixed order, and may suspend the calling job before each.
func (c *Cleaner) partitions() iter.Seq[*replication.Partition] {
	return func(yield func(*replication.Partition) bool) {
		for _, t := range c.opts.Cluster.Topics() {
			for _, p := range t.Partitions {
				c.opts.Jobs.Spend(visitCost)
				if c.stopped || !yield(p) {
					return
				}
			}
		}
	}
}

// runningLogs returns the logs of a partition whose brokers run, the leader's first.
func runningLogs(p *replication.Partition) []*log.Log {
	logs := make([]*log.Log, 0, len(p.Replicas()))
	if p.Available() {
		logs = append(logs, p.LeaderLog())
	}
	for _, r := range p.Replicas() {
		if r.Broker.ID != p.Leader && r.Broker.State == replication.Running {
			logs = append(logs, r.Log)
		}
	}
	return logs
}
