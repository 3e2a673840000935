package main

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

// tryWrite connects a new client, and writes a record to topic t.
func tryWrite(t *testing.T, addrs []string, opts ...kgo.Opt) error {
	client, err := kgo.NewClient(append(opts, kgo.SeedBrokers(addrs...), kgo.RequestRetries(0), kgo.DisableIdempotentWrite(), kgo.ProducerLinger(0))...)
	must(t, err)
	defer client.Close()
	if err := client.Ping(t.Context()); err != nil {
		return err
	}
	return client.ProduceSync(t.Context(), &kgo.Record{Topic: "t", Value: []byte("v")}).FirstErr()
}

func login(user, password string) kgo.Opt {
	return kgo.SASL(scram.Auth{User: user, Pass: password}.AsSha512Mechanism())
}

// trusting makes a client expect that server name from the CA in dir.
func trusting(t *testing.T, dir, server string, withCertificate bool) kgo.Opt {
	ca, err := os.ReadFile(filepath.Join(dir, "ca.pem"))
	must(t, err)
	c := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: server}
	c.RootCAs.AppendCertsFromPEM(ca)
	if withCertificate {
		pair, err := tls.LoadX509KeyPair(filepath.Join(dir, "client.pem"), filepath.Join(dir, "client-key.pem"))
		must(t, err)
		c.Certificates = []tls.Certificate{pair}
	}
	return kgo.DialTLSConfig(c)
}

func TestUsersTLSAndACLsByFlag(t *testing.T) {
	t.Chdir(t.TempDir())
	addrs := serve(t, "--topic=t", "--user=admin:a,b:c", "--user=app:two", "--tls", "--tls-host=kafka.test", "--acls", "--set=super.users=User:admin")
	secure := trusting(t, "kafsim-tls", "kafka.test", false)
	must(t, tryWrite(t, addrs, secure, login("admin", "a,b:c")))
	if err := tryWrite(t, addrs, secure, login("app", "two")); !errors.Is(err, kerr.TopicAuthorizationFailed) {
		t.Errorf("a user with no ACL got %v", err)
	}
	if err := tryWrite(t, addrs, secure, login("admin", "two")); !errors.Is(err, kerr.SaslAuthenticationFailed) {
		t.Errorf("a wrong password got %v", err)
	}
	if tryWrite(t, addrs, secure) == nil || tryWrite(t, addrs, login("admin", "a,b:c")) == nil {
		t.Error("a client without SASL or without TLS was let in")
	}
	if got := kafsim(t, "", "consume", "t").stdout; got != "v\n" {
		t.Errorf("the topic holds %q", got)
	}
}

func TestOwnCertificatesBesideTheSettingsFile(t *testing.T) {
	file := writeFile(t, "kafsim.yaml", "tls-cert: server.pem\ntls-key: server-key.pem\ntls-client-ca: made/ca.pem\ntopics: [t]\n")
	dir := filepath.Dir(file)
	made := filepath.Join(dir, "made")
	serve(t, "--tls-dir", made)
	writeServerCertificate(t, made, dir)
	addrs := serve(t, "--config", file)
	must(t, tryWrite(t, addrs, trusting(t, made, "own.test", true)))
	if tryWrite(t, addrs, trusting(t, made, "own.test", false)) == nil {
		t.Error("a client with no certificate was let in")
	}
}

func TestTheLogTellsClientsWhatToSetAndKeepsSecrets(t *testing.T) {
	t.Setenv("KAFSIM_USER", "admin:hunter2 app:hunter3")
	dir := t.TempDir()
	r := kafsim(t, "", "run", "--log-level=debug", "--http-token=hunter4", "--set=ssl.keystore.password=hunter6", "--tls-dir", dir, "--", "go", "env", "GOOS")
	want := "security.protocol=SASL_SSL; mechanisms: PLAIN, SCRAM-SHA-256, SCRAM-SHA-512; CA: " + filepath.Join(dir, "ca.pem")
	if r.status != 0 || !strings.Contains(r.stderr, want) || strings.Contains(r.stderr, "hunter") {
		t.Errorf("got %+v", r)
	}
	r = kafsim(t, "", "run", "--user=hunter5", "true")
	if r.status != 1 || strings.Contains(r.stderr, "hunter") {
		t.Errorf("got %+v", r)
	}
}

func TestTheControlAPIIsGuardedOnLoopback(t *testing.T) {
	serve(t)
	for name, disguise := range map[string]func(*http.Request){
		"another site": func(r *http.Request) { r.Header.Set("Sec-Fetch-Site", "cross-site") },
		"foreign Host": func(r *http.Request) { r.Host = "rebound.test" },
	} {
		req, err := http.NewRequestWithContext(t.Context(), "POST", os.Getenv("KAFSIM_URL")+"/v1/brokers/1/kill", nil)
		must(t, err)
		disguise(req)
		resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
		must(t, err)
		must(t, resp.Body.Close())
		if resp.StatusCode != http.StatusForbidden {
			t.Errorf("%s: got %s", name, resp.Status)
		}
	}
	kafsim(t, "", "status").prints(t, "running")
}

func TestAnOpenControlAPIIsWarnedOf(t *testing.T) {
	file := writeFile(t, "server.properties", "listeners=PLAINTEXT://:9092\n")
	for flag, warned := range map[string]bool{"--brokers=1": true, "--host=127.0.0.1": false, "--http-token=sesame": false} {
		r := kafsim(t, "", "run", "--config", file, flag, "--", "go", "env", "GOOS")
		if r.status != 0 || strings.Contains(r.stderr, "controls the cluster") != warned {
			t.Errorf("%s: got %+v", flag, r)
		}
	}
}

// writeServerCertificate writes server.pem for own.test, with the key and the signature of the CA in made.
func writeServerCertificate(t *testing.T, made, dir string) {
	ca, err := tls.LoadX509KeyPair(filepath.Join(made, "ca.pem"), filepath.Join(made, "ca-key.pem"))
	must(t, err)
	template := &x509.Certificate{DNSNames: []string{"own.test"}, NotAfter: ca.Leaf.NotAfter}
	der, err := x509.CreateCertificate(rand.Reader, template, ca.Leaf, ca.Leaf.PublicKey, ca.PrivateKey)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "server.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600))
	must(t, os.Rename(filepath.Join(made, "ca-key.pem"), filepath.Join(dir, "server-key.pem")))
}

func TestRunTellsItsCommandOfTheCAAndTheTokenEndpoint(t *testing.T) {
	t.Chdir(t.TempDir())
	r := kafsim(t, "", "run", "--tls", "--oauth-client=app:hunter2", "--log-level=debug", "--", "sh", "-c",
		`cd / && head -1 "$KAFSIM_CA_FILE" && echo "${KAFSIM_OAUTH_TOKEN_URL#$KAFSIM_URL}"`)
	if r.stdout != "-----BEGIN CERTIFICATE-----\n/oauth/token\n" || !strings.Contains(r.stderr, "allowed.urls") || strings.Contains(r.stderr, "hunter") {
		t.Errorf("got %+v", r)
	}
	if r := kafsim(t, "", "run", "--oauth-client=hunter2", "true"); r.status != 1 || strings.Contains(r.stderr, "hunter") {
		t.Errorf("got %+v", r)
	}
}

func TestTheCertificateIsReplacedByCommand(t *testing.T) {
	dir := t.TempDir()
	addrs := serve(t, "--tls-dir", dir, "--topic", "t")
	kafsim(t, "", "certificate", "replace", "untrusted").prints(t, "CN=kafsim untrusted CA")
	if tryWrite(t, addrs, trusting(t, dir, "localhost", false)) == nil {
		t.Error("a client took the untrusted certificate")
	}
	kafsim(t, "", "certificate", "replace", "valid").prints(t, "CN=kafsim CA")
	must(t, tryWrite(t, addrs, trusting(t, dir, "localhost", false)))
	kafsim(t, "", "certificate", "replace", "stale").refuses(t, "valid, expired or untrusted")
}

func TestAFileListsOAuthClients(t *testing.T) {
	serve(t, "--config", writeFile(t, "kafsim.yaml", "oauth-client: ['app:a,b', 'billing:c']\n"))
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	for id, secret := range map[string]string{"app": "a,b", "billing": "c"} {
		resp, err := client.PostForm(os.Getenv("KAFSIM_URL")+"/oauth/token",
			url.Values{"grant_type": {"client_credentials"}, "client_id": {id}, "client_secret": {secret}})
		must(t, err)
		must(t, resp.Body.Close())
		if resp.StatusCode != http.StatusOK {
			t.Errorf("%s got %s", id, resp.Status)
		}
	}
}
