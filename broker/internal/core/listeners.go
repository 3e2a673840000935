package core

import (
	"cmp"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/kafsim/kafsim/config"
)

// listener is one of the listeners that every broker has.
type listener struct {
	*config.BrokerListener
	sockets map[int32]*socket // by broker
}

// socket is one broker's place on a listener.
type socket struct {
	port       int32
	advertised Endpoint
}

func newListeners(settings *config.Store, ports []int) (listeners []listener) {
	for i, resolved := range settings.Listeners() {
		l := listener{resolved, map[int32]*socket{}}
		for j, address := range l.Brokers {
			l.sockets[settings.FirstBroker()+int32(j)] = &socket{
				port:       int32(ports[i*len(l.Brokers)+j]),
				advertised: Endpoint{address.AdvertisedHost, int32(address.AdvertisedPort)},
			}
		}
		listeners = append(listeners, l)
	}
	return listeners
}

// address returns what a client is told about a broker that exists.
func (l *listener) address(broker int32, peer Peer) (host string, port int32) {
	s := l.sockets[broker]
	if peer.Direct {
		return peer.Host, s.port
	}
	return cmp.Or(s.advertised.Host, peer.Host), cmp.Or(s.advertised.Port, s.port)
}

// isFull reports whether a broker has as many connections on the listener as its max.connections allows.
func (l *listener) isFull(b *brokerState) bool {
	if len(b.conns) < l.MaxConnections {
		return false
	}
	room := l.MaxConnections
	for _, conn := range b.conns {
		if conn.listener == l {
			room--
		}
	}
	return room <= 0
}

// scramUsers returns the users whose SCRAM credentials a cluster starts with. Of two with one name, the last wins.
func scramUsers(opts config.Options) []config.User {
	users := slices.Clone(opts.SCRAMUsers)
	for _, l := range opts.Listeners {
		users = append(users, slices.DeleteFunc(slices.Clone(l.Users), func(u config.User) bool { return slices.Contains(users, u) })...)
	}
	return append(users, opts.Users...)
}

// brokerIdentity returns the settings that say which broker was asked.
func (c *Core) brokerIdentity(call *Call) map[string]string {
	n := c.node(call, call.conn.broker)
	var bound, advertised []string
	for _, l := range c.runner.listeners {
		peer := call.conn.peer
		peer.Direct = peer.Direct && l.Guess
		host, port := l.address(n.id, peer)
		bound = append(bound, l.Name+"://"+net.JoinHostPort(l.Host, strconv.Itoa(int(l.sockets[n.id].port))))
		advertised = append(advertised, l.Name+"://"+net.JoinHostPort(host, strconv.Itoa(int(port))))
	}
	id := strconv.Itoa(int(n.id))
	identity := map[string]string{
		"node.id": id, "broker.id": id, "process.roles": "broker",
		config.Listeners: strings.Join(bound, ","), config.AdvertisedListeners: strings.Join(advertised, ","),
	}
	if n.rack != nil {
		identity["broker.rack"] = *n.rack
	}
	return identity
}
