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
	over bool
}

// LimitOutage has a broker's outage be over after d. It then calls due, under the lock, which must lead to EndOutages.
func (c *Core) LimitOutage(id int32, d time.Duration, due func()) {
	o := &c.broker(id).outage
	o.Fire = func() {
		o.over = true
		due()
	}
	c.timers.Set(&o.Timer, c.now.Add(d))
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
		b.outage.over = false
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
		o.over = false
		c.timers.Stop(&o.Timer)
	}
	return err
}
