package broker_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

const (
	bearerPrefix = "listener.name.sasl_plaintext.oauthbearer."
	bearerModule = "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required"
	jwksSetting  = "sasl.oauthbearer.jwks.endpoint.url"
)

// bearerOptions declares one listener, with OAUTHBEARER alone, and further settings as names and values.
func bearerOptions(pairs ...string) config.Options {
	settings := map[string]string{"sasl.enabled.mechanisms": "OAUTHBEARER"}
	for i := 0; i < len(pairs); i += 2 {
		settings[pairs[i]] = pairs[i+1]
	}
	return config.Options{Listeners: []config.ListenerSpec{{Name: "SASL_PLAINTEXT"}}, Settings: settings}
}

func claimsOf(subject string, expires time.Time) []byte {
	return fmt.Appendf(nil, `{"sub":%q,"iat":1,"exp":%.3f}`, subject, float64(expires.UnixMilli())/1000)
}

func unsecuredToken(claims []byte) string {
	return base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + base64.RawURLEncoding.EncodeToString(claims) + "."
}

// provider returns a new JWKS, and a token that it checks.
func provider(t *testing.T, id string) (jwks []byte, token string) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	key := jose.JSONWebKey{Key: private, KeyID: id}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: key}, nil)
	must(t, err)
	jws, err := signer.Sign(claimsOf("app", time.Now().Add(time.Hour)))
	must(t, err)
	token, err = jws.CompactSerialize()
	must(t, err)
	jwks, err = json.Marshal(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{key.Public()}})
	must(t, err)
	return jwks, token
}

func (c rawConn) present(token string) *kmsg.SASLAuthenticateResponse {
	c.t.Helper()
	must(c.t, kerr.ErrorForCode(c.ask(&kmsg.SASLHandshakeRequest{Version: 1, Mechanism: config.OAuthBearer}).(*kmsg.SASLHandshakeResponse).ErrorCode))
	return c.ask(&kmsg.SASLAuthenticateRequest{Version: 2, SASLAuthBytes: []byte("n,,\x01auth=Bearer " + token + "\x01\x01")}).(*kmsg.SASLAuthenticateResponse)
}

func accepts(t *testing.T, c *broker.Cluster, token string) bool {
	t.Helper()
	conn := dialBroker(t, c, 1)
	defer conn.Close()
	resp := conn.present(token)
	return resp.ErrorCode == 0 && len(resp.SASLAuthBytes) == 0
}

func TestIssuedTokensLogInAndStayOutOfTheLog(t *testing.T) {
	t.Parallel()
	sink, logs := observer.New(zap.DebugLevel)
	opts := config.Options{
		OAuthClients: []config.OAuthClient{{ID: "app", Secret: secretWord}}, Topics: []config.TopicSpec{{Name: "t"}},
		ACLs: true, Settings: map[string]string{"super.users": "User:app"}, Logger: zap.New(sink),
	}
	c, stranger := startCluster(t, opts), startCluster(t, opts)
	token, err := c.IssueToken("app", secretWord, "")
	must(t, err)
	login := kgo.SASL(oauth.Auth{Token: token.AccessToken}.AsMechanism())
	bareTokens := kversion.Stable()
	bareTokens.SetMaxKeyVersion(kmsg.SASLHandshake.Int16(), 0)
	must(t, tryWrite(t, securedClient(t, c, login)))
	must(t, c.Reset())
	must(t, tryWrite(t, securedClient(t, c, login, kgo.MaxVersions(bareTokens))))
	if accepts(t, stranger, token.AccessToken) || accepts(t, c, unsecuredToken(claimsOf("app", time.Now().Add(time.Hour)))) {
		t.Error("another cluster's token or an unsecured one was accepted")
	}
	opts.ClusterID = c.Status().ClusterID
	if !accepts(t, startCluster(t, opts), token.AccessToken) {
		t.Error("the token does not outlive a restart of its cluster")
	}
	if _, err := c.IssueToken("app", secretWord+"x", ""); !errors.Is(err, broker.ErrClientCredentials) {
		t.Errorf("a wrong secret gave %v", err)
	}
	described := securedClient(t, c, login).RequestSharded(t.Context(), &kmsg.DescribeConfigsRequest{
		Resources: []kmsg.DescribeConfigsRequestResource{{ResourceType: kmsg.ConfigResourceTypeBroker, ResourceName: "1"}},
	})[0]
	must(t, described.Err)
	told := fmt.Sprintf("%v %#v %v %s", logs.All(), opts, eventsOf(t, c, broker.EventOptions{}), described.Resp.AppendTo(nil))
	if strings.Contains(told, "s3cret") || strings.Contains(told, "eyJ") || !strings.Contains(told, "takes only signed ones") {
		t.Errorf("the cause of a refusal should be told, and no secret or token: %v", logs.All())
	}
}

func TestASessionEndsWithItsTokenUnlessItLogsInAgain(t *testing.T) {
	t.Parallel()
	c := startCluster(t, bearerOptions(bearerPrefix+"sasl.jaas.config", bearerModule+" unsecuredValidatorAllowableClockSkewMs=\"600000\";",
		bearerPrefix+"connections.max.reauth.ms", "3600000"))
	lasting := func(user string, d time.Duration) string { return unsecuredToken(claimsOf(user, time.Now().Add(d))) }
	if ms := dialBroker(t, c, 1).present(lasting("a", 2*time.Hour)).SessionLifetimeMillis; ms != 3_600_000 {
		t.Errorf("a token that outlasts connections.max.reauth.ms gives a session of %d ms", ms)
	}
	if ms := dialBroker(t, c, 1).present(lasting("a", 30*time.Minute)).SessionLifetimeMillis; ms > 1_800_000 || ms < 1_700_000 {
		t.Errorf("a token of 30 minutes gives a session of %d ms", ms)
	}

	// A token that is accepted only for the clock skew gives a session that ends at once.
	lapsed, renewed, changed := dialBroker(t, c, 1), dialBroker(t, c, 1), dialBroker(t, c, 1)
	for _, conn := range []rawConn{lapsed, renewed, changed} {
		if resp := conn.present(lasting("a", -time.Minute)); len(resp.SASLAuthBytes) > 0 || resp.SessionLifetimeMillis != 0 {
			t.Fatalf("got %+v", resp)
		}
	}
	ended := time.Now().UnixMilli()
	eventually(t, "the millisecond has passed", func() bool { return time.Now().UnixMilli() > ended+1 })
	lapsed.send(kmsg.NewPtrMetadataRequest())
	lapsed.expectHangUp()
	renewed.present(lasting("a", time.Hour))
	renewed.ask(kmsg.NewPtrMetadataRequest())
	if code := changed.present(lasting("b", time.Hour)).ErrorCode; code != kerr.SaslAuthenticationFailed.Code {
		t.Errorf("a change of principal gave error %d", code)
	}
}

func TestAJWKSFileIsReadAgainWhenItChanges(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "jwks.json")
	oldKeys, oldToken := provider(t, "old")
	newKeys, newToken := provider(t, "new")
	must(t, os.WriteFile(path, append([]byte("\ufeff"), oldKeys...), 0o644))
	c := startCluster(t, bearerOptions(jwksSetting, "file:"+filepath.ToSlash(path)))
	if !accepts(t, c, oldToken) || accepts(t, c, newToken) {
		t.Error("only the old key should count at first")
	}
	must(t, os.WriteFile(path, newKeys, 0o644))
	must(t, os.Chtimes(path, time.Time{}, time.Now().Add(time.Hour)))
	if accepts(t, c, oldToken) || !accepts(t, c, newToken) {
		t.Error("only the new key should count after the change")
	}
}

func TestAnUnknownKeyMakesTheJWKSBeFetchedAgain(t *testing.T) {
	t.Parallel()
	oldKeys, oldToken := provider(t, "old")
	newKeys, newToken := provider(t, "new")
	_, unknownToken := provider(t, "unknown")
	var served atomic.Pointer[[]byte]
	var fetches atomic.Int32
	served.Store(&oldKeys)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fetches.Add(1)
		_, _ = w.Write(*served.Load())
	}))
	defer web.Close()
	c := startCluster(t, bearerOptions(bearerPrefix+jwksSetting, web.URL))
	served.Store(&newKeys)
	if !accepts(t, c, oldToken) || accepts(t, c, newToken) {
		t.Error("the keys of the start should count until one is missed")
	}
	eventually(t, "the new key counts", func() bool { return accepts(t, c, newToken) })
	for range 20 {
		accepts(t, c, unknownToken)
	}
	if n := fetches.Load(); n > 3 {
		t.Errorf("two unknown keys caused %d fetches after the first", n-1)
	}
}

func TestBadOAuthSettingsStopTheStart(t *testing.T) {
	t.Parallel()
	web := httptest.NewServer(http.NotFoundHandler())
	defer web.Close()
	notKeys := filepath.Join(t.TempDir(), "jwks.json")
	must(t, os.WriteFile(notKeys, []byte("-----BEGIN PUBLIC KEY-----"), 0o644))
	const handler = bearerPrefix + "sasl.server.callback.handler.class"
	app := []config.OAuthClient{{ID: "app", Secret: "s"}}
	for want, opts := range map[string]config.Options{
		"nothing says which tokens":        bearerOptions(),
		"needs " + jwksSetting:             bearerOptions(handler, "org.apache.kafka.common.security.oauthbearer.OAuthBearerValidatorCallbackHandler"),
		"cannot run the Java class":        bearerOptions(handler, "com.example.Handler", bearerPrefix+"sasl.jaas.config", bearerModule+";"),
		"AllowableClockSkewMs":             bearerOptions(bearerPrefix+"sasl.jaas.config", bearerModule+" unsecuredValidatorAllowableClockSkewMs=soon;"),
		jwksSetting + ": it must be a URL": bearerOptions(jwksSetting, "/keys.json"),
		"status 404":                       bearerOptions(jwksSetting, web.URL),
		"it is not a JWKS":                 bearerOptions(jwksSetting, "file:"+filepath.ToSlash(notKeys)),
		"leaves out OAUTHBEARER":           {OAuthClients: app, Users: []config.User{{Name: "a", Password: "b"}}, Settings: map[string]string{"sasl.enabled.mechanisms": "PLAIN"}},
		"is given twice":                   {OAuthClients: append(app, app...)},
		"at least a second":                {OAuthClients: app, OAuthTokenLifetime: -1},
	} {
		c, err := broker.Start(opts)
		if err == nil {
			c.Close()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
