// Package core joins the state machines into a Kafka cluster and answers requests.
//
// Invariants:
//   - A Core is touched only inside Runner.Step, which holds the one lock. Logging, and the
//     checksums, codecs and encoding of clients' data, happen outside it.
//   - A step marks what it changed; waiting requests and hooks run afterwards, in
//     settle, never recursively.
//   - A step is short. Long work is a job, which takes many steps: see jobs.go.
//   - Every deadline is in one heap, in which a coordinator's own heap is one entry. Nothing ticks.
//   - Given the same seed, clock readings and calls, a Core does the same thing.
//
// It has no sockets: package server, or a simulation, feeds frames to a Conn.
package core

import (
	"math/rand/v2"
	"time"

	"github.com/kafsim/kafsim/broker/internal/acl"
	"github.com/kafsim/kafsim/broker/internal/audit"
	"github.com/kafsim/kafsim/broker/internal/cleaner"
	"github.com/kafsim/kafsim/broker/internal/fetchsession"
	"github.com/kafsim/kafsim/broker/internal/history"
	"github.com/kafsim/kafsim/broker/internal/jobs"
	"github.com/kafsim/kafsim/broker/internal/quota"
	"github.com/kafsim/kafsim/broker/internal/sasl"
	"github.com/kafsim/kafsim/broker/internal/timers"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// Core is the state of one cluster. A reset replaces it; what outlives a reset is in the Runner.
type Core struct {
	runner   *Runner
	id       string
	now      wire.Now
	jobs     *jobs.Scheduler // the runner's
	rand     *rand.Rand
	settings *config.Store
	timers   timers.Heap
	counters *Counters
	arena    *log.Arena
	cluster  *replication.Cluster
	faults   faultState
	groups   groupState
	features featureLevels
	quorum   quorumState
	quotas   quota.Quotas
	txns     transactions
	acls     *acl.Authorizer // nil when ACLs are off
	users    *sasl.Users

	// What a restored state leaves: see durable.go.
	setBack        time.Duration // how far it set the clock back
	unenforcedACLs []acl.Durable // its ACLs while ACLs are off, so that the next save has them
	captures       []*Capture
	// restoredPartitions is, by internal topic, over how many partitions it spreads the keys.
	restoredPartitions map[string]int32

	auditor *audit.Auditor
	history history.History

	metadataGaps metadataGaps

	shares        shareState
	fetchSessions fetchsession.Cache
	cleaner       *cleaner.Cleaner
	memory        memoryState

	brokers  []*brokerState // in order of id; see Core.broker
	watches  map[*replication.Partition]*watch
	changed  []*replication.Partition // scratch for settle
	deferred []func()

	autoCreating map[string]bool // the topics that wait in the controller's queue
}

func newCore(r *Runner) *Core {
	c := blankCore(r, r.settings.Clone(), log.NewArena())
	c.cluster = replication.New(r.replicationOptions(c.settings, c.arena), c.now.Time)
	c.start()
	return c
}

// blankCore returns a Core that needs a cluster, and then a call of start.
func blankCore(r *Runner, settings *config.Store, arena *log.Arena) *Core {
	return &Core{
		runner:   r,
		jobs:     r.jobs,
		id:       r.clusterID,
		now:      wire.Now{Time: r.clock()},
		rand:     r.rand,
		settings: settings,
		counters: newCounters(),
		arena:    arena,
		watches:  map[*replication.Partition]*watch{},

		autoCreating: map[string]bool{},
	}
}

func (r *Runner) replicationOptions(settings *config.Store, arena *log.Arena) replication.Options {
	return replication.Options{
		Brokers:     r.opts.Brokers,
		IDOffset:    settings.FirstBroker() - 1,
		Racks:       r.opts.Racks,
		Settings:    settings,
		Arena:       arena,
		Rand:        r.rand,
		FenceOnKill: settings.Broker().Quick,
	}
}

// start sets up all but the brokers and topics, which may be new or restored.
func (c *Core) start() {
	r := c.runner
	c.auditor = audit.New(auditedCluster{c}, auditAllowance(r.opts.MemoryLimit))
	c.history.MaxBytes = historyAllowance(r.opts.MemoryLimit)
	c.fetchSessions.MaxBytes = sessionAllowance(r.opts.MemoryLimit)
	c.memory.evictions = c.jobs.NewQueue()
	c.cluster.SetPacer(clusterPacer{c})
	c.startCleaner()
	c.startFeatures()
	c.startBrokers()
	c.startQuorum()
	c.startShares()
	c.startGroups()
	c.startTransactions()
	c.startSecurity()
}

// ClusterID returns the id that Metadata reports.
func (c *Core) ClusterID() string { return c.id }

// Cluster returns the brokers and topics, for reading.
func (c *Core) Cluster() *replication.Cluster { return c.cluster }

// Settings returns Kafka's settings, for reading.
func (c *Core) Settings() *config.Store { return c.settings }

// later runs f in this step, once the current work has returned.
func (c *Core) later(f func()) { c.deferred = append(c.deferred, f) }

// settle passes a step's changes on to the coordinators and the waiting requests, and repeats until they cause no
// more. Doing that here, and not at each change, keeps handlers from being re-entered.
func (c *Core) settle() { c.jobs.Atomically(c.passOnChanges) }

func (c *Core) passOnChanges() {
	for {
		events := c.cluster.TakeEvents()
		c.changed = c.cluster.TakeChanged(c.changed[:0])
		deferred := c.deferred
		c.deferred = nil
		if len(events)+len(c.changed)+len(deferred) == 0 {
			return
		}
		for _, e := range events {
			c.replicationEvent(e)
		}
		for _, p := range c.changed {
			c.partitionChanged(p)
		}
		c.jobs.Charge(time.Duration(len(c.changed)) * changeCost)
		clear(c.changed)
		for _, f := range deferred {
			f()
		}
	}
}
