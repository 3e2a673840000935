package core

import (
	"cmp"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/broker/internal/sharegroup"
	"github.com/kafsim/kafsim/broker/internal/sharestate"
	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// shareGroups is the kind of group that package sharegroup serves.
type shareGroups struct {
	*sharegroup.Coordinator
	core *Core
}

func (c *Core) startShareGroups() {
	c.shares.groups = sharegroup.New(shareCluster{groupCluster{c}})
	c.addGroupKind(shareGroups{c.shares.groups, c})
}

func (g shareGroups) Load(partition int32, l *log.Log) { g.Coordinator.Load(g.core.now, partition, l) }
func (g shareGroups) Unload(partition int32)           { g.Pause(partition) }
func (g shareGroups) Resume(partition int32)           { g.Coordinator.Resume(g.core.now, partition) }
func (g shareGroups) nextDeadline() time.Time          { return g.NextDeadline() }

func (g shareGroups) Follow(partition int32, l *log.Log, from int64) {
	g.Coordinator.Follow(g.core.now, partition, l, from)
}

// tick leaves the deadlines to drain, since each ends in a write.
func (shareGroups) tick() {}

func (g shareGroups) drain() bool {
	c, events := g.core, g.Events()
	for _, e := range events {
		c.groupEvent(e)
	}
	w, found := g.NextWrite(c.now)
	if p := c.partition(offsetsTopic, w.Partition); found && p != nil {
		if err := c.appendGroupRecords(p, w.Records, log.NoProducer()); err != nil {
			c.emitWriteFailure(p, "group-not-written", "group metadata", err)
		}
	}
	c.wakeGroupWatchers()
	return found || len(events) > 0
}

func (g shareGroups) Evict(_ wire.Now, id, memberID string) *wire.Error {
	p, err := g.core.runningCoordinator(id)
	if err != nil {
		return withCode(kerr.CoordinatorNotAvailable, err)
	}
	records, refused := g.Coordinator.Evict(id, memberID)
	return cmp.Or(refused, g.core.appendGroupRecords(p, records, log.NoProducer()))
}

// shareGroupOperation is work of a group's coordinator that calls the share coordinator on its way.
// It stops if the group's partition gets another leader, which starts again from the log.
type shareGroupOperation struct {
	*Core
	id          string
	partition   *replication.Partition
	leaderEpoch int32
}

func (c *Core) shareGroupOperation(p *replication.Partition, id string) shareGroupOperation {
	return shareGroupOperation{c, id, p, p.LeaderEpoch}
}

func (o shareGroupOperation) current() bool {
	return !o.partition.Deleted && o.partition.LeaderEpoch == o.leaderEpoch && o.partition.Available()
}

// write appends the records that step returns, and calls done once they are replicated.
func (o shareGroupOperation) write(step func() ([]group.Record, *wire.Error), done func(*wire.Error)) {
	if !o.current() || o.followState(o.partition) != nil {
		done(wire.Err(kerr.NotCoordinator))
	} else if records, err := step(); err != nil {
		done(err)
	} else {
		o.writeGroupChange(o.partition, records, log.NoProducer(), done)
	}
}

// shareErrors holds the errors of the partitions that failed.
type shareErrors map[sharegroup.Partition]*wire.Error

// first returns the error of the first of the partitions that has one.
func (errs shareErrors) first(partitions sharegroup.Set) *wire.Error {
	for _, p := range partitions {
		if errs[p] != nil {
			return errs[p]
		}
	}
	return nil
}

// persistEach runs an operation on the state of each partition.
func (o shareGroupOperation) persistEach(partitions sharegroup.Set, op func(sharestate.Shard, sharestate.Key) ([]log.Record, *wire.Error), done func(shareErrors)) {
	errs := shareErrors{}
	finish := countdown(len(partitions)+1, func() { done(errs) })
	for _, p := range partitions {
		key := sharestate.Key{Group: o.id, TopicID: p.TopicID, Partition: p.Index}
		o.callShareCoordinator(key, o.current, func(s sharestate.Shard) ([]log.Record, *wire.Error) { return op(s, key) }, func(err *wire.Error) {
			if err != nil {
				errs[p] = err
			}
			finish()
		})
	}
	finish()
}

// initialize gives a change's partitions their state, and has the group note the result. A partition that starts lacks has no start offset.
func (o shareGroupOperation) initialize(change sharegroup.Change, starts map[sharegroup.Partition]int64, done func(shareErrors)) {
	if len(change.Initialize) == 0 {
		done(nil)
		return
	}
	o.persistEach(change.Initialize, func(s sharestate.Shard, key sharestate.Key) ([]log.Record, *wire.Error) {
		start, given := starts[sharegroup.Partition{TopicID: key.TopicID, Index: key.Partition}]
		if !given {
			start = sharestate.NoOffset
		}
		return s.Initialize(key, change.StateEpoch, start)
	}, func(errs shareErrors) {
		o.write(func() ([]group.Record, *wire.Error) {
			return o.shares.groups.Initialized(o.id, change.Initialize, len(errs) == 0), nil
		}, func(*wire.Error) { done(errs) })
	})
}

// alterOffsets starts partitions of a group with no members afresh. done gets an error for the whole, or those of partitions.
func (o shareGroupOperation) alterOffsets(starts map[sharegroup.Partition]int64, namesTopic bool, done func(*wire.Error, shareErrors)) {
	var change sharegroup.Change
	o.write(func() (_ []group.Record, err *wire.Error) {
		partitions := make([]sharegroup.Partition, 0, len(starts))
		for p := range starts {
			partitions = append(partitions, p)
		}
		change, err = o.shares.groups.AlterOffsets(o.id, sharegroup.NewSet(partitions), namesTopic)
		return change.Records, cmp.Or(err, o.keep("a share group's offsets", change.Growth))
	}, func(err *wire.Error) {
		if err != nil {
			done(err, nil)
			return
		}
		o.initialize(change, starts, func(errs shareErrors) { done(nil, errs) })
	})
}

// deleteGroup deletes the state of a group with no members, and then the group.
func (o shareGroupOperation) deleteGroup(done func(*wire.Error)) {
	var doomed sharegroup.Set
	o.write(func() (records []group.Record, err *wire.Error) {
		records, doomed, err = o.shares.groups.DeleteAllOffsets(o.id)
		return records, err
	}, func(err *wire.Error) {
		if err != nil {
			done(err)
			return
		}
		o.persistEach(doomed, sharestate.Shard.Delete, func(errs shareErrors) {
			if err := errs.first(doomed); err != nil {
				done(err)
				return
			}
			o.write(func() ([]group.Record, *wire.Error) { return o.shares.groups.DeleteGroup(o.id) }, done)
		})
	})
}
