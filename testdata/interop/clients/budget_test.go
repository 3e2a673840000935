package clients

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/testdata/interop/clients/driver"
	"github.com/kafsim/kafsim/testdata/interop/clients/job"
)

// loneReplica is a Java producer that has written one record to a partition with one replica.
type loneReplica struct {
	cluster
	producer *driver.Producer
	topic    string
	leader   int32
}

func newLoneReplica(t *testing.T, settings map[string]string) loneReplica {
	t.Parallel()
	c := newCluster(t, config.Options{})
	spec := c.names()
	spec.Idempotent, spec.Config = true, settings
	c.createTopic(spec.Topic, 1, 1)
	r := loneReplica{c, driver.Java.Producer(t, spec), spec.Topic, c.awaitInSync(spec.Topic)[0].Leader}
	// The short budgets under test can run out while a busy machine starts the client.
	eventually(t, func() error {
		if ack := r.producer.Send(job.Record{Key: "first"})[0]; ack.Error != "" {
			return errors.New(ack.Error)
		}
		return nil
	})
	return r
}

func (r loneReplica) copies(key string) int {
	n := 0
	for _, record := range r.read(r.topic) {
		if string(record.Key) == key {
			n++
		}
	}
	return n
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q does not contain %q", text, part)
		}
	}
}

func TestJavaProducerRetriesARetriableError(t *testing.T) {
	r := newLoneReplica(t, nil)
	hits := r.fault(config.Fault{Action: "error", API: "Produce", Error: "NOT_ENOUGH_REPLICAS", Times: 3})
	r.producer.MustSend(job.Record{Key: "order"})
	equal(t, "refusals", hits(), 3)
	equal(t, "copies", r.copies("order"), 1)
}

func TestJavaProducerDoesNotRetryAFatalError(t *testing.T) {
	r := newLoneReplica(t, nil)
	hits := r.fault(config.Fault{Action: "error", API: "Produce", Error: "TOPIC_AUTHORIZATION_FAILED"})
	contains(t, r.producer.Send(job.Record{Key: "order"})[0].Error, "TopicAuthorizationException")
	equal(t, "attempts", hits(), 1)
	equal(t, "copies", r.copies("order"), 0)
}

func TestJavaProducerGivesUpAtDeliveryTimeout(t *testing.T) {
	r := newLoneReplica(t, map[string]string{"delivery.timeout.ms": "3000", "request.timeout.ms": "2000"})
	must(t, r.KillBroker(r.leader))
	start := time.Now()
	contains(t, r.producer.Send(job.Record{Key: "order"})[0].Error, "TimeoutException", "Expiring 1 record")
	if waited := time.Since(start); waited < 2990*time.Millisecond { // the client counts whole milliseconds
		t.Fatalf("gave up after %v", waited)
	}
}

func TestJavaProducerFillsItsBufferAtAFrozenBroker(t *testing.T) {
	r := newLoneReplica(t, map[string]string{"buffer.memory": "65536", "max.block.ms": "1000"})
	must(t, r.FreezeBroker(r.leader))
	big := job.Record{Key: "order", Value: strings.Repeat("x", 15000)} // one to a batch of 16 KiB
	buffered := r.producer.Begin(big, big, big, big)
	contains(t, r.producer.Send(big)[0].Error, "BufferExhaustedException", "max blocking time 1000 ms")

	must(t, r.ThawBroker(r.leader))
	for _, ack := range buffered() {
		equal(t, "a buffered record's error", ack.Error, "")
	}
	equal(t, "copies", r.copies("order"), 4)
}
