package streams

import (
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/broker/internal/timers"
	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/wire"
)

// retryTimeout is the time after which a timeout whose write was refused is tried again (CoordinatorTimerImpl).
const retryTimeout = 500 * time.Millisecond

func running(t *timers.Timer) bool { return !t.At().IsZero() }

// NextDeadline returns when Tick must next run, or zero.
func (c *Coordinator) NextDeadline() time.Time {
	if t := c.timers.Next(); t != nil {
		return t.At()
	}
	return time.Time{}
}

// Tick fires the first deadline, if it is due, and returns its change or nil. That must be written before the next Tick.
func (c *Coordinator) Tick(now wire.Now) *Change {
	c.now = now
	if t := c.timers.Next(); t != nil && !t.At().After(now.Time) {
		c.timers.Stop(t)
		t.Fire()
	}
	change := c.fired
	c.fired = nil
	return change
}

// removeWhenDue makes a timer remove a member. The removal stops the timer; until then it fires again.
func (g *streamsGroup) removeWhenDue(t *timers.Timer, memberID string, cause group.Cause) {
	t.Fire = func() {
		g.c.timers.Set(t, g.c.now.Add(retryTimeout))
		g.c.fired = g.removal(memberID, cause)
	}
}

// removal takes a member out (GroupMetadataManager.streamsGroupFenceMember).
func (g *streamsGroup) removal(memberID string, cause group.Cause) *Change {
	change := g.newChange()
	for _, recordType := range []int16{assignmentRecord, targetRecord, memberRecord} {
		change.put(key{recordType, memberID}, nil)
	}
	next := g.metadata
	next.epoch++
	change.put(key{recordType: metadataRecord}, next.encode())
	if len(g.members) == 1 { // no heartbeat will come to compute this target
		change.put(key{recordType: targetEpochRecord}, encodeTargetEpoch(next.epoch, 0))
	}
	why := trigger{cause, g.members[memberID].identity(memberID)}
	change.written = func(g *streamsGroup) { g.trigger = why }
	return change
}

// Evict returns the change that removes a member as the end of its session would.
func (c *Coordinator) Evict(now wire.Now, id, memberID string) (*Change, *wire.Error) {
	c.now = now
	g, err := c.groupWithMember(id, memberID)
	if err != nil {
		return nil, err
	}
	if g.shard.unavailable {
		return nil, wire.Errorf(kerr.CoordinatorNotAvailable, "group %q has no coordinator", id)
	}
	return g.removal(memberID, group.CauseEvicted), nil
}

// endInitialDelay computes the first target, if the group has had a second heartbeat. Else the
// next heartbeat does (GroupMetadataManager.computeDelayedTargetAssignment).
func (g *streamsGroup) endInitialDelay() {
	if len(g.members) > 0 && g.layout != nil && g.epoch > g.targetEpoch && g.assignmentIntervalOver() {
		g.c.fired = g.newChange()
		g.putTargets(g.c.fired, g.metadata, g.layout, g.processIDs())
	}
}

func (g *streamsGroup) sessionTimeout() time.Duration {
	return millis(g.c.cluster.GroupSettings(g.id).StreamsSessionTimeoutMs)
}

func (g *streamsGroup) renew(s *session) {
	g.c.timers.Set(&s.timeout, g.deadline(s, g.sessionTimeout()))
}

// deadline returns the end of a period that starts now, in which a member must act.
func (g *streamsGroup) deadline(s *session, period time.Duration) time.Time {
	if g.c.jumpEnd.After(g.c.now.Time) && g.healthy(s) {
		return g.c.jumpEnd.Add(period)
	}
	return g.c.now.Add(period)
}

func (g *streamsGroup) healthy(s *session) bool {
	return s.conn != 0 && g.c.cluster.Healthy(s.conn, g.id, g.sessionTimeout())
}

// BeginJump announces that the clock is about to run on to end with no request
// from any client. Healthy members are taken to heartbeat throughout.
func (c *Coordinator) BeginJump(now wire.Now, end time.Time) {
	c.now, c.jumpEnd = now, end
	for _, id := range c.IDs() {
		c.pacer.Spend(itemCost)
		g := c.find(id)
		if g == nil {
			continue
		}
		for _, memberID := range sortedKeys(g.sessions) {
			if s := g.sessions[memberID]; running(&s.timeout) && g.healthy(s) {
				g.renew(s)
			}
		}
	}
}

// EndJump ends the jump that BeginJump announced.
func (c *Coordinator) EndJump() { c.jumpEnd = time.Time{} }
