package streams

import (
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/jobs"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/wire"
)

// rig is a coordinator with a log that replicates at once, in a cluster where every topic has four partitions.
type rig struct {
	*Coordinator
	now wire.Now
	log []group.Batch
}

func newRig() *rig {
	r := &rig{now: wire.Now{Time: time.Unix(1_800_000_000, 0)}}
	r.Coordinator = New(r, jobs.New(nil))
	return r
}

func (*rig) Settings() *config.Broker                    { return &config.Broker{GroupStreamsMaxSize: 100} }
func (*rig) OffsetsPartition(string) int32               { return 0 }
func (*rig) Healthy(int64, string, time.Duration) bool   { return false }
func (*rig) TopicSize(string) (id [16]byte, count int32) { return id, 4 }

func (*rig) GroupSettings(string) *config.Group {
	return &config.Group{StreamsSessionTimeoutMs: 10_000, StreamsNumStandbyReplicas: 1}
}

func (r *rig) write(change *Change) []group.Event {
	batch := group.Batch{Offset: int64(len(r.log)), Records: change.Records}
	r.log = append(r.log, batch)
	r.Apply(r.now, 0, batch, int64(len(r.log)))
	change.Written()
	events, _ := r.Drain()
	return events
}

func (r *rig) reload() []group.Event {
	r.Unload(r.now, 0)
	r.Load(r.now, 0, slices.Values(r.log), int64(len(r.log)))
	events, _ := r.Drain()
	return events
}

// beat leaves a refusal to show in the group's state.
func (r *rig) beat(req *kmsg.StreamsGroupHeartbeatRequest) { _ = r.tryBeat(req) }

func (r *rig) tryBeat(req *kmsg.StreamsGroupHeartbeatRequest) *wire.Error {
	answer, err := r.Heartbeat(r.now, group.Client{ID: req.MemberID}, req, nil)
	if err == nil {
		r.write(answer.Change)
	}
	return err
}

func joining(groupID, memberID string) *kmsg.StreamsGroupHeartbeatRequest {
	return &kmsg.StreamsGroupHeartbeatRequest{
		Group: groupID, MemberID: memberID, ProcessID: &memberID, RebalanceTimeoutMillis: 60_000,
		ActiveTasks: []kmsg.TaskIDs{}, UserEndpoint: &kmsg.StreamsGroupHeartbeatRequestUserEndpoint{Host: "h"},
		Topology: &kmsg.StreamsGroupHeartbeatRequestTopology{Subtopologies: []subtopology{{
			SubtopologyID: "0", SourceTopics: []string{"in"}, StateChangelogTopics: []kmsg.TopicInfo{{Topic: "log"}},
			CopartitionGroups: []copartitionGroup{{SourceTopics: []int16{0}}},
		}}},
	}
}

func kinds(events []group.Event) (list []group.EventKind) {
	for _, e := range events {
		list = append(list, e.Kind)
	}
	return list
}

func TestATimeoutIsTriedAgainUntilItsRemovalIsWritten(t *testing.T) {
	r := newRig()
	r.beat(joining("g", "a"))
	r.now.Time = r.NextDeadline()
	if r.Tick(r.now) == nil || r.NextDeadline() != r.now.Add(retryTimeout) || len(r.Seats("g")) != 1 {
		t.Fatalf("after a removal that was not written the members are %v, and the next deadline is %v", r.Seats("g"), r.NextDeadline())
	}
	r.now.Time = r.NextDeadline()
	events := r.write(r.Tick(r.now))
	want := []group.EventKind{group.PartitionsReleased, group.MemberLeft, group.RebalanceStarted, group.RebalanceCompleted}
	if !slices.Equal(kinds(events), want) || events[1].Cause != group.CauseSessionTimeout || !r.NextDeadline().IsZero() {
		t.Fatalf("got %+v, and the next deadline is %v", events, r.NextDeadline())
	}
}

func TestTimeStandsStillInAPause(t *testing.T) {
	r := newRig()
	r.beat(joining("g", "a"))
	deadline := r.NextDeadline()
	r.Pause(r.now, 0)
	if !r.NextDeadline().IsZero() {
		t.Fatal("a session runs in a pause")
	}
	r.now.Time = r.now.Add(time.Hour)
	r.Resume(r.now, 0)
	if got := r.NextDeadline(); !got.Equal(deadline.Add(time.Hour)) {
		t.Fatalf("the session ends at %v, and before the pause at %v", got, deadline)
	}
}

func TestALoadReportsOnlyWhatTheLogHasLost(t *testing.T) {
	r := newRig()
	r.beat(joining("g", "a"))
	r.beat(joining("g", "b"))
	if events := r.reload(); len(events) > 0 || r.NextDeadline().IsZero() {
		t.Fatalf("the same log gave %+v, and the deadline %v", events, r.NextDeadline())
	}
	r.log = r.log[:1]
	if events := r.reload(); events[0].Kind != group.MemberLeft || events[0].Member.MemberID != "b" || events[0].Cause != group.CauseCoordinatorMoved {
		t.Fatalf("a log without b gave %+v", events)
	}
	r.log = nil
	want := []group.EventKind{group.PartitionsReleased, group.MemberLeft, group.GroupDeleted}
	if events := r.reload(); !slices.Equal(kinds(events), want) || r.Has("g") || r.members != 0 || r.Bytes(func() {}) != 0 {
		t.Fatalf("an empty log gave %+v, and left %d members", events, r.members)
	}
}

func TestLimits(t *testing.T) {
	for name, test := range map[string]struct {
		lower func(*limits)
		group string
		want  *kerr.Error
	}{
		"members of a group": {func(l *limits) { l.groupMembers = 1 }, "g", kerr.GroupMaxSizeReached},
		"members in all":     {func(l *limits) { l.members = 1 }, "other", kerr.GroupMaxSizeReached},
		"subtopologies":      {func(l *limits) { l.subtopologies = 0 }, "other", kerr.PolicyViolation},
		"entries":            {func(l *limits) { l.entries = 2 }, "other", kerr.PolicyViolation},
		"input partitions":   {func(l *limits) { l.inputPartitions = 3 }, "other", kerr.PolicyViolation},
	} {
		r := newRig()
		r.beat(joining("g", "a"))
		test.lower(&r.limits)
		err := r.tryBeat(joining(test.group, "b"))
		events, _ := r.Drain()
		if !err.Has(test.want) || !slices.Equal(kinds(events), []group.EventKind{group.LimitReached}) || r.members != 1 || r.Has("other") {
			t.Errorf("%s: got %v and %+v", name, err, events)
		}
	}
}

// A client can write to __consumer_offsets. Whatever a record becomes, nothing panics, and the group can still be emptied and deleted.
func FuzzDamagedRecord(f *testing.F) {
	sound := func() *rig {
		r := newRig()
		r.beat(joining("g", "a"))
		r.beat(joining("g", "b"))
		r.beat(&kmsg.StreamsGroupHeartbeatRequest{Group: "g", MemberID: "a", MemberEpoch: 2, RebalanceTimeoutMillis: -1})
		return r
	}
	for _, batch := range sound().log {
		for _, record := range batch.Records {
			f.Add(record.Key, record.Value)
			f.Add(record.Key, record.Value[:len(record.Value)/2])
		}
	}
	f.Fuzz(func(t *testing.T, key, value []byte) {
		r := sound()
		r.write(&Change{Records: []group.Record{{Key: key, Value: value}}, group: r.groups["g"]})
		for range 2 {
			r.View("g")
			_, _ = r.Describe("g")
			r.groups["g"].Owner(group.TopicPartition{Topic: "in"})
			r.beat(&kmsg.StreamsGroupHeartbeatRequest{Group: "g", MemberID: "b", MemberEpoch: 3, RebalanceTimeoutMillis: -1})
			r.beat(joining("g", "c"))
			r.reload()
		}
		for _, seat := range r.Seats("g") {
			r.beat(&kmsg.StreamsGroupHeartbeatRequest{Group: "g", MemberID: seat.MemberID, MemberEpoch: leaveEpoch})
		}
		r.write(&Change{Records: r.Vacate("g"), group: r.groups["g"]})
		if r.Has("g") {
			t.Fatal("the group is still there")
		}
	})
}
