package log

import "github.com/kafsim/kafsim/config"

// An index counts the entries that LogSegment would have put in a segment's offset
// and time indexes. Nothing is looked up in it, but a segment rolls when either is full.
type index DurableIndex

func newIndex(cfg *config.Topic) index {
	return index{MaxBytes: cfg.SegmentIndexBytes, Interval: cfg.IndexIntervalBytes}
}

func (x *index) add(size int, newerTime bool) {
	x.NewerTime = x.NewerTime || newerTime
	if x.Unindexed > x.Interval {
		x.Offsets++
		if x.NewerTime {
			x.Times++
		}
		x.Unindexed, x.NewerTime = 0, false
	}
	x.Unindexed += int32(size) // a segment holds under 2 GiB
}

// interval returns the bytes between entries. With no settings, that is Kafka's default.
func (x *index) interval() int {
	if x.MaxBytes == 0 {
		return 4096
	}
	return int(x.Interval)
}

func (x *index) full() bool {
	const offsetEntrySize, timeEntrySize = 8, 12
	// The time index keeps its last slot for the entry that closes the segment.
	return x.MaxBytes > 0 && (x.Offsets >= x.MaxBytes/offsetEntrySize || x.Times >= x.MaxBytes/timeEntrySize-1)
}
