package group

import (
	"cmp"
	"slices"
)

// assignRange gives each subscriber one contiguous slice of each topic, the
// larger slices first. Topics with equal counts and subscribers thus split alike (RangeAssignor).
func assignRange(members []*member) {
	members = slices.SortedFunc(slices.Values(members), compareForRange)
	for _, m := range members {
		m.target, m.trimmedFor = nil, nil
	}
	topics, subscribers := subscribersByTopic(members)
	for _, t := range topics {
		count, next := len(subscribers[t]), int32(0)
		for place, i := range subscribers[t] {
			size := int(t.partitions) / count
			if place < int(t.partitions)%count {
				size++
			}
			for range size {
				members[i].target = append(members[i].target, partition{t, next})
				next++
			}
		}
	}
}

// compareForRange puts static members first, by instance id, so that a restart moves nothing.
func compareForRange(a, b *member) int {
	switch {
	case a.instanceID != nil && b.instanceID != nil:
		return cmp.Compare(*a.instanceID, *b.instanceID)
	case a.instanceID != nil:
		return -1
	case b.instanceID != nil:
		return 1
	}
	return cmp.Compare(a.id, b.id)
}
