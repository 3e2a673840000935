package group

import (
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/wire"
)

// shard is everything that one partition of __consumer_offsets coordinates.
type shard struct {
	partition int32
	unloaded  bool
	groups    map[string]*group
	// paused holds the timers that were running at pausedAt.
	paused   []*timer
	pausedAt time.Time

	replayed
}

// replayed is what a shard has read from its log.
type replayed struct {
	offsets     map[string]*groupOffsets // by group
	offsetUsage offsetUsage
	// transactions lists, for each producer, the groups in which it has pending offsets.
	transactions map[int64][]string
	// unreplicated holds the offsets that records above the high watermark replaced, oldest first.
	unreplicated []change

	metadata map[string]storedRecords // by group
	// replaced does for each group's metadata what unreplicated does for offsets. replacedOrder has the group of each entry.
	replaced      map[string][]replacedRecord
	replacedOrder []string
}

func newReplayed() replayed {
	return replayed{
		offsets: map[string]*groupOffsets{}, transactions: map[int64][]string{},
		metadata: map[string]storedRecords{}, replaced: map[string][]replacedRecord{},
	}
}

func (c *Coordinator) shard(partition int32) *shard {
	s := c.shards[partition]
	if s == nil {
		s = &shard{partition: partition, groups: map[string]*group{}, replayed: newReplayed()}
		c.shards[partition] = s
	}
	return s
}

// Unload is called when a partition of __consumer_offsets loses its leader. Waiting requests get
// NOT_COORDINATOR, and no member times out until Load. Until then View shows the groups as they were.
func (c *Coordinator) Unload(now wire.Now, partition int32) {
	c.now = now
	s := c.shard(partition)
	s.unloaded, s.paused = true, nil
	for _, g := range sortedGroups(s.groups) {
		g.suspend()
	}
}

// suspend stops a group's timers and ends its waiting requests. It drops pending
// ids and the members that are in no generation yet, which no log has.
func (g *group) suspend() {
	for _, m := range g.pendingMembers() {
		g.dropPending(m)
	}
	for _, m := range slices.Clone(g.members) {
		m.answerJoin(joinError(m.id, kerr.NotCoordinator))
		m.answerSync(syncError(kerr.NotCoordinator))
		if m.classic != nil && m.classic.isNew {
			g.remove(m, CauseCoordinatorMoved, "")
		}
	}
	g.inInitialDelay = false
	g.stopTimers()
}

// stopTimers returns the timers that were running.
func (g *group) stopTimers() []*timer {
	timers := []*timer{&g.barrier, &g.expiryCheck}
	for _, m := range g.membersAndPending() {
		timers = append(timers, &m.session, &m.rebalanceTimer)
	}
	timers = slices.DeleteFunc(timers, func(t *timer) bool { return !t.running() })
	for _, t := range timers {
		g.c.timers.stop(t)
	}
	return timers
}

// Pause is called when a partition's leader is frozen. Its groups keep all
// their state, and their time stands still until Resume or Unload.
func (c *Coordinator) Pause(now wire.Now, partition int32) {
	c.now = now
	s := c.shard(partition)
	s.unloaded, s.pausedAt = true, now.Time
	for _, g := range sortedGroups(s.groups) {
		s.paused = append(s.paused, g.stopTimers()...)
	}
}

// Resume ends a Pause.
func (c *Coordinator) Resume(now wire.Now, partition int32) {
	c.now = now
	s := c.shard(partition)
	for _, t := range s.paused {
		c.timers.set(t, t.at.Add(now.Sub(s.pausedAt)), t.fire)
	}
	s.unloaded, s.paused = false, nil
	for _, g := range sortedGroups(s.groups) {
		g.dropOffsetsOfDeletedTopics()
	}
}

// Load is called when an unloaded partition has a leader again, with that leader's log. Offsets are rebuilt
// from the log, and with LogMetadata so are the groups. Without it, members carry on with new sessions.
func (c *Coordinator) Load(now wire.Now, partition int32, log iter.Seq[Batch], highWatermark int64) {
	c.now = now
	s := c.shard(partition)
	s.replayed = newReplayed()
	committers := committers{}
	for batch := range log {
		c.replay(s, batch, highWatermark)
		committers.replay(batch)
	}
	s.unloaded = false
	if c.options.LogMetadata {
		c.restoreGroups(s, committers)
		return
	}
	for _, id := range slices.Sorted(maps.Keys(s.offsets)) {
		c.createSimpleGroup(s, id)
	}
	for _, g := range sortedGroups(s.groups) {
		g.restartTimers()
	}
}

// replay returns the groups whose offsets a batch touched.
func (c *Coordinator) replay(s *shard, batch Batch, highWatermark int64) []string {
	if c.options.LogMetadata {
		s.replayMetadata(batch, highWatermark)
	}
	return s.replayOffsets(batch, highWatermark)
}

func (g *group) restartTimers() {
	for _, m := range g.members {
		g.renewSession(m)
		if g.kind == typeConsumer && m.awaited != awaitNothing {
			g.startRebalanceTimeout(m, m.awaited)
		} else if g.phase == statePreparingRebalance {
			g.await(m, awaitRejoin)
		} else if g.phase == stateCompletingRebalance {
			g.await(m, awaitSync)
		}
	}
	if g.phase == statePreparingRebalance {
		g.setJoinDeadline(g.longestRebalanceTimeout())
		g.completeJoinIfAllJoined()
	} else if g.kind == typeClassic && slices.ContainsFunc(g.members, isUnsynced) {
		g.setSyncDeadline()
	}
	g.dropOffsetsOfDeletedTopics()
	g.scheduleExpiryCheck()
}

// Apply takes in a batch that has just been appended, whoever made it.
func (c *Coordinator) Apply(now wire.Now, partition int32, batch Batch, highWatermark int64) {
	c.now = now
	s := c.shard(partition)
	s.forgetBelow(highWatermark)
	for _, id := range c.replay(s, batch, highWatermark) {
		if g := c.offsetsHolder(id); g != nil {
			g.scheduleExpiryCheck()
		} else {
			c.createSimpleGroup(s, id)
		}
	}
	// A tombstone of the other protocol's record belongs to a migration, and the group stays.
	for _, record := range batch.Records {
		if record.Value != nil {
			continue
		}
		id, key, ok := decodeMetadataKey(record.Key)
		if g := c.groups[id]; ok && g != nil && key.recordType == g.tombstoneType() && g.state() == stateEmpty {
			g.delete()
		}
	}
}

// createSimpleGroup makes a group for offsets that have none.
func (c *Coordinator) createSimpleGroup(s *shard, id string) {
	if c.groups[id] == nil && s.offsets[id] != nil && !c.heldByOtherKind(id) {
		c.createGroup(id)
	}
}
