package replication

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/wire"
)

// MaxPartitions bounds the partitions of all topics together.
const MaxPartitions = 500_000

// maxReplicas leaves three replicas of each partition room to move.
const maxReplicas = 4 * MaxPartitions

// Topic is a named list of partitions. Only the Cluster's methods change it.
type Topic struct {
	Name       string
	ID         [16]byte
	Config     *config.Topic
	Partitions []*Partition

	cluster *Cluster
	deleted bool
	// ownConfigs holds the settings on the brokers that override a default of Config.
	ownConfigs map[int32]*config.Topic

	throttledLeaders, throttledFollowers replicaSet
}

// Partition returns the partition with this index. It is nil if there is none or t is nil.
func (t *Topic) Partition(index int32) *Partition {
	if t == nil || index < 0 || int(index) >= len(t.Partitions) {
		return nil
	}
	return t.Partitions[index]
}

// Topic returns the topic with this name, or nil.
func (c *Cluster) Topic(name string) *Topic { return c.topics[name] }

// TopicByID returns the topic with this id, or nil.
func (c *Cluster) TopicByID(id [16]byte) *Topic { return c.topicsByID[id] }

// Topics returns all topics in order of name.
func (c *Cluster) Topics() []*Topic {
	if len(c.added) == 0 && !c.removed {
		return c.sorted
	}
	// A merge, since sorting all topics after each creation would take too long. Callers may still hold the old list.
	byName := func(a, b *Topic) int { return cmp.Compare(a.Name, b.Name) }
	slices.SortFunc(c.added, byName)
	merged, old := make([]*Topic, 0, len(c.sorted)+len(c.added)), c.sorted
	for _, t := range c.added {
		before, _ := slices.BinarySearchFunc(old, t, byName)
		merged, old = append(append(merged, old[:before]...), t), old[before:]
	}
	merged = append(merged, old...)
	if c.removed {
		merged = slices.DeleteFunc(merged, func(t *Topic) bool { return t.deleted })
	}
	c.sorted, c.added, c.removed = merged, nil, false
	return c.sorted
}

// CheckTopicName refuses a name that Kafka does not allow.
func CheckTopicName(name string) *wire.Error {
	if err := config.CheckTopicName(name); err != nil {
		return wire.Errorf(kerr.InvalidTopicException, "%v", err)
	}
	return nil
}

// CheckNewTopic refuses a name that is illegal or taken.
func (c *Cluster) CheckNewTopic(name string) *wire.Error {
	if err := CheckTopicName(name); err != nil {
		return err
	}
	if c.topics[name] != nil {
		return wire.Errorf(kerr.TopicAlreadyExists, "topic %q already exists", name)
	}
	if other, ok := c.collisionKeys[collisionKey(name)]; ok {
		return wire.Errorf(kerr.InvalidTopicException, "topic %q differs from %q only in '.' and '_', which metrics cannot tell apart", name, other)
	}
	return nil
}

// collisionKey is equal for names that Topic.hasCollision says collide.
func collisionKey(name string) string { return strings.ReplaceAll(name, ".", "_") }

// Partitions returns the number of partitions of all topics.
func (c *Cluster) Partitions() int { return c.partitions }

// CheckRoom refuses to go past MaxPartitions.
func (c *Cluster) CheckRoom(partitions int) *wire.Error {
	if partitions > MaxPartitions-c.partitions {
		return wire.Errorf(kerr.PolicyViolation, "kafsim holds at most %d partitions, and has %d", MaxPartitions, c.partitions)
	}
	return nil
}

// CheckReplicaRoom refuses to go past the limit on the replicas of all partitions together.
func (c *Cluster) CheckReplicaRoom(replicas int) *wire.Error {
	if replicas > 0 && replicas > maxReplicas-c.replicas {
		return wire.Errorf(kerr.PolicyViolation, "kafsim holds at most %d replicas, and has %d", maxReplicas, c.replicas)
	}
	return nil
}

// CreateTopic adds a topic whose name has passed CheckNewTopic, with one
// partition for each replica list. The lists come from Place or have passed CheckNewReplicas.
func (c *Cluster) CreateTopic(name string, assignment [][]int32, now wire.Now) *Topic {
	t := c.newTopic(name, c.NewTopicID())
	t.AddPartitions(assignment, now) // first, since it may pause
	c.addTopic(t)
	return t
}

func (c *Cluster) newTopic(name string, id [16]byte) *Topic {
	t := &Topic{Name: name, ID: id, cluster: c}
	t.readConfig()
	return t
}

func (c *Cluster) addTopic(t *Topic) {
	c.topics[t.Name] = t
	c.topicsByID[t.ID] = t
	c.added = append(c.added, t)
	c.collisionKeys[collisionKey(t.Name)] = t.Name
}

// NewTopicID returns a random topic id.
func (c *Cluster) NewTopicID() (id [16]byte) {
	binary.BigEndian.PutUint64(id[:], c.opts.Rand.Uint64()>>1) // a leading '-' in base64 would read as a flag
	binary.BigEndian.PutUint64(id[8:], c.opts.Rand.Uint64())
	return id
}

// AddPartitions adds one partition for each replica list.
func (t *Topic) AddPartitions(assignment [][]int32, now wire.Now) {
	partitions := slices.Grow(t.Partitions, len(assignment))
	for _, replicas := range assignment {
		t.cluster.spend(newPartitionCost, &now)
		partitions = append(partitions, newPartition(t, int32(len(partitions)), replicas, now))
	}
	t.Partitions = partitions // all at once
	t.cluster.partitions += len(assignment)
	t.cluster.nextLeader += len(assignment)
}

// DeleteTopic removes a topic and its logs.
func (c *Cluster) DeleteTopic(t *Topic) {
	delete(c.topics, t.Name)
	delete(c.topicsByID, t.ID)
	delete(c.collisionKeys, collisionKey(t.Name))
	t.deleted, c.removed = true, true
	if len(c.added) > len(c.topics) || 100*len(t.Partitions) > len(c.topics) {
		c.Topics() // frees the deleted topics, when that is worth a pass over all
	}
	c.partitions -= len(t.Partitions)
	for _, p := range t.Partitions {
		c.pause(&wire.Now{})
		p.setReplicas(nil)
		p.uncleanCheckAt = time.Time{}
		p.Deleted, p.Leader, p.ISR = true, NoLeader, nil
		p.mark()
	}
}

func (t *Topic) readConfig() {
	settings := t.cluster.opts.Settings
	t.Config, t.ownConfigs = settings.Topic(t.Name), nil
	t.throttledLeaders = newReplicaSet(t.Config.LeaderReplicationThrottledReplicas)
	t.throttledFollowers = newReplicaSet(t.Config.FollowerReplicationThrottledReplicas)
	for _, b := range t.cluster.brokers {
		if own := settings.TopicOn(b.ID, t.Name); own != t.Config {
			if t.ownConfigs == nil {
				t.ownConfigs = map[int32]*config.Topic{}
			}
			t.ownConfigs[b.ID] = own
		}
	}
}

// ConfigOn returns the topic's settings as one broker has them.
func (t *Topic) ConfigOn(broker int32) *config.Topic {
	return cmp.Or(t.ownConfigs[broker], t.Config)
}

// Config returns the settings of the partition's log, which are its leader's.
func (p *Partition) Config() *config.Topic { return p.Topic.ConfigOn(p.Leader) }

// Reconfigure makes changed settings take effect.
func (t *Topic) Reconfigure(now wire.Now) {
	old := t.Config
	t.readConfig()
	for _, p := range t.Partitions {
		t.cluster.pause(&now)
		if old.MinInsyncReplicas != t.Config.MinInsyncReplicas {
			// Eligible replicas were safe only under the old minimum.
			p.ELR, p.LastLeader = nil, NoLeader
		}
		p.electIfLeaderless(causeConfigChanged, now)
		p.replicate(now)
	}
}
