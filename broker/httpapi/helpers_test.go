package httpapi_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/brokertest"
	"github.com/kafsim/kafsim/broker/httpapi"
)

// api is three brokers with the two-partition topic orders, behind a handler.
type api struct {
	*broker.Cluster
	t       *testing.T
	handler http.Handler
}

func newAPI(t *testing.T, opts httpapi.Options) api {
	c := brokertest.New(t, brokertest.Brokers(3), brokertest.Topic("orders", 2))
	return api{c, t, httpapi.New(c, opts)}
}

// send takes "METHOD PATH [BODY]", then headers as "Name: value".
func (a api) send(request string, headers ...string) *httptest.ResponseRecorder {
	parts := append(strings.SplitN(request, " ", 3), "")
	req := httptest.NewRequest(parts[0], "http://127.0.0.1:9080"+parts[1], strings.NewReader(parts[2]))
	for _, header := range headers {
		if name, value, _ := strings.Cut(header, ": "); name == "Host" {
			req.Host = value
		} else {
			req.Header.Set(name, value)
		}
	}
	w := httptest.NewRecorder()
	a.handler.ServeHTTP(w, req)
	return w
}

// expect checks an answer's status, and that its body, or else its error, holds some text.
func (a api) expect(request string, status int, text string, headers ...string) {
	a.t.Helper()
	w := a.send(request, headers...)
	got := w.Body.String()
	if status != http.StatusOK {
		var refusal httpapi.Error
		if err := json.Unmarshal(w.Body.Bytes(), &refusal); err != nil || refusal.Error == "" {
			a.t.Errorf("%.100s: %q is not an error in JSON", request, got)
		}
		got = refusal.Error
	}
	if w.Code != status || !strings.Contains(got, text) {
		a.t.Errorf("%.100s %q: got %d %s, want %d and %q", request, headers, w.Code, got, status, text)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
