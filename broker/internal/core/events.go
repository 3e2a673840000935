package core

import (
	"fmt"

	"go.uber.org/zap/zapcore"

	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/replication"
)

// emit records an event, and has it logged once the lock is released. Its level is Info unless set.
func (c *Core) emit(e journal.Event) {
	r := c.runner
	e.Time = c.now.Add(-c.now.Skew)
	r.journal.Add(e)
	if r.opts.Logger.Core().Enabled(e.Level) {
		r.unlogged = append(r.unlogged, e)
	}
}

// emitPartition records an event about a partition. Internal topics have many
// partitions and change with every broker, so they are logged only at debug level.
func (c *Core) emitPartition(p *replication.Partition, e journal.Event) {
	index := p.Index
	e.Topic, e.Partition = p.Topic.Name, &index
	e.Message = fmt.Sprintf("%s: %s", p, e.Message)
	if e.Cause != "" {
		e.Message += " (" + e.Cause + ")"
	}
	if IsInternal(e.Topic) {
		e.Level = zapcore.DebugLevel
	}
	c.emit(e)
}

func (c *Core) replicationEvent(event replication.Event) {
	c.quorum.endOffset++
	switch e := event.(type) {
	case replication.Fenced:
		kind, what := "broker-unfenced", "is back in the cluster"
		if e.Fenced {
			kind, what = "broker-fenced", "is fenced: it leads nothing and clients are not told of it"
		}
		c.emit(journal.Event{Kind: kind, Cause: string(e.Cause), Broker: e.Broker, Message: fmt.Sprintf("broker %d %s (%s)", e.Broker, what, e.Cause)})
	case replication.LeaderChanged:
		c.emitPartition(e.Partition, describeElection(e))
		c.leaderChanged(e)
	case replication.ISRChanged:
		c.emitPartition(e.Partition, journal.Event{Kind: "isr-changed", Cause: string(e.Cause), Message: fmt.Sprintf("the ISR goes from %v to %v", e.From, e.To)})
	case replication.ReplicasChanged:
		c.emitPartition(e.Partition, journal.Event{Kind: "replicas-changed", Cause: string(e.Cause), Message: fmt.Sprintf("the replicas go from %v to %v", e.From, e.To)})
	case replication.Truncated:
		c.emitPartition(e.Partition, journal.Event{
			Level: zapcore.WarnLevel, Kind: "log-truncated", Cause: "diverged", Broker: e.Broker,
			Message: fmt.Sprintf("broker %d drops offsets %d to %d, which the leader does not have", e.Broker, e.To, e.From-1),
		})
	}
}

func describeElection(e replication.LeaderChanged) journal.Event {
	event := journal.Event{Kind: "leader-changed", Cause: string(e.Cause), Broker: max(e.To, 0)}
	switch {
	case e.To == replication.NoLeader:
		event.Level = zapcore.WarnLevel
		event.Message = fmt.Sprintf("no replica can safely take over from broker %d, so there is no leader", e.From)
	case e.Unclean:
		event.Level = zapcore.WarnLevel
		event.Message = fmt.Sprintf("broker %d leads from offset %d in epoch %d after an unclean election, and may lack committed records", e.To, e.EndOffset, e.Epoch)
	default:
		event.Message = fmt.Sprintf("broker %d leads from offset %d in epoch %d", e.To, e.EndOffset, e.Epoch)
	}
	return event
}
