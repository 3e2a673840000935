package core

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"time"

	"go.uber.org/zap/zapcore"

	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/broker/internal/timers"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
)

// Kafka checks every log at fixed intervals. Here a partition is checked only at
// those instants of the interval when it has changed or has something due.

// internalSegmentBytes is where an internal topic's segments roll at the latest.
// Compaction spares the active segment, and Kafka's hundred of 100 MiB each are not in memory.
const internalSegmentBytes = 1 << 20

// The kinds of check.
const (
	checkRetention = iota
	checkProducers
	checkCompaction
	checkKinds
)

// cleaner holds the schedule of every partition that has had data.
type cleaner struct {
	began      time.Time
	partitions map[*replication.Partition]*cleanup
	queue      []*cleanup // waiting to be compacted
	working    bool       // a goroutine is emptying the queue
}

type cleanup struct {
	timers.Timer
	partition *replication.Partition
	due       [checkKinds]time.Time // zero if nothing is
	// armedFor is the topic's settings while every check is set for its next instant.
	armedFor *config.Topic
	queued   bool
	passes   int
}

// scheduleCleanup has a changed partition checked at the next instant of each interval.
func (c *Core) scheduleCleanup(p *replication.Partition) {
	u := c.cleaner.partitions[p]
	if p.Deleted {
		if u != nil {
			c.timers.Stop(&u.Timer)
			delete(c.cleaner.partitions, p)
			c.repackLater()
		}
		return
	}
	if IsInternal(p.Topic.Name) {
		for _, r := range p.Replicas() {
			r.Log.RollAbove(internalSegmentBytes)
		}
	}
	if u == nil {
		if !slices.ContainsFunc(p.Replicas(), func(r *replication.Replica) bool { return r.Log.EndOffset() > 0 }) {
			return
		}
		u = c.newCleanup(p)
	}
	if u.armedFor != p.Config() {
		u.armedFor = p.Config()
		for kind := range checkKinds {
			c.checkBy(u, kind, c.now.Time)
		}
		c.timers.Set(&u.Timer, earliest(u.due[:]...))
	}
}

func (c *Core) newCleanup(p *replication.Partition) *cleanup {
	if c.cleaner.partitions == nil {
		c.cleaner.began, c.cleaner.partitions = c.now.Time, map[*replication.Partition]*cleanup{}
	}
	u := &cleanup{partition: p}
	u.Fire = func() { c.cleanUp(u, false) }
	c.cleaner.partitions[p] = u
	return u
}

// checkBy asks for a check at the first instant of its interval that is after now and not before at.
func (c *Core) checkBy(u *cleanup, kind int, at time.Time) {
	const longest = 1 << 40 // milliseconds, which a Duration can hold
	b := c.settings.Broker()
	ms := [checkKinds]int64{b.LogRetentionCheckIntervalMs, int64(b.ProducerIDExpirationCheckIntervalMs), b.LogCleanerBackoffMs}[kind]
	if kind == checkCompaction && (!b.LogCleanerEnable || b.LogCleanerThreads == 0 || !log.Compacts(u.partition.Config())) {
		return
	}
	if first := c.cluster.Started().Add(time.Duration(min(b.LogInitialTaskDelayMs, longest)) * time.Millisecond); kind == checkRetention && first.After(at) {
		at = first
	}
	interval := time.Duration(min(max(ms, 1), longest)) * time.Millisecond
	passed := max(at.Sub(c.cleaner.began)-1, c.now.Sub(c.cleaner.began))
	u.due[kind] = earliest(u.due[kind], c.cleaner.began.Add(passed-passed%interval).Add(interval))
}

func earliest(times ...time.Time) (first time.Time) {
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}

// cleanUp makes the checks that are due, or all that are set.
func (c *Core) cleanUp(u *cleanup, all bool) {
	u.armedFor = nil
	for kind, check := range [checkKinds]func(*cleanup){c.retain, c.expireProducers, c.queueCompaction} {
		if due := u.due[kind]; !due.IsZero() && (all || !due.After(c.now.Time)) {
			u.due[kind] = time.Time{}
			check(u)
		}
	}
	c.timers.Set(&u.Timer, earliest(u.due[:]...))
}

// cleanUpAll ends a jump of the clock. Kafka's checks may fall on any instant, so
// they may fall on this one, and a test need not add their intervals to its jump.
func (c *Core) cleanUpAll() {
	var all []*cleanup
	for _, u := range c.cleaner.partitions {
		if !u.At().IsZero() || u.queued {
			all = append(all, u)
		}
	}
	slices.SortFunc(all, func(a, b *cleanup) int {
		return cmp.Or(cmp.Compare(a.partition.Topic.Name, b.partition.Topic.Name), cmp.Compare(a.partition.Index, b.partition.Index))
	})
	for _, u := range all {
		if u.queued {
			u.due[checkCompaction] = c.now.Time
		}
		c.cleanUp(u, true)
	}
}

// runningLogs yields the logs of a partition whose brokers run, the leader's first.
func runningLogs(p *replication.Partition) iter.Seq[*log.Log] {
	return func(yield func(*log.Log) bool) {
		if p.Available() && !yield(p.LeaderLog()) {
			return
		}
		for _, r := range p.Replicas() {
			if r.Broker.ID != p.Leader && r.Broker.State == replication.Running && !yield(r.Log) {
				return
			}
		}
	}
}

func (c *Core) retain(u *cleanup) {
	p := u.partition
	for l := range runningLogs(p) {
		from := l.StartOffset()
		if bySize, byTime := l.Retain(p.Config(), c.now); bySize || byTime {
			cause := "retention.bytes"
			if byTime {
				cause = "retention.ms"
			}
			c.deletedRecords(p, l, from, cause)
		}
		if at, ok := l.NextRetention(p.Config()); ok {
			c.checkBy(u, checkRetention, at)
		}
	}
}

// deletedRecords passes on that a log's start has moved up from an offset.
func (c *Core) deletedRecords(p *replication.Partition, l *log.Log, from int64, cause string) {
	if l == p.LeaderLog() {
		c.emitPartition(p, journal.Event{
			Kind: "records-deleted", Cause: cause, Broker: p.Leader,
			Message: fmt.Sprintf("offsets %d to %d are deleted", from, l.StartOffset()-1),
		})
	}
	p.Sync(c.now)
	c.repackLater()
}

func (c *Core) expireProducers(u *cleanup) {
	for l := range runningLogs(u.partition) {
		if at, ok := l.ExpireProducers(millis(c.settings.Broker().ProducerIDExpirationMs), c.now); ok {
			c.checkBy(u, checkProducers, at)
		}
	}
}

// queueCompaction has a partition compacted off the lock. In a jump of the clock,
// and with a manual one, it is compacted at once, so that the outcome is settled.
func (c *Core) queueCompaction(u *cleanup) {
	if c.jumping || c.runner.realTimer == nil {
		for pass := c.planCompaction(u); pass != nil; pass = c.planCompaction(u) {
			pass.Run()
			c.installCompaction(u, pass)
		}
		return
	}
	if !u.queued {
		u.queued = true
		c.cleaner.queue = append(c.cleaner.queue, u)
	}
	if !c.cleaner.working {
		c.cleaner.working = true
		c.runner.background.Go(c.compactQueued)
	}
}

// compactQueued runs in a goroutine of its own, and takes the lock for each look at c.
func (c *Core) compactQueued() {
	defer c.runner.panics().Recover("the log cleaner")
	var u *cleanup
	var pass *log.Compaction
	var passes int
	for more := true; more; {
		c.runner.Step(func(current *Core) {
			more = current == c && !c.runner.closed
			if !more {
				return
			}
			if pass != nil && u.passes == passes { // or a jump has overtaken it
				c.installCompaction(u, pass)
			}
			u, pass = c.nextCompaction()
			if pass != nil {
				passes = u.passes
			}
			more, c.cleaner.working = pass != nil, pass != nil
		})
		if more {
			pass.Run()
		}
	}
}

// nextCompaction plans a pass for the first queued partition that needs one. The
// partition stays first until none of its replicas does.
func (c *Core) nextCompaction() (*cleanup, *log.Compaction) {
	for len(c.cleaner.queue) > 0 {
		u := c.cleaner.queue[0]
		if pass := c.planCompaction(u); pass != nil {
			return u, pass
		}
		u.queued, c.cleaner.queue[0], c.cleaner.queue = false, nil, c.cleaner.queue[1:]
		if !u.partition.Deleted {
			c.timers.Set(&u.Timer, earliest(u.due[:]...))
		}
	}
	return nil, nil
}

// planCompaction returns a pass that one of the replicas needs now, or notes when one may.
func (c *Core) planCompaction(u *cleanup) *log.Compaction {
	cfg := u.partition.Config()
	for l := range runningLogs(u.partition) {
		if pass := l.PlanCompaction(cfg, c.now); pass != nil {
			return pass
		}
		if at, ok := l.NextCompaction(cfg, c.now); ok {
			c.checkBy(u, checkCompaction, at)
		}
	}
	return nil
}

func (c *Core) installCompaction(u *cleanup, pass *log.Compaction) {
	p := u.partition
	u.passes++
	for l := range runningLogs(p) {
		if l.Compact(pass) && l == p.LeaderLog() {
			c.emitPartition(p, journal.Event{
				Level: zapcore.DebugLevel, Kind: "log-compacted", Cause: "cleanup.policy", Broker: p.Leader,
				Message: fmt.Sprintf("compaction removes %d records", pass.Removed),
			})
		}
	}
	p.Sync(c.now)
	c.repackLater()
}
