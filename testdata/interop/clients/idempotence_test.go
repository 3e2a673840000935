package clients

import (
	"slices"
	"testing"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/testdata/interop/clients/driver"
	"github.com/kafsim/kafsim/testdata/interop/clients/job"
)

func TestIdempotence(t *testing.T) {
	clients := slices.DeleteFunc(slices.Clone(driver.Libraries), func(c *driver.Client) bool { return !c.Idempotent })
	eachClient(t, clients, func(t *testing.T, client *driver.Client) {
		c := newCluster(t, config.Options{})
		spec := c.newTopic(1)
		spec.Idempotent = true
		producer := client.Producer(t, spec)
		records := numbered(0, 15, 1)

		acks := producer.MustSend(records[:5]...)
		hits := c.fault(config.Fault{Action: "drop-response", API: "Produce", Times: 1})
		acks = append(acks, producer.MustSend(records[5:10]...)...)
		acks = append(acks, producer.MustSend(records[10:]...)...)

		equal(t, "responses lost", hits(), 1)
		sameRecords(t, "stored", stored(c.read(spec.Topic)), records)
		for i, ack := range acks {
			equal(t, "acknowledged offset", ack.Offset, int64(i))
		}
	})
}

func TestTransformIsExactlyOnceUnderLostResponses(t *testing.T) {
	eachClient(t, []*driver.Client{driver.Librdkafka, driver.Franz, driver.KafkaJS}, func(t *testing.T, client *driver.Client) {
		c := newCluster(t, config.Options{})
		spec := c.newTopic(2)
		spec.ClientID = "copier"
		c.createTopic(spec.Output, 2, 3)
		apis := []string{"InitProducerId", "Produce", "TxnOffsetCommit", "EndTxn"}
		if client != driver.Franz { // under KIP-890 the brokers add partitions themselves
			apis = append(apis, "AddPartitionsToTxn", "AddOffsetsToTxn")
		}

		var sent []job.Record
		var copier *driver.Job
		for _, api := range apis {
			hits := c.fault(config.Fault{Action: "drop-response", API: api, ClientID: spec.ClientID, Times: 1})
			if copier == nil {
				copier = client.Start(t, job.Transform, spec)
			}
			records := numbered(len(sent), 20, 2)
			c.produce(spec.Topic, records...)
			sent = append(sent, records...)
			c.awaitCommitted(spec)
			equal(t, "lost responses to "+api, hits(), 1)
		}
		eventually(t, func() error { return wantCount("copies", len(c.read(spec.Output)), len(sent)) })
		copier.Stop()
		sameRecords(t, "copied", stored(c.read(spec.Output)), sent)
	})
}
