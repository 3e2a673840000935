package streams

import (
	"cmp"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/sorting"
	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/wire"
)

// List serves ListGroups for the partitions of __consumer_offsets that a broker leads.
func (c *Coordinator) List(req *kmsg.ListGroupsRequest, leads func(partition int32) bool) (listed []kmsg.ListGroupsResponseGroup) {
	if len(req.TypesFilter) > 0 && !slices.ContainsFunc(req.TypesFilter, func(name string) bool { return strings.EqualFold(name, string(Type)) }) {
		return nil
	}
	for _, id := range c.IDs() {
		c.pacer.Spend(itemCost)
		s := c.replicated(id)
		if s == nil || !leads(c.groups[id].shard.partition) {
			continue
		}
		state := s.groupState()
		if len(req.StatesFilter) == 0 || slices.ContainsFunc(req.StatesFilter, func(name string) bool { return namesState(name, state) }) {
			listed = append(listed, kmsg.ListGroupsResponseGroup{Group: id, ProtocolType: string(Type), GroupState: string(state), GroupType: string(Type)})
		}
	}
	return listed
}

// namesState matches a filter of ListGroups. Kafka lists a group as NotReady, and finds it only by not_ready.
func namesState(filter string, state group.State) bool {
	if state == stateNotReady {
		state = "not_ready"
	}
	return strings.EqualFold(strings.TrimSpace(filter), string(state))
}

// Describe serves one group of StreamsGroupDescribe, as of the high watermark.
func (c *Coordinator) Describe(id string) (kmsg.StreamsGroupDescribeResponseGroup, *wire.Error) {
	d := kmsg.NewStreamsGroupDescribeResponseGroup()
	s := c.replicated(id)
	if s == nil {
		return d, noSuchGroup(id)
	}
	if s.topology == nil {
		return d, kafkaFails("the log has no topology for group %q", id)
	}
	d.Group, d.State, d.Epoch, d.AssignmentEpoch = id, string(s.groupState()), s.epoch, s.targetEpoch
	d.Topology = describeTopology(s.topology, c.groups[id].layout)
	for _, memberID := range sortedKeys(s.members) {
		d.Members = append(d.Members, s.describeMember(memberID))
	}
	return d, nil
}

// describeTopology gives the internal topics their partition counts only if the layout is ready.
func describeTopology(t *topology, l *layout) *kmsg.StreamsGroupDescribeResponseGroupTopology {
	describeTopics := func(topics []kmsg.TopicInfo) []kmsg.TopicInfo {
		topics = sorting.SortedStable(slices.Values(topics), func(a, b kmsg.TopicInfo) int { return cmp.Compare(a.Topic, b.Topic) })
		if l != nil && l.ready() {
			for i := range topics {
				topics[i] = l.sized(topics[i])
			}
		}
		return topics
	}
	describeNames := func(names []string) []string {
		if l != nil && l.ready() {
			return sortedSet(names)
		}
		return slices.Sorted(slices.Values(names))
	}
	d := &kmsg.StreamsGroupDescribeResponseGroupTopology{Epoch: t.Epoch, Subtopologies: []kmsg.StreamsGroupDescribeResponseGroupTopologySubtopology{}}
	for _, s := range sortedByID(t.subtopologies) {
		d.Subtopologies = append(d.Subtopologies, kmsg.StreamsGroupDescribeResponseGroupTopologySubtopology{
			SubtopologyID: s.SubtopologyID, SourceTopics: describeNames(s.SourceTopics), RepartitionSinkTopics: describeNames(s.RepartitionSinkTopics),
			StateChangelogTopics: describeTopics(s.StateChangelogTopics), RepartitionSourceTopics: describeTopics(s.RepartitionSourceTopics),
		})
	}
	return d
}

func (s *state) describeMember(id string) kmsg.StreamsGroupDescribeResponseGroupMember {
	describeTasks := func(tasks taskSet) kmsg.StreamsAssignment {
		return kmsg.StreamsAssignment{ActiveTasks: tasks.list(active), StandbyTasks: tasks.list(standby)}
	}
	m, a := s.members[id], s.assignmentOf(id)
	d := kmsg.StreamsGroupDescribeResponseGroupMember{
		MemberID: id, MemberEpoch: a.epoch, RackID: m.rack, ClientID: m.clientID, ClientHost: javaHost(m.host),
		TopologyEpoch: m.topologyEpoch, ProcessID: m.processID, Assignment: describeTasks(a.tasks), TargetAssignment: describeTasks(s.targets[id]),
	}
	if m.endpoint != nil {
		d.UserEndpoint = &kmsg.StreamsGroupDescribeResponseGroupMemberUserEndpoint{Host: m.endpoint.Host, Port: m.endpoint.Port}
	}
	for _, tag := range m.tags {
		d.ClientTags = append(d.ClientTags, kmsg.StreamsGroupDescribeResponseGroupMemberClientTag(tag))
	}
	return d
}

// DescribedTopics returns every topic that a described group names.
func DescribedTopics(d kmsg.StreamsGroupDescribeResponseGroup) (names []string) {
	for _, s := range d.Topology.Subtopologies {
		names = append(names, slices.Concat(s.SourceTopics, s.RepartitionSinkTopics, topicNames(s.RepartitionSourceTopics), topicNames(s.StateChangelogTopics))...)
	}
	return names
}
