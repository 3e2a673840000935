package core

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	metadataTopic = "__cluster_metadata"
	// quorumListener names the endpoint of a voter, which here is the broker's own.
	quorumListener = "CONTROLLER"
)

// describeQuorum serves DescribeQuorum v0 to v2 (KIP-595, KIP-836, KIP-853), by the rules of KafkaRaftClient.
func (c *Core) describeQuorum(call *Call, req *kmsg.DescribeQuorumRequest) {
	resp := kmsg.NewPtrDescribeQuorumResponse()
	if err := c.authorizeCluster(call, kmsg.ACLOperationDescribe); err != nil {
		resp.ErrorCode, resp.ErrorMessage = err.Code(), new(kerr.ClusterAuthorizationFailed.Description)
		call.reply(resp)
		return
	}
	if !asksForMetadataPartition(req) {
		for _, t := range req.Topics {
			topic := kmsg.DescribeQuorumResponseTopic{Topic: t.Topic}
			for _, p := range t.Partitions {
				topic.Partitions = append(topic.Partitions, kmsg.DescribeQuorumResponseTopicPartition{
					Partition: p.Partition, ErrorCode: kerr.UnknownTopicOrPartition.Code,
					ErrorMessage: new("only partition 0 of " + metadataTopic + " has a quorum, and it must be asked for alone"),
				})
			}
			resp.Topics = append(resp.Topics, topic)
		}
		call.reply(resp)
		return
	}
	q := &c.quorum
	partition := kmsg.DescribeQuorumResponseTopicPartition{LeaderID: q.leader.ID, LeaderEpoch: q.epoch, HighWatermark: q.endOffset}
	for _, b := range c.brokers {
		fetched, silent := q.silent[b.ID]
		if !silent {
			fetched = quorumFetch{q.endOffset, c.now.Wall()}
		}
		partition.CurrentVoters = append(partition.CurrentVoters, kmsg.DescribeQuorumResponseTopicPartitionReplicaState{
			ReplicaID: b.ID, LogEndOffset: fetched.offset, LastFetchTimestamp: fetched.at, LastCaughtUpTimestamp: fetched.at,
		})
		n := c.node(call, b.ID)
		resp.Nodes = append(resp.Nodes, kmsg.DescribeQuorumResponseNode{
			NodeID: b.ID, Listeners: []kmsg.DescribeQuorumResponseNodeListener{{Name: quorumListener, Host: n.host, Port: uint16(n.port)}},
		})
	}
	resp.Topics = []kmsg.DescribeQuorumResponseTopic{{Topic: metadataTopic, Partitions: []kmsg.DescribeQuorumResponseTopicPartition{partition}}}
	call.reply(resp)
}

func asksForMetadataPartition(req *kmsg.DescribeQuorumRequest) bool {
	return len(req.Topics) == 1 && req.Topics[0].Topic == metadataTopic &&
		len(req.Topics[0].Partitions) == 1 && req.Topics[0].Partitions[0].Partition == 0
}
