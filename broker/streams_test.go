package broker_test

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

// streamsMember is a member of group "app", in a process of its own. Its one subtopology reads "orders" and has a changelog.
type streamsMember struct {
	rawConn
	id        string
	epoch     int32
	changelog kmsg.TopicInfo
	tasks     kmsg.StreamsAssignment
}

func newStreamsMember(t *testing.T, c *broker.Cluster, id string) *streamsMember {
	return &streamsMember{rawConn: dialBroker(t, c, 1), id: id, changelog: kmsg.TopicInfo{Topic: "app-changelog"}}
}

func joinStreams(group, member string, subtopologies ...kmsg.StreamsGroupHeartbeatRequestTopologySubtopology) *kmsg.StreamsGroupHeartbeatRequest {
	return &kmsg.StreamsGroupHeartbeatRequest{
		Group: group, MemberID: member, ProcessID: &member, RebalanceTimeoutMillis: 600_000,
		Topology:    &kmsg.StreamsGroupHeartbeatRequestTopology{Subtopologies: subtopologies},
		ActiveTasks: []kmsg.TaskIDs{}, StandbyTasks: []kmsg.TaskIDs{}, WarmupTasks: []kmsg.TaskIDs{},
	}
}

// beat joins if need be, and takes what it is given.
func (m *streamsMember) beat() *kmsg.StreamsGroupHeartbeatResponse {
	req := joinStreams("app", m.id, kmsg.StreamsGroupHeartbeatRequestTopologySubtopology{
		SubtopologyID: "0", SourceTopics: []string{"orders"}, StateChangelogTopics: []kmsg.TopicInfo{m.changelog},
	})
	if m.epoch > 0 {
		req.MemberEpoch, req.Topology, req.ActiveTasks, req.StandbyTasks = m.epoch, nil, m.tasks.ActiveTasks, m.tasks.StandbyTasks
	}
	resp := m.ask(req).(*kmsg.StreamsGroupHeartbeatResponse)
	m.epoch = resp.MemberEpoch
	if resp.ActiveTasks != nil {
		m.tasks = kmsg.StreamsAssignment{ActiveTasks: resp.ActiveTasks, StandbyTasks: resp.StandbyTasks}
	}
	return resp
}

func settleStreams(t *testing.T, c *broker.Cluster, members ...*streamsMember) (g broker.Group) {
	t.Helper()
	eventually(t, "a group at rest", func() bool {
		for _, m := range members {
			must(t, kerr.ErrorForCode(m.beat().ErrorCode))
		}
		g, _ = c.Group("app")
		return len(g.WaitingFor) == 0
	})
	return g
}

func streamsCluster(t *testing.T) *broker.Cluster { return startCluster(t, streamsOptions()) }

func streamsOptions() config.Options {
	return config.Options{
		Topics: []config.TopicSpec{{Name: "orders", Partitions: 2}}, Settings: map[string]string{"group.streams.num.standby.replicas": "1"},
	}
}

func TestTheGroupControlsServeAStreamsGroup(t *testing.T) {
	c := streamsCluster(t)
	a, b := newStreamsMember(t, c, "a"), newStreamsMember(t, c, "b")
	settleStreams(t, c, a)
	g := settleStreams(t, c, a, b)
	want := broker.GroupMember{
		ID: "b", ClientID: "raw", Host: "127.0.0.1", Protocol: "streams", Epoch: g.Epoch, Topics: []string{"orders"},
		Assignment: map[string][]int32{"orders": {1}}, Revoking: map[string][]int32{}, ProcessID: "b", ActiveTasks: []string{"0_1"}, StandbyTasks: []string{"0_0"},
	}
	if diff := cmp.Diff(want, g.Members[1]); diff != "" || g.Type != "streams" || g.State != "Stable" || g.Partitions[1].Owner != "b" || len(c.Groups()) != 1 {
		t.Fatalf("the group is %+v\n%s", g, diff)
	}
	rebalances, err := c.ExplainGroup("app")
	must(t, err)
	if r := rebalances[len(rebalances)-1]; r.Cause != "member-joined" || r.Member.ID != "b" || len(r.Waits) != 1 || len(r.Moves) != 1 || r.Moves[0].From.ID != "a" {
		t.Fatalf("the last rebalance is %+v", r)
	}

	if err := c.DeleteGroup("app"); err == nil {
		t.Fatal("a group with members was deleted")
	}
	if err := c.EvictMember("app", "raw"); err == nil || !strings.Contains(err.Error(), "2 members") {
		t.Fatalf("evicting by a shared client id gives %v", err)
	}
	must(t, c.EvictMember("app", "a"))
	if code := a.beat().ErrorCode; code != kerr.UnknownMemberID.Code {
		t.Fatalf("the evicted member gets error %d", code)
	}
	must(t, c.EvictMember("app", "raw"))
	_, err = c.ResetGroup("app", broker.ResetOptions{To: "earliest", Topic: "orders"})
	must(t, err)
	g, err = c.Group("app")
	if err != nil || g.Type != "streams" || g.Partitions[1].Committed != 0 {
		t.Fatalf("after a reset the group is %+v (%v)", g, err)
	}
	must(t, c.DeleteGroup("app"))
	if groups := c.Groups(); len(groups) > 0 {
		t.Fatalf("after the deletion there are %+v", groups)
	}
}

func TestAStreamsGroupWithAStaleTopicHashComesToRest(t *testing.T) {
	c := streamsCluster(t)
	a, b := newStreamsMember(t, c, "a"), newStreamsMember(t, c, "b")
	settleStreams(t, c, a, b)
	must(t, c.DeleteTopic("orders"))
	a.ask(&kmsg.CreateTopicsRequest{Version: 4, Topics: []kmsg.CreateTopicsRequestTopic{{Topic: "orders", NumPartitions: 2, ReplicationFactor: 1}}})
	confused := *a
	confused.tasks.ActiveTasks = []kmsg.TaskIDs{{SubtopologyID: "0", Partitions: []int32{9}}}
	if code := confused.beat().ErrorCode; code != kerr.InvalidRequest.Code {
		t.Fatalf("a claim of a missing task gets error %d", code)
	}
	must(t, c.EvictMember("app", "b"))
	if g := settleStreams(t, c, a); g.State != "Stable" {
		t.Fatalf("the group is %+v", g)
	}
}

func TestAClockJumpKeepsOnlyTheHealthyMembersOfAStreamsGroup(t *testing.T) {
	c := streamsCluster(t)
	a, b := newStreamsMember(t, c, "a"), newStreamsMember(t, c, "b")
	settleStreams(t, c, a, b)
	must(t, c.AdvanceClock(time.Hour))
	if g := settleStreams(t, c, a, b); len(g.Members) != 2 {
		t.Fatalf("the members are %+v", g.Members)
	}
	_, err := c.AddFault(config.Fault{Action: "hang", API: "StreamsGroupHeartbeat", Group: "app"})
	must(t, err)
	must(t, c.AdvanceClock(time.Minute))
	if left := eventsOf(t, c, broker.EventOptions{Kinds: []string{"member-left"}}); len(left) != 2 || left[0].Cause != "session-timeout" {
		t.Fatalf("members whose heartbeats hang gave %+v", left)
	}
	must(t, c.AdvanceClock(time.Hour))
	if groups := c.Groups(); len(groups) > 0 {
		t.Fatalf("an empty group with no offsets stays: %+v", groups)
	}
}

func TestTheEvictMemberFaultHitsAStreamsMember(t *testing.T) {
	c := streamsCluster(t)
	a := newStreamsMember(t, c, "a")
	settleStreams(t, c, a)
	_, err := c.AddFault(config.Fault{Action: "evict-member", API: "StreamsGroupHeartbeat", Times: 1})
	must(t, err)
	if code := a.beat().ErrorCode; code != kerr.UnknownMemberID.Code {
		t.Fatalf("got error %d", code)
	}
}

func TestASnapshotKeepsAStreamsGroup(t *testing.T) {
	c := streamsCluster(t)
	requireStreamsGroupKept(t, c, func() *broker.Cluster {
		var file bytes.Buffer
		must(t, c.SaveSnapshot(&file))
		other := streamsCluster(t)
		must(t, other.LoadSnapshot(&file))
		return other
	})
}

func TestADataDirectoryKeepsAStreamsGroup(t *testing.T) {
	opts := streamsOptions()
	opts.DataDir = t.TempDir()
	c := startCluster(t, opts)
	requireStreamsGroupKept(t, c, func() *broker.Cluster {
		c.Close()
		return startCluster(t, opts)
	})
}

// requireStreamsGroupKept has the members go on in the next cluster, with their epochs, tasks and offsets.
func requireStreamsGroupKept(t *testing.T, c *broker.Cluster, next func() *broker.Cluster) {
	a, b := newStreamsMember(t, c, "a"), newStreamsMember(t, c, "b")
	settleStreams(t, c, a, b)
	commit := &kmsg.OffsetCommitRequest{Version: 9, Group: "app", MemberID: "a", Generation: a.epoch, Topics: []kmsg.OffsetCommitRequestTopic{
		{Topic: "orders", Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Offset: 7}}},
	}}
	a.ask(commit)
	before := settleStreams(t, c, a, b)
	other := next()
	a.rawConn, b.rawConn = dialBroker(t, other, 1), dialBroker(t, other, 1)
	if diff := cmp.Diff(before, settleStreams(t, other, a, b)); diff != "" || before.Partitions[0].Committed != 7 || len(other.Groups()) != 1 {
		t.Fatalf("the group was %+v\n%s", before, diff)
	}
}

// Kafka Streams gives up on a missing source topic after two heartbeat intervals.
func TestTheQuickHeartbeatDoesNotShortenTheWaitForASourceTopic(t *testing.T) {
	c := startCluster(t, config.Options{})
	a := newStreamsMember(t, c, "a")
	if got := a.beat().HeartbeatIntervalMillis; got != 5000 {
		t.Fatalf("while the source is missing the interval is %d", got)
	}
	ctx, cancel := context.WithDeadline(t.Context(), time.Time{})
	defer cancel()
	a.beat()
	if _, err := c.WaitGroup(ctx, "app", broker.WaitOptions{}); err == nil || !strings.Contains(err.Error(), "source topics do not exist: orders") {
		t.Fatalf("the wait ends with %v", err)
	}
	_, err := c.CreateTopic(config.TopicSpec{Name: "orders"})
	must(t, err)
	if got := a.beat().HeartbeatIntervalMillis; got != 200 {
		t.Fatalf("with the source the interval is %d", got)
	}

	chosen := startCluster(t, config.Options{Settings: map[string]string{"group.streams.heartbeat.interval.ms": "200"}})
	if got := newStreamsMember(t, chosen, "a").beat().HeartbeatIntervalMillis; got != 200 {
		t.Fatalf("an interval that was set to 200 is %d", got)
	}
}

func TestTheStatusSaysWhyAnInternalTopicIsNotCreated(t *testing.T) {
	c := streamsCluster(t)
	a := newStreamsMember(t, c, "a")
	a.changelog.ReplicationFactor = 3
	eventually(t, "the reason in a status", func() bool {
		return slices.ContainsFunc(a.beat().Status, func(s kmsg.StreamsGroupHeartbeatResponseStatus) bool {
			return strings.Contains(s.StatusDetail, "not be created: app-changelog (")
		})
	})
	if refused := eventsOf(t, c, broker.EventOptions{Kinds: []string{"topic-refused"}}); len(refused) != 1 || refused[0].Group != "app" {
		t.Fatalf("got %+v", refused)
	}
}

func TestAStreamsHeartbeatThatTheLogRefusesChangesNothing(t *testing.T) {
	c := streamsCluster(t)
	before := settleStreams(t, c, newStreamsMember(t, c, "a"))
	req := joinStreams("app", "b", kmsg.StreamsGroupHeartbeatRequestTopologySubtopology{
		SubtopologyID: "0", SourceTopics: []string{"orders"}, StateChangelogTopics: []kmsg.TopicInfo{{Topic: "app-changelog"}},
	})
	req.ClientTags = slices.Repeat([]kmsg.StreamsGroupHeartbeatRequestClientTag{{Value: strings.Repeat("x", 30_000)}}, 40)
	for i := range req.ClientTags {
		req.ClientTags[i].Key = strings.Repeat("k", i)
	}
	code := dialBroker(t, c, 1).ask(req).(*kmsg.StreamsGroupHeartbeatResponse).ErrorCode
	after, err := c.Group("app")
	must(t, err)
	if diff := cmp.Diff(before, after); diff != "" || code != kerr.UnknownServerError.Code {
		t.Fatalf("got error %d\n%s", code, diff)
	}
}
