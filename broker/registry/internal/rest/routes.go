package rest

import (
	"net/http"
	"slices"
	"strings"

	"github.com/kafsim/kafsim/broker/registry/internal/store"
)

type route struct {
	method string
	// segments has "*" for each that is a parameter.
	segments []string
	serve    func(*request) (any, error)
}

// Routes lists each route as its method and its path, where * is a parameter.
func Routes() (list []string) {
	for _, r := range routes() {
		list = append(list, r.method+" /"+strings.Join(r.segments, "/"))
	}
	return list
}

func routes() (list []route) {
	add := func(pattern string, serve func(*request) (any, error)) {
		method, path, _ := strings.Cut(pattern, " ")
		list = append(list, route{method, strings.FieldsFunc(path, func(r rune) bool { return r == '/' }), serve})
	}
	add("GET /subjects", listSubjects)
	add("POST /subjects/*", lookUp)
	add("DELETE /subjects/*", deleteSubject)
	add("GET /subjects/*/metadata", getWithMetadata)
	add("GET /subjects/*/versions", listVersions)
	add("POST /subjects/*/versions", register)
	add("GET /subjects/*/versions/*", getVersion)
	add("DELETE /subjects/*/versions/*", deleteVersion)
	add("GET /subjects/*/versions/*/schema", getVersionText)
	add("GET /subjects/*/versions/*/referencedby", listReferrers)
	add("POST /subjects/*/versions/*/tags", func(*request) (any, error) { return nil, errInlineTags })

	add("GET /schemas", listSchemas)
	add("GET /schemas/types", constant(store.Types()))
	add("GET /schemas/ids/*", getByID)
	add("GET /schemas/ids/*/schema", getTextByID)
	add("GET /schemas/ids/*/subjects", listSubjectsOfID)
	add("GET /schemas/ids/*/versions", listVersionsOfID)
	add("GET /schemas/guids/*", getByGUID)
	add("GET /schemas/guids/*/ids", listIDsOfGUID)

	add("POST /compatibility/subjects/*/versions", testCompatibility)
	add("POST /compatibility/subjects/*/versions/*", testCompatibility)

	for _, scope := range []string{"", "/*"} {
		add("GET /config"+scope, getConfig)
		add("PUT /config"+scope, updateConfig)
		add("DELETE /config"+scope, deleteConfig)
		add("GET /mode"+scope, getMode)
		add("PUT /mode"+scope, setMode)
		add("DELETE /mode"+scope, deleteMode)
	}
	add("GET /contexts", listContexts)
	add("DELETE /contexts/*", deleteContext)

	add("GET /", constant(struct{}{}))
	add("POST /", constant(struct{}{}))
	add("GET /v1/metadata/id", getClusterID)
	add("GET /v1/metadata/version", constant(rawText(`{"version":"8.3.1","commitId":"kafsim"}`)))
	add("GET /v1/metadata/deployment", constant(rawText(`{"attributes":[]}`)))

	// Serializers ask for a topic's associations first. None can be made, so there is none.
	add("GET /associations/subjects/*", constant(rawText("[]")))
	add("GET /associations/resources/*", constant(rawText("[]")))
	add("GET /associations/resources/*/*", constant(rawText("[]")))
	add("DELETE /associations/resources/*", func(r *request) (any, error) {
		return nil, store.Errorf(40410, "Association for '%s' not found.", r.params[0])
	})
	for _, pattern := range []string{"POST /associations", "PUT /associations/resources/*", "POST /associations:batchGet", "POST /associations:batchMutate"} {
		add(pattern, func(*request) (any, error) { return nil, store.NotPermitted("kafsim's registry keeps no associations") })
	}
	return list
}

func constant(answer any) func(*request) (any, error) {
	return func(*request) (any, error) { return answer, nil }
}

// HasPath reports whether a path, other than the root, is under one of the API's.
func HasPath(path string) bool {
	first, _, _ := strings.Cut(strings.TrimLeft(path, "/"), "/")
	first, _, _ = strings.Cut(first, ":")
	return strings.HasPrefix(path, "/v1/metadata/") ||
		slices.Contains([]string{"subjects", "schemas", "compatibility", "config", "mode", "contexts", "associations"}, first)
}

// find returns a request's route, if it has one, and the methods that its path takes. It sets the parameters.
func (h *Handler) find(r *request) (found *route, allowed []string) {
	for i, route := range h.routes {
		if !slices.EqualFunc(route.segments, r.path, func(wanted, given string) bool { return wanted == "*" || wanted == given }) {
			continue
		}
		allowed = append(allowed, route.method)
		if route.method == http.MethodGet {
			allowed = append(allowed, http.MethodHead)
		}
		if route.method == r.http.Method || route.method == http.MethodGet && r.http.Method == http.MethodHead {
			found = &h.routes[i]
		}
	}
	if allowed == nil {
		return nil, nil
	}
	if found != nil {
		for i, segment := range found.segments {
			if segment == "*" {
				r.params = append(r.params, r.path[i])
			}
		}
	}
	return found, append(allowed, http.MethodOptions)
}

func getClusterID(r *request) (any, error) {
	return rawText(`{"scope":{"path":[],"clusters":{"kafka-cluster":` + string(store.Marshal(r.clusterID())) + `,"schema-registry-cluster":"schema-registry"}}}`), nil
}
