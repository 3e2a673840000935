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
	offsets      offsetUsage // in the cluster
}

var defaultLimits = limits{
	groups: 100_000, members: 100_000, groupMembers: 10_000, groupPending: 10_000,
	offsets: offsetUsage{count: 1_000_000, bytes: 256 << 20},
}

// refuse also makes an event of the reason, for which most replies have no room.
func (c *Coordinator) refuse(group string, kind *kerr.Error, format string, args ...any) *wire.Error {
	err := wire.Errorf(kind, format, args...)
	c.events = append(c.events, Event{Kind: LimitReached, At: c.now.Time, Group: group, Cause: "limit", Reason: *err.Message()})
	return err
}

// checkNewGroup says why no group may be created with an id.
func (c *Coordinator) checkNewGroup(id string) *wire.Error {
	if c.heldByOtherKind(id) {
		return wire.Errorf(kerr.GroupIDNotFound, "group %q is neither a classic nor a consumer group", id)
	}
	return c.checkGroupLimit(id)
}

func (c *Coordinator) checkGroupLimit(id string) *wire.Error {
	if len(c.groups)+len(c.tenants) >= c.limits.groups {
		return c.refuse(id, kerr.PolicyViolation, "kafsim holds at most %d groups", c.limits.groups)
	}
	return nil
}

// checkMemberLimit asks whether a group of that size may have one more.
func (c *Coordinator) checkMemberLimit(group string, size int) *wire.Error {
	if size >= c.limits.groupMembers || c.members >= c.limits.members {
		return c.refuse(group, kerr.GroupMaxSizeReached, "kafsim holds at most %d members in a group and %d in all",
			c.limits.groupMembers, c.limits.members)
	}
	return nil
}

func (g *group) checkPendingLimit() *wire.Error {
	if most := g.c.limits.groupPending; len(g.pending) >= most {
		return g.c.refuse(g.id, kerr.GroupMaxSizeReached, "kafsim holds at most %d member ids that a group has given out and not seen used", most)
	}
	return g.c.checkMemberLimit(g.id, len(g.members))
}

// offsetUsage measures offsets, committed or pending: their number, and the bytes of their names and metadata.
type offsetUsage struct{ count, bytes int }

func usageOf(group string, tp TopicPartition, metadata string) offsetUsage {
	return offsetUsage{1, len(group) + len(tp.Topic) + len(metadata)}
}

func (f *offsetUsage) add(other offsetUsage, times int) {
	f.count += times * other.count
	f.bytes += times * other.bytes
}

// checkOffsetLimit never refuses a commit that only moves offsets, so that running consumers carry on.
func (g *group) checkOffsetLimit(commit *Commit) *wire.Error {
	var total offsetUsage
	for _, o := range commit.Offsets {
		switch current := g.shard.offsets[g.id].get(o.TopicPartition); {
		case o.Err != nil:
		case current == nil || commit.Transactional:
			total.add(usageOf(g.id, o.TopicPartition, o.Metadata), 1)
		default:
			total.bytes += max(len(o.Metadata)-len(current.metadata), 0)
		}
	}
	if total == (offsetUsage{}) {
		return nil
	}
	for _, s := range g.c.shards {
		total.add(s.offsetUsage, 1)
	}
	if most := g.c.limits.offsets; total.count > most.count || total.bytes > most.bytes {
		return g.c.refuse(g.id, kerr.PolicyViolation, "kafsim holds at most %d offsets, with %d bytes of names and metadata", most.count, most.bytes)
	}
	return nil
}
