// Package meter counts requests, their errors and their durations. It has a lock
// of its own, so that reading through a response never holds up the core.
package meter

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// bounds are the upper ends of a histogram's buckets, in seconds.
var bounds = [...]float64{0.0001, 0.0005, 0.001, 0.005, 0.025, 0.1, 0.5, 1, 5, 15, 60, 300}

// Histogram counts durations. The zero value is empty.
type Histogram struct {
	counts [len(bounds) + 1]uint64
	sum    float64
}

// Observe adds a duration.
func (h *Histogram) Observe(d time.Duration) {
	seconds := d.Seconds()
	bucket, _ := slices.BinarySearch(bounds[:], seconds)
	h.counts[bucket]++
	h.sum += seconds
}

// Read returns the number of durations, their sum, and how many are at most each bound.
func (h *Histogram) Read() (count uint64, seconds float64, atMost map[float64]uint64) {
	atMost = make(map[float64]uint64, len(bounds))
	for i, bound := range bounds {
		count += h.counts[i]
		atMost[bound] = count
	}
	return count + h.counts[len(bounds)], h.sum, atMost
}

// API is what has happened to one kind of request.
type API struct {
	Requests int64
	Errors   map[int16]int64 // by code
	Duration Histogram
}

// Requests is safe for concurrent use. The zero value is empty.
type Requests struct {
	mu   sync.Mutex
	apis map[kmsg.Key]*API
}

func (r *Requests) api(key kmsg.Key) *API {
	a := r.apis[key]
	if a == nil {
		if r.apis == nil {
			r.apis = map[kmsg.Key]*API{}
		}
		a = &API{Errors: map[int16]int64{}}
		r.apis[key] = a
	}
	return a
}

// Arrived counts a request of a served API.
func (r *Requests) Arrived(key kmsg.Key) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.api(key).Requests++
}

// Answered counts a response's errors, and the time that it took.
func (r *Requests) Answered(resp kmsg.Response, took time.Duration) {
	codes := ErrorCodes(resp)
	r.mu.Lock()
	defer r.mu.Unlock()
	a := r.api(kmsg.Key(resp.Key()))
	a.Duration.Observe(took)
	for _, code := range codes {
		a.Errors[code]++
	}
}

// Read returns a copy of the counts.
func (r *Requests) Read() map[kmsg.Key]API {
	r.mu.Lock()
	defer r.mu.Unlock()
	out := make(map[kmsg.Key]API, len(r.apis))
	for key, a := range r.apis {
		out[key] = API{a.Requests, maps.Clone(a.Errors), a.Duration}
	}
	return out
}
