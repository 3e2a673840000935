// Package group is the group coordinator: classic and KIP-848 membership, the
// server-side assignors, migration between the protocols, and committed offsets.
//
// It is a state machine with no goroutine, lock or clock. Every call takes the
// time; the caller runs Tick at NextDeadline, and collects events and expired
// offsets with Drain. One Coordinator serves a whole cluster, and the caller
// decides which broker answers for a group.
//
// With [Options.LogMetadata], groups are records in __consumer_offsets too. The
// caller appends what DrainMetadata returns, and holds back a returned reply
// until the log is replicated. Replies that go to a callback wait by themselves.
//
// Invariants:
//   - A partition has at most one owner in a group.
//   - A rebalance starts only through startRebalance, which demands its cause.
//   - Offsets change only in Apply, from records that are in the log, so the
//     live path and a new coordinator's reload are the same code.
//   - With LogMetadata, a KIP-848 group equals its records once they are applied,
//     and a classic group does so whenever it is Stable or Empty.
//   - A request that is refused with an error leaves membership as it was.
package group

import (
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/wire"
)

// Cluster is what the coordinator asks of the cluster around it.
type Cluster interface {
	Settings() *config.Broker
	GroupSettings(group string) *config.Group
	// OffsetsPartition returns the group's partition of __consumer_offsets.
	OffsetsPartition(group string) int32
	// Healthy reports whether a connection is open and its heartbeats for the group get through within a session.
	Healthy(conn int64, group string, session time.Duration) bool
}

// Options are fixed for a coordinator's life.
type Options struct {
	// Seed determines the member ids.
	Seed uint64
	// SlowRegex resolves regular expressions as Kafka does: after the heartbeat
	// that brought them, and at least ten seconds apart.
	SlowRegex bool
	// FirstRebalance, if not nil, decides how long a classic group's first rebalance waits.
	FirstRebalance *FirstRebalance
	// LogMetadata keeps the groups in the log, as Kafka does: changes come out of
	// DrainMetadata, and Load replaces the groups with what the log holds.
	LogMetadata bool
	// Random, if set, is the source of member ids in place of Seed.
	Random rand.Source
	// OtherKinds, if set, shares the space of group ids with this coordinator.
	OtherKinds OtherKinds
	// Pacer, if set, spreads long work over several holds of the lock.
	Pacer Pacer
}

// OtherKinds are the groups that are neither classic nor KIP-848 groups.
type OtherKinds interface {
	// Holds reports whether one of them has the id, which this coordinator then refuses.
	Holds(group string) bool
}

func (c *Coordinator) heldByOtherKind(id string) bool {
	return c.options.OtherKinds != nil && c.options.OtherKinds.Holds(id)
}

// Client is the sender of a request.
type Client struct {
	ID   string
	Host string
	// Conn identifies the connection. Zero is no connection.
	Conn int64
	// MayDescribe limits what a regular expression matches. Nil allows every topic.
	MayDescribe func(topic string) bool
	// MayOwn says whether there is memory for a KIP-848 member to own more partitions. If
	// not, it is asked again at the member's next heartbeat. Nil allows any number.
	MayOwn func(partitions int) bool
	// TakesShortHeartbeats says that a KIP-848 heartbeat interval of a few milliseconds does this client no harm.
	TakesShortHeartbeats bool
}

// Coordinator holds every group of a cluster.
type Coordinator struct {
	cluster Cluster
	options Options
	limits  limits
	random  *rand.Rand

	now     wire.Now
	started time.Time
	jumpEnd time.Time // zero outside a clock jump
	timers  timerQueue

	topics  topicIndex
	groups  map[string]*group
	tenants map[string]*group // each stands for a Tenant wherever offsets are concerned
	shards  map[int32]*shard
	members int

	events []Event
	writes []Write
	// changed holds the groups with something for DrainMetadata.
	changed []*group

	// newMatchers are those of no group yet that MatchPatterns is working on. prepared is the last that it finished.
	newMatchers map[string]*matcher
	prepared    *matcher
}

// New returns a coordinator with no groups and no topics.
func New(now wire.Now, cluster Cluster, options Options) *Coordinator {
	source := options.Random
	if source == nil {
		source = rand.NewPCG(options.Seed, 0)
	}
	return &Coordinator{
		cluster: cluster,
		options: options,
		limits:  defaultLimits,
		random:  rand.New(source), //nolint:gosec // ids must replay from a seed
		now:     now,
		started: now.Time,
		topics:  topicIndex{byName: map[string]*topic{}, byID: map[[16]byte]*topic{}},
		groups:  map[string]*group{},
		tenants: map[string]*group{},
		shards:  map[int32]*shard{},
	}
}

// Drain returns what has happened since the last call, and the records that
// the coordinator wants appended of its own accord.
func (c *Coordinator) Drain() ([]Event, []Write) {
	c.dropOffsetsOfDeletedTopics()
	events, writes := c.events, c.writes
	c.events, c.writes = nil, nil
	return events, writes
}

// sortedGroups returns the groups in an order that does not depend on the map's.
func sortedGroups(groups map[string]*group) []*group {
	sorted := make([]*group, 0, len(groups))
	for _, id := range slices.Sorted(maps.Keys(groups)) {
		sorted = append(sorted, groups[id])
	}
	return sorted
}

func millis(ms int32) time.Duration { return time.Duration(ms) * time.Millisecond }

func text(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}
