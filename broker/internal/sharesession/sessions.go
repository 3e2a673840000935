// Package sharesession keeps one broker's share sessions (KIP-932): the partitions that each
// member fetches, and the epoch of its next request. Its rules are those of SharePartitionManager and ShareSessionCache.
//
// A session lives until its member closes it, or the connection that opened it closes.
package sharesession

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/sharepartition"
	"github.com/kafsim/kafsim/wire"
)

// The epochs with which a request opens and closes a session.
const (
	InitialEpoch = 0
	FinalEpoch   = -1
)

// Key names a session.
type Key struct{ Group, MemberID string }

// PartitionID names a partition as requests do.
type PartitionID struct {
	TopicID [16]byte
	Index   int32
}

// Partition is a partition in a session.
type Partition struct {
	PartitionID
	// Topic is the name that the id had when the partition was added, or "" if it had none.
	Topic string
	// unreported is set while the member is owed an entry for it in a reply, even an empty one.
	unreported bool
}

// Session is one member's session.
type Session struct {
	Key
	Holder *sharepartition.Holder
	// Epoch is the one that the next request must have.
	Epoch int32
	// Partitions are in the order in which they last had records.
	Partitions []*Partition

	byID map[PartitionID]*Partition
}

// Cache holds a broker's sessions. The zero value is empty.
type Cache struct {
	sessions map[Key]*Session
	// opened is the latest session that each connection has opened, which may have ended since.
	opened  map[int64]*Session
	members map[string]int // sessions by group
}

// Open starts a session in place of the member's last, whose records stay with the member.
func (c *Cache) Open(group string, holder sharepartition.Holder, conn int64, partitions []Partition, limit int) (*Session, *wire.Error) {
	holder.MemberID, holder.ClientID = strings.Clone(holder.MemberID), strings.Clone(holder.ClientID)
	s := &Session{Key: Key{strings.Clone(group), holder.MemberID}, Holder: &holder, Epoch: 1, byID: map[PartitionID]*Partition{}}
	c.Close(c.sessions[s.Key])
	s.add(partitions, false)
	switch {
	case len(s.Partitions) < len(partitions):
		return nil, wire.Errorf(kerr.UnknownServerError, "a new session names a partition twice")
	case len(c.sessions) >= limit:
		return nil, wire.Errorf(kerr.ShareSessionLimitReached, "the broker has %d share sessions, its group.share.max.share.sessions", limit)
	case c.sessions == nil:
		c.sessions, c.opened, c.members = map[Key]*Session{}, map[int64]*Session{}, map[string]int{}
	}
	c.sessions[s.Key], c.opened[conn] = s, s
	c.members[s.Group]++
	return s, nil
}

// Continue checks the epoch of a request that does not open a session, and counts the request.
func (c *Cache) Continue(k Key, epoch int32) (*Session, *wire.Error) {
	s := c.sessions[k]
	switch {
	case epoch == InitialEpoch:
		return nil, wire.Errorf(kerr.InvalidShareSessionEpoch, "only a ShareFetch can open a session")
	case s == nil:
		return nil, wire.Err(kerr.ShareSessionNotFound)
	case epoch == FinalEpoch:
	case epoch != s.Epoch:
		return nil, wire.Errorf(kerr.InvalidShareSessionEpoch, "the session is at epoch %d, not %d", s.Epoch, epoch)
	default:
		s.Epoch = s.Epoch%math.MaxInt32 + 1
	}
	return s, nil
}

// Close ends a session, and reports whether it was open.
func (c *Cache) Close(s *Session) bool {
	if s == nil || c.sessions[s.Key] != s {
		return false
	}
	delete(c.sessions, s.Key)
	c.members[s.Group]--
	if c.members[s.Group] == 0 {
		delete(c.members, s.Group)
	}
	return true
}

// Disconnect forgets a connection, and returns the latest session that it opened, or nil.
func (c *Cache) Disconnect(conn int64) *Session {
	s := c.opened[conn]
	delete(c.opened, conn)
	return s
}

// Connections lists those that have opened a session, oldest first.
func (c *Cache) Connections() []int64 { return slices.Sorted(maps.Keys(c.opened)) }

// HasGroup reports whether any member of a group has a session.
func (c *Cache) HasGroup(group string) bool { return c.members[group] > 0 }

// Update applies the partitions that a later request adds and forgets.
func (s *Session) Update(added []Partition, forgotten []PartitionID) {
	s.add(added, true)
	for _, id := range forgotten {
		delete(s.byID, id)
	}
	if len(s.byID) < len(s.Partitions) {
		s.Partitions = slices.DeleteFunc(s.Partitions, func(p *Partition) bool { return s.byID[p.PartitionID] == nil })
	}
}

func (s *Session) add(partitions []Partition, unreported bool) {
	for _, p := range partitions {
		if s.byID[p.PartitionID] == nil {
			p.unreported = unreported
			s.byID[p.PartitionID] = new(p)
			s.Partitions = append(s.Partitions, s.byID[p.PartitionID])
		}
	}
}

// Report reports whether a later reply has an entry for a partition that was read (CachedSharePartition).
func (p *Partition) Report(hasRecords, failed bool) bool {
	owed := p.unreported
	p.unreported = failed
	return hasRecords || failed || owed
}

// MoveToEnd puts the partitions that have had records last, so that the others come first next time.
func (s *Session) MoveToEnd(served []*Partition) {
	if len(served) == 0 || len(served) == len(s.Partitions) {
		return
	}
	moved := make(map[*Partition]bool, len(served))
	for _, p := range served {
		moved[p] = true
	}
	s.Partitions = append(slices.DeleteFunc(s.Partitions, func(p *Partition) bool { return moved[p] }), served...)
}

// Acknowledges reports whether a request carries any acknowledgement.
func Acknowledges(req *kmsg.ShareFetchRequest) bool {
	return slices.ContainsFunc(req.Topics, func(t kmsg.ShareFetchRequestTopic) bool {
		return slices.ContainsFunc(t.Partitions, func(p kmsg.ShareFetchRequestTopicPartition) bool { return len(p.AcknowledgementBatches) > 0 })
	})
}

// Expand returns a request that also names the partitions which only its session has.
func (c *Cache) Expand(req *kmsg.ShareFetchRequest) *kmsg.ShareFetchRequest {
	if req.GroupID == nil || req.MemberID == nil || req.ShareSessionEpoch <= InitialEpoch {
		return req
	}
	s, expanded, named := c.sessions[Key{*req.GroupID, *req.MemberID}], *req, map[PartitionID]bool{}
	if s == nil {
		return req
	}
	places := map[[16]byte]int{}
	expanded.Topics = slices.Clone(req.Topics)
	for i, t := range req.Topics {
		places[t.TopicID], expanded.Topics[i].Partitions = i, slices.Clone(t.Partitions)
		for _, p := range t.Partitions {
			named[PartitionID{t.TopicID, p.Partition}] = true
		}
	}
	for _, t := range req.ForgottenTopicsData {
		for _, index := range t.Partitions {
			named[PartitionID{t.TopicID, index}] = true
		}
	}
	for _, p := range s.Partitions {
		if named[p.PartitionID] {
			continue
		}
		if _, listed := places[p.TopicID]; !listed {
			places[p.TopicID], expanded.Topics = len(expanded.Topics), append(expanded.Topics, kmsg.ShareFetchRequestTopic{TopicID: p.TopicID})
		}
		t := &expanded.Topics[places[p.TopicID]]
		t.Partitions = append(t.Partitions, kmsg.ShareFetchRequestTopicPartition{Partition: p.Index})
	}
	return &expanded
}

// The memory of a session, and of a partition in one.
const (
	sessionBytes   = 500
	partitionBytes = 150
)

// Growth estimates the memory that a request would add.
func (c *Cache) Growth(k Key, partitions []Partition) int64 {
	s := c.sessions[k]
	if s == nil {
		return int64(sessionBytes + len(k.Group) + partitionBytes*len(partitions))
	}
	added := 0
	for _, p := range partitions {
		if s.byID[p.PartitionID] == nil {
			added++
		}
	}
	return int64(partitionBytes * added)
}

// Bytes estimates the memory of all sessions.
func (c *Cache) Bytes() (bytes int64) {
	for _, s := range c.sessions {
		bytes += s.bytes()
	}
	for _, s := range c.opened {
		if c.sessions[s.Key] != s {
			bytes += s.bytes()
		}
	}
	return bytes
}

func (s *Session) bytes() int64 {
	return int64(sessionBytes + len(s.Group) + len(s.Holder.ClientID) + partitionBytes*len(s.Partitions))
}
