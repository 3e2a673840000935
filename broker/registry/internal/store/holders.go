package store

import (
	"cmp"
	"slices"
	"unicode/utf16"

	"github.com/kafsim/kafsim/broker/internal/sorting"
)

// holders is the subjects that have one id, each with the version that was written last.
// They are in the order of a Java hash table, since Confluent lists them so and reads an id from the first.
type holders struct {
	list    []holder
	buckets uint32
}

type holder struct {
	versionKey
	hash uint32
}

// javaHash is a string's hash as Java's tables spread it.
func javaHash(s string) (h uint32) {
	for _, unit := range utf16.Encode([]rune(s)) {
		h = 31*h + uint32(unit)
	}
	return h ^ h>>16
}

// find returns a subject's place, or the end of its bucket.
func (h *holders) find(subject string) (i int, found bool) {
	bucket := javaHash(subject) % h.buckets
	i, _ = slices.BinarySearchFunc(h.list, bucket, func(e holder, bucket uint32) int { return cmp.Compare(e.hash%h.buckets, bucket) })
	for ; i < len(h.list) && h.list[i].hash%h.buckets == bucket; i++ {
		if h.list[i].subject == subject {
			return i, true
		}
	}
	return i, false
}

func (h *holders) set(subject string, number int32) {
	h.buckets = cmp.Or(h.buckets, 16)
	i, found := h.find(subject)
	if found {
		h.list[i].number = number
		return
	}
	h.list = slices.Insert(h.list, i, holder{versionKey{subject, number}, javaHash(subject)})
	if len(h.list) >= int(h.buckets/4*3) {
		h.buckets *= 2
		sorting.SortStable(h.list, func(a, b holder) int { return cmp.Compare(a.hash%h.buckets, b.hash%h.buckets) })
	}
}

// remove returns how many are left.
func (h *holders) remove(subject string, number int32) int {
	if i, found := h.find(subject); found && h.list[i].number == number {
		h.list = slices.Delete(h.list, i, i+1)
	}
	return len(h.list)
}

// number returns a subject's version, or 0. A nil h has none.
func (h *holders) number(subject string) int32 {
	if h == nil {
		return 0
	}
	if i, found := h.find(subject); found {
		return h.list[i].number
	}
	return 0
}
