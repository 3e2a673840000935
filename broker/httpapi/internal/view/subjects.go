package view

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
)

// SubjectRow sums a subject up. Its type, version and id are those of its latest schema.
type SubjectRow struct {
	Subject       string `json:"subject"`
	SchemaType    string `json:"schemaType"`
	Version       int    `json:"version"`
	ID            int    `json:"id"`
	Versions      int    `json:"versions"`
	Compatibility string `json:"compatibility"`
}

// SubjectList is a page of subjects, by name.
type SubjectList struct {
	Span
	Subjects []SubjectRow `json:"subjects"`
}

// Subjects lists the registry's subjects, of every context.
func (v *Views) Subjects(ctx context.Context, q ListQuery) (list SubjectList, err error) {
	names, err := askRegistry[[]string](ctx, v, "/subjects")
	if err != nil {
		return list, err
	}
	matches := q.matcher()
	names, list.Span, err = pageOf(q, slices.DeleteFunc(names, func(name string) bool { return !matches(name) }))
	list.Subjects = []SubjectRow{}
	for _, name := range names {
		// Only the name is known of a subject that was deleted meanwhile, or whose alias leads nowhere.
		subject := url.PathEscape(name)
		row, _ := askRegistry[SubjectRow](ctx, v, "/subjects/"+subject+"/versions/latest")
		versions, _ := askRegistry[[]int](ctx, v, "/subjects/"+subject+"/versions")
		settings, _ := askRegistry[struct{ CompatibilityLevel string }](ctx, v, "/config/"+subject+"?defaultToGlobal=true")
		row.Subject, row.Versions, row.Compatibility = name, len(versions), settings.CompatibilityLevel
		list.Subjects = append(list.Subjects, row)
	}
	return list, err
}

// ServeRegistry answers as the registry does to kafsim's commands, which no fault hits.
func ServeRegistry(registry http.Handler, w http.ResponseWriter, req *http.Request) {
	req = req.Clone(req.Context())
	req.Header.Set("User-Agent", "kafsim")
	registry.ServeHTTP(w, req)
}

func askRegistry[T any](ctx context.Context, v *Views, path string) (out T, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, path, http.NoBody)
	if err != nil {
		return out, err
	}
	var w answer
	ServeRegistry(v.schemas, &w, req)
	if cmp.Or(w.status, http.StatusOK) != http.StatusOK {
		return out, fmt.Errorf("the schema registry answers %.500s", w.String())
	}
	err = json.Unmarshal(w.Bytes(), &out)
	return out, err
}

type answer struct {
	bytes.Buffer
	status int
}

func (*answer) Header() http.Header      { return http.Header{} }
func (a *answer) WriteHeader(status int) { a.status = status }
