package cleaner

import "github.com/kafsim/kafsim/log"

// Reclaim frees the memory of removed batches, and repacks the slabs if too much of them
// is unused. It also enlarges crowded lists of batches, which must not overlap with repacking.
// What does not fit in this step is done in later ones.
func (c *Cleaner) Reclaim() {
	if !c.reclaims.Busy() && c.canReclaim() {
		c.reclaims.Add(c.reclaim)
	}
}

// Reclaiming reports whether memory is still being freed.
func (c *Cleaner) Reclaiming() bool { return c.reclaims.Busy() }

// WaitForMemory suspends the calling job until Reclaiming is false.
func (c *Cleaner) WaitForMemory() { c.reclaims.Wait() }

func (c *Cleaner) canReclaim() bool {
	return !c.stopped && (c.opts.Arena.HasRemoved() || c.opts.Arena.HasCrowded() || c.opts.Arena.Fragmented())
}

func (c *Cleaner) reclaim() {
	arena := c.opts.Arena
	for c.canReclaim() {
		arena.ReleaseRemoved()
		arena.EnlargeCrowded()
		if arena.Fragmented() {
			arena.RepackPartitions(c.replicaLogs)
		}
	}
}

func (c *Cleaner) replicaLogs(yield func([]*log.Log) bool) {
	var logs []*log.Log
	for p := range c.partitions() {
		logs = logs[:0]
		for _, r := range p.Replicas() {
			logs = append(logs, r.Log)
		}
		if !yield(logs) {
			return
		}
	}
}
