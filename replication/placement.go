package replication

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/wire"
)

// Place chooses replicas for new partitions: leaders in turn, followers in other
// racks where possible, and fenced brokers only when the live ones are too few.
func (c *Cluster) Place(partitions, replicas int) ([][]int32, *wire.Error) {
	var live, fenced []*Broker
	for _, b := range c.brokers {
		if !b.Fenced {
			live = append(live, b)
		} else if !b.Unregistered {
			fenced = append(fenced, b)
		}
	}
	switch {
	case replicas < 1:
		return nil, wire.Errorf(kerr.InvalidReplicationFactor, "the replication factor must be at least 1, not %d", replicas)
	case replicas > len(live)+len(fenced):
		return nil, wire.Errorf(kerr.InvalidReplicationFactor, "%d replicas need as many brokers, and the cluster has %d", replicas, len(live)+len(fenced))
	case len(live) == 0:
		return nil, wire.Errorf(kerr.InvalidReplicationFactor, "no broker is alive to lead a new partition")
	}
	if err := c.CheckRoom(partitions); err != nil {
		return nil, err
	}
	assignment := make([][]int32, partitions)
	for i := range assignment {
		turn := c.nextLeader + i
		order := rotated(live, turn)
		// Followers shift each round, so that a dead broker's leaders spread over the rest.
		order = slices.Concat(order[:1], rotated(order[1:], turn/len(live)))
		ids := acrossRacks(order, replicas)
		assignment[i] = append(ids, acrossRacks(rotated(fenced, turn), replicas-len(ids))...)
	}
	return assignment, nil
}

func rotated(brokers []*Broker, by int) []*Broker {
	if len(brokers) == 0 {
		return nil
	}
	by %= len(brokers)
	return slices.Concat(brokers[by:], brokers[:by])
}

// acrossRacks picks up to n brokers in order, using no rack again before every rack is used.
func acrossRacks(order []*Broker, n int) []int32 {
	var ids []int32
	for len(ids) < min(n, len(order)) {
		var racks []string
		for _, b := range order {
			if len(ids) < n && !slices.Contains(ids, b.ID) && !slices.Contains(racks, b.Rack) {
				ids = append(ids, b.ID)
				racks = append(racks, b.Rack)
			}
		}
	}
	return ids
}

// checkReplicas refuses a replica list that is empty, or names a broker twice or one that does not exist.
func (c *Cluster) checkReplicas(replicas []int32) *wire.Error {
	if len(replicas) == 0 {
		return wire.Errorf(kerr.InvalidReplicaAssignment, "a partition needs at least one replica")
	}
	for i, id := range replicas {
		if b := c.Broker(id); b == nil || b.Unregistered {
			return wire.Errorf(kerr.InvalidReplicaAssignment, "there is no broker %d", id)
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
