package wire

import "time"

// Now is one instant on both of a cluster's clocks. Deadlines and ages use the
// embedded time, which "clock advance" moves. Timestamps that clients see use Wall.
type Now struct {
	time.Time
	// Skew is how far the cluster's clock has been advanced past the wall clock. A snapshot
	// sets the clock back to when it was saved, which makes Skew negative.
	Skew time.Duration
}

// Wall returns the wall-clock time in Unix milliseconds.
func (n Now) Wall() int64 { return n.Add(-n.Skew).UnixMilli() }
