package sharegroup

import "slices"

// assign returns each member's next target, by the rules of Kafka's SimpleAssignor. Members with one subscription
// share all of its partitions. Otherwise each topic is shared out by itself among those who subscribe to it.
func assign(members []*member, topics []Topic, assignable Set) []Set {
	targets := make([]Set, len(members))
	shareOut := func(partitions Set, subscribes func(*member) bool) {
		var places []int
		var previous []Set
		for i, m := range members {
			if subscribes(m) {
				places, previous = append(places, i), append(previous, m.target)
			}
		}
		for i, share := range spread(partitions, previous) {
			targets[places[i]] = append(targets[places[i]], share...)
		}
	}
	if slices.ContainsFunc(members, func(m *member) bool { return !slices.Equal(m.topics, members[0].topics) }) {
		for _, t := range topics {
			shareOut(assignable.InTopic(t.ID), func(m *member) bool { return m.subscribes(t.Name) })
		}
	} else {
		var all Set
		for _, t := range topics {
			all = append(all, assignable.InTopic(t.ID)...)
		}
		shareOut(NewSet(all), func(*member) bool { return true })
	}
	for i := range targets {
		targets[i] = NewSet(targets[i])
	}
	return targets
}

// spread gives every member a partition and every partition a member. Each partition has as few members as that
// allows, the members' counts differ by at most one, and a member keeps what it can of its previous partitions.
func spread(partitions Set, previous []Set) [][]Partition {
	members := len(previous)
	shares := make([][]Partition, members)
	if len(partitions) == 0 || members == 0 {
		return shares
	}
	sharing := (members + len(partitions) - 1) / len(partitions)
	places := sharing * len(partitions)
	quota := func(i int) int { return ceilDiv(places*(i+1), members) - ceilDiv(places*i, members) }

	holders := make(map[Partition]int, len(partitions))
	var unfilled []int
	for i, had := range previous {
		for _, p := range had {
			if len(shares[i]) < quota(i) && holders[p] < sharing && partitions.has(p) {
				shares[i] = append(shares[i], p)
				holders[p]++
			}
		}
		if len(shares[i]) < quota(i) {
			unfilled = append(unfilled, i)
		}
	}
	for _, p := range partitions {
		// Each unfilled member is asked once, in turn.
		for asked := len(unfilled); asked > 0 && holders[p] < sharing; asked-- {
			i := unfilled[0]
			unfilled = unfilled[1:]
			if holders[p] == 0 || !slices.Contains(shares[i], p) {
				shares[i] = append(shares[i], p)
				holders[p]++
			}
			if len(shares[i]) < quota(i) {
				unfilled = append(unfilled, i)
			}
		}
	}
	return shares
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
