package core

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// CreateTopic creates a topic with replicas that the cluster places. Zero counts take the broker's defaults.
// Only a job in the controller's queue may create a topic that is not internal.
func (c *Core) CreateTopic(spec config.TopicSpec, cause string) (t *replication.Topic, err *wire.Error) {
	c.changeTopic(spec.Name, func() { t, err = c.placeAndCreate(spec, cause) })
	return t, err
}

// changeTopic runs a creation or deletion. That of an internal topic is never suspended,
// because any request for a coordinator may create one.
func (c *Core) changeTopic(name string, change func()) {
	if IsInternal(name) {
		c.jobs.Atomically(change)
	} else {
		change()
	}
}

func (c *Core) placeAndCreate(spec config.TopicSpec, cause string) (*replication.Topic, *wire.Error) {
	if spec.Partitions == 0 {
		spec.Partitions = int(c.settings.Broker().NumPartitions)
	}
	if spec.Replicas == 0 {
		spec.Replicas = int(c.settings.Broker().DefaultReplicationFactor)
	}
	if err := c.cluster.CheckNewTopic(spec.Name); err != nil {
		return nil, err
	}
	if spec.Partitions < 0 {
		return nil, wire.Errorf(kerr.InvalidPartitions, "a topic needs at least one partition, not %d", spec.Partitions)
	}
	assignment, err := c.cluster.Place(spec.Partitions, spec.Replicas)
	if err != nil {
		return nil, err
	}
	return c.createTopic(spec.Name, assignment, spec.Configs, cause)
}

// DeleteTopic deletes a topic by name.
func (c *Core) DeleteTopic(name string) error {
	t, err := c.FindTopic(name)
	if err == nil {
		c.deleteTopic(t, "requested")
	}
	return err
}

// FindTopic returns the topic with this name, or an error that wraps ErrNotFound.
func (c *Core) FindTopic(name string) (*replication.Topic, error) {
	if t := c.cluster.Topic(name); t != nil {
		return t, nil
	}
	return nil, fmt.Errorf("topic %.255q %w", name, ErrNotFound) // no topic has a longer name
}

// FindPartition returns a partition, or an error that wraps ErrNotFound.
func (c *Core) FindPartition(topic string, index int32) (*replication.Partition, error) {
	t, err := c.FindTopic(topic)
	if err != nil {
		return nil, err
	}
	if p := t.Partition(index); p != nil {
		return p, nil
	}
	return nil, fmt.Errorf("partition %d %w: topic %q has partitions 0 to %d", index, ErrNotFound, topic, len(t.Partitions)-1)
}

// createTopic adds a topic whose name and replica lists have been checked.
func (c *Core) createTopic(name string, assignment [][]int32, configs map[string]string, cause string) (*replication.Topic, *wire.Error) {
	if err := c.cluster.CheckNewTopic(name); err != nil { // an internal topic, created while the caller was suspended
		return nil, err
	}
	if err := c.keep("a topic's settings", config.OverridesBytes(name, configs)); err != nil {
		return nil, err
	}
	if err := c.settings.SetTopic(name, configs); err != nil {
		return nil, wire.Errorf(kerr.InvalidConfig, "%v", err)
	}
	var t *replication.Topic
	c.changeTopic(name, func() { t = c.cluster.CreateTopic(name, assignment, c.now) })
	c.emit(topicChange{topic: t, Event: journal.Event{
		Kind: "topic-created", Cause: cause, Topic: name,
		Message: fmt.Sprintf("topic %s is created: partitions %d, replicas %d (%s)", name, len(assignment), len(assignment[0]), cause),
	}})
	c.emitNotices()
	c.delayMetadata(t)
	c.topicChanged(t, false)
	return t, nil
}

// addPartitions grows a topic by replica lists that have been checked.
func (c *Core) addPartitions(t *replication.Topic, assignment [][]int32, cause string) {
	t.AddPartitions(assignment, c.now)
	c.emit(topicChange{topic: t, Event: journal.Event{
		Kind: "partitions-added", Cause: cause, Topic: t.Name, Message: fmt.Sprintf("topic %s grows to %d partitions (%s)", t.Name, len(t.Partitions), cause),
	}})
	c.topicChanged(t, false)
}

func (c *Core) deleteTopic(t *replication.Topic, cause string) {
	c.changeTopic(t.Name, func() { c.cluster.DeleteTopic(t) })
	c.settings.DeleteTopic(t.Name)
	c.emit(topicChange{topic: t, deleted: true, Event: journal.Event{
		Kind: "topic-deleted", Cause: cause, Topic: t.Name, Message: fmt.Sprintf("topic %s is deleted (%s)", t.Name, cause),
	}})
	c.topicChanged(t, true)
}

// partition returns the partition that a request names, or nil.
func (c *Core) partition(topic string, index int32) *replication.Partition {
	return c.cluster.Topic(topic).Partition(index)
}

// namedTopic returns the topic that a request names by id, or by name in versions
// from before ids. The topic is nil if there is none; only an unknown id is an error,
// because Kafka authorizes a name before it says whether the topic exists.
func (c *Core) namedTopic(byID bool, id [16]byte, name string) (*replication.Topic, string, *wire.Error) {
	if !byID {
		return c.cluster.Topic(name), name, nil
	}
	if t := c.cluster.TopicByID(id); t != nil {
		return t, t.Name, nil
	}
	return nil, "", wire.Err(kerr.UnknownTopicID)
}

var noTopicID [16]byte
