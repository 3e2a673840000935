package broker_test

import (
	"bytes"
	"errors"
	"flag"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/brokertest"
	"github.com/kafsim/kafsim/config"
)

var addSamples = flag.Bool("add-samples", false, "write the samples in testdata/state that are missing")

const sampleSnapshot = "../testdata/state/v1.kafsim"

func snapshotOf(t testing.TB, c *broker.Cluster) []byte {
	t.Helper()
	var file bytes.Buffer
	must(t, c.SaveSnapshot(&file))
	return file.Bytes()
}

func snapshotFile(t testing.TB, c *broker.Cluster) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "saved.kafsim")
	must(t, broker.WriteSnapshotFile(path, c.SaveSnapshot))
	return path
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestALoadedSnapshotHasTheWholeHistory(t *testing.T) {
	saved := startCluster(t, historyOptions())
	writeHistory(t, saved)
	if _, err := os.Stat(sampleSnapshot); err != nil && *addSamples {
		must(t, broker.WriteSnapshotFile(sampleSnapshot, saved.SaveSnapshot))
	}
	c := startCluster(t, withACLs(config.Options{Brokers: 3, Topics: []config.TopicSpec{{Name: "gone"}}}))
	client := dialBroker(t, c, 1)
	client.store("gone", 1)
	must(t, c.LoadSnapshot(bytes.NewReader(snapshotOf(t, saved))))
	client.expectHangUp()
	if got, want := describeTopics(c), describeTopics(saved); got != want || c.Status().ClusterID != saved.Status().ClusterID {
		t.Errorf("got %s, want %s", got, want)
	}
	expectHistory(t, c)

	must(t, c.Reset())
	if topics := c.Topics(); len(topics) != 1 || topics[0].Name != "gone" {
		t.Errorf("a reset after a load gives %v, not the state at start", topics)
	}
}

// No release may stop passing this. The sample is never written again, and grows older every day.
func TestTheSampleSnapshotOpensAndResetReturnsToIt(t *testing.T) {
	c := brokertest.New(t, brokertest.Options(withACLs(config.Options{})), brokertest.Snapshot(sampleSnapshot))
	atStart := describeTopics(c)
	for range 2 {
		expectHistory(t, c)
		must(t, c.DeleteTopic("prices"))
		used := newProducerID(t, c)
		must(t, c.Reset())
		if got := describeTopics(c); got != atStart {
			t.Errorf("got %s, want %s", got, atStart)
		}
		if id := newProducerID(t, c); id <= used {
			t.Errorf("producer id %d follows %d", id, used)
		}
	}
}

func TestInspectSaysWhatTheSampleHolds(t *testing.T) {
	file, err := os.ReadFile(sampleSnapshot)
	must(t, err)
	info, err := broker.InspectSnapshot(bytes.NewReader(file))
	must(t, err)
	if info.Format != 1 || info.Bytes != int64(len(file)) || len(info.Brokers) != 3 || len(info.Topics) != 5 || info.OpenTransactions != 1 || info.ACLs != 1 ||
		info.Quotas != 1 || !slices.Equal(info.Users, []string{"alice"}) || !slices.Equal(info.Groups, []string{"billing", "shipping"}) {
		t.Errorf("got %+v", info)
	}
}

func TestAnUnfitSnapshotIsRefusedAndNothingChanges(t *testing.T) {
	saved, conn := withTopic(t, config.Options{}, nil)
	conn.store("t", 300_000)
	good := snapshotOf(t, saved)
	for name, test := range map[string]struct {
		opts config.Options
		file []byte
		want string
	}{
		"empty":      {file: nil, want: "cut short"},
		"cut":        {file: good[:len(good)-1], want: "cut short"},
		"damaged":    {file: slices.Concat(good[:100_000], []byte("y"), good[100_001:]), want: "damaged"},
		"as text":    {file: bytes.ReplaceAll(good, []byte("\r\n"), []byte("\n")), want: "as if it were text"},
		"other file": {file: []byte(`{"key":"value"}`), want: "not a kafsim snapshot"},
		"too large":  {config.Options{MemoryLimit: 200_000}, good, "larger than --memory-limit (200000 bytes)"},
		"brokers":    {config.Options{Brokers: 2}, good, "it has 3 brokers, and this cluster has 2"},
		"broker ids": {config.Options{Brokers: 3, Settings: map[string]string{"node.id": "5"}}, good, "broker 1 where this cluster has broker 5"},
		"release":    {config.Options{KafkaVersion: "3.9"}, good, `it is of Kafka "4.3"`},
	} {
		t.Run(name, func(t *testing.T) {
			test.opts.Topics = []config.TopicSpec{{Name: "mine", Replicas: 1}}
			c := startCluster(t, test.opts)
			conn, before := dialBroker(t, c, 1), describeTopics(c)
			expectError(t, c.LoadSnapshot(bytes.NewReader(test.file)), test.want)
			conn.ask(kmsg.NewPtrApiVersionsRequest()) // it is still connected
			if after := describeTopics(c); after != before {
				t.Errorf("the cluster went from %s to %s", before, after)
			}
			test.opts.Snapshot = filepath.Join(t.TempDir(), "bad.kafsim")
			must(t, os.WriteFile(test.opts.Snapshot, test.file, 0o600))
			_, err := broker.Start(test.opts)
			expectError(t, err, test.want)
		})
	}
}

func TestAFullClusterLoadsItsOwnSnapshotWithEachByteOnce(t *testing.T) {
	const limit = 4 << 20
	c, conn := withTopic(t, config.Options{MemoryLimit: limit}, nil)
	for conn.store("t", 20_000) == 0 {
	}
	file := snapshotOf(t, c)
	must(t, c.LoadSnapshot(bytes.NewReader(file)))
	size := partitionOf(t, c, "t", 0).Replicas[0].SizeBytes
	if used := c.Status().MemoryBytes; int64(len(file)) > size*101/100 || used < size || used > size*105/100 {
		t.Errorf("three replicas of %d bytes take %d in the file and %d in memory", size, len(file), used)
	}
}

func TestABrokerThatWasDownIsDownAfterALoad(t *testing.T) {
	c := startCluster(t, config.Options{Brokers: 3, Topics: []config.TopicSpec{{Name: "t"}}})
	healthy, leader := snapshotOf(t, c), partitionOf(t, c, "t", 0).Leader
	must(t, c.KillBroker(leader))
	broken, epoch := snapshotOf(t, c), partitionOf(t, c, "t", 0).LeaderEpoch

	must(t, c.LoadSnapshot(bytes.NewReader(healthy)))
	if p := partitionOf(t, c, "t", 0); dialBroker(t, c, leader).store("t", 1) != 0 || p.LeaderEpoch <= epoch {
		t.Errorf("after clients knew epoch %d, the partition is %+v", epoch, p)
	}
	must(t, c.LoadSnapshot(bytes.NewReader(broken)))
	if conn, err := net.Dial("tcp", c.Addrs()[leader-1]); err == nil {
		_ = conn.Close()
		t.Error("the killed broker's port is open")
	}
	must(t, c.StartBroker(leader, broker.StartOptions{}))
	if p := partitionOf(t, c, "t", 0); len(p.ISR) != 3 {
		t.Errorf("got %+v", p)
	}
}

func TestOptionsAddToASnapshot(t *testing.T) {
	saved := startCluster(t, config.Options{
		Brokers: 2, KafkaVersion: "3.9", Seed: 1, Topics: []config.TopicSpec{{Name: "old", Partitions: 2}},
		Settings: map[string]string{"node.id": "10", "num.partitions": "4", "default.replication.factor": "1"},
	})
	c := startCluster(t, config.Options{
		Snapshot: snapshotFile(t, saved), Seed: 1, Settings: map[string]string{"default.replication.factor": "2"},
		Topics: []config.TopicSpec{{Name: "old", Partitions: 9}, {Name: "new"}},
	})
	topics, status := c.Topics(), c.Status()
	if status.KafkaVersion != "3.9" || status.Brokers[1].ID != 11 || len(topics[1].Partitions) != 2 {
		t.Errorf("got %+v and %+v", status, topics)
	}
	if added := topics[0]; len(added.Partitions) != 4 || len(added.Partitions[0].Replicas) != 2 || added.ID == topics[1].ID {
		t.Errorf("got %+v", added)
	}
}

func TestASnapshotHoldsVerifiersAndNoSecret(t *testing.T) {
	opts := securedOptions(map[string]string{"ssl.key.password": "hunter2-static"})
	saved := startCluster(t, opts)
	admin := kadm.NewClient(securedClient(t, saved, kgo.SASL(loginsOf("admin", secretWord)[0])))
	_, err := admin.AlterUserSCRAMs(t.Context(), nil, []kadm.UpsertSCRAM{{User: "alice", Mechanism: kadm.ScramSha256, Iterations: 4096, Password: "hunter2-altered"}})
	must(t, err)
	altered, err := admin.AlterBrokerConfigs(t.Context(), []kadm.AlterConfig{{Name: "my.plugin.token", Value: new("hunter2-dynamic")}})
	must(t, errors.Join(err, altered[0].Err))
	if file := snapshotOf(t, saved); bytes.Contains(file, []byte("hunter2")) || bytes.Contains(file, []byte(secretWord)) {
		t.Errorf("the snapshot holds a secret: %q", file)
	}

	c := startCluster(t, config.Options{Snapshot: snapshotFile(t, saved), Users: []config.User{{Name: "alice", Password: "new"}}})
	const plain, sha256, sha512 = 0, 1, 2
	for _, login := range []struct {
		user, password string
		mechanism      int
		works          bool
	}{
		{"admin", secretWord, plain, false}, {"admin", secretWord, sha256, true},
		{"alice", "new", plain, true}, {"alice", "new", sha512, true}, {"alice", secretWord, sha512, false},
		{"alice", "hunter2-altered", sha256, true}, {"alice", "new", sha256, false},
	} {
		if err := tryWrite(t, securedClient(t, c, kgo.SASL(loginsOf(login.user, login.password)[login.mechanism]))); (err == nil) != login.works {
			t.Errorf("%+v: %v", login, err)
		}
	}
}

func TestACLsOutliveAClusterThatDoesNotEnforceThem(t *testing.T) {
	c := startCluster(t, config.Options{Snapshot: sampleSnapshot})
	c.Close() // a closed cluster can still be saved
	expectLastingHistory(t, startCluster(t, withACLs(config.Options{Snapshot: snapshotFile(t, c)})))
}

func TestASaveReplacesItsFileWholeOrNotAtAll(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "saved.kafsim")
	must(t, os.WriteFile(path, []byte("old"), 0o600))
	expect := func(want string) {
		t.Helper()
		if got, err := os.ReadFile(path); string(got) != want {
			t.Errorf("the file holds %q, %v", got, err)
		}
	}
	for _, failure := range []error{errors.New("cut off"), nil} {
		err := broker.WriteSnapshotFile(path, func(w io.Writer) error {
			_, _ = io.WriteString(w, "new")
			expect("old")
			return failure
		})
		if entries, _ := os.ReadDir(dir); err != failure || len(entries) != 1 {
			t.Errorf("got %v, and the files %v", err, entries)
		}
	}
	expect("new")
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
	expectError(t, broker.WriteSnapshotFile(dir, nil), "not a regular file")
	expectError(t, broker.WriteSnapshotFile(filepath.Join(dir, "no", "file"), nil), filepath.Join("no", "file")+": no such file")
}

func TestAResetAllocatesNothingForAFixturesBatchesAndUndoesEveryChange(t *testing.T) {
	const batches = 20_000
	saved := startCluster(t, config.Options{Brokers: 3, Topics: []config.TopicSpec{{Name: "t", Configs: map[string]string{"max.message.bytes": "120"}}}})
	_, err := saved.Produce("t", slices.Repeat(recordsOf("one for each batch"), batches)...)
	must(t, err)
	c := startCluster(t, config.Options{Snapshot: snapshotFile(t, saved)})
	full := c.Status().MemoryBytes
	atStart, _ := readPages(t, c, "t", broker.ConsumeOptions{})
	for range 2 {
		_, err = c.Produce("t", recordsOf("more")...)
		must(t, err)
		_, err = c.TruncateTopic("t")
		must(t, err)
		eventually(t, "deleted records stop counting", func() bool { return c.Status().MemoryBytes < full/10 })

		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		must(t, c.Reset())
		runtime.ReadMemStats(&after)
		if bytes := after.TotalAlloc - before.TotalAlloc; bytes > 16*batches { // a reference to a batch takes 24
			t.Errorf("a reset allocates %d bytes", bytes)
		}
		if got, _ := readPages(t, c, "t", broker.ConsumeOptions{}); len(got) != batches || !slices.Equal(got, atStart) || c.Status().MemoryBytes != full {
			t.Errorf("%d records take %d bytes, and took %d", len(got), c.Status().MemoryBytes, full)
		}
	}
}

// No release may stop passing this either.
func TestTheSampleWithAnOutageAndAGrownOffsetsTopicOpens(t *testing.T) {
	const sample = "../testdata/state/v1-outage.kafsim"
	if _, err := os.Stat(sample); err != nil && *addSamples {
		c := startCluster(t, config.Options{Brokers: 2, Topics: []config.TopicSpec{{Name: "t"}}, Settings: map[string]string{"offsets.topic.num.partitions": "2"}})
		_, resetErr := c.ResetGroup("g", broker.ResetOptions{To: "latest", Topic: "t"})
		_, alterErr := c.AlterTopic("__consumer_offsets", broker.AlterOptions{Partitions: 4})
		_, outageErr := c.StartOutage(broker.Outage{Action: "stop", Broker: new(int32(2)), For: config.Duration(time.Hour)})
		must(t, errors.Join(resetErr, alterErr, outageErr, broker.WriteSnapshotFile(sample, c.SaveSnapshot)))
	}
	c := startCluster(t, config.Options{Snapshot: sample, Settings: map[string]string{"offsets.topic.num.partitions": "50"}})
	before := c.Status().Brokers[1].State
	must(t, c.AdvanceClock(time.Hour))
	g, err := c.Group("g")
	if after := c.Status().Brokers[1].State; before != "stopped" || after != "running" || err != nil || len(g.Partitions) != 1 {
		t.Errorf("the broker goes from %s to %s, and the group is %+v, %v", before, after, g, err)
	}
}
