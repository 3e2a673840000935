package broker_test

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

// txnRig is three brokers with the topics "in" and "out", and one transaction coordinator.
type txnRig struct {
	*broker.Cluster
	t    *testing.T
	ctx  context.Context
	opts []kgo.Opt
}

// eachTxnStyle runs a test with a client that adds partitions itself, and with one that follows KIP-890.
func eachTxnStyle(t *testing.T, test func(*testing.T, txnRig)) { eachTxnStyleWith(t, nil, test) }

func eachTxnStyleWith(t *testing.T, settings map[string]string, test func(*testing.T, txnRig)) {
	for name, versions := range map[string]*kversion.Versions{"explicit": kversion.V3_7_0(), "implicit": kversion.Stable()} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newTxnRig(t, settings)
			r.opts = append(r.opts, kgo.MaxVersions(versions))
			test(t, r)
		})
	}
}

func newTxnRig(t *testing.T, more map[string]string) txnRig {
	settings := map[string]string{
		"transaction.state.log.num.partitions": "1", "min.insync.replicas": "2", "add.partitions.to.txn.retry.backoff.max.ms": "30000",
	}
	maps.Copy(settings, more)
	c := startCluster(t, config.Options{
		Brokers:  3,
		Topics:   []config.TopicSpec{{Name: "in", Partitions: 3}, {Name: "out", Partitions: 3}},
		Settings: settings,
	})
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return txnRig{c, t, ctx, []kgo.Opt{
		kgo.SeedBrokers(c.Addrs()...), kgo.DefaultProduceTopic("out"), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.AlwaysRetryEOF(),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.ProducerLinger(0), kgo.MetadataMinAge(10 * time.Millisecond),
		kgo.RetryBackoffFn(func(int) time.Duration { return 10 * time.Millisecond }), kgo.FetchMaxWait(100 * time.Millisecond),
	}}
}

func (r txnRig) client(opts ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(slices.Concat(r.opts, opts)...)
	must(r.t, err)
	r.t.Cleanup(client.Close)
	return client
}

// begin opens a transaction that writes a value to each partition of "out".
func (r txnRig) begin(producer *kgo.Client, value string) {
	r.t.Helper()
	must(r.t, producer.BeginTransaction())
	for partition := range int32(3) {
		must(r.t, producer.ProduceSync(r.ctx, &kgo.Record{Partition: partition, Value: []byte(value)}).FirstErr())
	}
}

// expect checks all the committed values in "out", in any order.
func (r txnRig) expect(want ...string) {
	r.t.Helper()
	const last = "the end"
	reader := r.client(kgo.ConsumeTopics("out"))
	for partition := range int32(3) {
		must(r.t, reader.ProduceSync(r.ctx, &kgo.Record{Partition: partition, Value: []byte(last)}).FirstErr())
	}
	var got []string
	for open := 3; open > 0; {
		fetches := reader.PollFetches(r.ctx)
		must(r.t, r.ctx.Err())
		for _, record := range fetches.Records() {
			if string(record.Value) == last {
				open--
			} else {
				got = append(got, string(record.Value))
			}
		}
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		r.t.Fatalf("read %q, want %q", got, want)
	}
}

// kill waits until the client has dropped the broker from its list: franz-go gives
// up on a request for any broker if it picks a dead one twice running.
func (r txnRig) kill(client *kgo.Client, id int32) {
	r.t.Helper()
	must(r.t, r.KillBroker(id))
	eventually(r.t, "the client lists two brokers", func() bool {
		_, err := client.Request(r.ctx, kmsg.NewPtrMetadataRequest())
		return err == nil && len(client.DiscoveredBrokers()) == 2
	})
}

func (r txnRig) coordinator() int32 {
	return partitionOf(r.t, r.Cluster, "__transaction_state", 0).Leader
}

func TestTransactionSurvivesItsCoordinator(t *testing.T) {
	eachTxnStyle(t, func(t *testing.T, r txnRig) {
		producer := r.client(kgo.TransactionalID("tx"))
		for _, commit := range []bool{true, false} {
			r.begin(producer, strconv.FormatBool(commit))
			coordinator := r.coordinator()
			r.kill(producer, coordinator)
			must(t, producer.EndTransaction(r.ctx, kgo.TransactionEndTry(commit)))
			must(t, r.StartBroker(coordinator, broker.StartOptions{}))
		}
		r.expect("true", "true", "true")
		if _, epoch, _ := producer.ProducerID(r.ctx); (epoch == 2) != strings.HasSuffix(t.Name(), "implicit") {
			t.Errorf("after two transactions the epoch is %d", epoch)
		}
	})
}

func TestZombieProducerIsFenced(t *testing.T) {
	eachTxnStyle(t, func(t *testing.T, r txnRig) {
		zombie, successor := r.client(kgo.TransactionalID("tx")), r.client(kgo.TransactionalID("tx"))
		r.begin(zombie, "old")
		r.begin(successor, "new")
		if err := zombie.EndTransaction(r.ctx, kgo.TryCommit); !errors.Is(err, kerr.ProducerFenced) {
			t.Fatalf("the zombie's commit gave %v", err)
		}
		must(t, successor.EndTransaction(r.ctx, kgo.TryCommit))
		r.expect("new", "new", "new")
	})
}

func TestClockJumpAbortsAnOpenTransaction(t *testing.T) {
	eachTxnStyle(t, func(t *testing.T, r txnRig) {
		producer := r.client(kgo.TransactionalID("tx"), kgo.TransactionTimeout(10*time.Minute))
		r.begin(producer, "late")
		for _, stable := range []int64{0, 2} {
			must(t, r.AdvanceClock(6*time.Minute))
			if got := partitionOf(t, r.Cluster, "out", 0).LastStableOffset; got != stable {
				t.Fatalf("the last stable offset is %d, want %d", got, stable)
			}
		}
		if err := producer.EndTransaction(r.ctx, kgo.TryCommit); !errors.Is(err, kerr.ProducerFenced) {
			t.Fatalf("the late commit gave %v", err)
		}
		r.expect()
	})
}

// unreplicatedState keeps a paused follower from holding up the coordinator's own records.
var unreplicatedState = map[string]string{"transaction.state.log.replication.factor": "1", "transaction.state.log.min.isr": "1"}

func TestMarkerThatOnlyADeadLeaderHadIsWrittenAgain(t *testing.T) {
	eachTxnStyleWith(t, unreplicatedState, func(t *testing.T, r txnRig) {
		producer := r.client(kgo.TransactionalID("tx"))
		r.begin(producer, "kept")
		index := 0
		if partitionOf(t, r.Cluster, "out", 0).Leader == r.coordinator() {
			index = 1
		}
		leader := partitionOf(t, r.Cluster, "out", index).Leader
		followers := []int32{leader%3 + 1, (leader+1)%3 + 1}
		for _, id := range followers {
			must(t, r.PauseReplication(id))
		}
		must(t, producer.EndTransaction(r.ctx, kgo.TryCommit))
		if p := partitionOf(t, r.Cluster, "out", index); p.LogEndOffset != 2 || p.LastStableOffset != 0 {
			t.Fatalf("the marker should be on the leader alone: %+v", p)
		}
		must(t, r.KillBroker(leader))
		for _, id := range followers {
			must(t, r.ResumeReplication(id))
		}
		r.expect("kept", "kept", "kept")
	})
}

// inTransaction returns a KIP-890 write to "out" for the transactional id "tx".
func inTransaction(t *testing.T, producerID int64, epoch int16) *kmsg.ProduceRequest {
	req := produceOne("out", 1, producerID, "v")
	req.TransactionID = new("tx")
	records := &req.Topics[0].Partitions[0].Records
	var batch kmsg.RecordBatch
	must(t, batch.ReadFrom(*records))
	batch.Attributes, batch.ProducerEpoch = 0x10, epoch
	batch.CRC = int32(crc32.Checksum(batch.AppendTo(nil)[21:], crc32.MakeTable(crc32.Castagnoli)))
	*records = batch.AppendTo(nil)
	return req
}

func TestProduceWaitsForThePreviousMarkers(t *testing.T) {
	r := newTxnRig(t, unreplicatedState)
	id, _, err := r.client(kgo.TransactionalID("tx")).ProducerID(r.ctx)
	must(t, err)
	leader := partitionOf(t, r.Cluster, "out", 0).Leader
	conn, follower := dialBroker(t, r.Cluster, leader), leader%3+1
	expectWrite(t, conn.ask(inTransaction(t, id, 0)), 0, 0)
	must(t, r.PauseReplication(follower))
	dialBroker(t, r.Cluster, r.coordinator()).ask(&kmsg.EndTxnRequest{Version: 5, TransactionalID: "tx", ProducerID: id, Commit: true})

	// The fault only shows when the request has arrived.
	addFault(t, r.Cluster, config.Fault{Action: "delay", API: "Produce", Delay: 1})
	next := inTransaction(t, id, 1)
	conn.send(next)
	awaitHits(t, r.Cluster, 1)
	must(t, r.ResumeReplication(follower))
	expectWrite(t, conn.receive(next), 0, 2)
}

func TestProducerIDsAreNotReusedAfterReset(t *testing.T) {
	c := startCluster(t, config.Options{})
	seen := map[int64]bool{}
	for range 2 {
		for _, id := range []*string{nil, new("tx")} {
			req := &kmsg.InitProducerIDRequest{TransactionalID: id, TransactionTimeoutMillis: 1000}
			got := dialBroker(t, c, 1).ask(req).(*kmsg.InitProducerIDResponse)
			if got.ErrorCode != 0 || got.ProducerEpoch != 0 || seen[got.ProducerID] {
				t.Fatalf("got %+v after ids %v", got, seen)
			}
			seen[got.ProducerID] = true
		}
		must(t, c.Reset())
	}
}

// Every third transaction is aborted, and every second loses a broker before it ends.
func TestConsumeTransformProduceIsExactlyOnce(t *testing.T) {
	eachTxnStyle(t, func(t *testing.T, r txnRig) {
		const total = 60
		var want []string
		source := r.client()
		for i := range total {
			must(t, source.ProduceSync(r.ctx, &kgo.Record{Topic: "in", Partition: int32(i % 3), Value: fmt.Append(nil, i)}).FirstErr())
			want = append(want, fmt.Sprint(i, "!"))
		}
		for _, api := range []string{"Produce", "EndTxn", "TxnOffsetCommit"} {
			addFault(t, r.Cluster, config.Fault{Action: "drop-response", API: api, Times: 1})
		}
		session, err := kgo.NewGroupTransactSession(append(r.opts, kgo.TransactionalID("tx"), kgo.ConsumerGroup("g"), kgo.ConsumeTopics("in"))...)
		must(t, err)
		defer session.Close()
		for round, done := int32(1), 0; done < total; round++ {
			records := session.PollRecords(r.ctx, 10).Records()
			must(t, errors.Join(r.ctx.Err(), session.Begin()))
			for _, in := range records {
				must(t, session.ProduceSync(r.ctx, &kgo.Record{Partition: in.Partition, Value: fmt.Append(nil, string(in.Value), "!")}).FirstErr())
			}
			victim := round/2%3 + 1
			if round%2 == 0 {
				r.kill(session.Client(), victim)
			}
			committed, err := session.End(r.ctx, round%3 != 0)
			must(t, err)
			if committed {
				done += len(records)
			}
			if round%2 == 0 {
				must(t, r.StartBroker(victim, broker.StartOptions{}))
			}
		}
		r.expect(want...)
	})
}

func TestMarkersOutwaitAPartitionThatCannotTakeThem(t *testing.T) {
	for name, heal := range map[string]func(txnRig, int32) error{
		"thaw":   func(r txnRig, id int32) error { return r.ThawBroker(id) },
		"delete": func(r txnRig, _ int32) error { return r.DeleteTopic("out") },
	} {
		t.Run(name, func(t *testing.T) {
			r := newTxnRig(t, nil)
			producer := r.client(kgo.TransactionalID("tx"))
			r.begin(producer, "a")
			other := r.coordinator()%3 + 1
			must(t, r.Reassign("__transaction_state", 0, []int32{r.coordinator()}))
			state := func() string {
				resp := dialBroker(t, r.Cluster, r.coordinator()).ask(&kmsg.DescribeTransactionsRequest{TransactionalIDs: []string{"tx"}})
				return resp.(*kmsg.DescribeTransactionsResponse).TransactionStates[0].State
			}
			must(t, r.FreezeBroker(other))
			must(t, producer.EndTransaction(r.ctx, kgo.TryCommit))
			before := state()
			must(t, heal(r, other))
			if after := state(); before != "PrepareCommit" || after != "CompleteCommit" {
				t.Fatalf("the state went from %s to %s", before, after)
			}
		})
	}
}
