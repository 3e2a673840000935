package core

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// A fetch session (KIP-227) remembers a consumer's partitions between requests.
// A partition with nothing to tell is only watched, and comes back to the
// session's active list when it changes. So a request costs as much as its active
// partitions, and an abandoned session costs an append nothing.

const (
	openSessionEpoch = 0
	noSessionEpoch   = -1
	// staleSession is how long a session must lie unused before a new one may take its slot.
	staleSession = 2 * time.Minute
	// maxSessionPartitions bounds the partitions in all of a cluster's sessions.
	maxSessionPartitions = 1_000_000
)

type fetchSessions struct {
	byBroker   map[int32]map[int32]*fetchSession
	watchers   map[*replication.Partition][]*sessionPartition
	partitions int
}

type fetchSession struct {
	broker, id, epoch int32
	byID              bool
	lastUsed          time.Time
	// What the last request said that bears on every partition.
	isolation int8
	rack      string

	partitions map[fetchKey]*sessionPartition // nil once closed
	active     []*sessionPartition
	turns      uint64
	waiter     *waiter
}

type sessionPartition struct {
	read
	session *fetchSession
	// turn orders the reads. A partition that got records goes to the back.
	turn uint64
	// What the client was last told.
	highWatermark, logStart int64
	active                  bool
	watcher                 int // 1 + its index among the partition's watchers, or 0
}

// sessionFor closes or updates the session that a request names. It returns the
// session of an incremental request, and nil for a full one.
func (c *Core) sessionFor(broker int32, req *kmsg.FetchRequest) (*fetchSession, *wire.Error) {
	s := c.fetchSessions.byBroker[broker][req.SessionID]
	switch {
	case req.SessionEpoch == openSessionEpoch || req.SessionEpoch == noSessionEpoch:
		c.fetchSessions.close(s)
		return nil, nil
	case s == nil:
		return nil, wire.Err(kerr.FetchSessionIDNotFound)
	case s.epoch != req.SessionEpoch:
		return nil, wire.Err(kerr.InvalidFetchSessionEpoch)
	case s.byID != fetchesByID(req):
		return nil, wire.Err(kerr.FetchSessionTopicIDError)
	}
	for r := range requestedReads(req) {
		c.fetchSessions.put(s, r).activate()
	}
	for _, t := range req.ForgottenTopics {
		for _, index := range t.Partitions {
			c.fetchSessions.forget(s.partitions[fetchKey{t.Topic, t.TopicID, index}])
		}
	}
	if c.fetchSessions.partitions > maxSessionPartitions {
		c.fetchSessions.close(s)
		return nil, wire.Err(kerr.FetchSessionIDNotFound)
	}
	if len(s.partitions) == 0 {
		c.fetchSessions.close(s)
		return nil, nil
	}
	// No partition changes when an ACL does.
	if c.acls != nil || s.isolation != req.IsolationLevel || s.rack != req.Rack {
		for _, sp := range s.partitions {
			sp.activate()
		}
	}
	s.epoch, s.lastUsed = s.epoch%math.MaxInt32+1, c.now.Time
	s.isolation, s.rack, s.waiter = req.IsolationLevel, req.Rack, nil
	return s, nil
}

// openSession returns an empty session with room for size partitions, or nil to decline.
func (c *Core) openSession(broker int32, req *kmsg.FetchRequest, size int) *fetchSession {
	all := &c.fetchSessions
	if all.byBroker == nil {
		all.byBroker, all.watchers = map[int32]map[int32]*fetchSession{}, map[*replication.Partition][]*sessionPartition{}
	}
	if all.byBroker[broker] == nil {
		all.byBroker[broker] = map[int32]*fetchSession{}
	}
	sessions := all.byBroker[broker]
	for len(sessions) >= int(c.settings.BrokerOn(broker).MaxIncrementalFetchSessionCacheSlots) || all.partitions+size > maxSessionPartitions {
		oldest := leastRecentlyUsed(sessions)
		if oldest == nil || c.now.Sub(oldest.lastUsed) <= staleSession {
			return nil
		}
		all.close(oldest)
	}
	s := &fetchSession{
		broker: broker, epoch: 1, byID: fetchesByID(req), lastUsed: c.now.Time,
		isolation: req.IsolationLevel, rack: req.Rack, partitions: make(map[fetchKey]*sessionPartition, size),
	}
	for s.id == 0 || sessions[s.id] != nil {
		s.id = c.rand.Int32()
	}
	sessions[s.id] = s
	return s
}

func leastRecentlyUsed(sessions map[int32]*fetchSession) (oldest *fetchSession) {
	for _, s := range sessions {
		if oldest == nil || cmp.Or(s.lastUsed.Compare(oldest.lastUsed), cmp.Compare(s.id, oldest.id)) < 0 {
			oldest = s
		}
	}
	return oldest
}

// put adds a partition to a session, or changes what is asked of it.
func (all *fetchSessions) put(s *fetchSession, r read) *sessionPartition {
	sp := s.partitions[r.fetchKey]
	if sp == nil {
		s.turns++
		sp = &sessionPartition{read: r, session: s, turn: s.turns, highWatermark: -1, logStart: -1}
		s.partitions[r.fetchKey] = sp
		all.partitions++
	}
	sp.asked = r.asked
	return sp
}

func (all *fetchSessions) forget(sp *sessionPartition) {
	if sp != nil {
		all.unwatch(sp)
		delete(sp.session.partitions, sp.fetchKey)
		sp.active = false
		all.partitions--
	}
}

func (all *fetchSessions) close(s *fetchSession) {
	if s == nil {
		return
	}
	for _, sp := range s.partitions {
		all.forget(sp)
	}
	s.partitions = nil
	delete(all.byBroker[s.broker], s.id)
}

// closeAll is for a broker whose process ends.
func (all *fetchSessions) closeAll(broker int32) {
	for _, s := range all.byBroker[broker] {
		all.close(s)
	}
}

func (all *fetchSessions) watch(sp *sessionPartition) {
	if sp.watcher == 0 && sp.partition != nil {
		watchers := append(all.watchers[sp.partition], sp)
		all.watchers[sp.partition], sp.watcher = watchers, len(watchers)
	}
}

func (all *fetchSessions) unwatch(sp *sessionPartition) {
	if sp.watcher == 0 {
		return
	}
	watchers := all.watchers[sp.partition]
	last := watchers[len(watchers)-1]
	watchers[sp.watcher-1], last.watcher = last, sp.watcher
	watchers[len(watchers)-1], sp.watcher = nil, 0
	all.watchers[sp.partition] = watchers[:len(watchers)-1]
	if len(watchers) == 1 {
		delete(all.watchers, sp.partition)
	}
}

func (sp *sessionPartition) activate() {
	if !sp.active {
		sp.active = true
		sp.session.active = append(sp.session.active, sp)
	}
}

// wakeSessions activates a changed partition in the sessions that watch it, and
// tries their waiting requests once the step's other changes are in.
func (c *Core) wakeSessions(p *replication.Partition) {
	watchers := c.fetchSessions.watchers[p]
	if watchers == nil {
		return
	}
	delete(c.fetchSessions.watchers, p)
	for _, sp := range watchers {
		sp.watcher = 0
		sp.activate()
		if s, w := sp.session, sp.session.waiter; w != nil {
			s.waiter = nil
			c.later(func() { c.retrySession(s, w) })
		}
	}
}

func (c *Core) retrySession(s *fetchSession, w *waiter) {
	switch {
	case w.entries == nil: // answered, or its client has gone
	case w.try(false):
		c.cancel(w)
	default:
		s.waiter = w
	}
}

// activeReads looks up a session's active partitions afresh, in the order of their turns.
func (c *Core) activeReads(f *fetching) {
	s := f.session
	s.active = slices.DeleteFunc(s.active, func(sp *sessionPartition) bool { return !sp.active })
	slices.SortFunc(s.active, func(a, b *sessionPartition) int { return cmp.Compare(a.turn, b.turn) })
	f.reads, f.refused = f.reads[:0], f.refused[:0]
	for _, sp := range s.active {
		r := sp.read
		c.resolveRead(f, &r)
		if r.partition != sp.partition {
			c.fetchSessions.unwatch(sp)
			sp.partition = r.partition
		}
		c.fetchSessions.watch(sp)
		f.add(r)
	}
	f.idle = len(s.partitions) - len(s.active)
}

// told notes a partition's answer, and reports whether an incremental reply must hold it.
// unread says that the partition has records for the client, sent now or not.
func (all *fetchSessions) told(sp *sessionPartition, out *kmsg.FetchResponseTopicPartition, size int, unread bool) bool {
	unusual := out.ErrorCode != 0 || out.PreferredReadReplica != -1 || out.DivergingEpoch.Epoch != -1
	changed := out.HighWatermark != sp.highWatermark || out.LogStartOffset != sp.logStart
	sp.highWatermark, sp.logStart = out.HighWatermark, out.LogStartOffset
	all.watch(sp)
	if unusual || unread {
		sp.activate()
	} else {
		sp.active = false
	}
	return unusual || changed || size > 0
}

// answered ends a request of the session.
func (s *fetchSession) answered() {
	s.active = slices.DeleteFunc(s.active, func(sp *sessionPartition) bool { return !sp.active })
	s.waiter = nil
}
