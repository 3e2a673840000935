package protobuf

import (
	"cmp"
	"unicode/utf16"

	"github.com/kafsim/kafsim/broker/internal/sorting"
)

// bucket gives the place of a hash in a Java hash table of size entries.
func bucket(hash uint32, size int) uint32 {
	buckets := uint32(16)
	for size > int(buckets/4*3) {
		buckets *= 2
	}
	return (hash ^ hash>>16) & (buckets - 1)
}

// sortAsHashed orders keys as a Java hash table of size entries lists them, which is the order of Confluent's messages.
func sortAsHashed[K any](keys []K, size int, hash func(K) uint32) {
	sorting.SortStable(keys, func(a, b K) int { return cmp.Compare(bucket(hash(a), size), bucket(hash(b), size)) })
}

func hashString(s string) uint32 {
	var h uint32
	for _, unit := range utf16.Encode([]rune(s)) {
		h = 31*h + uint32(unit)
	}
	return h
}

func hashNumber(n int32) uint32 { return uint32(n) }
