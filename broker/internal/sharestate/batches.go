package sharestate

import (
	"cmp"
	"math"
)

// RecordState is the state of a record in a share partition, numbered as in Kafka's records and replies.
type RecordState int8

// The states of a record.
const (
	Available    RecordState = 0
	Acquired     RecordState = 1
	Acknowledged RecordState = 2
	Archived     RecordState = 4
)

// Complete reports whether a record in this state is never delivered again.
func (s RecordState) Complete() bool { return s == Acknowledged || s == Archived }

// Batch is a range of offsets with one state and one delivery count.
type Batch struct {
	First, Last int64
	State       RecordState
	Deliveries  int16
}

// Len returns how many offsets the batch spans.
func (b Batch) Len() int64 { return b.Last - b.First + 1 }

func (b Batch) compareProgress(other Batch) int {
	return cmp.Or(cmp.Compare(b.Deliveries, other.Deliveries), cmp.Compare(b.State, other.State))
}

// Append adds a batch to a list, and joins it to the last if it continues that.
func Append(list []Batch, b Batch) []Batch {
	if n := len(list); n > 0 && list[n-1].Last+1 == b.First && list[n-1].compareProgress(b) == 0 {
		list[n-1].Last = b.Last
		return list
	}
	return append(list, b)
}

// normalize returns batches in order, without overlaps and without the offsets below start.
func normalize(batches []Batch, start int64) []Batch {
	if half := len(batches) / 2; half > 0 {
		return overlay(normalize(batches[:half], start), normalize(batches[half:], start))
	}
	return trim(batches, start)
}

// trim copies the parts of batches that lie at or above start.
func trim(batches []Batch, start int64) (kept []Batch) {
	for _, b := range batches {
		if start != NoOffset {
			b.First = max(b.First, start)
		}
		if b.First <= b.Last {
			kept = append(kept, b)
		}
	}
	return kept
}

// overlay merges two normalized lists. Where they overlap the higher delivery count wins, and then
// the later state, so the order in which writes arrive does not matter (PersisterStateBatchCombiner).
func overlay(a, b []Batch) []Batch {
	if len(a) == 0 {
		return b
	}
	merged := make([]Batch, 0, len(a)+len(b))
	for next := int64(math.MinInt64); len(a)+len(b) > 0; {
		if len(a) == 0 || len(b) > 0 && b[0].First < a[0].First {
			a, b = b, a
		}
		piece := a[0]
		piece.First = max(piece.First, next)
		switch {
		case len(b) == 0:
		case b[0].First > piece.First:
			piece.Last = min(piece.Last, b[0].First-1)
		default:
			piece.Last = min(piece.Last, b[0].Last)
			if b[0].compareProgress(piece) > 0 {
				piece.State, piece.Deliveries = b[0].State, b[0].Deliveries
			}
			if b[0].Last == piece.Last {
				b = b[1:]
			}
		}
		if a[0].Last == piece.Last {
			a = a[1:]
		}
		merged, next = Append(merged, piece), piece.Last+1
	}
	return merged
}
