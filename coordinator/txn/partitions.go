package txn

import (
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/wire"
)

// Add adds partitions to p's transaction. The first call begins the
// transaction, and its timeout runs from then.
func (c *Coordinator) Add(now wire.Now, id string, p Producer, partitions []Partition) *wire.Error {
	return c.AddInStyle(now, id, p, partitions, Explicit)
}

// AddInStyle is Add with the style of the request, which the record of the
// change states (TransactionCoordinator.handleAddPartitionsToTransaction).
func (c *Coordinator) AddInStyle(now wire.Now, id string, p Producer, partitions []Partition, style Style) *wire.Error {
	t, err := c.lookup(id)
	switch {
	case err != nil:
		return err
	case t.busy():
		return t.errBusy()
	case p != t.producer:
		return t.checkProducer(p)
	}
	begins := t.state != ongoing
	if !begins && !slices.ContainsFunc(partitions, t.lacks) {
		return nil
	}
	if err := c.checkWritable(id); err != nil {
		return err
	}
	next, event := t.metadata, noEvent
	next.state, next.style, next.partitions = ongoing, style, slices.Clone(t.partitions)
	for _, partition := range partitions {
		next.partitions = append(next.partitions, Partition{Topic: strings.Clone(partition.Topic), Index: partition.Index})
	}
	next.partitions = sortedSet(next.partitions)
	if begins {
		next.started, event = now, Began
	}
	c.change(now, t, next, event)
	return nil
}

// Verify reports whether p has added a partition to its open transaction. It does not
// look at a pending transition (TransactionCoordinator.handleVerifyPartitionsInTransaction).
func (c *Coordinator) Verify(id string, p Producer, partition Partition) *wire.Error {
	t, err := c.lookup(id)
	switch {
	case err != nil:
		return err
	case p != t.producer:
		return t.checkProducer(p)
	case t.state.preparing():
		return t.errBusy()
	case t.lacks(partition):
		return wire.Errorf(kerr.TransactionAbortable,
			"%s-%d is in no open transaction of %q", partition.Topic, partition.Index, id)
	}
	return nil
}

func (t *transaction) lacks(p Partition) bool {
	_, added := slices.BinarySearchFunc(t.partitions, p, comparePartitions)
	return !added
}
