package core

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// The endpoint types of DescribeCluster.
const (
	brokerEndpoint     = 1
	controllerEndpoint = 2
)

// describeCluster serves DescribeCluster v0 to v2 (KIP-700, KIP-919, KIP-1073), by the rules of AuthHelper.
func (c *Core) describeCluster(call *Call, req *kmsg.DescribeClusterRequest) {
	resp := kmsg.NewPtrDescribeClusterResponse()
	if req.Version > 0 && req.EndpointType != brokerEndpoint {
		err := wire.Errorf(kerr.UnsupportedEndpointType, "there is no endpoint type %d", req.EndpointType)
		if req.EndpointType == controllerEndpoint {
			err = wire.Errorf(kerr.MismatchedEndpointType, "this is a broker's port, not a controller's")
		}
		resp.ErrorCode, resp.ErrorMessage = err.Code(), err.Message()
		call.reply(resp)
		return
	}
	resp.ClusterID, resp.ControllerID = c.id, c.controllerID()
	for _, b := range c.brokers {
		if n := c.node(call, b.ID); !b.Fenced || req.IncludeFencedBrokers && !b.Unregistered {
			resp.Brokers = append(resp.Brokers, kmsg.DescribeClusterResponseBroker{NodeID: n.id, Host: n.host, Port: n.port, Rack: n.rack, IsFenced: b.Fenced})
		}
	}
	if req.IncludeClusterAuthorizedOperations {
		resp.ClusterAuthorizedOperations = 0
		if c.mayUseCluster(call, kmsg.ACLOperationDescribe) {
			resp.ClusterAuthorizedOperations = c.authorizedOperations(call, kmsg.ACLResourceTypeCluster, clusterResource)
		}
	}
	call.reply(resp)
}

// describeTopicPartitions serves DescribeTopicPartitions v0 (KIP-966), by the rules of
// DescribeTopicPartitionsRequestHandler. It lists partitions a page at a time, in order of topic name.
func (c *Core) describeTopicPartitions(call *Call, req *kmsg.DescribeTopicPartitionsRequest) {
	resp := kmsg.NewPtrDescribeTopicPartitionsResponse()
	var cursor kmsg.DescribeTopicPartitionsRequestCursor
	if req.Cursor != nil {
		cursor = *req.Cursor
	}
	names := distinct(req.Topics, func(t kmsg.DescribeTopicPartitionsRequestTopic) string { return t.Topic })
	if cursor.Partition < 0 || (req.Cursor != nil && len(names) > 0 && !slices.Contains(names, cursor.Topic)) {
		for _, t := range req.Topics {
			resp.Topics = append(resp.Topics, pagedTopic(t.Topic, wire.Err(kerr.InvalidRequest)))
		}
		call.reply(resp)
		return
	}
	if len(names) == 0 {
		names = c.configResourceNames(topicConfigs)
	}
	slices.Sort(names)
	first, _ := slices.BinarySearch(names, cursor.Topic)
	room := max(min(c.settings.Broker().MaxRequestPartitionSizeLimit, req.ResponsePartitionLimit), 1)
	var denied []kmsg.DescribeTopicPartitionsResponseTopic
	for _, name := range names[first:] {
		c.Spend(ItemCost)
		err := c.authorizeTopic(call, kmsg.ACLOperationDescribe, name)
		switch {
		case err != nil && len(req.Topics) > 0:
			denied = append(denied, pagedTopic(name, err))
		case err != nil || resp.NextCursor != nil:
		case room == 0:
			resp.NextCursor = &kmsg.DescribeTopicPartitionsResponseNextCursor{Topic: name}
		case name == cursor.Topic:
			room -= c.addPage(call, resp, name, cursor.Partition, room)
		default:
			room -= c.addPage(call, resp, name, 0, room)
		}
	}
	resp.Topics = append(resp.Topics, denied...)
	call.reply(resp)
}

// addPage adds up to room partitions of a topic to a reply, and returns how many.
func (c *Core) addPage(call *Call, resp *kmsg.DescribeTopicPartitionsResponse, name string, from, room int32) int32 {
	t, err := c.knownTopic(call, c.cluster.Topic(name)), replication.CheckTopicName(name)
	if t == nil && err == nil {
		err = wire.Err(kerr.UnknownTopicOrPartition)
	}
	page := pagedTopic(name, err)
	page.IsInternal = IsInternal(name)
	page.AuthorizedOperations = c.authorizedOperations(call, kmsg.ACLResourceTypeTopic, name)
	if t != nil {
		page.TopicID = t.ID
		for _, p := range t.Partitions[min(int(from), len(t.Partitions)):] {
			if len(page.Partitions) == int(room) {
				resp.NextCursor = &kmsg.DescribeTopicPartitionsResponseNextCursor{Topic: name, Partition: p.Index}
				break
			}
			page.Partitions = append(page.Partitions, kmsg.DescribeTopicPartitionsResponseTopicPartition{
				Partition: p.Index, LeaderID: p.Leader, LeaderEpoch: p.LeaderEpoch,
				Replicas: p.Assignment, ISR: p.ISR, OfflineReplicas: c.offlineReplicas(p),
				// Never null, which would mean that the broker does not know.
				EligibleLeaderReplicas: append([]int32{}, p.ELR...), LastKnownELR: c.lastKnownELR(p),
			})
		}
	}
	resp.Topics = append(resp.Topics, page)
	return int32(len(page.Partitions))
}

// lastKnownELR is, despite its name, the last leader of a partition that has none.
func (c *Core) lastKnownELR(p *replication.Partition) []int32 {
	if p.LastLeader == replication.NoLeader || !c.cluster.EligibleLeaders() {
		return []int32{}
	}
	return []int32{p.LastLeader}
}

func pagedTopic(name string, err *wire.Error) kmsg.DescribeTopicPartitionsResponseTopic {
	t := kmsg.NewDescribeTopicPartitionsResponseTopic()
	t.Topic, t.ErrorCode = &name, err.Code()
	return t
}
