package core

import (
	"iter"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/streams"
	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// streamsGroups is the kind of group that package streams serves. Each is a tenant of consumerGroups, which keeps its offsets.
type streamsGroups struct {
	*streams.Coordinator
	core *Core
	// refusedTopics holds why the internal topics that a broker last tried to create could not be.
	refusedTopics map[brokerTopic]topicRefusal
}

func (c *Core) startStreamsGroups() {
	c.groups.streams = streamsGroups{streams.New(groupCluster{c}, c.jobs), c, map[brokerTopic]topicRefusal{}}
	c.addGroupKind(c.groups.streams)
}

func (g groupCluster) TopicSize(name string) (id [16]byte, partitions int32) {
	if t := g.c.cluster.Topic(name); t != nil {
		return t.ID, int32(len(t.Partitions))
	}
	return id, 0
}

func (s streamsGroups) Load(partition int32, l *log.Log) {
	s.Coordinator.Load(s.core.now, partition, streamsBatches(l, l.StartOffset()), l.HighWatermark())
}

func (s streamsGroups) Follow(partition int32, l *log.Log, from int64) {
	if from < l.EndOffset() {
		for batch := range streamsBatches(l, from) {
			s.Apply(s.core.now, partition, batch, l.HighWatermark())
		}
	}
	s.Replicated(partition, l.HighWatermark())
}

// streamsBatches yields only the records of streams groups, so that a commit costs no allocation here.
func streamsBatches(l *log.Log, from int64) iter.Seq[group.Batch] {
	return func(yield func(group.Batch) bool) {
		for b := range l.Batches(from, l.EndOffset()) {
			if b.Header().Transactional {
				continue
			}
			batch := group.Batch{Offset: b.BaseOffset(), Skew: b.Skew()}
			for r := range b.Records() {
				if streams.IsKey(r.Key) {
					batch.Records = append(batch.Records, group.Record{Key: r.Key, Value: r.Value})
				}
			}
			if len(batch.Records) > 0 && !yield(batch) {
				return
			}
		}
	}
}

func (s streamsGroups) Unload(partition int32)  { s.Coordinator.Unload(s.core.now, partition) }
func (s streamsGroups) Pause(partition int32)   { s.Coordinator.Pause(s.core.now, partition) }
func (s streamsGroups) Resume(partition int32)  { s.Coordinator.Resume(s.core.now, partition) }
func (s streamsGroups) nextDeadline() time.Time { return s.NextDeadline() }

func (s streamsGroups) tick() {
	if change := s.Tick(s.core.now); change != nil {
		_ = s.write(change) // a removal is tried again, and an assignment is left to the next heartbeat
	}
}

func (s streamsGroups) drain() bool {
	c := s.core
	events, changed := s.Drain()
	for _, e := range events {
		c.groupEvent(e)
	}
	for _, t := range changed {
		c.groups.SetTenant(c.now, t.Group, t.Tenant)
	}
	if len(changed) > 0 {
		c.flushGroups() // for the deadlines of their offsets
	}
	return len(events)+len(changed) > 0
}

// write appends a change. The caller flushes.
func (s streamsGroups) write(change *streams.Change) *wire.Error {
	c := s.core
	p := c.partition(offsetsTopic, change.Partition)
	// Like a KIP-848 group's assignments, these may pass the limit a little, and then the member is told to try again.
	if change.Growth > 0 && c.makeRoomForState("the tasks of a streams group", change.Growth+c.assignmentBytes(0)) != nil {
		return wire.Err(kerr.CoordinatorNotAvailable)
	}
	if err := c.appendGroupRecords(p, change.Records, log.NoProducer()); err != nil {
		c.emitWriteFailure(p, "group-not-written", "group metadata", err)
		return err
	}
	c.stateGrew(max(change.Growth, 0))
	change.Written()
	return nil
}

func (s streamsGroups) DeleteGroup(id string) ([]group.Record, *wire.Error) {
	return s.core.groups.DeleteGroup(id)
}

func (s streamsGroups) View(id string, highWatermark int64) (group.View, bool) {
	view, found := s.Coordinator.View(id)
	view.Offsets = s.core.groups.Offsets(id, highWatermark)
	return view, found
}

func (s streamsGroups) Evict(now wire.Now, id, memberID string) *wire.Error {
	change, err := s.Coordinator.Evict(now, id, memberID)
	if err != nil {
		return err
	}
	if err := s.write(change); err != nil {
		return wire.Errorf(kerr.CoordinatorNotAvailable, "the coordinator of group %q cannot write the removal: %s", id, wire.ErrorName(err.Code()))
	}
	return nil
}

// vacateForClassic deletes an empty streams group that a classic member joins (GroupMetadataManager.classicGroupJoinToClassicGroup).
func (s streamsGroups) vacateForClassic(p *replication.Partition, req *kmsg.JoinGroupRequest) *wire.Error {
	tombstones := s.Vacate(req.Group)
	if tombstones == nil {
		return nil
	}
	if req.MemberID != "" {
		return wire.Err(kerr.UnknownMemberID)
	}
	defer s.core.flushGroups()
	return s.core.appendGroupRecords(p, tombstones, log.NoProducer())
}
