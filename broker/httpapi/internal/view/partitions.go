package view

import (
	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/replication"
)

// problems are the ways in which a partition can be unhealthy, the worst first.
var problems = []struct {
	name string
	has  func(*replication.Partition) bool
}{
	{"leaderless", func(p *replication.Partition) bool { return p.Leader == replication.NoLeader }},
	{"leader-down", func(p *replication.Partition) bool { return p.Leader != replication.NoLeader && !p.Available() }},
	{"under-min-isr", (*replication.Partition).UnderMinISR},
	{"under-replicated", func(p *replication.Partition) bool { return len(p.ISR) < len(p.Assignment) }},
	{"follower-behind", hasFollowerBehind},
}

func hasFollowerBehind(p *replication.Partition) bool {
	leader := p.LeaderLog()
	for _, r := range p.Replicas() {
		if leader != nil && r.Log.EndOffset() < leader.EndOffset() {
			return true
		}
	}
	return false
}

func isUnhealthy(p *replication.Partition) bool {
	for _, problem := range problems {
		if problem.has(p) {
			return true
		}
	}
	return false
}

func countUnhealthy(state *core.Core, t *replication.Topic) (n int) {
	for _, p := range t.Partitions {
		state.Spend(core.ItemCost)
		if isUnhealthy(p) {
			n++
		}
	}
	return n
}

// PartitionsQuery chooses partitions: of one topic, or else of all that match.
type PartitionsQuery struct {
	TopicsQuery
	Topic string `query:"topic"`
}

// PartitionRow is a partition with what is wrong with it.
type PartitionRow struct {
	Topic       string  `json:"topic"`
	Partition   int32   `json:"partition"`
	Leader      int32   `json:"leader"`
	LeaderEpoch int32   `json:"leaderEpoch"`
	ISR         []int32 `json:"isr"`
	ELR         []int32 `json:"elr"`
	MinISR      int     `json:"minIsr"`
	// The offsets are the leader's, and -1 when there is none.
	LogStartOffset   int64            `json:"logStartOffset"`
	LastStableOffset int64            `json:"lastStableOffset"`
	HighWatermark    int64            `json:"highWatermark"`
	LogEndOffset     int64            `json:"logEndOffset"`
	Replicas         []broker.Replica `json:"replicas"`
	Problems         []string         `json:"problems"`
}

// PartitionList is a page of partitions, by topic and number.
type PartitionList struct {
	Span
	Partitions []PartitionRow `json:"partitions"`
}

// Partitions lists partitions.
func (v *Views) Partitions(q PartitionsQuery) (PartitionList, error) {
	list := PartitionList{Partitions: []PartitionRow{}}
	err := v.read(func(state *core.Core) error {
		chosen, err := q.choose(state)
		if err != nil {
			return err
		}
		chosen, list.Span, err = pageOf(q.ListQuery, chosen)
		for _, p := range chosen {
			list.Partitions = append(list.Partitions, partitionRow(p))
		}
		return err
	})
	return list, err
}

func (q PartitionsQuery) choose(state *core.Core) (chosen []*replication.Partition, err error) {
	topics := make([]*replication.Topic, 1)
	if q.Topic == "" {
		topics = TopicsQuery{ListQuery: q.ListQuery, Internal: q.Internal}.choose(state)
	} else {
		topics[0], err = state.FindTopic(q.Topic)
	}
	if err != nil {
		return nil, err
	}
	for _, t := range topics {
		for _, p := range t.Partitions {
			state.Spend(core.ItemCost)
			if !q.Unhealthy || isUnhealthy(p) {
				chosen = append(chosen, p)
			}
		}
	}
	return chosen, nil
}

func partitionRow(p *replication.Partition) PartitionRow {
	row := PartitionRow{
		Topic: p.Topic.Name, Partition: p.Index, Leader: p.Leader, LeaderEpoch: p.LeaderEpoch, MinISR: p.MinISR(),
		ISR: append([]int32{}, p.ISR...), ELR: append([]int32{}, p.ELR...), Problems: []string{},
		LogStartOffset: -1, LastStableOffset: -1, HighWatermark: -1, LogEndOffset: -1,
	}
	if l := p.LeaderLog(); l != nil {
		row.LogStartOffset, row.LastStableOffset = l.StartOffset(), l.LastStableOffset()
		row.HighWatermark, row.LogEndOffset = l.HighWatermark(), l.EndOffset()
	}
	for _, r := range p.Replicas() {
		row.Replicas = append(row.Replicas, broker.Replica{
			Broker: r.Broker.ID, LogStartOffset: r.Log.StartOffset(), HighWatermark: r.Log.HighWatermark(),
			LogEndOffset: r.Log.EndOffset(), SizeBytes: r.Log.Size(),
		})
	}
	for _, problem := range problems {
		if problem.has(p) {
			row.Problems = append(row.Problems, problem.name)
		}
	}
	return row
}
