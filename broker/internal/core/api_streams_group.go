package core

import (
	"cmp"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/streams"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

func (c *Core) checkStreamsProtocol() *wire.Error {
	if c.featureLevel(streamsFeature) == 0 || !slices.Contains(c.settings.Broker().GroupCoordinatorRebalanceProtocols, "streams") {
		return wire.Err(kerr.UnsupportedVersion)
	}
	return nil
}

// streamsGroupHeartbeat serves StreamsGroupHeartbeat v0 (KIP-1071).
// The checks come in the order of KafkaApis and GroupCoordinatorService.
func (c *Core) streamsGroupHeartbeat(call *Call, req *kmsg.StreamsGroupHeartbeatRequest) {
	refuse := func(err *wire.Error) {
		call.reply(&kmsg.StreamsGroupHeartbeatResponse{
			ErrorCode: err.Code(), ErrorMessage: err.Message(), Status: []kmsg.StreamsGroupHeartbeatResponseStatus{},
		})
	}
	p, err := c.checkStreamsHeartbeat(call, req)
	if err != nil {
		refuse(err)
		return
	}
	answer, err := c.writeStreamsHeartbeat(call, req)
	c.flushGroups()
	if err != nil {
		refuse(err)
		return
	}
	c.whenReplicated(p, func(err *wire.Error) {
		if err != nil {
			refuse(err)
			return
		}
		for i, status := range answer.Response.Status {
			if status.StatusCode == streams.StatusMissingInternalTopics {
				answer.Response.Status[i].StatusDetail += c.groups.streams.createInternalTopics(call, req.Group, answer.MissingTopics)
			}
		}
		call.reply(answer.Response)
	})
}

func (c *Core) checkStreamsHeartbeat(call *Call, req *kmsg.StreamsGroupHeartbeatRequest) (*replication.Partition, *wire.Error) {
	if err := c.checkStreamsProtocol(); err != nil {
		return nil, err
	}
	if err := c.authorizeGroup(call, kmsg.ACLOperationRead, req.Group); err != nil {
		return nil, err
	}
	topics := streams.Topics(req.Topology)
	for _, topic := range topics {
		if IsInternal(topic) {
			return nil, wire.Errorf(kerr.StreamsInvalidTopology, "a topology cannot use %s, which is Kafka's own", topic)
		}
		if err := config.CheckTopicName(topic); err != nil {
			return nil, wire.Errorf(kerr.StreamsInvalidTopology, "%v", err)
		}
	}
	for _, topic := range topics {
		if err := c.authorizeTopic(call, kmsg.ACLOperationDescribe, topic); err != nil {
			return nil, err
		}
	}
	if err := streams.CheckHeartbeat(req); err != nil {
		return nil, err
	}
	return c.coordinatingGroup(call, req.Group)
}

func (c *Core) writeStreamsHeartbeat(call *Call, req *kmsg.StreamsGroupHeartbeatRequest) (answer streams.Answer, err *wire.Error) {
	s, joining := c.groups.streams, req.MemberEpoch == 0
	var first []group.Record
	if joining && !s.Has(req.Group) {
		first, err = c.groups.Vacate(req.Group)
	}
	if err == nil {
		answer, err = s.Heartbeat(c.now, groupClient(call), req, first)
	}
	if err == nil && joining && answer.Growth > 0 {
		err = c.makeRoomForState("a group's member", answer.Growth)
	}
	if err == nil {
		err = s.write(answer.Change)
	}
	return answer, err
}

// streamsGroupDescribe serves StreamsGroupDescribe v0 (KIP-1071).
// It shows a group as of the high watermark.
func (c *Core) streamsGroupDescribe(call *Call, req *kmsg.StreamsGroupDescribeRequest) {
	resp := kmsg.NewPtrStreamsGroupDescribeResponse()
	listed := 0
	for _, id := range req.Groups {
		before := listed
		described, err := c.describeStreamsGroup(call, id, &listed)
		if err != nil {
			described = kmsg.NewStreamsGroupDescribeResponseGroup()
			described.Group, described.ErrorCode, described.ErrorMessage = id, err.Code(), err.Message()
		} else if req.IncludeAuthorizedOperations {
			described.AuthorizedOperations = c.authorizedOperations(call, kmsg.ACLResourceTypeGroup, id)
		}
		resp.Groups = append(resp.Groups, described)
		c.Spend(GroupCost + time.Duration(listed-before)*ItemCost)
	}
	call.reply(resp)
}

// describeStreamsGroup adds the members, tasks and topics that it names to listed.
func (c *Core) describeStreamsGroup(call *Call, id string, listed *int) (described kmsg.StreamsGroupDescribeResponseGroup, err *wire.Error) {
	if err := cmp.Or(c.checkStreamsProtocol(), checkListed(*listed, "members, tasks and topics")); err != nil {
		return described, err
	}
	if _, err := c.checkNonEmptyGroupRequest(call, kmsg.ACLOperationDescribe, id); err != nil {
		return described, err
	}
	described, err = c.groups.streams.Describe(id)
	if err != nil {
		return described, err
	}
	topics := streams.DescribedTopics(described)
	*listed += len(described.Members) + len(topics)
	for _, m := range described.Members {
		*listed += len(m.ClientTags)
		for _, tasks := range slices.Concat(m.Assignment.ActiveTasks, m.Assignment.StandbyTasks, m.TargetAssignment.ActiveTasks, m.TargetAssignment.StandbyTasks) {
			*listed += len(tasks.Partitions)
		}
	}
	if slices.ContainsFunc(topics, func(topic string) bool { return !c.mayUseTopic(call, kmsg.ACLOperationDescribe, topic) }) {
		return described, wire.Errorf(kerr.TopicAuthorizationFailed, "the group uses a topic that this client may not describe")
	}
	return described, nil
}
