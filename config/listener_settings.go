package config

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
)

// The settings that say where a Kafka broker listens, and what it tells clients.
const (
	Listeners           = "listeners"
	AdvertisedListeners = "advertised.listeners"
)

const protocolMap = "listener.security.protocol.map"

// ParseListeners returns the listeners that Kafka's settings declare, without the controller's.
// The first is the one meant for clients. Without the Listeners setting, they are those of
// AdvertisedListeners with no Host; a lone one has no Port either, since it may be mapped.
// With neither setting there are none, unless the protocol map secures Kafka's default listener, PLAINTEXT.
func ParseListeners(settings map[string]string) ([]ListenerSpec, error) {
	bound, err := brokerEndpoints(settings, Listeners)
	if err != nil {
		return nil, err
	}
	advertised, err := brokerEndpoints(settings, AdvertisedListeners)
	if err != nil {
		return nil, err
	}
	var specs []ListenerSpec
	for _, e := range bound {
		specs = append(specs, ListenerSpec{Name: e.name, Host: cmp.Or(e.host, "0.0.0.0"), Port: e.port})
		// KafkaConfig advertises a listener's own host by default, and a certificate may hold that name.
		if e.host != "" && net.ParseIP(e.host) == nil {
			specs[len(specs)-1].Advertise = e.host
		}
	}
	for _, e := range advertised {
		if len(bound) == 0 {
			specs = append(specs, ListenerSpec{Name: e.name, Port: e.port})
		}
		i := slices.IndexFunc(specs, func(l ListenerSpec) bool { return l.Name == e.name })
		if i < 0 {
			return nil, fmt.Errorf("%s names the listener %s, which is not in %s", AdvertisedListeners, e.name, Listeners)
		}
		specs[i].Advertise = e.address()
		if _, _, err := splitListenerAdvertise(specs[i].Advertise); err != nil {
			return nil, fmt.Errorf("%s: %w", AdvertisedListeners, err)
		}
	}
	if len(specs) == 0 && securesDefaultListener(settings) {
		specs = []ListenerSpec{{Name: string(Plaintext)}}
	}
	if len(bound) == 0 && len(specs) == 1 {
		specs[0].Port = 0
	}
	for i := range specs {
		specs[i].Protocol, err = mappedProtocol(settings, specs[i].Name)
		if err != nil {
			return nil, err
		}
	}
	if err := checkDistinct(specs); err != nil {
		return nil, fmt.Errorf("%s: %w", Listeners, err)
	}
	return specs, nil
}

func securesDefaultListener(settings map[string]string) bool {
	return slices.ContainsFunc(entries(strings.ToUpper(settings[protocolMap])), func(pair string) bool {
		listener, protocol, _ := strings.Cut(pair, ":")
		return Protocol(trim(listener)) == Plaintext && Protocol(trim(protocol)) != Plaintext
	})
}

// entries leaves out the empty item after a last comma, as Kafka 3 does in these lists.
func entries(list string) []string {
	return slices.DeleteFunc(splitList(list), func(item string) bool { return item == "" })
}

// mappedProtocol returns a listener's protocol, or none if there is no map and its name is not one.
func mappedProtocol(settings map[string]string, name string) (Protocol, error) {
	pairs := entries(strings.ToUpper(settings[protocolMap]))
	var found Protocol
	for _, pair := range pairs {
		listener, text, _ := strings.Cut(pair, ":")
		protocol := Protocol(strings.TrimSpace(text))
		if !slices.Contains(protocols, protocol) {
			return "", fmt.Errorf("%s cannot hold %q; an entry is NAME:PROTOCOL, with one of %s", protocolMap, pair, protocols)
		}
		if strings.TrimSpace(listener) == name {
			found = protocol
		}
	}
	switch {
	case found != "":
		return found, nil
	case slices.Contains(protocols, Protocol(name)):
		return Protocol(name), nil
	case len(pairs) > 0 || strings.Contains(name, "SASL") || strings.Contains(name, "SSL"):
		return "", fmt.Errorf("%s gives no protocol for the listener %s, which is in %s", protocolMap, name, Listeners)
	}
	return "", nil
}

type endpoint struct {
	text, name, host string
	port             int
}

func (e endpoint) address() string {
	if e.port == 0 {
		return e.host
	}
	return net.JoinHostPort(e.host, strconv.Itoa(e.port))
}

// brokerEndpoints returns a setting's listeners other than the controller's. The first
// is the brokers' own only if there is no other.
func brokerEndpoints(settings map[string]string, setting string) ([]endpoint, error) {
	all, err := parseEndpoints(setting, settings[setting])
	if err != nil || len(all) == 0 {
		return nil, err
	}
	controllers := splitList(strings.ToUpper(cmp.Or(settings["controller.listener.names"], "CONTROLLER")))
	endpoints := slices.DeleteFunc(all, func(e endpoint) bool { return slices.Contains(controllers, e.name) })
	if len(endpoints) == 0 {
		return nil, fmt.Errorf("%s %q has no listener for clients", setting, settings[setting])
	}
	if len(endpoints) > 1 && strings.EqualFold(endpoints[0].name, strings.TrimSpace(settings["inter.broker.listener.name"])) {
		endpoints[0], endpoints[1] = endpoints[1], endpoints[0]
	}
	return endpoints, nil
}

func parseEndpoints(setting, list string) ([]endpoint, error) {
	var endpoints []endpoint
	for _, text := range entries(list) {
		name, address, _ := strings.Cut(text, "://")
		name = strings.ToUpper(name)
		host, digits, _ := net.SplitHostPort(address)
		port, err := strconv.ParseUint(digits, 10, 16)
		if !isListenerName(name) || err != nil {
			return nil, fmt.Errorf("%s cannot hold %q; a listener is NAME://HOST:PORT", setting, text)
		}
		if slices.ContainsFunc(endpoints, func(e endpoint) bool { return e.name == name }) {
			return nil, fmt.Errorf("%s names the listener %s twice", setting, name)
		}
		endpoints = append(endpoints, endpoint{text, name, host, int(port)})
	}
	return endpoints, nil
}
