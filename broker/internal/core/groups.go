package core

import (
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// groupState is the group coordinator and what ties it to the cluster.
type groupState struct {
	*group.Coordinator
	log     *stateTopic
	kinds   []groupKind
	streams streamsGroups
	// changed is closed at the next change that someone waiting for a group may care about.
	changed chan struct{}
}

func (c *Core) startGroups() {
	c.groups.Coordinator = group.New(c.now, groupCluster{c}, group.Options{
		SlowRegex: !c.settings.Broker().Quick, FirstRebalance: c.firstRebalance(), LogMetadata: true, Random: c.rand, OtherKinds: groupCluster{c},
		Pacer: c.jobs,
	})
	c.groups.log, c.groups.kinds = c.newStateTopic(), nil
	c.groups.log.Codec = c.settings.Broker().OffsetsTopicCompressionCodec
	c.groups.log.KeepsLoad = true // CoordinatorRuntime.scheduleLoadOperation; Kafka's transaction coordinator loads again
	c.addGroupKind(consumerGroups{c.groups.Coordinator, c})
	c.startStreamsGroups()
	for _, t := range c.cluster.Topics() {
		c.groups.SetTopic(t.Name, t.ID, int32(len(t.Partitions)))
	}
	c.startShareGroups()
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

func (c *Core) flushGroups() { c.flush(c.groups.log) }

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
			c.groups.log.Changed(p)
		}
		c.flushGroups()
		c.startGroups()
	}
	c.later(func() { c.flushGroups() }) // after the request's other topics
}

// jumpGroups tells the coordinators that the clock is about to jump to end, and returns the call that follows the jump.
func (c *Core) jumpGroups(end time.Time) (done func()) {
	kinds := c.groups.kinds
	for _, kind := range kinds {
		kind.BeginJump(c.now, end)
	}
	c.flushGroups()
	return func() {
		for _, kind := range kinds {
			kind.EndJump()
		}
	}
}

func (c *Core) authorizeGroup(call *Call, op kmsg.ACLOperation, id string) *wire.Error {
	return c.authorize(call, op, kmsg.ACLResourceTypeGroup, id)
}

func (c *Core) coordinatingGroup(call *Call, id string) (*replication.Partition, *wire.Error) {
	return c.coordinating(call, offsetsTopic, id)
}

// errOffsetsInZooKeeper answers version 0 of OffsetCommit and OffsetFetch, which Kafka 3.9 advertises but cannot serve without ZooKeeper.
func errOffsetsInZooKeeper() *wire.Error { return wire.Err(kerr.UnsupportedVersion) }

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
