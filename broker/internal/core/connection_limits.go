package core

import (
	"net/netip"
	"time"
)

// atAddressLimit reports whether a broker has all the connections that max.connections.per.ip allows an address.
func (c *Core) atAddressLimit(b *brokerState, from netip.Addr) bool {
	room := c.settings.BrokerOn(b.ID).ConnectionsAllowed(from)
	if len(b.conns) < room {
		return false
	}
	for _, conn := range b.conns {
		if conn.peer.Remote.Addr() == from {
			room--
		}
	}
	return room <= 0
}

// acceptDelay counts a new connection against max.connection.creation.rate, and returns how long it
// waits to be served. As in ConnectionQuotas, those over the rate wait in line, each for at most one window.
func (c *Core) acceptDelay(b *brokerState) time.Duration {
	inLine := max(b.acceptsAt.Sub(c.now.Time), 0)
	rate := c.settings.BrokerOn(b.ID).MaxConnectionCreationRate
	wait := inLine + b.accepted.Count(rate, c.quotaWindow(), c.now.Add(inLine))
	b.acceptsAt = c.now.Add(wait)
	return wait
}

// AcceptDelay returns how long the transport waits before it reads from a new connection.
func (conn *Conn) AcceptDelay() time.Duration { return conn.acceptDelay }
