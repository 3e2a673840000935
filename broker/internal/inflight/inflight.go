// Package inflight caps the memory of all requests and replies in progress.
//
// Each request has a Claim on a Budget, and waits when that has no room.
//   - The first Free bytes of a claim are not counted, so a small request never waits.
//   - One claim at a time may pass the cap. So a request larger than the cap is
//     served, and requests that each hold a part cannot wait for one another for good.
//   - While a request waits, claims that have been stalled for Grace are dropped.
//     Nobody is dropped while there is room.
//   - Each drop halves the grace until nobody waits, and the newest and the oldest waiter
//     take turns. So clients that will stall in their turn do not each add a grace to the wait.
package inflight

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// Free is the part of each claim that the budget does not count.
	Free = 64 << 10
	// Grace is how long a stalled claim may keep others waiting.
	Grace = 5 * time.Second
	// LeastGrace is what halving leaves of it. An owner reports its progress more often.
	LeastGrace = 200 * time.Millisecond
)

// Budget is safe for concurrent use.
type Budget struct {
	size  int64
	freed chan struct{} // wakes the waiter whose turn it is

	used      atomic.Int64 // changed under mu
	mu        sync.Mutex
	holders   map[*Claim]struct{}
	overdraft *Claim // the one that may pass the cap
	grace     time.Duration
	queue     queue
}

// New returns a budget of size bytes.
func New(size int64) *Budget {
	return &Budget{size: size, grace: Grace, freed: make(chan struct{}, 1), holders: map[*Claim]struct{}{}}
}

// Used returns the bytes that are counted.
func (b *Budget) Used() int64 { return b.used.Load() }

// A Claim is the memory of one request after another. A nil *Claim has no limit.
// Take, TryTake, Wait and Release are called by one goroutine, and never while Add is.
type Claim struct {
	budget *Budget
	done   <-chan struct{}
	drop   func()
	held   atomic.Int64

	// Guarded by the budget's mutex.
	counted    int64
	stalled    time.Time
	forCluster bool // whom it has waited for since then
	dropped    bool
}

// Claim returns an empty claim. Its waits end when done closes. drop is called from
// another goroutine, and must make the owner give up its request and call Release.
func (b *Budget) Claim(done <-chan struct{}, drop func()) *Claim {
	return &Claim{budget: b, done: done, drop: drop}
}

// Take waits until there is room for n more bytes. It returns false if done has closed first.
func (c *Claim) Take(n int64) bool {
	if c == nil || c.addFree(n) {
		return true
	}
	return c.await(n)
}

// TryTake takes n bytes that are not needed yet, if that leaves half of the budget.
func (c *Claim) TryTake(n int64) bool {
	if c == nil || c.addFree(n) {
		return true
	}
	b := c.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	c.stalled = time.Time{}
	fits := b.Used()+n <= b.size/2
	if fits {
		c.count(n)
	}
	return fits
}

// Add counts n bytes that exist already, whether or not there is room.
func (c *Claim) Add(n int64) {
	if c == nil || c.addFree(n) {
		return
	}
	c.budget.mu.Lock()
	defer c.budget.mu.Unlock()
	c.count(n)
}

// MayGrow reports whether the owner may build something of unknown size, for Add to count.
func (c *Claim) MayGrow() bool {
	if c == nil || c.budget.Used() <= c.budget.size {
		return true
	}
	c.budget.mu.Lock()
	defer c.budget.mu.Unlock()
	return c.budget.overdraft == c
}

// Wait waits until MayGrow has been true. It returns false if done has closed first.
func (c *Claim) Wait() bool { return c.await(0) }

// Share returns how large to make a reply whose size is a matter of choice. Each
// takes half of what is left of half the budget, so many that are unread fit.
func (c *Claim) Share() int64 {
	const usual = 1 << 20
	if c == nil {
		return 1<<31 - 1
	}
	used := c.budget.Used()
	if used > c.budget.size {
		return Free / 2
	}
	return max((c.budget.size/2-used)/2, usual)
}

// Stall says that the owner begins to wait for its client, or that the client has just made progress.
// That lasts until the owner next takes or releases memory.
func (c *Claim) Stall() { c.stall(false) }

// Park is Stall for a wait that is no fault of the client's, such as a long poll. Such
// a claim is dropped only after the whole Grace, and only if no stalled one is left.
func (c *Claim) Park() { c.stall(true) }

func (c *Claim) stall(forCluster bool) {
	if c == nil || c.held.Load() <= Free {
		return
	}
	c.budget.mu.Lock()
	defer c.budget.mu.Unlock()
	c.stalled, c.forCluster = time.Now(), forCluster
}

// Release gives back everything. The claim can be used again.
func (c *Claim) Release() {
	if c == nil || c.held.Swap(0) <= Free {
		return
	}
	b := c.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	b.used.Add(-c.counted)
	c.counted, c.stalled = 0, time.Time{}
	delete(b.holders, c)
	if b.overdraft == c {
		b.overdraft = nil
	}
	select {
	case b.freed <- struct{}{}:
	default:
	}
}

func (c *Claim) addFree(n int64) bool {
	free := c.held.Load()+n <= Free
	if free {
		c.held.Add(n)
	}
	return free
}

// count adds n bytes under the mutex. It leaves more than Free held, which is how Release knows a holder.
func (c *Claim) count(n int64) {
	held := max(c.held.Load()+n, Free+1)
	c.held.Store(held)
	c.budget.used.Add(held - Free - c.counted)
	c.counted = held - Free
	c.budget.holders[c] = struct{}{}
}

func (c *Claim) await(n int64) bool {
	b := c.budget
	if c.grant(n, false) {
		return true
	}
	turn := b.enqueue()
	defer b.dequeue(turn)
	select {
	case <-turn:
	case <-c.done:
		return false
	}
	for !c.grant(n, true) {
		for _, stalled := range b.stalledClaims(n) {
			stalled.drop()
		}
		select {
		case <-b.freed:
		case <-time.After(LeastGrace / 4):
		case <-c.done:
			return false
		}
	}
	return true
}

func (b *Budget) enqueue() chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.queue.join()
}

func (b *Budget) dequeue(turn chan struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.queue.leave(turn)
	if b.queue.current == nil {
		b.grace = Grace
	}
}

// grant takes n bytes if they fit. The waiter whose turn it is may pass the cap, unless another does.
func (c *Claim) grant(n int64, hasTurn bool) bool {
	b := c.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	c.stalled = time.Time{}
	fits := b.Used()+n <= b.size
	if !fits && hasTurn && b.overdraft == nil {
		b.overdraft = c
	}
	granted := fits || b.overdraft == c
	if granted {
		c.count(n)
	}
	return granted
}

// stalledClaims picks the claims to drop so that n more bytes fit.
func (b *Budget) stalledClaims(n int64) []*Claim {
	b.mu.Lock()
	defer b.mu.Unlock()
	excess := b.Used() + n - b.size
	for c := range b.holders {
		if c.dropped {
			excess -= c.counted
		}
	}
	picked := b.overdue()
	for i, c := range picked {
		if excess <= 0 {
			return picked[:i]
		}
		c.dropped = true
		excess -= c.counted
		b.grace = max(b.grace/2, LeastGrace)
	}
	return picked
}

// overdue lists the claims that may be dropped: the longest stalled first, or else the largest parked.
func (b *Budget) overdue() []*Claim {
	var stalled, parked []*Claim
	anyStalled := false
	for c := range b.holders {
		switch {
		case c.dropped:
			anyStalled = true
		case c.stalled.IsZero():
		case !c.forCluster:
			anyStalled = true
			if time.Since(c.stalled) >= b.grace {
				stalled = append(stalled, c)
			}
		case time.Since(c.stalled) >= Grace:
			parked = append(parked, c)
		}
	}
	if anyStalled {
		slices.SortFunc(stalled, func(x, y *Claim) int { return x.stalled.Compare(y.stalled) })
		return stalled
	}
	slices.SortFunc(parked, func(x, y *Claim) int { return cmp.Compare(y.counted, x.counted) })
	return parked
}
