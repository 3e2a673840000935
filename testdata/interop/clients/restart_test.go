package clients

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/testdata/interop/clients/driver"
	"github.com/kafsim/kafsim/testdata/interop/clients/job"
)

// Each broker is stopped and started in turn, then each is killed and started.
func TestRollingRestartUnderLoad(t *testing.T) {
	eachClient(t, bigThree, func(t *testing.T, client *driver.Client) {
		c := newCluster(t, config.Options{})
		spec := c.newTopic(6)
		spec.Idempotent = true
		var consumers []*driver.Job
		for _, protocol := range []job.Protocol{job.Eager, job.KIP848} {
			reader := spec
			reader.Protocol, reader.Group = protocol, spec.Group+"-"+string(protocol)
			consumers = append(consumers, client.Consumer(t, reader).Job)
		}
		// With slow answers, a broker goes down holding writes that it has stored but not acknowledged.
		c.fault(config.Fault{Action: "delay", API: "Produce", Delay: config.Duration(10 * time.Millisecond)})
		producer := client.Producer(t, spec)
		var begun atomic.Int64
		stopLoad := startLoad(t, 1000, 6, func(records []job.Record) error {
			producer.Begin(records...)
			begun.Add(int64(len(records)))
			return nil
		})
		awaitProgress := func() {
			t.Helper()
			n := int(begun.Load()) + 100
			producer.Await(job.Delivered, n)
			for _, consumer := range consumers {
				consumer.Await(job.Received, n)
			}
		}

		awaitProgress()
		for _, takeDown := range []func(int32) error{c.StopBroker, c.KillBroker} {
			for id := int32(1); id <= 3; id++ {
				must(t, takeDown(id))
				awaitProgress()
				must(t, c.StartBroker(id, broker.StartOptions{}))
				c.awaitInSync(spec.Topic)
			}
		}

		sent := stopLoad()
		for _, ack := range producer.Await(job.Delivered, len(sent)) {
			if ack.Error != "" {
				t.Fatalf("record %d failed: %s", ack.ID, ack.Error)
			}
		}
		sameRecords(t, "stored", stored(c.read(spec.Topic)), sent)
		for _, consumer := range consumers {
			awaitReceived(t, sent, consumer)
		}
	})
}
