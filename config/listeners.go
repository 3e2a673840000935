package config

import (
	"cmp"
	"fmt"
	"math"
	"net"
	"net/netip"
	"slices"
	"strings"
)

// maxListeners bounds the listeners of a broker.
const maxListeners = 32

// Protocol is a listener's security protocol.
type Protocol string

// Kafka's security protocols.
const (
	Plaintext     Protocol = "PLAINTEXT"
	SSL           Protocol = "SSL"
	SASLPlaintext Protocol = "SASL_PLAINTEXT"
	SASLSSL       Protocol = "SASL_SSL"
)

var protocols = []Protocol{Plaintext, SSL, SASLPlaintext, SASLSSL}

// UsesSASL reports whether clients must log in.
func (p Protocol) UsesSASL() bool { return p == SASLPlaintext || p == SASLSSL }

// UsesTLS reports whether connections are encrypted.
func (p Protocol) UsesTLS() bool { return p == SSL || p == SASLSSL }

// ListenerSpec describes a listener that every broker has. Its mechanisms, JAAS configuration
// and key store are in Options.Settings, under Kafka's prefix "listener.name.NAME.".
type ListenerSpec struct {
	Name string
	// Protocol is by default what listener.security.protocol.map gives, or the name if that
	// is a protocol, or Plaintext. Options.Users adds SASL to it, and Options.TLS adds TLS.
	Protocol Protocol
	// Host is the address to listen on; Options.Host by default.
	Host string
	// Port is the port of the first broker, and the others follow it. Zero picks free ports.
	Port int
	// Advertise is as Options.Advertise, and may also be :PORT.
	Advertise string
	// Users can log in on this listener, which must use SASL. As in Kafka, their SCRAM
	// credentials belong to the cluster, so they also hold on its other listeners.
	Users []User
	// TLSDir, as TLS.Dir, keeps the CA of a made certificate. It counts if the protocol uses TLS,
	// there is no key store, and Options.TLS, which would encrypt every listener, is off.
	TLSDir string
}

// BrokerListener is a listener with everything resolved. It never changes.
type BrokerListener struct {
	// Name is in upper case.
	Name string
	// Protocol is what the listener speaks, and Declared is that before Options.Users and Options.TLS.
	Protocol, Declared Protocol
	Host               string
	// Brokers holds each broker's addresses, in order of id.
	Brokers []ListenerAddress
	// Guess says that a neighbouring container is told the address that it reached, whatever is advertised.
	Guess bool
	// MaxConnections bounds each broker's connections on this listener.
	MaxConnections int

	// Mechanisms are the SASL mechanisms that it offers.
	Mechanisms []string
	// PlainUsers are those who can log in with PLAIN.
	PlainUsers []User
	// Tokens says who can log in with OAUTHBEARER, if it is among Mechanisms.
	Tokens TokenRules
	// ClientAuth is the ssl.client.auth in force: required, requested or none.
	ClientAuth string
	// KeyStore says that its certificate comes from the ssl.keystore settings. Otherwise TLS describes it.
	KeyStore bool
	TLS      TLS

	jaas  map[string]map[string]string // by mechanism
	store *Store                       // as at the start
}

// ListenerAddress is one broker's place on a listener.
type ListenerAddress struct {
	// Port is zero for a free one.
	Port int
	// Where these are zero, clients are told the host that they reached, and the port that is open.
	AdvertisedHost string
	AdvertisedPort int
}

// Listeners returns the listeners that every broker has. There is at least one, and the first
// is the one that Options.Host, Port and Advertise describe.
func (s *Store) Listeners() []*BrokerListener { return slices.Clone(s.listeners) }

// Setting returns the value that a broker setting had for this listener at the start, and the
// name that supplied it. The listener's prefix wins; a mechanism, if not empty, wins under that.
func (l *BrokerListener) Setting(mechanism, name string) (value, source string) {
	source = name
	for _, candidate := range []string{l.prefixed("", name), l.prefixed(mechanism, name)} {
		if _, set := l.store.static[candidate]; set {
			source = candidate
		}
	}
	value = l.store.release.brokerRow(name).first(source, l.store.static)
	if value == null {
		return "", source
	}
	return value, source
}

func (l *BrokerListener) prefixed(mechanism, name string) string {
	if mechanism != "" {
		name = mechanism + "." + name
	}
	return strings.ToLower(listenerPrefix + l.Name + "." + name)
}

func isListenerName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`,:/"'=`, r) })
}

// takeListeners moves the listeners of o.Settings to o.Listeners, and makes the first agree with o's own address.
func (o *Options) takeListeners() error {
	if len(o.Listeners) == 0 {
		specs, err := ParseListeners(o.Settings)
		if err != nil {
			return err
		}
		for i := range specs {
			specs[i].Host = cmp.Or(o.Host, specs[i].Host)
		}
		o.Listeners = specs
		if len(specs) > 0 {
			o.Host = specs[0].Host
		}
	}
	delete(o.Settings, Listeners)
	delete(o.Settings, AdvertisedListeners)
	if len(o.Listeners) > 0 {
		first := &o.Listeners[0]
		first.Port, first.Advertise = cmp.Or(o.Port, first.Port), cmp.Or(o.Advertise, first.Advertise)
		o.Port, o.Advertise = first.Port, first.Advertise
	}
	return nil
}

// resolveListeners gives the store its listeners.
func (o *Options) resolveListeners(s *Store) error {
	specs := slices.Clone(o.Listeners)
	if len(specs) == 0 {
		specs = []ListenerSpec{{Name: string(o.secured(Plaintext)), Protocol: Plaintext, Port: o.Port, Advertise: o.Advertise}}
	}
	for i := range specs {
		specs[i].Name, specs[i].Host = strings.ToUpper(specs[i].Name), cmp.Or(specs[i].Host, o.Host)
	}
	if err := checkDistinct(specs); err != nil {
		return err
	}
	step := portStep(specs, o.Brokers)
	for _, spec := range specs {
		l, err := o.newListener(s, spec, step)
		if err != nil {
			return err
		}
		s.listeners = append(s.listeners, l)
	}
	return setPorts(s.listeners[0].Brokers, o.Ports)
}

func setPorts(brokers []ListenerAddress, ports []int) error {
	if len(ports) > 0 && len(ports) != len(brokers) {
		return fmt.Errorf("give one port for each of the %d brokers, not %d", len(brokers), len(ports))
	}
	for i, port := range ports {
		if port < 0 || port > math.MaxUint16 {
			return fmt.Errorf("a broker's port must be 0 to %d, not %d", math.MaxUint16, port)
		}
		if port != 0 && slices.Contains(ports[:i], port) {
			return fmt.Errorf("two brokers have port %d", port)
		}
		brokers[i].Port = port
	}
	return nil
}

func (o *Options) newListener(s *Store, spec ListenerSpec, step int) (l *BrokerListener, err error) {
	l = &BrokerListener{Name: spec.Name, Declared: Protocol(strings.ToUpper(string(spec.Protocol))), Host: spec.Host, store: s}
	if l.Declared == "" {
		l.Declared, err = mappedProtocol(o.Settings, spec.Name)
		if err != nil {
			return nil, err
		}
		l.Declared = cmp.Or(l.Declared, Plaintext)
	}
	if !slices.Contains(protocols, l.Declared) {
		return nil, fmt.Errorf("the protocol of listener %s is one of %s, not %q", l.Name, protocols, spec.Protocol)
	}
	l.Protocol = o.secured(l.Declared)
	l.Brokers, err = addresses(spec, o.Brokers, step)
	if err != nil {
		return nil, err
	}
	l.MaxConnections = math.MaxInt32
	if limit, source := l.Setting("", "max.connections"); source != "max.connections" {
		l.MaxConnections = int(toInt(limit))
	}
	l.Guess = o.Container && (len(o.Listeners) == 0 || l.Brokers[0].AdvertisedHost == "")
	for i := range l.Brokers {
		if l.Guess && l.Brokers[i].AdvertisedHost == "" {
			l.Brokers[i].AdvertisedHost = "localhost"
		}
	}
	return l, cmp.Or(o.resolveSASL(l, spec.Users), o.resolveTLS(l, spec.TLSDir))
}

// checkDistinct applies the rules of KafkaConfig: a name is used once, and so is a port,
// except on one IPv4 and one IPv6 address.
func checkDistinct(specs []ListenerSpec) error {
	if len(specs) > maxListeners {
		return fmt.Errorf("a broker has at most %d listeners, not %d", maxListeners, len(specs))
	}
	for i, l := range specs {
		if !isListenerName(l.Name) {
			return fmt.Errorf("a listener cannot be named %q", l.Name)
		}
		for _, other := range specs[:i] {
			a, _ := netip.ParseAddr(l.Host)
			b, _ := netip.ParseAddr(other.Host)
			switch twoFamilies := a.IsValid() && b.IsValid() && a.Is4() != b.Is4(); {
			case l.Name == other.Name:
				return fmt.Errorf("the listener %s is given twice", l.Name)
			case l.Port != 0 && l.Port == other.Port && !twoFamilies:
				return fmt.Errorf("the listeners %s and %s both have port %d", other.Name, l.Name, l.Port)
			}
		}
	}
	return nil
}

// portStep returns the least distance between brokers' ports at which no two listeners' ports meet.
func portStep(specs []ListenerSpec, brokers int) int {
	step := 1
	meets := func(low ListenerSpec) bool {
		return low.Port != 0 && slices.ContainsFunc(specs, func(high ListenerSpec) bool {
			gap := high.Port - low.Port
			return gap > 0 && gap%step == 0 && gap/step < brokers
		})
	}
	for slices.ContainsFunc(specs, meets) {
		step++
	}
	return step
}

func addresses(spec ListenerSpec, brokers, step int) ([]ListenerAddress, error) {
	advertised := strings.Split(spec.Advertise, ",")
	if len(advertised) != 1 && len(advertised) != brokers {
		return nil, fmt.Errorf("cannot advertise %q: give one address, or one for each of the %d brokers", spec.Advertise, brokers)
	}
	list := make([]ListenerAddress, brokers)
	for i := range list {
		host, port, err := splitListenerAdvertise(strings.TrimSpace(advertised[i%len(advertised)]))
		if err != nil {
			return nil, err
		}
		bound, boundErr := nthPort(spec.Port, i, brokers, step)
		if len(advertised) == 1 {
			port, err = nthPort(port, i, brokers, step)
		}
		if err := cmp.Or(boundErr, err); err != nil {
			return nil, err
		}
		list[i] = ListenerAddress{Port: bound, AdvertisedHost: host, AdvertisedPort: port}
	}
	return list, nil
}

func nthPort(first, n, brokers, step int) (int, error) {
	if last := math.MaxUint16 - (brokers-1)*step; first < 0 || first > last {
		return 0, fmt.Errorf("the first broker's port must be 0 to %d, not %d", last, first)
	}
	if first == 0 {
		return 0, nil
	}
	return first + n*step, nil
}

// splitListenerAdvertise is SplitAdvertise for an address whose host may be left out.
func splitListenerAdvertise(address string) (host string, port int, err error) {
	if address == "" {
		return "", 0, nil
	}
	if host, _, err := net.SplitHostPort(address); err == nil && host == "" {
		if _, port, err := SplitAdvertise("localhost" + address); err == nil {
			return "", port, nil
		}
	}
	return SplitAdvertise(address)
}
