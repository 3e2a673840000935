package group

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// assignees is a group as an assignor sees it, changed at random between runs.
type assignees struct {
	topics  []*topic
	members []*member
	joined  int
	equal   bool
	shared  *subscription
}

func drawAssignees(t *rapid.T, equal bool) *assignees {
	a := &assignees{equal: equal}
	for i := range rapid.IntRange(1, 4).Draw(t, "topics") {
		a.topics = append(a.topics, &topic{name: fmt.Sprint("t", i), partitions: rapid.Int32Range(1, 30).Draw(t, "partitions")})
	}
	a.shared = a.drawSubscription(t)
	return a
}

func (a *assignees) drawSubscription(t *rapid.T) *subscription {
	s := &subscription{}
	for _, each := range a.topics {
		if rapid.IntRange(0, 3).Draw(t, "skips") < 3 {
			s.topics = append(s.topics, each)
		}
	}
	return s
}

func (a *assignees) change(t *rapid.T) {
	for range rapid.IntRange(1, 4).Draw(t, "changes") {
		switch kind := rapid.IntRange(0, 5).Draw(t, "change"); {
		case kind < 3 || len(a.members) < 2:
			a.joined++
			m := &member{id: fmt.Sprint(rapid.IntRange(0, 99).Draw(t, "id"), "-", a.joined)}
			m.subscription = a.drawSubscription(t)
			a.members = append(a.members, m)
		case kind == 3:
			i := rapid.IntRange(0, len(a.members)-1).Draw(t, "leaver")
			a.members = slices.Delete(a.members, i, i+1)
		case kind == 4:
			rapid.SampledFrom(a.topics).Draw(t, "grown").partitions += rapid.Int32Range(1, 5).Draw(t, "by")
		default:
			a.shared = a.drawSubscription(t)
			rapid.SampledFrom(a.members).Draw(t, "resubscriber").subscription = a.shared
		}
	}
	for _, m := range a.members {
		if a.equal {
			m.subscription = a.shared
		}
	}
}

// owners checks that each subscribed partition has exactly one owner, who subscribes to it.
func (a *assignees) owners(t *rapid.T) map[partition]*member {
	owners := map[partition]*member{}
	for _, m := range a.members {
		if !slices.IsSortedFunc(m.target, comparePartitions) {
			t.Fatalf("%s's target is out of order: %v", m.id, m.target.named())
		}
		for _, p := range m.target {
			if owners[p] != nil || !slices.Contains(m.subscription.topics, p.topic) || p.index >= p.topic.partitions {
				t.Fatalf("%s may not have %s-%d", m.id, p.topic.name, p.index)
			}
			owners[p] = m
		}
	}
	for _, m := range a.members {
		for _, each := range m.subscription.topics {
			for index := range each.partitions {
				if owners[partition{each, index}] == nil {
					t.Fatalf("%s-%d has no owner", each.name, index)
				}
			}
		}
	}
	return owners
}

// mostThatCanStay is how many partitions the stickiest balanced assignment leaves in place.
func (a *assignees) mostThatCanStay(before map[partition]*member) int {
	total, held := 0, map[*member]int{}
	for _, each := range a.shared.topics {
		for index := range each.partitions {
			total++
			held[before[partition{each, index}]]++
		}
	}
	var counts []int
	for _, m := range a.members {
		counts = append(counts, held[m])
	}
	slices.Sort(counts)
	stay := 0
	for i, count := range counts {
		stay += min(count, (total+i)/len(counts)) // the larger quotas go to the larger holders
	}
	return stay
}

func TestUniformIsBalancedAndMovesTheLeast(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := drawAssignees(t, true)
		var before map[partition]*member
		for range 8 {
			a.change(t)
			assignUniform(a.members)
			after, stayed := a.owners(t), 0
			for p, owner := range after {
				if before[p] == owner {
					stayed++
				}
			}
			bySize := func(x, y *member) int { return len(x.target) - len(y.target) }
			if spread := bySize(slices.MaxFunc(a.members, bySize), slices.MinFunc(a.members, bySize)); spread > 1 {
				t.Fatalf("counts differ by %d", spread)
			}
			same(t, "partitions that stayed", stayed, a.mostThatCanStay(before))
			before = after
		}
	})
}

func TestUniformWithMixedSubscriptionsIsBalancedAndSticky(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := drawAssignees(t, false)
		for range 8 {
			a.change(t)
			assignUniform(a.members)
			owners := a.owners(t)
			for p, owner := range owners {
				for _, m := range a.members {
					if slices.Contains(m.subscription.topics, p.topic) && len(m.target)+1 < len(owner.target) {
						t.Fatalf("%s has %d and could take %s-%d from %s, who has %d", m.id, len(m.target), p.topic.name, p.index, owner.id, len(owner.target))
					}
				}
			}
			assignUniform(a.members)
			for p, owner := range a.owners(t) {
				if owners[p] != owner {
					t.Fatalf("%s-%d moved although nothing changed", p.topic.name, p.index)
				}
			}
		}
	})
}

func TestUniformFeedsANewcomerWithoutShufflingTheRest(t *testing.T) {
	orders, audit := &topic{name: "orders", partitions: 12}, &topic{name: "audit", partitions: 3}
	var members []*member
	for _, topics := range [][]*topic{{audit, orders}, {orders}, {orders}, {orders}, {orders}} {
		var before []partitionSet
		for _, m := range members {
			before = append(before, m.target)
		}
		members = append(members, &member{consumerMember: consumerMember{subscription: &subscription{topics: topics}}})
		assignUniform(members)
		for i, old := range before {
			if gained := members[i].target.without(old); len(gained) > 0 {
				t.Fatalf("member %d gained %v when member %d joined", i, gained.named(), len(before))
			}
		}
	}
	for _, m := range members {
		same(t, "count", len(m.target), 3)
	}
}

func TestRangeKeepsCopartitionedTopicsTogether(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := drawAssignees(t, rapid.Bool().Draw(t, "equal"))
		for range 4 {
			a.change(t)
			a.topics[len(a.topics)-1].partitions = a.topics[0].partitions
			assignRange(a.members)
			owners := a.owners(t)
			for _, m := range a.members {
				for each, indexes := range m.target.byTopic() {
					if int(indexes[len(indexes)-1]-indexes[0]) != len(indexes)-1 {
						t.Fatalf("%s has %v of %s, which is no range", m.id, indexes, each.name)
					}
				}
			}
			first, last := a.topics[0], a.topics[len(a.topics)-1]
			if slices.ContainsFunc(a.members, func(m *member) bool { return m.subscription.has(first) != m.subscription.has(last) }) {
				continue
			}
			for index := range first.partitions {
				if owners[partition{first, index}] != owners[partition{last, index}] {
					t.Fatalf("partition %d of %s and of %s have different owners", index, first.name, last.name)
				}
			}
		}
	})
}

// BenchmarkJoins has 1,000 members join one by one over 10,000 partitions in ten topics.
func BenchmarkJoins(b *testing.B) {
	var topics []*topic
	for i := range 10 {
		topics = append(topics, &topic{name: fmt.Sprint("t", i), partitions: 1000})
	}
	all, most := &subscription{topics: topics}, &subscription{topics: topics[1:]}
	for _, test := range []struct {
		name   string
		assign func([]*member)
		second *subscription
	}{{"uniform", assignUniform, all}, {"uniform-mixed", assignUniform, most}, {"range", assignRange, all}} {
		b.Run(test.name, func(b *testing.B) {
			for b.Loop() {
				var members []*member
				for i := range 1000 {
					m := &member{id: fmt.Sprint(i)}
					m.subscription = []*subscription{all, test.second}[i%2]
					members = append(members, m)
					test.assign(members)
				}
			}
		})
	}
}
