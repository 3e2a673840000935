package sharestate

import (
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/wire"
)

// Shard is a loaded partition of __share_group_state at one instant. An operation on it returns the
// records to append, and its answer holds once the log is replicated that far.
type Shard struct {
	c *Coordinator
	*shard
	wall int64
}

// Shard returns a partition that is loaded.
func (c *Coordinator) Shard(index int32, now wire.Now) Shard {
	return Shard{c, c.shards[index], now.Wall()}
}

// check makes the checks of every operation. An epoch of NoEpoch passes.
func (s Shard) check(k Key, mustExist bool, leaderEpoch, stateEpoch int32) (*entry, *wire.Error) {
	e := s.entries[k]
	switch {
	case k.Partition < 0:
		return nil, wire.Errorf(kerr.InvalidRequest, "a partition cannot be negative")
	case e == nil && mustExist:
		return nil, wire.Errorf(kerr.InvalidRequest, "the share partition is not initialized: no member of the group subscribes to its topic yet")
	case e != nil && leaderEpoch != NoEpoch && leaderEpoch < e.leaderFence:
		return nil, wire.Errorf(kerr.FencedLeaderEpoch, "the share partition has a leader of epoch %d", e.leaderFence)
	case e != nil && stateEpoch != NoEpoch && stateEpoch < e.stateFence:
		return nil, wire.Errorf(kerr.FencedStateEpoch, "the share partition was initialized again at epoch %d", e.stateFence)
	case !s.c.cluster.HasPartition(k.TopicID, k.Partition):
		return nil, wire.Err(kerr.UnknownTopicOrPartition)
	}
	return e, nil
}

// Initialize starts a share partition afresh at an offset, which may be NoOffset.
func (s Shard) Initialize(k Key, stateEpoch int32, start int64) ([]log.Record, *wire.Error) {
	e, err := s.check(k, false, NoEpoch, stateEpoch)
	if err != nil {
		return nil, err
	}
	fresh := State{StateEpoch: stateEpoch, StartOffset: start}
	if start == NoOffset {
		fresh.Complete = NoCount
	}
	if e != nil {
		fresh.snapshotEpoch = e.snapshotEpoch + 1
	}
	return []log.Record{fresh.record(k, snapshotRecord, s.wall)}, nil
}

// Read returns a share partition's state to its leader, whose epoch fences earlier leaders from then on.
func (s Shard) Read(k Key, leaderEpoch int32) (State, []log.Record, *wire.Error) {
	e, err := s.check(k, true, leaderEpoch, NoEpoch)
	switch {
	case err != nil:
		return State{}, nil, err
	case leaderEpoch == NoEpoch || leaderEpoch == e.leaderFence:
		return e.State, nil, nil
	}
	return e.State, s.update(k, e, State{LeaderEpoch: leaderEpoch, StartOffset: e.StartOffset, Complete: e.Complete}), nil
}

// Write adds a leader's changes to a share partition.
func (s Shard) Write(k Key, change State) ([]log.Record, *wire.Error) {
	e, err := s.check(k, true, change.LeaderEpoch, change.StateEpoch)
	if err != nil {
		return nil, err
	}
	change.LeaderEpoch = e.LeaderEpoch // only Read moves it
	return s.update(k, e, change), nil
}

// WriteOnward is Write for a change that later ones may have overtaken, as when it is tried again. It leaves the start
// offset where they put it: the states below that are gone, so to move it back would deliver acknowledged records again.
func (s Shard) WriteOnward(k Key, change State) ([]log.Record, *wire.Error) {
	if e := s.entries[k]; e != nil && e.StartOffset > change.StartOffset {
		change.StartOffset, change.Complete = e.StartOffset, e.Complete
	}
	return s.Write(k, change)
}

func (s Shard) update(k Key, e *entry, change State) []log.Record {
	if e.updates >= s.c.cluster.Settings().ShareUpdatesPerSnapshot {
		whole := e.with(change)
		whole.snapshotEpoch++
		return []log.Record{whole.record(k, snapshotRecord, s.wall)}
	}
	change.snapshotEpoch, change.Batches = e.snapshotEpoch, normalize(change.Batches, change.StartOffset)
	return []log.Record{change.record(k, updateRecord, s.wall)}
}

// Summary returns a share partition's state. One that is not initialized has NoOffset.
func (s Shard) Summary(k Key) (State, *wire.Error) {
	e, err := s.check(k, false, NoEpoch, NoEpoch)
	if e == nil {
		return State{StartOffset: NoOffset, Complete: NoCount}, err
	}
	return e.State, nil
}

// Delete removes a share partition, if there is one.
func (s Shard) Delete(k Key) ([]log.Record, *wire.Error) {
	e, err := s.check(k, false, NoEpoch, NoEpoch)
	if e == nil {
		return nil, err
	}
	return []log.Record{{Key: k.encode(snapshotRecord)}}, nil
}
