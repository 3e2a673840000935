package core

import (
	"fmt"
	"time"

	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/broker/internal/timers"
	"github.com/kafsim/kafsim/wire"
)

// maxSkew keeps the cluster's clock far from where durations overflow.
const maxSkew = 50 * 365 * 24 * time.Hour

// Now returns the time of this step.
func (c *Core) Now() wire.Now { return c.now }

// AdvanceClock acts as if d had passed while healthy parties stayed healthy. Requests that are served
// while it is suspended see a time within the jump. The caller keeps jumps from overlapping.
func (c *Core) AdvanceClock(d time.Duration) error {
	if d <= 0 {
		return fmt.Errorf("the clock only goes forward, and %s is not positive", d)
	}
	if d > maxSkew-c.now.Skew {
		return fmt.Errorf("the clock can be advanced by 50 years in all, and is %s ahead already", c.now.Skew)
	}
	c.emit(journal.Event{Kind: "clock-advanced", Cause: "requested", Message: fmt.Sprintf("the clock jumps ahead by %s", d)})
	skew := c.now.Skew + d
	defer c.jumpGroups(c.now.Add(d))()
	for {
		// What a deadline has started belongs to its instant, and may set earlier deadlines than the next.
		c.runner.controller.Wait()
		c.cleaner.Wait()
		if c.replaced() || c.runner.closed {
			return nil
		}
		end := c.now.Add(skew - c.now.Skew) // real time passes too, while the job is suspended
		t := c.nextTimer(end)
		if t == nil {
			c.moveClock(end, true)
			break
		}
		c.fire(t, true)
		c.Spend(0)
	}
	c.cleaner.CheckAll()
	c.cleaner.WaitForMemory()
	return nil
}

// runUntil fires the deadlines up to end in order, each at its own time. If they take more than
// a slice, the clock stays at the last one, and the real timer starts another step at once.
func (c *Core) runUntil(end time.Time) {
	for t := c.nextTimer(end); t != nil; t = c.nextTimer(end) {
		if c.jobs.Exhausted() {
			return
		}
		c.fire(t, false)
	}
	c.moveClock(end, false)
}

// fireOverdue is a job that fires what runUntil has left.
func (c *Core) fireOverdue() {
	end := c.runner.clock().Add(c.now.Skew)
	for t := c.nextTimer(end); t != nil && !c.replaced(); t = c.nextTimer(end) {
		c.fire(t, false)
		c.Spend(0)
	}
}

func (c *Core) nextTimer(end time.Time) *timers.Timer {
	if t := c.timers.Next(); t != nil && !t.At().After(end) {
		return t
	}
	return nil
}

func (c *Core) fire(t *timers.Timer, jump bool) {
	c.moveClock(t.At(), jump)
	c.timers.Stop(t)
	c.jobs.Atomically(t.Fire)
	c.settle()
	c.jobs.Charge(timerCost)
}

// moveClock never goes back. In a jump the wall clock stands still.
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
