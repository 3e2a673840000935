package broker_test

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

func TestAuditDoesNotTakeCompactionForLoss(t *testing.T) {
	r := newGroupRig(t, 1, map[string]string{"log.cleanup.policy": "compact", "log.roll.ms": "1000"})
	send := func(key string) {
		must(t, r.client(kgo.DisableIdempotentWrite()).ProduceSync(r.ctx, kgo.KeyStringRecord(key, "v")).FirstErr())
	}
	send("kept")
	must(t, r.MoveLeader("orders", 0, 2))
	send("replaced") // the only record of its epoch
	must(t, r.MoveLeader("orders", 0, 1))
	send("replaced")
	must(t, r.AdvanceClock(time.Minute))
	send("last")
	must(t, r.AdvanceClock(time.Minute))
	if len(eventsOf(t, r.Cluster, broker.EventOptions{Topic: "orders", Kinds: []string{"log-compacted"}})) == 0 {
		t.Fatal("nothing was compacted")
	}
	must(t, r.KillBroker(3))
	must(t, r.StartBroker(3, broker.StartOptions{EmptyLog: true}))
	must(t, r.MoveLeader("orders", 0, 3))
	expectFindings(t, r.Cluster, "", "")
}

func TestAuditSeesARetryWhileTheFirstAnswerIsDelayed(t *testing.T) {
	mistake(t, "duplicate-write", "at offset 0 of orders-0 and sent it again", 1, func(r *groupRig, corrected bool) {
		request := produceOne("orders", -1, -1, "same")
		first, second := dialBroker(r.tb, r.Cluster, 1), dialBroker(r.tb, r.Cluster, 1)
		second.ask(&kmsg.MetadataRequest{})
		r.fault(config.Fault{Action: "delay", API: "Produce", Delay: config.Duration(time.Hour), Times: 1})
		first.send(request)
		eventually(r.tb, "it is stored", func() bool { return partitionOf(r.tb, r.Cluster, "orders", 0).LogEndOffset == 1 })
		if !corrected { // a connection that was open all along is another producer's
			second = dialBroker(r.tb, r.Cluster, 1)
		}
		second.ask(request)
	})
}

func TestAuditSeesARetryOfWhatAFrozenBrokerAppliedLate(t *testing.T) {
	for _, queued := range []int{0, 1} {
		r := newGroupRig(t, 1, nil)
		request, first := produceOne("orders", -1, -1, "same"), dialBroker(t, r.Cluster, 1)
		must(t, r.FreezeBroker(1))
		first.send(request)
		for range queued {
			first.send(produceOne("orders", -1, -1, "next"))
		}
		must(t, first.Close())
		eventually(t, "the broker has seen the client leave", func() bool {
			return len(eventsOf(t, r.Cluster, broker.EventOptions{Kinds: []string{"client-left"}})) > 0
		})
		must(t, r.ThawBroker(1))
		dialBroker(t, r.Cluster, 1).ask(request)
		expectFindings(t, r.Cluster, "duplicate-write", "at offset 0 of orders-0 and sent it again")
	}
}

func TestAuditRedeliveredAfterACrashDespiteARecentCommit(t *testing.T) {
	r := newGroupRig(t, 1, nil)
	r.send(r.client(), "a", "b")
	first := r.reader("first", kgo.HeartbeatInterval(30*time.Second))
	must(t, first.CommitRecords(r.ctx, r.take(first, 2)[0]))
	must(t, r.EvictMember("g", "first"))
	r.reader("second")
	r.settle(1)
	expectFindings(t, r.Cluster, "redelivered", "with offset 1 fetched")
}

func TestAuditRedeliveredWhenACommittedTransactionFollowsAnAbortedOne(t *testing.T) {
	r := newGroupRig(t, 1, nil)
	producer := r.client(kgo.TransactionalID("x"))
	for _, outcome := range []kgo.TransactionEndTry{kgo.TryAbort, kgo.TryCommit} {
		must(t, producer.BeginTransaction())
		r.send(producer, "a")
		must(t, producer.EndTransaction(r.ctx, outcome))
	}
	first := r.reader("first", kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	r.take(first, 1)
	first.Close()
	r.reader("second")
	r.settle(1)
	expectFindings(t, r.Cluster, "redelivered", "with offsets 0 to 3 fetched")
}

func TestAuditForgetsTheReadsOfADeletedTopic(t *testing.T) {
	r := newGroupRig(t, 1, nil)
	r.send(r.client(), "a")
	first := r.reader("first")
	r.take(first, 1)
	first.Close()
	must(t, r.DeleteTopic("orders"))
	_, err := r.CreateTopic(config.TopicSpec{Name: "orders"})
	must(t, err)
	r.send(r.client(), "b")
	r.take(r.reader("second"), 1)
	expectFindings(t, r.Cluster, "", "")
}

// librdkafka, kafka-python and every KIP-848 member leave like this when they poll too late.
func TestAuditRebalanceLoopWithNoStatedReason(t *testing.T) {
	mistake(t, "rebalance-loop", "3 times without saying why", 1, func(r *groupRig, corrected bool) {
		found := dialBroker(r.tb, r.Cluster, 1).ask(&kmsg.FindCoordinatorRequest{CoordinatorKey: "g"}).(*kmsg.FindCoordinatorResponse)
		coordinator := found.NodeID
		conn := dialBroker(r.tb, r.Cluster, coordinator)
		beat := func(epoch int32) {
			req := kmsg.NewPtrConsumerGroupHeartbeatRequest()
			req.Version, req.Group, req.MemberID, req.MemberEpoch, req.RebalanceTimeoutMillis = 1, "g", "m", epoch, 1000
			req.SubscribedTopicNames, req.Topics = []string{"orders"}, []kmsg.ConsumerGroupHeartbeatRequestTopic{}
			if resp := conn.ask(req).(*kmsg.ConsumerGroupHeartbeatResponse); resp.ErrorCode != 0 {
				r.tb.Fatalf("got %+v", resp)
			}
		}
		for range 4 {
			beat(0)
			must(r.tb, r.AdvanceClock(2*time.Second))
			beat(-1)
			if corrected { // it was closed, and another process starts
				conn = dialBroker(r.tb, r.Cluster, coordinator)
			}
		}
	})
}

func TestAuditSeesALossThatComesBeforeItsAnswer(t *testing.T) {
	mistake(t, "acked-write-lost", "Broker 2 had become leader without them before that answer", 1, func(r *groupRig, corrected bool) {
		if !corrected {
			must(r.tb, r.PauseReplication(2))
		}
		request, conn := produceOne("orders", 1, -1, "a"), dialBroker(r.tb, r.Cluster, 1)
		r.fault(config.Fault{Action: "delay", API: "Produce", Delay: config.Duration(time.Hour), Times: 1})
		conn.send(request)
		eventually(r.tb, "it is stored", func() bool { return partitionOf(r.tb, r.Cluster, "orders", 0).LogEndOffset == 1 })
		must(r.tb, r.MoveLeader("orders", 0, 2))
		r.ClearFaults()
		conn.receive(request)
	})
}

func TestAuditDoesNotTakeARetryOfDeletedRecordsForLoss(t *testing.T) {
	r := newGroupRig(t, 1, nil)
	request, conn := produceOne("orders", -1, 7, "a"), dialBroker(t, r.Cluster, 1)
	conn.ask(request)
	conn.ask(&kmsg.DeleteRecordsRequest{TimeoutMillis: 60_000, Topics: []kmsg.DeleteRecordsRequestTopic{
		{Topic: "orders", Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: 1}}},
	}})
	if retry := produced(conn.ask(request)); retry.ErrorCode != 0 || retry.BaseOffset != 0 || retry.LogStartOffset != 1 {
		t.Fatalf("the retry got %+v", retry)
	}
	must(t, r.MoveLeader("orders", 0, 2))
	expectFindings(t, r.Cluster, "", "")
}

func TestAuditWithdrawsALossWhenTheRecordsComeBack(t *testing.T) {
	r := newGroupRig(t, 1, nil)
	must(t, r.FreezeBroker(2))
	dialBroker(t, r.Cluster, 1).ask(produceOne("orders", 1, -1, "a"))
	must(t, r.KillBroker(1))
	expectFindings(t, r.Cluster, "acked-write-lost", "Broker 2 then became leader")
	must(t, r.KillBroker(2))
	if partitionOf(t, r.Cluster, "orders", 0).LogEndOffset != 1 {
		t.Fatal("broker 3 lacks the record")
	}
	expectFindings(t, r.Cluster, "", "")
}
