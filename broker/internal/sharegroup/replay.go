package sharegroup

import (
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"

	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/wire"
)

// Load replaces a shard's groups with what its log holds. Their members begin new sessions.
func (c *Coordinator) Load(now wire.Now, index int32, l *log.Log) {
	before := map[string]*shareGroup{}
	for _, g := range c.groupsIn(index) {
		before[g.id] = g
		delete(c.groups, g.id)
	}
	c.shards[index] = &shard{unreplicated: map[string]*replicated{}}
	for b := range l.Batches(l.StartOffset(), l.EndOffset()) {
		c.replayBatch(now, index, b, l.HighWatermark())
	}
	for _, g := range c.groupsIn(index) {
		if c.cluster.Settings().Quick {
			g.initializingSince = time.Time{} // nothing is initializing them now, so the next heartbeat may
		}
		c.carryOver(before[g.id], g)
	}
	c.Resume(now, index)
}

// carryOver keeps what kafsim has observed of a group, which is not in its records.
func (c *Coordinator) carryOver(old, g *shareGroup) {
	if old == nil {
		return
	}
	g.rebalance = old.rebalance
	for id, m := range g.members {
		if was := old.members[id]; was != nil {
			m.conn = was.conn
		}
	}
}

// Follow reads a loaded shard's log from an offset on.
func (c *Coordinator) Follow(now wire.Now, index int32, l *log.Log, from int64) {
	for b := range l.Batches(from, l.EndOffset()) {
		if change := c.replayBatch(now, index, b, l.HighWatermark()); change != nil {
			c.announce(now, change)
		}
	}
	maps.DeleteFunc(c.shards[index].unreplicated, func(_ string, r *replicated) bool { return r.until < l.HighWatermark() })
}

// Pause stops a shard's sessions until Resume or Load. The views go on showing its groups.
func (c *Coordinator) Pause(index int32) {
	c.shards[index].active = false
	for _, g := range c.groupsIn(index) {
		for _, m := range g.members {
			c.sessions.Stop(&m.session)
		}
	}
}

// Resume gives each member of a shard a whole session.
func (c *Coordinator) Resume(now wire.Now, index int32) {
	c.shards[index].active = true
	for _, g := range c.groupsIn(index) {
		c.unswept = append(c.unswept, g.id)
		for _, m := range g.sortedMembers() {
			c.renewSession(now, m)
		}
	}
}

func (c *Coordinator) groupsIn(index int32) (groups []*shareGroup) {
	for _, g := range c.groups {
		if g.shard == index {
			groups = append(groups, g)
		}
	}
	slices.SortFunc(groups, compareGroups)
	return groups
}

// replayBatch returns what a batch changed, or nil if it is not a share group's. A batch is about one group.
func (c *Coordinator) replayBatch(now wire.Now, index int32, b *log.Batch, highWatermark int64) (changed *change) {
	if b.Header().Transactional {
		return nil
	}
	for r := range b.Records() {
		key, ok := decodeKey(r.Key)
		if !ok {
			break
		}
		g := c.groups[key.group]
		if b.LastOffset() >= highWatermark {
			c.shards[index].noteUnreplicated(key.group, g, b.LastOffset())
		}
		if g == nil && r.Value == nil {
			continue
		}
		if g == nil {
			g = newGroup(key.group, index)
			c.groups[g.id] = g
		}
		if changed == nil || changed.group != g {
			changed = &change{group: g, epoch: g.epoch, targets: map[*member]Set{}}
		}
		g.settledAt = 0
		if r.Value == nil {
			c.replayTombstone(changed, key)
		} else {
			c.replayValue(now, changed, key, &kbin.Reader{Src: r.Value}, b.Skew())
		}
	}
	return changed
}

func (s *shard) noteUnreplicated(id string, g *shareGroup, offset int64) {
	if s.unreplicated[id] == nil {
		s.unreplicated[id] = &replicated{group: g.clone()}
	}
	s.unreplicated[id].until = offset
}

func (c *Coordinator) replayValue(now wire.Now, changed *change, key recordKey, r *kbin.Reader, skew time.Duration) {
	g := changed.group
	m := g.members[key.member]
	if m == nil && key.namesMember() { // after compaction, any of its records may come first
		m = &member{group: g, id: key.member, previousEpoch: -1}
		m.session.Fire = func() { c.expired = m }
		g.members[m.id], changed.joined = m, m
	}
	r.Int16()
	switch key.recordType {
	case memberRecord:
		m.readMetadata(r)
	case epochRecord:
		g.epoch, g.metadataHash = r.Int32(), r.Int64()
	case targetEpochRecord:
		epoch, wall := readTargetEpoch(r)
		g.targetEpoch, g.targetAt = epoch, time.UnixMilli(wall).Add(skew)
	case targetRecord:
		changed.targets[m], m.target = m.target, readSet(r, false)
	case assignmentRecord:
		m.readAssignment(r)
	case statePartitionRecord:
		g.readStatePartitions(r)
		g.initializingSince, g.listsPartitions = now.Time, true
	}
}

// replayTombstone passes over the tombstones that always come with that of a member's metadata or of a group's epoch.
func (c *Coordinator) replayTombstone(changed *change, key recordKey) {
	g := changed.group
	switch m := g.members[key.member]; {
	case key.recordType == memberRecord && m != nil:
		c.sessions.Stop(&m.session)
		delete(g.members, m.id)
		changed.left, changed.targets[m], m.target = m, m.target, nil
	case key.recordType == epochRecord:
		for _, m := range g.members {
			c.sessions.Stop(&m.session)
		}
		delete(c.groups, g.id)
		changed.deleted = true
	}
}
