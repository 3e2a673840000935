package protobuf

import (
	"cmp"
	"slices"
	"unicode/utf16"
)

// sortAsHashed orders keys as a Java hash table of size entries lists them, which is the order of Confluent's messages.
func sortAsHashed[K any](keys []K, size int, hash func(K) uint32) {
	buckets := uint32(16)
	for size > int(buckets/4*3) {
		buckets *= 2
	}
	bucket := func(key K) uint32 {
		h := hash(key)
		return (h ^ h>>16) % buckets
	}
	slices.SortStableFunc(keys, func(a, b K) int { return cmp.Compare(bucket(a), bucket(b)) })
}

func hashString(s string) uint32 {
	var h uint32
	for _, unit := range utf16.Encode([]rune(s)) {
		h = 31*h + uint32(unit)
	}
	return h
}

func hashNumber(n int32) uint32 { return uint32(n) }
