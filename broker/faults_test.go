package broker_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

func twoTopics(t *testing.T, faults ...config.Fault) *broker.Cluster {
	t.Helper()
	return startCluster(t, config.Options{Topics: []config.TopicSpec{{Name: "a"}, {Name: "b"}}, Faults: faults})
}

func addFault(t *testing.T, c *broker.Cluster, spec config.Fault) int {
	t.Helper()
	f, err := c.AddFault(spec)
	must(t, err)
	return f.ID
}

func awaitHits(t *testing.T, c *broker.Cluster, hits int) {
	t.Helper()
	eventually(t, "the newest fault has hit", func() bool { all := c.Faults(); return all[len(all)-1].Hits >= hits })
}

func expectCommitted(t *testing.T, c *broker.Cluster, topic string, want int64) {
	t.Helper()
	if got := partitionOf(t, c, topic, 0).HighWatermark; got != want {
		t.Fatalf("%s has %d committed records, want %d", topic, got, want)
	}
}

func TestDropsCloseTheConnectionBeforeOrAfterTheWrite(t *testing.T) {
	for action, stored := range map[string]int64{"drop-request": 0, "drop-response": 1} {
		c := twoTopics(t, config.Fault{Action: action, API: "Produce", Times: 1})
		conn := dialBroker(t, c, 1)
		conn.send(produceOne("a", -1, -1, "x"))
		conn.expectHangUp()
		expectCommitted(t, c, "a", stored)
		if got := produced(dialBroker(t, c, 1).ask(produceOne("a", -1, -1, "x"))); got.ErrorCode != 0 || got.BaseOffset != stored {
			t.Errorf("%s hit twice: %+v", action, got)
		}
		if f := c.Faults()[0]; f.Hits != 1 || f.Active {
			t.Errorf("listed as %+v", f)
		}
	}
}

func TestEachHitIsAnEvent(t *testing.T) {
	c := twoTopics(t, config.Fault{Action: "error", Topic: "a", Error: "MESSAGE_TOO_LARGE"})
	conn := dialBroker(t, c, 1)
	for _, topic := range []string{"a", "b", "a"} {
		conn.ask(produceOne(topic, 1, -1, "x"))
	}
	events, err := c.Events(t.Context(), broker.EventOptions{Kinds: []string{"fault-hit"}})
	must(t, err)
	if got := slices.Collect(events); len(got) != 2 || got[0].Message != `fault 1 (error MESSAGE_TOO_LARGE) hits Produce from client "raw" on broker 1` {
		t.Errorf("%+v", got)
	}
}

func TestAnErrorFailsOnlyTheSelectedTopic(t *testing.T) {
	for action, stored := range map[string]int64{"error": 0, "error-after": 1} {
		c := twoTopics(t, config.Fault{Action: action, Topic: "a", Error: "NOT_ENOUGH_REPLICAS"})
		req := produceOne("a", -1, -1, "x")
		req.Topics = append(req.Topics, produceOne("b", -1, -1, "y").Topics...)
		resp := dialBroker(t, c, 1).ask(req).(*kmsg.ProduceResponse)
		a, b := resp.Topics[0].Partitions[0], resp.Topics[1].Partitions[0]
		if a.ErrorCode != kerr.NotEnoughReplicas.Code || a.BaseOffset != -1 || b.ErrorCode != 0 || b.BaseOffset != 0 {
			t.Errorf("%s: %+v", action, resp)
		}
		expectCommitted(t, c, "a", stored)
		expectCommitted(t, c, "b", 1)

		silent := dialBroker(t, c, 1)
		silent.send(produceOne("a", 0, -1, "x"))
		silent.expectHangUp()
	}
}

func TestAFetchErrorEndsTheWaitAndKeepsOtherRecords(t *testing.T) {
	c := twoTopics(t, config.Fault{Action: "error", API: "Fetch", Topic: "a", Error: "NOT_LEADER_OR_FOLLOWER"})
	conn := dialBroker(t, c, 1)
	conn.ask(produceOne("a", 1, -1, "from a"))
	conn.ask(produceOne("b", 1, -1, "from b"))
	req := fetchFrom("a", 0)
	req.Topics, req.MinBytes = append(req.Topics, fetchFrom("b", 0).Topics...), 1<<20
	resp := conn.ask(req).(*kmsg.FetchResponse)
	b, a := resp.Topics[0].Partitions[0], resp.Topics[1].Partitions[0]
	if a.ErrorCode != kerr.NotLeaderForPartition.Code || a.HighWatermark != -1 || len(a.RecordBatches) > 0 || !strings.Contains(string(b.RecordBatches), "from b") {
		t.Errorf("%+v", resp)
	}
}

func TestAFaultSeesThePartitionsOfAFetchSession(t *testing.T) {
	c := twoTopics(t)
	conn, req := dialBroker(t, c, 1), fetchFrom("a", 0)
	req.SessionEpoch, req.MaxWaitMillis = 0, 0
	session := conn.ask(req).(*kmsg.FetchResponse).SessionID
	addFault(t, c, config.Fault{Action: "error", Topic: "a", Partition: new(int32(0)), Error: "KAFKA_STORAGE_ERROR"})
	req.SessionID, req.SessionEpoch, req.Topics = session, 1, nil
	resp := conn.ask(req).(*kmsg.FetchResponse)
	if resp.SessionID != session || len(resp.Topics) != 1 || resp.Topics[0].Partitions[0].ErrorCode != kerr.KafkaStorageError.Code {
		t.Errorf("%+v", resp)
	}
}

func TestAnErrorKeepsATopicFromBeingCreated(t *testing.T) {
	c := twoTopics(t, config.Fault{Action: "error", Topic: "denied", Error: "TOPIC_AUTHORIZATION_FAILED"})
	conn := dialBroker(t, c, 1)
	created := conn.ask(&kmsg.CreateTopicsRequest{Version: 7, TimeoutMillis: 1000, Topics: []kmsg.CreateTopicsRequestTopic{
		{Topic: "denied", NumPartitions: 1, ReplicationFactor: 1}, {Topic: "fine", NumPartitions: 1, ReplicationFactor: 1},
	}}).(*kmsg.CreateTopicsResponse)
	if got := created.Topics; len(got) != 2 || got[0].ErrorCode != 0 || got[1].Topic != "denied" || got[1].ErrorCode != kerr.TopicAuthorizationFailed.Code {
		t.Errorf("%+v", got)
	}
	described := conn.ask(&kmsg.MetadataRequest{Version: 13, AllowAutoTopicCreation: true, Topics: []kmsg.MetadataRequestTopic{{Topic: new("denied")}}}).(*kmsg.MetadataResponse)
	if len(described.Brokers) != 1 || described.ErrorCode != 0 || len(described.Topics) != 1 || described.Topics[0].ErrorCode != kerr.TopicAuthorizationFailed.Code {
		t.Errorf("%+v", described)
	}
	if _, err := c.Topic("denied"); !errors.Is(err, broker.ErrNotFound) {
		t.Errorf("the topic exists: %v", err)
	}
	expectCommitted(t, c, "fine", 0)
}

func TestAHungConnectionAppliesNothingUntilItIsClosed(t *testing.T) {
	c := twoTopics(t)
	id := addFault(t, c, config.Fault{Action: "hang", API: "Produce", Topic: "a"})
	leaving, staying := dialBroker(t, c, 1), dialBroker(t, c, 1)
	leaving.send(produceOne("a", 1, -1, "x"))
	leaving.send(produceOne("b", 1, -1, "behind it"))
	staying.send(produceOne("a", 1, -1, "x"))
	awaitHits(t, c, 2)
	must(t, leaving.Close())
	eventually(t, "one connection is left", func() bool { return c.Status().Brokers[0].Connections == 1 })
	must(t, c.RemoveFault(id))
	staying.expectHangUp()
	expectCommitted(t, c, "a", 0)
	expectCommitted(t, c, "b", 0)
	if err := c.RemoveFault(id); !errors.Is(err, broker.ErrNotFound) {
		t.Errorf("removed twice: %v", err)
	}
}

func TestADelayedAnswerComesWhenItIsDueOrTheFaultIsRemoved(t *testing.T) {
	c := twoTopics(t, config.Fault{Action: "delay", API: "Produce", Delay: config.Duration(time.Hour)})
	conn, req := dialBroker(t, c, 1), produceOne("a", 1, -1, "x")
	conn.send(req)
	conn.send(req)
	awaitHits(t, c, 1)
	must(t, c.AdvanceClock(50*time.Minute))
	expectCommitted(t, c, "a", 1) // the second waits behind the first
	must(t, c.AdvanceClock(10*time.Minute))
	conn.receive(req)
	awaitHits(t, c, 2)
	c.ClearFaults()
	if got := produced(conn.receive(req)); got.BaseOffset != 1 {
		t.Errorf("%+v", got)
	}
}

func TestAThrottleIsToldAndEnforcedBesideAnError(t *testing.T) {
	const throttle = 50 * time.Millisecond
	c := twoTopics(t,
		config.Fault{Action: "throttle", Delay: config.Duration(throttle), Times: 1},
		config.Fault{Action: "error", Error: "MESSAGE_TOO_LARGE", Times: 1})
	conn, start := dialBroker(t, c, 1), time.Now()
	resp := conn.ask(produceOne("a", 1, -1, "x")).(*kmsg.ProduceResponse)
	if resp.ThrottleMillis != 50 || produced(resp).ErrorCode != kerr.MessageTooLarge.Code {
		t.Errorf("%+v", resp)
	}
	conn.ask(produceOne("a", 1, -1, "x"))
	if time.Since(start) < throttle {
		t.Error("the next request was served during the throttle")
	}
}

func TestAFaultExpiresAndAResetBringsBackOnlyTheConfiguredOnes(t *testing.T) {
	c := twoTopics(t, config.Fault{Action: "drop-request", For: config.Duration(time.Hour)})
	addFault(t, c, config.Fault{Action: "hang", API: "Heartbeat"})
	must(t, c.AdvanceClock(time.Hour))
	dialBroker(t, c, 1).ask(produceOne("a", 1, -1, "x"))
	must(t, c.Reset())
	if got := c.Faults(); len(got) != 1 || !got[0].Active || got[0].Action != "drop-request" {
		t.Errorf("%+v", got)
	}
	if _, err := broker.Start(config.Options{Faults: []config.Fault{{Action: "hang", Broker: 2}}}); err == nil || !strings.Contains(err.Error(), "no broker 2") {
		t.Errorf("started with a fault on no broker: %v", err)
	}
}

func TestAClockJumpExpiresTheMembersWhoseHeartbeatsAFaultHolds(t *testing.T) {
	const hour = config.Duration(time.Hour)
	for spec, members := range map[config.Fault]int{
		{Action: "hang", API: "ConsumerGroupHeartbeat", ClientID: "raw"}: 0,
		{Action: "drop-request", Group: "g"}:                             0,
		{Action: "delay", Delay: hour}:                                   0,
		{Action: "delay", Delay: hour / 3600}:                            1,
		{Action: "hang", API: "Heartbeat"}:                               1,
		{Action: "hang", ClientID: "other"}:                              1,
		{Action: "hang", Group: "other"}:                                 1,
		{Action: "hang", For: hour}:                                      0,
		{Action: "hang", For: hour / 3600}:                               1,
		{Action: "drop-request", Times: 1}:                               1,
	} {
		c := twoTopics(t)
		conn := dialBroker(t, c, 1)
		conn.ask(&kmsg.FindCoordinatorRequest{CoordinatorKey: "g"})
		conn.ask(&kmsg.ConsumerGroupHeartbeatRequest{
			Version: 1, Group: "g", MemberID: "m", RebalanceTimeoutMillis: 1000,
			SubscribedTopicNames: []string{"a"}, Topics: []kmsg.ConsumerGroupHeartbeatRequestTopic{},
		})
		addFault(t, c, spec)
		must(t, c.AdvanceClock(46*time.Second))
		g, err := c.Group("g")
		must(t, err)
		if len(g.Members) != members {
			t.Errorf("%+v leaves %d members, want %d", spec, len(g.Members), members)
		}
	}
}

func TestASpentFaultThatMakesRoomClosesTheConnectionsItHung(t *testing.T) {
	c := twoTopics(t, config.Fault{Action: "hang", API: "Produce", Times: 1})
	conn := dialBroker(t, c, 1)
	conn.send(produceOne("a", -1, -1, "x"))
	awaitHits(t, c, 1)
	for range 1000 {
		addFault(t, c, config.Fault{Action: "hang", Topic: "b"})
	}
	conn.expectHangUp()
}

func TestASeedRepeatsAFaultsDrawsWhateverElseHappened(t *testing.T) {
	draws := func(c *broker.Cluster) (hit []bool) {
		conn := dialBroker(t, c, 1)
		for range 64 {
			hit = append(hit, produced(conn.ask(produceOne("orders", 1, -1, "a"))).ErrorCode != 0)
		}
		return hit
	}
	opts := config.Options{Seed: 5, Topics: []config.TopicSpec{{Name: "orders"}}, Faults: []config.Fault{
		{Action: "error", API: "Produce", Error: "NOT_ENOUGH_REPLICAS", Probability: 0.5},
		{Action: "delay", API: "Metadata", Delay: 1, Probability: 0.5},
	}}
	c := startCluster(t, opts)
	first := draws(c)
	must(t, c.Reset())
	_, err := c.CreateTopic(config.TopicSpec{Name: "other"})
	must(t, err)
	dialBroker(t, c, 1).ask(&kmsg.MetadataRequest{})
	opts.Seed++
	if again, other := draws(c), draws(startCluster(t, opts)); !slices.Equal(first, again) || slices.Equal(first, other) {
		t.Errorf("got %v, after a reset %v, and with another seed %v", first, again, other)
	}
}
