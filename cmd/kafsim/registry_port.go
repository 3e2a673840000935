package main

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
)

// openRegistryPort opens --registry-port on the control port's address, whose guards then suit it too.
// Without the flag, the result has no socket.
func (f *startFlags) openRegistryPort(control controlPort) (controlPort, error) {
	if f.registryPort == nil {
		return controlPort{}, nil
	}
	socket, err := net.Listen("tcp", net.JoinHostPort(control.addr().IP.String(), strconv.Itoa(*f.registryPort)))
	if err != nil {
		return controlPort{}, fmt.Errorf("the schema registry cannot open its port (see --host and --registry-port): %w", err)
	}
	return controlPort{sockets: []net.Listener{socket}}, nil
}

// divert gives the requests that arrive on this port to here, and all others to elsewhere.
func (p controlPort) divert(here, elsewhere http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr).Port == p.addr().Port {
			here.ServeHTTP(w, r)
		} else {
			elsewhere.ServeHTTP(w, r)
		}
	})
}

// registryURL holds the token as a password, which Confluent's serializers take from the URL by default.
func (i *instance) registryURL(token string) string {
	u, _ := url.Parse(cmp.Or(i.Registry, i.URL)) // controlPort.url made it
	if token != "" {
		u.User = url.UserPassword("kafsim", token)
	}
	return u.String()
}
