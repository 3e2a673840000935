package simulation

import (
	"slices"
	"time"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/replication"
)

// A mishap is tried on one broker. The cluster may refuse it, as it does stopping a frozen one.
type mishap func(w *world, c *core.Core, broker int32)

var mishaps = []mishap{
	func(_ *world, c *core.Core, id int32) { _ = c.KillBroker(id) },
	func(_ *world, c *core.Core, id int32) { _ = c.StopBroker(id) },
	func(_ *world, c *core.Core, id int32) { _ = c.FreezeBroker(id) },
	func(_ *world, c *core.Core, id int32) { must(c.SetReplicationDelay(id, true, 0)) },
	func(w *world, c *core.Core, id int32) {
		must(c.SetReplicationDelay(id, false, w.duration(3*time.Second)))
	},
	func(w *world, c *core.Core, _ int32) {
		must(c.AdvanceClock(w.duration(pick(w, time.Second, 10*time.Second, 10*time.Minute))))
	},
	(*world).loseDisk,
	(*world).addFault,
	(*world).addFault,
	(*world).moveLeader,
	(*world).reassign,
}

// breakThings uses only some of the mishaps in each run: with all at once, the rarer ones drown.
func (w *world) breakThings() {
	chosen := []mishap{pick(w, mishaps...)}
	for _, m := range mishaps {
		if w.chance(0.6) {
			chosen = append(chosen, m)
		}
	}
	rate := pick(w, 0.05, 0.15, 0.3, 0.5)
	restartFrom := w.rand.IntN(w.mix.brokenTicks)
	for tick := 0; tick < w.mix.brokenTicks || w.saving != nil; tick++ {
		w.tick()
		if (w.mix.restart && tick == restartFrom || w.saving != nil) && w.saveAndRestart() {
			w.check.lastEvent = 0
			w.check.observe() // the new process may have written markers
		}
		if w.chance(rate) {
			w.control(func(c *core.Core) { pick(w, chosen...)(w, c, w.anyBroker()) })
		}
		if w.chance(1.5 * rate) {
			w.control(func(c *core.Core) { repair(c, w.anyBroker()) })
		}
	}
}

// heal repairs everything, and requires that the cluster and its clients come to rest.
func (w *world) heal() {
	w.healed = true
	w.control((*core.Core).ClearFaults)
	for _, i := range w.rand.Perm(w.brokers) {
		w.control(func(c *core.Core) { repair(c, int32(i+1)) })
	}
	w.control(cancelEndlessReassignments)
	w.tickUntilRest("convergence", healingTicks, w.check.unrest)
	if w.shares != nil {
		w.tickUntilRest("share group", 2*healingTicks, w.shares.unfinished)
	}
}

// On Kafka too, a reassignment that replaces another can wait for a replica that it also removes.
func cancelEndlessReassignments(c *core.Core) {
	for _, t := range c.Cluster().Topics() {
		for _, p := range t.Partitions {
			if slices.ContainsFunc(p.Adding, func(id int32) bool { return slices.Contains(p.Removing, id) }) {
				_ = p.CancelReassignment(c.Now()) // a refusal shows as no convergence
			}
		}
	}
}

// tickUntilRest goes on until unrest has nothing to say.
func (w *world) tickUntilRest(rule string, mostTicks int, unrest func() string) {
	for ticks := 0; unrest() != ""; ticks++ {
		if ticks == mostTicks {
			violated(rule, "%s", unrest())
		}
		w.tick()
	}
}

func (w *world) control(change func(*core.Core)) {
	w.runner.Step(change)
	w.check.observe()
}

func repair(c *core.Core, id int32) {
	b := c.Cluster().Broker(id)
	if b.State == replication.Frozen {
		must(c.ThawBroker(id))
	}
	must(c.StartBroker(id, false))
	if b.Paused || b.Lag > 0 {
		must(c.SetReplicationDelay(id, false, 0))
	}
}

func (w *world) loseDisk(c *core.Core, id int32) {
	must(c.KillBroker(id))
	w.check.diskLost(id) // before the start, in which coordinators load
	must(c.StartBroker(id, true))
}

func (w *world) addFault(c *core.Core, id int32) {
	f := pick(w,
		config.Fault{Action: "drop-response", API: "Produce"},
		config.Fault{Action: "drop-response", API: "EndTxn"},
		config.Fault{Action: "drop-response"},
		config.Fault{Action: "drop-request", Broker: id},
		config.Fault{Action: "hang", ClientID: pick(w, w.clients...).name},
		config.Fault{Action: "delay", Delay: config.Duration(w.duration(3 * time.Second))},
		config.Fault{Action: "error", Error: "NOT_COORDINATOR"},
		config.Fault{Action: "error", Error: "NOT_LEADER_OR_FOLLOWER", Topic: safeTopic, Partition: new(int32(0))},
		config.Fault{Action: "error-after", Error: "NOT_ENOUGH_REPLICAS_AFTER_APPEND"},
		config.Fault{Action: "error-after", Error: "COORDINATOR_NOT_AVAILABLE"},
	)
	f.Times, f.Probability, f.For = pick(w, 0, 1, 5), pick(w, 0, 0.3), config.Duration(w.duration(8*time.Second))
	_, err := c.AddFault(f)
	must(err)
}

func (w *world) anyPartition(c *core.Core) *replication.Partition {
	return pick(w, pick(w, c.Cluster().Topics()...).Partitions...)
}

func (w *world) moveLeader(c *core.Core, id int32) { _ = w.anyPartition(c).MoveLeader(id, c.Now()) }

func (w *world) reassign(c *core.Core, _ int32) {
	p, order := w.anyPartition(c), w.rand.Perm(w.brokers)
	if p.Reassigning() && w.chance(0.5) {
		_ = p.CancelReassignment(c.Now())
	} else {
		_ = p.Reassign([]int32{int32(order[0] + 1), int32(order[1] + 1), int32(order[2] + 1)}, true, c.Now())
	}
}
