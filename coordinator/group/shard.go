package group

import (
	"iter"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/wire"
)

// shard is everything that one partition of __consumer_offsets coordinates.
type shard struct {
	partition int32
	unloaded  bool
	groups    map[string]*group

	offsets   map[string]*ledger // by group
	footprint footprint
	// transactions lists, for each producer, the groups in which it has pending offsets.
	transactions map[int64][]string
	// unreplicated holds what the records above the high watermark replaced, oldest first.
	unreplicated []change
}

func (c *Coordinator) shard(partition int32) *shard {
	s := c.shards[partition]
	if s == nil {
		s = &shard{partition: partition, groups: map[string]*group{}, offsets: map[string]*ledger{}, transactions: map[int64][]string{}}
		c.shards[partition] = s
	}
	return s
}

// Unload is called when a partition of __consumer_offsets loses its leader.
// Waiting requests get NOT_COORDINATOR, and no member times out until Load.
func (c *Coordinator) Unload(now wire.Now, partition int32) {
	c.now = now
	s := c.shard(partition)
	s.unloaded = true
	for _, g := range sortedGroups(s.groups) {
		g.suspend()
	}
}

// suspend drops what Kafka would not have written down: pending ids, and members that are in no generation yet.
func (g *group) suspend() {
	for _, m := range g.pendingMembers() {
		g.dropPending(m)
	}
	for _, m := range slices.Clone(g.members) {
		m.answerJoin(joinError(m.id, kerr.NotCoordinator))
		m.answerSync(syncError(kerr.NotCoordinator))
		if m.classic != nil && m.classic.fresh {
			g.remove(m, CauseCoordinatorMoved, "")
		}
		g.c.timers.stop(&m.session)
		g.c.timers.stop(&m.overdue)
	}
	g.gathering = false
	g.c.timers.stop(&g.barrier)
	g.c.timers.stop(&g.sweep)
}

// Load is called when an unloaded partition has a leader again, with that leader's
// log. Offsets are rebuilt from the log; members carry on with new sessions.
func (c *Coordinator) Load(now wire.Now, partition int32, log iter.Seq[Batch], highWatermark int64) {
	c.now = now
	s := c.shard(partition)
	s.offsets, s.transactions, s.unreplicated, s.footprint = map[string]*ledger{}, map[int64][]string{}, nil, footprint{}
	for batch := range log {
		s.replay(batch, highWatermark)
	}
	s.unloaded = false
	c.adoptGroups(s)
	for _, g := range sortedGroups(s.groups) {
		g.resume()
	}
}

func (g *group) resume() {
	for _, m := range g.members {
		g.renewSession(m)
		if g.kind == typeConsumer && m.owes != owesNothing {
			g.demand(m, m.owes)
		} else if g.phase == statePreparingRebalance {
			g.await(m, owesRejoin)
		} else if g.phase == stateCompletingRebalance {
			g.await(m, owesSync)
		}
	}
	if g.phase == statePreparingRebalance {
		g.setJoinDeadline(g.longestRebalanceTimeout())
		g.completeJoinIfAllJoined()
	} else if g.kind == typeClassic && slices.ContainsFunc(g.members, isUnsynced) {
		g.setSyncDeadline()
	}
	g.dropOffsetsOfDeletedTopics()
	g.sweepSoon()
}

// Apply takes in a batch that has just been appended, whoever made it.
func (c *Coordinator) Apply(now wire.Now, partition int32, batch Batch, highWatermark int64) {
	c.now = now
	s := c.shard(partition)
	s.forgetBelow(highWatermark)
	for _, id := range s.replay(batch, highWatermark) {
		if g := c.groups[id]; g != nil {
			g.sweepSoon()
		} else if s.offsets[id] != nil {
			c.createGroup(id)
		}
	}
	// Only a live tombstone removes a group: in a reload it may be older than the members.
	for _, record := range batch.Records {
		var key kmsg.GroupMetadataKey
		if recordType(record) == groupRecord && record.Value == nil && key.ReadFrom(record.Key) == nil {
			if g := c.groups[key.Group]; g != nil && g.state() == stateEmpty {
				g.delete()
			}
		}
	}
}

// adoptGroups makes a group for offsets that have none.
func (c *Coordinator) adoptGroups(s *shard) {
	for _, id := range slices.Sorted(maps.Keys(s.offsets)) {
		if c.groups[id] == nil {
			c.createGroup(id)
		}
	}
}
