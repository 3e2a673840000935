//go:build !race

package broker_test

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/testdata/heap"
)

// A growth makes the cluster keep something for the ith time, and returns the answer's error code.
type growth func(c *broker.Cluster, conn rawConn, i int) int16

// refusedGrowths add state that has to be refused at some point.
var refusedGrowths = map[string]growth{
	"group settings": func(_ *broker.Cluster, conn rawConn, i int) int16 {
		return conn.ask(&kmsg.IncrementalAlterConfigsRequest{Version: 1, Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
			ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: longName(i, 30_000),
			Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: "consumer.session.timeout.ms", Value: new("50000")}},
		}}}).(*kmsg.IncrementalAlterConfigsResponse).Resources[0].ErrorCode
	},
	"topic settings": func(_ *broker.Cluster, conn rawConn, i int) int16 {
		return conn.ask(&kmsg.CreateTopicsRequest{Version: 7, TimeoutMillis: 1000, Topics: []kmsg.CreateTopicsRequestTopic{{
			Topic: longName(i, 10), NumPartitions: 1, ReplicationFactor: 1,
			Configs: []kmsg.CreateTopicsRequestTopicConfig{{Name: "leader.replication.throttled.replicas", Value: new(strings.Repeat("0:1,", 8000) + "0:1")}},
		}}}).(*kmsg.CreateTopicsResponse).Topics[0].ErrorCode
	},
	"quotas": func(_ *broker.Cluster, conn rawConn, i int) int16 {
		return conn.ask(&kmsg.AlterClientQuotasRequest{Version: 1, Entries: []kmsg.AlterClientQuotasRequestEntry{{
			Entity: []kmsg.AlterClientQuotasRequestEntryEntity{{Type: "user", Name: new(longName(i, 30_000))}},
			Ops:    []kmsg.AlterClientQuotasRequestEntryOp{{Key: "producer_byte_rate", Value: 1}},
		}}}).(*kmsg.AlterClientQuotasResponse).Entries[0].ErrorCode
	},
	"ACLs": func(_ *broker.Cluster, conn rawConn, i int) int16 {
		return conn.ask(&kmsg.CreateACLsRequest{Version: 3, Creations: []kmsg.CreateACLsRequestCreation{{
			ResourceType: kmsg.ACLResourceTypeTopic, ResourceName: longName(i, 4000), ResourcePatternType: kmsg.ACLResourcePatternTypeLiteral,
			Principal: "User:a", Host: "*", Operation: kmsg.ACLOperationRead, PermissionType: kmsg.ACLPermissionTypeAllow,
		}}}).(*kmsg.CreateACLsResponse).Results[0].ErrorCode
	},
	"credentials": func(_ *broker.Cluster, conn rawConn, i int) int16 {
		return conn.ask(&kmsg.AlterUserSCRAMCredentialsRequest{Upsertions: []kmsg.AlterUserSCRAMCredentialsRequestUpsertion{{
			Name: longName(i, 4000), Mechanism: 1, Iterations: 4096, Salt: []byte("s"), SaltedPassword: []byte("p"),
		}}}).(*kmsg.AlterUserSCRAMCredentialsResponse).Results[0].ErrorCode
	},
	"metadata of members": func(_ *broker.Cluster, conn rawConn, i int) int16 {
		return joinAlone(conn, i, "other", make([]byte, 4<<20)).ErrorCode
	},
	"empty groups": func(_ *broker.Cluster, conn rawConn, i int) int16 {
		for j := range 4 {
			conn.commitOffset(longName(4*i+j+1, 10), "t", 1, "")
		}
		return conn.commitOffset(longName(i, 20), "t", 1, "")
	},
	"topics of classic members": func(_ *broker.Cluster, conn rawConn, i int) int16 {
		return joinAlone(conn, i, "consumer", (&kmsg.ConsumerMemberMetadata{Topics: make([]string, 50_000)}).AppendTo(nil)).ErrorCode
	},
	"assignments": func(_ *broker.Cluster, conn rawConn, i int) int16 {
		joined := joinAlone(conn, i, "other", nil)
		return cmp.Or(joined.ErrorCode, conn.ask(&kmsg.SyncGroupRequest{
			Group: longName(i, 10), Generation: joined.Generation, MemberID: joined.MemberID,
			GroupAssignment: []kmsg.SyncGroupRequestGroupAssignment{{MemberID: joined.MemberID, MemberAssignment: make([]byte, 200_000)}},
		}).(*kmsg.SyncGroupResponse).ErrorCode)
	},
	"assigned partitions": func(_ *broker.Cluster, conn rawConn, i int) int16 { return beatAlone(conn, i, []string{"wide"}, "") },
	"tasks of streams groups": func(_ *broker.Cluster, conn rawConn, i int) int16 {
		req := joinStreams(longName(i, 10), "m", kmsg.StreamsGroupHeartbeatRequestTopologySubtopology{SourceTopics: []string{"wide"}})
		return conn.ask(req).(*kmsg.StreamsGroupHeartbeatResponse).ErrorCode
	},
	"topologies": func(_ *broker.Cluster, conn rawConn, i int) int16 {
		req := joinStreams(longName(i, 10), "m")
		for j := range 300 {
			req.Topology.Subtopologies = append(req.Topology.Subtopologies, kmsg.StreamsGroupHeartbeatRequestTopologySubtopology{
				SubtopologyID: strconv.Itoa(j), SourceTopics: []string{"s" + strconv.Itoa(j)},
			})
		}
		return conn.ask(req).(*kmsg.StreamsGroupHeartbeatResponse).ErrorCode
	},
	"subscriptions": func(_ *broker.Cluster, conn rawConn, i int) int16 {
		var names []string
		for j := range 1000 {
			names = append(names, longName(j, 50))
		}
		return beatAlone(conn, i, names, "")
	},
	"patterns": func(_ *broker.Cluster, conn rawConn, i int) int16 { return beatAlone(conn, i, nil, "(a|b{100}){100}") },
	"offsets": func(_ *broker.Cluster, conn rawConn, i int) int16 {
		commit := &kmsg.OffsetCommitRequest{Version: 8, Group: longName(i, 10), Generation: -1, Topics: []kmsg.OffsetCommitRequestTopic{{Topic: "wide"}}}
		for j := range int32(1000) {
			commit.Topics[0].Partitions = append(commit.Topics[0].Partitions, kmsg.OffsetCommitRequestTopicPartition{Partition: j})
		}
		return conn.ask(commit).(*kmsg.OffsetCommitResponse).Topics[0].Partitions[0].ErrorCode
	},
	"transactions": func(_ *broker.Cluster, conn rawConn, i int) int16 {
		id, topic := longName(i, 10), kmsg.AddPartitionsToTxnRequestTopic{Topic: "wide"}
		for j := range int32(1000) {
			topic.Partitions = append(topic.Partitions, j)
		}
		producer := conn.ask(&kmsg.InitProducerIDRequest{TransactionalID: &id, TransactionTimeoutMillis: 600_000}).(*kmsg.InitProducerIDResponse)
		add := &kmsg.AddPartitionsToTxnRequest{TransactionalID: id, ProducerID: producer.ProducerID, Topics: []kmsg.AddPartitionsToTxnRequestTopic{topic}}
		return cmp.Or(producer.ErrorCode, conn.ask(add).(*kmsg.AddPartitionsToTxnResponse).Topics[0].Partitions[0].ErrorCode)
	},
	"faults": func(c *broker.Cluster, _ rawConn, i int) int16 {
		if _, err := c.AddFault(config.Fault{Action: "hang", ClientID: longName(i, 100_000)}); err != nil && strings.Contains(err.Error(), "--memory-limit") {
			return kerr.PolicyViolation.Code
		}
		return 0
	},
}

func joinAlone(conn rawConn, i int, protocolType string, metadata []byte) *kmsg.JoinGroupResponse {
	return conn.ask(&kmsg.JoinGroupRequest{
		Version: 3, Group: longName(i, 10), SessionTimeoutMillis: 600_000, RebalanceTimeoutMillis: 600_000, ProtocolType: protocolType,
		Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "p", Metadata: metadata}},
	}).(*kmsg.JoinGroupResponse)
}

func beatAlone(conn rawConn, i int, names []string, regex string) int16 {
	return conn.ask(&kmsg.ConsumerGroupHeartbeatRequest{
		Version: 1, Group: longName(i, 10), MemberID: "m", RebalanceTimeoutMillis: 600_000,
		SubscribedTopicNames: names, SubscribedTopicRegex: &regex, Topics: []kmsg.ConsumerGroupHeartbeatRequestTopic{},
	}).(*kmsg.ConsumerGroupHeartbeatResponse).ErrorCode
}

// askAs sends a request under a client id.
func askAs(conn rawConn, clientID string, req kmsg.Request) kmsg.Response {
	_, err := conn.Write(kmsg.NewRequestFormatter(kmsg.FormatterClientID(clientID)).AppendRequest(nil, req, 1))
	must(conn.t, err)
	return conn.receive(req)
}

// forgottenGrowths add what the cluster may forget, so they are never refused.
var forgottenGrowths = map[string]growth{
	"fetch sessions": func(_ *broker.Cluster, conn rawConn, i int) int16 {
		req := fetchFrom(longName(i, 30_000), 0)
		req.SessionEpoch, req.MaxWaitMillis = 0, 0
		req.Topics = append(req.Topics, fetchFrom(longName(i, 30_001), 0).Topics...)
		return conn.ask(req).(*kmsg.FetchResponse).ErrorCode
	},
	"producers in the audit": func(_ *broker.Cluster, conn rawConn, i int) int16 {
		req := produceOne("t", 1, -1, "")
		req.Topics[0].Partitions[0].Partition = int32(i % 50)
		return produced(askAs(conn, longName(i, 30_000), req)).ErrorCode
	},
	"commits of one offset": func(_ *broker.Cluster, conn rawConn, i int) int16 {
		commit := &kmsg.OffsetCommitRequest{Version: 8, Group: "g", Generation: -1, Topics: []kmsg.OffsetCommitRequestTopic{{Topic: "t"}}}
		commit.Topics[0].Partitions = slices.Repeat([]kmsg.OffsetCommitRequestTopicPartition{{Offset: int64(i), Metadata: new(longName(i, 4000))}}, 10)
		var code int16
		eventually(conn.t, "compaction has caught up", func() bool {
			code = conn.ask(commit).(*kmsg.OffsetCommitResponse).Topics[0].Partitions[0].ErrorCode
			return code != kerr.CoordinatorNotAvailable.Code
		})
		return code
	},
	"quota meters": func(_ *broker.Cluster, conn rawConn, i int) int16 {
		if i == 0 {
			conn.ask(&kmsg.AlterClientQuotasRequest{Entries: []kmsg.AlterClientQuotasRequestEntry{{
				Entity: []kmsg.AlterClientQuotasRequestEntryEntity{{Type: "client-id"}},
				Ops:    []kmsg.AlterClientQuotasRequestEntryOp{{Key: "request_percentage", Value: 1e6}},
			}}})
		}
		return askAs(conn, longName(i, 30_000), &kmsg.ListGroupsRequest{}).(*kmsg.ListGroupsResponse).ErrorCode
	},
	"events and rebalances": func(_ *broker.Cluster, conn rawConn, i int) int16 {
		beat := &kmsg.ConsumerGroupHeartbeatRequest{
			Version: 1, Group: "g", MemberID: longName(i, 22), RebalanceTimeoutMillis: 600_000,
			SubscribedTopicNames: []string{"none"}, Topics: []kmsg.ConsumerGroupHeartbeatRequestTopic{},
		}
		code := askAs(conn, longName(i, 30_000), beat).(*kmsg.ConsumerGroupHeartbeatResponse).ErrorCode
		conn.ask(&kmsg.ConsumerGroupHeartbeatRequest{Version: 1, Group: "g", MemberID: beat.MemberID, MemberEpoch: -1, RebalanceTimeoutMillis: -1})
		return code
	},
}

func TestWhatClientsMakeTheClusterKeepIsBounded(t *testing.T) {
	const limit, allowance, journal = 4 << 20, 16 << 20, 7 << 20
	run := func(t *testing.T, grow growth, times int, want int16, most int64) {
		if heap.RanAlone(t) {
			return
		}
		c := startCluster(t, config.Options{
			MemoryLimit: limit, ACLs: strings.HasSuffix(t.Name(), "ACLs"), Topics: []config.TopicSpec{{Name: "t", Partitions: 50}, {Name: "wide", Partitions: 1000}},
			Settings: map[string]string{"allow.everyone.if.no.acl.found": "true", "group.initial.rebalance.delay.ms": "0"},
		})
		conn := dialBroker(t, c, 1)
		conn.ask(&kmsg.FindCoordinatorRequest{CoordinatorKey: "g"})
		before, code, i := heap.Live(), int16(0), 0
		for ; i < times && code == 0; i++ {
			code = grow(c, conn, i)
		}
		grown, counted := heap.Live()-before, c.Status().MemoryBytes
		if code != want || grown > most || counted > limit+allowance/2 {
			t.Errorf("request %d answers %d, the heap grew by %d, and %d bytes are counted", i, code, grown, counted)
		}
	}
	for name, grow := range refusedGrowths {
		t.Run(name, func(t *testing.T) { run(t, grow, 9000, kerr.PolicyViolation.Code, limit*5/4+allowance+journal) })
	}
	for name, grow := range forgottenGrowths {
		t.Run(name, func(t *testing.T) { run(t, grow, 1000, 0, 10<<20+journal) })
	}
}

func TestDeletedStateMakesRoomAgain(t *testing.T) {
	c, conn := withTopic(t, config.Options{MemoryLimit: 1 << 20}, nil)
	for i := 0; refusedGrowths["faults"](c, conn, i) == 0; i++ {
		if i == 999 {
			t.Fatal("no fault was refused")
		}
	}
	if code := conn.store("t", 500_000); code != kerr.KafkaStorageError.Code {
		t.Errorf("a write beside the state answers %d", code)
	}
	c.ClearFaults()
	eventually(t, "a write fits", func() bool { return conn.store("t", 500_000) == 0 })
}

func TestConsumersJoinAndCommitInAClusterThatIsFullOfRecords(t *testing.T) {
	c := startCluster(t, config.Options{MemoryLimit: 1 << 20, Topics: []config.TopicSpec{{Name: "t"}}})
	conn := dialBroker(t, c, 1)
	fillUp(t, conn, 10_000)
	for i := range 500 {
		if joined, committed := beatAlone(conn, i, []string{"t"}, ""), conn.commitOffset(longName(i, 20), "t", 1, ""); joined != 0 || committed != 0 {
			t.Fatalf("group %d joins with %d and commits with %d", i, joined, committed)
		}
	}
}

func TestAGroupThatRunsIsNotRefusedWhenStateFillsTheLimit(t *testing.T) {
	conn := dialBroker(t, startCluster(t, config.Options{
		MemoryLimit: 1 << 20, Topics: []config.TopicSpec{{Name: "t"}}, Settings: map[string]string{"group.initial.rebalance.delay.ms": "0"},
	}), 1)
	conn.commitOffset("g", "t", 1, "")
	beatAlone(conn, 0, []string{"t"}, "t.*")
	for i, size := 0, 100_000; size > 0; i++ {
		if joinAlone(conn, 1+i, "other", make([]byte, size)).ErrorCode != 0 {
			size /= 10
		}
	}
	if joined, committed := beatAlone(conn, 0, []string{"t"}, "t.*"), conn.commitOffset("g", "t", 2, ""); joined != 0 || committed != 0 {
		t.Errorf("a member that repeats itself gets %d, and a commit that moves an offset %d", joined, committed)
	}
}

func TestMembersWaitForPartitionsThatThereIsNoMemoryFor(t *testing.T) {
	logger, lines := observedLog()
	c := startCluster(t, config.Options{MemoryLimit: 1 << 20, Logger: logger, Settings: map[string]string{
		"group.initial.rebalance.delay.ms": "0", "group.consumer.assignment.interval.ms": "0",
	}})
	conn := dialBroker(t, c, 1)
	conn.ask(&kmsg.FindCoordinatorRequest{CoordinatorKey: "g"})
	epochs := make([]int32, 20)
	beat := func(i int) (assigned bool) {
		resp := conn.ask(&kmsg.ConsumerGroupHeartbeatRequest{
			Version: 1, Group: longName(i, 10), MemberID: "m", MemberEpoch: epochs[i], RebalanceTimeoutMillis: 600_000,
			SubscribedTopicNames: []string{"wide"}, Topics: []kmsg.ConsumerGroupHeartbeatRequestTopic{},
		}).(*kmsg.ConsumerGroupHeartbeatResponse)
		must(t, kerr.ErrorForCode(resp.ErrorCode))
		epochs[i] = resp.MemberEpoch
		return resp.Assignment != nil && len(resp.Assignment.Topics) > 0
	}
	for i := range epochs {
		beat(i)
	}
	_, err := c.CreateTopic(config.TopicSpec{Name: "wide", Partitions: 5000}) // 2 MB for each group
	must(t, err)
	assigned := 0
	for assigned < len(epochs) && beat(assigned) {
		assigned++
	}
	if assigned < 8 || assigned > 13 {
		t.Fatalf("%d groups have their partitions", assigned)
	}
	eventually(t, "the log says why", func() bool { return lines("which waits for them") > 0 })
	for i := range 3 {
		conn.ask(&kmsg.ConsumerGroupHeartbeatRequest{Version: 1, Group: longName(i, 10), MemberID: "m", MemberEpoch: -1, RebalanceTimeoutMillis: -1})
	}
	eventually(t, "the member gets them once there is room", func() bool { return beat(assigned) })
}
