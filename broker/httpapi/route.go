package httpapi

import (
	"context"
	"net/http"
	"reflect"
	"strings"
)

const jsonType = "application/json"

// route is one row of the API. The mux and the OpenAPI document are both built from it.
type route struct {
	method, path string
	// name is the operation's id: the name of the Go method, where there is one.
	name, summary string
	in, out       reflect.Type
	contentType   string
	// bodyType is the content type of a body that is not JSON.
	bodyType string
	handler  http.Handler
}

// none is the input of a route that takes nothing, and the answer of one with nothing to say.
type none struct{}

// control makes a JSON route from a pattern such as "GET /v1/topics/{name}".
//
// A field of In tagged `path:"name"` or `query:"name"` is a parameter, and needs
// `json:"-"` too. The others are the body, where those without omitempty are required.
// A route that waits for the cluster calls exchangeOf(ctx).endTurn first.
func control[In, Out any](name, pattern, summary string, do func(context.Context, In) (Out, error)) route {
	r := stream(name, pattern, summary, jsonType, func(_ http.ResponseWriter, req *http.Request, in In) error {
		out, err := do(req.Context(), in)
		for e := exchangeOf(req.Context()); err == nil && req.Method == http.MethodGet && !e.hasRoomFor(out); {
			out = *new(Out) // so that it takes no memory during the wait
			err = e.awaitRoom()
			if err == nil {
				out, err = do(req.Context(), in)
			}
		}
		if err == nil {
			writeAnswer(exchangeOf(req.Context()), out)
		}
		return err
	})
	r.out = reflect.TypeFor[Out]()
	return r
}

// stream makes a route that writes its own answer. It may return an error only before it writes.
func stream[In any](name, pattern, summary, contentType string, serve func(http.ResponseWriter, *http.Request, In) error) route {
	method, path, _ := strings.Cut(pattern, " ")
	handler := func(w http.ResponseWriter, req *http.Request) {
		var in In
		err := bind(req, &in)
		if err == nil {
			err = exchangeOf(req.Context()).awaitTurn()
		}
		if err == nil {
			w.Header().Set("Content-Type", contentType)
			err = serve(w, req, in)
		}
		if err != nil {
			fail(w, err)
		}
	}
	return route{
		method: method, path: path, name: name, summary: summary, contentType: contentType,
		in: reflect.TypeFor[In](), out: reflect.TypeFor[string](), handler: http.HandlerFunc(handler),
	}
}

// field is a struct's field as the API shows it.
type field struct {
	reflect.StructField
	name     string
	place    string // inPath, inQuery or inBody
	required bool
	quoted   bool // a number that is written as text
}

const (
	inPath  = "path"
	inQuery = "query"
	inBody  = "body"
)

// fields lists what a struct puts on the wire, with embedded structs flattened.
func fields(t reflect.Type) []field {
	var list []field
	for _, f := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch {
		case f.Anonymous || !f.IsExported():
		case f.Tag.Get(inPath) != "":
			list = append(list, field{StructField: f, name: f.Tag.Get(inPath), place: inPath, required: true})
		case f.Tag.Get(inQuery) != "":
			list = append(list, field{StructField: f, name: f.Tag.Get(inQuery), place: inQuery})
		case name != "-":
			if name == "" {
				name = f.Name
			}
			list = append(list, field{f, name, inBody, !strings.Contains(options, "omit"), strings.Contains(options, "string")})
		}
	}
	return list
}
