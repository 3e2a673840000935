package group

import (
	"strings"
	"testing"
	"time"
)

func TestEagerRebalanceTellsItsStory(t *testing.T) {
	r := newRig(t, Options{})
	a, b := r.eager("a"), r.eager("b")
	r.stabilize(a)
	r.forget()
	b.reason = new("starting")
	r.stabilize(a, b)
	r.told(nil,
		"member-joined b starting",
		"rebalance-started member-joined b starting",
		"rebalance-waiting a rejoin",
		"rebalance-waited a rejoin",
		"partitions-released a t0,t1,t2,t3",
		"rebalance-waiting a sync",
		"rebalance-waiting b sync",
		"rebalance-waited b sync",
		"rebalance-waited a sync",
		"partitions-assigned a t0,t2",
		"partitions-assigned b t1,t3",
		"rebalance-completed member-joined",
	)
}

func TestCooperativeRebalanceMovesOnlyWhatItMust(t *testing.T) {
	r := newRig(t, Options{})
	a, b := r.cooperativeClient("a"), r.cooperativeClient("b")
	r.stabilize(a)
	r.forget()
	for len(a.held) != 2 || b.next != "heartbeat" {
		b.step()
		if len(a.held) != 2 {
			a.step()
		}
	}
	// Kafka calls the group stable between the two rounds, yet it is not at rest.
	r.owning("Stable a:t0,t2 b:")
	if waiting := r.view().Waiting; len(waiting) != 1 || !strings.Contains(waiting[0], `(client "a") to revoke partitions and rejoin`) {
		t.Fatalf("waiting for %q", waiting)
	}
	r.stabilize(a, b)
	r.told(only(RebalanceStarted, PartitionsReleased, PartitionsAssigned),
		"rebalance-started member-joined b",
		"partitions-released a t1,t3",
		"rebalance-started member-rejoined a",
		"partitions-assigned b t1,t3",
	)
}

func TestConsumerRebalanceTellsItsStory(t *testing.T) {
	r := newRig(t, Options{})
	a, b := r.consumer("a"), r.consumer("b")
	r.stabilize(a)
	r.forget()
	b.step()
	a.step()
	r.pass(3 * time.Second)
	r.stabilize(a, b)
	for _, e := range r.events {
		if e.Kind == WaitEnded || e.Kind == RebalanceCompleted {
			same(t, string(e.Kind), e.Took, 3*time.Second)
		}
	}
	r.told(nil,
		"member-joined b",
		"rebalance-started member-joined b",
		"rebalance-waiting a revocation t2,t3",
		"partitions-released a t2,t3",
		"rebalance-waited a revocation",
		"partitions-assigned b t2,t3",
		"rebalance-completed member-joined",
	)
}

func TestEveryRebalanceHasItsCause(t *testing.T) {
	const started = "rebalance-started "
	tests := map[string]struct {
		act               func(r *rig, a, b *client)
		classic, consumer string
	}{
		"leave": {func(_ *rig, _, b *client) { b.leave(leaveEpoch) }, "member-left b", "member-left b"},
		"leave for the poll interval": {func(_ *rig, _, b *client) {
			b.reason = new("consumer poll timeout has expired.")
			b.leave(leaveEpoch)
		}, "poll-timeout b consumer poll timeout has expired.", "member-left b"},
		"crash": {func(r *rig, _, b *client) {
			b.crash()
			r.jump(time.Minute)
		}, "session-timeout b", "session-timeout b"},
		"evict": {func(r *rig, _, _ *client) { same(r.t, "error", r.Evict(r.clock, "g", "b").Code(), 0) }, "evicted b", "evicted b"},
		"subscribe": {func(_ *rig, _, b *client) {
			b.subscribed, b.next = []string{"t", "u"}, "join"
			b.step()
		}, "subscription-changed b", "subscription-changed b"},
		"grow": {func(r *rig, a, _ *client) {
			r.topic("t", 5)
			a.next = "join"
			a.step()
		}, "partitions-changed a", "partitions-changed"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			for _, classic := range []bool{true, false} {
				r := newRig(t, Options{})
				a, b := r.consumer("a"), r.consumer("b")
				a.classic, b.classic = classic, classic
				r.stabilize(a, b)
				r.forget()
				test.act(r, a, b)
				r.told(only(RebalanceStarted), started+map[bool]string{true: test.classic, false: test.consumer}[classic])
			}
		})
	}
}

func TestMigrationIsTheCauseBothWays(t *testing.T) {
	r := newRig(t, Options{})
	old, fresh := r.cooperativeClient("old"), r.consumer("new")
	r.stabilize(old)
	r.forget()
	r.stabilize(old, fresh)
	r.owning("Stable old:t0,t1 new:t2,t3")
	fresh.leave(leaveEpoch)
	r.stabilize(old)
	r.owning("Stable old:t0,t1,t2,t3")
	r.told(only(RebalanceStarted, PartitionsReleased, PartitionsAssigned, RebalanceCompleted),
		"rebalance-started protocol-migrated new",
		"partitions-released old t2,t3",
		"partitions-assigned new t2,t3",
		"rebalance-completed protocol-migrated",
		"partitions-released new t2,t3",
		"rebalance-started protocol-migrated new",
		"partitions-assigned old t2,t3",
		"rebalance-completed protocol-migrated",
	)
}

func TestStaticRestartIsNoClashButATwinIs(t *testing.T) {
	kinds := only(RebalanceStarted, MemberAway, MemberReplaced, InstanceClash)
	t.Run("classic", func(t *testing.T) {
		r := newRig(t, Options{})
		first, second := r.eager("first").static("i"), r.eager("second").static("i")
		r.stabilize(first)
		r.forget()
		r.stabilize(second)
		r.told(kinds, "member-replaced second t0,t1,t2,t3 first")
		first.step()
		same(t, "both live", r.events[0].BothLive, true)
		r.told(kinds, "instance-clash first second")
	})
	t.Run("consumer", func(t *testing.T) {
		r := newRig(t, Options{})
		first, second := r.consumer("first").static("i"), r.consumer("second").static("i")
		r.stabilize(first)
		r.forget()
		second.step()
		first.crash()
		second.step()
		same(t, "both live", []bool{r.events[0].BothLive, r.events[1].BothLive}, []bool{true, false})
		r.forget()
		first.leave(staticLeaveEpoch)
		r.stabilize(second)
		r.told(kinds, "member-away first", "member-replaced second t0,t1,t2,t3 first")
	})
}

func TestRewindNamesCommitterAndOwner(t *testing.T) {
	r := newRig(t, Options{})
	a, b := r.consumer("a"), r.consumer("b")
	r.stabilize(a, b)
	for _, offset := range []int64{10, 10, 11} {
		b.commit("t", 3, offset)
	}
	r.told(only(OffsetRewound))
	a.commit("t", 3, 4)
	same(t, "offsets", []int64{r.events[0].From, r.events[0].To}, []int64{11, 4})
	r.told(nil, "offset-rewound a t3 b")
}

func TestLongReasonIsCutBetweenCharacters(t *testing.T) {
	same(t, "reason", statedReason(new("x"+strings.Repeat("é", maxReasonBytes))), "x"+strings.Repeat("é", maxReasonBytes/2-1))
}
