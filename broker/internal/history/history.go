// Package history turns the group coordinator's events into a description of each
// rebalance: its cause, who was waited for, and which partitions moved.
package history

import (
	"cmp"
	"container/list"
	"maps"
	"time"

	"github.com/kafsim/kafsim/broker/internal/sorting"
	"github.com/kafsim/kafsim/coordinator/group"
)

// Capacity bounds the rebalances, waits, moves and changes kept for all groups
// together. Beyond it the oldest rebalances go.
const Capacity = 200_000

// maxDeleted is how many deleted groups keep their history. Test runs leave a group
// behind each, which would otherwise fill Capacity and push out the live ones.
const maxDeleted = 1000

// Outcome is how a rebalance ended.
type Outcome string

// The outcomes.
const (
	Running    Outcome = "running"
	Completed  Outcome = "completed"
	Superseded Outcome = "superseded"
)

// Rebalance is one rebalance. Its times are on the cluster's clock, which was Skew ahead at its start.
type Rebalance struct {
	Number         int
	Type           group.Type
	Epoch          int32
	Cause          group.Cause
	Member         group.Identity
	Reason         string
	Started, Ended time.Time
	Skew           time.Duration
	Outcome        Outcome
	Changes        []Change
	Waits          []*Wait
	Moves          []Move

	group   *record
	element *list.Element // in History.order
	bytes   int64
}

// Change is a member that joined or left while a rebalance was under way.
type Change struct {
	At     time.Time
	Member group.Identity
	Cause  group.Cause
	Reason string
}

// Wait is a time during which a rebalance needed something of a member. Ended is zero while it lasts.
type Wait struct {
	Member         group.Identity
	For            group.Debt
	Started, Ended time.Time
}

// Move is a partition's move from one owner to the next. From is zero for its first
// owner, and To and Assigned are zero if the rebalance left it with none.
type Move struct {
	group.TopicPartition
	From, To           group.Identity
	Released, Assigned time.Time
}

// record is one group's history.
type record struct {
	id         string
	rebalances []*Rebalance
	count      int
	waits      map[string]*Wait // the open ones, by member id
	// released holds the partitions that have no owner, and unlisted those that no rebalance lists yet.
	released map[group.TopicPartition]Move
	unlisted map[group.TopicPartition]bool
	deleted  *list.Element // in History.deleted
}

// History holds the groups' rebalances. The zero value is empty.
type History struct {
	// MaxBytes, unless it is zero, bounds the memory as Capacity bounds the count.
	MaxBytes int64

	groups  map[string]*record
	order   list.List // all groups' rebalances, oldest first
	deleted list.List // the records of deleted groups, oldest first
	size    int
	bytes   int64
}

// Rebalances returns a group's rebalances, oldest first, for reading.
func (h *History) Rebalances(id string) []*Rebalance {
	if r := h.groups[id]; r != nil {
		return r.rebalances
	}
	return nil
}

// Add records an event, which happened when the cluster's clock was skew ahead.
func (h *History) Add(e group.Event, skew time.Duration) {
	r := h.groups[e.Group]
	if e.Kind == group.RebalanceStarted {
		r = h.start(r, e, skew)
	}
	if r == nil {
		return
	}
	latest := r.rebalances[len(r.rebalances)-1]
	before := latest.size()
	r.apply(latest, e)
	h.size += latest.size() - before
	if added := latest.size() - before; added > 0 || e.Kind == group.RebalanceStarted || e.Kind == group.PartitionsReleased {
		bytes := eventBytes(e, added)
		latest.bytes += bytes
		h.bytes += bytes
	}
	if e.Kind == group.GroupDeleted {
		h.markDeleted(r)
	}
	for (h.size > Capacity || h.MaxBytes > 0 && h.bytes > h.MaxBytes) && h.order.Len() > 1 {
		h.dropFirst(h.order.Front().Value.(*Rebalance).group)
	}
}

func (h *History) markDeleted(r *record) {
	h.unlistDeleted(r)
	r.deleted = h.deleted.PushBack(r)
	if h.deleted.Len() > maxDeleted {
		for oldest := h.deleted.Front().Value.(*record); len(oldest.rebalances) > 0; {
			h.dropFirst(oldest)
		}
	}
}

func (h *History) unlistDeleted(r *record) {
	if r.deleted != nil {
		h.deleted.Remove(r.deleted)
		r.deleted = nil
	}
}

func (h *History) start(r *record, e group.Event, skew time.Duration) *record {
	if r == nil {
		r = &record{id: e.Group, waits: map[string]*Wait{}, released: map[group.TopicPartition]Move{}, unlisted: map[group.TopicPartition]bool{}}
		if h.groups == nil {
			h.groups = map[string]*record{}
		}
		h.groups[e.Group] = r
	} else if last := r.rebalances[len(r.rebalances)-1]; last.Outcome == Running {
		last.Outcome, last.Ended = Superseded, e.At
		// The change that starts this rebalance is not also one of the last.
		if n := len(last.Changes) - 1; n >= 0 && last.Changes[n].Member == e.Member && last.Changes[n].At.Equal(e.At) {
			last.Changes = last.Changes[:n]
			h.size--
		}
	}
	h.unlistDeleted(r)
	r.count++
	next := &Rebalance{
		Number: r.count, Type: e.Type, Epoch: e.Epoch, Cause: e.Cause, Member: e.Member, Reason: e.Reason,
		Started: e.At, Skew: skew, Outcome: Running, group: r,
	}
	r.rebalances = append(r.rebalances, next)
	next.element = h.order.PushBack(next)
	h.size += next.size()
	return r
}

func (r *record) apply(latest *Rebalance, e group.Event) {
	switch e.Kind {
	case group.MemberJoined, group.MemberLeft:
		if latest.Outcome == Running {
			latest.Changes = append(latest.Changes, Change{At: e.At, Member: e.Member, Cause: cmp.Or(e.Cause, group.CauseMemberJoined), Reason: e.Reason})
		}
	case group.WaitStarted:
		w := &Wait{Member: e.Member, For: e.Debt, Started: e.At}
		r.waits[e.Member.MemberID] = w
		latest.Waits = append(latest.Waits, w)
	case group.WaitEnded:
		if w := r.waits[e.Member.MemberID]; w != nil {
			w.Ended = e.At
			delete(r.waits, e.Member.MemberID)
		}
	case group.PartitionsReleased:
		for _, tp := range e.Partitions {
			r.released[tp] = Move{From: e.Member, Released: e.At}
			r.unlisted[tp] = true
		}
	case group.PartitionsAssigned:
		for _, tp := range e.Partitions {
			move := r.released[tp]
			move.TopicPartition, move.To, move.Assigned = tp, e.Member, e.At
			latest.Moves = append(latest.Moves, move)
			delete(r.released, tp)
			delete(r.unlisted, tp)
		}
	case group.GroupDeleted:
		clear(r.released)
		clear(r.unlisted)
	case group.RebalanceCompleted:
		latest.Outcome, latest.Ended = Completed, e.At
		latest.Epoch, latest.Type = e.Epoch, e.Type
		for _, tp := range sorting.Sorted(maps.Keys(r.unlisted), comparePartitions) {
			move := r.released[tp]
			move.TopicPartition = tp
			latest.Moves = append(latest.Moves, move)
		}
		clear(r.unlisted)
	}
}

func comparePartitions(a, b group.TopicPartition) int {
	return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
}

func (r *Rebalance) size() int { return 1 + len(r.Changes) + len(r.Waits) + len(r.Moves) }

// dropFirst forgets a group's oldest rebalance, and the group with its last.
func (h *History) dropFirst(r *record) {
	oldest := r.rebalances[0]
	r.rebalances[0] = nil
	r.rebalances = r.rebalances[1:]
	h.order.Remove(oldest.element)
	h.size -= oldest.size()
	h.bytes -= oldest.bytes
	for _, move := range oldest.Moves { // or partitions that never get another owner would stay
		if move.Assigned.IsZero() && !r.unlisted[move.TopicPartition] && r.released[move.TopicPartition].Released.Equal(move.Released) {
			delete(r.released, move.TopicPartition)
		}
	}
	if len(r.rebalances) == 0 {
		h.unlistDeleted(r)
		delete(h.groups, r.id)
	}
}

// eventBytes estimates what the history keeps of an event that added some changes, waits or moves.
func eventBytes(e group.Event, added int) int64 {
	const rebalanceBytes, itemBytes = 800, 240 // the first with its share of a group's record
	bytes := added*itemBytes + len(e.Member.MemberID) + len(e.Member.InstanceID) + len(e.Member.ClientID) + len(e.Reason)
	if e.Kind == group.RebalanceStarted {
		bytes += rebalanceBytes + len(e.Group)
	}
	return int64(bytes)
}
