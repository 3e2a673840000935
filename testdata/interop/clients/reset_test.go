package clients

import (
	"strings"
	"testing"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/testdata/interop/clients/driver"
	"github.com/kafsim/kafsim/testdata/interop/clients/job"
)

// These tests hold the table under "Clients that outlive a reset" in docs/testing.md.

func resettable(t *testing.T) (cluster, job.Spec) {
	c := newCluster(t, config.Options{Topics: []config.TopicSpec{{Name: "orders", Partitions: 1}}})
	return c, job.Spec{Bootstrap: c.bootstrap, Topic: "orders", Group: "billing", Idempotent: true}
}

// reset resets the cluster and replaces the observer, which would not survive it.
func (c *cluster) reset() {
	c.t.Helper()
	must(c.t, c.Reset())
	c.observer = newObserver(c.t, c.bootstrap)
}

func awaitWarning(j *driver.Job, text string) {
	j.Until("a warning of "+text, func(e job.Event) bool { return e.Type == job.Warning && strings.Contains(e.Error, text) })
}

func TestProducerThatOutlivesAReset(t *testing.T) {
	eachClient(t, bigThree, func(t *testing.T, client *driver.Client) {
		c, spec := resettable(t)
		producer := client.Producer(t, spec)
		producer.MustSend(numbered(0, 5, 1)...)
		c.reset()

		after := numbered(5, 2, 1)
		if client == driver.Franz {
			contains(t, producer.Send(after[0])[0].Error, "UNKNOWN_TOPIC_ID")
			producer = client.Producer(t, spec)
		}
		equal(t, "the first offset after the reset", producer.MustSend(after...)[0].Offset, 0)
		sameRecords(t, "stored", stored(c.read(spec.Topic)), after)
	})
}

func TestConsumerThatOutlivesAReset(t *testing.T) {
	eachProtocol(t, bigThree, func(t *testing.T, client *driver.Client, protocol job.Protocol) {
		c, spec := resettable(t)
		spec.Protocol = protocol
		records := numbered(0, 7, 1)
		c.produce(spec.Topic, records[:5]...)
		consumer := client.Consumer(t, spec).Job
		c.awaitCommitted(spec)
		c.reset()

		switch {
		case client == driver.Franz:
			consumer.Await(job.Lost, 1)
			awaitWarning(consumer, "UNKNOWN_TOPIC_ID")
		case protocol == job.KIP848 && client == driver.Java:
			contains(t, consumer.Done().Error, "GroupIdNotFoundException")
		case protocol == job.KIP848:
			awaitWarning(consumer, "Fatal error: Broker: The group id does not exist")
		default:
			equal(t, "lost", consumer.Await(job.Lost, 1)[0].Partitions, []int32{0})
			awaitOwned(t, consumer, 1)
			c.produce(spec.Topic, records[5:]...)
			awaitReceived(t, records, consumer)
		}
	})
}
