package group

import (
	"strings"
	"time"
)

// trigger is why a rebalance starts.
type trigger struct {
	cause  Cause
	member Identity
	reason string
}

// rebalance is a group's latest rebalance.
type rebalance struct {
	trigger
	number  int
	started time.Time
	running bool
}

func (g *group) startRebalance(why trigger) {
	g.rebalance = rebalance{trigger: why, number: g.rebalance.number + 1, started: g.c.now.Time, running: true}
	g.emit(Event{Kind: RebalanceStarted, Cause: why.cause, Member: why.member, Reason: why.reason})
	g.scheduleExpiryCheck()
}

func (g *group) completeRebalance() {
	if g.rebalance.running {
		g.rebalance.running = false
		g.emit(Event{Kind: RebalanceCompleted, Cause: g.rebalance.cause, Took: g.c.now.Sub(g.rebalance.started)})
		g.scheduleExpiryCheck()
	}
}

// await records what the group now waits for from m, and stops the rebalance timeout of the wait before.
func (g *group) await(m *member, action Debt) {
	if m.awaited == action {
		return
	}
	if m.awaited != awaitNothing {
		g.emit(Event{Kind: WaitEnded, Member: m.identity(), Debt: m.awaited, Took: g.c.now.Sub(m.awaitedSince)})
	}
	g.c.timers.stop(&m.rebalanceTimer)
	m.awaited, m.awaitedSince = action, g.c.now.Time
	if action != awaitNothing {
		g.emit(Event{Kind: WaitStarted, Member: m.identity(), Debt: action, Partitions: m.revoking.named()})
	}
}

// maxReasonBytes bounds what history keeps of a client's reason. The Java client sends 255 characters at most.
const maxReasonBytes = 1024

func statedReason(reason *string) string {
	s := text(reason)
	if len(s) > maxReasonBytes {
		return strings.Clone(strings.ToValidUTF8(s[:maxReasonBytes], ""))
	}
	return s
}

// leaveCause is poll-timeout only when the client itself says so.
func leaveCause(reason string) Cause {
	if strings.Contains(reason, "poll timeout") || strings.Contains(reason, "max.poll.interval") {
		return CausePollTimeout
	}
	return CauseMemberLeft
}
