package fetchsession

import (
	"cmp"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Session remembers a consumer's partitions between requests. Callers only read ID and Epoch.
type Session struct {
	ID, Epoch int32
	// OnChange, if set, is called once when a watched partition changes. It must not use the cache.
	OnChange func()

	cache        *Cache
	broker       int32
	usesTopicIDs bool
	lastUsed     time.Time
	// The fields of the last request that affect every partition's answer.
	isolation int8
	rack      string
	version   int16

	partitions map[Key]*cachedPartition // nil once closed
	active     []*cachedPartition       // may also hold some that are no longer active
	lastOrder  uint64
	// A map does not shrink, so the cache counts mostBytes.
	bytes, mostBytes int64
}

type cachedPartition struct {
	Read
	session *Session
	// order sorts the reads. A partition that got records goes last, so that max.bytes starves none (KIP-74).
	order uint64
	// The offsets last sent to the client.
	highWatermark, logStart int64
	active                  bool
	watcher                 int // 1 + its index among the partition's watchers, or 0
}

// Close removes the session from its cache. s may be nil.
func (s *Session) Close() {
	if s == nil {
		return
	}
	for _, p := range s.partitions {
		s.remove(p)
	}
	s.cache.bytes -= s.mostBytes
	s.partitions, s.mostBytes = nil, 0
	delete(s.cache.byBroker[s.broker], s.ID)
}

// put adds a partition, or changes what is asked of it.
func (s *Session) put(r Read) *cachedPartition {
	p := s.partitions[r.Key]
	if p == nil {
		s.lastOrder++
		p = &cachedPartition{Read: r, session: s, order: s.lastOrder, highWatermark: -1, logStart: -1}
		s.partitions[r.Key] = p
		s.cache.partitions++
		s.grow(partitionBytes + len(r.Topic))
	}
	p.PartitionData = r.PartitionData
	return p
}

func (s *Session) remove(p *cachedPartition) {
	if p != nil {
		s.cache.unwatch(p)
		delete(s.partitions, p.Key)
		p.active = false
		s.cache.partitions--
		s.bytes -= int64(partitionBytes + len(p.Topic))
	}
}

func (s *Session) grow(bytes int) {
	s.bytes += int64(bytes)
	s.cache.bytes += max(s.bytes-s.mostBytes, 0)
	s.mostBytes = max(s.mostBytes, s.bytes)
}

func (p *cachedPartition) activate() {
	if !p.active {
		p.active = true
		p.session.active = append(p.session.active, p)
	}
}

func (s *Session) dropInactive() {
	s.active = slices.DeleteFunc(s.active, func(p *cachedPartition) bool { return !p.active })
}

// ResolveActive passes each active partition to resolve, in the order of reading, and watches the
// partition that resolve finds, since a topic may have been created or deleted. It returns how many others there are.
func (s *Session) ResolveActive(resolve func(Read) Read) (idle int) {
	s.dropInactive()
	slices.SortFunc(s.active, func(a, b *cachedPartition) int { return cmp.Compare(a.order, b.order) })
	for _, p := range s.active {
		current := resolve(p.Read)
		if current.Partition != p.Partition {
			s.cache.unwatch(p)
		}
		p.Partition, p.Name = current.Partition, current.Name
		s.cache.watch(p)
	}
	return len(s.partitions) - len(s.active)
}

// Result is what a read found.
type Result struct {
	*kmsg.FetchResponseTopicPartition
	// Sent says that the reply has records, and Unread that there are some from the fetch offset on, sent or not.
	Sent, Unread bool
}

// Add adds a partition of the full reply that opens the session.
func (s *Session) Add(r Read, result Result) { s.put(r).record(result) }

// Record notes the result for a partition of the session, and reports whether
// an incremental reply must include it (CachedPartition.maybeUpdateResponseData).
func (s *Session) Record(key Key, result Result) (include bool) {
	p := s.partitions[key]
	if result.Sent {
		s.lastOrder++
		p.order = s.lastOrder
	}
	return p.record(result)
}

func (p *cachedPartition) record(r Result) (include bool) {
	alwaysSent := r.ErrorCode != 0 || r.PreferredReadReplica != -1 || r.DivergingEpoch.Epoch != -1
	changed := r.HighWatermark != p.highWatermark || r.LogStartOffset != p.logStart
	p.highWatermark, p.logStart = r.HighWatermark, r.LogStartOffset
	p.session.cache.watch(p)
	if alwaysSent || r.Unread {
		p.activate()
	} else {
		p.active = false
	}
	return alwaysSent || changed || r.Sent
}

// EndRequest follows the last Record of a reply.
func (s *Session) EndRequest() {
	s.dropInactive()
	s.OnChange = nil
}

// Resend has the next reply include the partitions of one that was not sent. It follows EndRequest.
func (s *Session) Resend(topics []kmsg.FetchResponseTopic) {
	for _, t := range topics {
		for i := range t.Partitions {
			p := s.partitions[Key{t.Topic, t.TopicID, t.Partitions[i].Partition}]
			p.highWatermark = -1
			p.activate()
		}
	}
}
