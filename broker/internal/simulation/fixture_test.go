package simulation

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/internal/snapshot"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/log"
)

const day = 24 * time.Hour

// emptyWorld has a cluster, and no topic, client or checker.
func emptyWorld(seed int64, opts config.Options) *world {
	w := &world{
		rand: rand.New(rand.NewPCG(uint64(seed), 2)), now: time.Unix(1_800_000_000, 0),
		opts: opts, brokers: opts.Brokers, seen: map[string]int{},
	}
	w.runner = w.startProcess(opts)
	return w
}

func (w *world) save() []byte {
	var file bytes.Buffer
	capture := w.runner.NewCapture(nil)
	defer capture.Close()
	must(snapshot.Write(&file, capture.Run()))
	return file.Bytes()
}

func (w *world) load(file []byte, how core.Resume) {
	image, err := snapshot.Read(bytes.NewReader(file), math.MaxInt64)
	must(err)
	restored, err := w.runner.Restore(image)
	must(err)
	w.runner.Step(func(c *core.Core) { c.Replace(restored, how, restoredEvent) })
}

// Records and offsets both last seven days.
func TestAFixtureKeepsItsAgeAndARestartDoesNot(t *testing.T) {
	w := emptyWorld(1, config.Options{Brokers: 1})
	defer w.close()
	write := func(topic string) {
		w.runner.Step(func(c *core.Core) {
			created, _ := c.CreateTopic(config.TopicSpec{Name: topic}, "requested")
			_, _ = created.Partitions[0].Append(log.Build([]log.Record{{}}, log.NoProducer(), c.Now()), c.Now())
		})
		w.request(1, &kmsg.OffsetCommitRequest{Version: 8, Group: topic, Generation: -1, Topics: []kmsg.OffsetCommitRequestTopic{
			{Topic: topic, Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Offset: 1}}},
		}})
	}
	expect := func(after time.Duration, topic string, kept bool) {
		t.Helper()
		w.now = w.now.Add(after)
		w.runner.Step(func(c *core.Core) {
			_, _, err := c.FindGroup(topic)
			if start := c.Cluster().Topic(topic).Partitions[0].LeaderLog().StartOffset(); (start == 0) != kept || (err == nil) != kept {
				t.Errorf("%s starts at %d, and its group gives %v", topic, start, err)
			}
		})
	}
	written := w.now
	write("old")
	expect(4*day, "old", true)
	file := w.save()

	w.now = w.now.Add(365 * day)
	w.load(file, core.AsFixture)
	loaded := w.now
	write("new")
	w.runner.Step(func(c *core.Core) {
		for topic, want := range map[string]time.Time{"old": written, "new": loaded} {
			if got, _ := c.Cluster().Topic(topic).Partitions[0].LeaderLog().OffsetAt(0); got.Timestamp != want.UnixMilli() || c.ClockAhead() != 0 {
				t.Errorf("%s has timestamp %d, not %d, with the clock %s ahead", topic, got.Timestamp, want.UnixMilli(), c.ClockAhead())
			}
		}
	})
	w.load(w.save(), core.AfterStop) // a clock that was set back is saved too
	expect(3*day-time.Hour, "old", true)
	expect(2*time.Hour, "old", false)
	expect(4*day-2*time.Hour, "new", true)
	expect(2*time.Hour, "new", false)

	w.load(file, core.AfterStop)
	expect(time.Hour, "old", false)
}

// reseal gives each frame of a changed file the checksums that fit it, so that the change gets past them.
func reseal(file []byte) []byte {
	sealed := snapshot.SnapshotMagic.Preamble()
	commit := snapshot.Commit{Wall: time.Unix(1_800_000_000, 0).UnixNano()}
	add := func(key snapshot.Key, value []byte) {
		h := snapshot.NewHeader(key, value)
		sealed = append(append(sealed, h.Bytes()...), value...)
		commit.Digest += h.Digest()
	}
	for rest := file[min(snapshot.PreambleSize, len(file)):]; len(rest) >= snapshot.HeaderSize; {
		header := bytes.Clone(rest[:snapshot.HeaderSize-4])
		header = binary.BigEndian.AppendUint32(header, crc32.Checksum(header, castagnoli))
		h, err := snapshot.ReadHeader(bytes.NewReader(header))
		rest = rest[snapshot.HeaderSize:]
		if err != nil || h.Kind == snapshot.KindCommit || int(h.Length) > len(rest) {
			break
		}
		add(h.Key, rest[:h.Length])
		rest = rest[h.Length:]
	}
	add(snapshot.Key{Kind: snapshot.KindCommit}, commit.Encode())
	return sealed
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// forgesCompressedRecords reports what a load does not look for, since it would have to decompress everything.
func forgesCompressedRecords(image *snapshot.Image) bool {
	for _, topic := range image.Cluster.Replication.Topics {
		for index := range topic.Partitions {
			_, replicas, err := image.Partition(topic.ID, index)
			if err != nil {
				return false // a load refuses it
			}
			for _, batches := range replicas {
				for _, b := range batches {
					if data := b.Bytes(); data[22]&7 != 0 && binary.BigEndian.Uint32(data[17:]) != crc32.Checksum(data[21:], castagnoli) {
						return true
					}
				}
			}
		}
	}
	return false
}

func snapshotSeeds() [][]byte {
	sample, err := os.ReadFile("../../../testdata/state/v1.kafsim")
	must(err)
	w := emptyWorld(1, config.Options{Brokers: 3})
	defer w.close()
	for range 60 {
		w.now = w.now.Add(time.Second)
		w.runner.Step(w.changeStorage)
	}
	return [][]byte{sample, w.save()}
}

func FuzzSnapshot(f *testing.F) {
	for _, seed := range snapshotSeeds() {
		f.Add(seed)
	}
	f.Fuzz(func(_ *testing.T, file []byte) { runChangedSnapshot(file) })
}

func TestAChangedSnapshotIsRefusedOrRuns(t *testing.T) {
	files, ran, count := snapshotSeeds(), int64(0), *seeds/5
	for seed := *first; seed < *first+count; seed++ {
		random := rand.New(rand.NewPCG(uint64(seed), 3))
		file := bytes.Clone(files[random.IntN(len(files))])
		for range 1 + random.IntN(3) {
			file[random.IntN(len(file))] ^= 1 << random.IntN(8)
		}
		func() {
			defer func() {
				if p := recover(); p != nil {
					t.Errorf("seed %d: %v\n%s", seed, p, debug.Stack())
				}
			}()
			if runChangedSnapshot(file) {
				ran++
			}
		}()
	}
	if *seeds >= usualSeeds && (ran == 0 || ran == count) {
		t.Errorf("%d of %d files were accepted", ran, count)
	}
}

// runChangedSnapshot requires that a file is refused, or gives a cluster that runs and can be saved again.
func runChangedSnapshot(file []byte) (ran bool) {
	const limit = 1 << 20
	_, _ = snapshot.Read(bytes.NewReader(file), limit)
	image, err := snapshot.Read(bytes.NewReader(reseal(file)), limit)
	if err != nil || forgesCompressedRecords(image) || crc32.Checksum(file, castagnoli)%2 == 0 && image.MakeFixture() != nil {
		return false
	}
	w := emptyWorld(1, config.Options{Brokers: 3})
	defer w.close()
	restored, err := w.runner.Restore(image)
	if err != nil {
		return false
	}
	w.runner.Step(func(c *core.Core) { c.Replace(restored, core.AsFixture, restoredEvent) })
	for range 20 {
		w.now = w.now.Add(time.Minute)
		w.runner.Step(w.changeStorage)
	}
	w.save()
	return true
}
