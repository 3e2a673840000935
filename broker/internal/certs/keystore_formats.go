package certs

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/youmark/pkcs8"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"software.sslmate.com/src/go-pkcs12"
)

const (
	pemType  = "PEM"
	jksMagic = "\xfe\xed\xfe\xed"
	// maxStoreBytes bounds a key store or a trust store.
	maxStoreBytes = 4 << 20
)

// readStore reads a key store, or with no keyPassword a trust store. Its errors begin with the setting to mend.
func readStore(kind, location, password setting, keyPassword *setting) (s store, err error) {
	data, err := readBounded(location.value)
	if err != nil {
		return s, wrap(location, err)
	}
	// Java reads both of its formats under either name.
	switch java := strings.EqualFold(kind.value, "JKS") || strings.EqualFold(kind.value, "PKCS12"); {
	case kind.value == pemType:
		s, err = parsePEMStore(data, *cmp.Or(keyPassword, &setting{}))
	case !java:
		return s, fmt.Errorf("%s is JKS, PKCS12 or PEM, not %q", kind.name, kind.value)
	case bytes.HasPrefix(data, []byte(jksMagic)):
		s, err = parseJKS(data, password, keyPassword)
	case bytes.Contains(data, []byte("-----BEGIN ")):
		err = fmt.Errorf("the file is PEM, so it needs %s=PEM", kind.name)
	default:
		s, err = parsePKCS12(data, password)
	}
	if wrong, ok := errors.AsType[wrongPassword](err); ok {
		return s, fmt.Errorf("%s does not open %s", wrong.name, location.value)
	}
	if err != nil {
		return s, fmt.Errorf("%s: %s: %w", location.name, location.value, err)
	}
	return s, nil
}

// wrongPassword holds the name of a setting, and never its value.
type wrongPassword struct{ name string }

func (e wrongPassword) Error() string { return e.name + " does not open it" }

func readBounded(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }() // only read
	data, err := io.ReadAll(io.LimitReader(f, maxStoreBytes+1))
	if err == nil && len(data) > maxStoreBytes {
		err = fmt.Errorf("%s is larger than %d MiB", path, maxStoreBytes>>20)
	}
	return data, err
}

// parseJKS takes the first key, in order of alias. As in Java, a trust store needs no password.
func parseJKS(data []byte, password setting, keyPassword *setting) (s store, err error) {
	jks := keystore.New(keystore.WithOrderedAliases())
	// The library has no error value for a wrong password, and has read every entry by then.
	switch err := jks.Load(bytes.NewReader(data), []byte(password.value)); {
	case err != nil && !strings.Contains(err.Error(), "invalid digest"):
		return s, fmt.Errorf("the JKS file is damaged: %w", err)
	case err != nil && password.value != "":
		return s, wrongPassword{password.name}
	}
	var stored []keystore.Certificate
	for _, alias := range jks.Aliases() {
		chain, _ := jks.GetPrivateKeyEntryCertificateChain(alias) // none for a trusted certificate
		switch trusted, err := jks.GetTrustedCertificateEntry(alias); {
		case keyPassword == nil && err == nil:
			stored = append(stored, trusted.Certificate)
		case keyPassword == nil:
			stored = append(stored, chain[:min(len(chain), 1)]...)
		case len(chain) > 0 && s.key == nil:
			if keyPassword.value != "" {
				password = *keyPassword
			}
			entry, err := jks.GetPrivateKeyEntry(alias, []byte(password.value))
			if err != nil {
				return s, wrongPassword{password.name}
			}
			if err := s.addKey(x509.ParsePKCS8PrivateKey(entry.PrivateKey)); err != nil {
				return s, err
			}
			stored = chain
		}
	}
	for _, certificate := range stored {
		if err := s.addCertificate(certificate.Content); err != nil {
			return s, err
		}
	}
	return s, nil
}

func parsePKCS12(data []byte, password setting) (s store, err error) {
	key, leaf, others, err := pkcs12.DecodeChain(data, password.value)
	if errors.Is(err, pkcs12.ErrIncorrectPassword) {
		return s, wrongPassword{password.name}
	}
	if err == nil {
		s.certificates = append(others, leaf)
		return s, s.addKey(key, nil)
	}
	trusted, trustErr := pkcs12.DecodeTrustStore(data, password.value)
	if trustErr != nil {
		return s, fmt.Errorf("it is neither JKS nor PKCS12 with at most one key: %w", err)
	}
	return store{certificates: trusted}, nil
}

// parsePEMStore, like Kafka, takes any white space for a line break, since a setting often has one line.
func parsePEMStore(data []byte, keyPassword setting) (s store, err error) {
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return s, err
	}
	blocks := regexp.MustCompile(`-+BEGIN ([A-Z0-9 ]+)-+([^-]*)-+END `).FindAllStringSubmatch(string(data), -1)
	if len(blocks) == 0 || len(blocks) != bytes.Count(data, []byte("-BEGIN ")) {
		return s, errors.New("the PEM text is missing, damaged or cut short")
	}
	for _, block := range blocks {
		der, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(block[2]), ""))
		switch kind := block[1]; {
		case err != nil:
			err = fmt.Errorf("the PEM block of a %s is damaged", kind)
		case kind == "CERTIFICATE":
			err = s.addCertificate(der)
		case kind == "PRIVATE KEY":
			err = s.addKey(x509.ParsePKCS8PrivateKey(der))
		case kind == "ENCRYPTED PRIVATE KEY":
			if s.addKey(pkcs8.ParsePKCS8PrivateKey(der, []byte(keyPassword.value))) != nil {
				err = fmt.Errorf("%s does not open the key, or its cipher is not of PBES2", cmp.Or(keyPassword.name, "ssl.key.password"))
			}
		case strings.HasSuffix(kind, "PRIVATE KEY"):
			err = errors.New("the key must be PKCS #8, as for Kafka; openssl pkcs8 -topk8 converts it")
		}
		if err != nil {
			return s, err
		}
	}
	return s, nil
}

func (s *store) addCertificate(der []byte) error {
	certificate, err := x509.ParseCertificate(der)
	if err == nil {
		s.certificates = append(s.certificates, certificate)
	}
	return err
}

// addKey takes the results of a parser.
func (s *store) addKey(key crypto.PrivateKey, err error) error {
	signer, signs := key.(crypto.Signer)
	if err != nil || !signs {
		return errors.New("the private key is damaged, or is not RSA, EC or Ed25519; keytool needs -keyalg RSA")
	}
	s.key = signer
	return nil
}
