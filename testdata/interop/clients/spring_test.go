package clients

import (
	"maps"
	"slices"
	"testing"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/testdata/interop/clients/driver"
	"github.com/kafsim/kafsim/testdata/interop/clients/job"
)

func TestSpringBootListener(t *testing.T) {
	t.Parallel()
	for _, protocol := range []job.Protocol{job.Eager, job.KIP848} {
		t.Run(string(protocol), func(t *testing.T) {
			t.Parallel()
			c := anyCluster(t)
			spec := c.newTopic(4)
			spec.Protocol = protocol
			sent := numbered(0, 24, 4)

			first := driver.Spring.Start(t, job.App, spec)
			first.Await(job.Assigned, 1)
			equal(t, "the group's protocol", c.awaitGroup(spec.Group, 2, 2).protocol, protocol)
			c.produce(spec.Topic, sent[:8]...)
			awaitReceived(t, sent[:8], first)
			c.awaitCommitted(spec)

			revokedBefore := len(first.Events(job.Revoked))
			second := driver.Spring.Start(t, job.App, spec)
			c.awaitGroup(spec.Group, 1, 1, 1, 1)
			first.Await(job.Revoked, revokedBefore+2)
			awaitOwned(t, first, 2)
			awaitOwned(t, second, 2)
			c.produce(spec.Topic, sent[8:16]...)
			awaitReceived(t, sent[:16], first, second)
			c.awaitCommitted(spec)
			equal(t, "records read by the second instance", len(received(second)), 4)

			first.Stop()
			c.produce(spec.Topic, sent[16:]...)
			awaitReceived(t, sent, first, second)
			sameRecords(t, "forwarded", stored(c.read(spec.Output)), sent)
			neverHeldTwice(t, first, second)
		})
	}
}

func TestSpringBootListenerHearsOfLostPartitions(t *testing.T) {
	t.Parallel()
	for _, protocol := range []job.Protocol{job.Eager, job.KIP848} {
		t.Run(string(protocol), func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, config.Options{})
			spec := c.newTopic(4)
			spec.Protocol = protocol
			app := driver.Spring.Start(t, job.App, spec)
			members := c.awaitGroup(spec.Group, 2, 2).members
			// Once its records are committed, each listener has certainly been given its partitions.
			sent := numbered(0, 8, 4)
			c.produce(spec.Topic, sent[:4]...)
			c.awaitCommitted(spec)

			evicted := slices.Sorted(maps.Keys(members))[0]
			must(t, c.EvictMember(spec.Group, evicted))
			equal(t, "lost", app.Await(job.Lost, 1)[0].Partitions, slices.Sorted(slices.Values(members[evicted])))

			c.awaitGroup(spec.Group, 2, 2)
			c.produce(spec.Topic, sent[4:]...)
			awaitReceived(t, sent, app)
		})
	}
}
