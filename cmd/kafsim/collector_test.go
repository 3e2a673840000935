package main

import "testing"

func TestStoredRecordsEarnLittleHeadroom(t *testing.T) {
	for _, c := range []struct {
		live, scanned uint64
		want          int
	}{{0, 0, 100}, {10 << 20, 1 << 20, 100}, {128 << 20, 1 << 20, 25}, {2000 << 20, 10 << 20, 10}, {1 << 30, 1 << 29, 50}} {
		if got := headroomPercent(c.live, c.scanned); got != c.want {
			t.Errorf("%d bytes live and %d scanned: got %d%%, want %d%%", c.live, c.scanned, got, c.want)
		}
	}
}

func TestTheSoftLimitAlwaysLeavesRoomToAllocate(t *testing.T) {
	ceiling := ceilingFor(1000 << 20)
	for live, want := range map[uint64]uint64{0: 1264, 1000: 1264, 1600: 1810} {
		if got := softLimit(heap{live: live << 20, beside: 10 << 20}, ceiling) >> 20; got != want {
			t.Errorf("%d MiB live: got %d, want %d", live, got, want)
		}
	}
}
