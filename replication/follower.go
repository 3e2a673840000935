package replication

import (
	"slices"
	"time"

	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/wire"
)

const (
	unknownOffset = -1
	// transitSlices bounds the writes remembered for a slow follower: those within
	// this fraction of its lag arrive together.
	transitSlices = 100
)

// Replica is one broker's copy of a partition.
type Replica struct {
	Broker *Broker
	Log    *log.Log

	// fetched is the follower's end offset as its leader knows it. It is unknown
	// until the follower has fetched, and so truncated, in the current epoch.
	fetched int64
	// caughtUp is the last time the follower had all of the leader's log. It is
	// brought up to date only when it starts to matter.
	caughtUp  time.Time
	inTransit []transit
	// backlogAt is when a follower that limitFetch has held back goes on, and otherwise zero.
	backlogAt time.Time
	// keepsPace says that a slow follower has received all that its leader had one lag ago.
	keepsPace bool

	// throttledUntil is when a follower that a throttle holds back may fetch again, and otherwise zero.
	throttledUntil, lastThrottledFetch time.Time

	dir  int
	move *move
}

// transit is a range of the leader's log that a slow follower has yet to receive.
type transit struct {
	written time.Time
	end     int64
}

func (r *Replica) resetFetchState(now wire.Now) {
	r.fetched = unknownOffset
	r.caughtUp = now.Time
	r.inTransit = nil
	r.keepsPace = false
}

// fetching reports whether r is a follower that can reach its leader.
func (p *Partition) fetching(r *Replica) bool {
	return r.Broker.ID != p.Leader && r.Broker.State == Running && !r.Broker.Paused && p.Available()
}

// noteCaughtUp is called before r's broker stops fetching or serving: up to now, the
// followers concerned were polling a leader with nothing new.
func (p *Partition) noteCaughtUp(r *Replica, now wire.Now) {
	for _, f := range p.replicas {
		if (f == r || r.Broker.ID == p.Leader) && p.fetching(f) && f.fetched == p.LeaderLog().EndOffset() {
			f.caughtUp = now.Time
		}
	}
}

// replicate brings the followers, the ISR and the high watermarks up to date.
func (p *Partition) replicate(now wire.Now) {
	p.mark()
	if !p.Available() {
		return
	}
	leader := p.LeaderLog()
	for _, r := range p.replicas {
		if p.fetching(r) {
			p.fetch(r, leader, now)
		}
	}
	if joined := p.caughtUpFollowers(leader, now); len(joined) > 0 {
		next := p.proposal()
		next.isr = slices.Concat(p.ISR, joined)
		p.change(next, causeFollowerCaughtUp, now) // replicates again, perhaps under a new leader
		return
	}
	p.advanceHighWatermark(leader)
	p.scheduleRebalance(now)
}

func (p *Partition) fetch(r *Replica, leader *log.Log, now wire.Now) {
	if r.fetched == unknownOffset {
		p.truncate(r, leader, now)
	}
	upTo := leader.EndOffset()
	if r.Broker.Lag > 0 {
		upTo = r.arrived(upTo, now)
	}
	r.backlogAt = time.Time{}
	allowed := p.throttled(r, leader, upTo, now)
	if allowed == upTo { // a throttled follower has a deadline of its own
		allowed = p.limitFetch(r, leader, upTo, now)
	}
	r.Log.Follow(leader, allowed, p.Config(), now)
	// Every fetch carries the high watermark: joining the ISR may make this follower the leader at once.
	r.Log.SetHighWatermark(leader.HighWatermark())
	r.fetched = r.Log.EndOffset()
	r.caughtUp = now.Time
	if len(r.inTransit) > 0 {
		r.caughtUp = r.inTransit[0].written
	}
}

// arrived queues the leader's new records for a slow follower, and returns the offset up to which its lag has
// passed.
func (r *Replica) arrived(leaderEnd int64, now wire.Now) int64 {
	upTo := r.Log.EndOffset()
	for len(r.inTransit) > 0 && now.Sub(r.inTransit[0].written) >= r.Broker.Lag {
		upTo = r.inTransit[0].end
		r.inTransit = r.inTransit[1:]
		r.keepsPace = true
	}
	last := transit{end: upTo}
	if n := len(r.inTransit); n > 0 {
		last = r.inTransit[n-1]
	}
	switch {
	case leaderEnd <= last.end:
	case now.Sub(last.written) < r.Broker.Lag/transitSlices:
		r.inTransit[len(r.inTransit)-1].end = leaderEnd
	default:
		r.inTransit = append(r.inTransit, transit{written: now.Time, end: leaderEnd})
	}
	return upTo
}

// truncate cuts a follower's log back to the last point it shares with the
// leader's, walking down the epochs that only the follower has (KIP-279, AbstractFetcherThread).
func (p *Partition) truncate(r *Replica, leader *log.Log, now wire.Now) {
	before, ttl := r.Log.EndOffset(), p.Topic.cluster.producerTTL()
	for epoch := r.Log.LatestEpoch(); epoch != NoEpoch; epoch = r.Log.LatestEpoch() {
		shared, leaderEnd := leader.EndOfEpoch(epoch)
		if shared == NoEpoch {
			r.Log.TruncateExpiring(r.Log.HighWatermark(), ttl, now)
			break
		}
		if shared == epoch && leaderEnd >= r.Log.EndOffset() {
			break // nothing diverges, so even an epoch with no records stays
		}
		_, ownEnd := r.Log.EndOfEpoch(shared)
		r.Log.TruncateExpiring(min(leaderEnd, ownEnd), ttl, now)
		if shared == epoch {
			break
		}
	}
	if after := r.Log.EndOffset(); after < before {
		p.Topic.cluster.emit(Truncated{Partition: p, Broker: r.Broker.ID, From: before, To: after})
	}
}

// advanceHighWatermark follows Partition.maybeIncrementLeaderHW: below the minimum ISR it does not move, which is
// what makes the ELR safe.
func (p *Partition) advanceHighWatermark(leader *log.Log) {
	if !p.UnderMinISR() {
		watermark := leader.EndOffset()
		for _, r := range p.replicas {
			if p.followsInSync(r) || p.isCatchingUp(r) {
				watermark = min(watermark, r.fetched)
			}
		}
		if watermark > leader.HighWatermark() {
			leader.SetHighWatermark(watermark)
		}
	}
	for _, r := range p.replicas {
		if p.fetching(r) {
			r.Log.SetHighWatermark(min(leader.HighWatermark(), r.Log.EndOffset()))
			r.Log.DeleteBefore(leader.StartOffset()) // Follow stopped at the old high watermark
		}
	}
}
