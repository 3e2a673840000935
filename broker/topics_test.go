package broker_test

import (
	"maps"
	"testing"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

func TestAlterTopicChangesAllOrNothing(t *testing.T) {
	c := startCluster(t, config.Options{Brokers: 2, Topics: []config.TopicSpec{
		{Name: "t", Partitions: 2, Replicas: 2, Configs: map[string]string{"retention.ms": "-1", "segment.ms": "1000"}},
	}})
	small := map[string]string{"max.message.bytes": "100"}
	before := describeTopics(c)
	for cause, opts := range map[string]broker.AlterOptions{
		"can only grow":           {Partitions: 1, Configs: small},
		"retention.ms":            {Partitions: 3, Configs: map[string]string{"retention.ms": "soon"}},
		"nearest is retention.ms": {Partitions: 3, DeleteConfigs: []string{"retension.ms"}},
		"both set and deleted":    {Configs: small, DeleteConfigs: []string{"max.message.bytes"}},
		"partitions":              {Partitions: 1 << 30, Configs: small},
	} {
		_, err := c.AlterTopic("t", opts)
		expectError(t, err, cause)
	}
	if after := describeTopics(c); after != before {
		t.Errorf("a refusal left %s", after)
	}
	for range 2 {
		topic, err := c.AlterTopic("t", broker.AlterOptions{Partitions: 3, Configs: small, DeleteConfigs: []string{"segment.ms"}})
		must(t, err)
		if len(topic.Partitions) != 3 || len(topic.Partitions[2].ISR) != 2 || !maps.Equal(topic.Configs, map[string]string{"retention.ms": "-1", "max.message.bytes": "100"}) {
			t.Errorf("got %+v", topic)
		}
	}
	_, err := c.Produce("t", broker.Record{Value: make([]byte, 200)})
	expectError(t, err, "allow 100")
}

func TestTruncateTopicEmptiesEveryReplica(t *testing.T) {
	c := startCluster(t, config.Options{Brokers: 2, Topics: []config.TopicSpec{
		{Name: "t", Replicas: 2, Configs: map[string]string{"cleanup.policy": "compact"}}, {Name: "single", Partitions: 2, Replicas: 1},
	}})
	keyed := func(value string) broker.Record { return broker.Record{Key: []byte(value), Value: []byte(value)} }
	fill(t, c, "t", keyed("a"), keyed("b"))
	topic, err := c.TruncateTopic("t")
	must(t, err)
	for _, r := range topic.Partitions[0].Replicas {
		if r.LogStartOffset != 2 || r.LogEndOffset != 2 {
			t.Errorf("got %+v", r)
		}
	}
	fill(t, c, "t", keyed("c"))
	expectPages(t, c, "t", broker.ConsumeOptions{}, "c")

	fill(t, c, "single", broker.Record{Value: []byte("kept"), Partition: new(int32(0))})
	must(t, c.KillBroker(partitionOf(t, c, "single", 1).Leader))
	_, err = c.TruncateTopic("single")
	expectError(t, err, "single-1 has no running leader")
	expectPages(t, c, "single", broker.ConsumeOptions{}, "kept")
}
