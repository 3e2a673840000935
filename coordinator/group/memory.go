package group

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// This file estimates memory, for the owner to hold against its limit. The
// constants include what the owner keeps for each: counters, and the audit's notes.

const (
	groupBytes  = 2000
	memberBytes = 900
	offsetBytes = 200
	recordBytes = 150
	nameBytes   = 48  // a topic's place in a list
	ownedBytes  = 400 // a partition that a member owns
)

// AssignedBytes estimates the memory that it takes for members to own so many partitions.
func AssignedBytes(partitions int) int64 { return int64(partitions) * ownedBytes }

// Bytes estimates the memory of all groups and offsets. It calls between
// before each group, and the coordinator may be used during that call.
func (c *Coordinator) Bytes(between func()) int64 {
	var bytes int
	for _, s := range c.shards {
		bytes += s.offsetUsage.count*offsetBytes + s.offsetUsage.bytes
		for id, stored := range s.metadata {
			bytes += len(id)
			for key, record := range stored {
				bytes += recordBytes + len(key.name) + len(record.value)
			}
			between()
		}
	}
	for _, g := range c.groups {
		bytes += g.bytes()
		between()
	}
	return int64(bytes + len(c.tenants)*groupBytes)
}

func (g *group) bytes() int {
	bytes := groupBytes + len(g.id) + len(g.protocolType) + namesBytes(g.subscribed) + len(g.owners)*ownedBytes
	for _, m := range g.members {
		bytes += m.bytes()
	}
	for _, m := range g.pending {
		bytes += m.bytes()
	}
	for _, s := range g.subscriptions {
		bytes += len(s.key) + namesBytes(s.names)
	}
	for _, p := range g.patterns {
		bytes += patternBytes(p.text) + len(p.matches)*nameBytes
	}
	return bytes
}

func (m *member) bytes() int {
	const targetBytes = 16
	bytes := memberBytes + len(m.id) + len(m.clientID) + len(text(m.instanceID)) + len(text(m.rack)) + len(m.assignor) + len(m.target)*targetBytes
	if m.classic != nil {
		bytes += protocolsBytes(m.classic.protocols) + len(m.classic.assignment) + len(m.classic.listed.ClientID)
	}
	return bytes
}

func protocolsBytes(protocols []kmsg.JoinGroupRequestProtocol) (bytes int) {
	for _, p := range protocols {
		bytes += nameBytes + len(p.Name) + len(p.Metadata)
	}
	return bytes
}

func namesBytes(names []string) int {
	const unusedBytes = 16 // the place of a name that was a repeat
	bytes := len(names)*nameBytes + (cap(names)-len(names))*unusedBytes
	for _, name := range names {
		bytes += len(name)
	}
	return bytes
}

var repeatCount = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d{1,4},?\}`) })

// patternBytes takes every repeat to apply to the whole pattern, up to the most that wire compiles.
func patternBytes(regex string) int {
	const stepBytes, classBytes, mostGrowth = 200, 6 << 10, 20_000
	steps := len(regex)
	for _, repeat := range repeatCount().FindAllString(regex, -1) {
		times, _ := strconv.Atoi(strings.TrimRight(repeat, ",}"))
		steps = min(steps*max(times, 1), 2*len(regex)+mostGrowth)
	}
	return steps*stepBytes + (strings.Count(regex, `\p`)+strings.Count(regex, `\P`))*classBytes
}

// find returns a member, or nil and the memory of a new one, and of its group if that is new too.
func (c *Coordinator) find(client Client, group, memberID string) (m *member, bytes int) {
	g := c.groups[group]
	if g == nil {
		bytes = groupBytes + 2*len(group)
	} else if m := g.byID[memberID]; m != nil {
		return m, len(client.ID) - len(m.clientID)
	}
	return nil, bytes + memberBytes + 3*len(client.ID) + len(memberID)
}

// The Growth methods estimate what a request would add. Each is at most 0 for a
// request that repeats what is kept, so that heartbeats and commits are not refused.

// JoinGrowth estimates the memory that Join would add.
func (c *Coordinator) JoinGrowth(client Client, req *kmsg.JoinGroupRequest) int64 {
	m, bytes := c.find(client, req.Group, req.MemberID)
	bytes += 2 * protocolsBytes(req.Protocols) // with the group's record
	if m == nil {
		bytes += len(req.ProtocolType) + len(text(req.InstanceID))
	} else if m.classic != nil {
		bytes -= 2 * protocolsBytes(m.classic.protocols)
	}
	return int64(bytes)
}

// SyncGrowth estimates the memory that Sync would add.
func (c *Coordinator) SyncGrowth(req *kmsg.SyncGroupRequest) int64 {
	g, bytes := c.groups[req.Group], 0
	if g == nil || len(req.GroupAssignment) == 0 {
		return 0
	}
	for _, a := range req.GroupAssignment {
		bytes += 2 * len(a.MemberAssignment)
	}
	for _, m := range g.members {
		if m.classic != nil {
			bytes -= 2 * len(m.classic.assignment)
		}
	}
	return int64(bytes)
}

// HeartbeatGrowth estimates the memory that ConsumerHeartbeat would add, apart from the partitions that it assigns.
func (c *Coordinator) HeartbeatGrowth(client Client, req *kmsg.ConsumerGroupHeartbeatRequest) int64 {
	m, bytes := c.find(client, req.Group, req.MemberID)
	if req.MemberEpoch < 0 || m == nil && req.MemberEpoch > 0 {
		return 0
	}
	var old subscription
	if m == nil {
		bytes += 2 * (len(text(req.InstanceID)) + len(text(req.RackID)))
	} else if req.RackID != nil {
		bytes += 2 * (len(*req.RackID) - len(text(m.rack)))
	}
	if m != nil && m.subscription != nil {
		old = *m.subscription
	}
	if req.SubscribedTopicNames != nil {
		bytes += 4 * (namesBytes(slices.Clip(req.SubscribedTopicNames)) - namesBytes(slices.Clip(old.names)))
	}
	if req.SubscribedTopicRegex != nil {
		bytes += patternBytes(*req.SubscribedTopicRegex) - patternBytes(old.regex)
	}
	return int64(bytes)
}

// CommitGrowth estimates the memory that the records of Commit would add.
func (c *Coordinator) CommitGrowth(commit *Commit) int64 {
	var offsets *groupOffsets
	bytes := groupBytes + len(commit.Group)
	if g := c.offsetsHolder(commit.Group); g != nil {
		offsets, bytes = g.shard.offsets[g.id], 0
	}
	for _, o := range commit.Offsets {
		if current := offsets.get(o.TopicPartition); current != nil {
			bytes += len(o.Metadata) - len(current.metadata)
		} else {
			bytes += offsetBytes + usageOf(commit.Group, o.TopicPartition, o.Metadata).bytes
		}
	}
	return int64(bytes)
}
