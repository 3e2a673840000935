package broker_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

// alter sets one setting of a topic, a broker, or with no name all brokers.
func alter(t *testing.T, c *broker.Cluster, kind kmsg.ConfigResourceType, resource, name, value string) {
	t.Helper()
	req := kmsg.NewPtrIncrementalAlterConfigsRequest()
	req.Resources = []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kind, ResourceName: resource, Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: name, Value: &value}},
	}}
	must(t, kerr.ErrorForCode(dialBroker(t, c, 1).ask(req).(*kmsg.IncrementalAlterConfigsResponse).Resources[0].ErrorCode))
}

// fillMegabytes writes batches of 100 kB to the first partition of topic t.
func fillMegabytes(t *testing.T, c *broker.Cluster, megabytes int) {
	conn := dialBroker(t, c, 1)
	for range 10 * megabytes {
		must(t, kerr.ErrorForCode(produced(conn.ask(produceOne("t", -1, -1, strings.Repeat("x", 100_000)))).ErrorCode))
	}
}

func TestAThrottledMoveTakesItsSizeOverItsRate(t *testing.T) {
	for _, side := range []string{"leader", "follower"} {
		c := startCluster(t, config.Options{Brokers: 2, Topics: []config.TopicSpec{
			{Name: "t", Replicas: 1, Configs: map[string]string{side + ".replication.throttled.replicas": "0:1,0:2"}},
		}})
		fillMegabytes(t, c, 20)
		alter(t, c, kmsg.ConfigResourceTypeBroker, "", side+".replication.throttled.rate", "200000")
		must(t, c.Reassign("t", 0, []int32{2}))
		must(t, c.AdvanceClock(70*time.Second))
		if p := partitionOf(t, c, "t", 0); p.Leader != 1 {
			t.Errorf("%s: 20 MB moved at 200 kB a second within 70 s: %+v", side, p)
		}
		must(t, c.AdvanceClock(35*time.Second))
		if p := partitionOf(t, c, "t", 0); p.Leader != 2 || p.HighWatermark != 200 {
			t.Errorf("%s: after 105 s: %+v", side, p)
		}
	}
}

func TestAThrottleGivenAtStartIsIgnoredAndNamed(t *testing.T) {
	logged, logs := observer.New(zap.InfoLevel)
	c := startCluster(t, config.Options{Brokers: 2, Logger: zap.New(logged), Settings: map[string]string{"leader.replication.throttled.rate": "1"}, Topics: []config.TopicSpec{
		{Name: "t", Replicas: 1, Configs: map[string]string{"leader.replication.throttled.replicas": "*"}},
	}})
	fillMegabytes(t, c, 3)
	must(t, c.Reassign("t", 0, []int32{2}))
	named := logs.FilterMessageSnippet("throttled.rate").Len() == 1
	if p := partitionOf(t, c, "t", 0); p.Leader != 2 || !named {
		t.Errorf("named: %v; %+v", named, p)
	}
}

func TestReplicasSpreadOverLogDirsAndMoveBetweenThem(t *testing.T) {
	c := startCluster(t, config.Options{
		Settings: map[string]string{"log.dirs": "/a,/b,/c", "cordoned.log.dirs": "/c"}, Topics: []config.TopicSpec{{Name: "t", Partitions: 3}},
	})
	conn := dialBroker(t, c, 1)
	expect := func(want string) {
		t.Helper()
		var got []string
		for _, dir := range conn.ask(&kmsg.DescribeLogDirsRequest{Version: 2}).(*kmsg.DescribeLogDirsResponse).Dirs {
			got = append(got, dir.Dir)
			for _, topic := range dir.Topics {
				for _, p := range topic.Partitions {
					got = append(got, fmt.Sprint(p.Partition)+map[bool]string{true: "(future)"}[p.IsFuture && p.OffsetLag > 0])
				}
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	move := func(to string) error {
		req := &kmsg.AlterReplicaLogDirsRequest{Version: 2}
		req.Dirs = []kmsg.AlterReplicaLogDirsRequestDir{{Dir: to, Topics: []kmsg.AlterReplicaLogDirsRequestDirTopic{{Topic: "t", Partitions: []int32{0}}}}}
		return kerr.ErrorForCode(conn.ask(req).(*kmsg.AlterReplicaLogDirsResponse).Topics[0].Partitions[0].ErrorCode)
	}
	fillMegabytes(t, c, 3)
	expect("/a 0 2 /b 1 /c")
	if err := move("/c"); err != kerr.InvalidReplicaAssignment {
		t.Errorf("to a cordoned directory: %v", err)
	}
	must(t, move("/b"))
	alter(t, c, kmsg.ConfigResourceTypeBroker, "1", "replica.alter.log.dirs.io.max.bytes.per.second", "10000")
	expect("/a 2 /b 0 1 /c")
	must(t, move("/a"))
	must(t, c.AdvanceClock(100*time.Second))
	expect("/a 0(future) 2 /b 0 1 /c")
	must(t, c.AdvanceClock(100*time.Second))
	expect("/a 0 2 /b 1 /c")
}

func TestWithoutControlledShutdownAStoppedBrokerLeadsUntilItsSessionEnds(t *testing.T) {
	c := startCluster(t, config.Options{
		Brokers: 2, Settings: map[string]string{"controlled.shutdown.enable": "false", "broker.session.timeout.ms": "60000"},
		Topics: []config.TopicSpec{{Name: "t"}},
	})
	must(t, c.StopBroker(1))
	before := partitionOf(t, c, "t", 0).Leader
	must(t, c.AdvanceClock(time.Minute))
	if after := partitionOf(t, c, "t", 0).Leader; before != 1 || after != 2 {
		t.Errorf("the leader is %d and then %d", before, after)
	}
}

func TestAllowingUncleanElectionWaitsForTheControllersCheck(t *testing.T) {
	for _, test := range []struct {
		opts   config.Options
		atOnce bool
	}{
		{config.Options{}, true},
		{config.Options{KafkaDefaults: true}, false},
		{config.Options{Settings: map[string]string{"unclean.leader.election.interval.ms": "200000"}}, false},
	} {
		test.opts.Brokers, test.opts.Topics = 2, []config.TopicSpec{{Name: "t", Replicas: 2}}
		c := startCluster(t, test.opts)
		must(t, c.MoveLeader("t", 0, 2))
		must(t, c.StopBroker(1))
		must(t, c.StopBroker(2))
		must(t, c.StartBroker(1, broker.StartOptions{}))
		alter(t, c, kmsg.ConfigResourceTypeTopic, "t", "unclean.leader.election.enable", "true")
		atOnce := partitionOf(t, c, "t", 0).Leader == 1
		must(t, c.AdvanceClock(5*time.Minute))
		if later := partitionOf(t, c, "t", 0).Leader; atOnce != test.atOnce || later != 1 {
			t.Errorf("%+v: elected at once: %v; the leader is then %d", test.opts.Settings, atOnce, later)
		}
		changes := eventsOf(t, c, broker.EventOptions{Topic: "t", Kinds: []string{"leader-changed"}})
		if cause := changes[len(changes)-1].Cause; cause != "config-changed" {
			t.Errorf("%+v: the election's cause is %q", test.opts.Settings, cause)
		}
	}
}

func TestRetentionStartsAfterTheInitialDelay(t *testing.T) {
	began := time.Now()
	c := startCluster(t, config.Options{
		Settings: map[string]string{"log.initial.task.delay.ms": "500", "log.retention.check.interval.ms": "1", "log.retention.bytes": "0"},
		Topics:   []config.TopicSpec{{Name: "t"}},
	})
	dialBroker(t, c, 1).ask(produceOne("t", -1, -1, "x"))
	eventually(t, "retention runs", func() bool { return partitionOf(t, c, "t", 0).LogStartOffset == 1 })
	if waited := time.Since(began); waited < 500*time.Millisecond {
		t.Errorf("it ran after %v", waited)
	}
}

func TestBrokerRackIsEveryBrokersRack(t *testing.T) {
	c := startCluster(t, config.Options{Brokers: 2, Settings: map[string]string{"broker.rack": "east"}})
	for _, b := range dialBroker(t, c, 1).ask(&kmsg.MetadataRequest{Version: 1}).(*kmsg.MetadataResponse).Brokers {
		if b.Rack == nil || *b.Rack != "east" {
			t.Errorf("broker %d is in rack %v", b.NodeID, b.Rack)
		}
	}
}

func TestConnectionsOverTheCreationRateWaitAndAreServed(t *testing.T) {
	c := startCluster(t, config.Options{Settings: map[string]string{"max.connection.creation.rate": "0"}})
	began := time.Now()
	dialBroker(t, c, 1).ask(kmsg.NewPtrApiVersionsRequest())
	if waited := time.Since(began); waited < time.Second {
		t.Errorf("served after %v, within the window", waited)
	}
}

func TestATimedOutTransactionWaitsForTheCoordinatorsSweep(t *testing.T) {
	const longest = 24 * 24 * time.Hour // so that no sweep is likely to fall in the first second
	c := startCluster(t, config.Options{
		Settings: map[string]string{"transaction.abort.timed.out.transaction.cleanup.interval.ms": fmt.Sprint(longest.Milliseconds()), "log.retention.ms": "-1"},
		Topics:   []config.TopicSpec{{Name: "t"}},
	})
	client, err := kgo.NewClient(kgo.SeedBrokers(c.Addrs()...), kgo.DefaultProduceTopic("t"), kgo.TransactionalID("x"), kgo.TransactionTimeout(time.Second))
	must(t, err)
	defer client.Close()
	must(t, client.BeginTransaction())
	must(t, client.ProduceSync(t.Context(), kgo.StringRecord("v")).FirstErr())
	must(t, c.AdvanceClock(time.Second))
	before := partitionOf(t, c, "t", 0).LastStableOffset
	must(t, c.AdvanceClock(longest))
	if after := partitionOf(t, c, "t", 0).LastStableOffset; before != 0 || after != 2 {
		t.Errorf("the last stable offset is %d and then %d", before, after)
	}
}

func TestALoginIsHeldToItsSizeAndAFailedOneWaits(t *testing.T) {
	c := startCluster(t, config.Options{
		Users:    []config.User{{Name: "app", Password: "secret"}},
		Settings: map[string]string{"connection.failed.authentication.delay.ms": "300", "sasl.server.max.receive.size": "100"},
	})
	begin := func() rawConn {
		conn := dialBroker(t, c, 1)
		conn.ask(&kmsg.SASLHandshakeRequest{Version: 1, Mechanism: "PLAIN"})
		return conn
	}
	conn, began := begin(), time.Now()
	resp := conn.ask(&kmsg.SASLAuthenticateRequest{SASLAuthBytes: []byte("\x00app\x00wrong")}).(*kmsg.SASLAuthenticateResponse)
	if waited := time.Since(began); resp.ErrorCode != kerr.SaslAuthenticationFailed.Code || waited < 300*time.Millisecond {
		t.Errorf("error %d after %v", resp.ErrorCode, waited)
	}
	conn = begin()
	conn.send(&kmsg.SASLAuthenticateRequest{SASLAuthBytes: make([]byte, 100)})
	conn.expectHangUp()
}
