package clients

import (
	"slices"
	"testing"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/testdata/interop/clients/driver"
	"github.com/kafsim/kafsim/testdata/interop/clients/job"
)

func TestExplainNamesAJavaConsumersPollTimeout(t *testing.T) {
	t.Parallel()
	c := newCluster(t, config.Options{})
	spec := c.newTopic(1)
	spec.ClientID, spec.Config = "slow", map[string]string{"max.poll.interval.ms": "3000"}
	slow := driver.Java.Consumer(t, spec)
	slow.Stall()
	c.produce(spec.Topic, numbered(0, 1, 1)...)
	slow.Await(job.Stalled, 1)
	c.awaitGroup(spec.Group)

	rebalances, err := c.ExplainGroup(spec.Group)
	must(t, err)
	last := rebalances[len(rebalances)-1]
	equal(t, "the last rebalance's cause and client", []string{last.Cause, last.Member.ClientID}, []string{"poll-timeout", "slow"})
}

func TestAuditNamesEachClientsKeyHash(t *testing.T) {
	t.Parallel()
	c := newCluster(t, config.Options{})
	spec := c.newTopic(6)
	records := numbered(0, 50, 1)
	for i := range records {
		records[i].Partition = -1
	}
	driver.Java.Producer(t, spec).MustSend(records...)
	driver.Librdkafka.Producer(t, spec).MustSend(records...)

	audit, err := c.Audit(broker.AuditOptions{})
	must(t, err)
	i := slices.IndexFunc(audit.Findings, func(f broker.Finding) bool { return f.Rule == "key-moved" })
	if i < 0 {
		t.Fatalf("no key-moved among %+v", audit.Findings)
	}
	contains(t, audit.Findings[i].Message, "CRC32 (librdkafka)", "murmur2")
}
