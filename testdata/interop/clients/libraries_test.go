package clients

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kafsim/kafsim/testdata/interop/clients/driver"
	"github.com/kafsim/kafsim/testdata/interop/clients/job"
)

// codecNames is indexed by a batch's compression bits.
var codecNames = []string{"none", "gzip", "snappy", "lz4", "zstd"}

func TestCodecs(t *testing.T) {
	eachClient(t, driver.Libraries, func(t *testing.T, client *driver.Client) {
		const perCodec = 20
		c := anyCluster(t)
		spec := c.newTopic(2)
		spec.Headers = map[string]string{"origin": "café"}
		var sent []job.Record
		for _, spec.Codec = range client.Codecs {
			records := numbered(len(sent), perCodec, 2)
			for i := range records {
				// Several clients send a batch uncompressed unless it shrinks.
				records[i].Value = spec.Codec + strings.Repeat(" größe", 100)
			}
			producer := client.Producer(t, spec)
			for i, ack := range producer.MustSend(records...) {
				n := int64(len(sent) + i)
				equal(t, "partition and offset", []int64{int64(ack.Partition), ack.Offset}, []int64{n % 2, n / 2})
			}
			producer.Stop()
			sent = append(sent, records...)
		}

		log := c.read(spec.Topic)
		sameRecords(t, "stored", stored(log), sent)
		for _, r := range log {
			equal(t, "stored codec", codecNames[r.Attrs.CompressionType()], strings.Fields(string(r.Value))[0])
		}
		consumer := client.Consumer(t, spec)
		awaitReceived(t, sent, consumer.Job)
		for _, event := range consumer.Events(job.Received) {
			equal(t, "headers", event.Values, spec.Headers)
		}
		consumer.Stop()
	})
}

func TestGroupRebalancesAndResumes(t *testing.T) {
	eachProtocol(t, driver.Libraries, func(t *testing.T, client *driver.Client, protocol job.Protocol) {
		c := anyCluster(t)
		spec := c.newTopic(4)
		spec.Protocol = protocol
		var sent []job.Record
		var members []*driver.Job
		join := func() *driver.Job {
			members = append(members, client.Consumer(t, spec).Job)
			return members[len(members)-1]
		}
		produce := func() {
			records := numbered(len(sent), 8, 4)
			c.produce(spec.Topic, records...)
			sent = append(sent, records...)
		}
		settle := func() {
			t.Helper()
			awaitReceived(t, sent, members...)
			c.awaitCommitted(spec)
		}

		produce()
		first := join()
		settle()
		equal(t, "the group's protocol", c.awaitGroup(spec.Group, 4).protocol, protocol)

		second := join()
		c.awaitGroup(spec.Group, 2, 2)
		produce()
		settle()
		equal(t, "records read by the second member", len(received(second)), 4)

		first.Stop()
		c.awaitGroup(spec.Group, 4)
		produce()
		settle()
		second.Stop()
		c.awaitGroup(spec.Group)

		produce()
		third := join()
		settle()
		third.Stop()
		sameRecords(t, "received", received(members...), sent)
	})
}

func TestAdmin(t *testing.T) {
	eachClient(t, driver.Libraries, func(t *testing.T, client *driver.Client) {
		c := anyCluster(t)
		spec := c.names()
		// A call that the client lacks is made by another, so that the story goes on.
		try := func(call job.Call) (map[string]string, error) {
			if slices.Contains(client.Calls, call) {
				return client.Admin(t, call, spec)
			}
			return driver.Franz.Admin(t, call, spec)
		}
		do := func(call job.Call) {
			t.Helper()
			_, err := try(call)
			must(t, err)
		}
		// Kafka's brokers learn of a change a moment after its reply.
		expect := func(call job.Call, want map[string]string) {
			t.Helper()
			eventually(t, func() error {
				got, err := try(call)
				for key, value := range want {
					if found, ok := got[key]; !ok || found != value {
						return fmt.Errorf("%s gave %v (%v), want %v among them", call, got, err, want)
					}
				}
				return err
			})
		}

		spec.Partitions = 2
		do(job.CreateTopic)
		equal(t, "partitions", len(c.awaitInSync(spec.Topic)), 2)
		if _, err := try(job.CreateTopic); err == nil || !strings.Contains(strings.ToLower(err.Error()), "exists") {
			t.Fatalf("creating the topic again gave %v", err)
		}

		spec.Partitions = 3
		do(job.AddPartitions)
		leaders := map[string]string{}
		eventually(t, func() error {
			for id, p := range c.awaitInSync(spec.Topic) {
				leaders[fmt.Sprint(id)] = fmt.Sprint(p.Leader)
			}
			return wantCount("partitions", len(leaders), 3)
		})
		expect(job.DescribeTopic, leaders)

		spec.Retention = "3600000"
		do(job.SetRetention)
		expect(job.TopicConfig, map[string]string{"retention.ms": "3600000"})

		c.commit(spec, 5, 0, 7)
		expect(job.ListGroups, map[string]string{spec.Group: ""})
		expect(job.GroupOffsets, map[string]string{"0": "5", "1": "0", "2": "7"})

		do(job.DeleteTopic)
		c.awaitNoTopic(spec.Topic)
	})
}

func wantCount(what string, got, want int) error {
	if got != want {
		return fmt.Errorf("%d %s, want %d", got, what, want)
	}
	return nil
}
