package main

import (
	"errors"
	"fmt"
	"net"
	"strconv"

	"github.com/kafsim/kafsim/broker/httpapi"
)

const loopback = "127.0.0.1"

// controlPort is the control API's open port, with the guards that it needs there.
type controlPort struct {
	// sockets has a second, on loopback, where a container's health check would not find the first.
	sockets []net.Listener
	guards  httpapi.Options
	// warning is for the log, if it is not empty.
	warning string
}

func (p controlPort) addr() *net.TCPAddr { return p.sockets[0].Addr().(*net.TCPAddr) }

func (p controlPort) url() string {
	host := p.addr().IP.String()
	if p.addr().IP.IsUnspecified() {
		host = "localhost"
	}
	return "http://" + net.JoinHostPort(host, strconv.Itoa(p.addr().Port))
}

func (p controlPort) close() {
	for _, socket := range p.sockets {
		_ = socket.Close()
	}
}

// openControlPort never leaves the control API open to those whom the brokers would refuse.
func (f *startFlags) openControlPort(host string) (controlPort, error) {
	socket, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(f.httpPort)))
	if err != nil {
		return controlPort{}, fmt.Errorf("the control API cannot open its port (see --host and --http-port): %w", err)
	}
	p := controlPort{sockets: []net.Listener{socket}}
	addr := p.addr()
	p.guards = httpapi.Options{Token: f.httpToken, AnyHost: !addr.IP.IsLoopback()}
	switch {
	case !p.guards.AnyHost || p.guards.Token != "":
	case len(f.opts.OAuthClients) > 0:
		p.guards.LocalControl = true // clients elsewhere must reach the token endpoint, so the port cannot stay on loopback
	case declaresLogins(f.opts):
		p.close()
		p, err = f.openControlPort(loopback)
		p.warning = "a listener authenticates its clients and there is no --http-token (KAFSIM_HTTP_TOKEN), so the control API stays on loopback"
		return p, err
	case f.opts.Authenticates():
		p.close()
		return controlPort{}, errors.New("clients must authenticate, but the control API would let anyone in beyond loopback: set --http-token")
	case !f.container:
		// A server.properties can ask for every interface without its user having thought of this port.
		p.warning = fmt.Sprintf("anyone who reaches port %d controls the cluster; give --host 127.0.0.1 or --http-token to prevent that", addr.Port)
	}
	if f.container && !addr.IP.IsUnspecified() && addr.IP.String() != loopback {
		// If the port is taken there, the health check still tries the listener's host.
		if local, err := net.Listen("tcp", net.JoinHostPort(loopback, strconv.Itoa(addr.Port))); err == nil {
			p.sockets = append(p.sockets, local)
		}
	}
	return p, nil
}
