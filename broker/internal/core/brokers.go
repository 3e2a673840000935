package core

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.uber.org/zap/zapcore"

	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/broker/internal/quota"
	"github.com/kafsim/kafsim/broker/internal/timers"
	"github.com/kafsim/kafsim/replication"
)

// maxConnections bounds one broker's connections where max.connections does not.
const maxConnections = 20_000

// ErrNotFound is in the error of a control whose broker, topic, partition or group does not exist.
var ErrNotFound = errors.New("not found")

// brokerState is a broker with its connections.
type brokerState struct {
	*replication.Broker
	conns   map[int64]*Conn
	session timers.Timer
	outage  outage

	accepted  quota.Accepts
	acceptsAt time.Time // when the last connection that is over the rate will be served
}

func (c *Core) startBrokers() {
	for _, b := range c.cluster.Brokers() {
		state := &brokerState{Broker: b, conns: map[int64]*Conn{}}
		state.session.Fire = func() {
			c.inController(func() {
				c.cluster.ExpireSession(b, c.now)
				c.updateQuorum(state)
			})
		}
		c.brokers = append(c.brokers, state)
	}
}

// broker returns the state of a broker that exists. Ids run from node.id, which may be 0.
func (c *Core) broker(id int32) *brokerState { return c.brokers[id-c.brokers[0].ID] }

func (c *Core) brokerIDs() string {
	return fmt.Sprintf("ids go from %d to %d", c.brokers[0].ID, c.brokers[len(c.brokers)-1].ID)
}

// Connections returns how many clients are connected to a broker that exists.
func (c *Core) Connections(id int32) int { return len(c.broker(id).conns) }

// KillBroker ends a broker with no warning. Killing one that is down changes nothing.
func (c *Core) KillBroker(id int32) error {
	return c.controlState(id, func(b *brokerState) error {
		if !b.State.Down() {
			c.emitBroker(b, zapcore.WarnLevel, "broker-killed", "was killed")
			c.closeBrokerConns(b)
			c.cluster.Kill(b.Broker, c.now)
			c.closeBrokerConns(b) // any that was being accepted, if Kill was suspended
			c.fetchSessions.CloseAll(id)
		}
		return nil
	})
}

// CheckStop refuses a broker that cannot shut down cleanly.
func (c *Core) CheckStop(id int32) error {
	if b := c.cluster.Broker(id); b != nil && b.State == replication.Frozen {
		return fmt.Errorf("broker %d is frozen and cannot shut down: thaw it or kill it", id)
	}
	return c.CheckBroker(id)
}

// StopBroker shuts a running broker down cleanly, and leaves any other as it is.
func (c *Core) StopBroker(id int32) error {
	return c.controlState(id, func(b *brokerState) error {
		if b.State == replication.Running {
			c.emitBroker(b, zapcore.InfoLevel, "broker-stopped", "is shutting down")
			c.sharesStopping(id)
			c.cluster.Stop(b.Broker, c.now)
			c.settle() // waiting requests learn that their leader has moved
			c.closeBrokerConns(b)
			c.fetchSessions.CloseAll(id)
		}
		return nil
	})
}

// StartBroker brings a broker back. Starting one that is running changes nothing.
func (c *Core) StartBroker(id int32, emptyLog bool) error {
	return c.controlState(id, func(b *brokerState) error {
		switch {
		case b.State == replication.Frozen:
			return fmt.Errorf("broker %d is frozen, not down: thaw it, or kill it first", id)
		case b.State == replication.Running && emptyLog:
			return fmt.Errorf("broker %d is running: kill or stop it before it loses its log", id)
		case b.State == replication.Running:
			return nil
		case emptyLog:
			c.emitBroker(b, zapcore.WarnLevel, "broker-started", "started with an empty log")
		default:
			c.emitBroker(b, zapcore.InfoLevel, "broker-started", "started")
		}
		c.cluster.Start(b.Broker, emptyLog, c.now)
		return nil
	})
}

// FreezeBroker leaves a broker's sockets open while nothing on it runs.
func (c *Core) FreezeBroker(id int32) error {
	return c.controlState(id, func(b *brokerState) error {
		if b.State.Down() {
			return fmt.Errorf("broker %d is %s: start it first", id, b.State)
		}
		if b.State == replication.Running {
			c.emitBroker(b, zapcore.WarnLevel, "broker-frozen", "is frozen")
			c.cluster.Freeze(b.Broker, c.now)
		}
		return nil
	})
}

// ThawBroker lets a frozen broker go on, with the requests that reached it meanwhile.
func (c *Core) ThawBroker(id int32) error {
	return c.controlState(id, func(b *brokerState) error {
		if b.State.Down() {
			return fmt.Errorf("broker %d is %s, not frozen: start it", id, b.State)
		}
		if b.State == replication.Frozen {
			c.emitBroker(b, zapcore.InfoLevel, "broker-thawed", "is thawed")
			c.cluster.Thaw(b.Broker, c.now)
			for _, conn := range b.connsInOrder() {
				if conn.onThaw != nil {
					c.later(conn.onThaw)
					conn.onThaw = nil
				}
			}
		}
		return nil
	})
}

// SetReplicationDelay sets whether a broker's followers are paused, and how late they copy each write.
func (c *Core) SetReplicationDelay(id int32, paused bool, lag time.Duration) error {
	return c.control(id, func(b *brokerState) error {
		switch {
		case paused:
			c.emitBroker(b, zapcore.WarnLevel, "replication-paused", "stops copying from its leaders")
		case lag > 0:
			c.emitBroker(b, zapcore.WarnLevel, "replication-slowed", fmt.Sprintf("copies each write %s late", lag))
		default:
			c.emitBroker(b, zapcore.InfoLevel, "replication-resumed", "copies from its leaders at full speed")
		}
		c.cluster.HoldBack(b.Broker, paused, lag, c.now)
		return nil
	})
}

// CheckBroker refuses an id that no broker has.
func (c *Core) CheckBroker(id int32) error {
	if c.cluster.Broker(id) == nil {
		return fmt.Errorf("broker %d %w: %s", id, ErrNotFound, c.brokerIDs())
	}
	return nil
}

func (c *Core) control(id int32, change func(*brokerState) error) error {
	if err := c.CheckBroker(id); err != nil {
		return err
	}
	b := c.broker(id)
	err := change(b)
	c.timers.Set(&b.session, b.FenceAt)
	c.updateQuorum(b)
	return err
}

// whenRunning takes a connection's next action now, or when its frozen broker thaws.
func (c *Core) whenRunning(conn *Conn, action func()) {
	if c.broker(conn.broker).State == replication.Frozen {
		conn.onThaw = action
	} else {
		action()
	}
}

func (c *Core) closeAllConns() {
	c.releaseRequests(func(*heldRequest) bool { return true })
	for _, b := range c.brokers {
		c.closeBrokerConns(b)
	}
}

// closeBrokerConns ends a broker's process, which releases no share group's records.
func (c *Core) closeBrokerConns(b *brokerState) {
	c.forgetShares(b.ID)
	for _, conn := range b.connsInOrder() {
		c.closeConn(conn)
	}
}

func (b *brokerState) connsInOrder() []*Conn {
	return slices.SortedFunc(maps.Values(b.conns), func(x, y *Conn) int { return cmp.Compare(x.id, y.id) })
}

func (c *Core) emitBroker(b *brokerState, level zapcore.Level, kind, what string) {
	c.emit(journal.Event{Level: level, Kind: kind, Cause: "requested", Broker: new(b.ID), Message: fmt.Sprintf("broker %d %s", b.ID, what)})
}
