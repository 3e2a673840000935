package core

import (
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/wire"
)

// GroupIDs returns the ids of all groups, in order.
func (c *Core) GroupIDs() []string {
	ids := c.groups.IDs()
	consumers := len(ids)
	for _, kind := range c.groups.kinds[1:] {
		ids = append(ids, kind.IDs()...)
	}
	if len(ids) > consumers {
		slices.Sort(ids)
	}
	return slices.Compact(ids)
}

// FindGroup returns a group and its coordinator's id, or an error that wraps ErrNotFound.
func (c *Core) FindGroup(id string) (view group.View, coordinator int32, err error) {
	if c.cluster.Topic(offsetsTopic) != nil {
		p := c.coordinatorPartition(offsetsTopic, id)
		highWatermark := int64(0)
		if l := p.LeaderLog(); l != nil {
			highWatermark = l.HighWatermark()
		}
		if view, found := c.groupKindOf(id).View(id, highWatermark); found {
			return view, p.Leader, nil
		}
	}
	return group.View{}, 0, fmt.Errorf("group %q %w", id, ErrNotFound)
}

// GroupsChanged returns a channel that closes when a group or a partition may have changed.
// It is nil once the cluster is closed.
func (c *Core) GroupsChanged() <-chan struct{} {
	if c.runner.closed {
		return nil
	}
	if c.groups.changed == nil {
		c.groups.changed = make(chan struct{})
	}
	return c.groups.changed
}

// EvictMember times a member out now. who is its member id, instance id or client id.
func (c *Core) EvictMember(id, who string) error {
	kind := c.groupKindOf(id)
	var err *wire.Error
	memberID := who
	if !c.groups.Has(id) && kind.Has(id) { // consumerGroups resolves the name by itself
		memberID, err = memberNamed(kind.Seats(id), id, who)
	}
	if err == nil {
		err = kind.Evict(c.now, id, memberID)
	}
	c.flushGroups()
	switch {
	case err == nil:
		return nil
	case err.Has(kerr.GroupIDNotFound):
		return fmt.Errorf("group %q %w", id, ErrNotFound)
	case err.Has(kerr.UnknownMemberID):
		return fmt.Errorf("member %q %w in group %q", who, ErrNotFound, id)
	}
	return errors.New(*err.Message())
}

// memberNamed finds a member by its id, or by a client id that no other member has.
func memberNamed(seats []group.Seat, id, who string) (memberID string, err *wire.Error) {
	if slices.ContainsFunc(seats, func(s group.Seat) bool { return s.MemberID == who }) {
		return who, nil
	}
	seats = slices.DeleteFunc(seats, func(s group.Seat) bool { return s.ClientID != who })
	switch len(seats) {
	case 0:
		return "", wire.Err(kerr.UnknownMemberID)
	case 1:
		return seats[0].MemberID, nil
	}
	return "", wire.Errorf(kerr.InvalidRequest, "%d members of group %q have client id %q: name one by its member id", len(seats), id, who)
}

// Lag returns how far a committed offset, or -1 for none, is behind the high
// watermark. Consumers never commit past a trailing marker or aborted record
// that they were not given, so a reader with only those ahead of it has no lag.
func Lag(l *log.Log, committed int64) int64 {
	from, end := max(committed, l.StartOffset()), l.HighWatermark()
	if from >= end {
		return 0
	}
	aborted := l.Aborted(from, end)
	for b := range l.Batches(from, end) {
		header := b.Header()
		within := slices.IndexFunc(aborted, func(t log.AbortedTxn) bool {
			return t.ProducerID == header.ProducerID && t.FirstOffset <= b.BaseOffset()
		})
		switch {
		case !header.Control && within < 0:
			return end - from
		case header.Control && within >= 0:
			aborted = slices.Delete(aborted, within, within+1)
		}
	}
	return 0
}
