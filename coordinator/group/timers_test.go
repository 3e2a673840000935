package group

import (
	"testing"
	"time"
)

const week = 7 * 24 * time.Hour

// eachProtocol runs a test on a stable group of two.
func eachProtocol(t *testing.T, test func(t *testing.T, r *rig, a, b *client)) {
	for _, protocol := range []Type{typeClassic, typeConsumer} {
		t.Run(string(protocol), func(t *testing.T) {
			r := newRig(t, Options{})
			a, b := r.consumer("a"), r.consumer("b")
			a.classic, b.classic = protocol == typeClassic, protocol == typeClassic
			r.stabilize(a, b)
			r.forget()
			test(t, r, a, b)
		})
	}
}

func TestJumpSparesHealthyMembersAndCostsOnlyItsEvents(t *testing.T) {
	eachProtocol(t, func(t *testing.T, r *rig, a, b *client) {
		b.crash()
		r.jump(week)
		r.told(only(MemberLeft), "member-left session-timeout b")
		same(t, "deadlines fired: one session and one sweep", r.ticks, 2)
		r.pass(44 * time.Second)
		r.stabilize(a)
		r.owning("Stable a:t0,t1,t2,t3")
		r.told(only(MemberLeft, MemberJoined))
	})
}

func TestJumpShorterThanASessionRenewsIt(t *testing.T) {
	eachProtocol(t, func(_ *testing.T, r *rig, _, _ *client) {
		r.jump(44 * time.Second)
		r.pass(44 * time.Second)
		r.told(only(MemberLeft))
		r.pass(time.Second)
		r.told(only(MemberLeft), "member-left session-timeout a", "member-left session-timeout b")
	})
}

func TestJumpCollectsDebtsThatWereOwedBeforeIt(t *testing.T) {
	eachProtocol(t, func(_ *testing.T, r *rig, a, b *client) {
		b.leave(leaveEpoch)
		r.stabilize(a)
		c := r.consumer("c")
		c.classic = a.classic
		c.step()
		c.step()
		a.step() // learns that it must rejoin, or revoke
		r.forget()
		r.jump(time.Hour)
		r.told(only(MemberLeft), "member-left rebalance-timeout a")
		r.stabilize(c)
		r.owning("Stable c:t0,t1,t2,t3")
		r.told(only(MemberJoined))
	})
}

func TestJumpEndsAStoppedStaticMembersReservation(t *testing.T) {
	r := newRig(t, Options{})
	a := r.consumer("a").static("i")
	r.stabilize(a)
	a.leave(staticLeaveEpoch) // its connection stays open
	r.jump(time.Minute)
	r.owning("Empty")
}

func TestIdleCoordinatorHasNoDeadline(t *testing.T) {
	eachProtocol(t, func(t *testing.T, r *rig, a, b *client) {
		a.commit("t", 0, 1)
		a.leave(leaveEpoch)
		b.leave(leaveEpoch)
		r.pass(2 * week)
		r.told(only(OffsetsExpired, GroupDeleted), "offsets-expired t0", "group-deleted")
		_, pending := r.NextDeadline()
		same(t, "deadlines fired, and any left", []any{r.ticks, pending}, []any{2, false})
	})
}

func TestNobodyTimesOutWithoutACoordinator(t *testing.T) {
	eachProtocol(t, func(_ *testing.T, r *rig, a, b *client) {
		r.Unload(r.clock, 0)
		r.pass(time.Hour)
		r.failOver()
		r.pass(44 * time.Second)
		a.step()
		r.told(nil)
		r.pass(time.Second)
		r.told(only(MemberLeft), "member-left session-timeout "+b.ID)
	})
}

func TestFailoverSendsWaitingJoinsElsewhere(t *testing.T) {
	r := newRig(t, Options{})
	a, b, c := r.eager("a"), r.eager("b"), r.eager("c")
	r.stabilize(a, b)
	c.step()
	c.step()
	b.step()
	b.step()
	r.forget()
	r.failOver()
	same(t, "answers", []string{b.lastErr, c.lastErr}, []string{"NOT_COORDINATOR", "NOT_COORDINATOR"})
	r.told(only(MemberLeft), "member-left coordinator-moved c")
	r.stabilize(a, b, c)
	r.stabilize(a, b, c)
	r.owning("Stable a:t0,t3 b:t1 c:t2")
}

func TestSlowRegexResolvesAfterTheAnswerAndSeldom(t *testing.T) {
	r := newRig(t, Options{SlowRegex: true})
	a := r.consumer("a")
	a.subscribed, a.regex = []string{}, new("t.?")
	a.step()
	same(t, "first answer", []int{int(a.epoch), len(a.held)}, []int{1, 0})
	a.step()
	r.topic("tt", 1)
	r.pass(10 * time.Second)
	a.step()
	a.step()
	r.owning("Stable a:t0,t1,t2,t3")
	same(t, "at rest", len(r.view().Waiting), 1)
	r.pass(time.Millisecond)
	r.stabilize(a)
	r.owning("Stable a:t0,t1,t2,t3,tt0")
	r.told(only(RebalanceStarted), "rebalance-started member-joined a", "rebalance-started partitions-changed")
}

func TestPatternMatchesOnlyWhatTheClientMayDescribe(t *testing.T) {
	r := newRig(t, Options{})
	r.topic("secret", 1)
	a := r.consumer("a")
	a.subscribed, a.regex, a.MayDescribe = []string{}, new(".*"), func(topic string) bool { return topic != "secret" }
	r.stabilize(a)
	r.owning("Stable a:t0,t1,t2,t3")
	a.MayDescribe = nil
	r.jump(11 * time.Minute)
	r.stabilize(a)
	r.owning("Stable a:secret0,t0,t1,t2,t3")
}
