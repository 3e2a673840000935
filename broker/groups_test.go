package broker_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

// groupRig is a three-broker cluster with a topic "orders" that a group "g" reads.
type groupRig struct {
	*broker.Cluster
	tb  testing.TB
	ctx context.Context

	mu     sync.Mutex
	owners map[int32]string // by the clients' own account
}

func newGroupRig(tb testing.TB, partitions int, settings map[string]string) *groupRig {
	tb.Helper()
	cluster := startCluster(tb, config.Options{Brokers: 3, Settings: settings, Topics: []config.TopicSpec{{Name: "orders", Partitions: partitions}}})
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	tb.Cleanup(cancel)
	return &groupRig{Cluster: cluster, tb: tb, ctx: ctx, owners: map[int32]string{}}
}

func (r *groupRig) client(opts ...kgo.Opt) *kgo.Client {
	r.tb.Helper()
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(r.Addrs()...), kgo.DefaultProduceTopic("orders"), kgo.MetadataMinAge(10 * time.Millisecond), kgo.AlwaysRetryEOF(),
		kgo.RetryBackoffFn(func(int) time.Duration { return 10 * time.Millisecond }),
	}, opts...)...)
	must(r.tb, err)
	r.tb.Cleanup(client.Close)
	return client
}

// groupProtocols are the ways in which franz-go can be a member.
var groupProtocols = map[string][]kgo.Opt{
	"eager":       {kgo.Balancers(kgo.RangeBalancer())},
	"cooperative": {kgo.Balancers(kgo.CooperativeStickyBalancer())},
	"consumer":    {kgo.ServerSideBalancer()},
}

// member starts a consumer that fails the test if it is given a partition that another still holds.
func (r *groupRig) member(name, protocol string, opts ...kgo.Opt) *kgo.Client {
	release := func(_ context.Context, _ *kgo.Client, partitions map[string][]int32) {
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, p := range partitions["orders"] {
			if r.owners[p] == name {
				delete(r.owners, p)
			}
		}
	}
	take := func(_ context.Context, _ *kgo.Client, partitions map[string][]int32) {
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, p := range partitions["orders"] {
			if holder, held := r.owners[p]; held && holder != name {
				r.tb.Errorf("%s is given partition %d, which %s still holds", name, p, holder)
			}
			r.owners[p] = name
		}
	}
	return r.client(slices.Concat([]kgo.Opt{
		kgo.ClientID(name), kgo.ConsumerGroup("g"), kgo.ConsumeTopics("orders"), kgo.DisableAutoCommit(),
		kgo.HeartbeatInterval(50 * time.Millisecond), kgo.FetchMaxWait(100 * time.Millisecond),
		kgo.OnPartitionsAssigned(take), kgo.OnPartitionsRevoked(release), kgo.OnPartitionsLost(release),
	}, groupProtocols[protocol], opts)...)
}

// settled waits for the group to rest with one member for each count, owning that many partitions.
func (r *groupRig) settled(counts ...int) broker.Group {
	r.tb.Helper()
	g, err := r.WaitGroup(r.ctx, "g", broker.WaitOptions{Members: new(len(counts))})
	must(r.tb, err)
	var got []int
	for _, m := range g.Members {
		got = append(got, len(m.Assignment["orders"]))
	}
	slices.Sort(got)
	if !slices.Equal(got, counts) {
		r.tb.Fatalf("members own %v partitions, want %v: %+v", got, counts, g.Members)
	}
	return g
}

func wantGroupType(t *testing.T, g broker.Group, protocol string) {
	t.Helper()
	if (g.Type == "consumer") != (protocol == "consumer") {
		t.Fatalf("%s members make a group of type %s", protocol, g.Type)
	}
}

func TestGroupGetsEachRecordOnceAndInOrder(t *testing.T) {
	const records, keys = 100_000, 1000
	codecs := []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()}
	for _, protocol := range []string{"cooperative", "consumer"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			r := newGroupRig(t, 6, nil)
			var mu sync.Mutex
			next, seenCodecs, readers := map[string]int{}, map[uint8]bool{}, map[int]bool{}
			ctx, stop := context.WithCancel(r.ctx)
			var consumers sync.WaitGroup
			defer consumers.Wait()
			defer stop()
			for i := range 3 {
				member := r.member(fmt.Sprint("c", i), protocol)
				consumers.Go(func() {
					for ctx.Err() == nil {
						member.PollFetches(ctx).EachRecord(func(record *kgo.Record) {
							mu.Lock()
							defer mu.Unlock()
							if want := fmt.Sprintf("%040d", next[string(record.Key)]); string(record.Value) != want && !t.Failed() {
								t.Errorf("key %s: got %s, want %s", record.Key, record.Value, want)
							}
							next[string(record.Key)]++
							seenCodecs[record.Attrs.CompressionType()], readers[i] = true, true
						})
						if err := member.CommitUncommittedOffsets(ctx); err != nil && ctx.Err() == nil {
							t.Errorf("commit: %v", err)
						}
					}
				})
			}
			wantGroupType(t, r.settled(2, 2, 2), protocol)

			for i, codec := range codecs {
				var batch []*kgo.Record
				for n := i * records / len(codecs); n < (i+1)*records/len(codecs); n++ {
					batch = append(batch, kgo.KeyStringRecord(strconv.Itoa(n%keys), fmt.Sprintf("%040d", n/keys)))
				}
				must(r.tb, r.client(kgo.ProducerBatchCompression(codec)).ProduceSync(r.ctx, batch...).FirstErr())
			}
			_, err := r.WaitGroup(r.ctx, "g", broker.WaitOptions{Members: new(3), Lag: new(int64(0))})
			must(r.tb, err)

			mu.Lock()
			defer mu.Unlock()
			for key := range keys {
				if got := next[strconv.Itoa(key)]; got != records/keys {
					t.Fatalf("key %d came %d times, want %d", key, got, records/keys)
				}
			}
			if len(seenCodecs) != len(codecs) || len(readers) != 3 {
				t.Errorf("%d members read %d codecs, want 3 and %d", len(readers), len(seenCodecs), len(codecs))
			}
		})
	}
}

func TestTwoConsumersSplitFourPartitions(t *testing.T) {
	for protocol := range groupProtocols {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			r := newGroupRig(t, 4, nil)
			first := r.member("first", protocol)
			r.settled(4)
			r.member("second", protocol)
			wantGroupType(t, r.settled(2, 2), protocol)
			first.Close()
			r.settled(4)
		})
	}
}

func TestRollingChangeFromEagerToCooperative(t *testing.T) {
	r := newGroupRig(t, 4, nil)
	members := []*kgo.Client{r.member("a", "eager"), r.member("b", "eager")}
	r.settled(2, 2)
	for i, want := range []string{"range", "cooperative-sticky"} {
		members[i].Close()
		r.settled(4)
		r.member(fmt.Sprint("new", i), "cooperative", kgo.Balancers(kgo.CooperativeStickyBalancer(), kgo.RangeBalancer()))
		if got := r.settled(2, 2).Assignor; got != want {
			t.Fatalf("after %d restarts the group uses %s, want %s", i+1, got, want)
		}
	}
}

func TestStaticRestartKeepsItsPartitionsWithNoRebalance(t *testing.T) {
	for _, protocol := range []string{"eager", "consumer"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			r := newGroupRig(t, 4, nil)
			r.member("other", protocol)
			r.settled(4)
			first := r.member("first", protocol, kgo.InstanceID("i"))
			before := r.settled(2, 2)
			first.Close()
			r.member("second", protocol, kgo.InstanceID("i"))
			kept := before.Members[1].Assignment["orders"]
			eventually(t, "the successor to hold the same partitions", func() bool {
				r.mu.Lock()
				defer r.mu.Unlock()
				return r.owners[kept[0]] == "second" && r.owners[kept[1]] == "second"
			})
			if after := r.settled(2, 2); after.Epoch != before.Epoch {
				t.Fatalf("the epoch went from %d to %d", before.Epoch, after.Epoch)
			}
		})
	}
}

// BenchmarkConsumerGroupSplit times a second KIP-848 member, on default settings,
// from its start until each of the two owns half of the partitions.
func BenchmarkConsumerGroupSplit(b *testing.B) {
	r := newGroupRig(b, 4, nil)
	r.member("first", "consumer")
	r.settled(4)
	for b.Loop() {
		second := r.member("second", "consumer")
		r.settled(2, 2)
		b.StopTimer()
		second.Close()
		r.settled(4)
		b.StartTimer()
	}
}

func TestHeartbeatIntervalIsShortOnlyAfterAChange(t *testing.T) {
	const name = "group.consumer.heartbeat.interval.ms"
	for test, c := range map[string]struct {
		software    string
		opts        config.Options
		first, late int32
	}{
		"franz-go":         {"kgo", config.Options{}, 10, 200},
		"Java":             {"apache-kafka-java", config.Options{}, 10, 200},
		"librdkafka":       {"librdkafka", config.Options{}, 200, 200},
		"the same, chosen": {"kgo", config.Options{Settings: map[string]string{name: "200"}}, 200, 200},
		"Kafka's defaults": {"kgo", config.Options{Brokers: 3, KafkaDefaults: true}, 5000, 5000},
	} {
		t.Run(test, func(t *testing.T) {
			t.Parallel()
			r := &groupRig{Cluster: startCluster(t, c.opts), tb: t}
			client := r.client(kgo.SoftwareNameAndVersion(c.software, "1"))
			req := kmsg.NewPtrConsumerGroupHeartbeatRequest()
			req.Group, req.MemberID, req.RebalanceTimeoutMillis = "g", "m", 60_000
			req.SubscribedTopicNames, req.Topics = []string{"t"}, []kmsg.ConsumerGroupHeartbeatRequestTopic{}
			for _, want := range []int32{c.first, c.late} {
				resp, err := req.RequestWith(t.Context(), client)
				for errors.Is(err, kerr.CoordinatorNotAvailable) { // with Kafka's defaults, until its topic is made
					must(t, r.AdvanceClock(time.Second))
					resp, err = req.RequestWith(t.Context(), client)
				}
				must(t, err)
				if resp.ErrorCode != 0 || resp.HeartbeatIntervalMillis != want {
					t.Fatalf("want an interval of %d ms, got %+v", want, resp)
				}
				req.MemberEpoch = resp.MemberEpoch
				must(t, r.AdvanceClock(time.Second))
			}
		})
	}
}
