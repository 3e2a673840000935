package core

import (
	"errors"
	"fmt"
	"maps"

	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/replication"
)

// This file lets the Go API change a topic that exists. The caller is in the controller's queue.

// AlterTopic grows a topic to a number of partitions and replaces its overrides, or does neither.
func (c *Core) AlterTopic(t *replication.Topic, partitions int, overrides map[string]string) error {
	more := partitions - len(t.Partitions)
	if more < 0 {
		return fmt.Errorf("topic %s has %d partitions, and a topic can only grow, so it cannot have %d", t.Name, len(t.Partitions), partitions)
	}
	var assignment [][]int32
	if more > 0 {
		placed, err := c.cluster.Place(more, len(t.Partitions[0].Assignment))
		if err != nil {
			return errors.New(*err.Message())
		}
		assignment = placed
	}
	if err := c.setTopicOverrides(t.Name, overrides); err != nil {
		return err
	}
	if more > 0 {
		c.addPartitions(t, assignment, "requested")
	}
	return nil
}

func (c *Core) setTopicOverrides(name string, overrides map[string]string) error {
	before := c.settings.TopicOverrides(name)
	if maps.Equal(before, overrides) {
		return nil
	}
	for _, value := range overrides {
		if len(value) > maxValueBytes {
			return errors.New(*errValueTooLong().Message())
		}
	}
	if err := c.keep("more settings", config.OverridesBytes(name, overrides)-config.OverridesBytes(name, before)); err != nil {
		return errors.New(*err.Message())
	}
	if err := c.settings.SetTopic(name, overrides); err != nil {
		return err
	}
	c.configsChanged(configResource{topicConfigs, name}, before, overrides)
	return nil
}

// TruncateTopic deletes the records below each partition's high watermark, whatever the cleanup policy.
func (c *Core) TruncateTopic(t *replication.Topic) error {
	if IsInternal(t.Name) {
		return fmt.Errorf("topic %s is Kafka's own, and cannot be truncated", t.Name)
	}
	for _, p := range t.Partitions {
		c.Spend(ItemCost)
		if !p.Available() {
			return fmt.Errorf("%s has no running leader", p)
		}
	}
	for _, p := range t.Partitions {
		c.Spend(4 * changeCost)
		if l := p.LeaderLog(); l != nil {
			c.deleteBefore(p, l.HighWatermark())
		}
	}
	return nil
}

// deleteBefore moves the start of a leader's log, and its followers' after it.
func (c *Core) deleteBefore(p *replication.Partition, offset int64) {
	l := p.LeaderLog()
	if from := l.StartOffset(); offset > from {
		l.DeleteBefore(offset)
		c.emitRecordsDeleted(p, from, "requested")
		c.cleaner.LogCleaned(p)
	}
}

// NoteSeed logs how a topic's seed file was read.
func (c *Core) NoteSeed(topic, notice string) {
	c.emit(journal.Event{Kind: "seed-read", Cause: "configured", Topic: topic, Message: fmt.Sprintf("topic %s: %s", topic, notice)})
}
