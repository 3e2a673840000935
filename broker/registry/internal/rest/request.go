package rest

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/kafsim/kafsim/broker/registry/internal/store"
)

// maxURLBytes is what Confluent's server takes of a request's line and headers together.
const maxURLBytes = 8 << 10

// request is one call of the API.
type request struct {
	*Handler
	http *http.Request
	// path is the decoded segments, without a context's prefix, and params are those that the route leaves open.
	path, params []string
	query        url.Values
}

func (r *request) readURL() error {
	escaped := r.http.URL.EscapedPath()
	if len(escaped)+len(r.http.URL.RawQuery) > maxURLBytes {
		return store.Errorf(http.StatusRequestURITooLong, "URI Too Long")
	}
	if strings.Contains(escaped, "//") {
		return store.Errorf(http.StatusBadRequest, "Ambiguous URI empty segment")
	}
	for segment := range strings.SplitSeq(escaped, "/") {
		segment, _, _ = strings.Cut(segment, ";") // matrix parameters
		segment, _ = url.PathUnescape(segment)    // net/http has checked the escapes
		if segment != "" {
			r.path = append(r.path, strings.ToValidUTF8(segment, "\uFFFD"))
		}
	}
	r.query = r.http.URL.Query()
	for len(r.path) > 3 && r.path[0] == "contexts" && r.path[2] == "contexts" {
		r.path = r.path[2:] // the last prefix counts
	}
	if len(r.path) < 2 || r.path[0] != "contexts" {
		return nil
	}
	return r.enterContext(r.path[1], r.path[2:])
}

// enterContext turns a request under /contexts/NAME into one that names the context in its subject.
func (r *request) enterContext(name string, path []string) error {
	name = strings.TrimSuffix(strings.TrimPrefix(name, ":"), ":")
	if strings.Contains(name, ":") {
		return store.Errorf(http.StatusBadRequest, "Context name '%s' cannot contain a colon", name)
	}
	scope := store.Qualify("."+strings.TrimPrefix(name, "."), "")
	qualify := func(subject string) string {
		if strings.HasPrefix(subject, ":.") || strings.HasPrefix(subject, store.AnyContext) {
			return subject
		}
		return scope + subject
	}
	switch subjects := slices.Index(path, "subjects"); {
	case len(path) == 0 && scope != "":
		path = []string{"contexts", scope}
	case len(path) == 0:
	case path[0] == "config" || path[0] == "mode":
		if len(path) > 1 {
			path[1] = qualify(path[1])
		} else if scope != "" {
			path = append(path, scope)
		}
	case len(path) == 1:
		r.query.Set("subjectPrefix", qualify(r.query.Get("subjectPrefix")))
	case path[0] == "schemas":
		r.query.Set("subject", qualify(r.query.Get("subject")))
	case subjects >= 0 && subjects+1 < len(path):
		path[subjects+1] = qualify(path[subjects+1])
	}
	r.path = path
	return nil
}

// subject returns the path's, or the one that it is an alias of.
func (r *request) subject(s *store.State) string {
	if strings.Contains(strings.ToUpper(r.http.URL.EscapedPath()), "/SUBJECTS/%3A.") {
		return unaliasEscaped(s, r.scope())
	}
	return s.Unalias(r.scope())
}

// unaliasEscaped is for a subject whose colons were escaped, as they are in any query. Confluent does not see its
// context then, and so looks for an alias's target in the default one.
func unaliasEscaped(s *store.State, subject string) string {
	if alias := s.Alias(subject); alias != "" {
		return store.Canonical(alias)
	}
	return subject
}

// scope returns the path's subject or context, or nothing.
func (r *request) scope() string {
	if len(r.params) == 0 {
		return ""
	}
	return store.Canonical(r.params[0])
}

// version returns the number that follows the path's subject.
func (r *request) version() (int32, error) {
	text := strings.TrimSpace(r.params[1])
	if strings.EqualFold(text, "latest") {
		return store.Latest, nil
	}
	number, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return 0, store.InvalidVersion(r.params[1])
	}
	if number <= 0 && number != store.Latest {
		return 0, store.InvalidVersion(strconv.Itoa(int(number)))
	}
	return int32(number), nil
}

func (r *request) flag(name string) bool { return strings.EqualFold(r.query.Get(name), "true") }

// parseNumber refuses as Confluent does: a parameter of the wrong type matches no route.
func parseNumber(text string) (int32, error) {
	number, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return 0, httpError(http.StatusNotFound)
	}
	return int32(number), nil
}

// Limits on the items of a page.
const (
	unlimited  = 1<<31 - 1
	maxSchemas = 1000
)

// page applies the parameters offset and limit to a list that was found, or not. The result is never nil.
func page[T any](r *request, most int32, list []T, refusal error) ([]T, error) {
	var offset, limit int32
	for name, number := range map[string]*int32{"offset": &offset, "limit": &limit} {
		if text := r.query.Get(name); text != "" {
			n, err := parseNumber(text)
			if err != nil {
				return nil, err
			}
			*number = n
		}
	}
	if refusal != nil {
		return nil, refusal
	}
	if offset < 0 {
		return nil, store.ErrInternal
	}
	if limit <= 0 || limit > most {
		limit = most
	}
	list = list[min(int(offset), len(list)):]
	return append([]T{}, list[:min(int(limit), len(list))]...), nil
}
