package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kafsim/kafsim/config/internal/jaas"
)

const (
	enabledMechanisms = "sasl.enabled.mechanisms"
	jaasConfig        = "sasl.jaas.config"
	clientAuth        = "ssl.client.auth"
)

// loginModules names the JAAS login module of each mechanism.
var loginModules = map[string]string{
	Plain:       "org.apache.kafka.common.security.plain.PlainLoginModule",
	ScramSHA256: "org.apache.kafka.common.security.scram.ScramLoginModule",
	ScramSHA512: "org.apache.kafka.common.security.scram.ScramLoginModule",
	OAuthBearer: "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule",
}

// secured returns a declared protocol with what the options add to it.
func (o *Options) secured(declared Protocol) Protocol {
	protocol := Plaintext
	if declared.UsesTLS() || o.TLS.Enabled {
		protocol = SSL
	}
	if declared.UsesSASL() || len(o.Users)+len(o.OAuthClients) > 0 {
		return "SASL_" + protocol
	}
	return protocol
}

// JAAS returns the options of the listener's login module for a mechanism. They may hold passwords.
func (l *BrokerListener) JAAS(mechanism string) map[string]string {
	return maps.Clone(l.jaas[mechanism])
}

// resolveSASL finds a listener's mechanisms and users. own are the users of its spec.
func (o *Options) resolveSASL(l *BrokerListener, own []User) error {
	if !l.Protocol.UsesSASL() {
		if len(own) > 0 {
			return fmt.Errorf("the listener %s has users, so its protocol must be %s or %s", l.Name, SASLPlaintext, SASLSSL)
		}
		return nil
	}
	users := slices.Concat(o.Users, own)
	if err := cmp.Or(checkUsers(users), l.resolveMechanisms(len(users) > 0)); err != nil {
		return err
	}
	l.jaas = map[string]map[string]string{}
	for _, mechanism := range l.Mechanisms {
		options, err := o.loginModule(l, mechanism)
		if err != nil {
			return err
		}
		if options == nil && len(users) == 0 && mechanism != OAuthBearer {
			return l.errNoJAAS(mechanism)
		}
		l.jaas[mechanism] = options
	}
	l.PlainUsers = users
	for _, option := range sortedKeys(l.jaas[Plain]) {
		name, isUser := strings.CutPrefix(option, "user_")
		if isUser && !slices.ContainsFunc(users, func(u User) bool { return u.Name == name }) {
			l.PlainUsers = append(l.PlainUsers, User{name, l.jaas[Plain][option]})
		}
	}
	return o.resolveTokens(l)
}

func (l *BrokerListener) resolveMechanisms(hasUsers bool) error {
	list, source := l.Setting("", enabledMechanisms)
	if _, set := l.store.static[source]; !set && hasUsers {
		list = strings.Join(passwordMechanisms, ",")
	}
	var unserved []string
	for _, name := range splitList(list) {
		if slices.Contains(mechanisms, name) {
			l.Mechanisms = append(l.Mechanisms, name)
		} else {
			unserved = append(unserved, name)
		}
	}
	if len(l.Mechanisms) == 0 || (len(unserved) > 0 && !l.Declared.UsesSASL()) {
		return fmt.Errorf("%s is %q for the listener %s; the mechanisms that kafsim speaks are %s", source, list, l.Name, strings.Join(mechanisms, ", "))
	}
	if len(unserved) > 0 {
		l.store.notices = append(l.store.notices, fmt.Sprintf("the listener %s does not offer %q, which kafsim does not speak", l.Name, strings.Join(unserved, ", ")))
	}
	for _, mechanism := range l.Mechanisms {
		class, source := l.Setting(mechanism, callbackHandler)
		foreign := class != "" && !strings.HasPrefix(class, "org.apache.kafka.") && source == l.prefixed(mechanism, baseName(source))
		if foreign && slices.Contains(passwordMechanisms, mechanism) && !hasUsers {
			return fmt.Errorf("%s: kafsim cannot run the Java class %q to check passwords; name the users in %s instead", source, class, l.prefixed(mechanism, jaasConfig))
		}
	}
	return nil
}

// loginModule returns the options of a mechanism's login module, or nil if the listener has no JAAS
// configuration. As in JaasContext, the setting wins, then the file's section for the listener, then KafkaServer.
func (o *Options) loginModule(l *BrokerListener, mechanism string) (map[string]string, error) {
	setting := l.prefixed(mechanism, jaasConfig)
	if text, set := l.store.static[setting]; set {
		modules, err := jaas.ParseModules(text)
		if err == nil && len(modules) != 1 {
			err = fmt.Errorf("it must hold one login module, not %d", len(modules))
		}
		if err == nil && modules[0].Class != loginModules[mechanism] {
			err = errors.New("its login module must be " + loginModules[mechanism])
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", setting, err)
		}
		return modules[0].Options, nil
	}
	if o.JAASFile == "" || !l.Declared.UsesSASL() {
		return nil, nil
	}
	sections, err := jaas.ReadFile(o.JAASFile)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", jaasFileProperty, err)
	}
	modules, found := sections[strings.ToLower(l.Name)+".KafkaServer"]
	if !found {
		modules, found = sections["KafkaServer"]
	}
	if !found {
		return nil, fmt.Errorf("%s: %s has no section KafkaServer or %s.KafkaServer", jaasFileProperty, o.JAASFile, strings.ToLower(l.Name))
	}
	options := map[string]string{}
	for _, module := range slices.Backward(modules) { // the first to have an option wins
		if module.Class == loginModules[mechanism] {
			maps.Copy(options, module.Options)
		}
	}
	return options, nil
}

// jaasFileProperty is the system property by which Kafka is given Options.JAASFile.
const jaasFileProperty = "java.security.auth.login.config"

func (l *BrokerListener) errNoJAAS(mechanism string) error {
	wanted := l.prefixed(mechanism, jaasConfig)
	if _, source := l.Setting("", jaasConfig); l.store.static[source] != "" {
		return fmt.Errorf("%s is not read by a broker unless it names the listener and the mechanism, as in %s", source, wanted)
	}
	return fmt.Errorf("%s has %s as %s with %s, but no JAAS configuration: give %s, a JAAS file or users", Listeners, l.Name, l.Protocol, mechanism, wanted)
}

// resolveTLS finds where a listener's certificate comes from, and whether clients need one. dir is its spec's.
func (o *Options) resolveTLS(l *BrokerListener, dir string) error {
	l.ClientAuth = "none"
	if !l.Protocol.UsesTLS() {
		return nil
	}
	given := func(name string) bool { value, _ := l.Setting("", name); return value != "" }
	l.KeyStore = l.Declared.UsesTLS() && o.TLS.CertFile == "" && (given("ssl.keystore.location") || given("ssl.keystore.key"))
	l.TLS = o.TLS
	if !l.KeyStore && !l.TLS.Enabled {
		l.TLS = TLS{Enabled: dir != "", Dir: dir}
	}
	if !l.KeyStore && !l.TLS.Enabled {
		return fmt.Errorf("%s has %s as %s, but no key store: give ssl.keystore.location, or turn TLS on for a made certificate", Listeners, l.Name, l.Declared)
	}
	// ChannelBuilders gives a SASL_SSL listener only the ssl.client.auth under its own prefix.
	value, source := l.Setting("", clientAuth)
	if l.Declared != SASLSSL || source != clientAuth || o.TLS.ClientCAFile != "" {
		l.ClientAuth = value
	} else if value != "none" {
		l.store.notices = append(l.store.notices, fmt.Sprintf("as in Kafka, %s does not apply to the SASL_SSL listener %s; %s would", clientAuth, l.Name, l.prefixed("", clientAuth)))
	}
	if l.ClientAuth != "none" && o.TLS.CertFile != "" && o.TLS.ClientCAFile == "" && (!l.Declared.UsesTLS() || !given("ssl.truststore.location")) {
		return fmt.Errorf("%s with a certificate of your own needs a client CA", source)
	}
	return nil
}

// Authenticates reports whether the listener can ask clients who they are.
func (l *BrokerListener) Authenticates() bool { return l.Protocol.UsesSASL() || l.ClientAuth != "none" }

// reads reports whether a setting given at start has an effect on the listener.
func (l *BrokerListener) reads(name string) bool {
	base := baseName(name)
	switch {
	case base == jaasConfig:
		return slices.ContainsFunc(l.Mechanisms, func(m string) bool { return name == l.prefixed(m, base) })
	case l.Protocol.UsesSASL() && slices.Contains(saslListenerSettings, base):
	case l.readsForTokens(base):
	case l.Protocol.UsesTLS() && slices.Contains(tlsListenerSettings, base):
	case l.Declared.UsesTLS() && slices.Contains(storeSettings, base):
	case base == "max.connections":
	default:
		return false
	}
	return name == base || strings.HasPrefix(name, l.prefixed("", ""))
}

// The settings that a listener reads at start, with or without its prefix.
var (
	saslListenerSettings = []string{enabledMechanisms, "connections.max.reauth.ms"}
	tlsListenerSettings  = []string{clientAuth, "ssl.principal.mapping.rules"}
	storeSettings        = []string{
		"ssl.enabled.protocols", "ssl.key.password", "ssl.keystore.certificate.chain", "ssl.keystore.key", "ssl.keystore.location",
		"ssl.keystore.password", "ssl.keystore.type", "ssl.truststore.certificates", "ssl.truststore.location",
		"ssl.truststore.password", "ssl.truststore.type",
	}
)

// hasEffectAtStart is brokerHasEffect with the settings that are read only once.
func (s *Store) hasEffectAtStart(name string) bool {
	if isThrottle(name) || s.release.brokers().find(baseName(name)) == nil || !canHaveEffect(baseName(name)) {
		return false
	}
	return brokerHasEffect(name) || slices.Contains(startSettings, name) ||
		slices.ContainsFunc(s.listeners, func(l *BrokerListener) bool { return l.reads(name) })
}
