package config

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
)

// Listener is what Kafka's listener settings say about the options of the same names.
// Host is empty without Listeners, and Advertise without AdvertisedListeners.
type Listener struct {
	Host      string
	Port      int
	Advertise string
	// Notices says which listeners were taken.
	Notices []string
}

// SplitListener picks the first listener that is meant for clients. It also returns
// a copy of settings that lacks Listeners and AdvertisedListeners. A cluster serves
// every listener: [ParseListeners] returns them all.
func SplitListener(settings map[string]string) (Listener, map[string]string, error) {
	bound, err := clientEndpoint(settings, Listeners, "")
	if err != nil {
		return Listener{}, nil, err
	}
	advertised, err := clientEndpoint(settings, AdvertisedListeners, bound.name)
	if err != nil {
		return Listener{}, nil, err
	}
	var l Listener
	if bound.text != "" {
		l.Host, l.Port = cmp.Or(bound.host, "0.0.0.0"), bound.port
		l.Notices = append(l.Notices, bound.notice(settings, Listeners, "host and port"))
	}
	if advertised.text != "" {
		l.Advertise = net.JoinHostPort(cmp.Or(advertised.host, "localhost"), strconv.Itoa(advertised.port))
		l.Notices = append(l.Notices, advertised.notice(settings, AdvertisedListeners, "advertised address"))
	}
	rest := maps.Clone(settings)
	delete(rest, Listeners)
	delete(rest, AdvertisedListeners)
	return l, rest, nil
}

func (e endpoint) notice(settings map[string]string, setting, options string) string {
	notice := fmt.Sprintf("the client listener in %s is %q, which supplies the %s unless given directly", setting, e.text, options)
	protocol := e.name
	for _, pair := range splitList(settings["listener.security.protocol.map"]) {
		if name, mapped, _ := strings.Cut(pair, ":"); strings.EqualFold(name, e.name) {
			protocol = mapped
		}
	}
	if setting == Listeners && (strings.Contains(protocol, "SSL") || strings.Contains(protocol, "SASL")) {
		notice += fmt.Sprintf("; its protocol %q has no effect, since users and TLS have options of their own", protocol)
	}
	return notice
}

// clientEndpoint returns the listener with the preferred name, or else the first that is
// not the controller's. The brokers' own listener is taken only if there is no other.
func clientEndpoint(settings map[string]string, setting, preferred string) (endpoint, error) {
	list, set := settings[setting]
	if !set {
		return endpoint{}, nil
	}
	endpoints, err := brokerEndpoints(settings, setting)
	if err != nil {
		return endpoint{}, err
	}
	if len(endpoints) == 0 {
		return endpoint{}, fmt.Errorf("%s %q has no listener for clients", setting, list)
	}
	return endpoints[max(slices.IndexFunc(endpoints, func(e endpoint) bool { return e.name == preferred }), 0)], nil
}
