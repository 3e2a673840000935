package core

import (
	"fmt"
	"maps"
	"slices"

	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/broker/internal/sharegroup"
	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// This file lets the Go API and the explorer change a share group.

// setShareOffsets starts partitions of a share group with no members afresh, as AlterShareGroupOffsets does.
func (c *Core) setShareOffsets(id string, offsets []group.CommitOffset) (*GroupWrite, error) {
	starts := map[sharegroup.Partition]int64{}
	for _, o := range offsets {
		t, err := c.FindTopic(o.Topic)
		if err != nil {
			return nil, err
		}
		starts[sharegroup.Partition{TopicID: t.ID, Index: o.Partition}] = o.Offset
	}
	return c.controlShareGroup(id, func(o shareGroupOperation, done func(*wire.Error)) {
		o.alterOffsets(starts, true, func(err *wire.Error, errs shareErrors) {
			if err == nil {
				err = errs.first(sharegroup.NewSet(slices.Collect(maps.Keys(errs))))
			}
			if err == nil {
				c.emit(journal.Event{Kind: "offsets-reset", Cause: "requested", Group: id, Message: fmt.Sprintf("group %q: the offsets of %d partitions are reset", id, len(starts))})
			}
			done(err)
		})
	})
}

// controlShareGroup runs an operation that replaces a group's state. The leaders then forget the old state at once.
func (c *Core) controlShareGroup(id string, run func(shareGroupOperation, func(*wire.Error))) (*GroupWrite, error) {
	p, err := c.runningCoordinator(id)
	if err != nil {
		return nil, err
	}
	w := &GroupWrite{done: make(chan *wire.Error, 1), timeout: 3*millis(c.settings.Broker().OffsetsCommitTimeoutMs) + persisterPatience}
	run(c.shareGroupOperation(p, id), func(err *wire.Error) {
		if err == nil {
			for _, b := range c.shares.brokers {
				c.unloadSharePartitions(b, id)
			}
		}
		w.done <- err
	})
	select {
	case refused := <-w.done:
		if refused != nil {
			return nil, coordinatorRefusal(id, refused)
		}
		return nil, nil
	default:
		return w, nil
	}
}

// ExpireShareLocks ends the locks of a share group's member now, and reports whether it had any.
func (c *Core) ExpireShareLocks(id, memberID string) (held bool) {
	for _, t := range c.cluster.Topics() {
		for _, p := range t.Partitions {
			if sp := c.ledSharePartition(id, p); sp != nil && sp.EndLocks(memberID, c.now.Time) {
				c.expireLocks(sp)
				held = true
			}
		}
	}
	return held
}

// ledSharePartition returns a group's share partition if the leader has loaded it, and else nil.
func (c *Core) ledSharePartition(id string, p *replication.Partition) *sharePartition {
	for _, sp := range c.shares.led[p] {
		if sp.key.Group == id && sp.active() {
			return sp
		}
	}
	return nil
}
