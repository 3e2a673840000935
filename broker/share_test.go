package broker_test

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

// queueRig is a share group "g" on one partition "jobs", with a member "m" that is driven request by request.
type queueRig struct {
	*broker.Cluster
	t       *testing.T
	client  *kgo.Client
	topicID [16]byte
	epoch   int32
}

func newQueueRig(t *testing.T, opts config.Options, records int) *queueRig {
	opts.Topics = []config.TopicSpec{{Name: "jobs", Partitions: 1}}
	cluster, err := broker.Start(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	q := &queueRig{Cluster: cluster, t: t}
	q.connect()
	q.topicID = q.ask(&kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: new("jobs")}}}).(*kmsg.MetadataResponse).Topics[0].TopicID
	q.heartbeat(0)
	q.heartbeat(2)
	q.fetch()
	for i := range records {
		q.must(q.client.ProduceSync(t.Context(), &kgo.Record{Topic: "jobs", Value: []byte(strconv.Itoa(i))}).FirstErr())
	}
	return q
}

func (q *queueRig) must(err error) {
	q.t.Helper()
	if err != nil {
		q.t.Fatal(err)
	}
}

func (q *queueRig) connect() {
	var err error
	q.client, err = kgo.NewClient(kgo.SeedBrokers(q.Addrs()...), kgo.ClientID("worker"), kgo.ProducerLinger(0))
	q.must(err)
	q.t.Cleanup(q.client.Close)
	q.epoch = 0
}

func (q *queueRig) ask(req kmsg.Request) kmsg.Response {
	q.t.Helper()
	resp, err := q.client.Broker(1).Request(q.t.Context(), req)
	q.must(err)
	return resp
}

func (q *queueRig) heartbeat(epoch int32) {
	q.t.Helper()
	resp := q.ask(&kmsg.ShareGroupHeartbeatRequest{GroupID: "g", MemberID: "m", MemberEpoch: epoch, SubscribedTopicNames: []string{"jobs"}})
	q.must(kerr.ErrorForCode(resp.(*kmsg.ShareGroupHeartbeatResponse).ErrorCode))
}

type ackBatch = kmsg.ShareFetchRequestTopicPartitionAcknowledgementBatch

func acked(offset int64, status kgo.AckStatus) ackBatch {
	return ackBatch{FirstOffset: offset, LastOffset: offset, AcknowledgeTypes: []int8{int8(status)}}
}

func (q *queueRig) exchange(maxRecords int32, acks ...ackBatch) (p kmsg.ShareFetchResponseTopicPartition) {
	q.t.Helper()
	resp := q.ask(&kmsg.ShareFetchRequest{
		GroupID: new("g"), MemberID: new("m"), ShareSessionEpoch: q.epoch, MaxBytes: 1 << 20, MaxRecords: maxRecords, BatchSize: 500,
		Topics: []kmsg.ShareFetchRequestTopic{{TopicID: q.topicID, Partitions: []kmsg.ShareFetchRequestTopicPartition{{AcknowledgementBatches: acks}}}},
	}).(*kmsg.ShareFetchResponse)
	q.must(kerr.ErrorForCode(resp.ErrorCode))
	q.epoch++
	if len(resp.Topics) > 0 {
		p = resp.Topics[0].Partitions[0]
	}
	return p
}

// fetch returns what it acquires, as offset:delivery.
func (q *queueRig) fetch() string {
	q.t.Helper()
	var got []string
	for _, r := range q.exchange(500).AcquiredRecords {
		for offset := r.FirstOffset; offset <= r.LastOffset; offset++ {
			got = append(got, strconv.Itoa(int(offset))+":"+strconv.Itoa(int(r.DeliveryCount)))
		}
	}
	return strings.Join(got, " ")
}

func (q *queueRig) acknowledge(acks ...ackBatch) {
	q.t.Helper()
	q.must(kerr.ErrorForCode(q.exchange(0, acks...).AcknowledgeErrorCode))
}

func (q *queueRig) wantFetch(want string) {
	q.t.Helper()
	if got := q.fetch(); got != want {
		q.t.Fatalf("acquired %q, want %q", got, want)
	}
}

func TestAShareGroupIsDescribedWithItsLocksAndLag(t *testing.T) {
	q := newQueueRig(t, config.Options{}, 4)
	q.wantFetch("0:1 1:1 2:1 3:1")
	q.acknowledge(acked(0, kgo.AckAccept), acked(2, kgo.AckReject), acked(3, kgo.AckRelease))
	g, err := q.Group("g")
	q.must(err)
	want := []broker.GroupPartition{{Topic: "jobs", Members: []string{"m"}, Committed: 1, HighWatermark: 4, Lag: 2, Acquired: 1}}
	if diff := cmp.Diff(want, g.Partitions); diff != "" || g.Type != "share" || len(g.WaitingFor) > 0 {
		t.Errorf("type %s, waiting for %q\n%s", g.Type, g.WaitingFor, diff)
	}
	if diff := cmp.Diff(map[string]int64{"accepted": 1, "rejected": 1, "released": 1}, q.Metrics().ShareRecords["g"]); diff != "" {
		t.Error(diff)
	}
	rebalances, err := q.ExplainGroup("g")
	if err != nil || len(rebalances) != 1 || rebalances[0].Cause != "member-joined" {
		t.Errorf("the first member's join is %+v, %v", rebalances, err)
	}
}

func TestAClockJumpEndsLocksButNotAHealthyMember(t *testing.T) {
	q := newQueueRig(t, config.Options{}, 1)
	for delivery := range 5 {
		q.wantFetch("0:" + strconv.Itoa(delivery+1))
		q.must(q.AdvanceClock(time.Minute))
	}
	q.wantFetch("")
	q.heartbeat(3)
	audit, err := q.Audit(broker.AuditOptions{})
	if err != nil || len(audit.Notices) != 1 || audit.Notices[0].Rule != "archived-at-delivery-limit" {
		t.Errorf("the audit has %+v, %v", audit, err)
	}
}

func TestASnapshotKeepsWhatWasAcknowledged(t *testing.T) {
	q := newQueueRig(t, config.Options{}, 4)
	q.wantFetch("0:1 1:1 2:1 3:1")
	q.acknowledge(acked(1, kgo.AckAccept), acked(3, kgo.AckRelease))
	var saved bytes.Buffer
	q.must(q.SaveSnapshot(&saved))
	q.acknowledge(acked(0, kgo.AckAccept))
	q.must(q.LoadSnapshot(&saved))
	q.connect()
	q.heartbeat(3)
	q.wantFetch("0:1 2:1 3:2")
}

func TestASnapshotKeepsAShareGroupWhoseLeaderHasChanged(t *testing.T) {
	q := newQueueRig(t, config.Options{}, 2)
	q.wantFetch("0:1 1:1")
	q.acknowledge(acked(0, kgo.AckAccept))
	q.must(q.KillBroker(1))
	q.must(q.StartBroker(1, broker.StartOptions{}))
	q.connect()
	q.wantFetch("1:1")
	var saved bytes.Buffer
	q.must(q.SaveSnapshot(&saved))
	q.must(q.LoadSnapshot(&saved))
	q.connect()
	q.wantFetch("1:1")
}

func TestAbortedRecordsAreNoLagWhenNoLeaderHasThemLoaded(t *testing.T) {
	q := newQueueRig(t, config.Options{}, 0)
	q.ask(&kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: "g",
		Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: "share.isolation.level", Value: new("read_committed")}},
	}}})
	producer, err := kgo.NewClient(kgo.SeedBrokers(q.Addrs()...), kgo.TransactionalID("x"), kgo.ProducerLinger(0))
	q.must(err)
	defer producer.Close()
	q.must(producer.BeginTransaction())
	q.must(producer.ProduceSync(t.Context(), &kgo.Record{Topic: "jobs"}).FirstErr())
	q.must(producer.EndTransaction(t.Context(), kgo.TryAbort))
	eventually(t, "the marker alone", func() bool { return q.fetch() == "1:1" })
	q.acknowledge(acked(1, 0))
	q.must(q.KillBroker(1))
	q.must(q.StartBroker(1, broker.StartOptions{}))
	if g, err := q.Group("g"); err != nil || len(g.Partitions) != 1 || g.Lag != 0 {
		t.Errorf("the group is %+v, %v", g, err)
	}
}

func TestADataDirectoryKeepsWhatWasAcknowledged(t *testing.T) {
	opts := config.Options{DataDir: t.TempDir()}
	q := newQueueRig(t, opts, 3)
	q.wantFetch("0:1 1:1 2:1")
	q.acknowledge(acked(1, kgo.AckAccept))
	q.Close()
	var err error
	q.Cluster, err = broker.Start(opts)
	q.must(err)
	defer q.Close()
	q.connect()
	q.wantFetch("0:1 2:1")
}

func TestTheShareStateLogIsPrunedAndLosesNothing(t *testing.T) {
	const records = 1500
	q := newQueueRig(t, config.Options{}, records)
	for range records / 500 {
		q.fetch()
	}
	for offset := range int64(records) {
		if offset != 7 {
			q.acknowledge(acked(offset, kgo.AckAccept))
		}
	}
	state, err := q.Topic("__share_group_state")
	q.must(err)
	if !slices.ContainsFunc(state.Partitions, func(p broker.Partition) bool { return p.LogStartOffset > records/2 }) {
		t.Error("no partition of the log was pruned")
	}
	for _, p := range state.Partitions {
		if p.HighWatermark > records+records/10 {
			t.Errorf("%d acknowledgements took %d records", records, p.HighWatermark)
		}
	}
	q.must(q.KillBroker(1))
	q.must(q.StartBroker(1, broker.StartOptions{}))
	q.connect()
	q.wantFetch("7:1")

	// With no share partition left, the pruning must still end.
	q.must(q.EvictMember("g", "worker"))
	q.must(q.DeleteGroup("g"))
}

func TestAShareGroupIsResetAndDeleted(t *testing.T) {
	q := newQueueRig(t, config.Options{}, 2)
	q.wantFetch("0:1 1:1")
	q.acknowledge(acked(0, kgo.AckAccept), acked(1, kgo.AckAccept))
	if _, err := q.ResetGroup("g", broker.ResetOptions{To: "1"}); err == nil {
		t.Error("a group with a member was reset")
	}
	q.must(q.EvictMember("g", "worker"))
	resets, err := q.ResetGroup("g", broker.ResetOptions{To: "1"})
	if want := []broker.OffsetReset{{Topic: "jobs", From: 2, To: 1}}; err != nil || !slices.Equal(resets, want) {
		t.Errorf("the reset gave %v, %v", resets, err)
	}
	q.wantFetch("1:1")
	q.must(q.DeleteGroup("g"))
	if p := q.exchange(500); len(q.Groups()) > 0 || p.ErrorCode != kerr.UnknownServerError.Code {
		t.Errorf("the groups are %v, and a fetch gets %d", q.Groups(), p.ErrorCode)
	}
}

func TestAShareGroupThatAcknowledgedNothingIsResetWithNoTopicNamed(t *testing.T) {
	q := newQueueRig(t, config.Options{}, 2)
	q.must(q.EvictMember("g", "worker"))
	q.must(q.KillBroker(1))
	q.must(q.StartBroker(1, broker.StartOptions{}))
	resets, err := q.ResetGroup("g", broker.ResetOptions{To: "earliest"})
	if want := []broker.OffsetReset{{Topic: "jobs", From: -1}}; err != nil || !slices.Equal(resets, want) {
		t.Fatalf("the reset gave %v, %v", resets, err)
	}
	q.connect()
	q.wantFetch("0:1 1:1")
}

func TestAFaultFailsAcknowledgementsAndKeepsTheSession(t *testing.T) {
	q := newQueueRig(t, config.Options{}, 2)
	q.wantFetch("0:1 1:1")
	for offset, action := range []string{"error", "error-after"} {
		_, err := q.AddFault(config.Fault{Action: action, API: "ShareFetch", Error: "INVALID_RECORD_STATE", Topic: "jobs", Times: 1})
		q.must(err)
		if p := q.exchange(500, acked(int64(offset), kgo.AckAccept)); p.ErrorCode != 0 || p.AcknowledgeErrorCode != kerr.InvalidRecordState.Code {
			t.Errorf("%s: the errors are %d and %d", action, p.ErrorCode, p.AcknowledgeErrorCode)
		}
	}
	q.must(q.AdvanceClock(time.Minute))
	q.wantFetch("0:2")
}

func TestShareSessionsCountAgainstTheMemoryLimit(t *testing.T) {
	q := newQueueRig(t, config.Options{MemoryLimit: 16 << 20}, 0)
	partitions := make([]kmsg.ShareFetchRequestTopicPartition, 20_000)
	for i := range partitions {
		partitions[i].Partition = int32(i)
	}
	for member := range 20 {
		resp := q.ask(&kmsg.ShareFetchRequest{GroupID: new("g"), MemberID: new(strconv.Itoa(member)), Topics: []kmsg.ShareFetchRequestTopic{{Partitions: partitions}}})
		if resp.(*kmsg.ShareFetchResponse).ErrorCode == kerr.PolicyViolation.Code {
			return
		}
	}
	t.Error("60 MiB of sessions were kept")
}
