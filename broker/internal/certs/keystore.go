package certs

import (
	"bytes"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kafsim/kafsim/config"
)

// store is what a key store or a trust store holds.
type store struct {
	key          crypto.Signer // nil in a trust store
	certificates []*x509.Certificate
}

// setting is a value as a listener sees it, with the name that supplied it.
type setting struct{ value, name string }

func settingOf(l *config.BrokerListener, name string) (s setting) {
	s.value, s.name = l.Setting("", name)
	return s
}

// ListenerConfig returns a listener's TLS configuration. One that is declared SSL or SASL_SSL
// follows Kafka's ssl settings. hosts are for a certificate that has to be made.
func ListenerConfig(l *config.BrokerListener, hosts []string) (c *tls.Config, err error) {
	if l.KeyStore {
		c, err = fromKeyStore(l)
	} else {
		c, err = ServerConfig(l.TLS, hosts, l.ClientAuth)
	}
	if err != nil || !l.Declared.UsesTLS() {
		return c, err
	}
	if err := trust(c, l); err != nil {
		return nil, err
	}
	return c, limitVersions(c, settingOf(l, "ssl.enabled.protocols"))
}

// fromKeyStore follows the rules of DefaultSslEngineFactory.
func fromKeyStore(l *config.BrokerListener) (*tls.Config, error) {
	kind, location, password := settingOf(l, "ssl.keystore.type"), settingOf(l, "ssl.keystore.location"), settingOf(l, "ssl.keystore.password")
	key, chain, keyPassword := settingOf(l, "ssl.keystore.key"), settingOf(l, "ssl.keystore.certificate.chain"), settingOf(l, "ssl.key.password")
	var s store
	var err error
	source := location
	switch {
	case key.value != "" && (kind.value != pemType || chain.value == "" || location.value != ""):
		return nil, fmt.Errorf("%s needs %s=PEM and %s, and no %s", key.name, kind.name, chain.name, location.name)
	case key.value != "":
		source = key
		s, err = parsePEMStore([]byte(key.value+"\n"+chain.value), keyPassword)
		err = wrap(key, err)
	case kind.value != pemType && password.value == "":
		return nil, fmt.Errorf("%s needs %s", location.name, password.name)
	default:
		s, err = readStore(kind, location, password, &keyPassword)
	}
	if err != nil {
		return nil, err
	}
	pair, err := s.pair()
	return &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: clientAuthType(l.ClientAuth)}, wrap(source, err)
}

func wrap(source setting, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", source.name, err)
}

// pair returns the key with its certificate and that certificate's issuers, in whatever order they were stored.
func (s store) pair() (pair tls.Certificate, err error) {
	if s.key == nil {
		return pair, errors.New("the key store holds no private key")
	}
	public, err := x509.MarshalPKIXPublicKey(s.key.Public())
	if err != nil {
		return pair, err
	}
	i := slices.IndexFunc(s.certificates, func(c *x509.Certificate) bool { return bytes.Equal(c.RawSubjectPublicKeyInfo, public) })
	if i < 0 {
		return pair, errors.New("no certificate in the key store belongs to its private key")
	}
	pair.PrivateKey, pair.Leaf = s.key, s.certificates[i]
	for rest := slices.Clone(s.certificates); i >= 0; {
		last := rest[i]
		pair.Certificate = append(pair.Certificate, last.Raw)
		rest = slices.DeleteFunc(rest, last.Equal)
		i = slices.IndexFunc(rest, func(c *x509.Certificate) bool { return bytes.Equal(c.RawSubject, last.RawIssuer) })
	}
	return pair, nil
}

// trust sets the CAs of clients' certificates. With none given, they are the system's, as in Java.
func trust(c *tls.Config, l *config.BrokerListener) (err error) {
	location, inline := settingOf(l, "ssl.truststore.location"), settingOf(l, "ssl.truststore.certificates")
	var s store
	switch {
	case l.ClientAuth == "none":
		return nil
	case l.TLS.ClientCAFile != "":
		c.ClientCAs, err = loadPool(l.TLS.ClientCAFile)
		return err
	case inline.value != "":
		s, err = parsePEMStore([]byte(inline.value), setting{})
		err, location = wrap(inline, err), inline
	case location.value != "":
		s, err = readStore(settingOf(l, "ssl.truststore.type"), location, settingOf(l, "ssl.truststore.password"), nil)
	default:
		return nil
	}
	if err == nil && len(s.certificates) == 0 {
		err = wrap(location, errors.New("the trust store holds no certificate"))
	}
	c.ClientCAs = x509.NewCertPool()
	for _, certificate := range s.certificates {
		c.ClientCAs.AddCert(certificate)
	}
	return err
}

// limitVersions leaves out versions before 1.2, which Java has turned off too.
func limitVersions(c *tls.Config, enabled setting) error {
	names := strings.Split(enabled.value, ",")
	v12, v13 := slices.Contains(names, "TLSv1.2"), slices.Contains(names, "TLSv1.3")
	c.MinVersion = tls.VersionTLS12
	switch {
	case v12 && !v13:
		c.MaxVersion = tls.VersionTLS12
	case v13 && !v12:
		c.MinVersion = tls.VersionTLS13
	case !v12 && enabled.value != "":
		return fmt.Errorf("%s must hold TLSv1.2 or TLSv1.3", enabled.name)
	}
	return nil
}
