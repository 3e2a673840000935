package view

import (
	"slices"

	"github.com/kafsim/kafsim/broker"
)

// RebalancesQuery chooses a page of a group's rebalances.
type RebalancesQuery struct {
	ListQuery
	Group string `query:"group"`
}

// RebalanceList is a page of rebalances, the newest first.
type RebalanceList struct {
	Span
	Rebalances []broker.Rebalance `json:"rebalances"`
}

// Rebalances lists a group's rebalances, of which an unknown group has none.
func (v *Views) Rebalances(q RebalancesQuery) (list RebalanceList, err error) {
	all, _ := v.cluster.ExplainGroup(q.Group) // it fails only for an unknown group
	slices.Reverse(all)
	list.Rebalances, list.Span, err = pageOf(q.ListQuery, all)
	return list, err
}
