package sharestate

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestNormalizeKeepsTheFurthestStateOfEachOffset(t *testing.T) {
	const offsets = 30
	rapid.Check(t, func(t *rapid.T) {
		batches := rapid.SliceOf(rapid.Custom(func(t *rapid.T) Batch {
			return Batch{
				First: rapid.Int64Range(0, offsets).Draw(t, "first"), Last: rapid.Int64Range(0, offsets).Draw(t, "last"),
				State: rapid.SampledFrom([]RecordState{Available, Acknowledged, Archived}).Draw(t, "state"), Deliveries: rapid.Int16Range(1, 2).Draw(t, "count"),
			}
		})).Draw(t, "batches")
		start := rapid.Int64Range(0, offsets).Draw(t, "start")
		var want []Batch
		for offset := start; offset <= offsets; offset++ {
			covering := slices.DeleteFunc(slices.Clone(batches), func(b Batch) bool { return offset < b.First || offset > b.Last })
			if len(covering) > 0 {
				b := slices.MaxFunc(covering, Batch.compareProgress)
				b.First, b.Last = offset, offset
				want = Append(want, b)
			}
		}
		if got := normalize(batches, start); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
