package brokertest_test

import (
	"testing"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/brokertest"
	"github.com/kafsim/kafsim/config"
)

func TestATestDescribesATopicAndWaitsForItsRecords(t *testing.T) {
	spec := config.TopicSpec{Name: "t", Partitions: 1, Replicas: 2, Configs: map[string]string{"retention.ms": "-1"}}
	cluster := brokertest.New(t, brokertest.Brokers(3), brokertest.TopicSpec(spec))
	if topic, err := cluster.Topic("t"); err != nil || len(topic.Partitions[0].Replicas) != 2 || topic.Configs["retention.ms"] != "-1" {
		t.Errorf("got %+v, %v", topic, err)
	}
	go func() {
		for _, value := range []string{"a", "b"} {
			_, _ = cluster.Produce("t", broker.Record{Value: []byte(value)})
		}
	}()
	if got := brokertest.WaitRecords(t, cluster, "t", 2); len(got) != 2 || string(got[1].Value) != "b" {
		t.Errorf("got %v", got)
	}
}
