package core

import (
	"cmp"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/wire"
)

func (c *Core) describeGroups(call *Call, req *kmsg.DescribeGroupsRequest) {
	resp := kmsg.NewPtrDescribeGroupsResponse()
	listed := 0
	for _, id := range req.Groups {
		described := kmsg.NewDescribeGroupsResponseGroup()
		_, err := c.checkGroupRequest(call, kmsg.ACLOperationDescribe, id)
		if err = cmp.Or(err, checkListed(listed, "members")); err != nil {
			described.Group, described.ErrorCode = id, err.Code()
		} else {
			described = c.groups.Describe(id, req.Version)
			listed += len(described.Members)
		}
		if req.IncludeAuthorizedOperations && described.ErrorCode == 0 {
			described.AuthorizedOperations = c.authorizedOperations(call, kmsg.ACLResourceTypeGroup, id)
		}
		resp.Groups = append(resp.Groups, described)
	}
	call.reply(resp)
}

func (c *Core) listGroups(call *Call, req *kmsg.ListGroupsRequest) {
	listed := c.groups.List(req, func(index int32) bool { return c.partition(offsetsTopic, index).Leader == call.conn.broker })
	if !c.mayUseCluster(call, kmsg.ACLOperationDescribe) {
		listed = slices.DeleteFunc(listed, func(g kmsg.ListGroupsResponseGroup) bool {
			return !c.may(call, kmsg.ACLOperationDescribe, kmsg.ACLResourceTypeGroup, g.Group)
		})
	}
	call.reply(&kmsg.ListGroupsResponse{Groups: listed})
}

// countdown returns a function whose nth call runs done.
func countdown(n int, done func()) func() {
	return func() {
		if n--; n == 0 {
			done()
		}
	}
}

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
	if err == nil {
		records, err = c.groups.DeleteGroup(id)
	}
	if err != nil {
		done(err)
		return
	}
	c.writeOffsets(p, records, log.NoProducer(), done)
}
