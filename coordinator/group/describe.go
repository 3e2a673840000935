package group

import (
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/wire"
)

// List serves ListGroups for the partitions of __consumer_offsets that a broker leads.
func (c *Coordinator) List(req *kmsg.ListGroupsRequest, leads func(partition int32) bool) []kmsg.ListGroupsResponseGroup {
	var listed []kmsg.ListGroupsResponseGroup
	for _, id := range c.IDs() {
		c.pacer().Spend(groupCost)
		g := c.replicatedGroup(id)
		if g == nil {
			continue
		}
		state := g.state()
		isState := func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), string(state)) }
		isType := func(name string) bool { return strings.EqualFold(name, string(g.kind)) }
		if leads(g.shard.partition) && passes(req.StatesFilter, isState) && passes(req.TypesFilter, isType) {
			listed = append(listed, kmsg.ListGroupsResponseGroup{
				Group: g.id, ProtocolType: g.listedProtocolType(), GroupState: string(state), GroupType: string(g.kind),
			})
		}
	}
	return listed
}

func passes(filter []string, matches func(string) bool) bool {
	return len(filter) == 0 || slices.ContainsFunc(filter, matches)
}

func (g *group) listedProtocolType() string {
	if g.kind == typeConsumer {
		return consumerProtocolType
	}
	return g.protocolType
}

func (c *Coordinator) groupOfType(id string, kind Type) (*group, *wire.Error) {
	g := c.replicatedGroup(id)
	switch {
	case g == nil:
		return nil, noSuchGroup(id)
	case g.kind != kind:
		return nil, wire.Errorf(kerr.GroupIDNotFound, "group %q is a %s group", id, g.kind)
	}
	return g, nil
}

// javaHost writes an address as Java prints one that has no name.
func javaHost(host string) string { return "/" + host }

// Describe serves one group of DescribeGroups, which reports a KIP-848 group as Dead, like a missing one.
func (c *Coordinator) Describe(id string, version int16) kmsg.DescribeGroupsResponseGroup {
	d := kmsg.NewDescribeGroupsResponseGroup()
	d.Group = id
	g, err := c.groupOfType(id, typeClassic)
	if err != nil {
		d.State = string(stateDead)
		if version >= 6 {
			d.ErrorCode, d.ErrorMessage = err.Code(), err.Message()
		}
		return d
	}
	d.State, d.ProtocolType = string(g.phase), g.protocolType
	if g.phase == stateStable {
		d.Protocol = g.protocol
	}
	for _, m := range g.members {
		described := kmsg.DescribeGroupsResponseGroupMember{
			MemberID: m.id, InstanceID: m.instanceID, MemberAssignment: m.classic.assignment,
			ClientID: m.classic.listed.ClientID, ClientHost: javaHost(m.classic.listed.Host),
		}
		if g.phase == stateStable {
			described.ProtocolMetadata, _ = m.metadata(g.protocol)
		}
		d.Members = append(d.Members, described)
	}
	return d
}

// DescribeConsumer serves one group of ConsumerGroupDescribe.
func (c *Coordinator) DescribeConsumer(id string) kmsg.ConsumerGroupDescribeResponseGroup {
	d := kmsg.NewConsumerGroupDescribeResponseGroup()
	d.Group = id
	g, err := c.groupOfType(id, typeConsumer)
	if err != nil {
		d.ErrorCode, d.ErrorMessage = err.Code(), err.Message()
		return d
	}
	d.State, d.Epoch, d.AssignmentEpoch, d.AssignorName = string(g.state()), g.epoch, g.targetEpoch, g.assignorName()
	for _, m := range g.members {
		described := kmsg.ConsumerGroupDescribeResponseGroupMember{
			MemberID: m.id, InstanceID: m.instanceID, RackID: m.rack, MemberEpoch: m.epoch,
			ClientID: m.clientID, ClientHost: javaHost(m.host),
			SubscribedTopics: m.subscription.names, SubscribedTopicRegex: new(m.subscription.regex),
			Assignment: describePartitions(m.owned()), TargetAssignment: describePartitions(m.target),
		}
		if m.classic == nil {
			described.MemberType = 1
		}
		d.Members = append(d.Members, described)
	}
	return d
}

func describePartitions(partitions partitionSet) kmsg.Assignment {
	var a kmsg.Assignment
	for t, indexes := range partitions.byTopic() {
		if !t.deleted {
			a.TopicPartitions = append(a.TopicPartitions, kmsg.AssignmentTopicPartition{TopicID: t.id, Topic: t.name, Partitions: indexes})
		}
	}
	return a
}
