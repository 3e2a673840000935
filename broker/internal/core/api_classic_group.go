package core

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// joinGroup serves JoinGroup v0 to v9 (KIP-62, KIP-345, KIP-394, KIP-814).
// The reply waits at the join barrier, and for replication only where the join is written.
func (c *Core) joinGroup(call *Call, req *kmsg.JoinGroupRequest) {
	reply := replyOnce[*kmsg.JoinGroupResponse](call)
	refuse := func(memberID string, err *wire.Error) {
		reply(&kmsg.JoinGroupResponse{ErrorCode: err.Code(), Generation: -1, MemberID: memberID})
	}
	if err := c.authorizeGroup(call, kmsg.ACLOperationRead, req.Group); err != nil {
		refuse("", err)
	} else if err := c.groups.CheckJoin(req); err != nil {
		refuse(req.MemberID, err)
	} else if p, err := c.coordinatingGroup(call, req.Group); err != nil {
		refuse("", err)
	} else if err := c.keep("a group's member", c.groups.JoinGrowth(groupClient(call), req)); err != nil {
		refuse(req.MemberID, err)
	} else if err := c.groups.streams.vacateForClassic(p, req); err != nil {
		refuse(req.MemberID, err)
	} else {
		c.groups.Join(c.now, groupClient(call), req, reply)
		c.failWithEarlierWrites(p, func(err *wire.Error) { refuse("", err) })
	}
}

// replyOnce returns a function that answers a call the first time that it is used.
func replyOnce[R kmsg.Response](call *Call) func(R) {
	return func(resp R) {
		if answered := call; answered != nil {
			call = nil
			answered.reply(resp)
		}
	}
}

// failWithEarlierWrites follows a JoinGroup or SyncGroup, whose reply comes from the coordinator when it is
// ready. One that still waits fails when the writes before it do (GroupCoordinatorService.joinGroup).
func (c *Core) failWithEarlierWrites(p *replication.Partition, refuse func(*wire.Error)) {
	c.flushGroups()
	c.whenReplicated(p, func(err *wire.Error) {
		if err != nil {
			refuse(err)
		}
	})
}

// syncGroup serves SyncGroup v0 to v5 (KIP-345, KIP-559).
// The reply waits until the leader's assignment is replicated.
func (c *Core) syncGroup(call *Call, req *kmsg.SyncGroupRequest) {
	p, err := c.checkNonEmptyGroupRequest(call, kmsg.ACLOperationRead, req.Group)
	if req.Version >= 5 && (req.ProtocolType == nil || req.Protocol == nil) {
		err = wire.Err(kerr.InconsistentGroupProtocol)
	}
	if err.Has(kerr.CoordinatorLoadInProgress) {
		err = wire.Err(kerr.RebalanceInProgress) // the member must join again (GroupCoordinatorService.syncGroup)
	}
	if err == nil {
		err = c.keep("a group's assignment", c.groups.SyncGrowth(req))
	}
	if err != nil {
		call.reply(&kmsg.SyncGroupResponse{ErrorCode: err.Code()})
		return
	}
	reply := replyOnce[*kmsg.SyncGroupResponse](call)
	c.groups.Sync(c.now, groupClient(call), req, reply)
	c.failWithEarlierWrites(p, func(err *wire.Error) { reply(&kmsg.SyncGroupResponse{ErrorCode: err.Code()}) })
}

// heartbeat serves Heartbeat v0 to v4 (KIP-345).
// It writes nothing, but Kafka runs it as a write, so it waits for the writes before it.
func (c *Core) heartbeat(call *Call, req *kmsg.HeartbeatRequest) {
	p, err := c.checkNonEmptyGroupRequest(call, kmsg.ACLOperationRead, req.Group)
	if err.Has(kerr.CoordinatorLoadInProgress) {
		call.reply(&kmsg.HeartbeatResponse{}) // the member carries on meanwhile (GroupCoordinatorService.heartbeat)
		return
	}
	if err == nil {
		err = c.groups.Heartbeat(c.now, groupClient(call), req)
		c.flushGroups()
	}
	if err != nil && !err.Has(kerr.RebalanceInProgress) {
		call.reply(&kmsg.HeartbeatResponse{ErrorCode: err.Code()})
		return
	}
	c.whenReplicated(p, func(failed *wire.Error) {
		if failed != nil {
			err = failed
		}
		call.reply(&kmsg.HeartbeatResponse{ErrorCode: err.Code()})
	})
}

// leaveGroup serves LeaveGroup v0 to v5 (KIP-345, KIP-800).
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
	c.writeGroupChange(p, nil, log.NoProducer(), func(err *wire.Error) {
		if err != nil {
			resp = &kmsg.LeaveGroupResponse{ErrorCode: err.Code()}
		}
		call.reply(resp)
	})
}
