package core

import (
	"net"
	"slices"
	"strconv"
)

// Endpoint is where clients are told to find a broker. A zero field is not advertised:
// clients are then told the host that they reached, or the port that the broker listens on.
type Endpoint struct {
	Host string
	Port int32
}

func (e Endpoint) String() string {
	if e.Port == 0 {
		return e.Host
	}
	return net.JoinHostPort(e.Host, strconv.Itoa(int(e.Port)))
}

// Advertise sets a broker's endpoint on the first listener. It outlives a reset, as the port mapping behind it does.
func (c *Core) Advertise(id int32, e Endpoint) error {
	err := c.CheckBroker(id)
	if err == nil {
		c.runner.listeners[0].sockets[id].advertised = e
	}
	return err
}

// Advertised returns the endpoint set for a broker that exists, on the listener with this index.
func (c *Core) Advertised(listener int, id int32) Endpoint {
	return c.runner.listeners[listener].sockets[id].advertised
}

// node is a broker as replies describe it.
type node struct {
	id   int32
	host string
	port int32
	rack *string
}

// noNode is what a reply holds where it has no broker to name (Node.noNode).
var noNode = node{id: -1, port: -1}

// node returns a broker that exists, as the caller can reach it on its listener.
func (c *Core) node(call *Call, id int32) node {
	n := node{id: id}
	n.host, n.port = call.conn.listener.address(id, call.conn.peer)
	if b := c.cluster.Broker(id); b.Rack != "" {
		n.rack = &b.Rack
	}
	return n
}

// liveNodes returns the brokers that are not fenced, in order of id.
func (c *Core) liveNodes(call *Call) []node {
	var nodes []node
	for _, b := range c.brokers {
		if !b.Fenced {
			nodes = append(nodes, c.node(call, b.ID))
		}
	}
	return nodes
}

// leaderEndpoints returns the live brokers among the leaders that a reply names (KIP-951).
func (c *Core) leaderEndpoints(call *Call, leaders []int32) []node {
	if len(leaders) == 0 {
		return nil
	}
	return slices.DeleteFunc(c.liveNodes(call), func(n node) bool { return !slices.Contains(leaders, n.id) })
}
