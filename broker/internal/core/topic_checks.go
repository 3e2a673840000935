package core

import (
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/wire"
)

// maxMetadataRecords is how many topics, partitions and settings the controller writes for one request
// (QuorumController).
const maxMetadataRecords = 10_000

func errTooManyRecords() *wire.Error {
	return wire.Errorf(kerr.PolicyViolation, "one request may add %d topics, partitions and settings in all", maxMetadataRecords)
}

func errRepeatedTopic(name string) *wire.Error {
	return wire.Errorf(kerr.InvalidRequest, "the request names topic %q more than once", name)
}

// checkAssigned refuses the replicas chosen for a new partition of a topic with this replication factor.
func (c *Core) checkAssigned(replicas []int32, factor int) *wire.Error {
	if len(replicas) != factor {
		return wire.Errorf(kerr.InvalidReplicaAssignment, "a partition has %d replicas where the others have %d", len(replicas), factor)
	}
	return c.cluster.CheckNewReplicas(replicas)
}

// checkTopicCost is for resolving, checking or describing the settings of one topic.
const checkTopicCost = 120 * settingCost
