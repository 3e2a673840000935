package quota

import (
	"maps"
	"math"
	"slices"
	"time"
)

// Window is how use is measured: over Samples spans of one Size each.
type Window struct {
	Samples int
	Size    time.Duration
}

func (w Window) whole() time.Duration { return time.Duration(w.Samples) * w.Size }

// Client is who a request is from, and the broker it went to: each broker meters on its own.
type Client struct {
	Broker   int32
	User, ID string
}

// meterKey holds only what the quota's entity names, so clients under one quota share a meter.
type meterKey struct {
	Client
	key string
}

// maxMeterBytes bounds all meters. Beyond it they restart.
const maxMeterBytes = 8 << 20

func (k meterKey) bytes() int {
	const meterBytes = 256
	return meterBytes + len(k.User) + len(k.ID)
}

// A meter holds recent use: samples for a rate of bytes, or debt for a bucket of tokens.
type meter struct {
	samples []sample
	debt    float64
	last    time.Time
}

type sample struct {
	start, last time.Time
	total       float64
}

// An Account is one client's standing under one quota, at one instant.
type Account struct {
	meter  *meter
	limit  float64 // per second
	window Window
	now    time.Time
}

// Account finds the quota with this key that applies to a client. The most specific one wins.
func (q *Quotas) Account(key string, c Client, w Window, now time.Time) (Account, bool) {
	anyone := part{present: true}
	for _, u := range []part{{true, c.User}, anyone, {}} {
		for _, id := range []part{{true, c.ID}, anyone, {}} {
			limit, found := q.limits[entity{user: u, clientID: id}][key]
			if !found || (id.present && c.ID == "") {
				continue
			}
			if !u.present {
				c.User = ""
			}
			if !id.present {
				c.ID = ""
			}
			return Account{q.meter(meterKey{c, key}, w, now), limit, w, now}, true
		}
	}
	return Account{}, false
}

// Connect counts a new connection from an address, unless that breaks the address's quota.
// Then it returns how long to hold the connection before closing it, which is at most one window.
func (q *Quotas) Connect(broker int32, address string, w Window, now time.Time) time.Duration {
	names := []string{address, ""}
	if address == "127.0.0.1" {
		names = []string{address, "localhost", ""}
	}
	for _, name := range names {
		if limit, found := q.limits[entity{ip: {true, name}}][connections]; found {
			a := Account{q.meter(meterKey{Client{Broker: broker, ID: address}, connections}, w, now), limit, w, now}
			wait := a.Use(1)
			if wait > 0 {
				a.Use(-1)
			}
			return min(wait, w.Size)
		}
	}
	return 0
}

// Work adds time spent on a request, against a limit in percent of one thread. The pause is at most one window.
func (a Account) Work(d time.Duration) time.Duration {
	a.limit *= float64(time.Second/time.Microsecond) / 100
	return min(a.Use(int(d.Microseconds())), a.window.Size)
}

// meter returns a meter, new if need be. Meters unused for an hour, as in Kafka, are dropped.
func (q *Quotas) meter(key meterKey, w Window, now time.Time) *meter {
	if m := q.meters[key]; m != nil {
		return m
	}
	if q.meters == nil || q.meterBytes >= maxMeterBytes {
		q.meters, q.meterBytes = map[meterKey]*meter{}, 0
	}
	if len(q.meters) >= q.sweepAt {
		maps.DeleteFunc(q.meters, func(key meterKey, m *meter) bool {
			idle := now.Sub(m.last) > max(time.Hour, w.whole())
			if idle {
				q.meterBytes -= key.bytes()
			}
			return idle
		})
		q.sweepAt = 2*len(q.meters) + 1
	}
	q.meters[key] = &meter{last: now}
	q.meterBytes += key.bytes()
	return q.meters[key]
}

// Use adds bytes, or takes them back if negative. It returns the pause that would bring the rate down to the limit.
func (a Account) Use(bytes int) time.Duration {
	m, w := a.meter, a.window
	m.last = a.now
	m.samples = slices.DeleteFunc(m.samples, func(s sample) bool { return a.now.Sub(s.last) >= w.whole() })
	if n := len(m.samples); n == 0 || a.now.Sub(m.samples[n-1].start) >= w.Size {
		m.samples = append(m.samples, sample{start: a.now})
	}
	current := &m.samples[len(m.samples)-1]
	current.total += float64(bytes)
	current.last = a.now

	total := 0.0
	for _, s := range m.samples {
		total += s.total
	}
	// A young meter counts as having been idle for the rest of the window, which allows a first burst.
	span := a.now.Sub(m.samples[0].start)
	span += max(time.Duration(w.Samples-1)-span/w.Size, 0) * w.Size
	return pause(total/a.limit - span.Seconds())
}

// Burst returns the most bytes that one request can use without being throttled.
func (a Account) Burst() int32 {
	return int32(min(a.limit*(a.window.whole()-a.window.Size).Seconds(), math.MaxInt32))
}

// Spend takes tokens from a bucket that holds a window's worth and refills at the limit.
// It returns the wait until the bucket is no longer overdrawn.
func (a Account) Spend(tokens int) time.Duration {
	m := a.meter
	m.debt = max(m.debt-a.limit*a.now.Sub(m.last).Seconds(), 0) + float64(tokens)
	m.last = a.now
	return pause(m.debt/a.limit - a.window.whole().Seconds())
}

// pause rounds seconds to the milliseconds that a reply can carry.
func pause(seconds float64) time.Duration {
	return time.Duration(min(max(math.Round(seconds*1000), 0), math.MaxInt32)) * time.Millisecond
}
