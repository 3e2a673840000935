package clients

import (
	"context"
	"strings"
	"sync"
	"testing"

	"github.com/kafsim/kafsim/testdata/engine"
	"github.com/kafsim/kafsim/testdata/interop/kafka"
)

var (
	stopKafka  = func() {}
	startKafka = sync.OnceValues(func() ([]string, error) {
		// Several clients need the initial delay that Kafka has by default.
		shape := engine.Shape{Brokers: 3, Overrides: map[string]string{"group.initial.rebalance.delay.ms": "3000"}}
		if served, ok := kafka.Find(shape); ok {
			return served.Addrs(), nil
		}
		started, err := kafka.Start(context.Background(), shape)
		if err != nil {
			return nil, err
		}
		stopKafka = started.Close
		return started.Addrs(), nil
	})
)

// realKafka gives the three brokers of Apache Kafka that the tests share under -kafka.
func realKafka(t *testing.T) *observer {
	t.Helper()
	addrs, err := startKafka()
	must(t, err)
	return newObserver(t, strings.Join(addrs, ","))
}
