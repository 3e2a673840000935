// Package sharegroup coordinates share groups (KIP-932): their members, the assignment of partitions to them, and which
// share partitions have state. It keeps them in __consumer_offsets, in Kafka's formats, by the rules of GroupMetadataManager.
//
// Invariants:
//   - A group changes only when the log is read. A request returns records, which the caller appends before the next call.
//   - A partition is assigned only once the share coordinator has initialized its state.
//   - Events come from records that were appended, so a refused write causes none.
package sharegroup

import (
	"maps"
	"slices"
	"time"

	"github.com/kafsim/kafsim/broker/internal/timers"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/coordinator/group"
)

// Type is a share group's type, and its protocol type too.
const Type = "share"

// Cluster is what the coordinator asks of the cluster around it.
type Cluster interface {
	group.Cluster
	Topic(name string) (Topic, bool)
	TopicByID(id [16]byte) (Topic, bool)
	// HasGroup reports whether a group of any kind has an id.
	HasGroup(id string) bool
}

// Coordinator holds the share groups of a cluster.
type Coordinator struct {
	cluster Cluster
	groups  map[string]*shareGroup
	shards  map[int32]*shard
	// sessions holds the deadline of each member in an active shard.
	sessions timers.Heap
	expired  *member // the member whose timer has just fired
	unswept  []string
	// topicChanges counts the changes to the cluster's topics, from 1.
	topicChanges int64
	jumpEnd      time.Time
	// why is the cause of the records that were last returned.
	why    trigger
	events []group.Event
}

// shard is one partition of __consumer_offsets.
type shard struct {
	active bool
	// unreplicated holds the groups that have records above the high watermark.
	unreplicated map[string]*replicated
}

// replicated is a group as it was before its records up to an offset. It is nil if there was none.
type replicated struct {
	group *shareGroup
	until int64
}

type shareGroup struct {
	id    string
	shard int32

	epoch, targetEpoch int32
	metadataHash       int64
	targetAt           time.Time
	members            map[string]*member

	// A partition is initializing until the share coordinator has its state, and a topic is deleting until it has none.
	initializing, initialized Set
	deleting                  [][16]byte
	initializingSince         time.Time
	listsPartitions           bool // whether a record has ever stated the above

	// settledAt is the value of topicChanges at which a heartbeat last found nothing to do. Any record resets it.
	settledAt int64
	rebalance rebalance
}

type member struct {
	group          *shareGroup
	id             string
	rack           *string
	clientID, host string
	topics         []string // sorted

	epoch, previousEpoch int32
	assigned, target     Set

	conn    int64
	session timers.Timer
}

// New returns a coordinator with nothing loaded.
func New(cluster Cluster) *Coordinator {
	return &Coordinator{cluster: cluster, groups: map[string]*shareGroup{}, shards: map[int32]*shard{}, topicChanges: 1}
}

func newGroup(id string, shard int32) *shareGroup {
	return &shareGroup{id: id, shard: shard, epoch: 1, targetEpoch: 1, members: map[string]*member{}}
}

// Has reports whether a share group exists.
func (c *Coordinator) Has(id string) bool { return c.groups[id] != nil }

// IDs returns the groups' ids in order.
func (c *Coordinator) IDs() []string { return slices.Sorted(maps.Keys(c.groups)) }

// TopicChanged follows a topic's creation, growth or deletion. A group takes notice at its next heartbeat.
func (c *Coordinator) TopicChanged(deleted bool) {
	c.topicChanges++
	if deleted {
		c.unswept = c.IDs()
	}
}

func (c *Coordinator) settings(g *shareGroup) *config.Group { return c.cluster.GroupSettings(g.id) }

func (g *shareGroup) sortedMembers() []*member {
	members := make([]*member, 0, len(g.members))
	for _, id := range slices.Sorted(maps.Keys(g.members)) {
		members = append(members, g.members[id])
	}
	return members
}

// clone returns a copy for describing, which later records leave alone.
func (g *shareGroup) clone() *shareGroup {
	if g == nil {
		return nil
	}
	copied := *g
	copied.members = make(map[string]*member, len(g.members))
	for id, m := range g.members {
		copied.members[id] = new(*m)
	}
	return &copied
}

func (m *member) subscribes(topic string) bool {
	_, found := slices.BinarySearch(m.topics, topic)
	return found
}

func (m *member) identity() group.Identity {
	return group.Identity{MemberID: m.id, ClientID: m.clientID, Host: m.host}
}

func subscribedNames(members []*member) []string {
	var names []string
	for i, m := range members {
		if i == 0 || !slices.Equal(m.topics, members[i-1].topics) {
			names = append(names, m.topics...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// subscribedTopics returns the topics that exist among those that the members subscribe to, in order of name.
func (c *Coordinator) subscribedTopics(members []*member) (topics []Topic) {
	for _, name := range subscribedNames(members) {
		if t, exists := c.cluster.Topic(name); exists {
			topics = append(topics, t)
		}
	}
	return topics
}

func millis(ms int32) time.Duration { return time.Duration(ms) * time.Millisecond }

// The estimated memory of the parts of a group.
const (
	groupBytes     = 1500
	memberBytes    = 600
	nameBytes      = 24
	partitionBytes = 40
)

// Bytes estimates the memory of all groups. It calls between before each, and the coordinator may be used during that call.
func (c *Coordinator) Bytes(between func()) (bytes int64) {
	for _, g := range c.groups {
		bytes += int64(groupBytes + len(g.id) + partitionBytes*(len(g.initializing)+len(g.initialized)))
		for _, m := range g.members {
			bytes += m.bytes() + int64(partitionBytes*(len(m.assigned)+len(m.target)))
		}
		between()
	}
	return bytes
}

func (m *member) bytes() int64 {
	bytes := memberBytes + len(m.clientID)
	if m.rack != nil {
		bytes += len(*m.rack)
	}
	for _, name := range m.topics {
		bytes += nameBytes + len(name)
	}
	return int64(bytes)
}
