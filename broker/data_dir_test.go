package broker_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

const sampleDataDir = "../testdata/state/v1-data-dir"

func copyOf(t *testing.T, dir string) string {
	copied := t.TempDir()
	must(t, os.CopyFS(copied, os.DirFS(dir)))
	return copied
}

// saved runs a change, and waits until the data directory has been written to.
func saved(t *testing.T, c *broker.Cluster, change func()) {
	t.Helper()
	before := c.Status().DataDir.WrittenBytes
	change()
	eventually(t, "the change is saved", func() bool { return c.Status().DataDir.WrittenBytes > before })
}

func TestACleanStopLosesNothing(t *testing.T) {
	opts := historyOptions()
	opts.DataDir = filepath.Join(t.TempDir(), "new", "dir")
	c := startCluster(t, opts)
	// These give the sample chunks and removals.
	saved(t, c, func() {
		for _, name := range []string{"long", "deleted"} {
			_, err := c.CreateTopic(config.TopicSpec{Name: name, Configs: map[string]string{"leader.replication.throttled.replicas": strings.Repeat("7:7,", 1000) + "7:7"}})
			must(t, err)
		}
	})
	must(t, c.DeleteTopic("deleted"))
	writeHistory(t, c)
	c.Close()
	if _, err := os.Stat(sampleDataDir); err != nil && *addSamples {
		must(t, os.CopyFS(sampleDataDir, os.DirFS(opts.DataDir)))
	}
	again := startCluster(t, opts)
	if got, want := describeTopics(again), describeTopics(c); got != want || again.Status().ClusterID != c.Status().ClusterID {
		t.Errorf("got %s, want %s", got, want)
	}
	expectHistory(t, again)
}

// No release may stop passing this. The sample is never written again, and real time has passed for it.
func TestTheSampleDataDirectoryOpens(t *testing.T) {
	opts := withACLs(config.Options{DataDir: copyOf(t, sampleDataDir)})
	for range 2 {
		c := startCluster(t, opts)
		expectLastingHistory(t, c)
		if long, err := c.Topic("long"); err != nil || len(long.Configs["leader.replication.throttled.replicas"]) != 4003 || len(c.Topics()) != 6 {
			t.Errorf("got %s, %v", describeTopics(c), err)
		}
		c.Close()
	}
}

func TestAfterACrashNothingIsHandedOutTwice(t *testing.T) {
	opts := config.Options{DataDir: t.TempDir(), Topics: []config.TopicSpec{{Name: "t"}}}
	c := startCluster(t, opts)
	opts.DataDir = copyOf(t, opts.DataDir) // as a kill now would leave it
	lost := newProducerID(t, c)
	again := startCluster(t, opts)
	if id, p := newProducerID(t, again), partitionOf(t, again, "t", 0); id <= lost || p.LeaderEpoch != 1 {
		t.Errorf("producer id %d follows %d, and the partition is %+v", id, lost, p)
	}
	lostTopic, lostErr := c.CreateTopic(config.TopicSpec{Name: "lost"})
	topic, err := again.CreateTopic(config.TopicSpec{Name: "new"})
	if lostErr != nil || err != nil || topic.ID == lostTopic.ID {
		t.Errorf("got %+v, %v after %+v, %v", topic, err, lostTopic, lostErr)
	}
}

func TestGroupsKeepTheirOffsetsWhateverTheNextStartsPartitionCount(t *testing.T) {
	dir, groups := t.TempDir(), []string{"a", "b", "c", "d", "e", "f"}
	for start, count := range []string{"5", "1", "50", "3"} {
		c := startCluster(t, config.Options{DataDir: dir, Topics: []config.TopicSpec{{Name: "t"}}, Settings: map[string]string{"offsets.topic.num.partitions": count}})
		_, err := c.Produce("t", recordsOf("one")...)
		must(t, err)
		for _, id := range groups {
			if moves, err := c.ResetGroup(id, broker.ResetOptions{To: "latest", Topic: "t"}); err != nil || start > 0 && moves[0].From != int64(start) {
				t.Fatalf("with %s partitions, group %s gives %+v, %v", count, id, moves, err)
			}
		}
		if start == 1 {
			_, err := c.AlterTopic("__consumer_offsets", broker.AlterOptions{Partitions: 7})
			must(t, err)
		}
		c.Close()
	}
}

func TestDamageToTheLastSaveOfACleanStopIsRefused(t *testing.T) {
	opts := config.Options{DataDir: t.TempDir()}
	c := startCluster(t, opts)
	_, err := c.Produce("t", recordsOf("the last record")...)
	must(t, err)
	c.Close()
	path := filepath.Join(opts.DataDir, "kafsim-00000001.data")
	content, err := os.ReadFile(path)
	must(t, err)
	content[bytes.LastIndex(content, []byte("the last record"))] ^= 1
	must(t, os.WriteFile(path, content, 0o600))
	_, err = broker.Start(opts)
	expectError(t, err, "it is damaged")
}

func TestAClusterWhoseDirectoryWasDeletedLeavesTheNextOnesAlone(t *testing.T) {
	opts := config.Options{DataDir: t.TempDir()}
	orphan := startCluster(t, opts)
	must(t, os.RemoveAll(opts.DataDir))
	c := startCluster(t, opts)
	_, err := c.Produce("t", recordsOf("kept")...)
	must(t, err)
	c.Close()
	_, err = orphan.Produce("t", recordsOf("the orphan's")...)
	must(t, err)
	orphan.Close()
	if got := orphan.Status().DataDir.Error; !strings.Contains(got, "deleted or changed by another program") {
		t.Errorf("the last save gives %q", got)
	}
	expectPages(t, startCluster(t, opts), "t", broker.ConsumeOptions{}, "kept")
}

func TestSavesOutliveTheLockFileAndTheWorkingDirectory(t *testing.T) {
	root := t.TempDir()
	t.Chdir(root)
	c := startCluster(t, config.Options{DataDir: "data"})
	t.Chdir(t.TempDir())
	opts := config.Options{DataDir: filepath.Join(root, "data")}
	must(t, os.Remove(filepath.Join(opts.DataDir, "kafsim.lock")))
	saved(t, c, func() {
		_, err := c.Produce("t", recordsOf("kept")...)
		must(t, err)
	})
	_, err := broker.Start(opts)
	expectError(t, err, "another kafsim is using it")
	c.Close()
	expectPages(t, startCluster(t, opts), "t", broker.ConsumeOptions{}, "kept")
}

func TestAnyTailMayBeMissingAndOtherDamageIsRefused(t *testing.T) {
	dir := t.TempDir()
	c := startCluster(t, config.Options{DataDir: dir, Topics: []config.TopicSpec{{Name: "t"}}})
	values := []string{"a", "b", "c"}
	for _, value := range values {
		saved(t, c, func() {
			_, err := c.Produce("t", recordsOf(value)...)
			must(t, err)
		})
	}
	c.Close()
	const name = "kafsim-00000001.data"
	whole, err := os.ReadFile(filepath.Join(dir, name))
	must(t, err)
	with := func(content []byte) config.Options {
		opts := config.Options{DataDir: t.TempDir(), Topics: []config.TopicSpec{{Name: "t"}}}
		must(t, os.WriteFile(filepath.Join(opts.DataDir, name), content, 0o600))
		return opts
	}
	var counts []int
	for size := 0; size < len(whole); size += 97 {
		opts := with(whole[:size])
		c := startCluster(t, opts)
		got, _ := readPages(t, c, "t", broker.ConsumeOptions{})
		if !slices.Equal(got, values[:len(got)]) {
			t.Fatalf("cut at %d, it has %q", size, got)
		}
		counts = append(counts, len(got))
		c.Close()
		expectPages(t, startCluster(t, opts), "t", broker.ConsumeOptions{}, got...) // what was written after the cut opens too
	}
	if got := slices.Compact(counts); !slices.Equal(got[:3], []int{0, 1, 2}) {
		t.Errorf("longer files have %v records", got)
	}

	whole[200] ^= 1
	opts := with(whole)
	_, err = broker.Start(opts)
	expectError(t, err, name+", at byte 24: it is damaged")
	if after, _ := os.ReadFile(filepath.Join(opts.DataDir, name)); !bytes.Equal(after, whole) {
		t.Error("the damaged file was changed")
	}
}

func TestOptionsAndADataDirectory(t *testing.T) {
	seed := filepath.Join(t.TempDir(), "seed.txt")
	must(t, os.WriteFile(seed, []byte("seeded\n"), 0o600))
	dir, topics := t.TempDir(), []config.TopicSpec{{Name: "t", SeedFile: seed}}
	c := startCluster(t, config.Options{DataDir: dir, Brokers: 2, Topics: topics, Settings: map[string]string{"num.partitions": "3"}})
	_, err := broker.Start(config.Options{DataDir: dir})
	expectError(t, err, "another kafsim is using it")
	_, err = c.Produce("t", broker.Record{Partition: new(int32(2)), Value: []byte("produced")})
	must(t, err)
	c.Close()
	_, err = broker.Start(config.Options{DataDir: dir, Brokers: 3})
	expectError(t, err, "it has 2 brokers, and this cluster has 3")

	c = startCluster(t, config.Options{DataDir: dir, Topics: append(topics, config.TopicSpec{Name: "added"}), MemoryLimit: 100})
	expectPages(t, c, "t", broker.ConsumeOptions{}, "seeded", "produced")
	if added, err := c.Topic("added"); err != nil || len(added.Partitions) != 1 {
		t.Errorf("a setting of the last start is still in force: %+v, %v", added, err)
	}
	c.Close()

	c = startCluster(t, config.Options{DataDir: dir, Topics: topics})
	must(t, c.Reset())
	expectPages(t, startCluster(t, config.Options{DataDir: copyOf(t, dir)}), "t", broker.ConsumeOptions{}, "seeded")
}

func TestADataDirectoryStartsFromASnapshotOnce(t *testing.T) {
	opts := withACLs(config.Options{DataDir: t.TempDir(), Snapshot: sampleSnapshot})
	c := startCluster(t, opts)
	must(t, c.DeleteTopic("prices"))
	c.Close()
	c = startCluster(t, opts)
	if _, err := c.Topic("prices"); err == nil {
		t.Error("the snapshot won over the directory")
	}
	must(t, c.Reset())
	c.Close()
	opts.Snapshot = ""
	expectHistory(t, startCluster(t, opts))
}

// BenchmarkDataDir compares the time to produce with that without a directory, and gives the time of a restart.
func BenchmarkDataDir(b *testing.B) {
	for b.Loop() {
		var c *broker.Cluster
		opts := config.Options{DataDir: b.TempDir(), MemoryLimit: 8 << 30}
		plain := during(func() {}, func() { c, _ = filled(b, config.Options{}, 12, 16<<10) })
		must(b, c.Reset())
		liveBytes()
		kept := during(func() {}, func() { c, _ = filled(b, opts, 12, 16<<10) })
		c.Close()
		status := c.Status()
		restart := during(func() {}, func() { startCluster(b, opts) })
		b.ReportMetric(kept.Seconds()/plain.Seconds(), "produce/plain")
		b.ReportMetric(float64(status.DataDir.WrittenBytes)/float64(status.MemoryBytes), "written/stored")
		b.ReportMetric(float64(restart/time.Millisecond), "restart-ms")
	}
}
