package broker

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/internal/server"
	"github.com/kafsim/kafsim/config"
)

// StartOptions changes how a broker comes back.
type StartOptions struct {
	// EmptyLog starts the broker as if its disk had been lost.
	EmptyLog bool `json:"emptyLog,omitempty"`
}

// KillBroker closes a broker's sockets with no warning, and its port refuses connections.
func (c *Cluster) KillBroker(id int32) error {
	_, err := c.StartOutage(Outage{Action: "kill", Broker: &id})
	return err
}

// StopBroker shuts a broker down cleanly: its leaders move before its connections close.
func (c *Cluster) StopBroker(id int32) error {
	_, err := c.StartOutage(Outage{Action: "stop", Broker: &id})
	return err
}

// StartBroker brings a broker back on the same port. After a kill, Kafka's rules
// for an unclean shutdown apply: it cannot lead until it has caught up again.
func (c *Cluster) StartBroker(id int32, opts StartOptions) error {
	return c.changePorts(func(srv *server.Server) error {
		if err := c.step(func(state *core.Core) error { return state.CheckBroker(id) }); err != nil {
			return err
		}
		if err := srv.Open(id); err != nil {
			return err
		}
		return c.control(func(state *core.Core) error { return state.StartBroker(id, opts.EmptyLog) })
	})
}

// FreezeBroker leaves a broker's sockets open while nothing on it answers or replicates.
// It keeps what it leads until broker.session.timeout.ms has passed.
func (c *Cluster) FreezeBroker(id int32) error {
	return c.control(func(state *core.Core) error { return state.FreezeBroker(id) })
}

// ThawBroker lets a frozen broker go on, with the requests that reached it meanwhile.
func (c *Cluster) ThawBroker(id int32) error {
	return c.control(func(state *core.Core) error { return state.ThawBroker(id) })
}

// PauseReplication stops the follower replicas on a broker from fetching. The
// broker stays alive and goes on serving what it leads.
func (c *Cluster) PauseReplication(id int32) error { return c.setReplicationDelay(id, true, 0) }

// SlowReplication makes the follower replicas on a broker copy each write lag later.
func (c *Cluster) SlowReplication(id int32, lag time.Duration) error {
	if lag <= 0 {
		return fmt.Errorf("the lag must be positive, not %s", lag)
	}
	return c.setReplicationDelay(id, false, lag)
}

// ResumeReplication undoes PauseReplication and SlowReplication.
func (c *Cluster) ResumeReplication(id int32) error { return c.setReplicationDelay(id, false, 0) }

func (c *Cluster) setReplicationDelay(id int32, paused bool, lag time.Duration) error {
	return c.control(func(state *core.Core) error { return state.SetReplicationDelay(id, paused, lag) })
}

// Advertise sets the HOST or HOST:PORT that clients are told for some brokers, by id, as
// when their ports are mapped to others. An empty address undoes that. It sets all or none.
func (c *Cluster) Advertise(addresses map[int32]string) error {
	return c.change(func(state *core.Core) error {
		endpoints := map[int32]core.Endpoint{}
		for _, id := range slices.Sorted(maps.Keys(addresses)) {
			if err := state.CheckBroker(id); err != nil {
				return err
			}
			host, port, err := config.SplitAdvertise(addresses[id])
			if err != nil && addresses[id] != "" {
				return err
			}
			endpoints[id] = core.Endpoint{Host: host, Port: int32(port)}
		}
		for id, endpoint := range endpoints {
			if err := state.Advertise(id, endpoint); err != nil {
				return err
			}
		}
		return nil
	})
}

// AdvanceClock acts as if d had passed while healthy parties stayed healthy.
// Deadlines fire in order, and the records and offsets that exist become d older.
// Timestamps on the wire stay wall-clock time.
func (c *Cluster) AdvanceClock(d time.Duration) error {
	c.jump.Lock()
	defer c.jump.Unlock()
	if c.isClosed() {
		return ErrClosed
	}
	for { // a broker whose outage ends in the jump is there for the rest of it
		err := c.run(func(state *core.Core) error {
			part := state.UntilOutageEnds(d)
			d -= part
			return state.AdvanceClock(part)
		})
		c.endOutages()
		if err != nil || d == 0 || c.isClosed() {
			return err
		}
	}
}
