package quota

import (
	"math"
	"time"
)

// Accepts meters the new connections of one broker. Its zero value is ready.
type Accepts struct{ meter meter }

// Count adds a connection, and returns the pause, of at most one window, that a limit of rate a second asks for.
func (a *Accepts) Count(rate int32, w Window, now time.Time) time.Duration {
	if rate == math.MaxInt32 {
		return 0
	}
	return min(Account{meter: &a.meter, limit: float64(rate), window: w, now: now}.Use(1), w.Size)
}
