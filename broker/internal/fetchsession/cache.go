// Package fetchsession keeps incremental fetch sessions (KIP-227), by the rules of
// Kafka's FetchManager and FetchSessionCache.
//
// Kafka reads every partition of a session for each request. Here a partition with
// nothing to report is only watched, and becomes active again when it changes. So a
// request costs as much as its active partitions, and an abandoned session costs an
// append nothing.
package fetchsession

import (
	"cmp"
	"math"
	"math/rand/v2"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

const (
	// InitialEpoch in a request asks for a new session, and finalEpoch for none (FetchMetadata).
	InitialEpoch = 0
	finalEpoch   = -1
	// evictAfter is how long a session must be unused before a new one may take its slot (KafkaBroker).
	evictAfter = 2 * time.Minute
	// maxPartitions bounds the partitions in all of a cluster's sessions.
	maxPartitions = 1_000_000
	// sessionBytes and partitionBytes are the memory of a session and of each of its partitions, without names.
	sessionBytes, partitionBytes = 600, 256
)

// Cache holds the sessions of all brokers. The zero value is empty.
type Cache struct {
	// MaxBytes, unless it is zero, bounds the memory of the sessions.
	MaxBytes int64

	bytes      int64
	byBroker   map[int32]map[int32]*Session
	watchers   map[*replication.Partition][]*cachedPartition
	partitions int
}

// Update closes or updates the session that a request names. It returns the session of an
// incremental request, and nil for a full one. With rereadAll, every partition becomes active.
func (c *Cache) Update(broker int32, req *kmsg.FetchRequest, rereadAll bool, now time.Time) (*Session, *wire.Error) {
	s := c.byBroker[broker][req.SessionID]
	switch {
	case req.SessionEpoch == InitialEpoch || req.SessionEpoch == finalEpoch:
		s.Close()
		return nil, nil
	case s == nil:
		return nil, wire.Err(kerr.FetchSessionIDNotFound)
	case s.Epoch != req.SessionEpoch:
		return nil, wire.Err(kerr.InvalidFetchSessionEpoch)
	case s.usesTopicIDs != UsesTopicIDs(req):
		return nil, wire.Err(kerr.FetchSessionTopicIDError)
	}
	for r := range Reads(req) {
		s.put(r).activate()
	}
	for key := range forgotten(req) {
		s.remove(s.partitions[key])
	}
	if !c.fits(0, 0) {
		s.Close()
		return nil, wire.Err(kerr.FetchSessionIDNotFound) // the client starts over with a full request
	}
	if len(s.partitions) == 0 {
		s.Close()
		return nil, nil
	}
	if rereadAll || s.isolation != req.IsolationLevel || s.rack != req.Rack || s.version != req.Version {
		for _, p := range s.partitions {
			p.activate()
		}
	}
	s.Epoch, s.lastUsed = s.Epoch%math.MaxInt32+1, now // the epoch wraps to 1
	s.grow(len(req.Rack) - len(s.rack))
	s.isolation, s.rack, s.version, s.OnChange = req.IsolationLevel, req.Rack, req.Version, nil
	return s, nil
}

// Open returns an empty session with room for size partitions, or nil if the broker's slots are all in use.
func (c *Cache) Open(broker int32, req *kmsg.FetchRequest, size, slots int, random *rand.Rand, now time.Time) *Session {
	if c.byBroker == nil {
		c.byBroker, c.watchers = map[int32]map[int32]*Session{}, map[*replication.Partition][]*cachedPartition{}
	}
	if c.byBroker[broker] == nil {
		c.byBroker[broker] = map[int32]*Session{}
	}
	sessions := c.byBroker[broker]
	for len(sessions) >= slots || !c.fits(size, sessionBytes+int64(size)*partitionBytes) {
		oldest := leastRecentlyUsed(sessions)
		if oldest == nil || now.Sub(oldest.lastUsed) <= evictAfter {
			return nil
		}
		oldest.Close()
	}
	s := &Session{
		cache: c, broker: broker, Epoch: 1, usesTopicIDs: UsesTopicIDs(req), lastUsed: now,
		isolation: req.IsolationLevel, rack: req.Rack, version: req.Version, partitions: make(map[Key]*cachedPartition, size),
	}
	for s.ID == 0 || sessions[s.ID] != nil { // 0 means no session
		s.ID = random.Int32()
	}
	sessions[s.ID] = s
	s.grow(sessionBytes + len(s.rack))
	return s
}

func (c *Cache) fits(partitions int, bytes int64) bool {
	return c.partitions+partitions <= maxPartitions && (c.MaxBytes == 0 || c.bytes+bytes <= c.MaxBytes)
}

// leastRecentlyUsed breaks ties by id, so that map order decides nothing.
func leastRecentlyUsed(sessions map[int32]*Session) (oldest *Session) {
	for _, s := range sessions {
		if oldest == nil || cmp.Or(s.lastUsed.Compare(oldest.lastUsed), cmp.Compare(s.ID, oldest.ID)) < 0 {
			oldest = s
		}
	}
	return oldest
}

// CloseAll closes the sessions of a broker whose process ends.
func (c *Cache) CloseAll(broker int32) {
	for _, s := range c.byBroker[broker] {
		s.Close()
	}
}

// PartitionChanged activates a partition in the sessions that watch it, and calls their OnChange.
func (c *Cache) PartitionChanged(changed *replication.Partition) {
	watchers := c.watchers[changed]
	if watchers == nil {
		return
	}
	delete(c.watchers, changed)
	for _, p := range watchers {
		p.watcher = 0
		p.activate()
		if notify := p.session.OnChange; notify != nil {
			p.session.OnChange = nil
			notify()
		}
	}
}

func (c *Cache) watch(p *cachedPartition) {
	if p.watcher == 0 && p.Partition != nil {
		watchers := append(c.watchers[p.Partition], p)
		c.watchers[p.Partition], p.watcher = watchers, len(watchers)
	}
}

// unwatch moves the last watcher into p's place, so that it takes constant time.
func (c *Cache) unwatch(p *cachedPartition) {
	if p.watcher == 0 {
		return
	}
	watchers := c.watchers[p.Partition]
	last := watchers[len(watchers)-1]
	watchers[p.watcher-1], last.watcher = last, p.watcher
	watchers[len(watchers)-1], p.watcher = nil, 0
	c.watchers[p.Partition] = watchers[:len(watchers)-1]
	if len(watchers) == 1 {
		delete(c.watchers, p.Partition)
	}
}
