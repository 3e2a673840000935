package broker_test

import (
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"testing"
	"time"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

var stateMiB = flag.Int("state-mib", 1024, "how much the benchmarks of saved state store")

// filled returns three brokers that store batches of one size, and are connected to the leader of the topic "probe".
func filled(b *testing.B, opts config.Options, partitions, batchBytes int) (*broker.Cluster, rawConn) {
	opts.Brokers, opts.MemoryLimit = 3, 8<<30
	opts.Topics = []config.TopicSpec{{Name: "data", Partitions: partitions}, {Name: "probe"}}
	c := startCluster(b, opts)
	records := make([]broker.Record, min(partitions, 1000))
	for stored := 0; stored < *stateMiB<<20/batchBytes; {
		for i := range records { // one batch for each partition
			records[i] = broker.Record{Partition: new(int32(stored % partitions)), Value: make([]byte, batchBytes-70)}
			stored++
		}
		_, err := c.Produce("data", records...)
		must(b, err)
	}
	return c, dialBroker(b, c, partitionOf(b, c, "probe", 0).Leader)
}

// during repeats a probe while work runs, and returns how long the work took.
func during(probe, work func()) time.Duration {
	done := make(chan struct{})
	var probing sync.WaitGroup
	probing.Go(func() {
		for tick := time.Tick(time.Millisecond); ; {
			select {
			case <-done:
				return
			case <-tick:
				probe()
			}
		}
	})
	began := time.Now()
	work()
	took := time.Since(began)
	close(done)
	probing.Wait()
	return took
}

func heapBytes() float64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return float64(sample[0].Value.Uint64())
}

func liveBytes() float64 {
	debug.FreeOSMemory()
	return heapBytes()
}

// BenchmarkSnapshot compares with a copy of the file through memory, as cp makes where it cannot share blocks.
// A save is compared with a copy that is flushed to the disk too. Memory is the heap's peak over what the states keep alive.
func BenchmarkSnapshot(b *testing.B) {
	defer debug.SetGCPercent(debug.SetGCPercent(10)) // about as the kafsim command sets it
	for _, shape := range []struct{ partitions, batchBytes int }{{12, 16 << 10}, {12, 1 << 10}, {50_000, 4 << 10}} {
		b.Run(fmt.Sprintf("partitions=%d/batch=%d", shape.partitions, shape.batchBytes), func(b *testing.B) {
			c, probe := filled(b, config.Options{}, shape.partitions, shape.batchBytes)
			path := filepath.Join(b.TempDir(), "saved.kafsim")
			for b.Loop() {
				var stall time.Duration
				var peak float64
				watchMemory := func() { peak = max(peak, heapBytes()) }
				old := liveBytes()
				save := during(func() {
					began := time.Now()
					probe.store("probe", 1)
					stall = max(stall, time.Since(began))
					watchMemory()
				}, func() { must(b, broker.WriteSnapshotFile(path, c.SaveSnapshot)) })
				b.ReportMetric(peak/old, "save-memory")
				copied, flushed := copyFile(b, path)

				liveBytes()
				var loaded *broker.Cluster
				load := during(watchMemory, func() { loaded = startCluster(b, config.Options{Snapshot: path, MemoryLimit: 8 << 30}) })
				b.ReportMetric(peak/liveBytes(), "load-memory")
				reset := during(func() {}, func() { must(b, loaded.Reset()) })
				runtime.KeepAlive(loaded)
				b.ReportMetric(save.Seconds()/flushed.Seconds(), "save/copy")
				b.ReportMetric(load.Seconds()/copied.Seconds(), "load/copy")
				b.ReportMetric(float64(copied.Milliseconds()), "copy-ms")
				b.ReportMetric(float64(stall.Milliseconds()), "stall-ms")
				b.ReportMetric(float64(reset.Milliseconds()), "reset-ms")
			}
		})
	}
}

func copyFile(b *testing.B, path string) (copied, flushed time.Duration) {
	from, err := os.Open(path)
	must(b, err)
	defer from.Close()
	to, err := os.Create(path + ".copy")
	must(b, err)
	defer os.Remove(to.Name())
	defer to.Close()
	began := time.Now()
	_, err = io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, make([]byte, 128<<10))
	must(b, err)
	copied = time.Since(began)
	must(b, to.Sync())
	return copied, time.Since(began)
}
