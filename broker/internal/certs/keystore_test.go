package certs

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/kafsim/kafsim/config"
)

// The stores that keytool and openssl write are read in testdata/interop/packaging.
func TestKeyStores(t *testing.T) {
	check := func(errs ...error) {
		for _, err := range errs {
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	dir := t.TempDir()
	ca, err := openAuthority(dir)
	check(err)
	pair, err := issue(serverTemplate(nil), newKey(), &ca)
	check(err)
	key, keyErr := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	sealed, sealErr := pkcs8.MarshalPrivateKey(pair.PrivateKey, []byte("key-hunter2"), nil)
	p12, p12Err := pkcs12.Modern.Encode(pair.PrivateKey, pair.Leaf, []*x509.Certificate{ca.Leaf}, "hunter2")
	trust, trustErr := pkcs12.Modern.EncodeTrustStore([]*x509.Certificate{ca.Leaf}, "hunter2")
	var jks bytes.Buffer
	java := keystore.New()
	chain := []keystore.Certificate{{Type: "X.509", Content: pair.Leaf.Raw}, {Type: "X.509", Content: ca.Leaf.Raw}}
	check(keyErr, sealErr, p12Err, trustErr,
		java.SetPrivateKeyEntry("a", keystore.PrivateKeyEntry{PrivateKey: key, CertificateChain: chain}, []byte("key-hunter2")), java.Store(&jks, []byte("hunter2")))
	block := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	certificates := block("CERTIFICATE", ca.Leaf.Raw) + block("CERTIFICATE", pair.Leaf.Raw)
	const password, keyPassword, asPEM = "ssl.keystore.password=hunter2 ", "ssl.key.password=key-hunter2 ", "ssl.keystore.type=PEM "

	for _, c := range []struct{ file, settings, want string }{
		{jks.String(), password + keyPassword, ""},
		{string(p12), password, ""},
		{block("PRIVATE KEY", key) + certificates, asPEM, ""},
		{"\ufeff" + strings.ReplaceAll(block("ENCRYPTED PRIVATE KEY", sealed)+certificates, "\n", "\r\n"), asPEM + keyPassword, ""},

		{jks.String(), "", "ssl.keystore.location needs ssl.keystore.password"},
		{jks.String(), "ssl.keystore.password=hunter22", "ssl.keystore.password does not open"},
		{jks.String(), password + "ssl.key.password=hunter22", "ssl.key.password does not open"},
		{jks.String()[:100], password, "the JKS file is damaged"},
		{string(p12), "ssl.keystore.password=hunter22", "ssl.keystore.password does not open"},
		{string(p12), password + "ssl.keystore.type=BKS", "ssl.keystore.type is JKS, PKCS12 or PEM"},
		{string(p12), password + "ssl.enabled.protocols=TLSv1", "ssl.enabled.protocols must hold"},
		{string(p12), password + "ssl.client.auth=required ssl.truststore.location=missing", "ssl.truststore.location: open missing"},
		{string(trust), password, "holds no private key"},
		{"", password, "neither JKS nor PKCS12"},
		{certificates, password, "it needs ssl.keystore.type=PEM"},
		{block("ENCRYPTED PRIVATE KEY", sealed) + certificates, asPEM, "ssl.key.password does not open the key"},
		{block("PRIVATE KEY", key) + block("CERTIFICATE", ca.Leaf.Raw), asPEM, "no certificate in the key store belongs to its private key"},
		{block("PRIVATE KEY", key) + certificates[:len(certificates)-40], asPEM, "cut short"},
	} {
		path := filepath.Join(dir, "store")
		check(os.WriteFile(path, []byte(c.file), 0o600))
		settings := map[string]string{"listeners": "SSL://:0", "ssl.keystore.location": path}
		for pair := range strings.FieldsSeq(c.settings) {
			name, value, _ := strings.Cut(pair, "=")
			settings[name] = value
		}
		_, store, err := config.Options{Settings: settings}.Resolve()
		check(err)
		got, err := ListenerConfig(store.Listeners()[0], nil)
		if c.want != "" {
			if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("got %v, want %s", err, c.want)
			}
		} else if err != nil || !got.Certificates[0].Leaf.Equal(pair.Leaf) || len(got.Certificates[0].Certificate) != 2 || got.MinVersion != tls.VersionTLS12 {
			t.Errorf("with %s: %v", c.settings, err)
		}
	}
}
