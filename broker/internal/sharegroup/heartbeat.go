package sharegroup

import (
	"encoding/binary"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/wire"
)

// The member epochs with which a heartbeat joins and leaves.
const (
	joinEpoch  = 0
	leaveEpoch = -1
)

// Change is what a request does to a group, once its records are appended.
type Change struct {
	Records []group.Record
	// Growth estimates the memory that it adds.
	Growth int64
	// Initialize are the partitions to initialize at StateEpoch when the records are replicated. Report the result to Initialized.
	Initialize Set
	StateEpoch int32
}

// CheckHeartbeat makes the checks that any broker makes, coordinator or not (GroupCoordinatorService).
func CheckHeartbeat(req *kmsg.ShareGroupHeartbeatRequest) *wire.Error {
	blank := func(s string) bool { return strings.TrimFunc(s, func(r rune) bool { return r <= ' ' }) == "" }
	switch {
	case blank(req.MemberID) || blank(req.GroupID) || req.RackID != nil && blank(*req.RackID):
		return wire.Errorf(kerr.InvalidRequest, "a member id, group id or rack id cannot be empty")
	case req.MemberEpoch == joinEpoch && len(req.SubscribedTopicNames) == 0:
		return wire.Errorf(kerr.InvalidRequest, "a member must subscribe to a topic when it joins")
	case req.MemberEpoch < leaveEpoch:
		return wire.Errorf(kerr.InvalidRequest, "a member epoch cannot be %d", req.MemberEpoch)
	}
	return nil
}

// find returns a group. If there is none and create is set, it returns one that exists once a record names it.
func (c *Coordinator) find(id string, create bool) (*shareGroup, *wire.Error) {
	switch g := c.groups[id]; {
	case g != nil:
		return g, nil
	case c.cluster.HasGroup(id):
		return nil, wire.Errorf(kerr.GroupIDNotFound, "group %q is not a share group", id)
	case !create:
		return nil, wire.Errorf(kerr.GroupIDNotFound, "there is no share group %q", id)
	}
	return newGroup(id, c.cluster.OffsetsPartition(id)), nil
}

// Heartbeat serves a ShareGroupHeartbeat that has passed CheckHeartbeat.
func (c *Coordinator) Heartbeat(now wire.Now, client group.Client, req *kmsg.ShareGroupHeartbeatRequest) (*kmsg.ShareGroupHeartbeatResponse, Change, *wire.Error) {
	g, err := c.find(req.GroupID, req.MemberEpoch == joinEpoch)
	if err == nil {
		err = c.checkMember(g, req)
	}
	if err != nil {
		return nil, Change{}, err
	}
	old := g.members[req.MemberID]
	resp := &kmsg.ShareGroupHeartbeatResponse{MemberID: new(strings.Clone(req.MemberID)), MemberEpoch: leaveEpoch}
	if req.MemberEpoch == leaveEpoch {
		return resp, Change{Records: c.remove(old, group.CauseMemberLeft)}, nil
	}
	if old == nil {
		old = &member{group: g, id: req.MemberID, previousEpoch: -1}
	} else {
		old.conn = client.Conn
		c.renewSession(now, old)
	}
	h := heartbeat{c: c, g: g, now: now, old: old, next: *old}
	h.updateMember(client, req)
	if len(h.Records) > 0 || g.settledAt != c.topicChanges || old.epoch != g.targetEpoch {
		h.updateGroup()
	}
	resp.MemberEpoch, resp.HeartbeatIntervalMillis = h.next.epoch, c.settings(g).ShareHeartbeatIntervalMs
	if req.SubscribedTopicNames != nil || !slices.Equal(h.next.assigned, old.assigned) {
		resp.Assignment = &kmsg.ShareGroupHeartbeatResponseAssignment{}
		for id, indexes := range h.next.assigned.ByTopic() {
			resp.Assignment.TopicPartitions = append(resp.Assignment.TopicPartitions, kmsg.ShareGroupHeartbeatResponseAssignmentTopicPartition{TopicID: id, Partitions: indexes})
		}
	}
	return resp, h.Change, nil
}

func (c *Coordinator) checkMember(g *shareGroup, req *kmsg.ShareGroupHeartbeatRequest) *wire.Error {
	m, epoch, most := g.members[req.MemberID], req.MemberEpoch, int(c.cluster.Settings().GroupShareMaxSize)
	switch {
	case m == nil && epoch != leaveEpoch && len(g.members) >= most:
		return wire.Errorf(kerr.GroupMaxSizeReached, "the group has %d members, its group.share.max.size", most)
	case m == nil && epoch != joinEpoch:
		return wire.Errorf(kerr.UnknownMemberID, "group %q has no member %q", g.id, req.MemberID)
	case epoch > joinEpoch && epoch != m.epoch && (epoch > m.epoch || epoch != m.previousEpoch):
		return wire.Errorf(kerr.FencedMemberEpoch, "the member is at epoch %d, not %d: it must join again", m.epoch, epoch)
	}
	return nil
}

// heartbeat works out the records of one heartbeat.
type heartbeat struct {
	c   *Coordinator
	g   *shareGroup
	now wire.Now
	// old is the member as the group has it, and next as it will be.
	old  *member
	next member
	Change
}

func (h *heartbeat) updateMember(client group.Client, req *kmsg.ShareGroupHeartbeatRequest) {
	old, next := h.old, &h.next
	next.clientID, next.host, next.conn = client.ID, client.Host, client.Conn
	if req.SubscribedTopicNames != nil {
		next.topics = slices.Compact(slices.Sorted(slices.Values(req.SubscribedTopicNames)))
	}
	newRack := req.RackID != nil && (old.rack == nil || *old.rack != *req.RackID)
	if newRack {
		next.rack = req.RackID
	}
	if newRack || next.clientID != old.clientID || next.host != old.host || !slices.Equal(next.topics, old.topics) {
		h.Records = append(h.Records, next.metadataRecord())
		h.Growth = next.bytes() - old.bytes()
	}
	if h.g.members[old.id] == nil {
		h.Growth += memberBytes
	}
	if !h.c.Has(h.g.id) {
		h.Growth += int64(groupBytes + len(h.g.id))
	}
}

// updateGroup raises the group's epoch if need be, computes a target if one is due, and gives the member its part.
func (h *heartbeat) updateGroup() {
	c, g, next := h.c, h.g, &h.next

	members := append(slices.DeleteFunc(g.sortedMembers(), func(m *member) bool { return m == h.old }), next)
	slices.SortFunc(members, compareMembers)
	topics := c.subscribedTopics(members)

	epoch, hash := g.epoch, metadataHash(topics)
	c.why = trigger{cause: group.CausePartitionsChanged, conn: next.conn}
	switch {
	case g.members[next.id] == nil:
		c.why.cause, c.why.member = group.CauseMemberJoined, next.identity()
		epoch++
	case !slices.Equal(next.topics, h.old.topics):
		c.why.cause, c.why.member = group.CauseSubscriptionChanged, next.identity()
		epoch++
	case hash != g.metadataHash:
		epoch++
	case g.targetEpoch >= g.epoch && g.hasUnassigned(topics):
		c.why.continues = true
		epoch++
	}
	if epoch > g.epoch {
		h.Records = append(h.Records, g.epochRecord(epoch, hash))
	}
	targetEpoch := g.targetEpoch
	if due := g.targetAt.Add(millis(c.settings(g).ShareAssignmentIntervalMs)); targetEpoch < epoch && !h.now.Before(due) {
		targetEpoch = epoch
		h.updateTargets(members, topics, epoch)
	}
	if epoch > g.epoch || next.epoch != targetEpoch {
		h.reconcile(targetEpoch)
	}
	h.initialize(topics, epoch)
	if len(h.Records) == 0 && targetEpoch == epoch && len(g.initializing) == 0 {
		g.settledAt = c.topicChanges
	}
}

func (h *heartbeat) updateTargets(members []*member, topics []Topic, epoch int32) {
	for i, target := range assign(members, topics, h.g.initialized) {
		m := members[i]
		if !slices.Equal(target, m.target) || h.g.members[m.id] == nil {
			h.Records = append(h.Records, m.targetRecord(target))
		}
		if m == &h.next {
			m.target = target
		}
	}
	h.Records = append(h.Records, h.g.targetEpochRecord(epoch, h.now.Wall()))
}

// reconcile gives the member its target at once: partitions are shared, so none has to be given up first.
func (h *heartbeat) reconcile(targetEpoch int32) {
	next := &h.next
	next.assigned = next.target.where(func(p Partition) bool {
		t, exists := h.c.cluster.TopicByID(p.TopicID)
		return exists && next.subscribes(t.Name)
	})
	if next.epoch != targetEpoch {
		next.epoch, next.previousEpoch = targetEpoch, next.epoch
	}
	if next.epoch != h.old.epoch || !slices.Equal(next.assigned, h.old.assigned) {
		h.Records = append(h.Records, next.assignmentRecord())
	}
}

// initialize starts on the subscribed partitions that have no state, and on those whose start is overdue.
func (h *heartbeat) initialize(topics []Topic, epoch int32) {
	g := h.g
	var missing []Partition
	for _, t := range topics {
		if have := g.initialized.InTopic(t.ID); len(have) < int(t.Partitions) {
			missing = append(missing, t.all().without(have)...)
		}
	}
	h.Initialize, h.StateEpoch = NewSet(missing), epoch
	if h.now.Sub(g.initializingSince) < millis(h.c.cluster.Settings().GroupShareInitializeRetryIntervalMs) {
		h.Initialize = h.Initialize.without(g.initializing)
	}
	if len(h.Initialize) > 0 {
		h.Records = append(h.Records, h.c.initializingRecord(g, h.Initialize))
		h.Growth += initializingBytes(g, h.Initialize)
	}
}

func (g *shareGroup) targets() Set {
	var all []Partition
	for _, m := range g.members {
		all = append(all, m.target...)
	}
	return NewSet(all)
}

// hasUnassigned reports whether the target differs from the initialized partitions in a topic that has some.
func (g *shareGroup) hasUnassigned(topics []Topic) bool {
	targets := g.targets()
	return slices.ContainsFunc(topics, func(t Topic) bool {
		initialized := g.initialized.InTopic(t.ID)
		return len(initialized) > 0 && !slices.Equal(initialized, targets.InTopic(t.ID))
	})
}

// metadataHash changes when a subscribed topic is created, grown or deleted. It is not Kafka's hash, which no client sees.
func metadataHash(topics []Topic) int64 {
	if len(topics) == 0 {
		return 0
	}
	h := fnv.New64a()
	for _, t := range topics {
		_, _ = h.Write(binary.BigEndian.AppendUint32(t.ID[:], uint32(t.Partitions)))
	}
	return int64(h.Sum64())
}
