package core

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/wire"
)

// groupKind is a coordinator whose groups live in __consumer_offsets. The kinds share one space
// of group ids, and FindCoordinator, ListGroups and DeleteGroups serve them all. Each is shown every
// record of the topic, and skips the types that are not its own.
type groupKind interface {
	coordinator
	Has(id string) bool
	// List returns the groups that pass a request's filters, in the partitions that a broker leads.
	List(req *kmsg.ListGroupsRequest, leads func(partition int32) bool) []kmsg.ListGroupsResponseGroup
	// DeleteGroup returns the tombstones that delete a group.
	DeleteGroup(id string) ([]group.Record, *wire.Error)

	// The rest serves the Go API, faults, the memory limit and clock jumps, as group.Coordinator's methods of these names do.

	IDs() []string
	View(id string, highWatermark int64) (group.View, bool)
	Seats(id string) []group.Seat
	// Evict ends a member's session now. The group and the member exist.
	Evict(now wire.Now, id, memberID string) *wire.Error
	Bytes(between func()) int64
	BeginJump(now wire.Now, end time.Time)
	EndJump()
}

func (c *Core) addGroupKind(kind groupKind) {
	c.groups.kinds = append(c.groups.kinds, kind)
	c.runCoordinator(c.groups.log, kind)
}

// groupKindOf returns the kind that has a group. For a missing group it is
// the first, consumerGroups, which gives Kafka's answers about those.
func (c *Core) groupKindOf(id string) groupKind {
	i := slices.IndexFunc(c.groups.kinds, func(kind groupKind) bool { return kind.Has(id) })
	return c.groups.kinds[max(i, 0)]
}

// Holds reports whether a kind other than consumerGroups has a group.
func (g groupCluster) Holds(id string) bool {
	return slices.ContainsFunc(g.c.groups.kinds[1:], func(kind groupKind) bool { return kind.Has(id) })
}

func (c *Core) groupBytes(between func()) (bytes int64) {
	for _, kind := range c.groups.kinds {
		bytes += kind.Bytes(between)
	}
	return bytes
}
