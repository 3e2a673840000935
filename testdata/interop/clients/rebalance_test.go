package clients

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/testdata/interop/clients/driver"
	"github.com/kafsim/kafsim/testdata/interop/clients/job"
)

func partitionsIn(events []job.Event) []int32 {
	var partitions []int32
	for _, event := range events {
		partitions = append(partitions, event.Partitions...)
	}
	return slices.Sorted(slices.Values(partitions))
}

func TestTwoThenFiveConsumersOnFourPartitions(t *testing.T) {
	eachProtocol(t, bigThree, func(t *testing.T, client *driver.Client, protocol job.Protocol) {
		c := anyCluster(t)
		spec := c.newTopic(4)
		spec.Protocol = protocol
		first := client.Consumer(t, spec).Job
		awaitOwned(t, first, 4)
		revokedBefore := len(first.Events(job.Revoked))

		second := client.Consumer(t, spec).Job
		moved := awaitOwned(t, second, 2)
		awaitOwned(t, first, 2)
		if protocol == job.Eager {
			moved = []int32{0, 1, 2, 3}
		}
		equal(t, "revoked from the first member", partitionsIn(first.Events(job.Revoked)[revokedBefore:]), moved)

		members := []*driver.Job{first, second}
		for range 3 {
			members = append(members, client.Consumer(t, spec).Job)
		}
		c.awaitGroup(spec.Group, 0, 1, 1, 1, 1)
		records := numbered(0, 12, 4)
		c.produce(spec.Topic, records...)
		awaitReceived(t, records, members...)
		var counts []int
		for _, member := range members {
			counts = append(counts, len(received(member)))
		}
		equal(t, "records read by each member", slices.Sorted(slices.Values(counts)), []int{0, 3, 3, 3, 3})
		neverHeldTwice(t, members...)
	})
}

// A member that is not polling holds a rebalance open, which shows what the others do meanwhile.
func TestConsumingDuringARebalance(t *testing.T) {
	eachProtocol(t, []*driver.Client{driver.Java}, func(t *testing.T, client *driver.Client, protocol job.Protocol) {
		c := anyCluster(t)
		spec := c.newTopic(6)
		spec.Protocol = protocol
		busy, slow := client.Consumer(t, spec), client.Consumer(t, spec)
		c.awaitGroup(spec.Group, 3, 3)
		awaitOwned(t, busy.Job, 3)
		var sent []job.Record
		produce := func(partitions ...int32) {
			for _, p := range partitions {
				sent = append(sent, job.Record{Partition: p, Key: fmt.Sprint(len(sent)), Value: "order"})
			}
			c.produce(spec.Topic, sent[len(sent)-len(partitions):]...)
		}
		slowPartition := awaitOwned(t, slow.Job, 3)[0]
		slow.Stall()
		produce(slowPartition)
		slow.Await(job.Stalled, 1)

		retained := busy.Owned()
		late := client.Consumer(t, spec)
		switch protocol {
		case job.Eager:
			awaitOwned(t, busy.Job, 0)
		case job.Cooperative:
			// Its listener hears nothing yet, but the client refuses to commit once it has rejoined.
			eventually(t, func() error {
				produce(retained[0])
				if len(busy.Events(job.CommitFailed)) == 0 {
					return errors.New("no commit has been refused")
				}
				return nil
			})
		case job.KIP848:
			retained = awaitOwned(t, busy.Job, 2)
		}
		produce(retained...)
		if protocol != job.Eager {
			awaitReceived(t, sent, busy.Job, slow.Job)
		}
		view, err := c.group(spec.Group)
		must(t, err)
		if view.state != "PreparingRebalance" && view.state != "Reconciling" {
			t.Fatalf("the group is %s while a member stalls", view.state)
		}
		if protocol == job.Eager {
			equal(t, "records read with everything revoked", received(busy.Job), nil)
		}

		slow.Resume()
		c.awaitGroup(spec.Group, 2, 2, 2)
		c.awaitCommitted(spec)
		neverHeldTwice(t, busy.Job, slow.Job, late.Job)
	})
}

func TestSlowConsumerLosesItsPartition(t *testing.T) {
	refusals := map[*driver.Client][]string{
		driver.Java:       {"CommitFailedException"},
		driver.Librdkafka: {"UNKNOWN_MEMBER_ID", "ASSIGNMENT_LOST"},
	}
	eachProtocol(t, bigThree[:2], func(t *testing.T, client *driver.Client, protocol job.Protocol) {
		if client == driver.Librdkafka && protocol == job.KIP848 {
			t.Skip("under KIP-848 librdkafka leaves the group only when it is next polled")
		}
		c := anyCluster(t)
		spec := c.newTopic(1)
		spec.Protocol = protocol
		slowSpec := spec
		slowSpec.Config = map[string]string{"max.poll.interval.ms": "6000"}
		if protocol != job.KIP848 {
			slowSpec.Config["session.timeout.ms"] = "6000" // librdkafka allows no more than the poll interval
		}
		slow := client.Consumer(t, slowSpec)
		slow.Stall()
		c.produce(spec.Topic, numbered(0, 1, 1)...)
		slow.Await(job.Stalled, 1)
		c.awaitGroup(spec.Group)

		heir := client.Consumer(t, spec)
		awaitReceived(t, numbered(0, 1, 1), heir.Job)
		slow.Resume()
		refusal := slow.Await(job.CommitFailed, 1)[0].Error
		if !slices.ContainsFunc(refusals[client], func(name string) bool { return strings.Contains(refusal, name) }) {
			t.Errorf("the commit failed with %q, want one of %v", refusal, refusals[client])
		}
		equal(t, "lost", slow.Await(job.Lost, 1)[0].Partitions, []int32{0})
	})
}

func TestRollingMoveToKIP848AndBack(t *testing.T) {
	t.Parallel()
	for _, classic := range []job.Protocol{job.Eager, job.Cooperative} {
		t.Run(string(classic), func(t *testing.T) {
			t.Parallel()
			c := anyCluster(t)
			spec := c.newTopic(6)
			var members []*driver.Job
			join := func(protocol job.Protocol) {
				spec.Protocol = protocol
				members = append(members, driver.Java.Consumer(t, spec).Job)
			}
			for range 3 {
				join(classic)
			}
			c.awaitGroup(spec.Group, 2, 2, 2)
			stopLoad := startLoad(t, 1000, 6, func(records []job.Record) error { return c.tryProduce(spec.Topic, records) })

			for _, protocol := range []job.Protocol{job.KIP848, classic} {
				for _, old := range members[len(members)-3:] {
					old.Await(job.Received, len(received(old))+1)
					old.Stop()
					c.awaitGroup(spec.Group, 3, 3)
					join(protocol)
					c.awaitGroup(spec.Group, 2, 2, 2)
				}
				equal(t, "the group's protocol", c.awaitGroup(spec.Group, 2, 2, 2).protocol, protocol)
			}

			sent := stopLoad()
			c.awaitCommitted(spec)
			for _, member := range members[len(members)-3:] {
				member.Stop() // or its last reports may still be on their way
			}
			neverHeldTwice(t, members...)
			// A cooperative member cannot commit during a rebalance, so what it gives up may be read again.
			got, seen := received(members...), map[job.Record]bool{}
			got = slices.DeleteFunc(got, func(r job.Record) bool {
				again := seen[r]
				seen[r] = true
				return again
			})
			sameRecords(t, "received", got, sent)
		})
	}
}

// These delays force the order in which kafka-python loses its assignment, unless the first rebalance waits for its metadata.
func TestKafkaPythonJoinsThroughSlowAnswers(t *testing.T) {
	t.Parallel()
	c := newCluster(t, config.Options{})
	spec := c.newTopic(4)
	sent := numbered(0, 8, 4)
	c.produce(spec.Topic, sent...)
	spec.ClientID = "slow-start"
	c.fault(config.Fault{Action: "delay", API: "Metadata", ClientID: spec.ClientID, Delay: config.Duration(600 * time.Millisecond)})
	c.fault(config.Fault{Action: "delay", API: "SyncGroup", Delay: config.Duration(250 * time.Millisecond)})
	awaitReceived(t, sent, driver.KafkaPython.Consumer(t, spec).Job)
}

// Without metadata, Java's consumer reports that it owns nothing, and then takes what the group has since given away.
func TestJavaJoinsThroughLateMetadata(t *testing.T) {
	t.Parallel()
	c := newCluster(t, config.Options{})
	spec := c.newTopic(6)
	spec.Protocol = job.KIP848
	slowSpec := spec
	slowSpec.ClientID = "slow-start"
	c.fault(config.Fault{Action: "error", API: "Metadata", ClientID: slowSpec.ClientID, Error: "UNKNOWN_TOPIC_OR_PARTITION", Times: 4})
	c.fault(config.Fault{Action: "delay", API: "ConsumerGroupHeartbeat", ClientID: slowSpec.ClientID, Delay: config.Duration(time.Second)})
	first := driver.Java.Consumer(t, slowSpec).Job
	c.awaitGroup(spec.Group, 6)
	second := driver.Java.Consumer(t, spec).Job
	awaitOwned(t, second, 3)
	awaitOwned(t, first, 3)
	neverHeldTwice(t, first, second)
}
