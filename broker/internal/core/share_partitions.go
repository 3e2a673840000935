package core

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/broker/internal/sharepartition"
	"github.com/kafsim/kafsim/broker/internal/sharesession"
	"github.com/kafsim/kafsim/broker/internal/sharestate"
	"github.com/kafsim/kafsim/broker/internal/timers"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// sharePartition is a share partition on its leader (SharePartitionManager).
type sharePartition struct {
	*sharepartition.Partition // nil until its state has been read

	key      sharestate.Key
	source   *replication.Partition
	broker   *shareBroker
	locks    timers.Timer
	unloaded bool
	failure  *wire.Error // why its state could not be read
	waking   bool
	tried    int64 // the offset that a fetch last looked at
}

func (sp *sharePartition) id() sharesession.PartitionID {
	return sharesession.PartitionID{TopicID: sp.key.TopicID, Index: sp.key.Partition}
}

func (sp *sharePartition) active() bool { return sp.Partition != nil && !sp.unloaded }

// loadSharePartition returns a group's share partition on a broker, whose state may have yet to arrive.
func (c *Core) loadSharePartition(b *shareBroker, group string, id sharesession.PartitionID, p *replication.Partition) (*sharePartition, *wire.Error) {
	if sp := b.partitions[group][id]; sp != nil {
		return sp, nil
	}
	if _, err := p.LogOn(b.id, replication.NoEpoch, true); err != nil {
		return nil, err
	}
	sp := &sharePartition{key: sharestate.Key{Group: group, TopicID: id.TopicID, Partition: id.Index}, source: p, broker: b, tried: sharestate.NoOffset}
	sp.locks.Fire = func() { c.expireLocks(sp) }
	if b.partitions[group] == nil {
		b.partitions[group] = map[sharesession.PartitionID]*sharePartition{}
	}
	b.partitions[group][id], c.shares.led[p] = sp, append(c.shares.led[p], sp)
	c.loadShareState(sp, p.LeaderEpoch)
	return sp, nil
}

// loadShareState asks the share coordinator for what it has stored, and then wakes the fetches that wait for it.
func (c *Core) loadShareState(sp *sharePartition, leaderEpoch int32) {
	var stored sharestate.State
	c.callShareCoordinator(sp.key, func() bool { return !sp.unloaded }, func(s sharestate.Shard) (records []log.Record, err *wire.Error) {
		stored, records, err = s.Read(sp.key, leaderEpoch)
		return records, err
	}, func(err *wire.Error) {
		if sp.unloaded || sp.source.Leader != sp.broker.id || sp.source.Deleted {
			return
		}
		err = persisterError(err)
		if err == nil && stored.StartOffset == sharestate.NoOffset {
			stored.StartOffset, err = c.resetShareOffset(sp)
		}
		if err != nil {
			sp.failure = err
			c.unloadSharePartition(sp)
			return
		}
		sp.Partition = sharepartition.New(stored, leaderEpoch)
		c.stateGrew(sp.Bytes())
		c.sharePartitionChanged(sp)
	})
}

// resetShareOffset returns where a share partition with no start offset begins. That is stored only with its first acknowledgement.
func (c *Core) resetShareOffset(sp *sharePartition) (offset int64, err *wire.Error) {
	reset := c.settings.Group(sp.key.Group).ShareAutoOffsetReset
	c.jobs.Atomically(func() { offset, err = sharepartition.ResetOffset(sp.source.LeaderLog(), reset, c.now) })
	if err == nil {
		c.emitShareStart(sp, offset, reset)
	}
	return offset, err
}

// persisterError returns what a client is told of an error of the share coordinator (SharePartition.fetchPersisterError).
func persisterError(err *wire.Error) *wire.Error {
	switch {
	case err == nil, err.Has(kerr.CoordinatorNotAvailable), err.Has(kerr.UnknownTopicOrPartition):
		return err
	case err.Has(kerr.FencedLeaderEpoch), err.Has(kerr.FencedStateEpoch):
		return wire.Errorf(kerr.NotLeaderForPartition, "%v", err)
	}
	return wire.Errorf(kerr.UnknownServerError, "%v", err)
}

// unloadSharePartition forgets the locks. A fetch that waits for the partition gets nothing of it.
func (c *Core) unloadSharePartition(sp *sharePartition) {
	if sp.unloaded {
		return
	}
	sp.unloaded = true
	c.timers.Stop(&sp.locks)
	ofGroup := sp.broker.partitions[sp.key.Group]
	delete(ofGroup, sp.id())
	if len(ofGroup) == 0 {
		delete(sp.broker.partitions, sp.key.Group)
	}
	c.shares.led[sp.source] = slices.DeleteFunc(slices.Clone(c.shares.led[sp.source]), func(other *sharePartition) bool { return other == sp })
	if len(c.shares.led[sp.source]) == 0 {
		delete(c.shares.led, sp.source)
	}
}

func (c *Core) unloadSharePartitions(b *shareBroker, group string) {
	for _, sp := range b.partitions[group] {
		c.unloadSharePartition(sp)
	}
}

// sharesPartitionChanged unloads the share partitions of a broker that leads no more, and restarts the locks of one that has thawed.
func (c *Core) sharesPartitionChanged(p *replication.Partition) {
	for _, sp := range c.shares.led[p] {
		if p.Deleted || p.Leader != sp.broker.id {
			c.unloadSharePartition(sp)
		} else if sp.Partition != nil && sp.locks.At().IsZero() && p.Available() {
			c.timers.Set(&sp.locks, sp.NextDeadline())
		}
	}
}

// sharePartitionChanged follows a change that may have made records available.
func (c *Core) sharePartitionChanged(sp *sharePartition) {
	if sp.unloaded {
		return
	}
	c.timers.Set(&sp.locks, sp.NextDeadline())
	c.wakeGroupWatchers()
	if !sp.waking {
		sp.waking = true
		c.later(func() {
			sp.waking = false
			c.wake(sp.source)
		})
	}
}

// expireLocks ends the locks that are due. Those of a frozen leader wait until it thaws.
func (c *Core) expireLocks(sp *sharePartition) {
	if !sp.source.Available() {
		return
	}
	w := sp.Expire(c.now.Time, c.settings.Group(sp.key.Group))
	c.sharePartitionChanged(sp)
	if w != nil {
		c.deliveriesEnded(sp, w)
		c.persistShareWrite(sp, w, func(*wire.Error) {})
	}
}

// storeShareWrite has an acknowledgement or a release stored, if there is one, and tells done the result.
func (c *Core) storeShareWrite(sp *sharePartition, w *sharepartition.Write, done func(*wire.Error)) {
	if w == nil {
		c.sharePartitionChanged(sp)
		done(nil)
		return
	}
	c.persistShareWrite(sp, w, func(err *wire.Error) {
		if err == nil {
			c.deliveriesEnded(sp, w)
		} else if err.Has(kerr.NotLeaderForPartition) || err.Has(kerr.UnknownTopicOrPartition) {
			c.unloadSharePartition(sp)
		}
		done(err)
	})
}

// persistShareWrite goes on after the partition is unloaded, for as long as its broker's process lives.
func (c *Core) persistShareWrite(sp *sharePartition, w *sharepartition.Write, done func(*wire.Error)) {
	c.stateGrew(w.Growth())
	alive := func() bool { return c.shares.brokers[sp.broker.id] == sp.broker }
	c.callShareCoordinator(sp.key, alive, func(s sharestate.Shard) ([]log.Record, *wire.Error) { return s.WriteOnward(sp.key, w.State) }, func(err *wire.Error) {
		sp.Finish(w, err == nil)
		c.sharePartitionChanged(sp)
		done(persisterError(err))
	})
}
