package broker_test

import (
	"hash/crc32"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/wire"
)

const anHour = config.Duration(time.Hour)

func expectCode(t *testing.T, what string, code int16, want string) {
	t.Helper()
	if got := wire.ErrorName(code); got != want {
		t.Errorf("%s got %s, want %s", what, got, want)
	}
}

// fetchedBatches words each batch of a reply as "good" or "bad", by its checksum.
func fetchedBatches(t *testing.T, resp kmsg.Response) string {
	t.Helper()
	var words []string
	for data := resp.(*kmsg.FetchResponse).Topics[0].Partitions[0].RecordBatches; len(data) > 0; {
		var batch kmsg.RecordBatch
		must(t, batch.ReadFrom(data))
		size, word := int(batch.Length)+12, "good"
		if uint32(batch.CRC) != crc32.Checksum(data[21:size], crc32.MakeTable(crc32.Castagnoli)) {
			word = "bad"
		}
		words, data = append(words, word), data[size:]
	}
	return strings.Join(words, " ")
}

func TestFaultsChangeTheBatchesOfAFetch(t *testing.T) {
	for want, f := range map[string]config.Fault{
		"good":          {Action: "short-fetch"},
		"bad good good": {Action: "corrupt-batch"},
		"good bad good": {Action: "corrupt-batch", Topic: "a", Partition: new(int32(0)), Offset: new(int64(1))},
	} {
		f.Times = 1
		c := twoTopics(t, f)
		conn := dialBroker(t, c, 1)
		empty := fetchFrom("a", 0)
		empty.MaxWaitMillis = 0
		conn.ask(empty) // must not use up the hit
		for range 3 {
			conn.ask(produceOne("a", -1, -1, "x"))
		}
		for _, want := range []string{want, "good good good"} {
			if got := fetchedBatches(t, conn.ask(fetchFrom("a", 0))); got != want {
				t.Errorf("%s: the batches are %q, want %q", f.Describe(), got, want)
			}
		}
	}
}

func commitAt(topic string, offset int64, memberID string, epoch int32) *kmsg.OffsetCommitRequest {
	return &kmsg.OffsetCommitRequest{Version: 9, Group: "g", MemberID: memberID, Generation: epoch, Topics: []kmsg.OffsetCommitRequestTopic{
		{Topic: topic, Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Offset: offset}}},
	}}
}

func commitCode(resp kmsg.Response) int16 {
	return resp.(*kmsg.OffsetCommitResponse).Topics[0].Partitions[0].ErrorCode
}

func TestAnOffsetSelectsTheRequestsForOneRecord(t *testing.T) {
	at := config.Fault{Action: "error", Error: "UNKNOWN_SERVER_ERROR", Topic: "a", Partition: new(int32(0)), Offset: new(int64(1)), Times: 1}
	var faults []config.Fault
	for _, at.API = range []string{"Produce", "Fetch", "OffsetCommit"} {
		faults = append(faults, at)
	}
	c := twoTopics(t, faults...)
	conn, reader := dialBroker(t, c, 1), dialBroker(t, c, 1)
	fetchCode := func(resp kmsg.Response) int16 { return resp.(*kmsg.FetchResponse).Topics[0].Partitions[0].ErrorCode }
	expectCode(t, "the write at 0", produced(conn.ask(produceOne("a", -1, -1, "x"))).ErrorCode, "NONE")
	expectCode(t, "a fetch of 0", fetchCode(reader.ask(fetchFrom("a", 0))), "NONE")
	reader.send(fetchFrom("a", 1))
	expectCode(t, "the write at 1", produced(conn.ask(produceOne("a", -1, -1, "x"))).ErrorCode, at.Error)
	expectCode(t, "its retry", produced(conn.ask(produceOne("a", -1, -1, "x"))).ErrorCode, "NONE")
	expectCode(t, "the fetch that waited for 1", fetchCode(reader.receive(fetchFrom("a", 1))), at.Error)
	expectCode(t, "a commit of 1", commitCode(conn.ask(commitAt("a", 1, "", -1))), "NONE")
	expectCode(t, "a commit of 2", commitCode(conn.ask(commitAt("a", 2, "", -1))), at.Error)
}

func joinConsumerGroup(conn rawConn) *kmsg.ConsumerGroupHeartbeatResponse {
	return conn.ask(&kmsg.ConsumerGroupHeartbeatRequest{
		Version: 1, Group: "g", MemberID: "m", RebalanceTimeoutMillis: 60_000, SubscribedTopicNames: []string{"a"},
		Topics: []kmsg.ConsumerGroupHeartbeatRequestTopic{},
	}).(*kmsg.ConsumerGroupHeartbeatResponse)
}

func TestAMemberIsEvictedJustBeforeItsCommit(t *testing.T) {
	c := twoTopics(t, config.Fault{Action: "evict-member", API: "OffsetCommit", Times: 1})
	conn := dialBroker(t, c, 1)
	expectCode(t, "a commit from outside a group", commitCode(conn.ask(commitAt("a", 0, "", -1))), "NONE")
	for _, want := range []string{"UNKNOWN_MEMBER_ID", "NONE"} {
		expectCode(t, "a member's commit", commitCode(conn.ask(commitAt("a", 0, "m", joinConsumerGroup(conn).MemberEpoch))), want)
	}
}

func TestALoadingCoordinatorAnswersAsKafkasDoes(t *testing.T) {
	c := twoTopics(t)
	conn := dialBroker(t, c, 1)
	epoch := joinConsumerGroup(conn).MemberEpoch
	id := addFault(t, c, config.Fault{Action: "coordinator-loading", Group: "g", Delay: anHour})
	const loading = "COORDINATOR_LOAD_IN_PROGRESS"
	expectCode(t, "OffsetCommit", commitCode(conn.ask(commitAt("a", 0, "m", epoch))), loading)
	expectCode(t, "ListGroups", conn.ask(&kmsg.ListGroupsRequest{}).(*kmsg.ListGroupsResponse).ErrorCode, loading)
	expectCode(t, "Heartbeat", conn.ask(&kmsg.HeartbeatRequest{Group: "g"}).(*kmsg.HeartbeatResponse).ErrorCode, "NONE")
	expectCode(t, "SyncGroup", conn.ask(&kmsg.SyncGroupRequest{Group: "g"}).(*kmsg.SyncGroupResponse).ErrorCode, "REBALANCE_IN_PROGRESS")
	if hits := c.Faults()[0].Hits; hits != 1 {
		t.Errorf("one load counts as %d hits", hits)
	}
	must(t, c.RemoveFault(id))
	expectCode(t, "the loaded member's commit", commitCode(conn.ask(commitAt("a", 0, "m", epoch))), "NONE")
}

func TestLateMarkersOutlastALoadOfTheirCoordinator(t *testing.T) {
	c := startCluster(t, config.Options{
		Topics: []config.TopicSpec{{Name: "out"}},
		Faults: []config.Fault{{Action: "late-markers", Delay: anHour, Times: 1}},
	})
	conn := dialBroker(t, c, 1)
	initialize := func() *kmsg.InitProducerIDResponse {
		return conn.ask(&kmsg.InitProducerIDRequest{TransactionalID: new("tx"), TransactionTimeoutMillis: 60_000}).(*kmsg.InitProducerIDResponse)
	}
	id := initialize().ProducerID
	expectWrite(t, conn.ask(inTransaction(t, id, 0)), 0, 0)
	ended := conn.ask(&kmsg.EndTxnRequest{Version: 5, TransactionalID: "tx", ProducerID: id, Commit: true}).(*kmsg.EndTxnResponse)
	expectCode(t, "EndTxn", ended.ErrorCode, "NONE")
	expectCode(t, "the next producer", initialize().ErrorCode, "CONCURRENT_TRANSACTIONS")
	addFault(t, c, config.Fault{Action: "coordinator-loading", Delay: config.Duration(30 * time.Minute), Times: 1})
	expectCode(t, "the next producer", initialize().ErrorCode, "COORDINATOR_LOAD_IN_PROGRESS")
	if audit, _ := c.Audit(broker.AuditOptions{}); len(audit.Findings) > 0 {
		t.Errorf("a transaction whose coordinator is loading is reported: %+v", audit.Findings)
	}
	for _, stable := range []int64{0, 2} { // one marker, though two coordinators had it to send
		must(t, c.AdvanceClock(40*time.Minute))
		if p := partitionOf(t, c, "out", 0); p.LastStableOffset != stable {
			t.Errorf("the last stable offset is %d, want %d", p.LastStableOffset, stable)
		}
	}
}

func TestBrokersLearnOfATopicLate(t *testing.T) {
	c := startCluster(t, config.Options{Brokers: 2, Faults: []config.Fault{{Action: "late-metadata", Broker: 2, Delay: config.Duration(4 * time.Minute)}}})
	_, err := c.CreateTopic(config.TopicSpec{Name: "a", Replicas: 2})
	must(t, err)
	must(t, c.MoveLeader("a", 0, 2))
	knows := func(id int32) bool {
		conn := dialBroker(t, c, id)
		named := conn.ask(&kmsg.MetadataRequest{Version: 12, Topics: []kmsg.MetadataRequestTopic{{Topic: new("a")}}, AllowAutoTopicCreation: true})
		all := conn.ask(&kmsg.MetadataRequest{Version: 12})
		listed := slices.ContainsFunc(all.(*kmsg.MetadataResponse).Topics, func(t kmsg.MetadataResponseTopic) bool { return *t.Topic == "a" })
		if code := named.(*kmsg.MetadataResponse).Topics[0].ErrorCode; listed != (code == 0) || !listed && code != kerr.UnknownTopicOrPartition.Code {
			t.Errorf("broker %d lists the topic: %t, and answers its name with %d", id, listed, code)
		}
		return listed
	}
	write := func() int16 { return produced(dialBroker(t, c, 2).ask(produceOne("a", -1, -1, "x"))).ErrorCode }
	if !knows(1) || knows(2) {
		t.Error("only broker 1 should know the topic")
	}
	expectCode(t, "a write to its leader", write(), "UNKNOWN_TOPIC_OR_PARTITION")
	must(t, c.AdvanceClock(4*time.Minute)) // less than it takes for the preferred leader to return
	if !knows(2) {
		t.Error("broker 2 should know the topic by now")
	}
	expectCode(t, "a later write", write(), "NONE")
}

func TestAFaultIsUnusedUntilItHasHitOnce(t *testing.T) {
	hits, never := config.Fault{Action: "delay", Delay: 1, API: "Produce"}, config.Fault{Action: "drop-request", API: "EndTxn"}
	c := twoTopics(t, hits)
	must(t, c.RemoveFault(addFault(t, c, never)))
	if got := c.UnusedFaults(); !slices.Equal(got, []config.Fault{hits, never}) {
		t.Errorf("unused at first: %+v", got)
	}
	dialBroker(t, c, 1).ask(produceOne("a", -1, -1, "x"))
	must(t, c.Reset())
	if got := c.UnusedFaults(); !slices.Equal(got, []config.Fault{never}) {
		t.Errorf("unused after a hit and a reset: %+v", got)
	}
}

func TestAnEffectThatCouldNeverHitIsRefused(t *testing.T) {
	c := twoTopics(t)
	for want, f := range map[string]config.Fault{
		"does not hit Produce, but Fetch":  {Action: "short-fetch", API: "Produce"},
		"needs a delay":                    {Action: "late-markers"},
		"only selectors are topic and":     {Action: "late-metadata", Delay: 1, ClientID: "c"},
		"needs its topic and partition":    {Action: "hang", Topic: "a", Offset: new(int64(0))},
		"ListOffsets has no offset":        {Action: "hang", API: "ListOffsets", Topic: "a", Partition: new(int32(0)), Offset: new(int64(0))},
		"no API has all of this fault's s": {Action: "late-markers", Delay: 1, Group: "g"},
	} {
		if _, err := c.AddFault(f); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", f.Describe(), err, want)
		}
	}
}
