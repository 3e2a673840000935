package core

import (
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.uber.org/zap/zapcore"

	"github.com/kafsim/kafsim/broker/internal/audit"
	"github.com/kafsim/kafsim/broker/internal/history"
	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// Auditor returns the audit of clients' mistakes.
func (c *Core) Auditor() *audit.Auditor { return c.auditor }

// Rebalances returns a group's rebalances, oldest first, for reading. They outlive the group.
func (c *Core) Rebalances(id string) ([]*history.Rebalance, error) {
	if rebalances := c.history.Rebalances(id); rebalances != nil {
		return rebalances, nil
	}
	_, _, err := c.FindGroup(id)
	return nil, err
}

// auditedCluster is the core as the auditor reads it.
type auditedCluster struct{ c *Core }

func (a auditedCluster) Wall() time.Time { return a.c.now.Add(-a.c.now.Skew) }

func (a auditedCluster) Topic(name string) *replication.Topic { return a.c.cluster.Topic(name) }

func (a auditedCluster) Seats(id string) []group.Seat { return a.c.groups.Seats(id) }

func (a auditedCluster) Committed(id string, tp group.TopicPartition) (int64, bool) {
	return a.c.groups.Committed(id, tp)
}

func (a auditedCluster) Found(f *audit.Finding) {
	e := journal.Event{Kind: "finding", Cause: f.Rule.Name, Topic: f.Topic, Group: f.Group, Client: f.Client.ID, Message: "audit, " + f.Rule.Name + ": " + f.Message}
	if f.Rule.Error {
		e.Level = zapcore.WarnLevel
	}
	if f.Partition != audit.NoPartition {
		e.Partition = new(f.Partition)
	}
	a.c.emit(e)
}

func (call *Call) auditedClient() audit.Client {
	return audit.Client{ID: call.header.ClientID, Host: call.conn.client.Host}
}

func (call *Call) auditedWrite(w *write) audit.Write {
	return audit.Write{
		Client: call.auditedClient(), Conn: call.conn.id, Partition: w.partition, Acks: call.request.(*kmsg.ProduceRequest).Acks,
		Header: w.header, Batch: w.batch, Stored: w.stored, Appended: w.appended, Epoch: w.epoch,
		OutOfOrder: w.result != nil && w.result.ErrorCode == kerr.OutOfOrderSequenceNumber.Code,
	}
}

// auditDelay tells the auditor of a Produce that is not answered in the step of its arrival.
func (c *Core) auditDelay(call *Call) {
	for i := range call.produce.writes {
		if w := &call.produce.writes[i]; w.stored && call.request.(*kmsg.ProduceRequest).Acks != acksNone {
			c.auditor.Delayed(call.auditedWrite(w), c.runner.lastConn)
		}
	}
}

// auditAnswer tells the auditor what a producer learns of each batch, after faults have changed the reply.
func (c *Core) auditAnswer(call *Call, o Outcome) {
	req := call.request.(*kmsg.ProduceRequest)
	resp, _ := o.Response.(*kmsg.ProduceResponse)
	writes := call.produce.writes
	for i, t := range req.Topics {
		for j, p := range t.Partitions {
			w := &writes[j]
			if w.result == nil { // a fault kept the request from its handler
				topic, _, _ := c.namedTopic(req.Version >= 13, t.TopicID, t.Topic)
				w.partition = topic.Partition(p.Partition)
			}
			code := int16(0)
			if resp != nil {
				code = resp.Topics[i].Partitions[j].ErrorCode
			}
			if w.partition != nil {
				c.auditOutcome(call, w, resp != nil && !call.conn.clientGone, code)
			}
		}
		writes = writes[len(t.Partitions):]
	}
}

func (c *Core) auditOutcome(call *Call, w *write, answered bool, code int16) {
	noAcks := call.request.(*kmsg.ProduceRequest).Acks == acksNone
	succeeded := w.stored && (noAcks || answered && code == 0)
	switch {
	case w.header.Transactional: // what fails is aborted
	case succeeded:
		c.auditor.Succeeded(w.partition, w.records)
	case noAcks:
		c.auditor.Failed(call.auditedClient(), w.partition, w.records, "with acks=0 was not told that it failed")
	case answered:
		c.auditor.Failed(call.auditedClient(), w.partition, w.records, "got "+wire.ErrorName(code))
	default:
		c.auditor.Failed(call.auditedClient(), w.partition, w.records, "got no answer")
	}
	switch {
	case noAcks || w.batch == nil:
	case succeeded:
		c.auditor.Acknowledged(call.auditedWrite(w))
	default:
		c.auditor.Unacknowledged(call.auditedWrite(w))
	}
}
