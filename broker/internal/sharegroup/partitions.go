package sharegroup

import (
	"bytes"
	"cmp"
	"iter"
	"slices"

	"github.com/kafsim/kafsim/broker/internal/sorting"
)

// Partition names a partition by its topic's id.
type Partition struct {
	TopicID [16]byte
	Index   int32
}

func comparePartitions(a, b Partition) int {
	return cmp.Or(bytes.Compare(a.TopicID[:], b.TopicID[:]), cmp.Compare(a.Index, b.Index))
}

// Set is partitions in order, without repeats. One is never changed once it is made.
type Set []Partition

// NewSet sorts partitions in place.
func NewSet(partitions []Partition) Set {
	sorting.Sort(partitions, comparePartitions)
	return slices.Compact(partitions)
}

func (s Set) has(p Partition) bool {
	_, found := slices.BinarySearchFunc(s, p, comparePartitions)
	return found
}

func (s Set) where(keep func(Partition) bool) (kept Set) {
	for _, p := range s {
		if keep(p) {
			kept = append(kept, p)
		}
	}
	return kept
}

func (s Set) without(other Set) Set { return s.where(func(p Partition) bool { return !other.has(p) }) }
func (s Set) with(other Set) Set    { return NewSet(slices.Concat(s, other)) }

// InTopic returns the part of the set that is in one topic.
func (s Set) InTopic(id [16]byte) Set {
	from, _ := slices.BinarySearchFunc(s, id, func(p Partition, id [16]byte) int { return bytes.Compare(p.TopicID[:], id[:]) })
	to := from
	for to < len(s) && s[to].TopicID == id {
		to++
	}
	return s[from:to:to]
}

// ByTopic yields each topic's id with its partitions.
func (s Set) ByTopic() iter.Seq2[[16]byte, []int32] {
	return func(yield func([16]byte, []int32) bool) {
		for s := s; len(s) > 0; {
			part := s.InTopic(s[0].TopicID)
			indexes := make([]int32, len(part))
			for i, p := range part {
				indexes[i] = p.Index
			}
			if !yield(s[0].TopicID, indexes) {
				return
			}
			s = s[len(part):]
		}
	}
}

func (s Set) topics() (n int) {
	for i, p := range s {
		if i == 0 || p.TopicID != s[i-1].TopicID {
			n++
		}
	}
	return n
}

// Topic is a topic as the coordinator needs to know it.
type Topic struct {
	ID         [16]byte
	Name       string
	Partitions int32
}

func (t Topic) all() Set {
	s := make(Set, t.Partitions)
	for i := range s {
		s[i] = Partition{t.ID, int32(i)}
	}
	return s
}
