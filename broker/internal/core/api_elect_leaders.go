package core

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

const (
	preferredElection = 0
	uncleanElection   = 1
)

// electLeaders serves ElectLeaders v0 to v2 (KIP-183, KIP-460), by the rules of ReplicationControlManager. A
// request for all partitions leaves out of its reply those that need no election.
func (c *Core) electLeaders(call *Call, req *kmsg.ElectLeadersRequest) {
	refused := c.authorizeCluster(call, kmsg.ACLOperationAlter)
	elect := (*replication.Partition).ElectPreferred
	if req.ElectionType == uncleanElection {
		elect = (*replication.Partition).ElectUnclean
	} else if req.ElectionType != preferredElection && refused == nil {
		refused = wire.Errorf(kerr.InvalidRequest, "election type %d is neither preferred (0) nor unclean (1)", req.ElectionType)
	}
	resp := kmsg.NewPtrElectLeadersResponse()
	resp.ErrorCode = refused.Code()
	topics, all := req.Topics, req.Topics == nil
	if all && refused == nil {
		for _, t := range c.cluster.Topics() {
			topics = append(topics, kmsg.ElectLeadersRequestTopic{Topic: t.Name, Partitions: partitionIndexes(t)})
		}
	}
	for _, t := range topics {
		topic := kmsg.ElectLeadersResponseTopic{Topic: t.Topic}
		for _, index := range t.Partitions {
			c.Spend(changeCost)
			err := refused
			if err == nil {
				err = c.changePartition(t.Topic, index, elect)
			}
			if !all || !err.Has(kerr.ElectionNotNeeded) {
				topic.Partitions = append(topic.Partitions, kmsg.ElectLeadersResponseTopicPartition{Partition: index, ErrorCode: err.Code(), ErrorMessage: err.Message()})
			}
		}
		resp.Topics = append(resp.Topics, topic)
	}
	call.reply(resp)
}
