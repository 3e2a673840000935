package core

import (
	"cmp"
	"fmt"
	"math"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"go.uber.org/zap/zapcore"

	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// The topics whose partition leaders are the coordinators.
const (
	offsetsTopic      = "__consumer_offsets"
	transactionsTopic = "__transaction_state"
	shareStateTopic   = "__share_group_state"
)

// IsInternal reports whether a topic is one of Kafka's own.
func IsInternal(topic string) bool {
	return topic == offsetsTopic || topic == transactionsTopic || topic == shareStateTopic
}

// autoCreate creates a topic as Kafka does on first use. A failure shows only in the topic's absence.
func (c *Core) autoCreate(name string) *replication.Topic {
	b := c.settings.Broker()
	spec := config.TopicSpec{Name: name}
	switch name {
	case offsetsTopic:
		spec.Partitions, spec.Replicas = int(b.OffsetsTopicNumPartitions), int(b.OffsetsTopicReplicationFactor)
		spec.Configs = map[string]string{
			"cleanup.policy": "compact", "compression.type": "producer",
			"segment.bytes": strconv.Itoa(int(b.OffsetsTopicSegmentBytes)),
		}
	case transactionsTopic:
		spec.Partitions, spec.Replicas = int(b.TransactionStateLogNumPartitions), int(b.TransactionStateLogReplicationFactor)
		spec.Configs = map[string]string{
			"cleanup.policy": "compact", "compression.type": "uncompressed", "unclean.leader.election.enable": "false",
			"segment.bytes":       strconv.Itoa(int(b.TransactionStateLogSegmentBytes)),
			"min.insync.replicas": strconv.Itoa(int(b.TransactionStateLogMinISR)),
		}
	case shareStateTopic:
		spec.Partitions, spec.Replicas = int(b.ShareStateTopicNumPartitions), int(b.ShareStateTopicReplicationFactor)
		spec.Configs = map[string]string{
			"cleanup.policy": "delete", "compression.type": "producer", "retention.ms": "-1",
			"segment.bytes":       strconv.Itoa(int(b.ShareStateTopicSegmentBytes)),
			"min.insync.replicas": strconv.Itoa(int(b.ShareStateTopicMinISR)),
		}
	}
	t, err := c.CreateTopic(spec, "first-use")
	if err != nil {
		c.emit(journal.Event{
			Level: zapcore.WarnLevel, Kind: "topic-refused", Cause: "first-use", Topic: name,
			Message: fmt.Sprintf("topic %s cannot be created: %s", name, *err.Message()),
		})
	}
	return t
}

// coordinatorPartition returns the partition of an internal topic that holds a
// key, or nil while the topic does not exist. With the quick defaults, asking creates it.
func (c *Core) coordinatorPartition(topic, key string) *replication.Partition {
	t := c.cluster.Topic(topic)
	if t == nil && c.settings.Broker().Quick {
		t = c.autoCreate(topic)
	}
	if t == nil {
		return nil
	}
	return t.Partitions[coordinatorIndex(key, c.coordinatorPartitions(t))]
}

// coordinatorPartitions returns over how many of an internal topic's partitions the keys are spread.
// Kafka fixes the count when it starts, so adding partitions moves no key away from its records.
func (c *Core) coordinatorPartitions(t *replication.Topic) int {
	topic := t.Name
	count := c.settings.Broker().OffsetsTopicNumPartitions
	switch topic {
	case transactionsTopic:
		count = c.settings.Broker().TransactionStateLogNumPartitions
	case shareStateTopic:
		count = c.settings.Broker().ShareStateTopicNumPartitions
	}
	return min(int(cmp.Or(c.restoredPartitions[topic], count)), len(t.Partitions))
}

// coordinatorIndex is Kafka's choice of partition: Java's hash of the key, made positive by Utils.abs.
func coordinatorIndex(key string, partitions int) int32 {
	hash := wire.StringHash(key)
	if hash == math.MinInt32 {
		return 0
	}
	return max(hash, -hash) % int32(partitions)
}

// coordinating returns the key's partition, with its coordinators up to date, if the called broker leads it.
func (c *Core) coordinating(call *Call, topic, key string) (*replication.Partition, *wire.Error) {
	p := c.coordinatorPartition(topic, key)
	if p == nil || p.Leader != call.conn.broker {
		return nil, wire.Err(kerr.NotCoordinator)
	}
	if err := c.followState(p); err != nil {
		return nil, err
	}
	return p, nil
}

// followState brings the coordinators of a partition up to date, unless they are loading.
func (c *Core) followState(p *replication.Partition) *wire.Error {
	t := c.stateTopic(p.Topic.Name)
	if t.Loading(p) {
		return wire.Err(kerr.CoordinatorLoadInProgress)
	}
	t.Follow(p)
	c.flush(t)
	return nil
}

// coordinatorMissing reports whether an error says that no coordinator is ready, so that a retry may pass.
func coordinatorMissing(err *wire.Error) bool {
	return err.Has(kerr.NotCoordinator) || err.Has(kerr.CoordinatorNotAvailable) || err.Has(kerr.CoordinatorLoadInProgress)
}
