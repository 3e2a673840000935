package group

import (
	"cmp"
	"encoding/binary"
	"hash/fnv"
	"maps"
	"slices"
	"time"

	"github.com/kafsim/kafsim/wire"
)

// TopicPartition names a partition.
type TopicPartition struct {
	Topic     string
	Partition int32
}

func compareNamed(a, b TopicPartition) int {
	return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
}

// topic is a topic with one id. Members may hold its partitions for a while after it is deleted.
type topic struct {
	name       string
	id         [16]byte
	partitions int32
	serial     uint64
	deleted    bool
}

func compareTopics(a, b *topic) int {
	if a == b {
		return 0
	}
	return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.serial, b.serial))
}

// topicIndex is the coordinator's copy of the cluster's topics.
type topicIndex struct {
	byName map[string]*topic
	byID   map[[16]byte]*topic
	// version counts every change; created counts new topics.
	version, created uint64
	hasDeletions     bool    // a deleted topic may still have offsets
	uncheckedShards  []int32 // the shards that may have such offsets
}

// SetTopic records a new topic or its new partition count. A KIP-848 group
// takes notice at its next heartbeat.
func (c *Coordinator) SetTopic(name string, id [16]byte, partitions int32) {
	t := c.topics.byID[id]
	if t == nil {
		c.topics.created++
		t = &topic{name: name, id: id, serial: c.topics.created}
		c.topics.byName[name], c.topics.byID[id] = t, t
	}
	if t.partitions != partitions {
		t.partitions = partitions
		c.topics.version++
	}
}

// DeleteTopic forgets a topic. The tombstones of its offsets come out of Drain.
func (c *Coordinator) DeleteTopic(now wire.Now, name string) {
	c.now = now
	t := c.topics.byName[name]
	if t == nil {
		return
	}
	t.deleted = true
	delete(c.topics.byName, name)
	delete(c.topics.byID, t.id)
	c.topics.version++
	c.topics.hasDeletions = true
}

// dropOffsetsOfDeletedTopics looks at every offset, so one pass serves all the deletions of a request.
// It goes a shard at a time, for as long as the Pacer allows.
func (c *Coordinator) dropOffsetsOfDeletedTopics() {
	if c.topics.hasDeletions {
		c.topics.hasDeletions, c.topics.uncheckedShards = false, slices.Sorted(maps.Keys(c.shards))
	}
	for len(c.topics.uncheckedShards) > 0 && !c.pacer().Exhausted() {
		c.checkNextShard()
	}
}

func (c *Coordinator) checkNextShard() {
	s := c.shard(c.topics.uncheckedShards[0])
	c.topics.uncheckedShards = c.topics.uncheckedShards[1:]
	if s.unloaded {
		return
	}
	for _, g := range sortedGroups(s.groups) {
		g.dropOffsetsOfDeletedTopics()
	}
	c.pacer().Charge(time.Duration(len(s.groups)) * 4 * groupCost)
}

// topicSize is a topic as it was when an assignment was made.
type topicSize struct {
	topic      *topic
	partitions int32
}

// topicSizes returns the present sizes of those of the sorted names that exist.
func (t *topicIndex) topicSizes(names []string) []topicSize {
	var topicSizes []topicSize
	for _, name := range names {
		if found := t.byName[name]; found != nil {
			topicSizes = append(topicSizes, topicSize{found, found.partitions})
		}
	}
	return topicSizes
}

// hashTopicSizes is kafsim's metadata hash. Like Kafka's it is zero for no topics, and is only ever compared with itself.
func hashTopicSizes(sizes []topicSize) int64 {
	if len(sizes) == 0 {
		return 0
	}
	hash := fnv.New64a()
	for _, s := range sizes {
		hash.Write(binary.BigEndian.AppendUint32(s.topic.id[:], uint32(s.partitions)))
	}
	return int64(hash.Sum64())
}

func sortedSet(names []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func hasName(sorted []string, name string) bool {
	_, found := slices.BinarySearch(sorted, name)
	return found
}
