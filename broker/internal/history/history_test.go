package history

import (
	"fmt"
	"testing"
	"time"

	"github.com/kafsim/kafsim/coordinator/group"
)

func TestTheOldestRebalancesGoAtCapacity(t *testing.T) {
	var h History
	partitions := make([]group.TopicPartition, Capacity/4)
	for i := range 6 {
		id := fmt.Sprint("g", i/2)
		h.Add(group.Event{Kind: group.RebalanceStarted, Group: id}, 0)
		h.Add(group.Event{Kind: group.PartitionsAssigned, Group: id, Partitions: partitions}, 0)
	}
	if got := fmt.Sprint(len(h.groups), len(h.Rebalances("g1")), h.Rebalances("g1")[0].Number, len(h.Rebalances("g2"))); got != "2 1 2 2" || h.size > Capacity {
		t.Errorf("groups, g1's rebalances, its first, g2's: %s; size %d", got, h.size)
	}
}

func TestAChangeThatStartsTheNextRebalanceIsListedOnce(t *testing.T) {
	var h History
	at, late, later := time.Unix(1, 0), group.Identity{MemberID: "late"}, group.Identity{MemberID: "later"}
	for _, e := range []group.Event{
		{Kind: group.RebalanceStarted},
		{Kind: group.MemberJoined, Member: late},
		{Kind: group.MemberJoined, Member: later},
		{Kind: group.RebalanceStarted, Member: later},
	} {
		e.At = at
		h.Add(e, 0)
	}
	if first := h.Rebalances("")[0]; first.Outcome != Superseded || len(first.Changes) != 1 || first.Changes[0].Member != late {
		t.Errorf("the first rebalance: %+v", first)
	}
}

func TestPartitionsWithNoOwnerGoWithTheirRebalance(t *testing.T) {
	var h History
	h.Add(group.Event{Kind: group.RebalanceStarted}, 0)
	h.Add(group.Event{Kind: group.PartitionsReleased, Partitions: []group.TopicPartition{{Topic: "deleted"}}}, 0)
	h.Add(group.Event{Kind: group.RebalanceCompleted}, 0)
	h.Add(group.Event{Kind: group.RebalanceStarted}, 0)
	h.Add(group.Event{Kind: group.PartitionsAssigned, Partitions: make([]group.TopicPartition, Capacity)}, 0)
	if released := h.groups[""].released; len(released) > 0 {
		t.Errorf("still kept: %v", released)
	}
}

func TestOnlyTheLastDeletedGroupsKeepTheirHistory(t *testing.T) {
	var h History
	tell := func(id string, kinds ...group.EventKind) {
		for _, kind := range kinds {
			h.Add(group.Event{Kind: kind, Group: id}, 0)
		}
	}
	tell("live", group.RebalanceStarted)
	tell("revived", group.RebalanceStarted, group.GroupDeleted, group.RebalanceStarted)
	for i := range maxDeleted + 2 {
		tell(fmt.Sprint("gone", i), group.RebalanceStarted, group.RebalanceStarted, group.GroupDeleted)
	}
	tell("gone2", group.GroupDeleted) // made again by a commit alone, and deleted again
	for id, want := range map[string]int{"live": 1, "revived": 2, "gone0": 0, "gone1": 0, "gone2": 2, "gone3": 2} {
		if got := len(h.Rebalances(id)); got != want {
			t.Errorf("%s has %d rebalances, want %d", id, got, want)
		}
	}
	if want := 3 + 2*maxDeleted; h.size != want || h.order.Len() != want || len(h.groups) != 2+maxDeleted {
		t.Errorf("size %d, %d rebalances, %d groups", h.size, h.order.Len(), len(h.groups))
	}
}
