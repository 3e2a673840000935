package streams

import (
	"bytes"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/kafsim/kafsim/broker/internal/timers"
	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/wire"
)

// shard is the groups of one partition of __consumer_offsets.
type shard struct {
	partition int32
	groups    map[string]*streamsGroup
	// unavailable is set from Unload to Load, and from Pause to Resume.
	unavailable bool
	paused      []pausedTimer
	// unreplicated holds the groups that have records above the high watermark.
	unreplicated []*streamsGroup
}

type pausedTimer struct {
	timer *timers.Timer
	left  time.Duration
}

// replacedRecord is what a record above the high watermark replaced.
type replacedRecord struct {
	batch  int64
	key    key
	before storedRecord
}

func (c *Coordinator) shard(partition int32) *shard {
	if c.shards[partition] == nil {
		c.shards[partition] = &shard{partition: partition, groups: map[string]*streamsGroup{}}
	}
	return c.shards[partition]
}

// Load replaces a partition's groups with what its leader's log holds, and gives every member a new session.
func (c *Coordinator) Load(now wire.Now, partition int32, log iter.Seq[group.Batch], highWatermark int64) {
	c.now = now
	s := c.shard(partition)
	s.unavailable, s.unreplicated = false, nil
	for _, id := range sortedKeys(s.groups) {
		g := s.groups[id]
		g.state, g.volatile, g.replaced = newState(), volatile{}, nil
		g.touch(sortedKeys(g.sessions)...)
	}
	for batch := range log {
		c.Apply(now, partition, batch, highWatermark)
	}
}

// Apply takes in a batch that has been appended, whoever made it. It passes over the records of other kinds of group.
func (c *Coordinator) Apply(now wire.Now, partition int32, batch group.Batch, highWatermark int64) {
	c.now = now
	for _, record := range batch.Records {
		id, k, ok := decodeKey(record.Key)
		g := c.groups[id]
		if !ok || g == nil && record.Value == nil || c.cluster.OffsetsPartition(id) != partition {
			continue
		}
		if g == nil {
			g = c.newGroup(id)
			c.groups[id], g.shard.groups[id] = g, g
		}
		if batch.Offset >= highWatermark {
			if len(g.replaced) == 0 {
				g.shard.unreplicated = append(g.shard.unreplicated, g)
			}
			g.replaced = append(g.replaced, replacedRecord{batch.Offset, k, g.stored[k]})
		}
		g.apply(k, storedRecord{bytes.Clone(record.Value), batch.Skew})
		if len(g.members) == 0 {
			g.shutdownBy = ""
		}
		if k.recordType == memberRecord || k.recordType == assignmentRecord {
			g.touch(k.memberID)
		} else {
			g.touch()
		}
	}
}

// Replicated tells the coordinator a partition's high watermark.
func (c *Coordinator) Replicated(partition int32, highWatermark int64) {
	s := c.shard(partition)
	s.unreplicated = slices.DeleteFunc(s.unreplicated, func(g *streamsGroup) bool {
		for len(g.replaced) > 0 && g.replaced[0].batch < highWatermark {
			g.replaced = g.replaced[1:]
		}
		if len(g.replaced) == 0 {
			g.replaced = nil
		}
		return g.replaced == nil
	})
}

// replicated returns a group as Kafka's read operations see it: as of the high watermark. It is nil if the group did not exist then.
func (c *Coordinator) replicated(id string) *state {
	g := c.find(id)
	if g == nil {
		return nil
	}
	if len(g.replaced) == 0 {
		return g.state
	}
	stored := maps.Clone(g.stored)
	for _, r := range slices.Backward(g.replaced) {
		setOrDelete(stored, r.key, r.before, r.before.value != nil)
	}
	if len(stored) == 0 {
		return nil
	}
	s := newState()
	for k, record := range stored {
		s.apply(k, record)
	}
	return s
}

// Unload is called when a partition loses its leader. No member times out until Load, and View shows the groups as they were.
func (c *Coordinator) Unload(now wire.Now, partition int32) {
	c.Pause(now, partition)
	c.shard(partition).paused = nil
}

// Pause is called when a partition's leader is frozen. The time of its groups stands still until Resume or Unload.
func (c *Coordinator) Pause(now wire.Now, partition int32) {
	c.now = now
	s := c.shard(partition)
	s.unavailable = true
	pause := func(t *timers.Timer) {
		if running(t) {
			s.paused = append(s.paused, pausedTimer{t, t.At().Sub(now.Time)})
			c.timers.Stop(t)
		}
	}
	for _, id := range sortedKeys(s.groups) {
		g := s.groups[id]
		pause(&g.initialDelay)
		for _, memberID := range sortedKeys(g.sessions) {
			pause(&g.sessions[memberID].timeout)
			pause(&g.sessions[memberID].revocation)
		}
	}
}

// Resume ends a Pause.
func (c *Coordinator) Resume(now wire.Now, partition int32) {
	c.now = now
	s := c.shard(partition)
	for _, p := range s.paused {
		c.timers.Set(p.timer, now.Add(p.left))
	}
	s.unavailable, s.paused = false, nil
}
