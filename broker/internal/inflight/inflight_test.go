package inflight

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

const mib = 1 << 20

func TestRequestsThatEachHoldAPartAllFinishWithinTheCapAndOneMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size, each = 16 * mib, 10 * mib
		b := New(size)
		var all sync.WaitGroup
		for range 50 {
			all.Go(func() {
				c := b.Claim(nil, func() { t.Error("a request that makes progress is dropped") })
				defer c.Release()
				for range each / mib {
					c.Take(mib)
					if used := b.Used(); used > size+each {
						t.Errorf("%d bytes are in use", used)
					}
					c.Stall()
					time.Sleep(time.Second)
				}
			})
		}
		all.Wait()
		if b.Used() != 0 {
			t.Errorf("%d bytes are left", b.Used())
		}
	})
}

func TestOnlyTheLongestStalledIsDroppedAndOnlyForOneThatWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New(10 * mib)
		var dropped [3]atomic.Bool
		for i, size := range []int64{5 * mib, 4 * mib, 2 * mib} {
			var c *Claim
			c = b.Claim(nil, func() { dropped[i].Store(true); c.Release() })
			c.Take(size)
			c.Stall()
			time.Sleep(time.Hour)
		}
		waiter := b.Claim(nil, nil)
		if !waiter.Take(Free) || waiter.MayGrow() || waiter.TryTake(1) || dropped[0].Load() {
			t.Fatal("a full budget must pass small requests, and no more, and drop nobody for them")
		}
		waiter.Take(mib)
		if !dropped[0].Load() || dropped[1].Load() || dropped[2].Load() {
			t.Errorf("dropped: %v, %v, %v", dropped[0].Load(), dropped[1].Load(), dropped[2].Load())
		}
	})
}

func TestAWaitEndsWithItsConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, done := New(mib), make(chan struct{})
		b.Claim(nil, func() { t.Error("a request at work is dropped") }).Take(2 * mib)
		time.AfterFunc(time.Minute, func() { close(done) })
		if b.Claim(done, nil).Take(mib) {
			t.Error("a second claim passed the cap")
		}
	})
}

// stallers has n clients each take size bytes, as soon as they can, and never give them back.
func stallers(b *Budget, n int, size int64) *sync.WaitGroup {
	var all sync.WaitGroup
	for range n {
		var c *Claim
		c = b.Claim(nil, func() { c.Release() })
		all.Go(func() { c.Take(size); c.Stall() })
		synctest.Wait()
	}
	return &all
}

func TestAWaitDoesNotGrowWithTheStalledClientsAhead(t *testing.T) {
	for _, n := range []int{5, 100, 1000} {
		synctest.Test(t, func(t *testing.T) {
			b, began := New(256*mib), time.Now()
			all := stallers(b, n, 100*mib)
			c := b.Claim(nil, nil)
			c.Take(100 * mib)
			if waited := time.Since(began); waited > 2*Grace {
				t.Errorf("behind %d, a request waits %s", n, waited)
			}
			c.Release()
			all.Wait()
			if took := time.Since(began); took > 2*Grace+time.Duration(n)*LeastGrace {
				t.Errorf("the last of %d waits %s", n, took)
			}
			if b.grace != Grace {
				t.Errorf("with nobody waiting, the grace is %s", b.grace)
			}
		})
	}
}

func TestNeitherASlowClientNorALongPollIsDroppedForStalledOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New(256 * mib)
		slow := b.Claim(nil, func() { t.Error("a client that reads is dropped") })
		poll := b.Claim(nil, func() { t.Error("a long poll is dropped") })
		slow.Take(50 * mib)
		poll.Take(mib)
		poll.Park()
		time.Sleep(time.Minute)
		all := stallers(b, 100, 100*mib)
		for range 1000 {
			slow.Stall()
			time.Sleep(LeastGrace / 2)
		}
		all.Wait()
	})
}

func TestTheLargestLongPollIsDroppedWhenNothingElseCanBe(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New(10 * mib)
		small := b.Claim(nil, func() { t.Error("the small one is dropped") })
		small.Take(mib)
		small.Park()
		time.Sleep(time.Minute)
		var large *Claim
		large = b.Claim(nil, func() { large.Release() })
		large.Take(20 * mib)
		large.Park()
		time.Sleep(Grace)
		b.Claim(nil, nil).Take(mib)
	})
}
