package group

import (
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/wire"
)

// limits are kafsim's own. Kafka's settings can only lower those on a group's size.
type limits struct {
	groups       int // in the cluster
	members      int // in the cluster, pending ids included
	groupMembers int
	groupPending int
	offsets      footprint // in the cluster
}

var defaultLimits = limits{
	groups: 100_000, members: 100_000, groupMembers: 10_000, groupPending: 10_000,
	offsets: footprint{count: 1_000_000, bytes: 256 << 20},
}

// refuse also makes an event of the reason, for which most replies have no room.
func (c *Coordinator) refuse(group string, kind *kerr.Error, format string, args ...any) *wire.Error {
	err := wire.Errorf(kind, format, args...)
	c.events = append(c.events, Event{Kind: LimitReached, At: c.now.Time, Group: group, Cause: "limit", Reason: *err.Message()})
	return err
}

func (c *Coordinator) roomForGroup(id string) *wire.Error {
	if len(c.groups) >= c.limits.groups {
		return c.refuse(id, kerr.PolicyViolation, "kafsim holds at most %d groups", c.limits.groups)
	}
	return nil
}

// roomForMember asks whether a group of that size may have one more.
func (c *Coordinator) roomForMember(group string, size int) *wire.Error {
	if size >= c.limits.groupMembers || c.members >= c.limits.members {
		return c.refuse(group, kerr.GroupMaxSizeReached, "kafsim holds at most %d members in a group and %d in all",
			c.limits.groupMembers, c.limits.members)
	}
	return nil
}

func (g *group) roomForPending() *wire.Error {
	if most := g.c.limits.groupPending; len(g.pending) >= most {
		return g.c.refuse(g.id, kerr.GroupMaxSizeReached, "kafsim holds at most %d member ids that a group has given out and not seen used", most)
	}
	return g.c.roomForMember(g.id, len(g.members))
}

// footprint measures offsets, committed or pending: their number, and the bytes of their names and metadata.
type footprint struct{ count, bytes int }

func footprintOf(group string, tp TopicPartition, metadata string) footprint {
	return footprint{1, len(group) + len(tp.Topic) + len(metadata)}
}

func (f *footprint) add(other footprint, times int) {
	f.count += times * other.count
	f.bytes += times * other.bytes
}

// roomForOffsets never refuses a commit that only moves offsets, so that running consumers carry on.
func (g *group) roomForOffsets(commit *Commit) *wire.Error {
	var total footprint
	for _, o := range commit.Offsets {
		switch current := g.shard.offsets[g.id].get(o.TopicPartition); {
		case o.Err != nil:
		case current == nil || commit.Transactional:
			total.add(footprintOf(g.id, o.TopicPartition, o.Metadata), 1)
		default:
			total.bytes += max(len(o.Metadata)-len(current.metadata), 0)
		}
	}
	if total == (footprint{}) {
		return nil
	}
	for _, s := range g.c.shards {
		total.add(s.footprint, 1)
	}
	if most := g.c.limits.offsets; total.count > most.count || total.bytes > most.bytes {
		return g.c.refuse(g.id, kerr.PolicyViolation, "kafsim holds at most %d offsets, with %d bytes of names and metadata", most.count, most.bytes)
	}
	return nil
}
