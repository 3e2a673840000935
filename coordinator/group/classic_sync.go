package group

import (
	"bytes"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/wire"
)

func syncError(kind *kerr.Error) *kmsg.SyncGroupResponse {
	return &kmsg.SyncGroupResponse{ErrorCode: kind.Code}
}

func contradicts(stated *string, actual string) bool { return stated != nil && *stated != actual }

// Sync serves SyncGroup. It calls reply once, now or in a later call (GroupMetadataManager.classicGroupSync).
func (c *Coordinator) Sync(now wire.Now, client Client, req *kmsg.SyncGroupRequest, reply func(*kmsg.SyncGroupResponse)) {
	c.now = now
	g, m, err := c.classicSender(client, req.Group, req.MemberID, req.InstanceID, req.Generation)
	switch {
	case err != nil:
		reply(&kmsg.SyncGroupResponse{ErrorCode: err.Code()})
	case g.kind == typeConsumer:
		g.replyToSyncAfterWrite(reply, g.classicSyncToConsumerGroup(m, req))
	case contradicts(req.ProtocolType, g.protocolType) || g.protocol != "" && contradicts(req.Protocol, g.protocol):
		reply(syncError(kerr.InconsistentGroupProtocol))
	case g.phase == statePreparingRebalance:
		reply(syncError(kerr.RebalanceInProgress))
	default:
		g.syncClassic(m, req, reply)
	}
}

func (g *group) syncClassic(m *member, req *kmsg.SyncGroupRequest, reply func(*kmsg.SyncGroupResponse)) {
	g.await(m, awaitNothing)
	if g.phase == stateStable {
		reply(g.assignmentFor(m))
		g.completeIfAllSynced()
		return
	}
	m.answerSync(syncError(kerr.RebalanceInProgress))
	m.classic.syncReply = reply
	if m == g.leader {
		g.writeAssignment(req.GroupAssignment)
	}
}

func (g *group) completeIfAllSynced() {
	if !slices.ContainsFunc(g.members, isUnsynced) {
		g.c.timers.stop(&g.barrier)
		g.completeRebalance()
	}
}

// writeAssignment keeps the group in CompletingRebalance until the leader's assignment
// is replicated. A member that the leader leaves out gets an empty one.
func (g *group) writeAssignment(stated []kmsg.SyncGroupRequestGroupAssignment) {
	assignments, generation := map[*member][]byte{}, g.epoch
	for _, a := range stated {
		if m := g.byID[a.MemberID]; m != nil {
			assignments[m] = bytes.Clone(a.MemberAssignment)
		}
	}
	g.writeClassic(func(m *member) []byte { return assignments[m] })
	g.afterWrite(func(err *wire.Error) {
		switch {
		case !g.active() || g.phase != stateCompletingRebalance || g.epoch != generation:
		case err == nil:
			g.completeSync(assignments)
		default:
			for _, m := range g.members {
				if m.answerSync(&kmsg.SyncGroupResponse{ErrorCode: err.Code()}) {
					g.renewSession(m)
				}
			}
			g.rebalanceClassic(trigger{cause: causeWriteFailed})
		}
	})
}

func (g *group) completeSync(assignments map[*member][]byte) {
	g.phase = stateStable
	for _, m := range g.members {
		m.classic.assignment = assignments[m]
	}
	g.trackOwners()
	for _, m := range g.members {
		if m.answerSync(g.assignmentFor(m)) {
			g.renewSession(m)
		}
	}
	g.completeIfAllSynced()
}

// trackOwners reads who owns what from the leader's assignment. A partition
// that a member claimed and nobody got is the first half of a cooperative move.
func (g *group) trackOwners() {
	if g.protocolType != consumerProtocolType {
		return
	}
	for _, m := range g.members {
		assignment, _ := parseAssignment(m.classic.assignment)
		m.target = g.c.topics.assigned(assignment)
	}
	g.applyTargets()
	for _, m := range g.members {
		metadata, _ := m.metadata(g.protocol)
		subscription, _ := parseSubscription(metadata)
		m.classic.willRejoin = slices.ContainsFunc(g.c.topics.claimed(subscription), func(p partition) bool {
			return g.unowned(p) && hasName(g.subscribed, p.topic.name)
		})
	}
}

func (g *group) assignmentFor(m *member) *kmsg.SyncGroupResponse {
	return &kmsg.SyncGroupResponse{ProtocolType: new(g.protocolType), Protocol: new(g.protocol), MemberAssignment: m.classic.assignment}
}
