package sharegroup

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestSpreadCoversEveryMemberAndPartitionAndKeepsWhatItCan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var targets []Set
		for range 4 {
			partitions := Topic{Partitions: rapid.Int32Range(1, 12).Draw(t, "partitions")}.all()
			members := rapid.IntRange(1, 12).Draw(t, "members")
			previous := make([]Set, members)
			copy(previous, targets)
			targets = nil
			holders, sharing := map[Partition]int{}, ceilDiv(members, len(partitions))
			for _, share := range spread(partitions, previous) {
				if most := ceilDiv(sharing*len(partitions), members); len(share) == 0 || len(share) > most || len(NewSet(slices.Clone(share))) < len(share) {
					t.Fatalf("a member has %v, and may have 1 to %d", share, most)
				}
				for _, p := range share {
					holders[p]++
				}
				targets = append(targets, NewSet(share))
			}
			for _, p := range partitions {
				if holders[p] < 1 || holders[p] > sharing || len(holders) != len(partitions) {
					t.Fatalf("the holders are %v, and each of %d partitions may have 1 to %d", holders, len(partitions), sharing)
				}
			}
			for i, share := range spread(partitions, targets) {
				if len(targets[i].without(NewSet(share))) > 0 {
					t.Fatalf("with no change, %v becomes %v", targets[i], share)
				}
			}
		}
	})
}
