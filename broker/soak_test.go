package broker_test

import (
	"context"
	"encoding/binary"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/registry"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/testdata/heap"
)

var (
	soakFor  = flag.Duration("soak", 0, "how long TestSoak runs; by default a few rounds, too few to judge memory")
	soakPace = flag.Duration("soak-pace", 0, "the least time for a round of TestSoak, to spare a busy machine")
)

const (
	soakProducers = 3
	soakRecords   = 1500 // for each producer in each round
	soakQueue     = "queue"
)

// TestSoak runs rounds in which new producers, a new group and a share group move records, and a schema is
// registered and deleted, while brokers and connections fail. Each round accounts for every acknowledged record
// and then lets retention pass, so the rounds must all end in the same state, in memory and in the data directory.
func TestSoak(t *testing.T) {
	dir := t.TempDir()
	// The histories are bounded by shares of the memory limit, and under the default they are still filling after 20 minutes.
	c := startCluster(t, config.Options{Brokers: 3, DataDir: dir, MemoryLimit: 128 << 20, Topics: []config.TopicSpec{
		{Name: "events", Partitions: 6, Configs: map[string]string{"retention.ms": "3600000", "min.insync.replicas": "2"}},
		{Name: "latest", Partitions: 2, Configs: map[string]string{"cleanup.policy": "compact", "segment.ms": "600000"}},
	}})
	schemas := registry.New(c)
	startQueueAtEarliest(t, c)
	var heaps, goroutines []int64
	var largestDir int64
	began := time.Now()
	for round := 0; round < 3 || time.Since(began) < *soakFor; round++ {
		paced := time.After(*soakPace)
		soakRound(t, c, schemas, round)
		eventually(t, "the round's connections are closed", func() bool {
			return !slices.ContainsFunc(c.Status().Brokers, func(b broker.BrokerStatus) bool { return b.Connections > 0 })
		})
		// Segments go after an hour, producers after a day and groups after a week.
		must(t, c.AdvanceClock(time.Duration(1+round%3)*7*time.Hour))
		if round%50 == 1 { // so that its state is both pruned as it ages, and deleted
			must(t, c.DeleteGroup(soakQueue))
		}
		status := c.Status()
		if d := status.DataDir; d.Error != "" || d.Bytes > 2*status.MemoryBytes+64<<20 {
			t.Fatalf("round %d: the data directory is %+v, with %d bytes stored", round, d, status.MemoryBytes)
		}
		largestDir = max(largestDir, status.DataDir.Bytes)
		<-paced
		heaps, goroutines = append(heaps, heap.Live()), append(goroutines, int64(runtime.NumGoroutine()))
	}
	t.Logf("the data directory had at most %d bytes, of %d that were written", largestDir, c.Status().DataDir.WrittenBytes)
	t.Logf("%d rounds, %d records, all accounted for; stored at the end: %d bytes", len(heaps), len(heaps)*soakProducers*soakRecords, c.Status().MemoryBytes)
	if *soakFor > 0 {
		requireFlat(t, "live heap", heaps, 2<<20)
		requireFlat(t, "goroutines", goroutines, 2)
	}
	c.Close()
	if before, after := highWatermarks(c), highWatermarks(startCluster(t, config.Options{DataDir: dir})); !maps.Equal(before, after) {
		t.Errorf("the partitions ended at %v, and after a restart at %v", before, after)
	}
}

func highWatermarks(c *broker.Cluster) map[string]int64 {
	ends := map[string]int64{}
	for _, name := range []string{"events", "latest", "_schemas"} {
		topic, _ := c.Topic(name) // a missing one has no partitions
		for i, p := range topic.Partitions {
			ends[fmt.Sprint(name, "-", i)] = p.HighWatermark
		}
	}
	return ends
}

func startQueueAtEarliest(t *testing.T, c *broker.Cluster) {
	client := soakClient(t, c)
	defer client.Close()
	req := &kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: soakQueue,
		Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: "share.auto.offset.reset", Value: new("earliest")}},
	}}}
	resp, err := req.RequestWith(t.Context(), client)
	must(t, err)
	must(t, kerr.ErrorForCode(resp.Resources[0].ErrorCode))
}

// requireFlat compares the last quarter with the second, by which time bounded histories have filled.
func requireFlat(t *testing.T, what string, samples []int64, slack int64) {
	var medians [4]int64
	for i := range medians {
		quarter := slices.Sorted(slices.Values(samples[i*len(samples)/4 : max((i+1)*len(samples)/4, 1)]))
		medians[i] = quarter[len(quarter)/2]
	}
	t.Logf("%s, median of each quarter: %v", what, medians)
	if medians[3] > medians[1]+medians[1]/10+slack {
		t.Errorf("%s grew", what)
	}
}

func soakClient(t *testing.T, c *broker.Cluster, opts ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(opts, kgo.SeedBrokers(c.Addrs()...), kgo.MetadataMinAge(10*time.Millisecond),
		kgo.AlwaysRetryEOF(), // or a kill during a connection's first request reads as a TLS mistake
		kgo.RetryBackoffFn(func(int) time.Duration { return 5 * time.Millisecond }))...)
	must(t, err)
	return client
}

// soakLedger holds where each of a round's records was acknowledged, read by the group, and given to the share group.
type soakLedger struct {
	mu                  sync.Mutex
	acked, read, shared map[string]string
	count               atomic.Int64
}

func (l *soakLedger) note(t *testing.T, places map[string]string, r *kgo.Record) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	key, place := string(r.Key), fmt.Sprint(r.Partition, "@", r.Offset)
	if earlier, ok := places[key]; ok && earlier != place {
		t.Errorf("record %s is stored at %s and at %s", key, earlier, place)
	}
	places[key] = place
	return len(places)
}

func soakRound(t *testing.T, c *broker.Cluster, schemas *registry.Registry, round int) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	defer cancel()
	random := rand.New(rand.NewPCG(uint64(round), 0))
	for _, action := range []string{"drop-response", "drop-request"} {
		for _, api := range []string{"Produce", "Fetch", "OffsetCommit"} {
			_, err := c.AddFault(config.Fault{Action: action, API: api, Probability: 0.05, Times: 3})
			must(t, err)
		}
	}
	defer c.ClearFaults()
	ledger := &soakLedger{acked: map[string]string{}, read: map[string]string{}, shared: map[string]string{}}
	reading, allRead := context.WithCancel(ctx)
	defer allRead()
	sharing, allShared := context.WithCancel(ctx)
	defer allShared()
	var clients sync.WaitGroup
	for i := range soakProducers {
		clients.Go(func() { soakProduce(ctx, t, c, ledger, round*soakProducers+i) })
	}
	for range 2 {
		clients.Go(func() { soakConsume(reading, t, c, ledger, round, allRead) })
		clients.Go(func() { soakShare(sharing, t, c, ledger, allShared) })
	}
	for step := range int64(2) {
		eventually(t, "records flow", func() bool { return ledger.count.Load() > (2*step+1)*soakRecords/2 || t.Failed() })
		victim := 1 + random.Int32N(3)
		must(t, []func(int32) error{c.KillBroker, c.StopBroker}[random.IntN(2)](victim))
		soakSchema(t, schemas, 2*round+int(step))
		eventually(t, "records flow on", func() bool { return ledger.count.Load() > (2*step+2)*soakRecords/2 || t.Failed() })
		must(t, c.StartBroker(victim, broker.StartOptions{}))
	}
	clients.Wait()
	for key, place := range ledger.acked {
		if ledger.read[key] != place || ledger.shared[key] != place {
			t.Fatalf("round %d: record %s was acknowledged at %s, read at %q and shared at %q", round, key, place, ledger.read[key], ledger.shared[key])
		}
	}
	if len(ledger.acked) != soakProducers*soakRecords || len(ledger.read) != len(ledger.acked) || len(ledger.shared) != len(ledger.acked) || t.Failed() {
		t.Fatalf("round %d: %d records were acknowledged, %d read and %d shared", round, len(ledger.acked), len(ledger.read), len(ledger.shared))
	}
}

func soakProduce(ctx context.Context, t *testing.T, c *broker.Cluster, ledger *soakLedger, id int) {
	codecs := []kgo.CompressionCodec{kgo.NoCompression(), kgo.Lz4Compression(), kgo.SnappyCompression(), kgo.GzipCompression()}
	client := soakClient(t, c, kgo.ProducerBatchCompression(codecs[id%len(codecs)]), kgo.ProducerLinger(0))
	defer client.Close()
	const burst = 50
	for from := 0; from < soakRecords; from += burst {
		records := []*kgo.Record{{Topic: "latest", Key: fmt.Append(nil, from), Value: binary.AppendVarint(nil, int64(id))}}
		for i := range burst {
			records = append(records, &kgo.Record{Topic: "events", Key: fmt.Append(nil, id, "/", from+i), Value: make([]byte, 500)})
		}
		if err := client.ProduceSync(ctx, records...).FirstErr(); err != nil {
			t.Errorf("producer %d: %v", id, err)
			return
		}
		for _, r := range records[1:] {
			ledger.note(t, ledger.acked, r)
		}
		ledger.count.Add(burst)
	}
}

func soakConsume(ctx context.Context, t *testing.T, c *broker.Cluster, ledger *soakLedger, round int, allRead func()) {
	opts := []kgo.Opt{
		kgo.ConsumerGroup(fmt.Sprint("round", round)), kgo.ConsumeTopics("events"), kgo.FetchMaxWait(100 * time.Millisecond),
		kgo.HeartbeatInterval(100 * time.Millisecond), kgo.AutoCommitInterval(100 * time.Millisecond),
	}
	if round%2 == 0 {
		opts = append(opts, kgo.ServerSideBalancer())
	}
	client := soakClient(t, c, opts...)
	defer client.Close()
	for ctx.Err() == nil {
		for _, r := range client.PollFetches(ctx).Records() {
			if ledger.note(t, ledger.read, r) == soakProducers*soakRecords {
				allRead()
			}
		}
	}
}

func soakShare(ctx context.Context, t *testing.T, c *broker.Cluster, ledger *soakLedger, allShared func()) {
	client := soakClient(t, c, kgo.ShareGroup(soakQueue), kgo.ConsumeTopics("events"), kgo.FetchMaxWait(100*time.Millisecond))
	defer client.Close()
	for ctx.Err() == nil {
		for _, r := range client.PollFetches(ctx).Records() {
			r.Ack(kgo.AckAccept)
			if ledger.note(t, ledger.shared, r) == soakProducers*soakRecords {
				allShared()
			}
		}
	}
}

// soakSchema registers a schema that no other call has, takes a record through it, and deletes it for good.
func soakSchema(t *testing.T, schemas *registry.Registry, serial int) {
	subject, field := fmt.Sprint("subject", serial%4), fmt.Sprint("field", serial)
	call := func(method, path, body string) {
		reply := httptest.NewRecorder()
		schemas.ServeHTTP(reply, httptest.NewRequest(method, "/subjects/"+subject+path, strings.NewReader(body)))
		if reply.Code != http.StatusOK {
			t.Errorf("%s %s%s: %d %s", method, subject, path, reply.Code, reply.Body)
		}
	}
	call("POST", "/versions", fmt.Sprintf(`{"schema":%q}`, `{"type":"record","name":"Event","fields":[{"name":"`+field+`","type":"int"}]}`))
	value := fmt.Sprintf(`{%q:%d}`, field, serial)
	encoded, err := schemas.Encode(config.Encoding{ValueSchema: subject}, broker.Record{Value: []byte(value)})
	if err != nil {
		t.Error(err)
	} else if got := schemas.Decode("events", encoded[0]); got == nil || string(got.Value) != value {
		t.Errorf("%s is decoded as %+v", value, got)
	}
	call("DELETE", "", "")
	call("DELETE", "?permanent=true", "")
}
