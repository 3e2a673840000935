package core

import (
	"time"
	"unicode/utf16"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/sharegroup"
	"github.com/kafsim/kafsim/broker/internal/sharesession"
	"github.com/kafsim/kafsim/broker/internal/sharestate"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// Share groups (KIP-932) have three parts, on any three brokers. The group's coordinator assigns partitions
// (share_groups.go). A partition's leader hands out its records and takes the acknowledgements
// (share_partitions.go). The share coordinator stores those in __share_group_state (share_state.go).

type shareState struct {
	groups *sharegroup.Coordinator
	state  *sharestate.Coordinator
	log    *stateTopic
	// refusedAt is when __share_group_state last could not be created.
	refusedAt time.Time
	// brokers holds what each broker's process keeps, which is lost with it.
	brokers map[int32]*shareBroker
	// led holds the share partitions that leaders have loaded, oldest first.
	led map[*replication.Partition][]*sharePartition
}

type shareBroker struct {
	id         int32
	sessions   sharesession.Cache
	partitions map[string]map[sharesession.PartitionID]*sharePartition // by group
}

func (c *Core) startShares() {
	c.shares.brokers, c.shares.led = map[int32]*shareBroker{}, map[*replication.Partition][]*sharePartition{}
	c.startShareCoordinator()
}

func (c *Core) shareBroker(id int32) *shareBroker {
	if c.shares.brokers[id] == nil {
		c.shares.brokers[id] = &shareBroker{id: id, partitions: map[string]map[sharesession.PartitionID]*sharePartition{}}
	}
	return c.shares.brokers[id]
}

// forgetShares drops a broker's sessions and share partitions, and stores nothing.
func (c *Core) forgetShares(broker int32) {
	if b := c.shares.brokers[broker]; b != nil {
		for group := range b.partitions {
			c.unloadSharePartitions(b, group)
		}
		delete(c.shares.brokers, broker)
	}
}

// sharesFeatureChanged follows a change of share.version (SharePartitionManager.onShareVersionToggle).
func (c *Core) sharesFeatureChanged() {
	if c.featureLevel(shareFeature) == 0 {
		for _, b := range c.brokers {
			c.forgetShares(b.ID)
		}
	}
}

func (c *Core) sharesTopicChanged(t *replication.Topic, deleted bool) {
	c.shares.groups.TopicChanged(deleted)
	switch {
	case !deleted:
	case t.Name == shareStateTopic:
		for _, p := range t.Partitions {
			c.shares.log.Changed(p)
		}
		c.startShareCoordinator()
	default:
		c.shares.state.TopicDeleted()
		c.later(func() { c.flush(c.shares.log) })
	}
}

// sharesDisconnected ends the session that a closed connection opened. With the last of a
// group's sessions go its share partitions, to be read again when they are next fetched (ShareSessionCache).
func (c *Core) sharesDisconnected(conn *Conn) {
	b := c.shares.brokers[conn.broker]
	if b == nil {
		return
	}
	if s := b.sessions.Disconnect(conn.id); s != nil {
		c.later(func() {
			c.closeShareSession(b, s)
			if !b.sessions.HasGroup(s.Group) {
				c.unloadSharePartitions(b, s.Group)
			}
		})
	}
}

// sharesStopping ends a broker's sessions before its leaders move. Kafka ends them after, but a broker
// that is shutting down keeps its share partitions, and so still stores the releases (ReplicaManager.applyLocalFollowersDelta).
func (c *Core) sharesStopping(broker int32) {
	b := c.shares.brokers[broker]
	if b == nil {
		return
	}
	// The connections close together, so no release waits for another to be stored.
	var stores []func()
	for _, conn := range b.sessions.Connections() {
		stores = append(stores, c.abandonShareSession(b, b.sessions.Disconnect(conn))...)
	}
	for _, store := range stores {
		store()
	}
	for group := range b.partitions {
		c.unloadSharePartitions(b, group) // or a waiting fetch would take what was released
	}
	c.settle()
}

// closeShareSession releases what the member holds in the session's partitions.
func (c *Core) closeShareSession(b *shareBroker, s *sharesession.Session) {
	for _, store := range c.abandonShareSession(b, s) {
		store()
	}
}

// abandonShareSession begins the releases, and returns a function that stores each.
func (c *Core) abandonShareSession(b *shareBroker, s *sharesession.Session) (stores []func()) {
	if !b.sessions.Close(s) {
		return nil
	}
	for _, p := range s.Partitions {
		if sp := b.partitions[s.Group][p.PartitionID]; sp != nil && sp.Partition != nil {
			w := sp.Abandon(s.MemberID, c.settings.Group(s.Group))
			stores = append(stores, func() { c.storeShareWrite(sp, w, func(*wire.Error) {}) })
		}
	}
	return stores
}

func (c *Core) shareBytes(between func()) int64 {
	bytes := c.shares.state.Bytes()
	for _, b := range c.shares.brokers {
		bytes += b.sessions.Bytes()
	}
	for _, loaded := range c.shares.led {
		for _, sp := range loaded {
			if sp.Partition != nil {
				bytes += sp.Bytes()
			}
		}
		between()
	}
	return bytes
}

func (c *Core) checkShareProtocol() *wire.Error {
	if c.featureLevel(shareFeature) == 0 {
		return wire.Errorf(kerr.UnsupportedVersion, "share groups are off: share.version is 0")
	}
	return nil
}

// checkShareMember makes the checks that open a member's every request (KafkaApis.isMemberIdValid).
func (c *Core) checkShareMember(call *Call, group, memberID *string) *wire.Error {
	const longest = 36
	if err := c.checkShareProtocol(); err != nil {
		return err
	}
	if group == nil {
		return wire.Errorf(kerr.InvalidRequest, "the group id cannot be null")
	}
	if err := c.authorizeGroup(call, kmsg.ACLOperationRead, *group); err != nil {
		return err
	}
	if memberID == nil || *memberID == "" || len(*memberID) > longest && len(utf16.Encode([]rune(*memberID))) > longest {
		return wire.Errorf(kerr.InvalidRequest, "a member id has 1 to %d characters", longest)
	}
	return nil
}

// shareCluster answers the questions of both coordinators.
type shareCluster struct{ groupCluster }

func (s shareCluster) Topic(name string) (sharegroup.Topic, bool) {
	return shareTopic(s.c.cluster.Topic(name))
}

func (s shareCluster) TopicByID(id [16]byte) (sharegroup.Topic, bool) {
	return shareTopic(s.c.cluster.TopicByID(id))
}

func (s shareCluster) HasGroup(id string) bool { return s.c.groupKindOf(id).Has(id) }

func (s shareCluster) HasPartition(id [16]byte, partition int32) bool {
	return s.c.cluster.TopicByID(id).Partition(partition) != nil
}

func shareTopic(t *replication.Topic) (sharegroup.Topic, bool) {
	if t == nil {
		return sharegroup.Topic{}, false
	}
	return sharegroup.Topic{ID: t.ID, Name: t.Name, Partitions: int32(len(t.Partitions))}, true
}
