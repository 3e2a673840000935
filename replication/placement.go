package replication

import (
	"cmp"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/wire"
)

// Place chooses replicas for new partitions: spread over the racks, and evenly over each rack's brokers.
func (c *Cluster) Place(partitions, replicas int) ([][]int32, *wire.Error) {
	usable := slices.DeleteFunc(slices.Clone(c.brokers), func(b *Broker) bool { return !c.takesReplicas(b) })
	switch {
	case replicas < 1:
		return nil, wire.Errorf(kerr.InvalidReplicationFactor, "the replication factor must be at least 1, not %d", replicas)
	case replicas > len(c.brokers):
		return nil, wire.Errorf(kerr.InvalidReplicationFactor, "%d replicas need as many brokers, and the cluster has %d", replicas, len(c.brokers))
	case replicas > len(usable):
		return nil, wire.Errorf(kerr.InvalidReplicationFactor, "%d replicas need as many brokers, and %d are registered and not cordoned", replicas, len(usable))
	case !slices.ContainsFunc(usable, func(b *Broker) bool { return !b.Fenced }):
		return nil, wire.Errorf(kerr.InvalidReplicationFactor, "no broker is alive to lead a new partition")
	}
	if err := cmp.Or(c.CheckRoom(partitions), c.CheckReplicaRoom(partitions*replicas)); err != nil {
		return nil, err
	}
	s := newStriper(usable, replicas, c.nextLeader)
	assignment := make([][]int32, partitions)
	for i := range assignment {
		c.pause(&wire.Now{})
		assignment[i] = s.place(i)
	}
	return assignment, nil
}

// checkReplicas refuses a replica list that is empty, or names a broker twice, or one that does not exist or is cordoned.
func (c *Cluster) checkReplicas(replicas []int32) *wire.Error {
	if len(replicas) == 0 {
		return wire.Errorf(kerr.InvalidReplicaAssignment, "a partition needs at least one replica")
	}
	for i, id := range replicas {
		if b := c.Broker(id); b == nil || b.Unregistered {
			return wire.Errorf(kerr.InvalidReplicaAssignment, "there is no broker %d", id)
		}
		if !c.takesReplicas(c.Broker(id)) {
			return wire.Errorf(kerr.InvalidReplicaAssignment, "all the log directories of broker %d are cordoned", id)
		}
		if slices.Contains(replicas[:i], id) {
			return wire.Errorf(kerr.InvalidReplicaAssignment, "broker %d is listed twice for one partition", id)
		}
	}
	return nil
}

// CheckNewReplicas is checkReplicas for a new partition, which also needs a live broker to lead it.
func (c *Cluster) CheckNewReplicas(replicas []int32) *wire.Error {
	if err := c.checkReplicas(replicas); err != nil {
		return err
	}
	if !slices.ContainsFunc(replicas, c.active) {
		return wire.Errorf(kerr.InvalidReplicaAssignment, "none of the brokers %v is alive", replicas)
	}
	return nil
}

func (c *Cluster) active(id int32) bool { return !c.Broker(id).Fenced }
