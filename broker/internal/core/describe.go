package core

import (
	"iter"
	"maps"
	"net/netip"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// This file tells the dashboard what the Go API has no name for.

// ClientConnection is an open connection. Its ClientID is that of its latest request.
type ClientConnection struct {
	Broker   int32
	ClientID string
	Host     netip.Addr
}

// ClientConnections yields the connections in order of broker. The caller must not give up the lock meanwhile.
func (c *Core) ClientConnections() iter.Seq[ClientConnection] {
	return func(yield func(ClientConnection) bool) {
		for _, b := range c.brokers {
			for _, conn := range b.conns {
				if !yield(ClientConnection{b.ID, conn.clientID, conn.peer.Remote.Addr().Unmap()}) {
					return
				}
			}
		}
	}
}

// ServedAPIs returns the APIs of the cluster's release, in order. It takes no lock.
func (r *Runner) ServedAPIs() []kmsg.Key { return slices.Sorted(maps.Keys(r.apis)) }

// SCRAMUsersAtStart returns the names that the options gave. It takes no lock.
func (r *Runner) SCRAMUsersAtStart() (names []string) {
	for _, user := range scramUsers(r.opts) {
		names = append(names, user.Name)
	}
	return names
}
