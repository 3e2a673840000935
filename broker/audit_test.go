package broker_test

import (
	"context"
	"fmt"
	"hash/fnv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

// mistake runs a story twice: with a client's mistake, which must give one finding that contains
// the evidence, and with the client corrected, which must leave the audit quiet.
func mistake(t *testing.T, rule, evidence string, partitions int, story func(r *groupRig, corrected bool)) {
	t.Parallel()
	for name, corrected := range map[string]bool{"mistaken": false, "corrected": true} {
		t.Run(name, func(t *testing.T) {
			r := newGroupRig(t, partitions, nil)
			story(r, corrected)
			if corrected {
				expectFindings(t, r.Cluster, "", "")
			} else {
				expectFindings(t, r.Cluster, rule, evidence)
			}
		})
	}
}

func findings(t testing.TB, c *broker.Cluster) []broker.Finding {
	t.Helper()
	audit, err := c.Audit(broker.AuditOptions{})
	must(t, err)
	return audit.Findings
}

// expectFindings requires findings of this rule alone, or with "" none.
func expectFindings(t *testing.T, c *broker.Cluster, rule, evidence string) {
	t.Helper()
	found := findings(t, c)
	if rule != "" && (len(found) == 0 || !strings.Contains(found[0].Message, evidence) || found[0].Fix == "") {
		t.Errorf("want %s with %q, got %+v", rule, evidence, found)
	}
	for _, f := range found {
		if f.Rule != rule {
			t.Errorf("false alarm: %+v", f)
		}
	}
}

func (r *groupRig) send(client *kgo.Client, values ...string) {
	r.tb.Helper()
	for _, v := range values {
		must(r.tb, client.ProduceSync(r.ctx, kgo.StringRecord(v)).FirstErr())
	}
}

func (r *groupRig) fault(f config.Fault) {
	r.tb.Helper()
	_, err := r.AddFault(f)
	must(r.tb, err)
}

func unlessCorrected(corrected bool, opts ...kgo.Opt) []kgo.Opt {
	if corrected {
		return nil
	}
	return opts
}

func TestAuditAckedWriteLost(t *testing.T) {
	mistake(t, "acked-write-lost", "acks=1 that its records in offset 1 of orders-0 were stored. Broker 2", 1, func(r *groupRig, corrected bool) {
		client := r.client(unlessCorrected(corrected, kgo.DisableIdempotentWrite(), kgo.RequiredAcks(kgo.LeaderAck()))...)
		r.send(client, "safe")
		must(r.tb, r.PauseReplication(2))
		must(r.tb, r.PauseReplication(3))
		answered := make(chan error, 1)
		client.Produce(r.ctx, kgo.StringRecord("at risk"), func(_ *kgo.Record, err error) { answered <- err })
		eventually(r.tb, "the leader has it", func() bool { return partitionOf(r.tb, r.Cluster, "orders", 0).LogEndOffset == 2 })
		if !corrected {
			must(r.tb, <-answered)
		}
		must(r.tb, r.KillBroker(1))
		must(r.tb, r.ResumeReplication(3))
		if corrected {
			must(r.tb, <-answered)
		}
	})
}

func TestAuditCommittedWriteLostInAnUncleanElection(t *testing.T) {
	r := newGroupRig(t, 1, nil)
	must(r.tb, r.KillBroker(2))
	must(r.tb, r.KillBroker(3))
	r.send(r.client(kgo.DisableIdempotentWrite()), "a", "b")
	must(r.tb, r.KillBroker(1))
	must(r.tb, r.StartBroker(2, broker.StartOptions{}))
	expectFindings(t, r.Cluster, "", "")
	must(r.tb, r.ElectLeader("orders", 0, broker.ElectOptions{Unclean: true}))
	expectFindings(t, r.Cluster, "acked-write-lost", "acks=all that its records in offsets 0 to 1")
}

func TestAuditDuplicateWrite(t *testing.T) {
	t.Parallel()
	for _, f := range []config.Fault{{Action: "drop-response"}, {Action: "error-after", Error: "NOT_ENOUGH_REPLICAS_AFTER_APPEND"}} {
		t.Run(f.Action, func(t *testing.T) {
			mistake(t, "duplicate-write", "at offset 1 of orders-0 and sent it again, so it is also at offset 2", 1, func(r *groupRig, corrected bool) {
				client := r.client(unlessCorrected(corrected, kgo.DisableIdempotentWrite())...)
				r.send(client, "first")
				f := f
				f.API, f.Times = "Produce", 1
				r.fault(f)
				r.send(client, "second")
			})
		})
	}
}

func TestAuditReorderedWrite(t *testing.T) {
	t.Parallel()
	for name, opts := range map[string][]kgo.Opt{
		"mistaken":  {kgo.DisableIdempotentWrite(), kgo.MaxProduceRequestsInflightPerBroker(5)},
		"corrected": nil,
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t, "2")
			failFirstOfTwoInFlight(s, s.client(opts...))
			if opts == nil {
				expectFindings(t, s.Cluster, "", "")
			} else {
				expectFindings(t, s.Cluster, "reordered-write", "landed at offset 2, after the batch that it sent later, at offset 1")
			}
		})
	}
}

func TestAuditLetsPass(t *testing.T) {
	plain := func(r *groupRig) *kgo.Client { return r.client(kgo.DisableIdempotentWrite()) }
	for name, story := range map[string]func(*groupRig){
		"equal records sent twice on purpose": func(r *groupRig) {
			client, at := plain(r), time.Now()
			for range 2 {
				must(r.tb, client.ProduceSync(r.ctx, &kgo.Record{Value: []byte("same"), Timestamp: at}).FirstErr())
			}
		},
		"the retry of a batch that was refused": func(r *groupRig) {
			r.fault(config.Fault{Action: "error", API: "Produce", Error: "NOT_ENOUGH_REPLICAS", Times: 2})
			r.send(plain(r), "a", "b")
		},
		"the retry of a batch that the new leader lacks": func(r *groupRig) {
			must(r.tb, r.PauseReplication(2))
			answered := make(chan error)
			plain(r).Produce(r.ctx, kgo.StringRecord("a"), func(_ *kgo.Record, err error) { answered <- err })
			eventually(r.tb, "the leader has it", func() bool { return partitionOf(r.tb, r.Cluster, "orders", 0).LogEndOffset == 1 })
			must(r.tb, r.KillBroker(1))
			must(r.tb, <-answered)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newGroupRig(t, 1, nil)
			story(r)
			expectFindings(t, r.Cluster, "", "")
		})
	}
}

func TestAuditWeakDurability(t *testing.T) {
	mistake(t, "weak-durability", "writes to strict with acks=1", 1, func(r *groupRig, corrected bool) {
		_, err := r.CreateTopic(config.TopicSpec{Name: "strict", Configs: map[string]string{"min.insync.replicas": "2"}})
		must(r.tb, err)
		weak := unlessCorrected(corrected, kgo.DisableIdempotentWrite(), kgo.RequiredAcks(kgo.LeaderAck()))
		r.send(r.client(append(weak, kgo.DefaultProduceTopic("strict"))...), "a")
	})
}

func (r *groupRig) sendKeys(opts ...kgo.Opt) {
	var records []*kgo.Record
	for i := range 30 {
		records = append(records, kgo.KeyStringRecord(fmt.Sprint("key-", i), "v"))
	}
	must(r.tb, r.client(opts...).ProduceSync(r.ctx, records...).FirstErr())
}

func TestAuditKeyMovedByAddedPartitions(t *testing.T) {
	mistake(t, "key-moved", "Partitions were added: murmur2", 3, func(r *groupRig, corrected bool) {
		if !corrected {
			r.sendKeys()
		}
		_, err := kadm.NewClient(r.client()).CreatePartitions(r.ctx, 2, "orders")
		must(r.tb, err)
		r.sendKeys()
		r.sendKeys()
	})
}

func TestAuditKeyMovedByAnotherHash(t *testing.T) {
	mistake(t, "key-moved", "one with murmur2 (Java, franz-go, KafkaJS), another with FNV-1a", 5, func(r *groupRig, corrected bool) {
		r.sendKeys()
		r.sendKeys(unlessCorrected(corrected, kgo.RecordPartitioner(kgo.StickyKeyPartitioner(kgo.SaramaCompatHasher(func(key []byte) uint32 {
			h := fnv.New32a()
			_, _ = h.Write(key)
			return h.Sum32()
		}))))...)
	})
}

func TestAuditHangingTransaction(t *testing.T) {
	mistake(t, "hanging-transaction", "could not read offset 0 of orders-0", 1, func(r *groupRig, corrected bool) {
		client := r.client(kgo.TransactionalID("billing"))
		must(r.tb, client.BeginTransaction())
		r.send(client, "a")
		if corrected {
			must(r.tb, client.EndTransaction(r.ctx, kgo.TryCommit))
		}
		must(r.tb, r.AdvanceClock(2*time.Minute))
	})
}

// reader starts a member of group g that reads orders and commits only when told to.
func (r *groupRig) reader(name string, opts ...kgo.Opt) *kgo.Client {
	return r.client(append([]kgo.Opt{
		kgo.ClientID(name), kgo.ConsumerGroup("g"), kgo.ConsumeTopics("orders"), kgo.DisableAutoCommit(),
		kgo.HeartbeatInterval(20 * time.Millisecond), kgo.FetchMaxWait(20 * time.Millisecond),
	}, opts...)...)
}

func (r *groupRig) settle(members int) broker.Group {
	r.tb.Helper()
	g, err := r.WaitGroup(r.ctx, "g", broker.WaitOptions{Members: &members})
	must(r.tb, err)
	return g
}

func (r *groupRig) take(client *kgo.Client, n int) (records []*kgo.Record) {
	r.tb.Helper()
	for len(records) < n {
		must(r.tb, r.ctx.Err())
		records = append(records, client.PollFetches(r.ctx).Records()...)
	}
	return records
}

func TestAuditIdleConsumer(t *testing.T) {
	t.Parallel()
	for protocol, opts := range groupProtocols {
		t.Run(protocol, func(t *testing.T) {
			mistake(t, "idle-consumer", "where 3 members share 2", 2, func(r *groupRig, corrected bool) {
				for i := range map[bool]int{true: 2, false: 3}[corrected] {
					r.reader(fmt.Sprint("worker-", i), opts...)
					r.settle(i + 1)
				}
			})
		})
	}
}

func TestAuditSharedGroupID(t *testing.T) {
	mistake(t, "shared-group-id", `subscribes to ["orders"] and client "shipping" at 127.0.0.1 to ["parcels"]`, 1, func(r *groupRig, corrected bool) {
		_, err := r.CreateTopic(config.TopicSpec{Name: "parcels"})
		must(r.tb, err)
		r.reader("billing")
		r.settle(1)
		id, members := "g", 2
		if corrected {
			id, members = "shipping", 1
		}
		r.reader("shipping", kgo.ConsumeTopics("parcels"), kgo.ConsumerGroup(id))
		_, err = r.WaitGroup(r.ctx, id, broker.WaitOptions{Members: &members})
		must(r.tb, err)
	})
}

func TestAuditRedelivered(t *testing.T) {
	mistake(t, "redelivered", `from client "first" at 127.0.0.1 to client "second" at 127.0.0.1 with offsets 1 to 2 fetched`, 1, func(r *groupRig, corrected bool) {
		r.send(r.client(), "a", "b", "c")
		first := r.reader("first")
		records := r.take(first, 3)
		must(r.tb, first.CommitRecords(r.ctx, records[0]))
		must(r.tb, r.AdvanceClock(10*time.Second))
		if corrected {
			must(r.tb, first.CommitRecords(r.ctx, records[1])) // the third was only fetched ahead
		}
		first.Close()
		r.reader("second")
		r.settle(1)
	})
}

func TestAuditAcceptsAGroupThatWasRewound(t *testing.T) {
	r := newGroupRig(t, 1, nil)
	r.send(r.client(), "a", "b")
	first := r.reader("first")
	must(t, first.CommitRecords(r.ctx, r.take(first, 2)...))
	must(t, r.AdvanceClock(10*time.Second))
	first.Close()
	r.settled()
	_, err := r.ResetGroup("g", broker.ResetOptions{To: "earliest"})
	must(t, err)
	r.take(r.reader("second"), 2)
	expectFindings(t, r.Cluster, "", "")
}

func TestAuditAcceptsOffsetsKeptElsewhere(t *testing.T) {
	r := newGroupRig(t, 1, nil)
	producer := r.client()
	r.send(producer, "a")
	first := r.reader("first")
	r.take(first, 1)
	first.Close()
	r.send(producer, "b")
	r.take(r.reader("second", kgo.ConsumeResetOffset(kgo.NewOffset().At(1))), 1)
	expectFindings(t, r.Cluster, "", "")
}

func TestAuditCommitNotOwner(t *testing.T) {
	mistake(t, "commit-not-owner", `back from 2 to 1, while client "second"`, 2, func(r *groupRig, corrected bool) {
		first := r.reader("first")
		r.settle(1)
		second := r.reader("second")
		var moved int32
		for _, m := range r.settle(2).Members {
			if m.ClientID == "second" {
				moved = m.Assignment["orders"][0]
			}
		}
		commit := func(client *kgo.Client, offset int64) {
			eventually(r.tb, "the commit is taken", func() bool {
				return client.CommitRecords(r.ctx, &kgo.Record{Topic: "orders", Partition: moved, Offset: offset - 1}) == nil
			})
		}
		commit(second, 2)
		if corrected {
			commit(second, 1) // an owner may go back
		} else {
			commit(first, 1)
		}
	})
}

func TestAuditDuplicateInstanceID(t *testing.T) {
	t.Parallel()
	for _, protocol := range []string{"cooperative", "consumer"} {
		t.Run(protocol, func(t *testing.T) {
			mistake(t, "duplicate-instance-id", `as instance "pod-1"`, 2, func(r *groupRig, corrected bool) {
				start := func(name, instance string) *kgo.Client {
					return r.reader(name, append([]kgo.Opt{kgo.InstanceID(instance)}, groupProtocols[protocol]...)...)
				}
				first := start("first", "pod-1")
				r.settle(1)
				if corrected {
					first.Close() // a restart is what an instance id is for
					start("first again", "pod-1")
					start("second", "pod-2")
					r.settle(2)
					return
				}
				start("second", "pod-1")
				eventually(r.tb, "the two clash", func() bool { return len(findings(r.tb, r.Cluster)) > 0 })
			})
		})
	}
}

func TestAuditRebalanceLoop(t *testing.T) {
	mistake(t, "rebalance-loop", `client "slow" at 127.0.0.1 has dropped out of group "g" 3 times`, 2, func(r *groupRig, corrected bool) {
		// The slow member's work holds up its rejoining, which is what the poll interval bounds.
		working, done := make(chan struct{}), make(chan struct{})
		work := func(ctx context.Context, _ *kgo.Client, _ map[string][]int32) {
			select {
			case working <- struct{}{}:
				<-done
			case <-ctx.Done():
			}
		}
		eager := groupProtocols["eager"][0]
		slow := r.reader("slow", eager, kgo.OnPartitionsRevoked(work), kgo.OnPartitionsLost(func(context.Context, *kgo.Client, map[string][]int32) {}))
		quick := r.reader("quick", eager, kgo.WithContext(r.ctx))
		stop := make(chan struct{})
		drain := func(until <-chan struct{}) {
			for {
				select {
				case <-working:
					done <- struct{}{}
				case <-until:
					return
				}
			}
		}
		settle := func() {
			settled := make(chan struct{})
			go func() { defer close(settled); _, _ = r.WaitGroup(r.ctx, "g", broker.WaitOptions{Members: new(2)}) }()
			drain(settled)
		}
		for range 3 {
			settle()
			quick.ForceRebalance()
			<-working
			if !corrected {
				eventually(r.tb, "only the slow member is awaited", func() bool {
					g, _ := r.Group("g")
					return len(g.WaitingFor) == 1
				})
				must(r.tb, r.AdvanceClock(time.Minute))
			}
			done <- struct{}{}
		}
		settle()
		go func() { defer close(stop); slow.Close() }()
		drain(stop)
	})
}

func TestAuditOptions(t *testing.T) {
	c := replicated(t)
	dialBroker(t, c, 1).ask(produceOne("t", 1, -1, "weak"))
	for _, tc := range []struct {
		opts     broker.AuditOptions
		findings int
		passed   bool
	}{
		{broker.AuditOptions{}, 1, true},
		{broker.AuditOptions{Strict: true}, 1, false},
		{broker.AuditOptions{Strict: true, Ignore: []string{"weak-durability"}}, 0, true},
	} {
		if audit, err := c.Audit(tc.opts); err != nil || len(audit.Findings) != tc.findings || audit.Passed != tc.passed {
			t.Errorf("%+v: got %+v, %v", tc.opts, audit, err)
		}
	}
	if _, err := c.Audit(broker.AuditOptions{Ignore: []string{"weak"}}); err == nil || !strings.Contains(err.Error(), "weak-durability") {
		t.Errorf("an unknown rule gives %v", err)
	}
	must(t, c.Reset())
	expectFindings(t, c, "", "")
}
