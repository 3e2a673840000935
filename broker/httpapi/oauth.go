package httpapi

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"reflect"
	"strings"

	"github.com/kafsim/kafsim/broker"
)

// These are for Kafka's clients, which do not have the control API's token.
const (
	tokenPath = "/oauth/token"
	jwksPath  = "/oauth/jwks"
)

// maxTokenRequestBytes bounds the form of a request for a token.
const maxTokenRequestBytes = 16 << 10

// tokenError is the refusal of RFC 6749, section 5.2.
type tokenError struct {
	Error       string `json:"error"`
	Description string `json:"error_description"`
}

func oauthRoutes(c *broker.Cluster) []route {
	return []route{
		{
			method: http.MethodPost, path: tokenPath, name: "IssueToken", contentType: jsonType,
			summary: "Issue an OAuth token, given the form of a client_credentials grant",
			in:      reflect.TypeFor[none](), out: reflect.TypeFor[broker.Token](), handler: issueToken(c),
		},
		{
			method: http.MethodGet, path: jwksPath, name: "JWKS", contentType: jsonType, summary: "The key that checks those tokens",
			in: reflect.TypeFor[none](), out: reflect.TypeFor[map[string]any](),
			handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				if keys, err := c.JWKS(); err != nil {
					fail(w, err)
				} else {
					writeJSON(w, http.StatusOK, json.RawMessage(keys))
				}
			}),
		},
	}
}

func issueToken(c *broker.Cluster) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		r.Body = http.MaxBytesReader(w, r.Body, maxTokenRequestBytes)
		if r.ParseForm() != nil {
			writeJSON(w, http.StatusBadRequest, tokenError{"invalid_request", "the body must be a URL-encoded form of at most 16 KiB"})
			return
		}
		if r.PostForm.Get("grant_type") != "client_credentials" {
			writeJSON(w, http.StatusBadRequest, tokenError{"unsupported_grant_type", "the form must have grant_type=client_credentials"})
			return
		}
		scope := strings.TrimSpace(r.PostForm.Get("scope"))
		id, secret, basic := r.BasicAuth()
		if !basic {
			id, secret = r.PostForm.Get("client_id"), r.PostForm.Get("client_secret")
		}
		token, err := c.IssueToken(id, secret, scope)
		if basic && errors.Is(err, broker.ErrClientCredentials) {
			// The RFC has them URL-encoded in the header, which Kafka's clients do not do by default.
			id, _ = url.QueryUnescape(id)
			secret, _ = url.QueryUnescape(secret)
			token, err = c.IssueToken(id, secret, scope)
		}
		switch {
		case errors.Is(err, broker.ErrClientCredentials):
			w.Header().Set("Www-Authenticate", `Basic realm="kafsim"`)
			writeJSON(w, http.StatusUnauthorized, tokenError{"invalid_client", err.Error()})
		case err != nil:
			fail(w, err)
		default:
			writeJSON(w, http.StatusOK, token)
		}
	}
}
