package streams

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/sorting"
	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/wire"
)

// The codes of the statuses in a heartbeat's reply.
const (
	statusStaleTopology       = 0
	statusMissingSourceTopics = 1
	statusWrongPartitions     = 2
	// StatusMissingInternalTopics comes with Answer.MissingTopics.
	StatusMissingInternalTopics = 3
	statusShutdown              = 4
	statusAssignmentDelayed     = 5
)

// kafkaHeartbeatIntervalMs is the default of group.streams.heartbeat.interval.ms.
const kafkaHeartbeatIntervalMs = 5000

// Answer is the result of a heartbeat. The response is sent once the change is replicated.
type Answer struct {
	*Change
	Response *kmsg.StreamsGroupHeartbeatResponse
	// MissingTopics are the internal topics that the broker should then create. They are shared, and must not be changed.
	MissingTopics []kmsg.TopicInfo
}

// heartbeat is one request on its way to an answer. A null field of the request means unchanged.
type heartbeat struct {
	*kmsg.StreamsGroupHeartbeatRequest
	Answer
	g      *streamsGroup
	client group.Client

	// These are as they will be once the change is written.
	member   *member
	metadata metadata
	layout   *layout

	cause         group.Cause // why the group epoch rises, if it does
	memberChanged bool
	startsDelay   bool
}

// Heartbeat serves a request that passed CheckHeartbeat (GroupMetadataManager.streamsGroupHeartbeat).
// If it creates a group, first are the records that free the group's id.
func (c *Coordinator) Heartbeat(now wire.Now, client group.Client, req *kmsg.StreamsGroupHeartbeatRequest, first []group.Record) (Answer, *wire.Error) {
	c.now = now
	if req.MemberEpoch == leaveEpoch {
		return c.leave(req)
	}
	g, err := c.admit(req)
	if err != nil {
		return Answer{}, err
	}
	h := &heartbeat{StreamsGroupHeartbeatRequest: req, g: g, client: client}
	h.Change = g.newChange()
	h.Records = first
	h.Response = &kmsg.StreamsGroupHeartbeatResponse{MemberID: req.MemberID, Status: []kmsg.StreamsGroupHeartbeatResponseStatus{}}
	for _, step := range []func() *wire.Error{h.updateMember, h.updateTopology, h.checkClaimedTasks, h.updateAssignment} {
		if err := step(); err != nil {
			return Answer{}, err
		}
	}
	if len(g.stored) > 0 || len(first) > 0 {
		h.Response.EndpointInformationEpoch = g.endpointEpoch
	}
	h.finishResponse()
	h.written = h.afterWrite
	return h.Answer, nil
}

func (c *Coordinator) leave(req *kmsg.StreamsGroupHeartbeatRequest) (Answer, *wire.Error) {
	if g := c.find(req.Group); g != nil && req.ShutdownApplication {
		g.shutdownBy = cmp.Or(g.shutdownBy, req.MemberID)
	}
	g, err := c.groupWithMember(req.Group, req.MemberID)
	if err != nil {
		return Answer{}, err
	}
	return Answer{Change: g.removal(req.MemberID, group.CauseMemberLeft), Response: &kmsg.StreamsGroupHeartbeatResponse{
		MemberID: req.MemberID, MemberEpoch: leaveEpoch, Status: []kmsg.StreamsGroupHeartbeatResponseStatus{},
	}}, nil
}

// admit returns the sender's group. A new one stands in for the group that Apply
// will make, so what this heartbeat sets in memory is forgotten, as it is in Kafka.
func (c *Coordinator) admit(req *kmsg.StreamsGroupHeartbeatRequest) (*streamsGroup, *wire.Error) {
	if req.MemberEpoch != joinEpoch {
		g, err := c.groupWithMember(req.Group, req.MemberID)
		if err != nil {
			return nil, err
		}
		return g, checkEpoch(req, g.assignmentOf(req.MemberID))
	}
	g := c.find(req.Group)
	if g == nil {
		g = c.newGroup(req.Group)
	}
	if most := c.cluster.Settings().GroupStreamsMaxSize; len(g.members) >= int(most) { // Kafka refuses even a member that rejoins
		return nil, wire.Errorf(kerr.GroupMaxSizeReached, "group %q has the %d members that group.streams.max.size allows", g.id, most)
	}
	if g.members[req.MemberID] == nil {
		return g, g.checkMemberLimit()
	}
	return g, nil
}

// checkEpoch tolerates the previous epoch from a member that missed an answer and has only what is assigned to it.
func checkEpoch(req *kmsg.StreamsGroupHeartbeatRequest, a *assignment) *wire.Error {
	if req.MemberEpoch == a.epoch || req.MemberEpoch < a.epoch && req.MemberEpoch == a.previousEpoch &&
		within(req.ActiveTasks, a.tasks.list(active)) && within(req.StandbyTasks, a.tasks.list(standby)) {
		return nil
	}
	return wire.Errorf(kerr.FencedMemberEpoch, "the member is at epoch %d, not %d: it must give up its tasks and join again", a.epoch, req.MemberEpoch)
}

func within(claimed, assigned []kmsg.TaskIDs) bool {
	for _, ids := range claimed {
		i, found := slices.BinarySearchFunc(assigned, ids.SubtopologyID, func(a kmsg.TaskIDs, id string) int { return cmp.Compare(a.SubtopologyID, id) })
		if !found {
			return false
		}
		for _, partition := range ids.Partitions {
			if _, found := slices.BinarySearch(assigned[i].Partitions, partition); !found {
				return false
			}
		}
	}
	return claimed != nil
}

func (h *heartbeat) addStatus(code int8, format string, args ...any) {
	h.Response.Status = append(h.Response.Status, kmsg.StreamsGroupHeartbeatResponseStatus{StatusCode: code, StatusDetail: fmt.Sprintf(format, args...)})
}

// updateMember raises the group epoch for any change, even of the client id.
func (h *heartbeat) updateMember() *wire.Error {
	m, cause := member{}, group.CauseMemberJoined
	if known := h.g.members[h.MemberID]; known != nil {
		m, cause = *known, CauseSettingsChanged
	}
	m.clientID, m.host, m.rack = h.client.ID, h.client.Host, cmp.Or(h.RackID, m.rack)
	if h.RebalanceTimeoutMillis != -1 {
		m.rebalanceTimeoutMs = h.RebalanceTimeoutMillis
	}
	if h.Topology != nil {
		m.topologyEpoch = h.Topology.Epoch
	}
	if h.ProcessID != nil {
		m.processID = *h.ProcessID
	}
	if h.UserEndpoint != nil {
		m.endpoint = &kmsg.Endpoint{Host: h.UserEndpoint.Host, Port: h.UserEndpoint.Port}
	}
	if h.ClientTags != nil {
		type tag = kmsg.StreamsGroupHeartbeatRequestClientTag
		if name, found := repeated(h.ClientTags, func(t tag) string { return t.Key }); found {
			return kafkaFails("client tag %q is given twice", name)
		}
		m.tags = sorting.Sorted(slices.Values(h.ClientTags), func(a, b tag) int { return cmp.Compare(a.Key, b.Key) })
	}
	h.member = &m
	if h.put(key{memberRecord, h.MemberID}, m.encode()) {
		h.cause, h.memberChanged = cause, true
	}
	return nil
}

// updateTopology holds the topology against the topics that exist now, and raises the group epoch if need be.
func (h *heartbeat) updateTopology() *wire.Error {
	g := h.g
	t, err := h.agreeOnTopology()
	if err != nil {
		return err
	}
	if h.member.topologyEpoch < t.Epoch {
		h.addStatus(statusStaleTopology, "the member has topology epoch %d, and the group %d", h.member.topologyEpoch, t.Epoch)
	}
	hash := t.hashTopics(g.c.cluster)
	if g.layout == nil || g.layout.topology != t || g.layout.topicsHash != hash {
		l, err := g.layOut(t, hash)
		if err != nil {
			return err
		}
		g.layout = l
	}
	h.layout = g.layout
	h.metadata = metadata{epoch: g.epoch, topicsHash: g.hashToStore(hash), validatedTopology: -1, standbys: g.c.cluster.GroupSettings(g.id).StreamsNumStandbyReplicas}
	if h.layout.ready() {
		h.metadata.validatedTopology = t.Epoch
	}
	if h.metadata.topicsHash != g.topicsHash || h.metadata.validatedTopology != g.validatedTopology {
		h.cause = cmp.Or(h.cause, group.CausePartitionsChanged)
	} else if h.metadata.standbys != g.standbys {
		h.cause = cmp.Or(h.cause, CauseSettingsChanged)
	}
	if h.cause != "" {
		h.metadata.epoch++
		g.raisedTo, g.raisedFor = h.metadata.epoch, hash
		h.put(key{recordType: metadataRecord}, h.metadata.encode())
	}
	return nil
}

// hashToStore returns the topics' hash that a heartbeat would store. Kafka takes a change for stored even if the
// heartbeat that saw it failed, once a departure has brought the group to that heartbeat's epoch. The stale hash
// then costs a further rebalance later (StreamsGroup.hasMetadataExpired).
func (g *streamsGroup) hashToStore(current int64) int64 {
	if current == g.raisedFor && g.epoch >= g.raisedTo && g.raisedTo > 0 {
		return g.topicsHash
	}
	return current
}

// agreeOnTopology returns the group's topology, which its first member sets for good.
func (h *heartbeat) agreeOnTopology() (*topology, *wire.Error) {
	stored, stated := h.g.topology, h.Topology
	if stated == nil && stored == nil {
		return nil, kafkaFails("the log has no topology for group %q", h.g.id)
	}
	if stated == nil {
		return stored, nil
	}
	if id, found := repeated(stated.Subtopologies, subtopologyID); found {
		return nil, kafkaFails("the topology has two subtopologies with id %q", id)
	}
	switch {
	case stated.Epoch < 0:
		return nil, kafkaFails("the topology epoch is %d, below 0", stated.Epoch)
	case stored == nil:
		h.put(key{recordType: topologyRecord}, encodeTopology(stated.Epoch, stated.Subtopologies))
		return newTopology(stated), nil
	case stated.Epoch >= stored.Epoch && !stored.equals(stated):
		return nil, wire.Errorf(kerr.InvalidRequest, "the topology differs from that of group %q, and Kafka 4.3 cannot update one: delete the group, or use a new application.id", h.g.id)
	}
	return stored, nil
}

func (h *heartbeat) checkClaimedTasks() *wire.Error {
	if !h.layout.ready() {
		return nil
	}
	for _, ids := range slices.Concat(h.ActiveTasks, h.StandbyTasks) {
		count, known := h.layout.tasks[ids.SubtopologyID]
		if !known {
			return wire.Errorf(kerr.InvalidRequest, "the topology has no subtopology %q", ids.SubtopologyID)
		}
		for _, partition := range ids.Partitions {
			if partition < 0 || partition >= count {
				return wire.Errorf(kerr.InvalidRequest, "subtopology %q has tasks 0 to %d, and no task %d", ids.SubtopologyID, count-1, partition)
			}
		}
	}
	return nil
}

// updateAssignment moves the member towards its target, and tells it of its tasks when it joins or they change.
func (h *heartbeat) updateAssignment() *wire.Error {
	g, resp := h.g, h.Response
	before := g.assignmentOf(h.MemberID)
	after := before
	if epoch, target := h.updateTarget(); !before.reconciledTo(epoch) {
		for _, list := range [][]kmsg.TaskIDs{h.ActiveTasks, h.StandbyTasks} {
			if id, found := repeated(list, func(ids kmsg.TaskIDs) string { return ids.SubtopologyID }); found {
				return kafkaFails("a list of tasks names subtopology %q twice", id)
			}
		}
		after = h.reconcile(before, epoch, target)
		h.put(key{assignmentRecord, h.MemberID}, after.encode())
	}
	if h.ShutdownApplication {
		g.shutdownBy = cmp.Or(g.shutdownBy, h.MemberID)
	}
	resp.MemberEpoch = after.epoch
	if h.MemberEpoch == joinEpoch || after != before && !slices.Equal(before.tasks, after.tasks) {
		resp.ActiveTasks, resp.StandbyTasks, resp.WarmupTasks = after.tasks.list(active), after.tasks.list(standby), []kmsg.TaskIDs{}
		if h.member.endpoint != nil {
			g.endpointEpoch++
		}
	}
	if g.endpointEpoch == h.EndpointInformationEpoch {
		return nil
	}
	return h.listEndpoints(after.tasks)
}

// updateTarget runs the assignor if the group epoch has risen and no delay holds it back. It returns the member's target.
func (h *heartbeat) updateTarget() (epoch int32, target taskSet) {
	g := h.g
	h.startsDelay = len(g.members) == 0 && !running(&g.initialDelay) && g.c.cluster.GroupSettings(g.id).StreamsInitialRebalanceDelayMs > 0
	switch {
	case h.startsDelay || running(&g.initialDelay):
		h.addStatus(statusAssignmentDelayed, "the first assignment waits for streams.initial.rebalance.delay.ms")
		return g.targetEpoch, nil
	case g.targetEpoch >= h.metadata.epoch:
	case !g.assignmentIntervalOver():
		h.addStatus(statusAssignmentDelayed, "the next assignment waits for streams.assignment.interval.ms")
	default:
		processIDs := g.processIDs()
		processIDs[h.MemberID] = h.member.processID
		return h.metadata.epoch, g.putTargets(h.Change, h.metadata, h.layout, processIDs)[h.MemberID]
	}
	return g.targetEpoch, g.targets[h.MemberID]
}

func (h *heartbeat) finishResponse() {
	settings := h.g.c.cluster.GroupSettings(h.g.id)
	h.Response.HeartbeatIntervalMillis = settings.StreamsHeartbeatIntervalMs
	if p := h.layout.problem; p != nil {
		h.addStatus(p.status, "%s", p.detail)
		h.MissingTopics = h.layout.missing
		// Kafka Streams waits two heartbeat intervals for a source topic, and then stops. The quick default must not shorten that.
		if p.status == statusMissingSourceTopics && settings.QuickStreamsHeartbeat {
			h.Response.HeartbeatIntervalMillis = kafkaHeartbeatIntervalMs
		}
	}
	if by := h.g.shutdownBy; by != "" {
		h.addStatus(statusShutdown, "member %.256s has asked the whole application to stop", by)
	}
}

func (h *heartbeat) afterWrite(g *streamsGroup) {
	s := g.sessionOf(h.MemberID)
	s.conn = h.client.Conn
	g.renew(s)
	if h.startsDelay {
		g.c.timers.Set(&g.initialDelay, g.c.now.Add(millis(g.c.cluster.GroupSettings(g.id).StreamsInitialRebalanceDelayMs)))
	}
	if h.cause == "" {
		return
	}
	g.trigger = trigger{cause: h.cause}
	if h.memberChanged {
		g.trigger.member = h.member.identity(h.MemberID)
	}
}
