package core

import (
	"fmt"
	"slices"

	"github.com/kafsim/kafsim/broker/internal/sharepartition"
	"github.com/kafsim/kafsim/broker/internal/sharestate"
	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/replication"
)

// View gives a share group's start offsets as its offsets. With share.auto.offset.reset=latest a group is not
// settled while a subscribed partition has none, since it would skip what is produced until then.
// The topics of a group with no members are those in which it has state but lacks a start offset.
func (g shareGroups) View(id string, _ int64) (group.View, bool) {
	v, found := g.Coordinator.View(id)
	subscribed, unstarted := map[string]bool{}, 0
	for _, name := range v.Topics {
		subscribed[name] = true
	}
	for _, initialized := range g.InitializedPartitions(id) {
		p := g.core.cluster.TopicByID(initialized.TopicID).Partition(initialized.Index)
		if p == nil {
			continue
		}
		if progress := g.core.ShareProgress(id, p); progress.StartOffset != sharestate.NoOffset {
			v.Offsets = append(v.Offsets, group.OffsetView{TopicPartition: group.TopicPartition{Topic: p.Topic.Name, Partition: p.Index}, Offset: progress.StartOffset})
		} else if subscribed[p.Topic.Name] {
			unstarted++
		} else if len(v.Members) == 0 {
			v.Topics = append(v.Topics, p.Topic.Name)
		}
	}
	slices.Sort(v.Topics)
	v.Topics = slices.Compact(v.Topics)
	if unstarted > 0 && len(v.Waiting) == 0 && g.core.settings.Group(id).ShareAutoOffsetReset == "latest" {
		v.Waiting = []string{fmt.Sprintf("the first fetch of %d partitions, which sets their start offsets", unstarted)}
	}
	return v, found
}

// ShareProgress returns a share group's progress in a partition: its leader's if that has it loaded, and else what is stored.
func (c *Core) ShareProgress(id string, p *replication.Partition) sharepartition.Progress {
	if sp := c.ledSharePartition(id, p); sp != nil {
		return sp.Progress()
	}
	stored, _ := c.storedShareState(sharestate.Key{Group: id, TopicID: p.Topic.ID, Partition: p.Index})
	if stored.StartOffset == sharestate.NoOffset {
		return sharepartition.Progress{StartOffset: sharestate.NoOffset}
	}
	return sharepartition.StoredProgress(stored)
}

// ShareLag returns how many records of a partition with a leader a share group has yet to complete. With no
// start offset it counts from where share.auto.offset.reset would start now, and for a duration from the log's start.
func (c *Core) ShareLag(id string, p *replication.Partition) int64 {
	l, progress := p.LeaderLog(), c.ShareProgress(id, p)
	switch {
	case progress.StartOffset == sharestate.NoOffset && c.settings.Group(id).ShareAutoOffsetReset == "latest":
		return 0
	case progress.StartOffset < l.StartOffset():
		return l.HighWatermark() - l.StartOffset()
	}
	return max(l.HighWatermark()-progress.StartOffset-progress.Complete, 0)
}
