package core

import (
	"errors"
	"time"

	"github.com/kafsim/kafsim/replication"
)

// What the explorer's disturbances need beyond the public controls.

// CoordinatorPartition returns the partition that holds a group or, if that is empty, a transactional id. It is nil while its topic does not exist.
func (c *Core) CoordinatorPartition(group, transactionalID string) *replication.Partition {
	if group != "" {
		return c.coordinatorPartition(offsetsTopic, group)
	}
	return c.coordinatorPartition(transactionsTopic, transactionalID)
}

// TransactionTimeout returns the timeout of a transactional id that has an open transaction, and otherwise zero.
func (c *Core) TransactionTimeout(id string) time.Duration {
	d, err := c.txns.Describe(c.now, id)
	if err != nil || d.State != "Ongoing" {
		return 0
	}
	return d.Timeout
}

// DoublePartitions gives a topic as many partitions again. The caller is in the controller's queue.
func (c *Core) DoublePartitions(name string) error {
	t, err := c.FindTopic(name)
	if err != nil {
		return err
	}
	if err := c.cluster.CheckRoom(len(t.Partitions)); err != nil {
		return errors.New(*err.Message())
	}
	assignment, refused := c.cluster.Place(len(t.Partitions), len(t.Partitions[0].Assignment))
	if refused != nil {
		return errors.New(*refused.Message())
	}
	c.addPartitions(t, assignment, "requested")
	return nil
}
