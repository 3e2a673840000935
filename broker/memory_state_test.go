package broker_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

// longName is the ith of the longest names that fit in size bytes.
func longName(i, size int) string { return fmt.Sprintf("%0*d", size, i) }

// A hoard makes the cluster keep something for the ith time, and returns the answer's error code.
type hoard func(c *broker.Cluster, conn rawConn, i int) int16

// refusedHoards grow state that has to be refused at some point.
var refusedHoards = map[string]hoard{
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
	"faults": func(c *broker.Cluster, _ rawConn, i int) int16 {
		if _, err := c.AddFault(config.Fault{Action: "hang", ClientID: longName(i, 100_000)}); err != nil && strings.Contains(err.Error(), "--memory-limit") {
			return kerr.PolicyViolation.Code
		}
		return 0
	},
}

// askAs sends a request under a client id.
func askAs(conn rawConn, clientID string, req kmsg.Request) kmsg.Response {
	_, err := conn.Write(kmsg.NewRequestFormatter(kmsg.FormatterClientID(clientID)).AppendRequest(nil, req, 1))
	must(conn.t, err)
	return conn.receive(req)
}

// forgottenHoards grow what the cluster may forget, so they are never refused.
var forgottenHoards = map[string]hoard{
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
	if ranAlone(t) {
		return
	}
	const limit, allowance, journal = 4 << 20, 16 << 20, 7 << 20
	run := func(name string, h hoard, times int, want int16, most int64) {
		c := startCluster(t, config.Options{
			MemoryLimit: limit, ACLs: name == "ACLs", Topics: []config.TopicSpec{{Name: "t", Partitions: 50}},
			Settings: map[string]string{"allow.everyone.if.no.acl.found": "true"},
		})
		conn := dialBroker(t, c, 1)
		conn.ask(&kmsg.FindCoordinatorRequest{CoordinatorKey: "g"})
		before, code, i := liveHeap(), int16(0), 0
		for ; i < times && code == 0; i++ {
			code = h(c, conn, i)
		}
		grown, counted := liveHeap()-before, c.Status().MemoryBytes
		t.Logf("%s: %d requests grow the heap by %d MiB", name, i, grown>>20)
		if code != want || grown > most || want != 0 && (counted == 0 || counted > limit*11/10) {
			t.Errorf("%s: request %d answers %d, the heap grew by %d, and %d bytes are counted", name, i, code, grown, counted)
		}
	}
	for name, h := range refusedHoards {
		run(name, h, 9000, kerr.PolicyViolation.Code, limit*5/4+allowance+journal)
	}
	for name, h := range forgottenHoards {
		run(name, h, 1500, 0, 10<<20+journal)
	}
}

func TestDeletedStateMakesRoomAgain(t *testing.T) {
	c, conn := withTopic(t, config.Options{MemoryLimit: 1 << 20}, nil)
	for i := 0; refusedHoards["faults"](c, conn, i) == 0; i++ {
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
