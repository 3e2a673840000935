package group

import (
	"cmp"
	"slices"
)

// assignUniform balances the members' totals across topics, starting from their
// present targets and moving as few partitions as it can (UniformAssignor).
func assignUniform(members []*member) {
	equal := true
	for _, m := range members {
		equal = equal && (m.subscription == members[0].subscription || slices.Equal(m.subscription.topics, members[0].subscription.topics))
		m.trimTarget()
	}
	if equal {
		balanceEqual(members)
	} else {
		balanceMixed(members)
	}
}

// trimTarget drops the topics that a member no longer reads. A member whose list
// of topics is the very one it had last time is skipped, so a join costs the
// number of members and the partitions that move.
func (m *member) trimTarget() {
	topics := m.subscription.topics
	if len(topics) == 0 || m.trimmedFor != &topics[0] {
		m.target, _ = m.target.split(m.subscribedTo)
	}
	m.trimmedFor = nil
	if len(topics) > 0 {
		m.trimmedFor = &topics[0]
	}
}

// untargeted returns the partitions of topics that are in no member's target.
func untargeted(members []*member, topics []*topic) []partition {
	taken := make(map[*topic][]bool, len(topics))
	for _, t := range topics {
		taken[t] = make([]bool, t.partitions)
	}
	var last *topic
	var marks []bool
	for _, m := range members {
		for _, p := range m.target {
			if p.topic != last {
				last, marks = p.topic, taken[p.topic]
			}
			marks[p.index] = true
		}
	}
	var free []partition
	for _, t := range topics {
		for index, isTaken := range taken[t] {
			if !isTaken {
				free = append(free, partition{t, int32(index)})
			}
		}
	}
	return free
}

// balanceEqual serves members with one subscription. Counts end within one of
// each other, and no balanced assignment moves fewer partitions (UniformHomogeneousAssignmentBuilder).
func balanceEqual(members []*member) {
	topics := members[0].subscription.topics
	total, targeted := 0, 0
	for _, t := range topics {
		total += int(t.partitions)
	}
	for _, m := range members {
		targeted += len(m.target)
	}
	var free []partition
	if targeted < total {
		free = untargeted(members, topics)
	}
	// The odd partitions stay with members that have one already.
	quota, extras := total/len(members), total%len(members)
	for _, m := range members {
		keep := quota
		if len(m.target) > quota && extras > 0 {
			keep, extras = keep+1, extras-1
		}
		if len(m.target) > keep {
			free = append(free, m.target[keep:]...)
			m.target = slices.Clone(m.target[:keep])
		}
	}
	for _, m := range members {
		want := quota - len(m.target)
		if want >= 0 && extras > 0 {
			want, extras = want+1, extras-1
		}
		if want > 0 {
			m.target, free = m.target.with(free[:want]), free[want:]
		}
	}
}

// topicShare is what one subscriber has of one topic.
type topicShare struct {
	load      *int // the member's total
	startLoad int  // its total when the work on this topic began
	member    *member
	indexes   []int32
}

// compareTopicShares orders by load. In a tie, as in Kafka, the member with the lower load at the start comes first.
func compareTopicShares(a, b *topicShare) int {
	if *a.load != *b.load {
		return *a.load - *b.load
	}
	return a.startLoad - b.startLoad
}

// balanceMixed serves members whose subscriptions differ. It ends when no
// partition could go to a subscriber that has at least two fewer than its owner
// (UniformHeterogeneousAssignmentBuilder).
// A chain of moves could sometimes do better, but Kafka makes none, and a test must not come to rely on one.
func balanceMixed(members []*member) {
	topics, subscribers := subscribersByTopic(members)
	order := slices.SortedStableFunc(slices.Values(topics), func(a, b *topic) int {
		// Most partitions for each subscriber first, then fewest subscribers.
		forA, forB := len(subscribers[a]), len(subscribers[b])
		return cmp.Or(cmp.Compare(int64(b.partitions)*int64(forA), int64(a.partitions)*int64(forB)), forA-forB)
	})
	free := untargeted(members, order)
	loads := make([]int, len(members))
	shares := make(map[*topic][]topicShare, len(topics))
	for _, t := range topics {
		for _, i := range subscribers[t] {
			shares[t] = append(shares[t], topicShare{load: &loads[i], member: members[i]})
		}
	}
	for i, m := range members {
		loads[i] = len(m.target)
		for t, indexes := range m.target.byTopic() {
			place, _ := slices.BinarySearch(subscribers[t], i)
			shares[t][place].indexes = indexes
		}
		m.target = nil
	}
	for t, indexes := range partitionSet(free).byTopic() {
		noteStartLoads(shares[t])
		for _, index := range indexes {
			leastLoaded(shares[t]).take(index)
		}
	}
	for balancePass(order, shares) {
	}
	for _, t := range topics {
		for _, s := range shares[t] {
			slices.Sort(s.indexes)
			for _, index := range s.indexes {
				s.member.target = append(s.member.target, partition{t, index})
			}
		}
	}
}

func noteStartLoads(shares []topicShare) {
	for i := range shares {
		shares[i].startLoad = *shares[i].load
	}
}

func (s *topicShare) take(index int32) {
	s.indexes = append(s.indexes, index)
	*s.load++
}

func leastLoaded(shares []topicShare) *topicShare {
	best := &shares[0]
	for i := range shares {
		if compareTopicShares(&shares[i], best) < 0 {
			best = &shares[i]
		}
	}
	return best
}

// balancePass makes one pass over the topics and reports whether it moved anything.
// Each move lowers the sum of the squared loads, so passes come to an end.
func balancePass(topics []*topic, shares map[*topic][]topicShare) (moved bool) {
	for _, t := range topics {
		noteStartLoads(shares[t])
		for moveOne(shares[t]) {
			moved = true
		}
	}
	return moved
}

func moveOne(shares []topicShare) bool {
	var from *topicShare
	for i := range shares {
		if len(shares[i].indexes) > 0 && (from == nil || compareTopicShares(&shares[i], from) >= 0) {
			from = &shares[i]
		}
	}
	to := leastLoaded(shares)
	if from == nil || *from.load-*to.load < 2 {
		return false
	}
	last := len(from.indexes) - 1
	to.take(from.indexes[last])
	from.indexes = from.indexes[:last]
	*from.load--
	return true
}
