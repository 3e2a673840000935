package replication

import (
	"slices"
	"time"

	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/wire"
)

func (p *Partition) followsInSync(r *Replica) bool {
	return r.Broker.ID != p.Leader && slices.Contains(p.ISR, r.Broker.ID)
}

// maxLag is how long a follower may be behind and stay in the ISR.
func (p *Partition) maxLag() time.Duration {
	return millis(p.Topic.cluster.opts.Settings.Broker().ReplicaLagTimeMaxMs)
}

// isCatchingUp reports whether r is a slow follower that keeps pace. The high watermark waits for it even outside
// the ISR (Partition.maybeIncrementLeaderHW), or under steady writes it could never join.
func (p *Partition) isCatchingUp(r *Replica) bool {
	return r.keepsPace && p.fetching(r) && r.Broker.Lag < p.maxLag()
}

// caughtUpFollowers returns the followers that may join the ISR: those that have reached both the high watermark
// and the start of the leader's epoch (Partition.isFollowerInSync).
func (p *Partition) caughtUpFollowers(leader *log.Log, now wire.Now) []int32 {
	if len(p.ISR) == len(p.replicas) {
		return nil
	}
	var ids []int32
	for _, r := range p.replicas {
		if p.fetching(r) && !r.Broker.Fenced && !p.followsInSync(r) &&
			r.fetched >= max(leader.HighWatermark(), p.EpochStart) && !due(p.outOfSyncAt(r), now) {
			ids = append(ids, r.Broker.ID)
		}
	}
	return ids
}

// outOfSyncAt returns when a follower will have been behind for too long, or
// zero if it is not behind.
func (p *Partition) outOfSyncAt(r *Replica) time.Time {
	if r.fetched == p.LeaderLog().EndOffset() {
		return time.Time{}
	}
	return r.caughtUp.Add(p.maxLag())
}

// shrinkWindowFraction is the fraction of replica.lag.time.max.ms within which followers leave together.
const shrinkWindowFraction = 30

// shrinkAt returns when the ISR next loses a follower, or zero. Kafka checks only twice
// in replica.lag.time.max.ms, so followers that stop at nearly the same time leave in
// one change, and if that goes below the minimum, all of them are eligible leaders.
func (p *Partition) shrinkAt() (at time.Time) {
	for _, r := range p.replicas {
		if p.followsInSync(r) {
			at = earliest(at, p.outOfSyncAt(r))
		}
	}
	if at.IsZero() {
		return at
	}
	latest := at.Add(p.maxLag() / shrinkWindowFraction)
	for _, r := range p.replicas {
		if own := p.outOfSyncAt(r); p.followsInSync(r) && own.After(at) && !own.After(latest) {
			at = own
		}
	}
	return at
}

// Deadline returns when Expire next has work, or zero.
func (p *Partition) Deadline() time.Time {
	if !p.Available() {
		return p.uncleanCheckAt
	}
	next := earliest(p.rebalanceAt, p.shrinkAt())
	for _, r := range p.replicas {
		if !r.backlogAt.IsZero() && p.fetching(r) {
			next = earliest(next, r.backlogAt)
		}
		if len(r.inTransit) > 0 && p.fetching(r) {
			next = earliest(next, r.inTransit[0].written.Add(r.Broker.Lag))
		}
		if !r.throttledUntil.IsZero() && p.fetching(r) {
			next = earliest(next, r.throttledUntil)
		}
	}
	return next
}

// Expire does what is due: slow and throttled followers fetch, lagging ones
// leave the ISR, and the controller's periodic elections take place.
func (p *Partition) Expire(now wire.Now) {
	if due(p.uncleanCheckAt, now) {
		p.uncleanCheckAt = time.Time{}
		cause := causeConfigChanged
		if p.Reassigning() {
			cause = causeReassignment
		}
		p.change(p.proposal(), cause, now)
	}
	p.replicate(now)
	if !p.Available() {
		return
	}
	next := p.proposal()
	shrink := due(p.shrinkAt(), now)
	for _, r := range p.replicas {
		if shrink && p.followsInSync(r) && due(p.outOfSyncAt(r), now) {
			next.isr = without(next.isr, r.Broker.ID)
		}
	}
	p.change(next, causeFollowerLagged, now)
	if due(p.rebalanceAt, now) {
		p.rebalanceAt = time.Time{}
		p.electLeader(p.Assignment[0], causePreferredElection, now)
	}
}

// scheduleRebalance waits for the controller's next periodic check, but only
// while that check would move the leader, so that a balanced cluster stays idle.
func (p *Partition) scheduleRebalance(now wire.Now) {
	c := p.Topic.cluster
	preferred := p.Assignment[0]
	if p.Leader == preferred || !slices.Contains(p.ISR, preferred) || !c.opts.Settings.Broker().AutoLeaderRebalanceEnable {
		p.rebalanceAt = time.Time{}
	} else if p.rebalanceAt.IsZero() {
		p.rebalanceAt = c.nextCheck(min(c.opts.Settings.Broker().LeaderImbalanceCheckIntervalSeconds, 1<<40)*1000, now)
	}
}

// nextCheck returns when the controller next runs a task that it runs at this interval.
func (c *Cluster) nextCheck(intervalMs int64, now wire.Now) time.Time {
	interval := millis(intervalMs)
	return now.Add(interval - now.Sub(c.started)%interval)
}

func due(deadline time.Time, now wire.Now) bool { return !deadline.IsZero() && !now.Before(deadline) }

func earliest(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}
