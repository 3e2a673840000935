package broker_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

func recordsOf(values ...string) (records []broker.Record) {
	for _, value := range values {
		records = append(records, broker.Record{Value: []byte(value)})
	}
	return records
}

// readPages returns the values up to the last page, and that page.
func readPages(t *testing.T, c *broker.Cluster, topic string, opts broker.ConsumeOptions) (values []string, last broker.Page) {
	t.Helper()
	for {
		page, err := c.Consume(t.Context(), topic, opts)
		must(t, err)
		for _, r := range page.Records {
			values = append(values, string(r.Value))
		}
		opts.Cursor = page.Cursor
		if !page.More {
			return values, page
		}
	}
}

func expectPages(t *testing.T, c *broker.Cluster, topic string, opts broker.ConsumeOptions, want ...string) broker.Page {
	t.Helper()
	got, last := readPages(t, c, topic, opts)
	if !slices.Equal(got, want) {
		t.Errorf("with %+v got %q, want %q", opts, got, want)
	}
	return last
}

func TestProducedKeysGoWhereAClientsWould(t *testing.T) {
	c := startCluster(t, config.Options{Topics: []config.TopicSpec{{Name: "t", Partitions: 7}}})
	var records []broker.Record
	for i := range 2000 {
		records = append(records, broker.Record{
			Key: bytes.Repeat([]byte{byte(i), byte(i >> 3), 0xfe}, 4)[:i%12], Value: fmt.Appendf(nil, "%0100d", i),
			Headers: []broker.Header{{Key: "h", Value: []byte("v")}}, Timestamp: time.Now().Truncate(time.Millisecond),
		})
	}
	positions, err := c.Produce("t", records...)
	must(t, err)
	client, err := kgo.NewClient(kgo.SeedBrokers(c.Addrs()...), kgo.ConsumeTopics("t"))
	must(t, err)
	defer client.Close()
	javaHash := kgo.StickyKeyPartitioner(nil).ForTopic("t")
	for seen := 0; seen < len(records); {
		for _, got := range client.PollFetches(t.Context()).Records() {
			seen++
			i := slices.Index(positions, broker.Position{Partition: got.Partition, Offset: got.Offset})
			if want := records[i]; !bytes.Equal(got.Key, want.Key) || !bytes.Equal(got.Value, want.Value) || !got.Timestamp.Equal(want.Timestamp) || len(got.Headers) != 1 {
				t.Fatalf("record %d is %+v", i, got)
			}
			if want := javaHash.Partition(got, 7); int(got.Partition) != want {
				t.Fatalf("key %x is in partition %d, not %d", got.Key, got.Partition, want)
			}
		}
	}
}

func TestProduceStoresAllOrNothing(t *testing.T) {
	c := startCluster(t, config.Options{Brokers: 2, MemoryLimit: 8 << 20, Topics: []config.TopicSpec{
		{Name: "t", Partitions: 2, Replicas: 1, Configs: map[string]string{"cleanup.policy": "compact"}},
	}})
	dead := 2 - partitionOf(t, c, "t", 0).Leader + 1
	must(t, c.KillBroker(dead))
	key, large := []byte("k"), make([]byte, 1<<19)
	good := broker.Record{Key: key, Partition: new(int32(0))}
	for cause, bad := range map[string][]broker.Record{
		"record 2: the topic has partitions 0 to 1": {{Key: key, Partition: new(int32(2))}},
		"record 2: it takes":                        {{Key: key, Value: make([]byte, 2<<20)}},
		"record 2: ":                                {{Partition: good.Partition}},
		"t-1 has no running leader":                 {{Key: key, Partition: new(int32(1))}},
		"--memory-limit":                            slices.Repeat([]broker.Record{{Key: key, Value: large, Partition: good.Partition}}, 20),
	} {
		if _, err := c.Produce("t", append([]broker.Record{good}, bad...)...); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
	if last := expectPages(t, c, "t", broker.ConsumeOptions{}); !slices.Equal(last.Leaderless, []int32{1}) {
		t.Errorf("leaderless: %v", last.Leaderless)
	}
}

func TestProduceCreatesATopicOnlyAsAClientWould(t *testing.T) {
	c := startCluster(t, config.Options{})
	_, err := c.Produce("new", recordsOf("a")...)
	must(t, err)
	expectPages(t, c, "new", broker.ConsumeOptions{}, "a")
	if _, err := c.Produce("__consumer_offsets", recordsOf("a")...); err == nil {
		t.Error("an internal topic took a record")
	}
	c = startCluster(t, config.Options{Settings: map[string]string{"auto.create.topics.enable": "false"}})
	if _, err := c.Produce("new", recordsOf("a")...); !errors.Is(err, broker.ErrNotFound) {
		t.Errorf("got %v", err)
	}
}

func TestPagesEndWhereTheTopicDidAndThenFollowIt(t *testing.T) {
	c := startCluster(t, config.Options{Topics: []config.TopicSpec{{Name: "t", Partitions: 2}}})
	add := func(values ...string) {
		_, err := c.Produce("t", recordsOf(values...)...)
		must(t, err)
	}
	add("a", "b", "c")
	add("d", "e") // to the shorter partition
	expectPages(t, c, "t", broker.ConsumeOptions{Offset: -1}, "c", "e")
	expectPages(t, c, "t", broker.ConsumeOptions{Offset: 1, Partition: new(int32(0))}, "b", "c")

	first, err := c.Consume(t.Context(), "t", broker.ConsumeOptions{Limit: 2})
	must(t, err)
	add("f")
	last := expectPages(t, c, "t", broker.ConsumeOptions{Limit: 2, Cursor: first.Cursor}, "c", "d", "e")
	last = expectPages(t, c, "t", broker.ConsumeOptions{Cursor: last.Cursor}, "f")

	go func() { _, _ = c.Produce("t", recordsOf("g")...) }()
	last = expectPages(t, c, "t", broker.ConsumeOptions{Cursor: last.Cursor, Wait: time.Minute}, "g")
	must(t, c.Reset())
	add("anew")
	expectPages(t, c, "t", broker.ConsumeOptions{Cursor: last.Cursor}, "anew")
}

func TestConsumeLeavesOutMarkersAndOnRequestWhatIsNotCommitted(t *testing.T) {
	c := startCluster(t, config.Options{Topics: []config.TopicSpec{{Name: "t"}}})
	client, err := kgo.NewClient(kgo.SeedBrokers(c.Addrs()...), kgo.TransactionalID("x"), kgo.DefaultProduceTopic("t"))
	must(t, err)
	defer client.Close()
	all := []string{"kept-1", "aborted-1", "kept-2", "aborted-2", "open"}
	for _, value := range all {
		must(t, client.BeginTransaction())
		must(t, client.ProduceSync(t.Context(), kgo.StringRecord(value)).FirstErr())
		if value != "open" {
			must(t, client.EndTransaction(t.Context(), kgo.TransactionEndTry(strings.HasPrefix(value, "kept"))))
		}
	}
	for _, limit := range []int{1, 100} {
		expectPages(t, c, "t", broker.ConsumeOptions{Limit: limit}, all...)
		expectPages(t, c, "t", broker.ConsumeOptions{Limit: limit, ReadCommitted: true}, "kept-1", "kept-2")
	}
}

func TestResetBringsBackTheSeedsAndNothingElse(t *testing.T) {
	seed := filepath.Join(t.TempDir(), "seed.jsonl")
	must(t, os.WriteFile(seed, []byte(`{"value":"one"}`+"\n"+`{"value":"two"}`), 0o600))
	c := startCluster(t, config.Options{Brokers: 3, Topics: []config.TopicSpec{{Name: "t", SeedFile: seed}}})
	before, topics := c.Status(), c.Topics()
	must(t, os.Remove(seed))
	for _, topic := range []string{"t", "other"} {
		_, err := c.Produce(topic, recordsOf("later")...)
		must(t, err)
	}
	_, err := c.AddFault(config.Fault{Action: "hang"})
	must(t, errors.Join(err, c.KillBroker(2), c.PauseReplication(3), c.AdvanceClock(time.Hour), c.Reset()))

	expectPages(t, c, "t", broker.ConsumeOptions{}, "one", "two")
	if diff := cmp.Diff(before, c.Status()); diff != "" || len(c.Faults()) > 0 {
		t.Errorf("faults %v\n%s", c.Faults(), diff)
	}
	if diff := cmp.Diff(topics[0].Partitions, c.Topics()[0].Partitions); diff != "" {
		t.Error(diff)
	}
}

func TestASeedThatTheTopicRefusesIsNamedByItsLine(t *testing.T) {
	spec := config.TopicSpec{Name: "t", SeedFile: filepath.Join(t.TempDir(), "seed.jsonl")}
	must(t, os.WriteFile(spec.SeedFile, []byte(`{"value":"one"}`+"\n\n"+`{"value":"two","partition":4}`), 0o600))
	_, startErr := broker.Start(config.Options{Topics: []config.TopicSpec{spec}})
	c := startCluster(t, config.Options{})
	_, createErr := c.CreateTopic(spec)
	for _, err := range []error{startErr, createErr} {
		if err == nil || !strings.Contains(err.Error(), spec.SeedFile+":3: the topic has partitions") {
			t.Errorf("got %v", err)
		}
	}
	if topics := c.Topics(); len(topics) > 0 {
		t.Errorf("left behind: %v", topics)
	}
}
