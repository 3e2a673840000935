package httpapi

import (
	"cmp"
	"context"
	"time"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

// GroupList is the answer of GET /v1/groups.
type GroupList struct {
	Groups []broker.Group `json:"groups"`
}

// DefaultWaitTimeout is how long a GroupWait with no Timeout lasts.
const DefaultWaitTimeout = config.Duration(30 * time.Second)

// GroupWait is the body of POST /v1/groups/{id}/wait.
type GroupWait struct {
	broker.WaitOptions
	Timeout config.Duration `json:"timeout,omitempty"`
}

// Eviction is the body of POST /v1/groups/{id}/evict.
type Eviction struct {
	// Member is a member id, an instance id, or a client id that only one member has.
	Member string `json:"member"`
}

// GroupReset is the answer of POST /v1/groups/{id}/reset.
type GroupReset struct {
	Partitions []broker.OffsetReset `json:"partitions"`
}

type groupID struct {
	ID string `path:"id" json:"-"`
}

func groupRoutes(c *broker.Cluster) []route {
	type wait struct {
		groupID
		GroupWait
	}
	type evict struct {
		groupID
		Eviction
	}
	type reset struct {
		groupID
		broker.ResetOptions
	}
	return []route{
		control("Groups", "GET /v1/groups", "List the groups", func(context.Context, none) (GroupList, error) {
			return GroupList{c.Groups()}, nil
		}),
		control("Group", "GET /v1/groups/{id}", "Describe a group", func(_ context.Context, in groupID) (broker.Group, error) {
			return c.Group(in.ID)
		}),
		control("WaitGroup", "POST /v1/groups/{id}/wait", "Wait until a group is stable", func(ctx context.Context, in wait) (broker.Group, error) {
			ctx, cancel := context.WithTimeout(ctx, time.Duration(cmp.Or(in.Timeout, DefaultWaitTimeout)))
			defer cancel()
			exchangeOf(ctx).endTurn()
			return c.WaitGroup(ctx, in.ID, in.WaitOptions)
		}),
		control("ResetGroup", "POST /v1/groups/{id}/reset", "Move the offsets of a group with no members", func(_ context.Context, in reset) (GroupReset, error) {
			resets, err := c.ResetGroup(in.ID, in.ResetOptions)
			return GroupReset{resets}, err
		}),
		control("DeleteGroup", "DELETE /v1/groups/{id}", "Delete a group with no members", func(_ context.Context, in groupID) (none, error) {
			return none{}, c.DeleteGroup(in.ID)
		}),
		control("EvictMember", "POST /v1/groups/{id}/evict", "Time a member out now", func(_ context.Context, in evict) (broker.Group, error) {
			if err := c.EvictMember(in.ID, in.Member); err != nil {
				return broker.Group{}, err
			}
			return c.Group(in.ID)
		}),
	}
}
