package broker_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

// This file builds a cluster with a history of every kind, and checks one that was restored from it.
// The committed samples hold that history, so what the checks ask of it can grow only with a new sample.

const retriedProducer = 7

// withACLs gives the options that belong to the process, and so are never saved.
func withACLs(opts config.Options) config.Options {
	opts.ACLs = true
	opts.Settings = map[string]string{"super.users": "User:ANONYMOUS"}
	return opts
}

func historyOptions() config.Options {
	opts := withACLs(config.Options{Brokers: 3, Racks: []string{"east", "west"}})
	opts.Settings["offsets.topic.num.partitions"], opts.Settings["transaction.state.log.num.partitions"] = "2", "2"
	opts.Topics = []config.TopicSpec{
		{Name: "orders", Configs: map[string]string{"retention.ms": "-1"}},
		{Name: "retried", Configs: map[string]string{"retention.ms": "-1"}},
		{Name: "prices", Configs: map[string]string{"cleanup.policy": "compact", "segment.ms": "60000", "min.cleanable.dirty.ratio": "0.01"}},
	}
	return opts
}

func clientOf(t testing.TB, c *broker.Cluster, opts ...kgo.Opt) (*kgo.Client, context.Context) {
	t.Helper()
	client, err := kgo.NewClient(append(opts, kgo.SeedBrokers(c.Addrs()...), kgo.ProducerLinger(0), kgo.FetchMaxWait(50*time.Millisecond))...)
	must(t, err)
	t.Cleanup(client.Close)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return client, ctx
}

func sendRetried(t *testing.T, c *broker.Cluster) {
	t.Helper()
	conn := dialBroker(t, c, partitionOf(t, c, "retried", 0).Leader)
	expectWrite(t, conn.ask(produceOne("retried", -1, retriedProducer, "once")), 0, 0)
}

func writeHistory(t *testing.T, c *broker.Cluster) {
	for _, price := range []string{"1", "2", "3"} {
		_, err := c.Produce("prices", broker.Record{Key: []byte("tea"), Value: []byte(price)})
		must(t, err)
		must(t, c.AdvanceClock(2*time.Minute))
	}
	sendRetried(t, c)
	producer, ctx := clientOf(t, c, kgo.TransactionalID("checkout"), kgo.DefaultProduceTopic("orders"), kgo.TransactionTimeout(10*time.Minute))
	for _, value := range []string{"first", "aborted", "second", "open"} {
		must(t, producer.BeginTransaction())
		must(t, producer.ProduceSync(ctx, kgo.StringRecord(value)).FirstErr())
		if value != "open" {
			must(t, producer.EndTransaction(ctx, value != "aborted"))
		}
	}
	for _, id := range []string{"billing", "shipping"} {
		consumer, ctx := clientOf(t, c, kgo.ConsumerGroup(id), kgo.ConsumeTopics("orders"), kgo.DisableAutoCommit())
		must(t, consumer.CommitRecords(ctx, consumer.PollRecords(ctx, 1).Records()...))
		if id == "billing" {
			consumer.Close()
		}
	}
	administer(t, c)
}

func administer(t *testing.T, c *broker.Cluster) {
	client, ctx := clientOf(t, c)
	admin := kadm.NewClient(client)
	_, err := admin.CreateACLs(ctx, kadm.NewACLs().Allow("User:alice").Topics("orders").Operations(kadm.OpRead).ResourcePatternType(kadm.ACLPatternLiteral))
	must(t, err)
	_, err = admin.AlterUserSCRAMs(ctx, nil, []kadm.UpsertSCRAM{{User: "alice", Mechanism: kadm.ScramSha256, Iterations: 4096, Password: secretWord}})
	must(t, err)
	_, err = admin.AlterClientQuotas(ctx, []kadm.AlterClientQuotaEntry{{
		Entity: kadm.ClientQuotaEntity{{Type: "user", Name: new("alice")}}, Ops: []kadm.AlterClientQuotaOp{{Key: "producer_byte_rate", Value: 1000}},
	}})
	must(t, err)
	_, err = admin.AlterBrokerConfigs(ctx, []kadm.AlterConfig{{Name: "message.max.bytes", Value: new("2000000")}})
	must(t, err)
}

// expectLastingHistory checks the part of the history that does not expire.
func expectLastingHistory(t *testing.T, c *broker.Cluster) {
	t.Helper()
	expectPages(t, c, "orders", broker.ConsumeOptions{}, "first", "aborted", "second", "open")
	expectPages(t, c, "orders", broker.ConsumeOptions{ReadCommitted: true}, "first", "second")
	expectPages(t, c, "prices", broker.ConsumeOptions{}, "2", "3")
	status := c.Status()
	if len(status.Brokers) != 3 || status.Brokers[1].Rack != "west" || time.Duration(status.ClockAhead) != 6*time.Minute || status.UnderReplicatedPartitions > 0 {
		t.Errorf("the status is %+v", status)
	}
	client, ctx := clientOf(t, c)
	admin := kadm.NewClient(client)
	acls, err := admin.DescribeACLs(ctx, kadm.NewACLs().Allow().AllowHosts().AnyResource().Operations().ResourcePatternType(kadm.ACLPatternAny))
	must(t, err)
	users, err := admin.DescribeUserSCRAMs(ctx)
	must(t, err)
	quotas, err := admin.DescribeClientQuotas(ctx, false, nil)
	must(t, err)
	configs, err := admin.DescribeTopicConfigs(ctx, "orders")
	must(t, err)
	limit := slices.IndexFunc(configs[0].Configs, func(c kadm.Config) bool { return c.Key == "max.message.bytes" })
	if len(acls[0].Described) != 1 || len(users["alice"].CredInfos) != 1 || len(quotas) != 1 || configs[0].Configs[limit].MaybeValue() != "2000000" {
		t.Errorf("got ACLs %v, users %v, quotas %v and %v", acls, users, quotas, configs[0].Configs[limit])
	}
}

func expectHistory(t *testing.T, c *broker.Cluster) {
	t.Helper()
	expectLastingHistory(t, c)
	sendRetried(t, c)
	expectPages(t, c, "retried", broker.ConsumeOptions{}, "once")

	if g, err := c.Group("shipping"); err != nil || g.State != "Stable" || len(g.Members) != 1 {
		t.Errorf("the group that had a member is %+v, %v", g, err)
	}
	consumer, ctx := clientOf(t, c, kgo.ConsumerGroup("billing"), kgo.ConsumeTopics("orders"), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.DisableAutoCommit())
	if got := consumer.PollRecords(ctx, 1).Records(); len(got) != 1 || string(got[0].Value) != "second" {
		t.Errorf("the consumer resumes with %v", got)
	}
	consumer.Close()

	// The producer that left the transaction open can still commit it.
	client, ctx := clientOf(t, c)
	open, err := kadm.NewClient(client).DescribeTransactions(ctx, "checkout")
	must(t, err)
	end := kmsg.EndTxnRequest{TransactionalID: "checkout", ProducerID: open["checkout"].ProducerID, ProducerEpoch: open["checkout"].ProducerEpoch, Commit: true}
	if resp, err := end.RequestWith(ctx, client); err != nil || resp.ErrorCode != 0 {
		t.Fatalf("cannot commit %+v: %+v, %v", open, resp, err)
	}
	expectPages(t, c, "orders", broker.ConsumeOptions{ReadCommitted: true}, "first", "second", "open")
	if id := newProducerID(t, c); id <= end.ProducerID {
		t.Errorf("producer id %d follows %d", id, end.ProducerID)
	}
}

func newProducerID(t *testing.T, c *broker.Cluster) int64 {
	t.Helper()
	return dialBroker(t, c, 1).ask(&kmsg.InitProducerIDRequest{Version: 2}).(*kmsg.InitProducerIDResponse).ProducerID
}

// describeTopics shows all that the API says of the topics.
func describeTopics(c *broker.Cluster) string { return fmt.Sprintf("%+v", c.Topics()) }
