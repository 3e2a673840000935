package core

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/broker/internal/sharestate"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// shareCoordinator is package sharestate as the core runs it on __share_group_state.
type shareCoordinator struct {
	*sharestate.Coordinator
	core *Core
}

func (c *Core) startShareCoordinator() {
	c.shares.state, c.shares.log = sharestate.New(shareCluster{groupCluster{c}}), c.newStateTopic()
	c.shares.log.Codec, c.shares.log.KeepsLoad = c.settings.Broker().ShareStateTopicCompressionCodec, true
	c.runCoordinator(c.shares.log, shareCoordinator{c.shares.state, c})
}

func (shareCoordinator) nextDeadline() time.Time { return time.Time{} }
func (shareCoordinator) tick()                   {}

func (s shareCoordinator) drain() bool {
	const recordsPerBatch = 100
	c := s.core
	cleanup, found := s.NextCleanup(c.now, func(index int32) *log.Log {
		if p := c.partition(shareStateTopic, index); p != nil && p.Available() {
			return p.LeaderLog()
		}
		return nil
	})
	if !found {
		return false
	}
	p := c.partition(shareStateTopic, cleanup.Partition)
	for records := range slices.Chunk(cleanup.Records, recordsPerBatch) {
		if err := c.shares.log.AppendTombstones(p, records, c.now); err != nil {
			c.emitWriteFailure(p, "share-state-kept", "snapshots and tombstones of share partitions", err)
			s.CleanupFailed(cleanup)
			return false
		}
	}
	if cleanup.DeleteBefore > 0 {
		p.LeaderLog().DeleteBefore(cleanup.DeleteBefore)
		c.cleaner.LogCleaned(p)
	}
	return true
}

// A shareOperation is one call to the share coordinator.
type shareOperation func(sharestate.Shard) ([]log.Record, *wire.Error)

// runShareOperation calls done once the log is replicated up to the operation's records, or it has failed.
func (c *Core) runShareOperation(p *replication.Partition, op shareOperation, done func(*wire.Error)) {
	records, err := op(c.shares.state.Shard(p.Index, c.now))
	if len(records) > 0 {
		err = c.shares.log.Append(p, records, log.NoProducer(), c.now)
		c.flush(c.shares.log)
	}
	if err != nil {
		done(err)
		return
	}
	c.shares.log.AwaitReplication(p, millis(c.settings.Broker().ShareCoordinatorWriteTimeoutMs), done)
}

// How a broker calls the share coordinator: five attempts, with pauses that double (PersisterStateManager).
// Under the quick defaults it tries for as long, but often.
const (
	persisterPatience     = 15 * time.Second
	persisterBackoff      = time.Second
	quickPersisterBackoff = 100 * time.Millisecond
)

// callShareCoordinator runs an operation on a share partition's coordinator, with retries. It gives up once wanted returns false.
func (c *Core) callShareCoordinator(key sharestate.Key, wanted func() bool, op shareOperation, done func(*wire.Error)) {
	giveUpAt, backoff := c.now.Add(persisterPatience), persisterBackoff
	var attempt func()
	finish := func(err *wire.Error) {
		switch {
		case !coordinatorMissing(err):
			done(err)
		case !c.now.Before(giveUpAt) || !wanted():
			done(wire.Errorf(kerr.CoordinatorNotAvailable, "the share coordinator cannot write to %s", shareStateTopic))
		case c.settings.Broker().Quick && c.cluster.Topic(shareStateTopic) != nil:
			c.after(quickPersisterBackoff, attempt)
		default:
			c.after(backoff, attempt)
			backoff *= 2
		}
	}
	attempt = func() {
		if p := c.shareCoordinatorFor(key); p != nil && wanted() {
			c.runShareOperation(p, op, finish)
		} else {
			finish(wire.Err(kerr.CoordinatorNotAvailable))
		}
	}
	attempt()
}

// shareCoordinatorFor returns a key's partition, with its coordinator up to date, or nil if none is running.
func (c *Core) shareCoordinatorFor(key sharestate.Key) *replication.Partition {
	if c.cluster.Topic(shareStateTopic) == nil && !c.createShareStateTopic() {
		return nil
	}
	p := c.coordinatorPartition(shareStateTopic, key.String())
	if !p.Available() || c.followState(p) != nil {
		return nil
	}
	return p
}

// createShareStateTopic tries once in an instant, however many share partitions ask.
func (c *Core) createShareStateTopic() bool {
	if c.shares.refusedAt.Equal(c.now.Time) {
		return false
	}
	if c.autoCreate(shareStateTopic) == nil {
		c.shares.refusedAt = c.now.Time
		return false
	}
	return true
}

// storedShareState returns a share partition's state, as its coordinator last had it.
func (c *Core) storedShareState(key sharestate.Key) (sharestate.State, bool) {
	index := int32(-1)
	if c.cluster.Topic(shareStateTopic) != nil {
		index = c.coordinatorPartition(shareStateTopic, key.String()).Index
	}
	return c.shares.state.Get(index, key)
}
