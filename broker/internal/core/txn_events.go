package core

import (
	"fmt"

	"go.uber.org/zap/zapcore"

	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/coordinator/txn"
)

func (c *Core) transactionEvent(e txn.Event) {
	event, what := journal.Event{Level: zapcore.DebugLevel, Cause: "requested"}, ""
	switch e.Kind {
	case txn.Initialized:
		event.Kind, what = "producer-initialized", "has a new producer"
	case txn.Began:
		event.Kind, what = "transaction-began", "begins a transaction"
	case txn.Committed:
		event.Kind, what = "transaction-committed", "commits"
	case txn.Aborted:
		event.Kind, what = "transaction-aborted", "aborts"
	case txn.Fenced:
		event.Level, event.Kind, event.Cause = zapcore.InfoLevel, "transaction-aborted", "producer-fenced"
		what = "is initialized again, which aborts its open transaction"
	case txn.TimedOut:
		event.Level, event.Kind, event.Cause = zapcore.WarnLevel, "transaction-aborted", "transaction-timeout"
		what = fmt.Sprintf("left a transaction on %s open past its timeout of %s, and it is aborted", namePartitions(e.Partitions), e.Timeout)
	case txn.Expired:
		event.Kind, event.Cause, what = "transactional-id-expired", "idle", "is forgotten"
	}
	event.Transaction = e.ID
	event.Message = fmt.Sprintf("transactional id %q %s (producer %d, epoch %d)", e.ID, what, e.Producer.ID, e.Producer.Epoch)
	c.emit(transactionChange{event, e})
}

func namePartitions(partitions []txn.Partition) string {
	if len(partitions) == 0 {
		return "no partition"
	}
	first := fmt.Sprintf("%s-%d", partitions[0].Topic, partitions[0].Index)
	if len(partitions) == 1 {
		return first
	}
	return fmt.Sprintf("%s and %d more", first, len(partitions)-1)
}
