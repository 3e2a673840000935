package datadir

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/internal/snapshot"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
)

// Crashes are in package simulation, and in the tests of the kafsim command. Most of these tests are about costs.

type rig struct {
	t       *testing.T
	path    string
	runner  *core.Runner
	dir     *Dir
	capture *core.Capture
}

func noSync(*os.File) error { return nil }

func newRig(t *testing.T, opts Options) *rig {
	resolved, settings, err := config.Options{Brokers: 3}.Resolve()
	must(t, err)
	r := &rig{t: t, path: t.TempDir(), runner: core.NewRunner(resolved, settings, []int{1, 2, 3}, time.Now)}
	r.dir, _, err = Open(r.path, opts)
	must(t, err)
	t.Cleanup(r.dir.Close)
	t.Cleanup(r.runner.Close)
	r.capture = r.runner.NewCapture(r.dir.ChangedFrom)
	return r
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// change runs f on the first partition of a topic, which it creates if need be.
func (r *rig) change(topic string, f func(*core.Core, *replication.Partition)) {
	r.runner.Step(func(c *core.Core) {
		if c.Cluster().Topic(topic) == nil {
			_, _ = c.CreateTopic(config.TopicSpec{Name: topic}, "requested")
		}
		p := c.Cluster().Topic(topic).Partitions[0]
		f(c, p)
		p.Sync(c.Now())
	})
}

func (r *rig) produce(topic string, producer log.Producer, batches, size int) {
	r.change(topic, func(c *core.Core, p *replication.Partition) {
		for range batches {
			if _, err := p.Append(log.Build([]log.Record{{Value: make([]byte, size)}}, producer, c.Now()), c.Now()); err != nil {
				r.t.Fatal(err)
			}
		}
	})
}

func (r *rig) keepLast(topic string, records int64) {
	r.change(topic, func(_ *core.Core, p *replication.Partition) {
		p.LeaderLog().DeleteBefore(p.LeaderLog().EndOffset() - records)
	})
}

// save returns the bytes that it wrote.
func (r *rig) save() int64 {
	before := r.dir.Written()
	must(r.t, r.dir.Save(r.capture.Run(), false))
	_, err := r.dir.Clean(math.MaxInt32)
	must(r.t, err)
	return r.dir.Written() - before
}

func (r *rig) onDisk() (size int64) {
	names, err := filepath.Glob(filepath.Join(r.path, "*"))
	must(r.t, err)
	for _, name := range names {
		info, err := os.Stat(name)
		must(r.t, err)
		size += info.Size()
	}
	return size
}

func TestASaveWritesInProportionToWhatChanged(t *testing.T) {
	r := newRig(t, Options{Sync: noSync})
	r.produce("big", log.NoProducer(), 20_000, 1000)
	for id := range int64(5000) {
		r.produce("big", log.Producer{ID: id}, 1, 10)
	}
	for i := range 2000 {
		r.produce(fmt.Sprint("topic-", i), log.NoProducer(), 1, 10)
	}
	if first := r.save(); first < 20<<20 || first > 25<<20 {
		t.Fatalf("three replicas of 21 MB take %d bytes", first)
	}
	for _, test := range []struct {
		what   string
		change func()
		most   int64
	}{
		{"nothing", func() {}, 0},
		{"a record", func() { r.produce("topic-7", log.NoProducer(), 1, 10) }, 1 << 10},
		{"a record among many producers", func() { r.produce("big", log.Producer{ID: 2500}, 1, 10) }, 64 << 10},
		{"a topic among many", func() { r.produce("topic-1000a", log.NoProducer(), 1, 10) }, 32 << 10},
		{"a later start", func() { r.keepLast("big", 24_000) }, 64 << 10},
		{"a truncation", func() {
			r.change("big", func(_ *core.Core, p *replication.Partition) {
				for _, replica := range p.Replicas() {
					replica.Log.Truncate(replica.Log.EndOffset() - 1)
				}
			})
		}, 1 << 20},
		{"a whole state that is the same", r.capture.Forget, 0},
	} {
		test.change()
		if written := r.save(); written > test.most || written == 0 && test.most > 0 {
			t.Errorf("%s costs %d bytes, and may cost %d", test.what, written, test.most)
		}
	}
}

// With files of 64 KiB, where the real ones have 8 MiB, the 64 MiB of slack become 512 KiB.
func TestTheDirectoryStaysWithinTwiceWhatIsStored(t *testing.T) {
	const fileBytes = 64 << 10
	r := newRig(t, Options{FileBytes: fileBytes, Sync: noSync})
	var produced, written int64
	expectBound := func() {
		t.Helper()
		written += r.save()
		r.runner.Step(func(c *core.Core) {
			if stored := c.MemoryUsed(); r.onDisk() > 2*stored+8*fileBytes || r.onDisk() != r.dir.Bytes() {
				t.Fatalf("%d bytes are stored, and the directory has %d, counted as %d", stored, r.onDisk(), r.dir.Bytes())
			}
		})
	}
	for round := range 300 {
		r.produce("lasting", log.NoProducer(), 1, 3000) // a little in each file
		topic := fmt.Sprint("rolling-", round%7)
		r.produce(topic, log.NoProducer(), 20, 2000)
		r.keepLast(topic, 30)
		produced += 43_000
		expectBound()
	}
	if written > 4*produced {
		t.Errorf("%d bytes were written for %d", written, produced)
	}
	r.runner.Step(func(c *core.Core) { c.Reset() })
	expectBound()
	if _, live := r.dir.store.sizes(); live > fileBytes/2 {
		t.Errorf("an empty cluster needs %d bytes, so its removals are never forgotten", live)
	}
}

func TestACleaningThatFailsIsNotTakenForAnotherProgram(t *testing.T) {
	failing := false
	r := newRig(t, Options{FileBytes: 4096, Sync: func(f *os.File) error {
		if failing && filepath.Ext(f.Name()) != ".data" {
			return syscall.ENOSPC
		}
		return nil
	}})
	r.produce("orders", log.NoProducer(), 20, 2000)
	r.save()
	r.runner.Step(func(c *core.Core) { c.Reset() })
	must(t, r.dir.Save(r.capture.Run(), false))
	failing = true
	if _, err := r.dir.Clean(math.MaxInt32); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("cleaning gave %v", err)
	}
	failing = false
	must(t, r.dir.Save(r.capture.Run(), true))
}

func TestAKeeperSavesSoonRestsWhenIdleAndHoldsProducersBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		type outcome struct{ err error }
		disk := make(chan outcome, 1000)
		allow := func(err error) {
			for len(disk) < cap(disk) {
				disk <- outcome{err}
			}
		}
		stall := func() {
			for len(disk) > 0 {
				select { // the writer may have taken the last one
				case <-disk:
				default:
				}
			}
		}
		r := newRig(t, Options{Sync: func(*os.File) error { return (<-disk).err }})
		allow(nil)
		k := Keep(r.dir, r.runner)
		defer k.Close()
		after := func(d time.Duration) Status {
			time.Sleep(d) // on the bubble's clock
			synctest.Wait()
			return k.Status()
		}

		before := after(time.Hour)
		r.produce("t", log.NoProducer(), 1, 10)
		idle := after(interval)
		for range 100 {
			r.runner.Step(func(*core.Core) {}) // as a heartbeat or a fetch does
			after(time.Second)
		}
		if last := after(time.Hour); idle.Written == before.Written || last != idle {
			t.Errorf("got %+v, then %+v after a record, then %+v", before, idle, last)
		}

		stall()
		r.produce("t", log.NoProducer(), 1, 10)
		after(interval)
		k.Admit(maxUnsaved)
		admitted := make(chan bool, 1)
		go func() {
			k.Admit(1)
			admitted <- true
		}()
		after(time.Minute)
		if len(admitted) > 0 {
			t.Error("a producer got further ahead of a stalled disk")
		}

		allow(os.ErrPermission)
		if failed := after(0); failed.Err == nil || len(admitted) == 0 {
			t.Errorf("after a failure: %+v, and %d producers went on", failed, len(admitted))
		}
		stall()
		allow(nil)
		if healed := after(retryInterval); healed.Err != nil || healed.Bytes <= idle.Bytes {
			t.Errorf("got %+v", healed)
		}
	})
}

// FuzzOpen requires that a directory is refused, or takes a save and opens again.
func FuzzOpen(f *testing.F) {
	const name = "kafsim-00000001.data"
	sample, err := os.ReadFile("../../../testdata/state/v1-data-dir/" + name)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(sample)
	f.Fuzz(func(t *testing.T, content []byte) {
		path := t.TempDir()
		must(t, os.WriteFile(filepath.Join(path, name), content, 0o600))
		dir, _, err := Open(path, Options{Sync: noSync})
		if err != nil {
			return
		}
		must(t, dir.Save(&snapshot.Changes{Whole: true, Cluster: snapshot.Cluster{ID: "next"}}, false))
		dir.Close()
		dir, image, err := Open(path, Options{Sync: noSync})
		must(t, err)
		dir.Close()
		if image.Cluster.ID != "next" {
			t.Errorf("got %+v", image.Cluster)
		}
	})
}

func TestStartsThatCannotSaveUseProducerIDsOfTheirOwn(t *testing.T) {
	nextID := func(sync func(*os.File) error) int64 {
		r := newRig(t, Options{Sync: sync})
		k := Keep(r.dir, r.runner)
		defer k.Close()
		return r.capture.Run().Cluster.NextProducerID
	}
	full := func(*os.File) error { return syscall.ENOSPC }
	one, other, saving := nextID(full), nextID(full), nextID(noSync)
	if saving != 0 || min(one, other) < 1<<32 || one == other {
		t.Errorf("two starts on a full disk begin at ids %d and %d, and one that can save at %d", one, other, saving)
	}
}
