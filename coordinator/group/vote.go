package group

import (
	"maps"
	"slices"
	"unicode/utf16"
)

// mostVoted returns the name with the most votes. Kafka's tie goes to the name
// that a small Java hash map lists first, and clients depend on the outcome.
func mostVoted(votes map[string]int) string {
	bucket := func(name string) uint32 {
		var hash uint32
		for _, unit := range utf16.Encode([]rune(name)) {
			hash = 31*hash + uint32(unit)
		}
		return (hash ^ hash>>16) % 16
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(votes)), func(a, b string) int {
		if votes[a] != votes[b] {
			return votes[a] - votes[b]
		}
		return int(bucket(b)) - int(bucket(a))
	})
}
