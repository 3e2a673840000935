package core

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

func (c *Core) checkConsumerProtocol() *wire.Error {
	if c.featureLevel(groupFeature) == 0 || !slices.Contains(c.settings.Broker().GroupCoordinatorRebalanceProtocols, "consumer") {
		return wire.Err(kerr.UnsupportedVersion)
	}
	return nil
}

// consumerGroupHeartbeat serves ConsumerGroupHeartbeat v0 to v1 (KIP-848, KIP-1082).
// The checks come in the order of KafkaApis and GroupCoordinatorService.
func (c *Core) consumerGroupHeartbeat(call *Call, req *kmsg.ConsumerGroupHeartbeatRequest) {
	p, err := c.checkConsumerHeartbeat(call, req)
	if err != nil || !c.groups.MatchPatterns(req) {
		c.serveConsumerHeartbeat(call, req, p, err)
		return
	}
	// Anything may have happened to the broker while the patterns were matched.
	c.whenRunning(call.conn, func() {
		if call.conn.call == call {
			p, err := c.checkConsumerHeartbeat(call, req)
			c.serveConsumerHeartbeat(call, req, p, err)
		}
	})
}

// serveConsumerHeartbeat goes on from the result of checkConsumerHeartbeat.
func (c *Core) serveConsumerHeartbeat(call *Call, req *kmsg.ConsumerGroupHeartbeatRequest, p *replication.Partition, err *wire.Error) {
	var resp *kmsg.ConsumerGroupHeartbeatResponse
	answer := func(err *wire.Error) {
		if err != nil {
			resp = &kmsg.ConsumerGroupHeartbeatResponse{ErrorCode: err.Code(), ErrorMessage: err.Message()}
		}
		call.reply(resp)
	}
	if err == nil {
		err = c.keep("a group's member", c.groups.HeartbeatGrowth(groupClient(call), req))
	}
	if err != nil {
		answer(err)
		return
	}
	client := groupClient(call)
	client.TakesShortHeartbeats = call.conn.takesShortHeartbeats
	if c.acls != nil {
		client.MayDescribe = func(topic string) bool { return c.mayUseTopic(call, kmsg.ACLOperationDescribe, topic) }
	}
	withheld := 0
	client.MayOwn = func(partitions int) bool {
		if !c.stateFits(c.assignmentBytes(partitions)) {
			withheld = partitions
		}
		return withheld == 0
	}
	resp, err = c.groups.ConsumerHeartbeat(c.now, client, req)
	if withheld > 0 { // an error would end the consumer, so it waits, and the log says why
		what := fmt.Sprintf("%d partitions of a member of group %q, which waits for them", withheld, req.Group)
		defer func() { _ = c.makeRoomForState(what, c.assignmentBytes(withheld)) }()
	}
	if err != nil {
		c.flushGroups()
		answer(err)
		return
	}
	c.writeGroupChange(p, nil, log.NoProducer(), answer)
}

func (c *Core) checkConsumerHeartbeat(call *Call, req *kmsg.ConsumerGroupHeartbeatRequest) (*replication.Partition, *wire.Error) {
	if err := c.checkConsumerProtocol(); err != nil {
		return nil, err
	}
	if err := c.authorizeGroup(call, kmsg.ACLOperationRead, req.Group); err != nil {
		return nil, err
	}
	for _, topic := range req.SubscribedTopicNames {
		if err := c.authorizeTopic(call, kmsg.ACLOperationDescribe, topic); err != nil {
			return nil, err
		}
	}
	if err := c.groups.CheckConsumerHeartbeat(req); err != nil {
		return nil, err
	}
	return c.coordinatingGroup(call, req.Group)
}

// consumerGroupDescribe serves ConsumerGroupDescribe v0 to v1 (KIP-848, KIP-1099).
// It shows a group as of the high watermark.
func (c *Core) consumerGroupDescribe(call *Call, req *kmsg.ConsumerGroupDescribeRequest) {
	resp := kmsg.NewPtrConsumerGroupDescribeResponse()
	listed := 0
	for _, id := range req.Groups {
		before := listed
		described, err := c.describeConsumerGroup(call, id, &listed)
		if err != nil {
			described = kmsg.NewConsumerGroupDescribeResponseGroup()
			described.Group, described.ErrorCode, described.ErrorMessage = id, err.Code(), err.Message()
		} else if req.IncludeAuthorizedOperations && described.ErrorCode == 0 {
			described.AuthorizedOperations = c.authorizedOperations(call, kmsg.ACLResourceTypeGroup, id)
		}
		resp.Groups = append(resp.Groups, described)
		c.Spend(GroupCost + time.Duration(listed-before)*ItemCost)
	}
	call.reply(resp)
}

// describeConsumerGroup adds the members and partitions that it names to listed.
func (c *Core) describeConsumerGroup(call *Call, id string, listed *int) (described kmsg.ConsumerGroupDescribeResponseGroup, err *wire.Error) {
	if err := cmp.Or(c.checkConsumerProtocol(), checkListed(*listed, "members and partitions")); err != nil {
		return described, err
	}
	if _, err := c.checkNonEmptyGroupRequest(call, kmsg.ACLOperationDescribe, id); err != nil {
		return described, err
	}
	described = c.groups.DescribeConsumer(id)
	*listed += len(described.Members)
	for _, m := range described.Members {
		for _, t := range slices.Concat(m.Assignment.TopicPartitions, m.TargetAssignment.TopicPartitions) {
			*listed += len(t.Partitions)
			if !c.mayUseTopic(call, kmsg.ACLOperationDescribe, t.Topic) {
				return described, wire.Errorf(kerr.TopicAuthorizationFailed, "the group reads a topic that this client may not describe")
			}
		}
	}
	return described, nil
}
