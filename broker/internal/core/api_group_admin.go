package core

import (
	"cmp"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/wire"
)

// describeGroups serves DescribeGroups v0 to v6 (KIP-345, KIP-430, KIP-1043).
func (c *Core) describeGroups(call *Call, req *kmsg.DescribeGroupsRequest) {
	resp := kmsg.NewPtrDescribeGroupsResponse()
	listed := 0
	for _, id := range req.Groups {
		described := kmsg.NewDescribeGroupsResponseGroup()
		_, err := c.checkGroupRequest(call, kmsg.ACLOperationDescribe, id)
		err = cmp.Or(err, checkListed(listed, "members"))
		if err != nil {
			described.Group, described.ErrorCode = id, err.Code()
		} else {
			described = c.groups.Describe(id, req.Version)
			listed += len(described.Members)
		}
		if req.IncludeAuthorizedOperations && described.ErrorCode == 0 {
			described.AuthorizedOperations = c.authorizedOperations(call, kmsg.ACLResourceTypeGroup, id)
		}
		resp.Groups = append(resp.Groups, described)
		c.Spend(GroupCost + time.Duration(len(described.Members))*4*ItemCost)
	}
	call.reply(resp)
}

// listGroups serves ListGroups v0 to v5 (KIP-518, KIP-848), for every kind of group that the called broker coordinates.
func (c *Core) listGroups(call *Call, req *kmsg.ListGroupsRequest) {
	if c.groups.log.LoadingOn(call.conn.broker) {
		call.reply(&kmsg.ListGroupsResponse{ErrorCode: kerr.CoordinatorLoadInProgress.Code})
		return
	}
	var listed []kmsg.ListGroupsResponseGroup
	leads := func(index int32) bool {
		p := c.partition(offsetsTopic, index) // nil if the topic was deleted while List was suspended
		return p != nil && p.Leader == call.conn.broker
	}
	for _, kind := range c.groups.kinds {
		listed = append(listed, kind.List(req, leads)...)
	}
	if !c.mayUseCluster(call, kmsg.ACLOperationDescribe) {
		listed = slices.DeleteFunc(listed, func(g kmsg.ListGroupsResponseGroup) bool {
			c.Spend(ItemCost)
			return !c.may(call, kmsg.ACLOperationDescribe, kmsg.ACLResourceTypeGroup, g.Group)
		})
	}
	call.reply(&kmsg.ListGroupsResponse{Groups: listed})
}

// deleteGroups serves DeleteGroups v0 to v2 (KIP-229), for every kind of group.
func (c *Core) deleteGroups(call *Call, req *kmsg.DeleteGroupsRequest) {
	resp := kmsg.NewPtrDeleteGroupsResponse()
	seen := map[string]bool{}
	for _, id := range req.Groups {
		if !seen[id] {
			seen[id] = true
			resp.Groups = append(resp.Groups, kmsg.DeleteGroupsResponseGroup{Group: id})
		}
	}
	finish := countdown(len(resp.Groups)+1, func() { call.reply(resp) })
	for i := range resp.Groups {
		c.Spend(4 * GroupCost)
		result := &resp.Groups[i]
		c.deleteGroup(call, result.Group, func(err *wire.Error) {
			result.ErrorCode = err.Code()
			finish()
		})
	}
	finish()
}

func (c *Core) deleteGroup(call *Call, id string, done func(*wire.Error)) {
	var records []group.Record
	p, err := c.checkGroupRequest(call, kmsg.ACLOperationDelete, id)
	if err == nil && c.shares.groups.Has(id) {
		c.shareGroupOperation(p, id).deleteGroup(done)
		return
	}
	if err == nil {
		records, err = c.groupKindOf(id).DeleteGroup(id)
	}
	if err != nil {
		done(err)
		return
	}
	c.writeGroupChange(p, records, log.NoProducer(), done)
}
