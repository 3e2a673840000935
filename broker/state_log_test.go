package broker_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

// Long names and metadata stand in for many groups and producers.
func TestTheStateLogsStayBoundedThroughADay(t *testing.T) {
	const rounds, nameBytes, bound = 480, 8 << 10, 3 << 20
	c := startCluster(t, config.Options{Topics: []config.TopicSpec{{Name: "a"}}, Settings: map[string]string{
		"offsets.topic.num.partitions": "1", "transaction.state.log.num.partitions": "1", "group.initial.rebalance.delay.ms": "0",
	}})
	conn, long := dialBroker(t, c, 1), strings.Repeat("x", nameBytes)
	stored := func() (sizes []int64) {
		for _, topic := range conn.ask(&kmsg.DescribeLogDirsRequest{Version: 4}).(*kmsg.DescribeLogDirsResponse).Dirs[0].Topics {
			if strings.HasPrefix(topic.Topic, "__") {
				sizes = append(sizes, topic.Partitions[0].Size)
			}
		}
		return sizes
	}
	producer := conn.ask(&kmsg.InitProducerIDRequest{TransactionalID: &long, TransactionTimeoutMillis: 60_000}).(*kmsg.InitProducerIDResponse)
	for round := range rounds {
		joined := conn.ask(&kmsg.JoinGroupRequest{
			Version: 3, Group: "classic", ProtocolType: "other", SessionTimeoutMillis: 30_000, RebalanceTimeoutMillis: 30_000,
			Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "p", Metadata: []byte(long)}},
		}).(*kmsg.JoinGroupResponse)
		synced := conn.ask(&kmsg.SyncGroupRequest{Group: "classic", MemberID: joined.MemberID, Generation: joined.Generation}).(*kmsg.SyncGroupResponse)
		conn.ask(&kmsg.LeaveGroupRequest{Group: "classic", MemberID: joined.MemberID})

		beat := &kmsg.ConsumerGroupHeartbeatRequest{
			Version: 1, Group: "consumer", MemberID: fmt.Sprint("m", round), RackID: &long, RebalanceTimeoutMillis: 30_000,
			SubscribedTopicNames: []string{"a"}, Topics: []kmsg.ConsumerGroupHeartbeatRequestTopic{},
		}
		entered := conn.ask(beat).(*kmsg.ConsumerGroupHeartbeatResponse)
		beat.MemberEpoch = -1
		conn.ask(beat)

		conn.ask(&kmsg.AddPartitionsToTxnRequest{
			Version: 3, TransactionalID: long, ProducerID: producer.ProducerID,
			Topics: []kmsg.AddPartitionsToTxnRequestTopic{{Topic: "a", Partitions: []int32{0}}},
		})
		ended := conn.ask(&kmsg.EndTxnRequest{TransactionalID: long, ProducerID: producer.ProducerID, Commit: true}).(*kmsg.EndTxnResponse)
		if codes := [...]int16{synced.ErrorCode, entered.ErrorCode, ended.ErrorCode}; codes != [3]int16{} {
			t.Fatalf("round %d got the errors %v", round, codes)
		}

		must(t, c.AdvanceClock(24*time.Hour/rounds))
		// Each topic takes over two names' worth a round, so without compaction it passes the bound in a few hours.
		if sizes := stored(); len(sizes) != 2 || min(sizes[0], sizes[1]) == 0 || max(sizes[0], sizes[1]) > bound {
			t.Fatalf("after %d rounds the internal topics hold %v bytes", round+1, sizes)
		}
	}

	// What compaction has left is all that a new coordinator needs.
	must(t, c.KillBroker(1))
	must(t, c.StartBroker(1, broker.StartOptions{}))
	described := dialBroker(t, c, 1).ask(&kmsg.DescribeTransactionsRequest{TransactionalIDs: []string{long}}).(*kmsg.DescribeTransactionsResponse)
	if got := described.TransactionStates[0]; got.State != "CompleteCommit" || got.ProducerID != producer.ProducerID {
		t.Errorf("the loaded transactional id is %s with producer %d", got.State, got.ProducerID)
	}
}

func classicJoin(memberID string, rebalanceTimeoutMs int32) *kmsg.JoinGroupRequest {
	return &kmsg.JoinGroupRequest{
		Version: 3, Group: "g", MemberID: memberID, ProtocolType: "other", SessionTimeoutMillis: 600_000, RebalanceTimeoutMillis: rebalanceTimeoutMs,
		Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "p", Metadata: []byte{}}},
	}
}

// The leader epoch rises, and Kafka's group coordinator stays active (CoordinatorRuntime.scheduleLoadOperation).
func TestARebalanceOutlastsTheRemovalOfAFollower(t *testing.T) {
	c := startCluster(t, config.Options{Brokers: 3, Settings: map[string]string{
		"offsets.topic.num.partitions": "1", "offsets.topic.replication.factor": "3", "group.initial.rebalance.delay.ms": "0",
	}})
	leader := dialBroker(t, c, 1).ask(&kmsg.FindCoordinatorRequest{CoordinatorKey: "g"}).(*kmsg.FindCoordinatorResponse).NodeID
	conn := dialBroker(t, c, leader)
	joined := conn.ask(classicJoin("", 600_000)).(*kmsg.JoinGroupResponse)
	before := partitionOf(t, c, "__consumer_offsets", 0)
	must(t, c.Reassign("__consumer_offsets", 0, []int32{leader, leader%3 + 1}))
	if after := partitionOf(t, c, "__consumer_offsets", 0); after.Leader != leader || after.LeaderEpoch == before.LeaderEpoch {
		t.Fatalf("the partition went from %+v to %+v", before, after)
	}
	synced := conn.ask(&kmsg.SyncGroupRequest{Group: "g", MemberID: joined.MemberID, Generation: joined.Generation}).(*kmsg.SyncGroupResponse)
	if synced.ErrorCode != 0 {
		t.Errorf("SyncGroup got error %d", synced.ErrorCode)
	}
}

func TestAuditDoesNotBlameMembersThatWereOnlyLoaded(t *testing.T) {
	c := startCluster(t, config.Options{Settings: map[string]string{"group.initial.rebalance.delay.ms": "600000"}})
	members := func(n int) {
		eventually(t, fmt.Sprint(n, " members"), func() bool {
			g, err := c.Group("g")
			return err == nil && len(g.Members) == n
		})
	}
	join, conns := classicJoin("", 60_000), []rawConn{dialBroker(t, c, 1), dialBroker(t, c, 1), dialBroker(t, c, 1)}
	for i, conn := range conns {
		conn.send(join)
		members(i + 1)
	}
	must(t, c.AdvanceClock(11*time.Minute))
	leader := conns[0].receive(join).(*kmsg.JoinGroupResponse)
	conns[0].ask(&kmsg.SyncGroupRequest{Group: "g", MemberID: leader.MemberID, Generation: leader.Generation})
	must(t, c.LoadSnapshot(bytes.NewReader(snapshotOf(t, c))))

	dialBroker(t, c, 1).send(join)
	members(4)
	must(t, c.AdvanceClock(2*time.Minute)) // past the rebalance timeout, and within the sessions
	members(1)
	expectFindings(t, c, "", "")
}
