package certs

import (
	"crypto/ecdsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// openAuthority loads the CA in dir, or makes one there with a client
// certificate beside it. It never overwrites a file.
func openAuthority(dir string) (tls.Certificate, error) {
	certFile, keyFile := filepath.Join(dir, "ca.pem"), filepath.Join(dir, "ca-key.pem")
	if _, err := os.Stat(certFile); errors.Is(err, fs.ErrNotExist) {
		if err := createAuthority(dir); err != nil {
			return tls.Certificate{}, fmt.Errorf("cannot make a CA in %s: %w", dir, err)
		}
	}
	ca, err := loadPair(certFile, keyFile)
	if err == nil && (!ca.Leaf.IsCA || time.Now().After(ca.Leaf.NotAfter)) {
		err = fmt.Errorf("%s has expired or is not a CA; use an empty directory for a new one", certFile)
	}
	return ca, err
}

// createAuthority builds each file on those that are in dir, whoever wrote them.
// So clusters that start at the same moment agree, with no lock that a crash could leave.
func createAuthority(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	caKey, err := settleKey(filepath.Join(dir, "ca-key.pem"))
	if err != nil {
		return err
	}
	ca, err := issue(authorityTemplate(), caKey, nil)
	if err != nil {
		return err
	}
	if err := createClient(dir, ca); err != nil {
		return err
	}
	// ca.pem comes last: whoever sees it can rely on the rest.
	return writeIfAbsent(filepath.Join(dir, "ca.pem"), encodeCertificate(ca), 0o644)
}

func createClient(dir string, ca tls.Certificate) error {
	certFile, keyFile := filepath.Join(dir, "client.pem"), filepath.Join(dir, "client-key.pem")
	key, err := settleKey(keyFile)
	if err != nil {
		return err
	}
	client, err := issue(clientTemplate(), key, &ca)
	if err != nil {
		return err
	}
	if err := writeIfAbsent(certFile, encodeCertificate(client), 0o644); err != nil {
		return err
	}
	client, err = loadPair(certFile, keyFile)
	if err != nil || client.Leaf.CheckSignatureFrom(ca.Leaf) != nil {
		return errForeign(certFile)
	}
	// Java reads both from one file.
	return writeIfAbsent(filepath.Join(dir, "client-keystore.pem"), slices.Concat(encodeKey(key), encodeCertificate(client)), 0o600)
}

// settleKey returns the key at path, which it makes if there is none.
func settleKey(path string) (*ecdsa.PrivateKey, error) {
	if err := writeIfAbsent(path, encodeKey(newKey()), 0o600); err != nil {
		return nil, err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if block, _ := pem.Decode(text); block != nil {
		parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
		if key, ok := parsed.(*ecdsa.PrivateKey); ok {
			return key, nil
		}
	}
	return nil, errForeign(path)
}

func errForeign(path string) error {
	return fmt.Errorf("%s exists, and is not this CA's; use an empty directory", path)
}

// writeIfAbsent writes by a link, so that a reader finds all of the first writer's text or no file.
func writeIfAbsent(path string, text []byte, mode fs.FileMode) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	_, err = draft.Write(text)
	if err := errors.Join(err, draft.Chmod(mode), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
