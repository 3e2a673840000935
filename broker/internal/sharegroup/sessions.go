package sharegroup

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/wire"
)

// renewSession starts a member's session anew. In a clock jump a healthy member's runs from the jump's end.
func (c *Coordinator) renewSession(now wire.Now, m *member) {
	from, timeout := now.Time, millis(c.settings(m.group).ShareSessionTimeoutMs)
	if c.jumpEnd.After(from) && m.conn != 0 && c.cluster.Healthy(m.conn, m.group.id, timeout) {
		from = c.jumpEnd
	}
	c.sessions.Set(&m.session, from.Add(timeout))
}

// BeginJump announces that the clock is about to run on to end, while healthy members go on sending heartbeats.
func (c *Coordinator) BeginJump(now wire.Now, end time.Time) {
	c.jumpEnd = end
	for _, id := range c.IDs() {
		g := c.groups[id]
		for _, m := range g.sortedMembers() {
			if c.shards[g.shard].active && c.cluster.Healthy(m.conn, id, millis(c.settings(g).ShareSessionTimeoutMs)) {
				c.renewSession(now, m)
			}
		}
	}
}

// EndJump ends the jump that BeginJump announced.
func (c *Coordinator) EndJump() { c.jumpEnd = time.Time{} }

// NextDeadline returns when NextWrite must next be called, or zero.
func (c *Coordinator) NextDeadline() time.Time {
	if t := c.sessions.Next(); t != nil {
		return t.At()
	}
	return time.Time{}
}

// retryDelay is how long a member outlives its session if the records that remove it are refused.
const retryDelay = 500 * time.Millisecond

// NextWrite returns records that no request asked for, which the caller appends before it asks again.
func (c *Coordinator) NextWrite(now wire.Now) (group.Write, bool) {
	if t := c.sessions.Next(); t != nil && !t.At().After(now.Time) {
		t.Fire()
		m := c.expired
		c.expired = nil
		c.sessions.Set(t, now.Add(retryDelay))
		return group.Write{Partition: m.group.shard, Records: c.remove(m, group.CauseSessionTimeout)}, true
	}
	for len(c.unswept) > 0 {
		g := c.groups[c.unswept[0]]
		c.unswept = c.unswept[1:]
		if g == nil || !c.shards[g.shard].active {
			continue
		}
		if records := c.forgetDeletedTopics(g); records != nil {
			return group.Write{Partition: g.shard, Records: records}, true
		}
	}
	return group.Write{}, false
}

// Evict returns the records that end a member's session now.
func (c *Coordinator) Evict(id, memberID string) ([]group.Record, *wire.Error) {
	g := c.groups[id]
	if g == nil || g.members[memberID] == nil {
		return nil, wire.Err(kerr.UnknownMemberID)
	}
	return c.remove(g.members[memberID], group.CauseEvicted), nil
}

func (c *Coordinator) remove(m *member, cause group.Cause) []group.Record {
	g := m.group
	c.why = trigger{cause: cause, member: m.identity()}
	others := slices.DeleteFunc(g.sortedMembers(), func(other *member) bool { return other == m })
	records := []group.Record{
		m.key(assignmentRecord).with(nil), m.key(targetRecord).with(nil), m.key(memberRecord).with(nil),
		g.epochRecord(g.epoch+1, metadataHash(c.subscribedTopics(others))),
	}
	if len(others) == 0 { // no heartbeat will come to compute this target
		records = append(records, g.targetEpochRecord(g.epoch+1, 0))
	}
	return records
}
