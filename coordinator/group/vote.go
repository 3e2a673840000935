package group

import (
	"maps"
	"slices"

	"github.com/kafsim/kafsim/wire"
)

// mostVoted returns the name with the most votes. Kafka's tie goes to the name
// that a small Java hash map lists first, and clients depend on the outcome.
func mostVoted(votes map[string]int) string {
	bucket := func(name string) uint32 {
		hash := uint32(wire.StringHash(name))
		return (hash ^ hash>>16) % 16
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(votes)), func(a, b string) int {
		if votes[a] != votes[b] {
			return votes[a] - votes[b]
		}
		return int(bucket(b)) - int(bucket(a))
	})
}
