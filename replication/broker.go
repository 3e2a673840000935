package replication

import (
	"slices"
	"time"

	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/wire"
)

// State is what a broker's process is doing.
type State int

// The states. Killed and Stopped differ in whether the shutdown was clean.
const (
	Running State = iota
	Frozen
	Killed
	Stopped
)

func (s State) String() string { return [...]string{"running", "frozen", "killed", "stopped"}[s] }

// Down reports whether the process is gone.
func (s State) Down() bool { return s == Killed || s == Stopped }

// Broker is one broker. Only the Cluster's methods change it.
type Broker struct {
	ID    int32
	Rack  string
	State State
	// Fenced is the controller's view, which trails State by the session timeout.
	Fenced bool
	// Unregistered says that the controller has forgotten the broker, which is fenced until it starts again.
	Unregistered bool
	// FenceAt is when the session of a broker that sends no heartbeats ends, and zero for any other.
	FenceAt time.Time
	// Paused and Lag hold back the follower replicas on this broker.
	Paused bool
	Lag    time.Duration

	sent, received meter       // of throttled replicas
	replicasIn     map[int]int // by log directory
}

// Brokers returns all brokers in order of id.
func (c *Cluster) Brokers() []*Broker { return c.brokers }

// Broker returns the broker with this id, or nil.
func (c *Cluster) Broker(id int32) *Broker {
	first := 1 + c.opts.IDOffset
	if id < first || int(id-first) >= len(c.brokers) {
		return nil
	}
	return c.brokers[id-first]
}

// Kill ends a broker's process with no warning.
func (c *Cluster) Kill(b *Broker, now wire.Now) {
	c.setState(b, Killed, now)
	if c.opts.FenceOnKill {
		c.fence(b, causeBrokerKilled, now)
	}
}

// Stop shuts a running broker down cleanly. With controlled.shutdown.enable it hands over what it leads first.
func (c *Cluster) Stop(b *Broker, now wire.Now) {
	if !c.opts.Settings.Broker().NoControlledShutdown {
		c.fence(b, causeBrokerStopped, now)
	}
	c.setState(b, Stopped, now)
}

// Freeze suspends a running broker's process. It stays leader until it is fenced.
func (c *Cluster) Freeze(b *Broker, now wire.Now) { c.setState(b, Frozen, now) }

// Thaw resumes a frozen broker.
func (c *Cluster) Thaw(b *Broker, now wire.Now) { c.resume(b, causeBrokerThawed, now) }

func (c *Cluster) producerTTL() time.Duration {
	return time.Duration(c.opts.Settings.Broker().ProducerIDExpirationMs) * time.Millisecond
}

// Start brings back a broker that is down, with its logs or with none.
func (c *Cluster) Start(b *Broker, emptyLogs bool, now wire.Now) {
	// A new process cannot register until the old one's session has ended.
	c.fence(b, causeBrokerKilled, now)
	// Without the old registration, the controller cannot tell that the shutdown was clean.
	unclean := b.State == Killed || emptyLogs || b.Unregistered
	b.Unregistered = false
	c.eachHosted(b, &now, func(p *Partition, r *Replica) {
		r.resetFetchState(now)
		if emptyLogs {
			r.Log.Close()
			r.Log = log.New(c.opts.Arena)
		} else {
			r.Log.Restart()
			r.Log.ExpireProducers(c.producerTTL(), now) // as Kafka does when it loads them
		}
		if unclean && slices.Contains(p.ELR, b.ID) {
			// It may have lost unflushed records, so it is no longer a safe leader.
			p.ELR = without(p.ELR, b.ID)
			p.change(p.proposal(), causeUncleanShutdown, now)
		}
		if emptyLogs && p.Available() {
			r.Log.ReserveFor(p.LeaderLog()) // last, since it may pause
		}
	})
	c.resume(b, causeBrokerStarted, now)
}

// Unregister fences a broker until it starts again, and keeps new replicas off it.
func (c *Cluster) Unregister(b *Broker, now wire.Now) {
	b.Unregistered = true
	c.fence(b, causeUnregistered, now)
}

// HoldBack sets whether a broker's followers are paused, and how late they copy each write.
func (c *Cluster) HoldBack(b *Broker, paused bool, lag time.Duration, now wire.Now) {
	c.eachHosted(b, &now, func(p *Partition, r *Replica) { p.noteCaughtUp(r, now) })
	b.Paused, b.Lag = paused, lag
	c.eachHosted(b, &now, func(p *Partition, r *Replica) {
		r.inTransit, r.keepsPace = nil, false
		p.replicate(now)
	})
}

// ExpireSession fences b if its FenceAt has come.
func (c *Cluster) ExpireSession(b *Broker, now wire.Now) {
	if due(b.FenceAt, now) {
		c.fence(b, causeSessionTimeout, now)
	}
}

func (c *Cluster) setState(b *Broker, state State, now wire.Now) {
	c.eachHosted(b, &now, func(p *Partition, r *Replica) { p.noteCaughtUp(r, now) })
	b.State = state
	c.eachHosted(b, &now, func(p *Partition, r *Replica) {
		r.keepsPace = false
		p.replicate(now) // the high watermark may have waited for r to join
	})
	if !b.Fenced && b.FenceAt.IsZero() {
		b.FenceAt = now.Add(millis(int64(c.opts.Settings.Broker().BrokerSessionTimeoutMs)))
	}
}

// fence removes a broker from every ISR, and elects new leaders (ReplicationControlManager.handleBrokerFenced).
func (c *Cluster) fence(b *Broker, cause Cause, now wire.Now) {
	if b.Fenced {
		return
	}
	b.Fenced, b.FenceAt = true, time.Time{}
	c.emit(Fenced{Broker: b.ID, Fenced: true, Cause: cause})
	c.eachHosted(b, &now, func(p *Partition, _ *Replica) {
		if slices.Contains(p.ISR, b.ID) {
			next := p.proposal()
			next.isr = without(p.ISR, b.ID)
			p.change(next, cause, now)
		}
	})
}

func (c *Cluster) resume(b *Broker, cause Cause, now wire.Now) {
	b.State, b.FenceAt = Running, time.Time{}
	if b.Fenced && !b.Unregistered {
		b.Fenced = false
		c.emit(Fenced{Broker: b.ID, Cause: cause})
	}
	c.eachHosted(b, &now, func(p *Partition, _ *Replica) {
		if p.Leader == NoLeader {
			p.change(p.proposal(), cause, now)
		}
		p.replicate(now)
	})
}

// eachHosted visits b's replicas in order of topic name and partition. It may pause before each, and moves now on.
func (c *Cluster) eachHosted(b *Broker, now *wire.Now, visit func(*Partition, *Replica)) {
	for _, t := range c.Topics() {
		for _, p := range t.Partitions {
			c.pause(now)
			if r := p.Replica(b.ID); r != nil {
				visit(p, r)
				if c.pacer != nil {
					c.pacer.Visited(p)
				}
			}
		}
	}
}

// millis converts a setting, capping "for ever" at a century so that sums do not overflow.
func millis(ms int64) time.Duration {
	const century = 100 * 365 * 24 * time.Hour
	return time.Duration(min(ms, century.Milliseconds())) * time.Millisecond
}

// without returns a new list: id lists are shared with events and replies, so none is edited.
func without(ids []int32, drop ...int32) []int32 {
	kept := make([]int32, 0, len(ids))
	for _, id := range ids {
		if !slices.Contains(drop, id) {
			kept = append(kept, id)
		}
	}
	return kept
}
