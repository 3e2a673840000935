package log

import (
	"math"
	"time"
)

// never is the deadline, in milliseconds, of what does not expire.
const never = math.MaxInt64

// lastDeadline is in the year 2200. A time.Duration cannot span much more.
const lastDeadline = 7_258_118_400_000

// addMs adds a span that is not negative, and stops at never: settings use the
// greatest int64 for "no limit".
func addMs(ms, span int64) int64 {
	if ms > never-span {
		return never
	}
	return ms + span
}

func deadline(ms int64) (time.Time, bool) {
	if ms > lastDeadline {
		return time.Time{}, false
	}
	return time.UnixMilli(ms), true
}
