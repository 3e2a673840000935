package main

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

// A collector keeps the process's memory near what the cluster holds. By default Go lets
// a heap double between collections, and collects only as a program allocates.
type collector struct {
	// ceiling is the memory to stay under, or 0 before a cluster has started.
	ceiling atomic.Uint64
	// collected receives a value after a collection that leaves the process above the ceiling.
	collected chan struct{}
}

// processCollector is a variable because Go's settings belong to the whole process.
var processCollector = &collector{collected: make(chan struct{}, 1)}

const (
	leastHeadroom = 32 << 20
	// quietTime is how long the process allocates little before it counts as idle.
	quietTime = time.Second
)

// ceilingFor is a little under the promise of 1.25 times the limit plus 100 MiB, which includes the program's code.
func ceilingFor(limit int64) uint64 { return uint64(limit + limit/5 + 64<<20) }

// heap is what the runtime knew at the end of its latest collection.
type heap struct{ live, scanned, resident, beside, allocated uint64 }

func readHeap() heap {
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}, {Name: "/gc/heap/allocs:bytes"},
		{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/free:bytes"},
	}
	metrics.Read(samples)
	value := func(i int) uint64 { return samples[i].Value.Uint64() }
	resident := value(3) - value(4)
	return heap{live: value(0), scanned: value(1), allocated: value(2), resident: resident, beside: resident - value(5) - value(6)}
}

// pace sets when the next collection begins, and renews itself after each. It yields to a GOGC or GOMEMLIMIT of the user's.
func (c *collector) pace() {
	if os.Getenv("GOGC") != "" {
		return
	}
	h, ceiling := readHeap(), c.ceiling.Load()
	debug.SetGCPercent(headroomPercent(h.live, h.scanned))
	if ceiling > 0 && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(int64(softLimit(h, ceiling)))
	}
	if ceiling > 0 && h.exceeds(ceiling) {
		select {
		case c.collected <- struct{}{}:
		default:
		}
	}
	afterCollection(c.pace)
}

func afterCollection(f func()) {
	runtime.AddCleanup(new(*int), func(f func()) { f() }, f)
}

// headroomPercent gives records a tenth of their size: they hold no pointers, and cost nothing to collect.
func headroomPercent(live, scanned uint64) int {
	return int(min(100*max(live/10, scanned, leastHeadroom)/max(live, 1), 100))
}

// softLimit is the ceiling, unless what is live leaves so little below it that Go would collect without a pause.
func softLimit(h heap, ceiling uint64) uint64 {
	return max(ceiling, h.beside+h.live+max(h.live/8, leastHeadroom))
}

// exceeds reports whether the process is above the ceiling, or may pass it before the next collection.
func (h heap) exceeds(ceiling uint64) bool { return max(h.resident, softLimit(h, ceiling)) > ceiling }

// serve gives memory back to the system until ctx ends: after the cluster has freed
// much, and when the process falls idle above its ceiling after large requests.
func (c *collector) serve(ctx context.Context, limit int64, freed <-chan struct{}) {
	c.ceiling.Store(ceilingFor(limit))
	var allocated uint64 // by the latest release
	for {
		select {
		case <-ctx.Done():
			return
		case <-freed:
			pause(ctx, quietTime/10) // closed connections let go of their requests
			release(ctx)
		case <-c.collected:
			if readHeap().allocated-allocated < leastHeadroom {
				continue
			}
			c.releaseWhileIdle(ctx, freed)
		}
		allocated = readHeap().allocated
	}
}

// releaseWhileIdle waits for the process to stop allocating. It then tries less and less often, since a
// request that stalls may let go of its memory at any time. After two idle minutes Go collects by itself.
func (c *collector) releaseWhileIdle(ctx context.Context, freed <-chan struct{}) {
	for wait := quietTime; wait < time.Minute && ctx.Err() == nil; wait *= 2 {
		before := readHeap()
		if !before.exceeds(c.ceiling.Load()) {
			return
		}
		select {
		case <-freed:
		case <-ctx.Done():
		case <-time.After(wait):
			if readHeap().allocated-before.allocated > leastHeadroom {
				wait = quietTime / 2
				continue
			}
		}
		release(ctx)
	}
}

// release pauses afterwards, so that collections leave the CPU to the cluster.
func release(ctx context.Context) {
	began := time.Now()
	runtime.GC() // a pool's buffers take two collections to go
	debug.FreeOSMemory()
	pause(ctx, min(10*time.Since(began), 10*time.Second))
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
