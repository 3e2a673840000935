package core

import (
	"cmp"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/sharegroup"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// shareGroupHeartbeat serves ShareGroupHeartbeat v1 (KIP-932). The state of new
// partitions is initialized after the reply, so a later heartbeat assigns them.
func (c *Core) shareGroupHeartbeat(call *Call, req *kmsg.ShareGroupHeartbeatRequest) {
	var resp *kmsg.ShareGroupHeartbeatResponse
	var change sharegroup.Change
	refuse := func(err *wire.Error) {
		call.reply(&kmsg.ShareGroupHeartbeatResponse{ErrorCode: err.Code(), ErrorMessage: err.Message()})
	}
	p, err := c.checkShareHeartbeat(call, req)
	if err == nil {
		resp, change, err = c.shares.groups.Heartbeat(c.now, groupClient(call), req)
	}
	if err := cmp.Or(err, c.keep("a share group's member", change.Growth)); err != nil {
		refuse(err)
		return
	}
	operation := c.shareGroupOperation(p, req.GroupID)
	c.writeGroupChange(p, change.Records, log.NoProducer(), func(err *wire.Error) {
		if err != nil {
			refuse(err)
			return
		}
		call.reply(resp)
		operation.initialize(change, nil, func(shareErrors) {})
	})
}

func (c *Core) checkShareHeartbeat(call *Call, req *kmsg.ShareGroupHeartbeatRequest) (*replication.Partition, *wire.Error) {
	if err := c.checkShareMember(call, &req.GroupID, &req.MemberID); err != nil {
		return nil, err
	}
	for _, topic := range req.SubscribedTopicNames {
		if err := c.authorizeTopic(call, kmsg.ACLOperationDescribe, topic); err != nil {
			return nil, err
		}
	}
	if err := sharegroup.CheckHeartbeat(req); err != nil {
		return nil, err
	}
	return c.coordinatingGroup(call, req.GroupID)
}

// shareGroupDescribe serves ShareGroupDescribe v1 (KIP-932). It shows a group as of the high watermark.
func (c *Core) shareGroupDescribe(call *Call, req *kmsg.ShareGroupDescribeRequest) {
	resp := kmsg.NewPtrShareGroupDescribeResponse()
	listed := 0
	for _, id := range req.GroupIDs {
		before := listed
		described, err := c.describeShareGroup(call, id, &listed)
		if err != nil {
			described = kmsg.NewShareGroupDescribeResponseGroup()
			described.GroupID, described.ErrorCode, described.ErrorMessage = id, err.Code(), err.Message()
		} else if req.IncludeAuthorizedOperations {
			described.AuthorizedOperations = c.authorizedOperations(call, kmsg.ACLResourceTypeGroup, id)
		}
		resp.Groups = append(resp.Groups, described)
		c.Spend(GroupCost + time.Duration(listed-before)*ItemCost)
	}
	call.reply(resp)
}

// describeShareGroup adds the members and partitions that it names to listed.
func (c *Core) describeShareGroup(call *Call, id string, listed *int) (described kmsg.ShareGroupDescribeResponseGroup, err *wire.Error) {
	if err := cmp.Or(c.checkShareProtocol(), checkListed(*listed, "members and partitions")); err != nil {
		return described, err
	}
	if _, err := c.checkNonEmptyGroupRequest(call, kmsg.ACLOperationDescribe, id); err != nil {
		return described, err
	}
	described, err = c.shares.groups.Describe(id)
	for _, m := range described.Members {
		*listed += 1 + len(m.SubscribedTopicNames)
		for _, t := range m.Assignment.TopicPartitions {
			*listed += len(t.Partitions)
			if !c.mayUseTopic(call, kmsg.ACLOperationDescribe, t.Topic) {
				return described, wire.Errorf(kerr.TopicAuthorizationFailed, "the group reads a topic that this client may not describe")
			}
		}
	}
	return described, err
}
