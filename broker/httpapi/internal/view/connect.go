package view

import (
	"cmp"
	"net"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/config"
)

// Connect is what a client must be told. It holds no secret.
type Connect struct {
	Listeners []Listener `json:"listeners"`
	// Users are those that were given at the start.
	Users  []string `json:"users"`
	CAFile string   `json:"caFile,omitempty"`
}

// Listener is one way in.
type Listener struct {
	Name              string          `json:"name"`
	Protocol          config.Protocol `json:"protocol"`
	Mechanisms        []string        `json:"mechanisms"`
	Bootstrap         string          `json:"bootstrap"`
	ClientCertificate bool            `json:"clientCertificate,omitempty"`
}

// Connect describes each listener.
func (v *Views) Connect() Connect {
	var configured []*config.BrokerListener
	v.runner.Step(func(state *core.Core) { configured = state.Settings().Listeners() })
	c := Connect{Users: v.runner.SCRAMUsersAtStart()}
	for i, status := range v.cluster.Status().Listeners {
		l := configured[i]
		c.Listeners = append(c.Listeners, Listener{
			Name: l.Name, Protocol: l.Protocol, Mechanisms: append([]string{}, l.Mechanisms...), Bootstrap: bootstrap(status),
			ClientCertificate: l.Protocol.UsesTLS() && l.ClientAuth == "required",
		})
		for _, user := range l.PlainUsers {
			c.Users = append(c.Users, user.Name)
		}
		if l.Protocol.UsesTLS() && !l.KeyStore && l.TLS.Dir != "" && l.TLS.CertFile == "" {
			c.CAFile, _ = filepath.Abs(filepath.Join(l.TLS.Dir, "ca.pem")) // the file was written by this path
		}
	}
	slices.Sort(c.Users)
	c.Users = first(maxRows, slices.Compact(c.Users))
	return c
}

func bootstrap(l broker.ListenerStatus) string {
	addresses := make([]string, len(l.Addresses))
	for i, open := range l.Addresses {
		addresses[i] = cmp.Or(l.Advertised[i], open)
		if _, _, err := net.SplitHostPort(addresses[i]); err != nil { // only a host is advertised
			_, port, _ := net.SplitHostPort(open)
			addresses[i] = net.JoinHostPort(strings.Trim(addresses[i], "[]"), port)
		}
	}
	return strings.Join(addresses, ",")
}
