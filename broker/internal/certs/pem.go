package certs

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"regexp"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

func loadPair(certFile, keyFile string) (tls.Certificate, error) {
	cert, certErr := readPEM(certFile)
	key, keyErr := readPEM(keyFile)
	if err := cmp.Or(certErr, keyErr); err != nil {
		return tls.Certificate{}, err
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return pair, fmt.Errorf("%s with %s: %w", certFile, keyFile, err)
	}
	return pair, nil
}

func loadPool(file string) (*x509.CertPool, error) {
	text, err := readPEM(file)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("%s holds no PEM certificate", file)
	}
	return pool, nil
}

// lineBreak includes the indentation that a block has when it is copied from YAML.
var lineBreak = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\r\n?|\n)[ \t]*`) })

// readPEM returns a file's text once each block has passed, since Go's readers skip a damaged one.
func readPEM(file string) ([]byte, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	text = lineBreak().ReplaceAll(append([]byte("\n"), text...), []byte("\n"))
	const begin = "\n-----BEGIN "
	parts := bytes.Split(text, []byte(begin))
	if len(parts) == 1 {
		return nil, fmt.Errorf("%s holds no PEM data; openssl converts DER and PKCS #12 to it", file)
	}
	line := 1 + bytes.Count(parts[0], []byte("\n"))
	for _, part := range parts[1:] {
		if cause := fault(append([]byte(begin), part...)); cause != "" {
			return nil, fmt.Errorf("%s:%d: %s", file, line, cause)
		}
		line += 1 + bytes.Count(part, []byte("\n"))
	}
	return text, nil
}

// fault says what keeps one PEM block from being used, if anything does.
func fault(text []byte) string {
	switch block, _ := pem.Decode(text); {
	case block == nil:
		return "the PEM block is damaged or cut short"
	case block.Type == "ENCRYPTED PRIVATE KEY" || block.Headers["DEK-Info"] != "":
		return "the key is encrypted; openssl pkey writes it without its password"
	case block.Type == "CERTIFICATE":
		if _, err := x509.ParseCertificate(block.Bytes); err != nil {
			return err.Error()
		}
	}
	return ""
}
