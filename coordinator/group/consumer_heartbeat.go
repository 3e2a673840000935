package group

import (
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/wire"
)

// heartbeat is one ConsumerGroupHeartbeat with its sender. A null field means unchanged.
type heartbeat struct {
	*kmsg.ConsumerGroupHeartbeatRequest
	client Client
	// migrating is set when this heartbeat upgraded a classic group.
	migrating bool
}

func blank(s *string) bool { return s != nil && strings.TrimSpace(*s) == "" }

// CheckConsumerHeartbeat makes the checks that any broker makes, coordinator or not.
func (c *Coordinator) CheckConsumerHeartbeat(req *kmsg.ConsumerGroupHeartbeatRequest) *wire.Error {
	if reason := invalidHeartbeatReason(req); reason != "" {
		return wire.Errorf(kerr.InvalidRequest, "%s", reason)
	}
	if names := c.assignorNames(); req.ServerAssignor != nil && !slices.Contains(names, *req.ServerAssignor) {
		return wire.Errorf(kerr.UnsupportedAssignor, "there is no assignor %q: choose from %s", *req.ServerAssignor, strings.Join(names, ", "))
	}
	return nil
}

func invalidHeartbeatReason(req *kmsg.ConsumerGroupHeartbeatRequest) string {
	joining := req.MemberEpoch == joinEpoch
	switch {
	case blank(&req.MemberID) && (req.Version >= 1 || req.MemberEpoch > 0 || req.MemberEpoch == leaveEpoch):
		return "the member id is empty"
	case blank(&req.Group):
		return "the group id is empty"
	case blank(req.InstanceID):
		return "the instance id is empty"
	case blank(req.RackID):
		return "the rack id is empty"
	case joining && req.RebalanceTimeoutMillis == -1:
		return "a joining member must state its rebalance timeout"
	case joining && (req.Topics == nil || len(req.Topics) > 0):
		return "a joining member must send an empty list of owned partitions"
	case joining && req.SubscribedTopicNames == nil && req.SubscribedTopicRegex == nil:
		return "a joining member must state topic names or a regular expression"
	case req.MemberEpoch == staticLeaveEpoch && req.InstanceID == nil:
		return "only a static member may leave with epoch -2"
	case req.MemberEpoch < staticLeaveEpoch:
		return "the member epoch is below -2"
	}
	return ""
}

// ConsumerHeartbeat serves a ConsumerGroupHeartbeat that passed
// CheckConsumerHeartbeat (GroupMetadataManager.consumerGroupHeartbeat).
func (c *Coordinator) ConsumerHeartbeat(now wire.Now, client Client, req *kmsg.ConsumerGroupHeartbeatRequest) (*kmsg.ConsumerGroupHeartbeatResponse, *wire.Error) {
	c.now = now
	h := heartbeat{ConsumerGroupHeartbeatRequest: req, client: client}
	g := c.groups[req.Group]
	switch {
	case req.MemberEpoch == joinEpoch:
		return c.joinConsumer(g, h)
	case g == nil:
		return nil, noSuchGroup(req.Group)
	case g.kind != typeConsumer:
		return nil, wire.Errorf(kerr.GroupIDNotFound, "group %q is a classic group", g.id)
	case req.MemberEpoch < 0:
		return g.leaveConsumer(h)
	}
	if err := g.checkConsumerSize(req.MemberID, req.InstanceID); err != nil {
		return nil, err
	}
	m, err := g.identify(client, req.MemberID, req.InstanceID)
	if err != nil {
		return nil, err
	}
	if err := h.checkEpoch(m); err != nil {
		return nil, err
	}
	p, err := c.compilePattern(g, text(req.SubscribedTopicRegex))
	if err != nil {
		return nil, err
	}
	return g.serveHeartbeat(h, m, p), nil
}

// checkEpoch tolerates the previous epoch from a member that missed an answer and owns only
// what is assigned to it (GroupMetadataManager.throwIfConsumerGroupMemberEpochIsInvalid).
func (h heartbeat) checkEpoch(m *member) *wire.Error {
	if h.MemberEpoch == m.epoch || h.MemberEpoch < m.epoch && h.MemberEpoch == m.previousEpoch && h.ownsOnly(m.assigned) {
		return nil
	}
	return wire.Errorf(kerr.FencedMemberEpoch, "the member is at epoch %d, not %d: it must give up its partitions and join again", m.epoch, h.MemberEpoch)
}

func (h heartbeat) ownsOnly(assigned partitionSet) bool {
	indexes := map[[16]byte][]int32{}
	for t, of := range assigned.byTopic() {
		indexes[t.id] = of
	}
	for _, owned := range h.Topics {
		if indexes[owned.TopicID] == nil {
			return false
		}
		for _, index := range owned.Partitions {
			if _, found := slices.BinarySearch(indexes[owned.TopicID], index); !found {
				return false
			}
		}
	}
	return h.Topics != nil
}

// claim indexes the owned list only if it is consulted, which a steady heartbeat's never is.
func (h heartbeat) claim() claim {
	type key struct {
		topic [16]byte
		index int32
	}
	var owned map[key]bool
	return claim{stated: h.Topics != nil, mayOwn: h.client.MayOwn, has: func(p partition) bool {
		if owned == nil {
			owned = map[key]bool{}
			for _, t := range h.Topics {
				for _, index := range t.Partitions {
					owned[key{t.TopicID, index}] = true
				}
			}
		}
		return owned[key{p.topic.id, p.index}]
	}}
}

// serveHeartbeat applies a heartbeat that can no longer fail. p is its regular expression, if it states one.
func (g *group) serveHeartbeat(h heartbeat, m *member, p *pattern) *kmsg.ConsumerGroupHeartbeatResponse {
	settings := g.c.cluster.GroupSettings(g.id)
	before := m.assigned
	if h.mayChange(m) {
		g.markMember(m)
	}
	h.updateMember(m)
	m.sessionTimeout = millis(settings.ConsumerSessionTimeoutMs)

	why := trigger{cause: m.changeCause(), member: m.identity()}
	if h.migrating {
		why.cause = CauseProtocolMigrated
	}
	resubscribed, bump := g.updateSubscription(h, m, p)
	bump = g.voteAssignor(m, h.ServerAssignor) || bump
	if !g.c.options.SlowRegex {
		if _, matched := g.resolvePatterns(h.client); matched && !bump {
			bump = true
			if !resubscribed {
				why = trigger{cause: CausePartitionsChanged}
			}
		}
	}
	g.noteChanges(bump, why)
	g.updateTarget()
	g.reconcile(m, resubscribed, h.claim())
	g.renewSession(m)

	resp := &kmsg.ConsumerGroupHeartbeatResponse{
		MemberID: new(m.id), MemberEpoch: m.epoch, HeartbeatIntervalMillis: settings.ConsumerHeartbeatIntervalMs,
	}
	if settings.QuickConsumerHeartbeat && h.client.TakesShortHeartbeats {
		resp.HeartbeatIntervalMillis = int32(min(g.shortHeartbeatInterval().Milliseconds(), int64(resp.HeartbeatIntervalMillis)))
	}
	if h.MemberEpoch == joinEpoch || h.full() || !slices.Equal(before, m.assigned) {
		resp.Assignment = heartbeatAssignment(m.assigned)
	}
	if g.c.options.SlowRegex {
		g.resolveLate(h.client, resubscribed, why)
	}
	g.completeIfSettled()
	return resp
}

// shortHeartbeatInterval lets members hear of a change sooner just after one, when the next is most likely.
// It grows with the time since, and keeps a large group to a thousand heartbeats a second.
func (g *group) shortHeartbeatInterval() time.Duration {
	const shortest = 10 * time.Millisecond
	return max(shortest, g.c.now.Sub(g.rebalance.started)/4, time.Duration(len(g.members))*time.Millisecond)
}

func heartbeatAssignment(partitions partitionSet) *kmsg.ConsumerGroupHeartbeatResponseAssignment {
	a := &kmsg.ConsumerGroupHeartbeatResponseAssignment{}
	for t, indexes := range partitions.byTopic() {
		a.Topics = append(a.Topics, kmsg.ConsumerGroupHeartbeatResponseAssignmentTopic{TopicID: t.id, Partitions: indexes})
	}
	return a
}

// resolveLate resolves patterns after the answer is made, as Kafka's background task does.
func (g *group) resolveLate(client Client, resubscribed bool, why trigger) {
	if cause, matched := g.resolvePatterns(client); matched {
		if !resubscribed || cause == CausePartitionsChanged {
			why = trigger{cause: cause}
		}
		g.noteChanges(true, why)
	}
}

// changeCause is the cause to give if the request in hand changes the member's subscription.
func (m *member) changeCause() Cause {
	if m.subscription == nil {
		return CauseMemberJoined
	}
	return CauseSubscriptionChanged
}

func (h heartbeat) full() bool {
	return h.RebalanceTimeoutMillis != -1 && h.Topics != nil && (h.SubscribedTopicNames != nil || h.SubscribedTopicRegex != nil)
}

// mayChange is false for the usual heartbeat, which then costs no comparison with the log.
func (h heartbeat) mayChange(m *member) bool {
	return h.RebalanceTimeoutMillis != -1 || h.RackID != nil || h.ServerAssignor != nil || h.SubscribedTopicNames != nil ||
		h.SubscribedTopicRegex != nil || m.classic != nil || m.clientID != h.client.ID || m.host != h.client.Host
}

func (h heartbeat) updateMember(m *member) {
	m.setClient(h.client)
	m.classic = nil
	if h.RackID != nil {
		m.rack = h.RackID
	}
	if h.RebalanceTimeoutMillis != -1 {
		m.rebalanceTimeout = millis(h.RebalanceTimeoutMillis)
	}
}

func (g *group) updateSubscription(h heartbeat, m *member, p *pattern) (changed, bump bool) {
	if m.subscription != nil && h.SubscribedTopicNames == nil && h.SubscribedTopicRegex == nil {
		return false, false
	}
	var names []string
	if m.subscription != nil {
		names = m.subscription.names
		if h.SubscribedTopicRegex == nil {
			p = g.patterns[m.subscription.regex]
		}
	}
	if h.SubscribedTopicNames != nil {
		names = sortedSet(h.SubscribedTopicNames)
	}
	return g.resubscribe(m, names, p)
}
