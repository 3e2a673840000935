package core

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// This file lets the Go API change a group through its coordinator's log, as an admin client does.

// offsetsPerBatch keeps a commit within max.message.bytes.
const offsetsPerBatch = 1000

// GroupWrite is a change that is in a coordinator's log, and may not be replicated yet.
type GroupWrite struct {
	done    chan *wire.Error
	timeout time.Duration
}

// Wait returns once the change is replicated or cannot be. It is called outside a step.
func (w *GroupWrite) Wait(closed <-chan struct{}) error {
	select {
	case err := <-w.done:
		if err == nil {
			return nil
		}
	case <-closed:
	case <-time.After(w.timeout + time.Second): // a frozen coordinator gives no answer, nor one that a reset has replaced
	}
	return errors.New("the coordinator wrote the change but could not replicate it, so it may yet take effect or be lost")
}

// SetOffsets commits all of the offsets or none, for a group with no members, and creates the group if need be.
func (c *Core) SetOffsets(id string, offsets []group.CommitOffset) (*GroupWrite, error) {
	if c.shares.groups.Has(id) {
		return c.setShareOffsets(id, offsets)
	}
	commit := &group.Commit{Version: 9, Group: id, Epoch: -1, RetentionMs: -1, Offsets: offsets}
	if _, err := c.runningCoordinator(id); err != nil {
		return nil, err
	}
	if err := c.keep("more offsets", c.groups.CommitGrowth(commit)); err != nil {
		return nil, coordinatorRefusal(id, err)
	}
	c.Spend(time.Duration(len(offsets)) * 2 * changeCost)
	p, err := c.runningCoordinator(id) // again, since the lock may have been given up
	if err != nil {
		return nil, err
	}
	records, refused := c.groups.Commit(c.now, group.Client{ID: "kafsim", Host: "the control API"}, commit)
	if err := c.appendForControl(p, records, refused); err != nil {
		return nil, coordinatorRefusal(id, err)
	}
	c.emit(journal.Event{Kind: "offsets-reset", Cause: "requested", Group: id, Message: fmt.Sprintf("group %q: the offsets of %d partitions are reset", id, len(offsets))})
	return c.awaitGroupWrite(p), nil
}

// DeleteGroup deletes a group with no members.
func (c *Core) DeleteGroup(id string) (*GroupWrite, error) {
	if c.shares.groups.Has(id) {
		return c.controlShareGroup(id, shareGroupOperation.deleteGroup)
	}
	p, err := c.runningCoordinator(id)
	if err != nil {
		return nil, err
	}
	records, refused := c.groupKindOf(id).DeleteGroup(id)
	if err := c.appendForControl(p, records, refused); err != nil {
		return nil, coordinatorRefusal(id, err)
	}
	return c.awaitGroupWrite(p), nil
}

// CheckCoordinator says why a group cannot be looked for. It creates no topic.
func (c *Core) CheckCoordinator(id string) (err error) {
	if c.cluster.Topic(offsetsTopic) != nil {
		_, err = c.runningCoordinator(id)
	}
	return err
}

// runningCoordinator returns a group's partition, with its coordinators up to date.
func (c *Core) runningCoordinator(id string) (*replication.Partition, error) {
	if c.cluster.Topic(offsetsTopic) == nil {
		c.autoCreate(offsetsTopic)
	}
	p := c.coordinatorPartition(offsetsTopic, id)
	if p == nil || !p.Available() {
		return nil, fmt.Errorf("group %q has no running coordinator", id)
	}
	if err := c.followState(p); err != nil {
		return nil, coordinatorRefusal(id, err)
	}
	return p, nil
}

// appendForControl appends the records that a coordinator returned, unless it refused, and keeps the lock meanwhile.
func (c *Core) appendForControl(p *replication.Partition, records []group.Record, refused *wire.Error) *wire.Error {
	defer c.flushGroups()
	if refused != nil {
		return refused
	}
	first := min(len(records), offsetsPerBatch)
	var err *wire.Error
	c.jobs.Atomically(func() {
		err = c.appendGroupChange(p, records[:first], log.NoProducer())
		for some := range slices.Chunk(records[first:], offsetsPerBatch) {
			if err == nil { // whatever memory the first batch left
				err = c.groups.log.Append(p, logRecords(some), log.NoProducer(), c.now)
			}
		}
	})
	return err
}

func (c *Core) awaitGroupWrite(p *replication.Partition) *GroupWrite {
	w := &GroupWrite{done: make(chan *wire.Error, 1), timeout: millis(c.settings.Broker().OffsetsCommitTimeoutMs)}
	c.whenReplicated(p, func(err *wire.Error) { w.done <- err })
	return w
}

func coordinatorRefusal(id string, err *wire.Error) error {
	if err.Has(kerr.UnknownMemberID) {
		return fmt.Errorf("group %q has members: stop its consumers first", id)
	}
	return fmt.Errorf("the coordinator of group %q refuses: %s", id, *cmp.Or(err.Message(), new(wire.ErrorName(err.Code()))))
}
