package certs

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const (
	day = 24 * time.Hour
	// Apple's verifier refuses server certificates that last longer than 825 days.
	serverLifetime    = 800 * day
	authorityLifetime = 3650 * day
)

// openAuthority loads the CA in dir, or makes one there with a client
// certificate beside it. It never overwrites a file.
func openAuthority(dir string) (tls.Certificate, error) {
	certFile, keyFile := filepath.Join(dir, "ca.pem"), filepath.Join(dir, "ca-key.pem")
	if _, err := os.Stat(certFile); errors.Is(err, fs.ErrNotExist) {
		if err := createAuthority(dir); err != nil {
			return tls.Certificate{}, err
		}
	}
	ca, err := loadPair(certFile, keyFile)
	if err == nil && (!ca.Leaf.IsCA || time.Now().After(ca.Leaf.NotAfter)) {
		err = fmt.Errorf("%s has expired or is not a CA; use an empty directory for a new one", certFile)
	}
	return ca, err
}

func createAuthority(dir string) error {
	ca, err := issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "kafsim CA"}, NotAfter: time.Now().Add(authorityLifetime),
		IsCA: true, KeyUsage: x509.KeyUsageCertSign,
	}, nil)
	if err != nil {
		return err
	}
	client, err := issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "client"}, NotAfter: ca.Leaf.NotAfter,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}, &ca)
	if err != nil {
		return err
	}
	caCert, caKey := encode(ca)
	clientCert, clientKey := encode(client)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	// ca.pem comes last: whoever sees it can rely on the rest.
	for _, file := range []struct {
		name string
		text []byte
		mode fs.FileMode
	}{
		{"ca-key.pem", caKey, 0o600},
		{"client.pem", clientCert, 0o644},
		{"client-key.pem", clientKey, 0o600},
		{"client-keystore.pem", slices.Concat(clientKey, clientCert), 0o600}, // Java reads both from one file
		{"ca.pem", caCert, 0o644},
	} {
		if err := writeNew(filepath.Join(dir, file.name), file.text, file.mode); err != nil {
			return err
		}
	}
	return nil
}

func serverTemplate(hosts []string) *x509.Certificate {
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "kafsim"}, NotAfter: time.Now().Add(serverLifetime),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	hosts = slices.Concat(hosts, []string{"localhost", "127.0.0.1", "::1"})
	slices.Sort(hosts)
	for _, host := range slices.Compact(hosts) {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else if host != "" {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return template
}

// issue makes a key and its certificate, signed by ca or, if that is nil, by itself.
func issue(template *x509.Certificate, ca *tls.Certificate) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template.NotBefore = time.Now().Add(-day) // a container's clock may lag
	template.BasicConstraintsValid = true
	if ca == nil {
		ca = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, ca.Leaf, key.Public(), ca.PrivateKey)
	if err != nil {
		return tls.Certificate{}, err
	}
	leaf, err := x509.ParseCertificate(der)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}

// encode writes the key as PKCS #8, the only form that the Java client reads.
func encode(pair tls.Certificate) (cert, key []byte) {
	der, _ := x509.MarshalPKCS8PrivateKey(pair.PrivateKey) // cannot fail for a P-256 key
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Leaf.Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
}

func writeNew(path string, text []byte, mode fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	return errors.Join(err, file.Close())
}
