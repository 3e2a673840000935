package core

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/fault"
	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/broker/internal/timers"
	"github.com/kafsim/kafsim/config"
)

// faultState is the faults, with the deadline of each that has one.
type faultState struct {
	fault.Set
	deadlines map[*fault.Fault]*timers.Timer
	late      []*delayedEffect
	held      []*heldRequest
}

// AddFault puts a fault in force.
func (c *Core) AddFault(spec config.Fault) (*fault.Fault, error) {
	f, err := fault.New(spec, c.runner.ServedAPIs())
	if err != nil {
		return nil, err
	}
	if f.BrokerZero && f.Broker != 0 {
		return nil, fmt.Errorf("a fault selects one broker, not both 0 and %d", f.Broker)
	}
	if f.BrokerZero && c.cluster.Broker(0) == nil {
		return nil, fmt.Errorf("broker cannot be zero: %s", c.brokerIDs())
	}
	if f.Broker != 0 && c.cluster.Broker(f.Broker) == nil {
		return nil, fmt.Errorf("there is no broker %d: %s", f.Broker, c.brokerIDs())
	}
	if err := c.keep("a fault", f.Bytes()); err != nil {
		return nil, errors.New(*err.Message())
	}
	if old := c.faults.OldestEnded(); old != nil {
		c.endFault(c.faults.Remove(old.ID), "removed")
	}
	c.faults.Seed = uint64(c.runner.opts.Seed)
	if err := c.faults.Add(f); err != nil {
		return nil, err
	}
	if f.For > 0 {
		deadline := &timers.Timer{Fire: func() { c.endFault(f, "expired") }}
		f.Until = c.now.Add(time.Duration(f.For))
		c.timers.Set(deadline, f.Until)
		if c.faults.deadlines == nil {
			c.faults.deadlines = map[*fault.Fault]*timers.Timer{}
		}
		c.faults.deadlines[f] = deadline
	}
	c.runner.faultUses.note(f)
	c.emitFault(f, "fault-added", "requested", "is in force")
	return f, nil
}

// Faults returns the faults, oldest first, for reading.
func (c *Core) Faults() []*fault.Fault { return c.faults.All() }

// RemoveFault ends a fault and forgets it.
func (c *Core) RemoveFault(id int) error {
	f := c.faults.Remove(id)
	if f == nil {
		return fmt.Errorf("fault %d %w", id, ErrNotFound)
	}
	c.endFault(f, "removed")
	return nil
}

// ClearFaults removes every fault.
func (c *Core) ClearFaults() {
	for _, f := range slices.Clone(c.faults.All()) {
		c.endFault(c.faults.Remove(f.ID), "removed")
	}
}

// endFault closes the connections that a hang fault has blocked, which could never be answered again. Removing a
// fault also ends its delays.
func (c *Core) endFault(f *fault.Fault, cause string) {
	f.Ended = true
	if deadline := c.faults.deadlines[f]; deadline != nil {
		c.timers.Stop(deadline)
		delete(c.faults.deadlines, f)
	}
	c.emitFault(f, "fault-ended", cause, fmt.Sprintf("is %s (hits: %d)", cause, f.Hits))
	if f.Hits == 0 {
		return
	}
	c.releaseRequests(func(held *heldRequest) bool { return held.by == f && (cause == "removed" || f.Action == fault.Hang) })
	if cause == "removed" {
		c.endDelays(f)
	}
	for _, b := range c.brokers {
		for _, conn := range b.connsInOrder() {
			if conn.hungBy == f {
				c.closeConn(conn)
			} else if call := conn.call; cause == "removed" && call != nil && call.hit != nil && call.hit.Delay == f {
				call.hit.endDelay(c)
			}
		}
	}
}

func (c *Core) emitFault(f *fault.Fault, kind, cause, what string) {
	var broker *int32
	if f.SelectsBroker() {
		broker = new(f.Broker)
	}
	c.emit(journal.Event{
		Kind: kind, Cause: cause, Broker: broker, Topic: f.Topic, Partition: f.Partition, Group: f.Group, Client: f.ClientID,
		Message: fmt.Sprintf("fault %d (%s) %s", f.ID, f, what),
	})
}

func isHeartbeat(key kmsg.Key) bool {
	return key == kmsg.Heartbeat || key == kmsg.ConsumerGroupHeartbeat || key == kmsg.ShareGroupHeartbeat || key == kmsg.StreamsGroupHeartbeat
}

// heartbeatsHeld reports whether a fault blocks the heartbeats on a connection for a whole session timeout. The
// member need not have sent one since the fault was added.
func (c *Core) heartbeatsHeld(conn *Conn, group string, session time.Duration) bool {
	if call := conn.call; call != nil && call.hit != nil && call.hit.Delay != nil && time.Duration(call.hit.Delay.Delay) >= session {
		return true
	}
	if conn.hungBy != nil && conn.hungBy.Outlasts(c.now.Add(session)) {
		return true
	}
	return c.faults.BlocksHeartbeats(cmp.Or(conn.heartbeat, kmsg.Heartbeat), conn.origin(), group, c.now.Time, session)
}

func (conn *Conn) origin() fault.Origin {
	return fault.Origin{Broker: conn.broker, ClientID: conn.clientID}
}
