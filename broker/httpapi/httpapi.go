// Package httpapi serves a cluster's controls over HTTP: JSON routes under /v1,
// /healthz, Prometheus metrics at /metrics, and the OpenAPI document of them all
// at /openapi.json. The routes of its schema registry are served beside them.
//
//	http.Serve(listener, httpapi.New(cluster, httpapi.Options{}))
//
// Each route calls the [broker.Cluster] method of the same name. Success is 200,
// and a refusal is a 4xx whose body is an [Error].
package httpapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/httpapi/internal/view"
	"github.com/kafsim/kafsim/broker/internal/inflight"
	"github.com/kafsim/kafsim/broker/internal/panics"
	"github.com/kafsim/kafsim/broker/registry"
)

// Options guards the API. The zero value suits a listener on loopback.
type Options struct {
	// Token, if set, is required on all but /healthz and /oauth: as a bearer token or, for
	// browsers, as the password of basic authentication.
	Token string
	// AnyHost accepts any Host header, as a listener beyond loopback must. Otherwise
	// only localhost and IP addresses pass, which defeats DNS rebinding.
	AnyHost bool
	// LocalControl keeps all but /healthz and /oauth for callers on loopback, whatever AnyHost says.
	LocalControl bool
}

// Error is the body of every refusal.
type Error struct {
	Error string `json:"error"`
	// Record is the number, from 1, of the request's record that caused the error, if one did.
	Record int `json:"record,omitempty"`
}

// routes is the whole API.
func routes(c *broker.Cluster, schemas *registry.Registry) []route {
	return slices.Concat(
		clusterRoutes(c),
		snapshotRoutes(c),
		brokerRoutes(c),
		topicRoutes(c),
		recordRoutes(c, schemas),
		groupRoutes(c),
		faultRoutes(c),
		explainRoutes(c),
		oauthRoutes(c),
		metricsRoutes(c),
		openAPIRoutes(c),
	)
}

// New returns the control API of a cluster. It starts no goroutine.
func New(cluster *broker.Cluster, opts Options) http.Handler {
	schemas := registry.New(cluster)
	mux := http.NewServeMux()
	serveDashboard(mux)
	budget := inflight.New(maxInProgress)
	views := view.New(cluster, schemas)
	methods := map[string][]string{}
	for _, r := range routes(cluster, schemas) {
		mux.Handle(r.method+" "+r.path, conditional(counted(r, budget), views))
		methods[r.path] = append(methods[r.path], r.method)
	}
	for path, allowed := range methods {
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Allow", strings.Join(allowed, ", "))
			refuse(w, http.StatusMethodNotAllowed, fmt.Sprintf("this route takes %s, not %s", strings.Join(allowed, " or "), r.Method))
		})
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		refuse(w, http.StatusNotFound, fmt.Sprintf("there is no route %q; /openapi.json lists them", r.URL.Path))
	})
	guarded, guardedRegistry := guard(mux, opts, refuse), serveRegistry(schemas, opts, budget)
	serveViews(mux, views, guardedRegistry, budget)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if registry.Handles(r) {
			guardedRegistry.ServeHTTP(w, r)
			return
		}
		defer panics.CrashInTests()
		guarded.ServeHTTP(w, r)
	})
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", jsonType)
	w.WriteHeader(status)
	encodeJSON(w, body)
}

func refuse(w http.ResponseWriter, status int, message string) {
	writeJSON(w, status, Error{Error: message})
}

// fail answers with the status that fits an error.
func fail(w http.ResponseWriter, err error) {
	status := http.StatusBadRequest
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		status, err = http.StatusRequestEntityTooLarge, fmt.Errorf("a request's body holds at most %d MiB", tooLarge.Limit>>20)
	} else if errors.Is(err, broker.ErrNotFound) {
		status = http.StatusNotFound
	} else if errors.Is(err, broker.ErrClosed) {
		status = http.StatusGone
	} else if _, replaced := errors.AsType[*view.ReplacedError](err); replaced || errors.Is(err, errLate) {
		status = http.StatusConflict
	} else if errors.Is(err, context.DeadlineExceeded) {
		status = http.StatusConflict // not 408, which clients take as a reason to repeat the request
	}
	body := Error{Error: err.Error()}
	if recordErr, ok := errors.AsType[*broker.RecordError](err); ok {
		body.Record = recordErr.Index + 1
	}
	writeJSON(w, status, body)
}
