package group

import (
	"cmp"
	"iter"
	"slices"
)

type partition struct {
	topic *topic
	index int32
}

func comparePartitions(a, b partition) int {
	if a.topic == b.topic {
		return cmp.Compare(a.index, b.index)
	}
	return compareTopics(a.topic, b.topic)
}

// partitionSet is sorted, has no repeats and is never changed in place, so it can be shared.
type partitionSet []partition

// newPartitionSet takes over the slice.
func newPartitionSet(partitions []partition) partitionSet {
	slices.SortFunc(partitions, comparePartitions)
	return slices.Compact(partitions)
}

func (s partitionSet) has(p partition) bool {
	_, found := slices.BinarySearchFunc(s, p, comparePartitions)
	return found
}

// split returns the partitions that pass the test and those that fail it. It
// allocates only when some fail.
func (s partitionSet) split(test func(partition) bool) (pass, fail partitionSet) {
	for i, p := range s {
		switch ok := test(p); {
		case !ok && fail == nil:
			pass, fail = slices.Clone(s[:i]), partitionSet{p}
		case !ok:
			fail = append(fail, p)
		case fail != nil:
			pass = append(pass, p)
		}
	}
	if fail == nil {
		return s, nil
	}
	return pass, fail
}

func (s partitionSet) without(other partitionSet) partitionSet {
	_, rest := s.split(other.has)
	return rest
}

func (s partitionSet) with(more []partition) partitionSet {
	if len(more) == 0 {
		return s
	}
	return newPartitionSet(slices.Concat(s, more))
}

// byTopic yields each topic with its partition numbers.
func (s partitionSet) byTopic() iter.Seq2[*topic, []int32] {
	return func(yield func(*topic, []int32) bool) {
		for run := range s.runs() {
			indexes := make([]int32, len(run))
			for i, p := range run {
				indexes[i] = p.index
			}
			if !yield(run[0].topic, indexes) {
				return
			}
		}
	}
}

// runs yields each topic's part of the set, without a copy.
func (s partitionSet) runs() iter.Seq[partitionSet] {
	return func(yield func(partitionSet) bool) {
		for start, end := 0, 0; start < len(s); start = end {
			for end < len(s) && s[end].topic == s[start].topic {
				end++
			}
			if !yield(s[start:end]) {
				return
			}
		}
	}
}
func (s partitionSet) named() []TopicPartition {
	if len(s) == 0 {
		return nil
	}
	named := make([]TopicPartition, len(s))
	for i, p := range s {
		named[i] = TopicPartition{p.topic.name, p.index}
	}
	return named
}
