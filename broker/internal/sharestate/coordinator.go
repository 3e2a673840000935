// Package sharestate is the share coordinator (KIP-932): it keeps each share partition's start offset and
// record states in __share_group_state, in Kafka's record formats. Its rules are those of ShareCoordinatorShard.
//
// Invariants:
//   - State changes only when the log is read, so an operation returns records and changes nothing.
//   - The log is cut only at a run of snapshots that covers every share partition in it.
package sharestate

import (
	"slices"
	"strings"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/log"
)

// The values of what is not known yet.
const (
	NoOffset = -1
	NoCount  = -1
	NoEpoch  = -1
)

// State is what is kept of a share partition. Its batches are shared and must not be changed.
type State struct {
	StateEpoch, LeaderEpoch int32
	StartOffset             int64
	// Complete counts the acknowledged and archived offsets from StartOffset on.
	Complete int32
	Batches  []Batch

	snapshotEpoch int32
}

// Growth estimates the most memory that writing s can add.
func (s State) Growth() int64 { return int64(2 * batchRecordBytes * len(s.Batches)) }

type entry struct {
	State
	// The highest epochs seen, which fence lower ones. Initialize can lower those in State.
	stateFence, leaderFence int32
	updates                 int32 // since the last snapshot
}

// shard is one partition of __share_group_state.
type shard struct {
	entries map[Key]*entry
	active  bool
	// snapshotBytes is about what a snapshot of every entry takes in the log.
	snapshotBytes int64
	// pruneFrom and pruneUntil bound the latest run of snapshots, until the log is cut there.
	pruneFrom, pruneUntil int64
}

// Cluster is what the coordinator asks of the cluster around it.
type Cluster interface {
	Settings() *config.Broker
	HasPartition(topicID [16]byte, partition int32) bool
}

// Coordinator holds the share partitions of a cluster, by their partition of __share_group_state.
type Coordinator struct {
	cluster Cluster
	shards  map[int32]*shard
	// overgrown and unswept are the shards that Prune and Sweep have yet to look at.
	overgrown, unswept []int32
}

// New returns a coordinator with nothing loaded.
func New(cluster Cluster) *Coordinator {
	return &Coordinator{cluster: cluster, shards: map[int32]*shard{}}
}

// Load replaces a shard with what its log holds.
func (c *Coordinator) Load(index int32, l *log.Log) {
	c.shards[index] = &shard{entries: map[Key]*entry{}, active: true}
	c.Follow(index, l, l.StartOffset())
	c.unswept = enqueue(c.unswept, index)
}

// Follow reads the log from an offset on.
func (c *Coordinator) Follow(index int32, l *log.Log, from int64) {
	s := c.shards[index]
	for b := range l.Batches(from, l.EndOffset()) {
		for r := range b.Records() {
			s.replay(r)
		}
	}
	if s.mayPrune(l) {
		c.overgrown = enqueue(c.overgrown, index)
	}
}

// Unload leaves the shard for Get alone, until the next Load.
func (c *Coordinator) Unload(index int32) { c.shards[index].active = false }

// Pause stops the coordinator's own writes to a shard.
func (c *Coordinator) Pause(index int32) { c.shards[index].active = false }

// Resume ends a Pause.
func (c *Coordinator) Resume(index int32) {
	c.shards[index].active = true
	c.unswept = enqueue(c.unswept, index)
}

func enqueue(queue []int32, index int32) []int32 {
	if slices.Contains(queue, index) {
		return queue
	}
	return append(queue, index)
}

func (s *shard) replay(r log.Record) {
	key, recordType, ok := decodeKey(r.Key)
	if !ok {
		return
	}
	e := s.entries[key]
	if r.Value == nil {
		if e != nil && recordType == snapshotRecord {
			s.snapshotBytes -= e.snapshotBytes(key)
			delete(s.entries, key)
		}
		return
	}
	read, ok := decodeState(r.Value, recordType)
	if !ok {
		return
	}
	if e == nil {
		e = &entry{stateFence: read.StateEpoch, leaderFence: read.LeaderEpoch}
		key.Group = strings.Clone(key.Group)
		s.entries[key] = e
	} else {
		s.snapshotBytes -= e.snapshotBytes(key)
	}
	e.leaderFence = max(e.leaderFence, read.LeaderEpoch)
	if recordType == snapshotRecord {
		read.Batches = normalize(read.Batches, NoOffset)
		e.State, e.stateFence, e.updates = read, max(e.stateFence, read.StateEpoch), 0
	} else {
		e.State = e.with(read)
		e.updates++
	}
	s.snapshotBytes += e.snapshotBytes(key)
}

// with returns the state after an update.
func (s State) with(update State) State {
	if update.StartOffset != NoOffset {
		s.StartOffset = update.StartOffset
	}
	if update.LeaderEpoch != NoEpoch {
		s.LeaderEpoch = update.LeaderEpoch
	}
	s.Complete = update.Complete
	s.Batches = overlay(trim(s.Batches, s.StartOffset), normalize(update.Batches, s.StartOffset))
	return s
}

func (e *entry) snapshotBytes(k Key) int64 {
	return int64(80 + len(k.Group) + batchRecordBytes*len(e.Batches))
}

// Get returns a share partition's state, as the log last had it.
func (c *Coordinator) Get(index int32, k Key) (State, bool) {
	if s := c.shards[index]; s != nil && s.entries[k] != nil {
		return s.entries[k].State, true
	}
	return State{StartOffset: NoOffset, Complete: NoCount}, false
}

// EntryBytes is about the memory of a share partition's entry, apart from its batches.
const EntryBytes = 200

// Bytes estimates the coordinator's memory.
func (c *Coordinator) Bytes() (bytes int64) {
	for _, s := range c.shards {
		bytes += int64(len(s.entries))*EntryBytes + 2*s.snapshotBytes
	}
	return bytes
}
