// Package certs makes the TLS configuration of a cluster's brokers, from the
// user's own files or from a CA that it generates.
package certs

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"slices"

	"github.com/kafsim/kafsim/config"
)

// ServerConfig returns the brokers' TLS configuration. hosts are the names and
// addresses that clients are told; clientAuth is the ssl.client.auth setting.
func ServerConfig(options config.TLS, hosts []string, clientAuth string) (*tls.Config, error) {
	c := &tls.Config{MinVersion: tls.VersionTLS12, ClientAuth: clientAuthType(clientAuth)}
	var err error
	if options.CertFile != "" {
		err = useOwn(c, options)
	} else {
		err = useGenerated(c, options.Dir, slices.Concat(hosts, options.Hosts))
	}
	if err == nil && options.ClientCAFile != "" {
		c.ClientCAs, err = loadPool(options.ClientCAFile)
	}
	if err != nil {
		return nil, fmt.Errorf("TLS: %w", err)
	}
	return c, nil
}

func clientAuthType(setting string) tls.ClientAuthType {
	switch setting {
	case "required":
		return tls.RequireAndVerifyClientCert
	case "requested":
		return tls.VerifyClientCertIfGiven
	}
	return tls.NoClientCert
}

func useOwn(c *tls.Config, options config.TLS) error {
	pair, err := loadPair(options.CertFile, options.KeyFile)
	c.Certificates = []tls.Certificate{pair}
	return err
}

func useGenerated(c *tls.Config, dir string, hosts []string) error {
	ca, err := openAuthority(dir)
	if err != nil {
		return err
	}
	server, err := issue(serverTemplate(hosts), newKey(), &ca)
	c.Certificates = []tls.Certificate{server}
	c.ClientCAs = x509.NewCertPool()
	c.ClientCAs.AddCert(ca.Leaf)
	return err
}
