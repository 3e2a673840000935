// Package rest serves a store with the routes, parameters and errors of Confluent's REST API.
package rest

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/kafsim/kafsim/broker/registry/internal/store"
)

// Handler is the API.
type Handler struct {
	store     *store.Store
	clusterID func() string
	routes    []route
}

// New returns the API of a store, which is kept in the Kafka cluster with this id.
func New(s *store.Store, clusterID func() string) *Handler {
	return &Handler{store: s, clusterID: clusterID, routes: routes()}
}

// Answers that are not one JSON value.
type (
	// rawText is sent as it is.
	rawText string
	// noContent has the status 204.
	noContent struct{}
	// longList is encoded item by item, since the whole can be as large as the state.
	longList []versionAnswer
)

var buffers = sync.Pool{New: func() any { return new([]byte) }}

func (h *Handler) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	answer, contentType, err := h.answer(w.Header(), req)
	w.Header()["Content-Type"] = nil // Confluent has none before a route is found, and net/http would guess one
	if contentType != "" {
		w.Header().Set("Content-Type", contentType)
	}
	if err != nil {
		refusal, ok := errors.AsType[*store.Error](err)
		if !ok {
			refusal = &store.Error{Code: http.StatusInternalServerError, Message: err.Error()}
		}
		send(w, statusOf(refusal.Code), store.Marshal(refusal))
		return
	}
	switch answer := answer.(type) {
	case noContent:
		w.Header()["Content-Type"] = nil
		w.WriteHeader(http.StatusNoContent)
	case rawText:
		send(w, http.StatusOK, []byte(answer))
	case versionAnswer:
		buffer := buffers.Get().(*[]byte)
		*buffer = answer.appendJSON((*buffer)[:0])
		send(w, http.StatusOK, *buffer)
		buffers.Put(buffer)
	case longList:
		sendList(w, answer)
	default:
		send(w, http.StatusOK, store.Marshal(answer))
	}
}

func (h *Handler) answer(header http.Header, req *http.Request) (answer any, contentType string, err error) {
	r := &request{Handler: h, http: req}
	if err := r.readURL(); err != nil {
		return nil, "", err
	}
	route, allowed := h.find(r)
	switch {
	case len(allowed) == 0:
		return nil, "", httpError(http.StatusNotFound)
	case req.Method == http.MethodOptions:
		header.Set("Allow", strings.Join(allowed, ","))
		return rawText(strings.Join(allowed, ", ")), "text/plain", nil
	case route == nil:
		header.Set("Allow", strings.Join(allowed, ","))
		return nil, "", httpError(http.StatusMethodNotAllowed)
	}
	contentType = negotiate(req.Header.Values("Accept"))
	if !isReadable(req.Header.Get("Content-Type")) {
		return nil, cmp.Or(contentType, V1JSON), httpError(http.StatusUnsupportedMediaType)
	}
	if contentType == "" {
		return nil, "", httpError(http.StatusNotAcceptable)
	}
	answer, err = route.serve(r)
	return answer, contentType, err
}

func httpError(status int) error {
	return store.Errorf(status, "HTTP %d %s", status, http.StatusText(status))
}

func statusOf(code int) int {
	for code > 999 {
		code /= 10
	}
	return code
}

func send(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body) // the client has gone
}

func sendList(w http.ResponseWriter, list longList) {
	const piece = 64 << 10
	text := []byte{'['}
	for i, item := range list {
		if i > 0 {
			text = append(text, ',')
		}
		text = item.appendJSON(text)
		if len(text) >= piece {
			if _, err := w.Write(text); err != nil {
				return
			}
			text = text[:0]
		}
	}
	_, _ = w.Write(append(text, ']'))
}

// failure is what a route says when the _schemas topic does not take its write.
type failure struct {
	timeout string // the message of code 50002, if the route has one
	code    int    // of any other failure
	message string
}

// read answers from the state.
func (r *request) read(f func(*store.State) (any, error)) (answer any, _ error) {
	err := r.store.Read(func(s *store.State) (err error) {
		answer, err = f(s)
		return err
	})
	return answer, err
}

// write answers once the change is in the topic.
func (r *request) write(says failure, f func(*store.Change) (any, error)) (answer any, _ error) {
	err := r.store.Write(func(c *store.Change) (err error) {
		answer, err = f(c)
		return err
	})
	switch {
	case errors.Is(err, store.ErrTimeout) && says.timeout != "":
		return nil, store.Errorf(50002, "%s", says.timeout)
	case errors.Is(err, store.ErrTooLarge) && says == registerFailure:
		return nil, errTooLarge
	case errors.Is(err, store.ErrTimeout), errors.Is(err, store.ErrUnavailable), errors.Is(err, store.ErrTooLarge):
		return nil, store.Errorf(says.code, "%s", says.message)
	}
	return answer, err
}
