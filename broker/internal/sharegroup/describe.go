package sharegroup

import (
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/wire"
)

const assignorName = "simple"

func (g *shareGroup) state() string {
	if len(g.members) == 0 {
		return "Empty"
	}
	return "Stable"
}

// replicatedGroup returns a group, or nil, as Kafka's read operations see it: as of the high watermark.
func (c *Coordinator) replicatedGroup(id string) *shareGroup {
	g := c.groups[id]
	if g != nil && c.shards[g.shard].unreplicated[id] != nil {
		return c.shards[g.shard].unreplicated[id].group
	}
	return g
}

// Describe serves one group of ShareGroupDescribe.
func (c *Coordinator) Describe(id string) (kmsg.ShareGroupDescribeResponseGroup, *wire.Error) {
	described, g := kmsg.NewShareGroupDescribeResponseGroup(), c.replicatedGroup(id)
	if g == nil {
		return described, wire.Errorf(kerr.GroupIDNotFound, "there is no share group %q", id)
	}
	described.GroupID, described.GroupState, described.Assignor = id, g.state(), assignorName
	described.GroupEpoch, described.AssignmentEpoch = g.epoch, g.targetEpoch
	for _, m := range g.sortedMembers() {
		entry := kmsg.ShareGroupDescribeResponseGroupMember{
			MemberID: m.id, RackID: m.rack, MemberEpoch: m.epoch, ClientID: m.clientID, ClientHost: "/" + m.host, SubscribedTopicNames: m.topics,
		}
		for id, indexes := range m.assigned.ByTopic() {
			if t, exists := c.cluster.TopicByID(id); exists {
				entry.Assignment.TopicPartitions = append(entry.Assignment.TopicPartitions,
					kmsg.ShareGroupDescribeResponseGroupMemberAssignmentTopicPartition{TopicID: id, Topic: t.Name, Partitions: indexes})
			}
		}
		described.Members = append(described.Members, entry)
	}
	return described, nil
}

// List serves ListGroups for the partitions of __consumer_offsets that a broker leads.
func (c *Coordinator) List(req *kmsg.ListGroupsRequest, leads func(partition int32) bool) (listed []kmsg.ListGroupsResponseGroup) {
	passes := func(filter []string, value string) bool {
		return len(filter) == 0 || slices.ContainsFunc(filter, func(f string) bool { return strings.EqualFold(f, value) })
	}
	states := make([]string, len(req.StatesFilter))
	for i, state := range req.StatesFilter {
		states[i] = strings.TrimSpace(state)
	}
	if !passes(req.TypesFilter, Type) {
		return nil
	}
	for _, id := range c.IDs() {
		if g := c.replicatedGroup(id); g != nil && leads(g.shard) && passes(states, g.state()) {
			listed = append(listed, kmsg.ListGroupsResponseGroup{Group: id, ProtocolType: Type, GroupState: g.state(), GroupType: Type})
		}
	}
	return listed
}

// View returns a group without its offsets, which the share coordinator has.
func (c *Coordinator) View(id string) (group.View, bool) {
	g := c.groups[id]
	if g == nil {
		return group.View{}, false
	}
	members := g.sortedMembers()
	v := group.View{
		ID: id, Type: Type, State: group.State(g.state()), ProtocolType: Type, Assignor: assignorName, Epoch: g.epoch,
		Topics: subscribedNames(members), Waiting: c.waiting(g, members),
	}
	for _, m := range members {
		v.Members = append(v.Members, group.MemberView{Identity: m.identity(), Protocol: Type, Epoch: m.epoch, Topics: m.topics, Owned: c.named(m.assigned)})
	}
	return v, true
}

func (c *Coordinator) waiting(g *shareGroup, members []*member) (reasons []string) {
	switch topics := c.subscribedTopics(members); {
	case !c.shards[g.shard].active:
		return []string{"a running coordinator"}
	case len(members) == 0:
		return nil
	case len(g.initializing) > 0:
		return []string{fmt.Sprintf("the share coordinator to initialize %d partitions in __share_group_state", len(g.initializing))}
	case g.targetEpoch < g.epoch || metadataHash(topics) != g.metadataHash || g.hasUnassigned(topics):
		return []string{"a heartbeat, at which a new assignment is computed"}
	case slices.ContainsFunc(topics, func(t Topic) bool { return len(g.initialized.InTopic(t.ID)) < int(t.Partitions) }):
		return []string{"a heartbeat, at which new partitions are initialized in __share_group_state"}
	}
	for _, m := range members {
		if m.epoch != g.epoch {
			reasons = append(reasons, fmt.Sprintf("member %q (client %q) to send a heartbeat and get its assignment", m.id, m.clientID))
		}
	}
	return reasons
}

// Seats returns a summary of a group's members.
func (c *Coordinator) Seats(id string) (seats []group.Seat) {
	if g := c.groups[id]; g != nil {
		for _, m := range g.sortedMembers() {
			seats = append(seats, group.Seat{Identity: m.identity(), Topics: m.topics, Owns: len(m.assigned)})
		}
	}
	return seats
}
