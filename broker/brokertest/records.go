package brokertest

import (
	"context"
	"testing"
	"time"

	"github.com/kafsim/kafsim/broker"
)

const recordsTimeout = 30 * time.Second

// WaitRecords returns a topic's first count records once it has them, and fails the test if that takes
// over 30 s. It leaves out open and aborted transactions. [broker.Cluster.WaitRecords] takes a filter and a context.
func WaitRecords(t testing.TB, cluster *broker.Cluster, topic string, count int) []broker.Record {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), recordsTimeout) // the test's own ends before its cleanups
	defer cancel()
	records, err := cluster.WaitRecords(ctx, topic, count, broker.ConsumeOptions{ReadCommitted: true})
	if err != nil {
		t.Fatalf("brokertest: %v", err)
	}
	return records
}
