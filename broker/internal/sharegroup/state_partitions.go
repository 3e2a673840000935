package sharegroup

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/broker/internal/sharestate"
	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/wire"
)

// A group's records say which of its share partitions have state in __share_group_state. Each change to
// that state is announced there first, so that a new coordinator can finish it.

func (c *Coordinator) initializingRecord(g *shareGroup, more Set) group.Record {
	initializing := g.initializing.with(more)
	deleting := slices.DeleteFunc(slices.Clone(g.deleting), func(id [16]byte) bool { return len(initializing.InTopic(id)) > 0 })
	return c.statePartitionRecord(g, initializing, g.initialized, deleting)
}

// initializingBytes includes the share coordinator's entries, and the partitions' places in an assignment.
func initializingBytes(g *shareGroup, partitions Set) int64 {
	return int64(len(partitions.without(g.initialized))) * int64(3*partitionBytes+2*sharestate.EntryBytes+2*len(g.id))
}

// Initialized returns the records that end an initialization. After a failure, the next heartbeat begins it again.
func (c *Coordinator) Initialized(id string, partitions Set, succeeded bool) []group.Record {
	g := c.groups[id]
	if g == nil {
		return nil
	}
	initialized := g.initialized
	if succeeded {
		initialized = initialized.with(partitions.where(c.exists))
	}
	return []group.Record{c.statePartitionRecord(g, g.initializing.without(partitions), initialized, g.deleting)}
}

func (c *Coordinator) exists(p Partition) bool {
	_, exists := c.cluster.TopicByID(p.TopicID)
	return exists
}

func (c *Coordinator) forgetDeletedTopics(g *shareGroup) []group.Record {
	initializing, initialized := g.initializing.where(c.exists), g.initialized.where(c.exists)
	deleting := slices.DeleteFunc(slices.Clone(g.deleting), func(id [16]byte) bool { return !c.exists(Partition{TopicID: id}) })
	if len(initializing) == len(g.initializing) && len(initialized) == len(g.initialized) && len(deleting) == len(g.deleting) {
		return nil
	}
	return []group.Record{c.statePartitionRecord(g, initializing, initialized, deleting)}
}

// InitializedPartitions returns the partitions for which a group has state.
func (c *Coordinator) InitializedPartitions(id string) Set {
	if g := c.groups[id]; g != nil {
		return g.initialized
	}
	return nil
}

func (c *Coordinator) findEmpty(id string, create bool) (*shareGroup, *wire.Error) {
	g, err := c.find(id, create)
	if err == nil && len(g.members) > 0 {
		return nil, wire.Errorf(kerr.NonEmptyGroup, "share group %q has members", id)
	}
	return g, err
}

// AlterOffsets begins to initialize partitions of a group with no members anew, and creates the group if need be.
func (c *Coordinator) AlterOffsets(id string, partitions Set, namesTopic bool) (Change, *wire.Error) {
	g, err := c.findEmpty(id, true)
	if err != nil || !namesTopic {
		return Change{}, err
	}
	change := Change{
		Records: []group.Record{c.initializingRecord(g, partitions)},
		Growth:  initializingBytes(g, partitions), Initialize: partitions, StateEpoch: g.epoch,
	}
	if !c.Has(id) {
		change.Growth += int64(groupBytes + len(id))
	}
	return change, nil
}

// DeleteOffsets begins to delete the state of an empty group in some topics. It returns the partitions
// whose state the caller is to delete, of which a topic with no state has none. Report the result to OffsetsDeleted.
// There are no records if the group has never had a partition.
func (c *Coordinator) DeleteOffsets(id string, topics []Topic) ([]group.Record, Set, *wire.Error) {
	g, err := c.findEmpty(id, false)
	if err != nil || !g.listsPartitions {
		return nil, nil, err
	}
	var partitions []Partition
	deleting := slices.Clone(g.deleting)
	for _, t := range topics {
		switch have := g.initialized.InTopic(t.ID); {
		case slices.Contains(deleting, t.ID):
			partitions = append(partitions, t.all()...)
		case len(have) > 0:
			partitions, deleting = append(partitions, have...), append(deleting, t.ID)
		}
	}
	doomed := NewSet(partitions)
	return []group.Record{c.statePartitionRecord(g, g.initializing, g.initialized.without(doomed), deleting)}, doomed, nil
}

// OffsetsDeleted returns the records that end the deletion of the state of partitions.
func (c *Coordinator) OffsetsDeleted(id string, partitions Set) []group.Record {
	g := c.groups[id]
	if g == nil {
		return nil
	}
	deleting := slices.DeleteFunc(slices.Clone(g.deleting), func(id [16]byte) bool { return len(partitions.InTopic(id)) > 0 })
	return []group.Record{c.statePartitionRecord(g, g.initializing, g.initialized, deleting)}
}

// DeleteAllOffsets begins to delete an empty group. The caller deletes the state of the partitions, and then calls DeleteGroup.
func (c *Coordinator) DeleteAllOffsets(id string) ([]group.Record, Set, *wire.Error) {
	g, err := c.findEmpty(id, false)
	if err != nil {
		return nil, nil, err
	}
	doomed := g.initialized.with(g.initializing).where(c.exists)
	for _, id := range g.deleting {
		if t, exists := c.cluster.TopicByID(id); exists {
			doomed = doomed.with(t.all())
		}
	}
	var deleting [][16]byte
	for id := range doomed.ByTopic() {
		deleting = append(deleting, id)
	}
	return []group.Record{c.statePartitionRecord(g, nil, nil, deleting)}, doomed, nil
}

// DeleteGroup returns the tombstones that delete an empty group.
func (c *Coordinator) DeleteGroup(id string) ([]group.Record, *wire.Error) {
	g, err := c.findEmpty(id, false)
	if err != nil {
		return nil, err
	}
	return []group.Record{g.key(targetEpochRecord).with(nil), g.key(statePartitionRecord).with(nil), g.key(epochRecord).with(nil)}, nil
}
