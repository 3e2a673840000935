package httpapi

import (
	"bytes"
	"io"
	"net/http"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/internal/inflight"
	"github.com/kafsim/kafsim/broker/internal/panics"
	"github.com/kafsim/kafsim/broker/registry"
)

// NewRegistry returns a cluster's schema registry alone, behind the guards of the control API.
func NewRegistry(cluster *broker.Cluster, opts Options) http.Handler {
	return serveRegistry(registry.New(cluster), opts, inflight.New(maxInProgress))
}

// serveRegistry guards a registry, and counts the memory of its requests.
func serveRegistry(schemas *registry.Registry, opts Options, budget *inflight.Budget) http.Handler {
	serve := func(w http.ResponseWriter, r *http.Request) {
		defer panics.CrashInTests()
		if r.Body != http.NoBody {
			r.Body = io.NopCloser(io.LimitReader(r.Body, registry.MaxBodyBytes+1)) // the registry refuses the rest unread
			body, err := exchangeOf(r.Context()).readBody(r)
			if err != nil {
				refuseAsRegistry(w, http.StatusBadRequest, err.Error())
				return
			}
			r.Body = io.NopCloser(bytes.NewReader(body))
		}
		schemas.ServeHTTP(w, r)
	}
	return guard(counted(route{handler: http.HandlerFunc(serve)}, budget), opts, refuseAsRegistry)
}

// refuseAsRegistry has the body that a registry's clients can read.
func refuseAsRegistry(w http.ResponseWriter, status int, message string) {
	writeJSON(w, status, struct {
		Code    int    `json:"error_code"`
		Message string `json:"message"`
	}{status, message})
}
