// Package streams coordinates streams groups (KIP-1071): their members, their topology,
// and the assignment of its tasks. Package group keeps their offsets.
//
// It is a state machine with no goroutine, lock or clock. A request or a timeout yields a
// Change. The caller appends its records to __consumer_offsets, which come back through Apply.
//
// Invariants:
//   - What decides an assignment changes only in Apply, so a refused write changes
//     nothing, and the live path and a new coordinator's load are the same code.
//   - An active task has at most one owner, and a process has a task in at most one role.
//   - Events are the difference between a group and what was last reported of it.
package streams

import (
	"maps"
	"slices"
	"time"

	"github.com/kafsim/kafsim/broker/internal/timers"
	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/wire"
)

// Type is the type of a streams group, and its protocol type.
const Type group.Type = "streams"

// Cluster is what the coordinator asks of the cluster around it.
type Cluster interface {
	group.Cluster
	// TopicSize returns a topic's id and partition count, which is 0 if there is no such topic.
	TopicSize(name string) (id [16]byte, partitions int32)
}

// Coordinator holds every streams group of a cluster.
type Coordinator struct {
	cluster Cluster
	pacer   group.Pacer
	limits  limits

	now     wire.Now
	jumpEnd time.Time // zero outside a clock jump
	timers  timers.Heap
	fired   *Change // by the timer that Tick is running

	groups  map[string]*streamsGroup
	shards  map[int32]*shard
	members int

	events  []group.Event
	changed []*streamsGroup // since the last Drain
}

// New returns a coordinator with no groups.
func New(cluster Cluster, pacer group.Pacer) *Coordinator {
	return &Coordinator{
		cluster: cluster, pacer: pacer, limits: defaultLimits,
		groups: map[string]*streamsGroup{}, shards: map[int32]*shard{},
	}
}

// streamsGroup is a group's records, with what Kafka and kafsim keep only in memory.
type streamsGroup struct {
	c     *Coordinator
	shard *shard
	id    string
	*state
	// replaced holds what the records above the high watermark replaced, oldest first.
	replaced []replacedRecord
	volatile
	initialDelay timers.Timer
	reports
}

// volatile is what a new coordinator does not learn.
type volatile struct {
	// layout is that of the latest heartbeat, not counting the one that created the group.
	layout        *layout
	shutdownBy    string // the member that asked the application to stop
	endpointEpoch int32
	// raisedTo and raisedFor are the group epoch and the topics' hash of the last heartbeat that set out to raise the epoch.
	raisedTo  int32
	raisedFor int64
}

func (c *Coordinator) newGroup(id string) *streamsGroup {
	g := &streamsGroup{c: c, shard: c.shard(c.cluster.OffsetsPartition(id)), id: id, state: newState()}
	g.sessions = map[string]*session{}
	g.initialDelay.Fire = g.endInitialDelay
	return g
}

// find returns a group, or nil. One whose last record has gone stays in the map until Drain reports it.
func (c *Coordinator) find(id string) *streamsGroup {
	if g := c.groups[id]; g != nil && len(g.stored) > 0 {
		return g
	}
	return nil
}

// Has reports whether a group exists.
func (c *Coordinator) Has(id string) bool { return c.find(id) != nil }

// IDs returns the groups' ids in order.
func (c *Coordinator) IDs() []string { return sortedKeys(c.groups) }

// Change is what a request or a timeout wants written, as one batch.
type Change struct {
	Partition int32
	Records   []group.Record
	// Growth estimates the memory that the records add.
	Growth int64

	group   *streamsGroup
	written func(*streamsGroup)
}

func (g *streamsGroup) newChange() *Change { return &Change{Partition: g.shard.partition, group: g} }

// put adds a record, unless the log has that value already. A nil value is a tombstone.
func (ch *Change) put(k key, value []byte) (differs bool) {
	old := ch.group.stored[k].value
	if value != nil && slices.Equal(old, value) {
		return false
	}
	ch.Records = append(ch.Records, group.Record{Key: k.encode(ch.group.id), Value: value})
	ch.Growth += recordBytes(k, value) - recordBytes(k, old)
	return true
}

// Written follows the Apply of a change's records, and precedes Drain. It is not called if the log refused them.
func (ch *Change) Written() {
	if g := ch.group.c.find(ch.group.id); g != nil && ch.written != nil {
		ch.written(g)
	}
}

// Tenancy says that a group has changed. Tenant is nil if it is gone.
type Tenancy struct {
	Group  string
	Tenant group.Tenant
}

// Drain returns what has happened since the last call, and the groups that have changed.
func (c *Coordinator) Drain() (events []group.Event, changed []Tenancy) {
	for _, g := range c.changed {
		g.report()
		if len(g.stored) > 0 {
			changed = append(changed, Tenancy{g.id, g})
			continue
		}
		c.timers.Stop(&g.initialDelay)
		delete(c.groups, g.id)
		delete(g.shard.groups, g.id)
		changed = append(changed, Tenancy{Group: g.id})
	}
	events = c.events
	c.events, c.changed = nil, nil
	return events, changed
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func millis(ms int32) time.Duration { return time.Duration(ms) * time.Millisecond }
