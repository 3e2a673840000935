package clients

import (
	"fmt"
	"slices"
	"testing"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/testdata/interop/clients/driver"
	"github.com/kafsim/kafsim/testdata/interop/clients/job"
)

// newQueue makes a topic whose share group starts at its first offset.
func (o *observer) newQueue(partitions int32) job.Spec {
	o.t.Helper()
	spec := o.newTopic(partitions)
	o.setGroup(spec.Group, "share.auto.offset.reset", "earliest")
	return spec
}

// awaitShared waits until the group has no lag, and returns how often each key was delivered.
func (c cluster) awaitShared(spec job.Spec, sent []job.Record, members ...*driver.Job) (deliveries map[string]int) {
	c.t.Helper()
	eventually(c.t, func() error {
		deliveries = map[string]int{}
		for _, e := range merged(members, job.Received) {
			deliveries[e.Key]++
		}
		if i := slices.IndexFunc(sent, func(r job.Record) bool { return deliveries[r.Key] == 0 }); i >= 0 {
			return fmt.Errorf("no member was given %q", sent[i].Key)
		}
		if g, err := c.Group(spec.Group); err != nil || g.Lag > 0 || len(g.WaitingFor) > 0 {
			return fmt.Errorf("the group has a lag of %d, and waits for %q: %w", g.Lag, g.WaitingFor, err)
		}
		return nil
	})
	return deliveries
}

func TestShareConsumersWorkThroughKilledBrokers(t *testing.T) {
	eachClient(t, []*driver.Client{driver.JavaShare, driver.Spring, driver.Librdkafka, driver.Franz}, func(t *testing.T, client *driver.Client) {
		c := newCluster(t, config.Options{})
		spec := c.newQueue(3)
		members := []*driver.Job{client.Start(t, job.ShareConsumer, spec), client.Start(t, job.ShareConsumer, spec)}
		calm := numbered(0, 30, 3)
		c.produce(spec.Topic, calm...)
		c.awaitShared(spec, calm, members...)

		sent := calm
		for id := int32(1); id <= 3; id++ {
			before, after := numbered(len(sent), 30, 3), numbered(len(sent)+30, 30, 3)
			c.produce(spec.Topic, before...)
			must(t, c.KillBroker(id))
			c.produce(spec.Topic, after...)
			sent = slices.Concat(sent, before, after)
			c.awaitShared(spec, sent, members...)
			must(t, c.StartBroker(id, broker.StartOptions{}))
		}
		deliveries := c.awaitShared(spec, sent, members...)
		for _, r := range calm {
			equal(t, "deliveries of the acknowledged record "+r.Key, deliveries[r.Key], 1)
		}
	})
}

func TestAReleasedRecordComesUntilTheDeliveryLimit(t *testing.T) {
	eachClient(t, []*driver.Client{driver.JavaShare, driver.Librdkafka, driver.Franz}, func(t *testing.T, client *driver.Client) {
		c := newCluster(t, config.Options{})
		spec := c.newQueue(1)
		sent := []job.Record{{Key: "a", Value: "1"}, {Key: "b", Value: job.Poison}, {Key: "c", Value: "3"}}
		c.produce(spec.Topic, sent...)
		member := client.Start(t, job.ShareConsumer, spec)
		member.Await(job.Received, 7)
		equal(t, "deliveries", c.awaitShared(spec, sent, member), map[string]int{"a": 1, "b": 5, "c": 1})
	})
}

func TestShareGroupTools(t *testing.T) {
	t.Parallel()
	o := anyCluster(t)
	spec := o.newQueue(1)
	o.produce(spec.Topic, job.Record{Key: "a", Value: "first"}, job.Record{Key: "b", Value: "second"})
	groups := o.tool("kafka-share-groups")
	group := groups.with("--group", spec.Group)
	consumer := o.tool("kafka-console-share-consumer", "--topic", spec.Topic, "--group", spec.Group)

	consumer.with("--max-messages", "2").prints(`^first$`, `^second$`)
	groups.with("--list").shows(`^` + spec.Group + `$`)
	group.with("--describe").shows(spec.Topic + ` +0 +\d+ +0 *$`)
	group.with("--describe", "--state").shows(`Empty`)
	group.with("--reset-offsets", "--topic", spec.Topic, "--to-earliest", "--execute").prints(spec.Topic + ` +0 +0`)
	group.with("--describe").shows(spec.Topic + ` +0 +0 +2 *$`)
	consumer.with("--max-messages", "2").prints(`^first$`, `^second$`)
	group.with("--describe", "--state").shows(`Empty`)
	group.with("--delete-offsets", "--topic", spec.Topic).prints(`Successful`)
	group.with("--delete").prints(`successful`)
}
