package broker_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

const secretWord = "s3cret:wörd"

func securedOptions(settings map[string]string) config.Options {
	return config.Options{
		Users:    []config.User{{Name: "admin", Password: secretWord}, {Name: "alice", Password: secretWord}},
		Topics:   []config.TopicSpec{{Name: "t"}},
		Settings: settings,
	}
}

func loginsOf(user, password string) []sasl.Mechanism {
	auth := scram.Auth{User: user, Pass: password}
	return []sasl.Mechanism{plain.Auth{User: user, Pass: password}.AsMechanism(), auth.AsSha256Mechanism(), auth.AsSha512Mechanism()}
}

func securedClient(t *testing.T, c *broker.Cluster, opts ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(append(opts, kgo.SeedBrokers(c.Addrs()...), kgo.RequestRetries(0), kgo.ProducerLinger(0))...)
	must(t, err)
	t.Cleanup(client.Close)
	return client
}

func tryWrite(t *testing.T, client *kgo.Client) error {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	if err := client.Ping(ctx); err != nil {
		return err
	}
	return client.ProduceSync(ctx, &kgo.Record{Topic: "t", Value: []byte("v")}).FirstErr()
}

// trusting returns a client's TLS configuration from the files that a cluster wrote.
func trusting(t *testing.T, dir string, withCertificate bool) *tls.Config {
	t.Helper()
	ca, err := os.ReadFile(filepath.Join(dir, "ca.pem"))
	must(t, err)
	c := &tls.Config{RootCAs: x509.NewCertPool()}
	c.RootCAs.AppendCertsFromPEM(ca)
	if withCertificate {
		pair, err := tls.LoadX509KeyPair(filepath.Join(dir, "client.pem"), filepath.Join(dir, "client-key.pem"))
		must(t, err)
		c.Certificates = []tls.Certificate{pair}
	}
	return c
}

func TestSASLOverTLSKeepsSecretsOutOfTheLog(t *testing.T) {
	t.Parallel()
	sink, logs := observer.New(zap.DebugLevel)
	opts := securedOptions(nil)
	opts.Logger, opts.TLS.Dir = zap.New(sink), t.TempDir()
	c := startCluster(t, opts)
	overTLS := kgo.DialTLSConfig(trusting(t, opts.TLS.Dir, false))
	bareTokens := kversion.Stable()
	bareTokens.SetMaxKeyVersion(kmsg.SASLHandshake.Int16(), 0)
	for i, good := range loginsOf("alice", secretWord) {
		must(t, tryWrite(t, securedClient(t, c, overTLS, kgo.SASL(good))))
		must(t, tryWrite(t, securedClient(t, c, overTLS, kgo.SASL(good), kgo.MaxVersions(bareTokens))))
		for _, bad := range []sasl.Mechanism{loginsOf("alice", secretWord+"x")[i], loginsOf(secretWord, "alice")[i]} {
			if err := tryWrite(t, securedClient(t, c, overTLS, kgo.SASL(bad))); !errors.Is(err, kerr.SaslAuthenticationFailed) {
				t.Errorf("a bad %s login gave %v", bad.Name(), err)
			}
		}
	}
	for hint, client := range map[string]*kgo.Client{"turn TLS on": securedClient(t, c), "turn SASL on": securedClient(t, c, overTLS)} {
		if tryWrite(t, client) == nil {
			t.Errorf("a client that should %s could write", hint)
		}
		eventually(t, "the log says to "+hint, func() bool { return logs.FilterMessageSnippet(hint).Len() > 0 })
	}
	if failures := logs.FilterMessageSnippet("wrong user name or password").Len(); failures < 6 {
		t.Errorf("%d failed logins were logged, want all 6", failures)
	}
	for _, entry := range logs.All() {
		if strings.Contains(entry.Message, "s3cret") {
			t.Errorf("logged %q", entry.Message)
		}
	}
}

func TestClientCertificateIsThePrincipal(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"requested", "required"} {
		dir := t.TempDir()
		c := startCluster(t, config.Options{
			TLS: config.TLS{Dir: dir}, ACLs: true, Topics: []config.TopicSpec{{Name: "t"}},
			Settings: map[string]string{"ssl.client.auth": mode, "super.users": "User:CN=client"},
		})
		must(t, tryWrite(t, securedClient(t, c, kgo.DialTLSConfig(trusting(t, dir, true)))))
		err := tryWrite(t, securedClient(t, c, kgo.DialTLSConfig(trusting(t, dir, false))))
		if err == nil || errors.Is(err, kerr.TopicAuthorizationFailed) != (mode == "requested") {
			t.Errorf("with certificates %s, a client with none got %v", mode, err)
		}
	}
}

func TestCredentialsAndACLsLastUntilReset(t *testing.T) {
	t.Parallel()
	opts := securedOptions(map[string]string{"super.users": "User:admin"})
	opts.ACLs = true
	c := startCluster(t, opts)
	admin := kadm.NewClient(securedClient(t, c, kgo.SASL(loginsOf("admin", secretWord)[0])))
	expect := func(user string, want error) {
		t.Helper()
		if err := tryWrite(t, securedClient(t, c, kgo.SASL(loginsOf(user, secretWord)[2]))); !errors.Is(err, want) {
			t.Fatalf("%s's write gave %v, want %v", user, err, want)
		}
	}
	expect("bob", kerr.SaslAuthenticationFailed)
	_, err := admin.AlterUserSCRAMs(t.Context(), nil, []kadm.UpsertSCRAM{{User: "bob", Mechanism: kadm.ScramSha512, Iterations: 4096, Password: secretWord}})
	must(t, err)
	expect("bob", kerr.TopicAuthorizationFailed)
	_, err = admin.CreateACLs(t.Context(), kadm.NewACLs().Allow("User:*").Topics("t").ResourcePatternType(kadm.ACLPatternLiteral).Operations(kadm.OpWrite))
	must(t, err)
	expect("bob", nil)
	must(t, c.Reset())
	expect("bob", kerr.SaslAuthenticationFailed)
	expect("alice", kerr.TopicAuthorizationFailed)
}

func TestEveryoneIsAllowedUntilAnACLExists(t *testing.T) {
	t.Parallel()
	sink, logs := observer.New(zap.WarnLevel)
	c := startCluster(t, config.Options{
		Logger: zap.New(sink),
		ACLs:   true, Topics: []config.TopicSpec{{Name: "t"}}, Settings: map[string]string{"allow.everyone.if.no.acl.found": "true"},
	})
	client := securedClient(t, c)
	must(t, tryWrite(t, client))
	_, err := kadm.NewClient(client).CreateACLs(t.Context(), kadm.NewACLs().Allow("User:other").Topics("t").ResourcePatternType(kadm.ACLPatternLiteral).Operations(kadm.OpRead))
	must(t, err)
	if err := tryWrite(t, client); !errors.Is(err, kerr.TopicAuthorizationFailed) {
		t.Errorf("the write gave %v", err)
	}
	const why = `"User:ANONYMOUS" at 127.0.0.1 lacks WRITE on TOPIC "t", which Produce needs`
	eventually(t, "the log says "+why, func() bool { return logs.FilterMessage(why).Len() == 1 })
}

func TestSessionMustBeRenewedByTheSameUser(t *testing.T) {
	t.Parallel()
	login := func(conn rawConn, user string) *kmsg.SASLAuthenticateResponse {
		conn.ask(&kmsg.SASLHandshakeRequest{Version: 1, Mechanism: "PLAIN"})
		token := []byte("\x00" + user + "\x00" + secretWord)
		return conn.ask(&kmsg.SASLAuthenticateRequest{Version: 1, SASLAuthBytes: token}).(*kmsg.SASLAuthenticateResponse)
	}
	c := startCluster(t, securedOptions(map[string]string{"connections.max.reauth.ms": "3600000"}))
	for user, want := range map[string]int16{"alice": 0, "admin": kerr.SaslAuthenticationFailed.Code} {
		conn := dialBroker(t, c, 1)
		if got := login(conn, "alice").SessionLifetimeMillis; got != 3_600_000 {
			t.Errorf("the session lasts %d ms", got)
		}
		must(t, c.AdvanceClock(2*time.Hour)) // a healthy client stays
		conn.ask(kmsg.NewPtrApiVersionsRequest())
		if got := login(conn, user).ErrorCode; got != want {
			t.Errorf("logging in again as %s gave %d, want %d", user, got, want)
		}
	}

	conn := dialBroker(t, startCluster(t, securedOptions(map[string]string{"connections.max.reauth.ms": "1"})), 1)
	login(conn, "alice")
	since := time.Now()
	eventually(t, "the session is over", func() bool { return time.Since(since) > 2*time.Millisecond })
	conn.send(kmsg.NewPtrApiVersionsRequest())
	conn.expectHangUp()
}
