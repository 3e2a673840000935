// Package disturb holds what the explorer does to a cluster, one disturbance to a file.
//
// A disturbance runs on a goroutine of its own, while the request that fired it is held. It changes the
// cluster's state where that can give the effect, lets the request go, waits, and heals what it changed.
package disturb

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/internal/fault"
	"github.com/kafsim/kafsim/broker/internal/search"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/replication"
)

// Disturbance is a kind with its action.
type Disturbance struct {
	search.Kind
	// Apply returns once the cluster is healed. Its error says that nothing was done to the client.
	Apply func(*Scene) error
	// Alone is for one that takes brokers away. Two of those at once are more than a well-run Kafka does.
	Alone bool
	// LosesWrites is for one that loses acknowledged writes whatever the client does.
	LosesWrites bool
}

var all = []*Disturbance{
	giveUp, lostResponse, lostRequest, retriableError, errorAfterWrite, slowRequest, slowResponse, throttle,
	leaderMoves, leaderDies, belowMinISR, rollingRestart,
	coordinatorMoves, coordinatorLoading, evictMember, slowJoin, transactionExpires, expiredLock, lostAcknowledgement,
	lateMarkers, lateMetadata, shortFetch, registryError, registryDisconnects,
	uncleanElection, corruptBatch, weekLater, addedPartitions,
}

// Kinds describes the disturbances.
func Kinds() (kinds search.Kinds) {
	for _, d := range all {
		kinds = append(kinds, &d.Kind)
	}
	return kinds
}

// Named returns a disturbance that Kinds lists.
func Named(name string) *Disturbance {
	return all[slices.IndexFunc(all, func(d *Disturbance) bool { return d.Name == name })]
}

// Scene is a cluster at the moment that a step fires.
type Scene struct {
	*broker.Cluster
	// Done ends with the run.
	Done    context.Context
	Request search.Request
	Part    search.Part
	// OneAddress is the plan's.
	OneAddress bool
	// For and Error are the step's.
	For   time.Duration
	Error string
	// Release lets the request go, with faults that hit only it. Apply's return does so too.
	Release func(...config.Fault)
	// Answered closes when the request has its outcome.
	Answered <-chan struct{}
}

// wait reports whether the run still goes on after d.
func (s *Scene) wait(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-s.Done.Done():
		return false
	}
}

// awaitAnswer waits for the request's outcome, for at most d.
func (s *Scene) awaitAnswer(d time.Duration) {
	select {
	case <-s.Answered:
	case <-time.After(d):
	case <-s.Done.Done():
	}
}

func (s *Scene) step(f func(*core.Core)) { core.RunnerOf(s.Cluster).Step(f) }

// spell lets the request go with a fault in force for the step's length.
func (s *Scene) spell(spec config.Fault) (err error) {
	var f *fault.Fault
	spec.For = config.Duration(s.For)
	s.step(func(c *core.Core) { f, err = c.AddFault(spec) })
	if err != nil {
		return err
	}
	s.Release()
	s.wait(s.For)
	s.step(func(*core.Core) {
		if f.Hits == 0 {
			err = errors.New("it applied to none of the client's requests")
		}
	})
	return err
}

// onPart narrows a fault to the request's partition, if it is a write, or else to its topic.
func (s *Scene) onPart(f config.Fault) config.Fault {
	f.API, f.Topic = s.Request.API, s.Part.Topic
	if s.Request.API == search.Produce {
		f.Partition = &s.Part.Partition
	}
	return f
}

// placement is where a partition's replicas are.
type placement struct {
	topic     string
	partition int32
	leader    int32
	minISR    int
	// followers are those in the ISR.
	followers []int32
}

// place describes the request's partition, or that of its coordinator.
func (s *Scene) place() (at placement, err error) {
	s.step(func(c *core.Core) {
		var p *replication.Partition
		switch r := s.Request; {
		case s.Part.Topic != "":
			p = c.Cluster().Topic(s.Part.Topic).Partition(s.Part.Partition)
		case r.API == "AddOffsetsToTxn": // it names a group, and goes to the transaction's coordinator
			p = c.CoordinatorPartition("", r.Transaction)
		default:
			p = c.CoordinatorPartition(r.Group, r.Transaction)
		}
		if p == nil || !p.Available() {
			err = errors.New("the request's partition has no leader")
			return
		}
		at = placement{p.Topic.Name, p.Index, p.Leader, p.MinISR(), slices.DeleteFunc(slices.Clone(p.ISR), func(id int32) bool { return id == p.Leader })}
	})
	return at, err
}

// running returns the brokers that are up. A test may have taken some down itself.
func (s *Scene) running() (ids []int32) {
	s.step(func(c *core.Core) {
		for _, b := range c.Cluster().Brokers() {
			if b.State == replication.Running {
				ids = append(ids, b.ID)
			}
		}
	})
	return ids
}

// each applies a control to some brokers. It fails only on a closed cluster, or for a broker that the test has frozen.
func each(ids []int32, control func(int32) error) {
	for _, id := range ids {
		_ = control(id)
	}
}

func (s *Scene) start(id int32) error { return s.StartBroker(id, broker.StartOptions{}) }

// bootstraps reports whether a broker is the only one that a new client can start from. In
// production a client is given several, so such a broker comes back at once if it is taken down.
func (s *Scene) bootstraps(id int32) (only bool) {
	s.step(func(c *core.Core) { only = s.OneAddress && c.Cluster().Brokers()[0].ID == id })
	return only
}

// ofSomeBrokers takes the requests that a cluster of one broker has no other place for.
func ofSomeBrokers(r *search.Request, _ search.Part) bool { return r.Brokers > 1 }

func replicated(_ *search.Request, p search.Part) bool { return p.Replicas > 1 }

// ifRetriesCanHurt is the odds of a disturbance that makes a producer send a batch again, which an idempotent one does safely by itself.
func ifRetriesCanHurt(r *search.Request, p search.Part) float64 {
	if r.API == search.Produce && p.Producer >= 0 {
		return 0.55
	}
	return 1
}

// ofMember leaves out a first JoinGroup. Losing that leaves a member that nobody knows of, which Kafka waits for until its session ends.
func ofMember(r *search.Request, _ search.Part) bool { return r.API != "JoinGroup" || r.Member != "" }

// The cures that several disturbances share.
const (
	cureRetries     = "Leave the producer's retries on, with enable.idempotence=true and acks=all; flush before the program ends; and check each delivery report."
	cureCommit      = "A commit can fail, and its records then come again. Catch the error and keep polling, commit only what is processed, and make processing idempotent."
	cureConsumer    = "Treat an error from poll as temporary unless the client calls it fatal, and keep polling."
	cureTransaction = "Retry a commit that fails with a retriable error or times out. After any other error, abort, seek back to the committed offsets and do the work again."
	cureWait        = "Wait for the condition, with a generous deadline, in place of a sleep, a single poll or a short timeout."
)

// cureByRequest is for a disturbance that a client gets past by retrying.
var cureByRequest = map[string]string{
	"": cureConsumer, search.Produce: cureRetries, "OffsetCommit": cureCommit,
	"InitProducerId": cureTransaction, "AddPartitionsToTxn": cureTransaction, "AddOffsetsToTxn": cureTransaction, "TxnOffsetCommit": cureTransaction, "EndTxn": cureTransaction,
	"Metadata": cureAdmin, "ListOffsets": cureAdmin, "CreateTopics": cureAdmin,
}

const cureAdmin = "Retry a look-up or an admin call that fails, and take TOPIC_ALREADY_EXISTS after a retry for success."
