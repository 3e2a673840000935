package registry

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/internal/fault"
	"github.com/kafsim/kafsim/broker/registry/internal/rest"
	"github.com/kafsim/kafsim/broker/registry/internal/store"
)

// ownAgent is the User-Agent of kafsim's commands. They set up and check tests, so no fault hits them.
const ownAgent = "kafsim"

// serveWithFaults answers a request as the cluster's faults, and the explorer, say.
func (r *Registry) serveWithFaults(w http.ResponseWriter, req *http.Request) {
	if req.UserAgent() == ownAgent {
		r.api.ServeHTTP(w, req)
		return
	}
	hit := core.RunnerOf(r.cluster).HitRegistry(describe(req))
	if hit.Failure == nil && hit.Answered == nil && !hit.Holds() {
		r.api.ServeHTTP(w, req)
		return
	}
	wait := func() {
		_, _ = io.Copy(io.Discard, io.LimitReader(req.Body, MaxBodyBytes)) // net/http notices that a client has gone only after the body
		hit.Wait(req.Context())
	}
	code := -1
	if hit.Answered != nil {
		defer func() { hit.Answered(code) }()
	}
	if hit.Failure == nil {
		answer := &heldWriter{ResponseWriter: w, wait: wait}
		r.api.ServeHTTP(answer, req)
		code = answer.code
		return
	}
	action := hit.Failure.Action
	if action == fault.DropResponse || action == fault.ErrorAfter {
		r.api.ServeHTTP(discarded{}, req)
	}
	wait()
	if action != fault.Error && action != fault.ErrorAfter {
		panic(http.ErrAbortHandler)
	}
	var status int
	status, code = hit.Failure.RegistryError()
	w.Header().Set("Content-Type", rest.V1JSON)
	w.WriteHeader(status)
	_, _ = w.Write(store.Marshal(store.Error{Code: code, Message: fmt.Sprintf("kafsim's fault %d injected this error", hit.Failure.ID)})) // the client has gone
}

// heldWriter waits before it begins an answer, and notes its error_code.
type heldWriter struct {
	http.ResponseWriter
	wait   func()
	status int
	code   int
}

func (w *heldWriter) WriteHeader(status int) {
	w.status = status
	w.wait()
	w.ResponseWriter.WriteHeader(status)
}

func (w *heldWriter) Write(body []byte) (int, error) {
	if w.status == 0 {
		w.WriteHeader(http.StatusOK)
	}
	if w.status >= http.StatusBadRequest {
		var refusal store.Error
		_ = json.Unmarshal(body, &refusal) // the status will do
		w.code = cmp.Or(refusal.Code, w.status)
	}
	return w.ResponseWriter.Write(body)
}

// discarded takes an answer that is lost.
type discarded struct{}

func (discarded) Header() http.Header            { return http.Header{} }
func (discarded) WriteHeader(int)                {}
func (discarded) Write(body []byte) (int, error) { return len(body), nil }

// describe names a request as faults select it.
func describe(req *http.Request) fault.RegistryRequest {
	path := strings.FieldsFunc(req.URL.EscapedPath(), func(r rune) bool { return r == '/' })
	for i, segment := range path {
		path[i], _ = url.PathUnescape(segment) // net/http has checked the escapes
	}
	context := store.DefaultContext
	if len(path) > 2 && path[0] == "contexts" {
		context, path = "."+strings.TrimPrefix(strings.Trim(path[1], ":"), "."), path[2:]
	}
	api, subject := classify(req.Method, path)
	if api == fault.GetSchema {
		subject = req.URL.Query().Get("subject")
	}
	if subject != "" {
		subject = store.Resolve(store.Qualify(context, ""), subject)
	}
	// A version, which follows the slash, would keep a saved plan from matching after an upgrade.
	client, _, _ := strings.Cut(req.UserAgent(), "/")
	return fault.RegistryRequest{API: api, Subject: subject, Client: clip(cmp.Or(client, "unnamed")), Route: clip(req.Method + " " + req.URL.Path)}
}

func classify(method string, path []string) (api, subject string) {
	at := func(i int) string { return strings.Join(path[min(i, len(path)):min(i+1, len(path))], "") }
	switch first := at(0); {
	case first == "schemas" && len(path) > 2:
		return fault.GetSchema, ""
	case first == "compatibility":
		return fault.CheckCompatibility, at(2)
	case first == "config", first == "mode":
		return fault.SchemaRegistry, at(1)
	case first != "subjects" || len(path) < 2:
		return fault.SchemaRegistry, ""
	case method == http.MethodDelete:
		return fault.DeleteSchema, at(1)
	case method == http.MethodPost && len(path) == 2:
		return fault.LookUpSchema, at(1)
	case method == http.MethodPost:
		return fault.RegisterSchema, at(1)
	case len(path) > 3, at(2) == "metadata":
		return fault.GetSchemaVersion, at(1)
	}
	return fault.SchemaRegistry, at(1)
}

// clip bounds text that goes into an event or a trace.
func clip(text string) string {
	const most = 255
	return strings.Clone(text[:min(len(text), most)])
}
