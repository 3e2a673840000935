//go:build unix

package main

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kafsim/kafsim/broker"
)

var kills = flag.Int("kills", 4, "how many times to kill a cluster that has a data directory")

const (
	mayLose    = 2 * time.Second
	partitions = 3
)

// An ack is a record that the cluster has acknowledged, or an offset whose commit it has.
type ack struct {
	at     time.Time
	offset int64
	value  uint64
}

// victim is a data directory whose clusters are killed, and all that they have promised.
type victim struct {
	t    *testing.T
	dir  string
	died time.Time

	mu         sync.Mutex
	records    [partitions][]ack
	commits    [partitions][]ack
	producerID int64
	mostLost   time.Duration
	acked      int
}

func TestKillsAtRandomMomentsLoseAtMostTwoSeconds(t *testing.T) {
	lanes := min(1+*kills/100, 4)
	for lane := range lanes {
		t.Run(fmt.Sprint(lane), func(t *testing.T) {
			t.Parallel()
			v := &victim{t: t, dir: t.TempDir(), producerID: -1}
			for round := 0; round < *kills/lanes && !t.Failed(); round++ {
				switch round % 10 {
				case 0:
					v.live(mayLose + 200*time.Millisecond + rand.N(time.Second))
				case 2:
					v.killWhileStarting()
				default:
					v.live(rand.N(time.Second))
				}
			}
			v.live(0)
			t.Logf("%d records were acknowledged, and the oldest that was lost had been for %s", v.acked, v.mostLost)
		})
	}
}

func (v *victim) command() *exec.Cmd {
	// The limit makes the cluster delete records, and so clean its files, all the time.
	return process(v.t, "--data-dir", v.dir, "--brokers=3", "--port=0", "--http-port=0", "--log-level=error",
		"--topic", fmt.Sprint("t:", partitions), "--memory-limit=24MiB", "--on-full=evict", "--set=offsets.topic.num.partitions=1")
}

func (v *victim) killWhileStarting() {
	cmd := v.command()
	must(v.t, cmd.Start())
	time.Sleep(rand.N(150 * time.Millisecond)) // the moment of the kill
	must(v.t, cmd.Process.Kill())
	expectStatus(v.t, cmd, -1)
}

// live starts a cluster, checks it, puts it under load and kills it.
func (v *victim) live(d time.Duration) {
	cmd := v.command()
	next := launch(v.t, cmd)
	brokers, url := strings.Split(strings.Fields(next())[1], ","), strings.Fields(next())[1]
	client, err := kgo.NewClient(kgo.SeedBrokers(brokers...), kgo.DefaultProduceTopic("t"), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerLinger(0), kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.FetchMaxWait(50*time.Millisecond), kgo.MetadataMinAge(10*time.Millisecond))
	must(v.t, err)
	v.check(client, url)

	ctx, stop := context.WithCancel(v.t.Context())
	var load sync.WaitGroup
	for partition := range int32(partitions) {
		load.Go(func() { v.write(ctx, client, partition) })
	}
	time.Sleep(d) // the moment of the kill
	v.died = time.Now()
	must(v.t, cmd.Process.Kill())
	expectStatus(v.t, cmd, -1)
	stop()
	client.Close()
	load.Wait()
	if files, _ := filepath.Glob(filepath.Join(v.dir, "*.data")); rand.N(3) == 0 { // as if a write had been torn
		last, err := os.OpenFile(files[len(files)-1], os.O_WRONLY|os.O_APPEND, 0)
		must(v.t, err)
		_, err = last.Write(binary.BigEndian.AppendUint64(make([]byte, rand.N(5000)), rand.Uint64()))
		must(v.t, err)
		must(v.t, last.Close())
	}
}

// write produces records, and commits the offset after each.
func (v *victim) write(ctx context.Context, client *kgo.Client, partition int32) {
	for pace := time.Tick(5 * time.Millisecond); ; <-pace {
		value := rand.Uint64()
		r := &kgo.Record{Partition: partition, Value: binary.BigEndian.AppendUint64(make([]byte, rand.N(40_000)), value)}
		if client.ProduceSync(ctx, r).FirstErr() != nil {
			return
		}
		v.mu.Lock()
		v.records[partition], v.acked = append(v.records[partition], ack{time.Now(), r.Offset, value}), v.acked+1
		v.mu.Unlock()
		var offsets kadm.Offsets
		offsets.AddOffset("t", partition, r.Offset+1, -1)
		if kadm.NewClient(client).CommitAllOffsets(ctx, "g", offsets) != nil {
			return
		}
		v.commits[partition] = append(v.commits[partition], ack{at: time.Now(), offset: r.Offset})
	}
}

func (v *victim) check(client *kgo.Client, url string) {
	t, admin := v.t, kadm.NewClient(client)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var topic broker.Topic
	must(t, json.Unmarshal([]byte(kafsim(t, "", "topic", "describe", "t", "--json", "--url", url).stdout), &topic))
	committed, _ := admin.FetchOffsets(ctx, "g") // the group may not exist yet
	for i, p := range topic.Partitions {
		commit, _ := committed.Lookup("t", p.Partition)
		if commit.At > p.LogEndOffset {
			t.Errorf("offset %d is committed, and partition %d ends at %d", commit.At, i, p.LogEndOffset)
		}
		v.records[i] = v.survivors("record", v.records[i], p.LogStartOffset, p.LogEndOffset)
		v.commits[i] = v.survivors("commit", v.commits[i], commit.At-1, commit.At)
	}
	v.checkValues(ctx, client)
	id, _, err := client.ProducerID(ctx)
	if err != nil || id <= v.producerID {
		t.Errorf("producer id %d follows %d: %v", id, v.producerID, err)
	}
	v.producerID = id
	var status broker.Status
	must(t, json.Unmarshal([]byte(kafsim(t, "", "status", "--json", "--url", url).stdout), &status))
	if d := status.DataDir; d.Error != "" || d.Bytes > 2*status.MemoryBytes+64<<20 {
		t.Errorf("with %d bytes stored the directory is %+v", status.MemoryBytes, d)
	}
}

// survivors returns the acks from start up to end. Those after must be recent. One that
// has survived a kill is as good as old, so losing it at a later one fails too.
func (v *victim) survivors(what string, acks []ack, start, end int64) (kept []ack) {
	for _, a := range acks {
		if age := v.died.Sub(a.at); a.offset >= end && age > mayLose {
			v.t.Errorf("the %s at offset %d is lost, %s after it was acknowledged", what, a.offset, age)
			break
		} else if a.offset >= end {
			v.mostLost = max(v.mostLost, age)
		} else if a.offset >= start {
			kept = append(kept, ack{offset: a.offset, value: a.value})
		}
	}
	return kept
}

func (v *victim) checkValues(ctx context.Context, client *kgo.Client) {
	want, from := map[[2]int64]uint64{}, map[int32]kgo.Offset{}
	for i, acks := range v.records {
		for _, a := range acks {
			want[[2]int64{int64(i), a.offset}] = a.value
			from[int32(i)] = kgo.NewOffset().At(acks[0].offset)
		}
	}
	client.AddConsumePartitions(map[string]map[int32]kgo.Offset{"t": from})
	defer client.PauseFetchTopics("t")
	for len(want) > 0 {
		fetches := client.PollFetches(ctx)
		must(v.t, fetches.Err())
		for r := range fetches.RecordsAll() {
			at := [2]int64{int64(r.Partition), r.Offset}
			if value, acked := want[at]; acked && binary.BigEndian.Uint64(r.Value[len(r.Value)-8:]) != value {
				v.t.Errorf("partition %d has another record at offset %d", r.Partition, r.Offset)
			}
			delete(want, at)
		}
	}
}

func TestAFullDiskIsReportedAndTheLastGoodStateStays(t *testing.T) {
	args := []string{"--data-dir", t.TempDir(), "--port=0", "--http-port=0"}
	start := func(fileBlocks string) (*exec.Cmd, *strings.Builder) {
		cmd, stderr := process(t, args...), &strings.Builder{}
		cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", "ulimit -f " + fileBlocks + `; exec "$@"`, "sh"}, cmd.Args...)
		cmd.Stderr = stderr
		next := launch(t, cmd)
		next()
		t.Setenv("KAFSIM_URL", strings.Fields(next())[1])
		return cmd, stderr
	}
	stop := func(cmd *exec.Cmd, status int) {
		must(t, cmd.Process.Signal(syscall.SIGTERM))
		expectStatus(t, cmd, status)
	}
	cmd, _ := start("unlimited")
	kafsim(t, "good", "produce", "t").prints(t, "1 record")
	kafsim(t, "", "status").prints(t, "saved in "+args[1])
	kafsim(t, "", args...).refuses(t, "another kafsim is using it")
	stop(cmd, 0)

	cmd, stderr := start("100")
	kafsim(t, strings.Repeat("x", 200_000), "produce", "t").prints(t, "1 record")
	events, nextEvent := spawn(t, "events", "--follow", "--kind=save-failed")
	if event := nextEvent(); !strings.Contains(event, "file too large") {
		t.Errorf("got %q", event)
	}
	kafsim(t, "", "status").prints(t, "the state cannot be saved in")
	kafsim(t, "", "consume", "t").prints(t, "xxx")
	stop(cmd, 1)
	_ = events.Wait()
	if log := stderr.String(); !strings.Contains(log, "the state cannot be saved") || !strings.Contains(log, "the latest changes are lost") {
		t.Errorf("the log is %s", log)
	}

	cmd, _ = start("unlimited")
	if got := kafsim(t, "", "consume", "t").stdout; got != "good\n" {
		t.Errorf("got %.100q", got)
	}
	stop(cmd, 0)
}

func TestARunFailsIfItsLastSaveDoes(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	if r := kafsim(t, "", "run", "--data-dir", dir, "--", "rm", "-r", dir); r.status != 1 || !strings.Contains(r.stderr, "the latest changes are lost") {
		t.Errorf("got %+v", r)
	}
}
