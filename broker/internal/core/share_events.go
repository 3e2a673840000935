package core

import (
	"fmt"

	"go.uber.org/zap/zapcore"

	"github.com/kafsim/kafsim/broker/internal/audit"
	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/broker/internal/sharepartition"
)

func (sp *sharePartition) event(e journal.Event) journal.Event {
	e.Group, e.Topic, e.Partition, e.Broker = sp.key.Group, sp.source.Topic.Name, new(sp.key.Partition), new(sp.broker.id)
	e.Message = fmt.Sprintf("group %q: %s: %s", sp.key.Group, sp.source, e.Message)
	return e
}

func (c *Core) emitShareStart(sp *sharePartition, offset int64, reset string) {
	e := journal.Event{Level: zapcore.DebugLevel, Kind: "share-partition-started", Cause: "auto-offset-reset"}
	e.Message = fmt.Sprintf("delivery starts at offset %d, by share.auto.offset.reset=%s", offset, reset)
	if skipped := offset - sp.source.LeaderLog().StartOffset(); skipped > 0 {
		e.Level = zapcore.InfoLevel
		e.Message += fmt.Sprintf(", so the %d before it are skipped", skipped)
	}
	c.emit(sp.event(e))
}

// deliveriesEnded counts the outcomes of a write, and tells of those that no member chose.
func (c *Core) deliveriesEnded(sp *sharePartition, w *sharepartition.Write) {
	for _, d := range w.Ended {
		c.counters.deliveryEnded(sp.key.Group, d)
		e := journal.Event{Member: d.Holder.MemberID, Client: d.Holder.ClientID}
		switch {
		case d.Exhausted:
			c.auditor.DeliveryLimitReached(audit.Client{ID: e.Client, Host: d.Holder.Host}, sp.key.Group, sp.source, d.First, d.Last, d.Deliveries)
			e.Level, e.Kind, e.Cause = zapcore.WarnLevel, "records-archived", "delivery-limit"
			e.Message = fmt.Sprintf("%s: archived with no acknowledgement, after %d deliveries, the last to client %q", offsetRange(d), d.Deliveries, e.Client)
		case d.Outcome == sharepartition.Expire:
			e.Kind, e.Cause = "records-released", "lock-expired"
			e.Message = fmt.Sprintf("%s: the lock of client %q ends with no acknowledgement, in delivery %d", offsetRange(d), e.Client, d.Deliveries)
		case d.Outcome == sharepartition.Abandon:
			e.Kind, e.Cause = "records-released", "session-closed"
			e.Message = fmt.Sprintf("%s: the session of client %q ends with no acknowledgement, in delivery %d", offsetRange(d), e.Client, d.Deliveries)
		default:
			continue
		}
		c.emit(sp.event(e))
	}
}

func offsetRange(d sharepartition.Delivery) string {
	if d.First == d.Last {
		return fmt.Sprintf("offset %d", d.First)
	}
	return fmt.Sprintf("offsets %d to %d", d.First, d.Last)
}

var outcomeNames = [...]string{
	sharepartition.Gap: "gap", sharepartition.Accept: "accepted", sharepartition.Release: "released", sharepartition.Reject: "rejected",
	sharepartition.Expire: "lock-expired", sharepartition.Abandon: "session-closed",
}

func (c *Counters) deliveryEnded(group string, d sharepartition.Delivery) {
	outcome := outcomeNames[d.Outcome]
	if d.Exhausted {
		outcome = "delivery-limit"
	}
	if c.ShareRecords[group] == nil {
		c.ShareRecords[group] = map[string]int64{}
	}
	c.ShareRecords[group][outcome] += d.Len()
}
