package core

import (
	"errors"
	"time"

	"github.com/kafsim/kafsim/broker/internal/timers"
	"github.com/kafsim/kafsim/replication"
)

// outage is the return of a broker that is down or frozen for a while. The core only
// says when it is due, since the broker's port must open first.
type outage struct {
	timers.Timer
	end  time.Time // zero for none
	over bool
}

// LimitOutage has a broker's outage be over after d. It then calls due, under the lock, which must lead to EndOutages.
func (c *Core) LimitOutage(id int32, d time.Duration, due func()) {
	c.endOutageAt(c.broker(id), c.now.Add(d), due)
}

func (c *Core) endOutageAt(b *brokerState, end time.Time, due func()) {
	o := &b.outage
	o.end = end
	o.Fire = func() {
		o.over = true
		due()
	}
	c.timers.Set(&o.Timer, end)
}

// OutageLeft returns how long until a broker returns by itself, and false if it will not.
func (c *Core) OutageLeft(id int32) (time.Duration, bool) {
	end := c.broker(id).outage.end
	return max(end.Sub(c.now.Time), 0), !end.IsZero()
}

// exportOutages returns nil if there is none.
func (c *Core) exportOutages() (ends map[int32]int64) {
	for _, b := range c.brokers {
		if b.outage.end.IsZero() {
			continue
		}
		if ends == nil {
			ends = map[int32]int64{}
		}
		ends[b.ID] = b.outage.end.UnixNano()
	}
	return ends
}

func (c *Core) restoreOutages(ends map[int32]int64) {
	for _, b := range c.brokers {
		if end, found := ends[b.ID]; found {
			b.outage.end = time.Unix(0, end)
		}
	}
}

// ResumeOutages follows Replace, and is LimitOutage for the outages that were saved.
func (c *Core) ResumeOutages(due func()) {
	for _, b := range c.brokers {
		if !b.outage.end.IsZero() {
			c.endOutageAt(b, b.outage.end, due)
		}
	}
}

// UntilOutageEnds returns how much of a jump by d passes before an outage ends. It leaves a d that AdvanceClock refuses as it is.
func (c *Core) UntilOutageEnds(d time.Duration) time.Duration {
	if d > maxSkew-c.now.Skew {
		return d
	}
	for _, b := range c.brokers {
		if at := b.outage.At(); !at.IsZero() {
			d = min(d, max(at.Sub(c.now.Time), 1))
		}
	}
	return d
}

// EndOutages starts or thaws the brokers whose outages are over. open opens a broker's ports.
func (c *Core) EndOutages(open func(id int32) error) (failures error) {
	for _, b := range c.brokers {
		if !b.outage.over {
			continue
		}
		b.outage.end, b.outage.over = time.Time{}, false
		var err error
		if b.State == replication.Frozen {
			err = c.ThawBroker(b.ID)
		} else {
			c.Unlocked(func() { err = open(b.ID) })
			if err == nil {
				err = c.StartBroker(b.ID, false)
			}
		}
		failures = errors.Join(failures, err)
	}
	return failures
}

// controlState is control for a change of a broker's state, which cancels the end of its outage.
func (c *Core) controlState(id int32, change func(*brokerState) error) error {
	err := c.control(id, change)
	if err == nil {
		o := &c.broker(id).outage
		o.end, o.over = time.Time{}, false
		c.timers.Stop(&o.Timer)
	}
	return err
}
