package core

import (
	"fmt"
	"time"

	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/wire"
)

// maxSkew keeps the cluster's clock far from where durations overflow.
const maxSkew = 50 * 365 * 24 * time.Hour

// Now returns the time of this step.
func (c *Core) Now() wire.Now { return c.now }

// AdvanceClock acts as if d had passed while healthy parties stayed healthy.
func (c *Core) AdvanceClock(d time.Duration) error {
	if d <= 0 {
		return fmt.Errorf("the clock only goes forward, and %s is not positive", d)
	}
	if d > maxSkew-c.now.Skew {
		return fmt.Errorf("the clock can be advanced by 50 years in all, and is %s ahead already", c.now.Skew)
	}
	c.emit(journal.Event{Kind: "clock-advanced", Cause: "requested", Message: fmt.Sprintf("the clock jumps ahead by %s", d)})
	defer c.jumpGroups(c.now.Add(d))()
	c.jumping = true
	c.runUntil(c.now.Add(d), true)
	c.cleanUpAll()
	c.jumping = false
	return nil
}

// runUntil fires the deadlines up to end in order, each at its own time.
// In a jump the wall clock stands still meanwhile.
func (c *Core) runUntil(end time.Time, jump bool) {
	for t := c.timers.Next(); t != nil && !t.At().After(end); t = c.timers.Next() {
		c.moveClock(t.At(), jump)
		c.timers.Stop(t)
		t.Fire()
		c.settle()
	}
	c.moveClock(end, jump)
}

func (c *Core) moveClock(to time.Time, jump bool) {
	if d := to.Sub(c.now.Time); d > 0 {
		c.now.Time = to
		if jump {
			c.now.Skew += d
		}
	}
}

// millis converts a request's timeout.
func millis(ms int32) time.Duration { return time.Duration(ms) * time.Millisecond }
