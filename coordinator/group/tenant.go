package group

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/wire"
)

// Tenant is a group of another kind whose offsets this coordinator keeps, as it does a streams group's. The rules
// for commits and expiry are those of a KIP-848 group. A tenant is deleted once it is empty and its offsets have expired.
type Tenant interface {
	Type() Type
	Empty() bool
	MemberEpoch(memberID string) (epoch int32, found bool)
	// Owner returns a partition's owner, if any, and the member epoch at which it got the partition.
	Owner(TopicPartition) (owner Identity, since int32)
	// Reads reports whether the members read a topic, whose offsets then neither expire nor can be deleted.
	Reads(topic string) bool
	// Committed is told of each commit that is accepted.
	Committed(now wire.Now, memberID string)
	// Tombstones returns the records that delete the tenant.
	Tombstones() []Record
}

// Vacate returns the records that free an id for a new group of another kind. An empty classic group makes way, and its offsets stay.
func (c *Coordinator) Vacate(id string) ([]Record, *wire.Error) {
	g := c.groups[id]
	switch {
	case g == nil:
		return nil, c.checkNewGroup(id)
	case g.kind == typeClassic && g.phase == stateEmpty:
		return g.tombstones(), nil
	}
	return nil, wire.Errorf(kerr.GroupIDNotFound, "group %q is a %s group, and only an empty classic group can change its type", id, g.kind)
}

// SetTenant must be called whenever a tenant has been made, loaded or changed, and with nil when it has gone.
func (c *Coordinator) SetTenant(now wire.Now, id string, tenant Tenant) {
	c.now = now
	g := c.tenants[id]
	if tenant == nil {
		if g != nil {
			g.forget()
			c.createSimpleGroup(g.shard, id)
		}
		return
	}
	if own := c.groups[id]; own != nil {
		if own.state() != stateEmpty {
			return // only in a damaged log
		}
		own.forget() // a load made it for the offsets
	}
	if g == nil {
		g = c.newGroup(id)
		g.kind, c.tenants[id] = tenant.Type(), g
	}
	g.tenant, g.shard.groups[id] = tenant, g
	if !g.expiryCheck.running() && !g.shard.unloaded {
		g.dropOffsetsOfDeletedTopics()
	}
	g.scheduleExpiryCheck()
}

// offsetsHolder returns the group or the tenant with this id, or nil.
func (c *Coordinator) offsetsHolder(id string) *group {
	if g := c.groups[id]; g != nil {
		return g
	}
	return c.tenants[id]
}

// checkTenantCommit accepts an older epoch for partitions that the member has owned ever since (StreamsGroup.validateOffsetCommit).
func (g *group) checkTenantCommit(commit *Commit) *wire.Error {
	if commit.Epoch < 0 && g.tenant.Empty() || commit.Transactional && commit.anonymous() && commit.Epoch == -1 {
		return nil
	}
	stale := wire.Err(kerr.StaleMemberEpoch)
	if commit.Transactional {
		stale = wire.Err(kerr.IllegalGeneration)
	}
	switch epoch, found := g.tenant.MemberEpoch(commit.MemberID); {
	case !found:
		return wire.Err(kerr.UnknownMemberID)
	case !commit.Transactional && commit.Version < 9:
		return wire.Err(kerr.UnsupportedVersion)
	case commit.Epoch == epoch:
		return nil
	case commit.Epoch > epoch:
		return stale
	}
	for _, o := range commit.Offsets {
		if owner, since := g.tenant.Owner(o.TopicPartition); o.Err == nil && (owner.MemberID != commit.MemberID || since > commit.Epoch) {
			return stale
		}
	}
	return nil
}

// checkTenantFetcher is checkFetcher for a tenant.
func (g *group) checkTenantFetcher(req kmsg.OffsetFetchRequestGroup) *wire.Error {
	switch epoch, found := g.tenant.MemberEpoch(text(req.MemberID)); {
	case req.MemberID == nil:
		return g.checkFetcher(req)
	case !found:
		return wire.Err(kerr.UnknownMemberID)
	case epoch != req.MemberEpoch:
		return wire.Err(kerr.StaleMemberEpoch)
	}
	return nil
}
