package core

import (
	"fmt"

	"go.uber.org/zap/zapcore"

	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/broker/internal/sharegroup"
	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/coordinator/txn"
	"github.com/kafsim/kafsim/replication"
)

// An event is one change of state. Most are a bare journal.Event. Those that the
// counters, the history or the audit read also carry the typed event behind their entry.
type event interface{ Entry() journal.Event }

type (
	groupChange struct {
		journal.Event
		source group.Event
	}
	leaderChange struct {
		journal.Event
		source replication.LeaderChanged
	}
	transactionChange struct {
		journal.Event
		source txn.Event
	}
	topicChange struct {
		journal.Event
		topic   *replication.Topic
		deleted bool
	}
)

// emit is the one path by which an event reaches its readers: the journal, the log
// once the lock is released, the counters, the history and the audit. Its level is Info unless set.
func (c *Core) emit(e event) {
	if c.replaced() {
		return // from a job that a reset has overtaken
	}
	c.jobs.Charge(eventCost)
	r, entry := c.runner, e.Entry()
	entry.Time = c.now.Add(-c.now.Skew)
	r.journal.Add(entry)
	if r.opts.Logger.Core().Enabled(entry.Level) {
		r.unlogged = append(r.unlogged, entry)
	}
	switch e := e.(type) {
	case groupChange:
		if e.source.Kind == group.PartitionsAssigned {
			c.stateGrew(group.AssignedBytes(len(e.source.Partitions)))
		}
		c.counters.groupEvent(e.source)
		c.history.Add(e.source, c.now.Skew)
		if e.source.Type != sharegroup.Type { // the rules about groups are about owners and commits
			c.auditor.GroupEvent(e.source)
		}
	case leaderChange:
		c.counters.elected(e.source)
		c.auditor.LeaderChanged(e.source)
	case transactionChange:
		if e.source.Kind == txn.TimedOut {
			c.auditor.TransactionTimedOut(e.source.Description)
		}
	case topicChange:
		if e.deleted {
			delete(c.counters.Topics, e.topic)
		}
		c.auditor.TopicChanged(e.topic, e.deleted)
	}
}

func (c *Core) emitPartition(p *replication.Partition, e journal.Event) { c.emit(aboutPartition(p, e)) }

// aboutPartition adds a partition to an entry. Internal topics have many partitions
// and change with every broker, so they are logged only at debug level.
func aboutPartition(p *replication.Partition, e journal.Event) journal.Event {
	index := p.Index
	e.Topic, e.Partition = p.Topic.Name, &index
	e.Message = fmt.Sprintf("%s: %s", p, e.Message)
	if e.Cause != "" {
		e.Message += " (" + e.Cause + ")"
	}
	if IsInternal(e.Topic) {
		e.Level = zapcore.DebugLevel
	}
	return e
}

func (c *Core) replicationEvent(change replication.Event) {
	c.quorum.endOffset++
	switch e := change.(type) {
	case replication.Fenced:
		kind, what := "broker-unfenced", "is back in the cluster"
		if e.Fenced {
			kind, what = "broker-fenced", "is fenced: it leads nothing and clients are not told of it"
		}
		c.emit(journal.Event{Kind: kind, Cause: string(e.Cause), Broker: new(e.Broker), Message: fmt.Sprintf("broker %d %s (%s)", e.Broker, what, e.Cause)})
	case replication.LeaderChanged:
		c.emit(leaderChange{aboutPartition(e.Partition, describeElection(e)), e})
	case replication.ISRChanged:
		c.emitPartition(e.Partition, journal.Event{Kind: "isr-changed", Cause: string(e.Cause), Message: fmt.Sprintf("the ISR goes from %v to %v", e.From, e.To)})
	case replication.ReplicasChanged:
		c.emitPartition(e.Partition, journal.Event{Kind: "replicas-changed", Cause: string(e.Cause), Message: fmt.Sprintf("the replicas go from %v to %v", e.From, e.To)})
	case replication.Truncated:
		c.emitPartition(e.Partition, journal.Event{
			Level: zapcore.WarnLevel, Kind: "log-truncated", Cause: "diverged", Broker: new(e.Broker),
			Message: fmt.Sprintf("broker %d drops offsets %d to %d, which the leader does not have", e.Broker, e.To, e.From-1),
		})
	}
}

func describeElection(e replication.LeaderChanged) journal.Event {
	event := journal.Event{Kind: "leader-changed", Cause: string(e.Cause), Broker: new(e.To)}
	switch {
	case e.To == replication.NoLeader:
		event.Level, event.Broker = zapcore.WarnLevel, nil
		event.Message = fmt.Sprintf("no replica can safely take over from broker %d, so there is no leader", e.From)
	case e.Unclean:
		event.Level = zapcore.WarnLevel
		event.Message = fmt.Sprintf("broker %d leads from offset %d in epoch %d after an unclean election, and may lack committed records", e.To, e.EndOffset, e.Epoch)
	default:
		event.Message = fmt.Sprintf("broker %d leads from offset %d in epoch %d", e.To, e.EndOffset, e.Epoch)
	}
	return event
}
