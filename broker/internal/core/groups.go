package core

import (
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/timers"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// groupState is the group coordinator and what ties it to the cluster.
type groupState struct {
	*group.Coordinator
	timer timers.Timer
	// cursors say how far the coordinator has read each partition of __consumer_offsets.
	cursors map[int32]*offsetsCursor
	// changed is closed at the next change that someone waiting for a group may care about.
	changed chan struct{}
}

func (c *Core) startGroups() {
	c.groups.Coordinator = group.New(c.now, groupCluster{c}, group.Options{Seed: c.rand.Uint64(), SlowRegex: !c.settings.Broker().Quick})
	c.groups.cursors = map[int32]*offsetsCursor{}
	c.groups.timer.Fire = func() {
		c.groups.Tick(c.now)
		c.flushGroups()
	}
	for _, t := range c.cluster.Topics() {
		c.groups.SetTopic(t.Name, t.ID, int32(len(t.Partitions)))
	}
}

// groupCluster answers the coordinator's questions.
type groupCluster struct{ c *Core }

func (g groupCluster) Settings() *config.Broker { return g.c.settings.Broker() }

func (g groupCluster) GroupSettings(id string) *config.Group { return g.c.settings.Group(id) }

// OffsetsPartition is asked only about groups that a broker coordinates, so the topic exists.
func (g groupCluster) OffsetsPartition(id string) int32 {
	return g.c.coordinatorPartition(offsetsTopic, id).Index
}

func (g groupCluster) Healthy(id int64, groupID string, session time.Duration) bool {
	for _, b := range g.c.brokers {
		if conn := b.conns[id]; conn != nil {
			return b.State == replication.Running && !g.c.heartbeatsHeld(conn, groupID, session)
		}
	}
	return false
}

// flushGroups follows every call that may have changed the coordinator, and reports whether anything happened.
func (c *Core) flushGroups() (happened bool) {
	for {
		events, writes := c.groups.Drain()
		if len(events)+len(writes) == 0 {
			break
		}
		happened = true
		for _, e := range events {
			c.groupEvent(e)
		}
		for _, w := range writes {
			c.appendOwnOffsets(w)
		}
	}
	deadline, _ := c.groups.NextDeadline()
	c.timers.Set(&c.groups.timer, deadline)
	c.wakeGroupWatchers()
	return happened
}

func (c *Core) wakeGroupWatchers() {
	if c.groups.changed != nil {
		close(c.groups.changed)
		c.groups.changed = nil
	}
}

// groupsTopicChanged keeps the coordinator's topics current.
func (c *Core) groupsTopicChanged(t *replication.Topic, deleted bool) {
	switch {
	case !deleted:
		c.groups.SetTopic(t.Name, t.ID, int32(len(t.Partitions)))
	case t.Name != offsetsTopic:
		c.groups.DeleteTopic(c.now, t.Name)
	default: // the groups go with the topic that held them
		for _, p := range t.Partitions {
			c.groups.Unload(c.now, p.Index)
		}
		c.flushGroups()
		c.startGroups()
	}
	c.later(func() { c.flushGroups() }) // after the request's other topics
}

func (c *Core) groupsPartitionChanged(p *replication.Partition) {
	if p.Topic.Name == offsetsTopic && c.groups.cursors[p.Index] != nil && !p.Deleted {
		c.followOffsets(p)
		c.flushGroups()
	}
	c.wakeGroupWatchers()
}

// jumpGroups tells the coordinator that the clock is about to jump to end, and returns the call that follows the jump.
func (c *Core) jumpGroups(end time.Time) (done func()) {
	c.groups.BeginJump(c.now, end)
	c.flushGroups()
	return c.groups.EndJump
}

func (c *Core) authorizeGroup(call *Call, op kmsg.ACLOperation, id string) *wire.Error {
	return c.authorize(call, op, kmsg.ACLResourceTypeGroup, id)
}

// coordinatingGroup returns the group's partition if the called broker leads it, with the coordinator up to date.
func (c *Core) coordinatingGroup(call *Call, id string) (*replication.Partition, *wire.Error) {
	p, err := c.coordinating(call, offsetsTopic, id)
	if err == nil {
		c.followOffsets(p)
	}
	return p, err
}

func groupClient(call *Call) group.Client {
	return group.Client{ID: call.header.ClientID, Host: call.conn.client.Host, Conn: call.conn.id}
}

// checkGroupRequest makes the checks that precede a request to the coordinator of a group, whose id may be empty.
func (c *Core) checkGroupRequest(call *Call, op kmsg.ACLOperation, id string) (*replication.Partition, *wire.Error) {
	if err := c.authorizeGroup(call, op, id); err != nil {
		return nil, err
	}
	return c.coordinatingGroup(call, id)
}

// checkNonEmptyGroupRequest is checkGroupRequest for the requests in which Kafka refuses an empty id.
func (c *Core) checkNonEmptyGroupRequest(call *Call, op kmsg.ACLOperation, id string) (*replication.Partition, *wire.Error) {
	if err := c.authorizeGroup(call, op, id); err != nil {
		return nil, err
	}
	if id == "" {
		return nil, wire.Err(kerr.InvalidGroupID)
	}
	return c.coordinatingGroup(call, id)
}
