package replication

import (
	"math"
	"slices"
	"time"

	"github.com/kafsim/kafsim/wire"
)

// A broker's log directories (KIP-113) are labels on its replicas: indexes into log.dirs.

// A move is a replica's way to another directory. Nothing is copied and nothing waits for it,
// so it needs no deadline: its progress is worked out whenever someone asks.
type move struct {
	to      int
	copied  float64 // bytes
	checked time.Time
}

// Cordoned reports whether a broker takes no new replicas in one of its directories (KIP-1066).
func (c *Cluster) Cordoned(broker int32, dir string) bool {
	cordoned := c.settingsOn(broker).CordonedLogDirs
	return slices.Contains(cordoned, "*") || slices.Contains(cordoned, dir)
}

func (c *Cluster) takesReplicas(b *Broker) bool {
	if c.opts.Settings == nil || len(c.settingsOn(b.ID).CordonedLogDirs) == 0 {
		return !b.Unregistered
	}
	return !b.Unregistered && slices.ContainsFunc(c.settingsOn(b.ID).LogDirs, func(dir string) bool { return !c.Cordoned(b.ID, dir) })
}

// emptiestDir picks, as LogManager does, the directory with the fewest replicas, and a cordoned one only if all are.
func (c *Cluster) emptiestDir(b *Broker) (best int) {
	dirs, takes := c.settingsOn(b.ID).LogDirs, c.takesReplicas(b)
	fewest := math.MaxInt
	for i, dir := range dirs {
		if b.replicasIn[i] < fewest && (!takes || !c.Cordoned(b.ID, dir)) {
			best, fewest = i, b.replicasIn[i]
		}
	}
	return best
}

func (r *Replica) enterDir(dir int) {
	if r.Broker.replicasIn == nil {
		r.Broker.replicasIn = map[int]int{}
	}
	r.dir = dir
	r.Broker.replicasIn[dir]++
}

func (r *Replica) leaveDir() { r.Broker.replicasIn[r.dir]-- }

// Location says where a replica is, by indexes into its broker's log.dirs.
type Location struct {
	Dir int
	// While the replica is Moving, FutureDir holds a copy of FutureSize bytes that lacks FutureLag offsets.
	Moving                bool
	FutureDir             int
	FutureSize, FutureLag int64
}

// MoveToDir starts moving r to another of its broker's directories. Its present one cancels a move.
func (p *Partition) MoveToDir(r *Replica, dir int, now wire.Now) {
	p.mark()
	switch at := p.Locate(r, now); {
	case dir == at.Dir:
		r.move = nil
	case !at.Moving || dir != at.FutureDir:
		// The first fetch is never throttled.
		r.move = &move{to: dir, copied: float64(p.Topic.cluster.settingsOn(r.Broker.ID).ReplicaFetchMaxBytes), checked: now.Time}
		p.Locate(r, now) // which ends a move that is not throttled
	}
}

// Locate says where r is. A move goes at the rate of replica.alter.log.dirs.io.max.bytes.per.second.
func (p *Partition) Locate(r *Replica, now wire.Now) Location {
	m := r.move
	if m == nil {
		return Location{Dir: r.dir}
	}
	rate := p.Topic.cluster.settingsOn(r.Broker.ID).ReplicaAlterLogDirsIOMaxBytesPerSecond
	m.copied += float64(rate) * max(now.Sub(m.checked), 0).Seconds()
	m.checked = now.Time
	size := float64(r.Log.Size())
	if m.copied < size && rate < math.MaxInt64 {
		lag := math.Ceil(float64(r.Log.EndOffset()-r.Log.StartOffset()) * (1 - m.copied/size))
		return Location{Dir: r.dir, Moving: true, FutureDir: m.to, FutureSize: int64(m.copied), FutureLag: int64(lag)}
	}
	r.leaveDir()
	r.enterDir(m.to)
	r.move = nil
	return Location{Dir: r.dir}
}
