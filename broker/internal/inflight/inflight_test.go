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
