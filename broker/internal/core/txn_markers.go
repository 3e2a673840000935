package core

import (
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"go.uber.org/zap/zapcore"

	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/coordinator/txn"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// markerTimeout is the default of Kafka's request.timeout.ms.
const markerTimeout = 30 * time.Second

// sendMarker writes one of the coordinator's markers and reports the outcome.
func (c *Core) sendMarker(m txn.Marker) {
	if !c.txns.Awaits(m) {
		return // its coordinator has been unloaded, and the next one sends its own
	}
	if late := c.lateMarkers(m.TransactionalID); late != nil {
		late.afterwards = append(late.afterwards, func() { c.sendMarker(m) })
		return
	}
	done := func(err *wire.Error) {
		if err == nil {
			c.txns.MarkerWritten(c.now, m)
		} else {
			c.txns.MarkerFailed(m)
		}
		c.flushTransactions()
	}
	p := c.txnPartition(m.Partition)
	switch state := c.coordinatorPartition(transactionsTopic, m.TransactionalID); {
	case state == nil || !state.Available():
		done(wire.Err(kerr.CoordinatorNotAvailable))
	case p == nil:
		done(nil) // the topic was deleted
	case p.Leader == replication.NoLeader:
		// Kafka's coordinator treats a partition with no leader as a deleted one (TransactionMarkerChannelManager).
		c.emitSkippedMarker(p, m)
		done(nil)
	default:
		c.writeMarker(p, m, state.LeaderEpoch, done)
	}
}

func (c *Core) emitSkippedMarker(p *replication.Partition, m txn.Marker) {
	c.emit(journal.Event{
		Level: zapcore.WarnLevel, Kind: "marker-skipped", Cause: "no-leader",
		Topic: p.Topic.Name, Partition: new(p.Index), Transaction: m.TransactionalID,
		Message: fmt.Sprintf("%s has no leader, so as in Kafka it gets no marker from transactional id %q (producer %d): "+
			"what that wrote there hangs, and holds back read_committed consumers", p, m.TransactionalID, m.Producer.ID),
	})
}

func (c *Core) writeMarker(p *replication.Partition, m txn.Marker, coordinatorEpoch int32, done func(*wire.Error)) {
	batch := log.Marker(m.Producer.ID, m.Producer.Epoch, m.Commit, coordinatorEpoch, c.now)
	if m.Style == txn.Implicit {
		batch.UseTransactionV2()
	}
	c.commitMarker(p, batch, done)
}

// txnPartition returns a partition that a transaction names, or nil.
func (c *Core) txnPartition(name txn.Partition) *replication.Partition {
	return c.cluster.Topic(name.Topic).Partition(name.Index)
}

// commitMarker appends a marker as acks=all would, and calls done
// once, in this step or a later one, with Produce's error: nil when it is committed.
func (c *Core) commitMarker(p *replication.Partition, batch *log.Batch, done func(*wire.Error)) {
	if !p.Available() {
		done(wire.Err(kerr.NotLeaderForPartition))
		return
	}
	if p.UnderMinISR() {
		done(wire.Err(kerr.NotEnoughReplicas))
		return
	}
	leader := p.Leader
	appended, err := p.Append(batch, c.now)
	if err != nil {
		done(err)
		return
	}
	c.await([]*replication.Partition{p}, markerTimeout, func(expired bool) bool {
		settled, err := p.Committed(leader, appended.LastOffset+1)
		if settled {
			done(err)
		} else if expired {
			done(wire.Err(kerr.RequestTimedOut))
		}
		return settled
	})
}
