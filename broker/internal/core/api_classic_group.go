package core

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/wire"
)

func (c *Core) joinGroup(call *Call, req *kmsg.JoinGroupRequest) {
	refuse := func(memberID string, err *wire.Error) {
		call.reply(&kmsg.JoinGroupResponse{ErrorCode: err.Code(), Generation: -1, MemberID: memberID})
	}
	if err := c.authorizeGroup(call, kmsg.ACLOperationRead, req.Group); err != nil {
		refuse("", err)
	} else if err := c.groups.CheckJoin(req); err != nil {
		refuse(req.MemberID, err)
	} else if _, err := c.coordinatingGroup(call, req.Group); err != nil {
		refuse("", err)
	} else {
		c.groups.Join(c.now, groupClient(call), req, func(resp *kmsg.JoinGroupResponse) { call.reply(resp) })
		c.flushGroups()
	}
}

func (c *Core) syncGroup(call *Call, req *kmsg.SyncGroupRequest) {
	p, err := c.checkNonEmptyGroupRequest(call, kmsg.ACLOperationRead, req.Group)
	if req.Version >= 5 && (req.ProtocolType == nil || req.Protocol == nil) {
		err = wire.Err(kerr.InconsistentGroupProtocol)
	}
	if err != nil {
		call.reply(&kmsg.SyncGroupResponse{ErrorCode: err.Code()})
		return
	}
	c.groups.Sync(c.now, groupClient(call), req, func(resp *kmsg.SyncGroupResponse) {
		if resp.ErrorCode != 0 {
			call.reply(resp)
			return
		}
		c.whenReplicated(p, true, func(err *wire.Error) {
			if err != nil {
				resp = &kmsg.SyncGroupResponse{ErrorCode: err.Code()}
			}
			call.reply(resp)
		})
	})
	c.flushGroups()
}

func (c *Core) heartbeat(call *Call, req *kmsg.HeartbeatRequest) {
	p, err := c.checkNonEmptyGroupRequest(call, kmsg.ACLOperationRead, req.Group)
	if err == nil {
		err = c.groups.Heartbeat(c.now, groupClient(call), req)
		c.flushGroups()
	}
	if err != nil && !err.Has(kerr.RebalanceInProgress) {
		call.reply(&kmsg.HeartbeatResponse{ErrorCode: err.Code()})
		return
	}
	c.whenReplicated(p, false, func(failed *wire.Error) {
		if failed != nil {
			err = failed
		}
		call.reply(&kmsg.HeartbeatResponse{ErrorCode: err.Code()})
	})
}

func (c *Core) leaveGroup(call *Call, req *kmsg.LeaveGroupRequest) {
	p, err := c.checkNonEmptyGroupRequest(call, kmsg.ACLOperationRead, req.Group)
	if err != nil {
		call.reply(&kmsg.LeaveGroupResponse{ErrorCode: err.Code()})
		return
	}
	leavers := req.Members
	if req.Version < 3 {
		leavers = []kmsg.LeaveGroupRequestMember{{MemberID: req.MemberID}}
	}
	resp := &kmsg.LeaveGroupResponse{Members: c.groups.Leave(c.now, groupClient(call), req.Group, leavers)}
	if req.Version < 3 {
		resp.ErrorCode = resp.Members[0].ErrorCode
	}
	c.flushGroups()
	c.whenReplicated(p, false, func(err *wire.Error) {
		if err != nil {
			resp = &kmsg.LeaveGroupResponse{ErrorCode: err.Code()}
		}
		call.reply(resp)
	})
}
