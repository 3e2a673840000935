package httpapi_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/kafsim/kafsim/broker/httpapi"
)

func (a api) answers(request string, status int, text string, headers ...string) {
	a.t.Helper()
	if w := a.send(request, headers...); w.Code != status || !strings.Contains(w.Body.String(), text) {
		a.t.Errorf("%.100s %q: got %d %.200s, want %d and %q", request, headers, w.Code, w.Body, status, text)
	}
}

func TestTheRootIsTheRegistrysOnlyForJSON(t *testing.T) {
	a := newAPI(t, httpapi.Options{})
	for _, accept := range []string{"", "*/*", "text/html,application/xml;q=0.9,*/*;q=0.8", "application/json, */*"} {
		a.answers("GET /", 200, "<title>", "Accept: "+accept)
	}
	for _, accept := range []string{"application/json", "application/vnd.schemaregistry.v1+json, application/vnd.schemaregistry+json;q=0.9"} {
		a.answers("GET /", 200, "{}", "Accept: "+accept)
	}
	a.answers("GET /v1/metadata/id", 200, a.Status().ClusterID)
	a.answers("GET /subjects/a%2Fb/versions/", 404, `"Subject 'a/b' not found."`)
	a.expect("GET /subjectsx", 404, "/openapi.json")
}

func TestTheRegistryObeysTheGuards(t *testing.T) {
	const register = `POST /subjects/a/versions {"schema":"\"int\""}`
	basic := func(pair string) string {
		return "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(pair))
	}
	opts := httpapi.Options{Token: "sesame"}
	shared := newAPI(t, opts)
	for _, a := range []api{shared, {shared.Cluster, t, httpapi.NewRegistry(shared.Cluster, opts)}} {
		a.answers(register, 401, `{"error_code":401,"message":"the token is missing`)
		a.answers(register, 401, `"error_code":401`, basic("sesame:wrong"))
		a.answers("GET /", 401, `"error_code":401`, "Accept: application/json")
		a.answers(register, 403, `"error_code":403`, basic("any:sesame"), "Host: example.com")
		a.answers(register, 403, `"error_code":403`, basic("any:sesame"), "Sec-Fetch-Site: cross-site")
		a.answers(register, 200, `"id":1`, basic("any:sesame"))
		a.answers("GET /subjects", 200, `["a"]`, "Authorization: Bearer sesame")
		a.answers(register+strings.Repeat(" ", 5<<20), 422, "42209", basic("any:sesame"))
	}
	newAPI(t, httpapi.Options{AnyHost: true, LocalControl: true}).answers(register, 403, "only from its own machine")
}
