package broker

import (
	"net"
	"slices"
	"strconv"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/config"
)

// ListenerStatus describes a listener.
type ListenerStatus struct {
	Name     string          `json:"name"`
	Protocol config.Protocol `json:"protocol"`
	// Mechanisms are the SASL mechanisms that it offers.
	Mechanisms []string `json:"mechanisms,omitempty"`
	// Addresses holds each broker's host:port for a client on this machine, in order of id.
	Addresses []string `json:"addresses"`
	// Advertised holds what clients are told for each, which is empty for the address that they reached.
	Advertised []string `json:"advertised"`
}

func describeListeners(settings *config.Store, ports []int) (list []ListenerStatus) {
	for i, l := range settings.Listeners() {
		status := ListenerStatus{Name: l.Name, Protocol: l.Protocol, Mechanisms: l.Mechanisms}
		host := l.Host
		if net.ParseIP(host).IsUnspecified() {
			host = "localhost"
		}
		for _, port := range ports[i*len(l.Brokers):][:len(l.Brokers)] {
			status.Addresses = append(status.Addresses, net.JoinHostPort(host, strconv.Itoa(port)))
		}
		list = append(list, status)
	}
	return list
}

func (c *Cluster) listenerStatus(state *core.Core) (list []ListenerStatus) {
	for i, l := range c.listeners {
		l.Mechanisms, l.Addresses = slices.Clone(l.Mechanisms), slices.Clone(l.Addresses)
		for _, b := range state.Cluster().Brokers() {
			l.Advertised = append(l.Advertised, state.Advertised(i, b.ID).String())
		}
		list = append(list, l)
	}
	return list
}
