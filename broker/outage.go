package broker

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/internal/server"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/replication"
)

// Outage is what happens to one broker, which exactly one of Broker, LeaderOf and CoordinatorOf names.
type Outage struct {
	// Action is "kill", "stop" or "freeze".
	Action string `json:"action"`
	Broker *int32 `json:"broker,omitempty"`
	// LeaderOf is TOPIC:PARTITION, or TOPIC for its partition 0.
	LeaderOf string `json:"leaderOf,omitempty"`
	// CoordinatorOf is the id of a group that exists.
	CoordinatorOf string `json:"coordinatorOf,omitempty"`
	// For, unless zero, is how long until the broker is started or thawed, on the cluster's clock.
	// Any kill, stop, start, freeze or thaw of that broker meanwhile cancels its return, as a reset does. Saved state keeps it.
	For config.Duration `json:"for,omitempty"`
}

// StartOutage kills, stops or freezes a broker, and returns its id. It does not wait for the outage to end.
func (c *Cluster) StartOutage(o Outage) (id int32, err error) {
	if o.For < 0 {
		return 0, fmt.Errorf("an outage cannot last %s", o.For)
	}
	err = c.changePorts(func(srv *server.Server) error {
		return c.control(func(state *core.Core) (err error) {
			id, err = o.find(state)
			if err == nil {
				err = o.apply(state, srv, id)
			}
			if err == nil && o.For > 0 {
				state.LimitOutage(id, time.Duration(o.For), c.outageOver)
			}
			return err
		})
	})
	return id, err
}

func (o Outage) find(state *core.Core) (int32, error) {
	switch byID, byTopic, byGroup := o.Broker != nil, o.LeaderOf != "", o.CoordinatorOf != ""; {
	case byID && !byTopic && !byGroup:
		return *o.Broker, state.CheckBroker(*o.Broker)
	case byTopic && !byID && !byGroup:
		return leaderOf(state, o.LeaderOf)
	case byGroup && !byID && !byTopic:
		_, id, err := state.FindGroup(o.CoordinatorOf)
		if err == nil && id == replication.NoLeader {
			err = fmt.Errorf("group %q has no coordinator", o.CoordinatorOf)
		}
		return id, err
	}
	return 0, errors.New("give exactly one of broker, leaderOf and coordinatorOf")
}

func leaderOf(state *core.Core, name string) (int32, error) {
	topic, index, err := splitPartition(name)
	if err != nil {
		return 0, err
	}
	p, err := state.FindPartition(topic, max(index, 0))
	if err != nil {
		return 0, err
	}
	if p.Leader == replication.NoLeader {
		return 0, fmt.Errorf("%s has no leader", p)
	}
	return p.Leader, nil
}

// splitPartition reads TOPIC[:PARTITION]. The partition is -1 if there is none.
func splitPartition(name string) (topic string, partition int32, err error) {
	topic, number, found := strings.Cut(name, ":")
	if !found {
		return topic, -1, nil
	}
	index, err := strconv.ParseUint(number, 10, 31)
	if err != nil {
		return "", 0, fmt.Errorf("%q is not TOPIC or TOPIC:PARTITION", name)
	}
	return topic, int32(index), nil
}

// apply shuts the port first, so that a client which is disconnected and dials again is refused.
func (o Outage) apply(state *core.Core, srv *server.Server, id int32) error {
	switch o.Action {
	case "kill":
		srv.Shut(id)
		return state.KillBroker(id)
	case "stop":
		if err := state.CheckStop(id); err != nil {
			return err
		}
		srv.Shut(id)
		return state.StopBroker(id)
	case "freeze":
		return state.FreezeBroker(id)
	}
	return fmt.Errorf("the action is kill, stop or freeze, not %q", o.Action)
}

// outageOver is called under the lock.
func (c *Cluster) outageOver() { go c.endOutages() }

// endOutages brings back the brokers whose time is up.
func (c *Cluster) endOutages() {
	err := c.changePorts(func(srv *server.Server) error {
		return c.control(func(state *core.Core) error { return state.EndOutages(srv.Open) })
	})
	if err != nil && !errors.Is(err, ErrClosed) {
		c.opts.Logger.Error(fmt.Sprintf("a broker stays down after its outage: %v", err))
	}
}
