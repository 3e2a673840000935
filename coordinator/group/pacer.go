package group

import "time"

// A Pacer keeps the coordinator's long calls from holding the caller's lock for long. IDs, List,
// BeginJump and MatchPatterns may give it up. Tick and Drain may leave work, whose deadline is at once.
type Pacer interface {
	// Charge counts estimated work. Spend does too, and may give up the lock for a while.
	Charge(cost time.Duration)
	Spend(cost time.Duration)
	// Exhausted reports whether the lock has been held for long enough.
	Exhausted() bool
	// Unlocked calls f, and may give up the lock for that.
	Unlocked(f func())
	// Await gives up the lock until done closes. If it cannot give the lock up, it returns at once.
	Await(done <-chan struct{})
}

type noPacer struct{}

func (noPacer) Charge(time.Duration)  {}
func (noPacer) Spend(time.Duration)   {}
func (noPacer) Await(<-chan struct{}) {}
func (noPacer) Exhausted() bool       { return false }
func (noPacer) Unlocked(f func())     { f() }

const (
	// groupCost is for a look at one group, and timerCost for what one deadline causes.
	groupCost = time.Microsecond
	timerCost = 50 * time.Microsecond
	// manyGroups take about a millisecond to sort.
	manyGroups = 4000
)

func (c *Coordinator) pacer() Pacer {
	if c.options.Pacer == nil {
		return noPacer{}
	}
	return c.options.Pacer
}
