package main

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"
)

// tlsConfig reads a Java client's ssl settings. A store's bytes say what format it has.
func tlsConfig(get func(string) string, checkHost bool) (*tls.Config, error) {
	c := &tls.Config{}
	if path := get("ssl.truststore.location"); path != "" {
		c.RootCAs = x509.NewCertPool()
		if err := readTrustStore(c.RootCAs, path, get("ssl.truststore.password")); err != nil {
			return nil, fmt.Errorf("ssl.truststore.location: %w", err)
		}
	}
	if path, password := get("ssl.keystore.location"), get("ssl.keystore.password"); path != "" {
		pair, err := readKeyStore(path, password, cmp.Or(get("ssl.key.password"), password))
		if err != nil {
			return nil, fmt.Errorf("ssl.keystore.location: %w", err)
		}
		c.Certificates = []tls.Certificate{pair}
	}
	if !checkHost {
		// Package tls cannot leave out the name alone, so the chain is checked here.
		c.InsecureSkipVerify = true
		c.VerifyConnection = func(state tls.ConnectionState) error {
			options := x509.VerifyOptions{Roots: c.RootCAs, Intermediates: x509.NewCertPool()}
			for _, certificate := range state.PeerCertificates[1:] {
				options.Intermediates.AddCert(certificate)
			}
			_, err := state.PeerCertificates[0].Verify(options)
			return err
		}
	}
	return c, nil
}

func isJKS(data []byte) bool { return bytes.HasPrefix(data, []byte("\xfe\xed\xfe\xed")) }

func readTrustStore(pool *x509.CertPool, path, password string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var trusted []*x509.Certificate
	if isJKS(data) {
		trusted, err = trustedInJKS(data, password)
	} else if !pool.AppendCertsFromPEM(data) {
		trusted, err = pkcs12.DecodeTrustStore(data, password)
	}
	for _, certificate := range trusted {
		pool.AddCert(certificate)
	}
	return err
}

func trustedInJKS(data []byte, password string) ([]*x509.Certificate, error) {
	jks := keystore.New()
	if err := jks.Load(bytes.NewReader(data), []byte(password)); err != nil {
		return nil, err
	}
	var der []byte
	for _, alias := range jks.Aliases() {
		entry, _ := jks.GetTrustedCertificateEntry(alias) // empty for a key
		der = append(der, entry.Certificate.Content...)
	}
	return x509.ParseCertificates(der)
}

func readKeyStore(path, password, keyPassword string) (pair tls.Certificate, err error) {
	data, err := os.ReadFile(path)
	switch {
	case err != nil:
		return pair, err
	case isJKS(data):
		return keyInJKS(data, password, keyPassword)
	case bytes.Contains(data, []byte("-----BEGIN ")):
		return tls.X509KeyPair(data, data)
	}
	key, leaf, issuers, err := pkcs12.DecodeChain(data, password)
	if err != nil {
		return pair, err
	}
	pair.PrivateKey = key
	for _, certificate := range append([]*x509.Certificate{leaf}, issuers...) {
		pair.Certificate = append(pair.Certificate, certificate.Raw)
	}
	return pair, nil
}

func keyInJKS(data []byte, password, keyPassword string) (pair tls.Certificate, err error) {
	jks := keystore.New(keystore.WithOrderedAliases())
	if err := jks.Load(bytes.NewReader(data), []byte(password)); err != nil {
		return pair, err
	}
	for _, alias := range jks.Aliases() {
		if entry, err := jks.GetPrivateKeyEntry(alias, []byte(keyPassword)); err == nil {
			for _, certificate := range entry.CertificateChain {
				pair.Certificate = append(pair.Certificate, certificate.Content)
			}
			pair.PrivateKey, err = x509.ParsePKCS8PrivateKey(entry.PrivateKey)
			return pair, err
		}
	}
	return pair, errors.New("it holds no key that ssl.key.password opens")
}
