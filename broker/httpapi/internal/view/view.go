// Package view builds what the dashboard shows: counts, and pages of topics, partitions, groups and records.
// Each answer has a bounded size, whatever the cluster's. The JSON is the page's alone, and may change with it.
package view

import (
	"crypto/rand"
	"sync"
	"weak"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/registry"
)

// Views serves every page that is open on one cluster.
type Views struct {
	cluster *broker.Cluster
	runner  *core.Runner
	schemas *registry.Registry

	mu       sync.Mutex
	core     weak.Pointer[core.Core] // weak, or it would keep the records alive after a reset
	run      string
	lastScan *scan

	groupsMu sync.Mutex // taken before the core's lock, where mu is taken after it
	groups   groupRows
}

// New starts no goroutine.
func New(cluster *broker.Cluster, schemas *registry.Registry) *Views {
	return &Views{cluster: cluster, runner: core.RunnerOf(cluster), schemas: schemas}
}

// runOf names the time from a start, a reset or a snapshot's load until the next.
func (v *Views) runOf(state *core.Core) string {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.core.Value() != state {
		v.core, v.run = weak.Make(state), rand.Text()
	}
	return v.run
}

// read runs f as a job, which gives up the lock where it calls Spend.
func (v *Views) read(f func(*core.Core) error) (err error) {
	v.runner.Run(func(state *core.Core) { err = f(state) })
	return err
}
