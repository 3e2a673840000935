package logins

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/httpapi"
	"github.com/kafsim/kafsim/config"
)

// The verdicts that name no user.
const (
	invalid = `{"status":"invalid_token"}`
	failed  = "SASL_AUTHENTICATION_FAILED"
	closed  = "a closed connection"
	ended   = "a session that has ended already"
)

// bearer is a listener with OAUTHBEARER, some JAAS options, and settings as names and values.
func bearer(options string, pairs ...string) listener {
	l := listener{protocol: "SASL_PLAINTEXT", settings: map[string]string{
		"sasl.enabled.mechanisms":      "OAUTHBEARER",
		"oauthbearer.sasl.jaas.config": `org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker" ` + options + ";",
	}}
	for i := 0; i < len(pairs); i += 2 {
		l.settings[pairs[i]] = pairs[i+1]
	}
	return l
}

func checking(url string, pairs ...string) listener {
	return bearer("", append(pairs, "sasl.oauthbearer.jwks.endpoint.url", url,
		"oauthbearer.sasl.server.callback.handler.class", "org.apache.kafka.common.security.oauthbearer.OAuthBearerValidatorCallbackHandler")...)
}

// claims fills in times: NOW, and SOON, JUST and LONG for 20 minutes ahead, 5 seconds ago and 20 minutes ago.
func claims(text string) []byte {
	now := time.Now().Unix()
	return []byte("{" + strings.NewReplacer("NOW", fmt.Sprint(now), "SOON", fmt.Sprint(now+1200), "JUST", fmt.Sprint(now-5), "LONG", fmt.Sprint(now-1200)).Replace(text) + "}")
}

func unsecured(text string) string {
	return base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + base64.RawURLEncoding.EncodeToString(claims(text)) + "."
}

func signer(algorithm jose.SignatureAlgorithm, key jose.JSONWebKey) func(string) string {
	return func(text string) string {
		return must(must(must(jose.NewSigner(jose.SigningKey{Algorithm: algorithm, Key: key}, nil)).Sign(claims(text))).CompactSerialize())
	}
}

func message(token string) string { return "n,,\x01auth=Bearer " + token + "\x01\x01" }

func (c conn) handshake() error {
	resp, err := ask[*kmsg.SASLHandshakeResponse](c, &kmsg.SASLHandshakeRequest{Version: 1, Mechanism: "OAUTHBEARER"})
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(resp.ErrorCode)
}

func (c conn) send(message string) *kmsg.SASLAuthenticateResponse {
	return must(ask[*kmsg.SASLAuthenticateResponse](c, &kmsg.SASLAuthenticateRequest{Version: 1, SASLAuthBytes: []byte(message)}))
}

func (c *cluster) begin(t *testing.T, listener string) conn {
	client := c.dial(t, listener, nil)
	if err := client.handshake(); err != nil {
		t.Fatal(err)
	}
	return client
}

// expect checks that a first message gets a verdict: a user's name, a challenge or an error.
func (c *cluster) expect(t *testing.T, listener, about, message, want string) {
	t.Helper()
	client := c.begin(t, listener)
	defer client.Close()
	resp, err := ask[*kmsg.SASLAuthenticateResponse](client, &kmsg.SASLAuthenticateRequest{Version: 1, SASLAuthBytes: []byte(message)})
	got := "another user"
	switch {
	case err != nil:
		got = closed
	case resp.ErrorCode != 0:
		got = kerr.TypedErrorForCode(resp.ErrorCode).Message
	case len(resp.SASLAuthBytes) > 0:
		got = string(resp.SASLAuthBytes)
		if end := client.send("\x01"); end.ErrorCode != kerr.SaslAuthenticationFailed.Code || !strings.Contains(*end.ErrorMessage, got) {
			t.Errorf("%s: %s: the acknowledgement got %+v", listener, about, end)
		}
	case resp.SessionLifetimeMillis == 0:
		got = ended
	case must(c.is(t, client, want, "*")):
		got = want
	}
	if got != want {
		t.Errorf("%s: %s: got %s, want %s", listener, about, got, want)
	}
}

func TestTokens(t *testing.T) {
	rsaKey := jose.JSONWebKey{KeyID: "rsa", Key: must(rsa.GenerateKey(rand.Reader, 2048))}
	shortKey := jose.JSONWebKey{KeyID: "short", Key: must(rsa.GenerateKey(rand.Reader, 1024))}
	newEC := func(id, use string) jose.JSONWebKey {
		return jose.JSONWebKey{KeyID: id, Use: use, Key: must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))}
	}
	ecKey, secondKey, encryptionKey := newEC("ec", "sig"), newEC("second", ""), newEC("enc", "enc")
	jwks := must(json.Marshal(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{rsaKey.Public(), shortKey.Public(), ecKey.Public(), secondKey.Public(), encryptionKey.Public()}}))
	file := filepath.Join(t.TempDir(), "jwks.json")
	must(0, os.WriteFile(file, jwks, 0o644))
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(jwks) }))
	defer provider.Close()
	issuer := must(broker.Start(config.Options{OAuthClients: []config.OAuthClient{{ID: "app", Secret: "s"}}}))
	defer issuer.Close()
	issuerAPI := httptest.NewServer(httpapi.New(issuer, httpapi.Options{}))
	defer issuerAPI.Close()
	c := start(t, map[string]listener{
		"open":      bearer(""),
		"unchecked": bearer("", "sasl.oauthbearer.jwks.endpoint.url", "file:"+file),
		"scoped": bearer(`unsecuredValidatorPrincipalClaimName="user" unsecuredValidatorScopeClaimName="scp" ` +
			`unsecuredValidatorRequiredScope="read write" unsecuredValidatorAllowableClockSkewMs="300000"`),
		"file": checking("file:" + file),
		"url": checking(provider.URL, "sasl.oauthbearer.expected.audience", "kafka, other", "oauthbearer.sasl.oauthbearer.expected.issuer", "idp",
			"sasl.oauthbearer.sub.claim.name", "user", "sasl.oauthbearer.clock.skew.seconds", "0", "oauthbearer.connections.max.reauth.ms", "600000"),
		"issued": checking(issuerAPI.URL + "/oauth/jwks"),
	})
	const good, times = `"sub":"app","iat":NOW,"exp":SOON`, `,"iat":NOW,"exp":SOON`
	sign := signer(jose.RS256, rsaKey)
	table := func(listener string, token func(string) string, verdicts map[string]string) {
		for text, want := range verdicts {
			c.expect(t, listener, text, message(token(text)), want)
		}
	}

	table("open", unsecured, map[string]string{
		good: "app", `"sub":"app","exp":SOON.5`: "app", `"sub":" a b "` + times: " a b ", good + `,"nbf":SOON,"aud":"x"`: "app", good + `,"scope":["a","a"]`: "app",
		`"sub":"app"`: invalid, `"exp":SOON`: invalid, `"sub":" "` + times: invalid, `"sub":7` + times: invalid, `"sub":"app","exp":"SOON"`: invalid,
		`"sub":"app","exp":JUST`: invalid, `"sub":"app","iat":SOON,"exp":SOON1`: invalid, good + `,"scope":7`: invalid, `"sub":`: invalid,
	})
	const lacking = `{"status":"insufficient_scope", "scope":"[read, write]"}`
	table("scoped", unsecured, map[string]string{
		`"user":"app","scp":["write","read"]` + times: "app", `"user":"app","scp":["write","read"],"iat":LONG,"exp":JUST`: ended,
		`"user":"app","scp":"read write"` + times: lacking, `"user":"app","scope":["write","read"]` + times: lacking,
		good + `,"scp":["write","read"]`: invalid, `"user":"app","scp":["write","read"],"iat":NOW,"exp":JUST`: invalid,
	})
	table("file", sign, map[string]string{
		good: "app", `"sub":" app "` + times: "app", good + `,"iss":"any","scope":"a b"`: "app", good + `,"scope":7`: "app", good + `,"nbf":NOW`: "app",
		`"sub":"app","iat":SOON,"exp":SOON`: "app", `"sub":"app","exp":SOON`: invalid, `"sub":"app","iat":NOW`: invalid, times[1:]: invalid,
		`"sub":"app","iat":1,"exp":LONG`: invalid, `"sub":"app","iat":SOON1,"exp":SOON`: invalid, good + `,"nbf":SOON`: invalid, good + `,"aud":"kafka"`: invalid,
		good + `,"scope":["a","a"]`: invalid, good + `,"scope":""`: invalid, good + `,"iss":7`: invalid, good + `,"jti":7`: invalid, `"sub":7` + times: invalid,
	})
	const parties = `"user":"app","iss":"idp","aud":"kafka"`
	table("url", sign, map[string]string{
		parties + times: "app", `"user":"app","iss":"idp","aud":["x","other"]` + times: "app", parties + `,"iat":LONG,"exp":JUST`: invalid,
		`"user":"app","iss":"idp"` + times: invalid, `"user":"app","iss":"idp","aud":"x"` + times: invalid, `"user":"app","aud":"kafka"` + times: invalid,
		`"user":"app","iss":"idp/","aud":"kafka"` + times: invalid, `"iss":"idp","aud":"kafka",` + good: invalid,
	})

	nameless := func(key jose.JSONWebKey) jose.JSONWebKey { return jose.JSONWebKey{Key: key.Key} }
	for about, want := range map[[2]string]string{
		{"PS384", signer(jose.PS384, rsaKey)(good)}:                                "app",
		{"ES256", signer(jose.ES256, secondKey)(good)}:                             "app",
		{"no kid, and the first key", signer(jose.ES256, nameless(ecKey))(good)}:   "app",
		{"no kid, and a later key", signer(jose.ES256, nameless(secondKey))(good)}: invalid,
		{"an unknown key", signer(jose.ES256, newEC("new", ""))(good)}:             invalid,
		{"another key of a known id", signer(jose.ES256, newEC("ec", ""))(good)}:   invalid,
		{"a key for encryption", signer(jose.ES256, encryptionKey)(good)}:          invalid,
		{"a short key", signer(jose.RS256, shortKey)(good)}:                        invalid,
		{"unsecured", unsecured(good)}:                                             invalid,
		{"opaque", "abc"}:                                                          invalid,
	} {
		c.expect(t, "file", about[0], message(about[1]), want)
	}
	c.expect(t, "open", "signed", message(sign(good)), invalid)
	c.expect(t, "unchecked", "signed", message(sign(good)), invalid)
	c.expect(t, "unchecked", "unsecured", message(unsecured(good)), "app")
	c.expect(t, "issued", "kafsim's token", message(must(issuer.IssueToken("app", "s", "read")).AccessToken), "app")

	for text, want := range map[string]string{
		"n,a=app,|auth=bearer  TOKEN||": "app", "n,,|host=h|auth=Bearer TOKEN|traceId=a b||": "app", "n,a=admin,|auth=Bearer TOKEN||": failed,
		"y,,|auth=Bearer TOKEN||": failed, "n,,|auth=Bearer TOKEN|": failed, "n,,|host=h||": failed,
		"n,,|auth=Bearer TOKEN|trace_id=1||": failed, "n,,|auth=Bearer !||": failed, "|": failed, "": failed,
	} {
		c.expect(t, "open", text, strings.NewReplacer("|", "\x01", "TOKEN", unsecured(good)).Replace(text), want)
	}
	checkSessions(t, c, func(text string) string { return message(sign(text)) }, parties)
}

func checkSessions(t *testing.T, c *cluster, signed func(claims string) string, parties string) {
	const times = `,"iat":NOW,"exp":SOON`
	if ms := c.begin(t, "url").send(signed(parties + times)).SessionLifetimeMillis; ms != 600_000 {
		t.Errorf("connections.max.reauth.ms gives a session of %d ms", ms)
	}
	client := c.begin(t, "file")
	client.send(signed(`"sub":"app"`)) // a refusal that is not acknowledged can be followed by a better token
	if ms := client.send(signed(`"sub":"app"` + times)).SessionLifetimeMillis; ms < 1_100_000 || ms > 1_200_000 {
		t.Errorf("a token of 20 minutes gives a session of %d ms", ms)
	}
	if err := client.handshake(); err != nil || client.send(signed(`"sub":"other"`+times)).ErrorCode != kerr.SaslAuthenticationFailed.Code {
		t.Errorf("a second login, as another user, should begin and then fail: %v", err)
	}

	// A token that passes only for the clock skew has no session left, unless the client logs in again.
	lapsed, renewed := c.begin(t, "file"), c.begin(t, "file")
	for _, client := range []conn{lapsed, renewed} {
		if resp := client.send(signed(`"sub":"app","iat":LONG,"exp":JUST`)); len(resp.SASLAuthBytes) > 0 || resp.ErrorCode != 0 || resp.SessionLifetimeMillis != 0 {
			t.Errorf("a token that has just expired got %+v", resp)
		}
	}
	if err := renewed.handshake(); err != nil || renewed.send(signed(`"sub":"app"`+times)).ErrorCode != 0 || !must(c.is(t, renewed, "app", "*")) {
		t.Errorf("a second login was refused: %v", err)
	}
	for deadline := time.Now().Add(patience / 2); time.Now().Before(deadline); {
		if _, err := ask[*kmsg.MetadataResponse](lapsed, &kmsg.MetadataRequest{Version: 4}); err != nil {
			return
		}
	}
	t.Error("a session outlived its token")
}
