package broker

import (
	"cmp"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/internal/sharegroup"
	"github.com/kafsim/kafsim/broker/internal/sorting"
	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/replication"
)

// groupPartitions may give up the lock.
func groupPartitions(state *core.Core, view group.View) []GroupPartition {
	rows := ownersAndOffsets(state, view)
	partitions := rows[:0]
	var t *replication.Topic
	for _, r := range rows {
		state.Spend(2 * core.ItemCost)
		if t == nil || t.Name != r.Topic {
			t = state.Cluster().Topic(r.Topic)
		}
		p := t.Partition(r.Partition)
		if p == nil || p.Deleted {
			continue
		}
		if l := p.LeaderLog(); l != nil && view.Type == sharegroup.Type {
			r.HighWatermark, r.Lag, r.Acquired = l.HighWatermark(), state.ShareLag(view.ID, p), state.ShareProgress(view.ID, p).Acquired
		} else if l != nil {
			r.HighWatermark, r.Lag = l.HighWatermark(), core.Lag(l, r.Committed)
		}
		partitions = append(partitions, r)
	}
	sort := func() {
		sorting.Sort(partitions, func(a, b GroupPartition) int {
			return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
		})
	}
	if len(partitions) > 4000 { // about a millisecond
		state.Unlocked(sort)
	} else {
		sort()
	}
	return partitions
}

// ownersAndOffsets keeps the order of the view's topics and offsets. That leaves little to sort,
// and visits the partitions as they lie in memory.
func ownersAndOffsets(state *core.Core, view group.View) []GroupPartition {
	rows := core.Allocate[GroupPartition](state, len(view.Offsets))[:0]
	add := func(tp group.TopicPartition) int {
		rows = append(rows, GroupPartition{Topic: tp.Topic, Partition: tp.Partition, Committed: -1, HighWatermark: -1, Lag: -1})
		return len(rows) - 1
	}
	type span struct{ first, count int }
	subscribed, others := map[string]span{}, map[group.TopicPartition]int{}
	for _, name := range view.Topics {
		if t := state.Cluster().Topic(name); t != nil && subscribed[name].count == 0 {
			subscribed[name] = span{len(rows), len(t.Partitions)}
			for _, p := range t.Partitions {
				state.Spend(core.ItemCost)
				add(group.TopicPartition{Topic: name, Partition: p.Index})
			}
		}
	}
	find := func(tp group.TopicPartition) (i int, found bool) {
		state.Spend(core.ItemCost)
		if s := subscribed[tp.Topic]; tp.Partition >= 0 && int(tp.Partition) < s.count {
			return s.first + int(tp.Partition), true
		}
		i, found = others[tp]
		return i, found
	}
	for _, m := range view.Members {
		for _, tp := range m.Owned {
			i, found := find(tp)
			if !found {
				i = add(tp)
				others[tp] = i
			}
			if view.Type == sharegroup.Type {
				rows[i].Members = append(rows[i].Members, m.MemberID)
			} else {
				rows[i].Owner = m.MemberID
			}
		}
	}
	for _, o := range view.Offsets {
		i, found := find(o.TopicPartition)
		if !found {
			i = add(o.TopicPartition)
		}
		rows[i].Committed, rows[i].Metadata = o.Offset, o.Metadata
	}
	return rows
}
