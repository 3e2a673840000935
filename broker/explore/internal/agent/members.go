package agent

import (
	"maps"
	"time"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/internal/search"
)

// A consumer that closes while its coordinator is away cannot leave its group, and the next one to join
// would wait for a session timeout of 45 s. Healing includes ending that wait.

const (
	// gonePeriod is a little over the usual heartbeat.interval.ms.
	gonePeriod = 4 * time.Second
	maxMembers = 10_000
)

// member is a member of a group or, with no id, the group.
type member struct{ group, id string }

type presence struct {
	conn *core.Conn
	at   time.Time
}

// noteMember runs under the agent's lock.
func (a *Agent) noteMember(conn *core.Conn, r *search.Request) {
	if r.Group == "" || r.Member == "" && !r.Joins || r.Transaction != "" || len(a.members) >= maxMembers {
		return
	}
	a.members[member{group: r.Group}] = presence{conn, r.At}
	a.members[member{r.Group, r.Member}] = presence{conn, r.At}
	if !r.Joins || len(a.spans) == 0 {
		return
	}
	others := maps.Clone(a.members)
	maps.DeleteFunc(others, func(m member, _ presence) bool { return m.group != r.Group || m.id == "" || m.id == r.Member })
	for m, last := range others {
		a.background.Go(func() { a.evictIfGone(m, last) })
	}
}

func (a *Agent) evictIfGone(m member, last presence) {
	select {
	case <-time.After(max(time.Until(last.at.Add(gonePeriod)), time.Second)):
	case <-a.ctx.Done():
		return
	}
	open := last.conn.Open()
	a.mu.Lock()
	gone := !open && a.members[m] == last
	if gone {
		delete(a.members, m)
	}
	a.mu.Unlock()
	if !gone {
		return
	}
	g, _ := a.cluster.Group(m.group)
	for _, known := range g.Members {
		if known.ID == m.id && known.InstanceID == "" { // a static member may be away on purpose
			_ = a.cluster.EvictMember(m.group, m.id) // it may have left meanwhile
		}
	}
}
