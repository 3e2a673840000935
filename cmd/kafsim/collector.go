package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// paceCollector keeps the process's memory near its stored data. By default Go
// lets a heap double between collections. Records hold no pointers and cost
// nothing to collect, so here they earn a tenth of their size as headroom.
// It renews itself after each collection, and yields to a GOGC of the user's.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(heap)
	debug.SetGCPercent(headroomPercent(heap[0].Value.Uint64(), heap[1].Value.Uint64()))
	afterCollection(paceCollector)
}

func afterCollection(f func()) {
	runtime.AddCleanup(new(*int), func(f func()) { f() }, f)
}

func headroomPercent(live, scanned uint64) int {
	const leastHeadroom = 32 << 20
	return int(min(100*max(live/10, scanned, leastHeadroom)/max(live, 1), 100))
}
