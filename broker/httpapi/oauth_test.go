package httpapi_test

import (
	"encoding/base64"
	"net/http"
	"testing"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/httpapi"
	"github.com/kafsim/kafsim/config"
)

const (
	formType = "Content-Type: application/x-www-form-urlencoded"
	grant    = "POST /oauth/token grant_type=client_credentials"
)

// newSecuredAPI serves a cluster with TLS and the OAuth client "app".
func newSecuredAPI(t *testing.T, opts httpapi.Options) api {
	c, err := broker.Start(config.Options{OAuthClients: []config.OAuthClient{{ID: "app", Secret: "a+b"}}, TLS: config.TLS{Dir: t.TempDir()}})
	must(t, err)
	t.Cleanup(c.Close)
	return api{c, t, httpapi.New(c, opts)}
}

func TestTheTokenEndpointNeedsOnlyAClientsSecret(t *testing.T) {
	basic := func(pair string) string {
		return "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(pair))
	}
	a := newSecuredAPI(t, httpapi.Options{Token: "control"})
	a.expect(grant+"&scope=read", http.StatusOK, `"token_type":"Bearer","expires_in":3600,"scope":"read"`, formType, basic("app:a+b"))
	a.expect(grant, http.StatusOK, "access_token", formType, basic("app:a%2Bb"))
	a.expect(grant+"&client_id=app&client_secret=a%2Bb", http.StatusOK, "access_token", formType)
	a.expect(grant, http.StatusUnauthorized, "invalid_client", formType, basic("app:control"))
	a.expect(grant, http.StatusUnauthorized, "invalid_client", formType)
	a.expect("POST /oauth/token grant_type=password", http.StatusBadRequest, "unsupported_grant_type", formType, basic("app:a+b"))
	a.expect("GET /oauth/jwks", http.StatusOK, `"crv":"P-256"`)
	a.expect("GET /v1/cluster", http.StatusUnauthorized, "--http-token", basic("app:a+b"))
	newAPI(t, httpapi.Options{}).expect("GET /oauth/jwks", http.StatusNotFound, "no OAuth client")
}

func TestLocalControlLeavesOthersOnlyTheOAuthRoutes(t *testing.T) {
	a := newSecuredAPI(t, httpapi.Options{AnyHost: true, LocalControl: true})
	from := func(remote string) api {
		return api{a.Cluster, t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			r.RemoteAddr = remote
			a.handler.ServeHTTP(w, r)
		})}
	}
	from("192.0.2.1:1").expect("GET /oauth/jwks", http.StatusOK, "keys", "Host: kafsim:9080")
	from("192.0.2.1:1").expect("GET /v1/cluster", http.StatusForbidden, "its own machine")
	from("127.0.0.1:1").expect("GET /v1/cluster", http.StatusForbidden, "its own machine", "Host: kafsim:9080")
	from("127.0.0.1:1").expect("GET /v1/cluster", http.StatusOK, "brokers")
}
