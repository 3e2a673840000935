package broker_test

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker"
)

var oneOffsetsPartition = map[string]string{"offsets.topic.num.partitions": "1"}

func (r *groupRig) write(count int) {
	r.tb.Helper()
	producer := r.client(kgo.RecordPartitioner(kgo.ManualPartitioner()))
	for range count {
		must(r.tb, producer.ProduceSync(r.ctx, kgo.StringRecord("x")).FirstErr())
	}
}

// commit commits an offset for partition 0 from outside the group.
func (r *groupRig) commit(offset int64) {
	r.tb.Helper()
	var offsets kadm.Offsets
	offsets.AddOffset("orders", 0, offset, -1)
	must(r.tb, kadm.NewClient(r.client()).CommitAllOffsets(r.ctx, "g", offsets))
}

func (r *groupRig) group() broker.Group {
	r.tb.Helper()
	g, err := r.Group("g")
	must(r.tb, err)
	return g
}

// stuck checks what a wait that has run out of time says.
func (r *groupRig) stuck(opts broker.WaitOptions, want string) {
	r.tb.Helper()
	ctx, cancel := context.WithDeadline(r.ctx, time.Time{})
	defer cancel()
	if _, err := r.WaitGroup(ctx, "g", opts); !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), want) {
		r.tb.Fatalf("the wait ends with %v, want a deadline and %q", err, want)
	}
}

func dialUntilAccepted(ctx context.Context, network, address string) (net.Conn, error) {
	tick := time.NewTicker(time.Millisecond)
	defer tick.Stop()
	for ; ; <-tick.C {
		if conn, err := new(net.Dialer).DialContext(ctx, network, address); err == nil || ctx.Err() != nil {
			return conn, err
		}
	}
}

func TestGroupSurvivesEachOfItsCoordinators(t *testing.T) {
	for protocol := range groupProtocols {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			r := newGroupRig(t, 4, nil)
			// franz-go rejoins when it gives up on a connection, and a leader's rejoin is a rebalance.
			patient := []kgo.Opt{kgo.Dialer(dialUntilAccepted)}
			members := []*kgo.Client{r.member("a", protocol, patient...), r.member("b", protocol, patient...)}
			before := r.settled(2, 2)
			for offset := range int64(3) {
				old := r.group().Coordinator
				must(t, r.KillBroker(old))
				for _, member := range members {
					r.commitAsMember(member, offset)
				}
				g := r.settled(2, 2)
				if g.Coordinator == old || g.Epoch != before.Epoch || g.Partitions[0].Committed != offset {
					t.Fatalf("after broker %d died the group is %+v, and was at epoch %d", old, g, before.Epoch)
				}
				if diff := cmp.Diff(before.Members, g.Members); diff != "" {
					t.Fatalf("members changed:\n%s", diff)
				}
				must(t, r.StartBroker(old, broker.StartOptions{}))
			}
		})
	}
}

func (r *groupRig) commitAsMember(member *kgo.Client, offset int64) {
	r.tb.Helper()
	req := &kmsg.OffsetCommitRequest{Version: 9, Group: "g", Topics: []kmsg.OffsetCommitRequestTopic{
		{Topic: "orders", Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Offset: offset}}},
	}}
	req.MemberID, req.Generation = member.GroupMetadata()
	resp := dialBroker(r.tb, r.Cluster, r.group().Coordinator).ask(req).(*kmsg.OffsetCommitResponse)
	must(r.tb, kerr.ErrorForCode(resp.Topics[0].Partitions[0].ErrorCode))
}

func TestUncleanElectionLosesACommit(t *testing.T) {
	r := newGroupRig(t, 1, oneOffsetsPartition)
	r.commit(1)
	coordinator := r.group().Coordinator
	followers := []int32{coordinator%3 + 1, (coordinator+1)%3 + 1}
	for _, id := range followers {
		must(t, r.KillBroker(id))
	}
	r.commit(2)
	must(t, r.KillBroker(coordinator))
	must(t, r.StartBroker(followers[0], broker.StartOptions{}))
	r.stuck(broker.WaitOptions{Members: new(0)}, "a leader for partition 0 of __consumer_offsets")
	must(t, r.ElectLeader("__consumer_offsets", 0, broker.ElectOptions{Unclean: true}))
	if g := r.group(); g.Coordinator != followers[0] || g.Partitions[0].Committed != 1 {
		t.Fatalf("got %+v, want the first commit on broker %d", g, followers[0])
	}
}

func TestCommitWaitsForAPausedFollower(t *testing.T) {
	r := newGroupRig(t, 1, oneOffsetsPartition)
	r.commit(1)
	coordinator := r.group().Coordinator
	must(t, r.PauseReplication(coordinator%3+1))
	req := &kmsg.OffsetCommitRequest{Version: 9, Group: "g", Generation: -1, Topics: []kmsg.OffsetCommitRequestTopic{
		{Topic: "orders", Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Offset: 2}}},
	}}
	conn := dialBroker(t, r.Cluster, coordinator)
	conn.send(req)
	eventually(t, "the commit in the leader's log", func() bool { return partitionOf(t, r.Cluster, "__consumer_offsets", 0).LogEndOffset == 2 })
	must(t, r.AdvanceClock(5*time.Second))
	code := conn.receive(req).(*kmsg.OffsetCommitResponse).Topics[0].Partitions[0].ErrorCode
	if committed := r.group().Partitions[0].Committed; code != kerr.CoordinatorNotAvailable.Code || committed != 1 {
		t.Fatalf("the commit got error %d and readers see offset %d", code, committed)
	}
	must(t, r.AdvanceClock(time.Minute)) // the follower leaves the ISR
	if committed := r.group().Partitions[0].Committed; committed != 2 {
		t.Fatalf("readers see offset %d once the commit is replicated", committed)
	}
}

func TestUnreplicatedCommitsAreLimited(t *testing.T) {
	const perRequest, most = 10_000, 100_000
	r := newGroupRig(t, 1, map[string]string{"offsets.topic.num.partitions": "1", "offsets.commit.timeout.ms": "1", "replica.lag.time.max.ms": "600000"})
	r.commit(1)
	coordinator := r.group().Coordinator
	follower := coordinator%3 + 1
	must(t, r.PauseReplication(follower))
	req := &kmsg.OffsetCommitRequest{Version: 9, Group: "g", Generation: -1, Topics: []kmsg.OffsetCommitRequestTopic{
		{Topic: "orders", Partitions: slices.Repeat([]kmsg.OffsetCommitRequestTopicPartition{{Offset: 2}}, perRequest)},
	}}
	conn := dialBroker(t, r.Cluster, coordinator)
	for range most/perRequest + 1 {
		if code := conn.ask(req).(*kmsg.OffsetCommitResponse).Topics[0].Partitions[0].ErrorCode; code != kerr.CoordinatorNotAvailable.Code {
			t.Fatalf("a commit that is not replicated gets error %d", code)
		}
	}
	if end := partitionOf(t, r.Cluster, "__consumer_offsets", 0).LogEndOffset; end != 1+most {
		t.Fatalf("the log ends at %d, want %d", end, 1+most)
	}
	must(t, r.ResumeReplication(follower))
	r.commit(3)
	if committed := r.group().Partitions[0].Committed; committed != 3 {
		t.Fatalf("readers see offset %d once the follower has caught up", committed)
	}
}

func TestCommitsAreRecordsInKafkasFormat(t *testing.T) {
	r := newGroupRig(t, 1, oneOffsetsPartition)
	r.commit(7)
	admin := kadm.NewClient(r.client())
	topics, err := admin.ListTopics(r.ctx, "orders")
	must(t, err)
	_, err = admin.DeleteGroup(r.ctx, "g")
	must(t, err)
	reader := r.client(kgo.ConsumeTopics("__consumer_offsets"))
	var records []*kgo.Record
	for len(records) < 3 {
		fetches := reader.PollFetches(r.ctx)
		must(t, fetches.Err())
		records = append(records, fetches.Records()...)
	}
	var value kmsg.OffsetCommitValue
	must(t, value.ReadFrom(records[0].Value))
	want := kmsg.OffsetCommitValue{Version: 4, Offset: 7, LeaderEpoch: -1, ExpireTimestamp: -1, TopicID: topics["orders"].ID, CommitTimestamp: records[0].Timestamp.UnixMilli()}
	if diff := cmp.Diff(want, value, cmpopts.IgnoreTypes(kmsg.Tags{})); diff != "" {
		t.Errorf("value (-want +got):\n%s", diff)
	}
	const offsetKey, groupKey = "\x00\x01\x00\x01g\x00\x06orders\x00\x00\x00\x00", "\x00\x02\x00\x01g"
	for i, key := range []string{offsetKey, offsetKey, groupKey} {
		if string(records[i].Key) != key || (records[i].Value == nil) != (i > 0) {
			t.Errorf("record %d is %q: %q", i, records[i].Key, records[i].Value)
		}
	}
}

func TestWaitGroupSaysWhatItWaitsFor(t *testing.T) {
	r := newGroupRig(t, 1, nil)
	caughtUp := broker.WaitOptions{Lag: new(int64(0))}
	r.stuck(broker.WaitOptions{}, "no client has used this group id")
	r.write(3)
	r.commit(1)
	r.stuck(broker.WaitOptions{}, "waiting for a member")
	r.stuck(broker.WaitOptions{Members: new(2)}, "its members to number 2, not 0")
	r.stuck(caughtUp, "its lag of 2 to fall to 0; a commit on orders-0, which is 2 behind")

	done := make(chan error, 1)
	go func() {
		_, err := r.WaitGroup(r.ctx, "g", caughtUp)
		done <- err
	}()
	r.commit(3)
	must(t, <-done)

	conn := dialBroker(t, r.Cluster, r.group().Coordinator)
	conn.ask(&kmsg.JoinGroupRequest{Version: 3, Group: "g", SessionTimeoutMillis: 600_000, RebalanceTimeoutMillis: 600_000, ProtocolType: "connect", Protocols: []kmsg.JoinGroupRequestProtocol{{}}})
	r.stuck(broker.WaitOptions{}, ") to sync")
	if _, err := r.WaitGroup(r.ctx, "g", broker.WaitOptions{Members: new(-1)}); err == nil || r.ctx.Err() != nil {
		t.Errorf("a negative count gives %v", err)
	}
}

func TestWaitGroupEndsWithTheCluster(t *testing.T) {
	r := newGroupRig(t, 1, nil)
	done := make(chan error, 1)
	go func() {
		_, err := r.WaitGroup(r.ctx, "g", broker.WaitOptions{})
		done <- err
	}()
	r.Close()
	if err := <-done; !errors.Is(err, broker.ErrClosed) {
		t.Fatalf("got %v, want ErrClosed", err)
	}
}

func TestLagLeavesOutWhatNoConsumerIsGiven(t *testing.T) {
	r := newGroupRig(t, 1, nil)
	producer := r.client(kgo.TransactionalID("x"))
	transact := func(outcome kgo.TransactionEndTry) {
		must(t, producer.BeginTransaction())
		must(t, producer.ProduceSync(r.ctx, kgo.StringRecord("x")).FirstErr())
		must(t, producer.EndTransaction(r.ctx, outcome))
	}
	wantLag := func(want int64) {
		t.Helper()
		if got := r.group().Lag; got != want {
			t.Fatalf("the lag is %d, want %d", got, want)
		}
	}
	transact(kgo.TryCommit)
	r.commit(0)
	wantLag(2)
	r.commit(1)
	wantLag(0)
	transact(kgo.TryAbort)
	wantLag(0)
	transact(kgo.TryCommit)
	wantLag(5)
}

func TestEvictedMemberLosesItsPartitionsAndRejoins(t *testing.T) {
	for _, protocol := range []string{"cooperative", "consumer"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			r := newGroupRig(t, 4, nil)
			r.member("only", protocol)
			before := r.settled(4)
			for _, err := range []error{r.EvictMember("g", "nobody"), r.EvictMember("h", "only")} {
				if !errors.Is(err, broker.ErrNotFound) {
					t.Errorf("got %v, want ErrNotFound", err)
				}
			}
			must(t, r.EvictMember("g", "only"))
			if after := r.settled(4); after.Epoch != before.Epoch+2 {
				t.Fatalf("the epoch went from %d to %d, want one rise for leaving and one for joining", before.Epoch, after.Epoch)
			}
		})
	}
}

func TestGroupsGoWithTheirOffsetsTopic(t *testing.T) {
	r := newGroupRig(t, 1, nil)
	r.commit(1)
	must(t, r.DeleteTopic("__consumer_offsets"))
	if groups := r.Groups(); len(groups) != 0 {
		t.Fatalf("got %+v", groups)
	}
	r.commit(2)
	if got := r.Groups()[0].Partitions[0].Committed; got != 2 {
		t.Fatalf("committed %d, want 2", got)
	}
}
