package load

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/kafsim/kafsim/config"
)

// isBitnami reports whether the variables were written for Bitnami's image.
func (l *loader) isBitnami() bool {
	return slices.ContainsFunc(l.env.kafkas(), func(name string) bool {
		return strings.HasPrefix(name, bitnamiPrefix) || name == "KAFKA_CLIENT_USERS"
	})
}

// bitnamiFile finds a file of the configuration directory, which the image fills from a second one.
func bitnamiFile(name string) string {
	return mounted("/bitnami/kafka/config/"+name, "/opt/bitnami/kafka/config/"+name)
}

// readBitnamiFiles gives each variable of logins that has a twin ending in _FILE the text of that file.
func (l *loader) readBitnamiFiles() error {
	for _, name := range []string{
		"KAFKA_CERTIFICATE_PASSWORD", "KAFKA_CLIENT_PASSWORDS", "KAFKA_CLIENT_USERS", "KAFKA_INTER_BROKER_PASSWORD", "KAFKA_INTER_BROKER_USER",
	} {
		variable, path := l.env.take(name + "_FILE")
		if path == "" {
			continue
		}
		text, err := readText(path)
		if err != nil {
			return fmt.Errorf("%s: %w", variable, err)
		}
		l.env.values[name] = strings.TrimSpace(text)
		if l.env.values[name] == "" { // or the image's well-known default would take its place
			return fmt.Errorf("%s: %s is empty", variable, path)
		}
	}
	return nil
}

// readBitnamiUsers gives the SASL listeners the users for whom Bitnami's image writes JAAS settings and SCRAM credentials.
func (l *loader) readBitnamiUsers() error {
	if !l.isBitnami() {
		return nil
	}
	if _, err := os.Stat(l.opts.JAASFile); err != nil && (l.opts.JAASFile == "" || strings.HasPrefix(l.opts.JAASFile, "/opt/bitnami/")) {
		l.opts.JAASFile = bitnamiFile("kafka_jaas.conf")
	}
	_, names := l.env.take("KAFKA_CLIENT_USERS")
	_, passwords := l.env.take("KAFKA_CLIENT_PASSWORDS")
	hasJAAS := l.opts.JAASFile != "" || slices.ContainsFunc(slices.Collect(maps.Keys(l.settings)), func(name string) bool {
		return strings.HasSuffix(name, ".sasl.jaas.config")
	})
	if names+passwords == "" && (hasJAAS || len(l.opts.Users) > 0) {
		return nil
	}
	if passwords == "" {
		l.warn("KAFKA_CLIENT_PASSWORDS is not set, so clients log in with the default password of Bitnami's image")
	}
	const separators = ",; "
	users, err := pairUsers(list(cmp.Or(names, "user"), separators), list(cmp.Or(passwords, "bitnami"), separators))
	if err != nil {
		return err
	}
	_, brokerName := l.env.take("KAFKA_INTER_BROKER_USER")
	_, brokerPassword := l.env.take("KAFKA_INTER_BROKER_PASSWORD")
	for i, spec := range l.opts.Listeners {
		if !l.protocolOf(spec).UsesSASL() {
			continue
		}
		own := slices.Clone(users)
		if brokerName != "" && strings.EqualFold(spec.Name, l.settings["inter.broker.listener.name"]) {
			own = mergeUsers([]config.User{{Name: brokerName, Password: cmp.Or(brokerPassword, "bitnami")}}, own)
		}
		l.opts.Listeners[i].Users = without(own, l.opts.Users)
	}
	return nil
}

func pairUsers(names, passwords []string) (users []config.User, err error) {
	if len(names) != len(passwords) {
		return nil, errors.New("KAFKA_CLIENT_PASSWORDS must have one password for each user in KAFKA_CLIENT_USERS")
	}
	for i, name := range names {
		users = append(users, config.User{Name: name, Password: passwords[i]})
	}
	return users, nil
}

// readBitnamiCertificates takes the stores that Bitnami's image finds under their fixed names.
func (l *loader) readBitnamiCertificates() error {
	if !l.isBitnami() {
		return nil
	}
	supply := func(setting, value, variable string) {
		if _, set := l.settings[setting]; !set && value != "" {
			l.set(setting, value, variable)
		}
	}
	for _, spec := range l.opts.Listeners {
		variable, value := l.env.take("KAFKA_TLS_" + spec.Name + "_CLIENT_AUTH")
		supply("listener.name."+strings.ToLower(spec.Name)+".ssl.client.auth", value, variable)
	}
	_, kind := l.env.take("KAFKA_TLS_TYPE", "KAFKA_CFG_TLS_TYPE")
	kind = strings.ToUpper(cmp.Or(kind, "JKS"))
	keyStore := bitnamiFile("certs/kafka.keystore." + strings.ToLower(kind))
	if keyStore == "" {
		return nil
	}
	variable, clientAuth := l.env.take("KAFKA_TLS_CLIENT_AUTH", "KAFKA_CFG_TLS_CLIENT_AUTH")
	supply("ssl.client.auth", cmp.Or(clientAuth, "required"), variable)
	supply("ssl.keystore.type", kind, "KAFKA_TLS_TYPE")
	supply("ssl.truststore.type", kind, "KAFKA_TLS_TYPE")
	variable, trustStore := l.env.take("KAFKA_TLS_TRUSTSTORE_FILE")
	supply("ssl.truststore.location", cmp.Or(trustStore, bitnamiFile("certs/kafka.truststore."+strings.ToLower(kind))), variable)
	variable, password := l.env.take("KAFKA_CERTIFICATE_PASSWORD")
	supply("ssl.key.password", password, variable)
	if kind != "PEM" {
		supply("ssl.keystore.location", keyStore, "")
		supply("ssl.keystore.password", password, variable)
		supply("ssl.truststore.password", password, variable)
		return nil
	}
	for setting, path := range map[string]string{
		"ssl.keystore.certificate.chain": keyStore, "ssl.keystore.key": strings.TrimSuffix(keyStore, "pem") + "key",
	} {
		text, err := readText(path)
		if err != nil {
			return fmt.Errorf("KAFKA_TLS_TYPE: %w", err)
		}
		supply(setting, text, "")
	}
	return nil
}
