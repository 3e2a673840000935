package broker_test

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

func quorumOf(t *testing.T, c *broker.Cluster, asked int32) kmsg.DescribeQuorumResponseTopicPartition {
	t.Helper()
	req := &kmsg.DescribeQuorumRequest{Version: 2, Topics: []kmsg.DescribeQuorumRequestTopic{
		{Topic: "__cluster_metadata", Partitions: make([]kmsg.DescribeQuorumRequestTopicPartition, 1)},
	}}
	return dialBroker(t, c, asked).ask(req).(*kmsg.DescribeQuorumResponse).Topics[0].Partitions[0]
}

func TestTheQuorumLeaderStaysUntilItDies(t *testing.T) {
	t.Parallel()
	c := startCluster(t, config.Options{Brokers: 3, Topics: []config.TopicSpec{{Name: "t", Partitions: 3, Replicas: 3}}})
	expect := func(when string, leader, epoch int32) {
		t.Helper()
		if q := quorumOf(t, c, 3); q.LeaderID != leader || q.LeaderEpoch != epoch || len(q.CurrentVoters) != 3 {
			t.Fatalf("%s: got %+v, want three voters and leader %d in epoch %d", when, q, leader, epoch)
		}
	}
	expect("at first", 1, 1)
	must(t, c.KillBroker(2))
	expect("after a follower's death", 1, 1)
	if q := quorumOf(t, c, 3); q.CurrentVoters[2].LogEndOffset != q.HighWatermark || q.CurrentVoters[1].LogEndOffset >= q.HighWatermark {
		t.Errorf("only the dead voter should lag: %+v", q)
	}
	must(t, c.StartBroker(2, broker.StartOptions{}))
	must(t, c.KillBroker(1))
	expect("after the leader's death", 2, 2)
	must(t, c.StartBroker(1, broker.StartOptions{}))
	expect("after its return", 2, 2)
	must(t, c.FreezeBroker(2))
	expect("with the leader frozen", 2, 2)
	must(t, c.AdvanceClock(time.Minute))
	expect("once that is fenced", 1, 3)

	must(t, c.KillBroker(1))
	var snapshot bytes.Buffer
	must(t, c.SaveSnapshot(&snapshot))
	must(t, c.LoadSnapshot(&snapshot))
	expect("from a snapshot in which only broker 3 runs", 3, 2)
}

func TestTheControllerIDVariesAmongLiveBrokersByTheSeed(t *testing.T) {
	t.Parallel()
	controllers := func(seed int64) (ids []int32) {
		c := startCluster(t, config.Options{Brokers: 4, Seed: seed})
		must(t, c.StopBroker(2))
		conn := dialBroker(t, c, 1)
		for range 30 {
			ids = append(ids,
				conn.ask(&kmsg.MetadataRequest{Version: 12}).(*kmsg.MetadataResponse).ControllerID,
				conn.ask(&kmsg.DescribeClusterRequest{}).(*kmsg.DescribeClusterResponse).ControllerID)
		}
		return ids
	}
	first := controllers(1)
	if named := slices.Compact(slices.Sorted(slices.Values(first))); !slices.Equal(named, []int32{1, 3, 4}) {
		t.Errorf("the controllers named were %v", named)
	}
	if !slices.Equal(first, controllers(1)) || slices.Equal(first, controllers(2)) {
		t.Error("the seed does not decide the controllers")
	}
}
