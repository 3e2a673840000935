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
	t, err := c.lookup(id)
	switch {
	case err != nil:
		return err
	case t.state.preparing():
		return t.errEnding()
	case p != t.producer:
		return t.checkProducer(p)
	}
	begins := t.state != ongoing
	if !begins && !slices.ContainsFunc(partitions, t.lacks) {
		return nil
	}
	if err := c.cluster.Writable(id); err != nil {
		return err
	}
	for _, partition := range partitions {
		t.partitions[Partition{Topic: strings.Clone(partition.Topic), Index: partition.Index}] = false
	}
	if begins {
		t.started = now
		c.enter(now, t, ongoing)
		c.emit(now, t, Began)
	}
	return nil
}

// Verify reports whether p has added a partition to its open transaction.
func (c *Coordinator) Verify(id string, p Producer, partition Partition) *wire.Error {
	t, err := c.lookup(id)
	switch {
	case err != nil:
		return err
	case p != t.producer:
		return t.checkProducer(p)
	case t.state.preparing():
		return t.errEnding()
	case t.lacks(partition):
		return wire.Errorf(kerr.TransactionAbortable,
			"%s-%d is in no open transaction of %q", partition.Topic, partition.Index, id)
	}
	return nil
}

func (t *transaction) lacks(p Partition) bool {
	_, added := t.partitions[p]
	return !added
}
