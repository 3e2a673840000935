package rest

import (
	"maps"
	"slices"
	"strings"

	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
	"github.com/kafsim/kafsim/broker/registry/internal/store"
)

func listSchemas(r *request) (any, error) {
	return r.read(func(s *store.State) (any, error) {
		prefix := r.query.Get("subjectPrefix")
		subjects := s.Subjects(prefix)
		var aliases map[string][]string
		if r.flag("aliases") {
			aliases = s.Aliases(prefix)
			subjects = slices.AppendSeq(subjects, maps.Keys(aliases))
			slices.SortFunc(subjects, jsontree.CompareUTF16)
		}
		if r.asksForRulesOrAssociations() {
			subjects = nil
		}
		var all []*store.Version
		for _, subject := range slices.Compact(subjects) {
			versions, _ := s.Versions(subject, true)
			versions = slices.DeleteFunc(versions, func(v *store.Version) bool { return v.Deleted && !r.flag("deleted") })
			if r.flag("latestOnly") {
				versions = versions[max(len(versions)-1, 0):]
			}
			all = append(all, versions...)
		}
		all, err := page(r, maxSchemas, all, nil)
		list := make(longList, len(all))
		for i, v := range all {
			list[i] = answerOf(v)
			list[i].Aliases = aliases[v.Subject]
		}
		return list, err
	})
}

// asksForRulesOrAssociations reports whether a list is narrowed to what no schema here has.
func (r *request) asksForRulesOrAssociations() bool {
	associated := r.query.Has("resourceType") || r.query.Has("associationType") || r.query.Has("lifecycle")
	return r.query.Get("ruleType") != "" || associated && !slices.Contains(r.query["lifecycle"], "NONE")
}

// findID returns a version that has the path's id. Without one, it returns the error that missing makes.
func (r *request) findID(s *store.State, missing func(id int32) error) (*store.Version, error) {
	id, err := parseNumber(r.params[0])
	if err != nil {
		return nil, err
	}
	if v := s.ByID(id, unaliasEscaped(s, store.Canonical(r.query.Get("subject")))); v != nil {
		return v, nil
	}
	return nil, missing(id)
}

func getByID(r *request) (any, error) {
	return r.read(func(s *store.State) (any, error) {
		v, err := r.findID(s, func(id int32) error { return store.Errorf(40403, "Schema %d not found", id) })
		a, err := r.described(s, v, err)
		if err == nil && r.flag("fetchMaxId") {
			a.MaxID = s.MaxID(v)
		}
		a.ID = nil
		return a, err
	})
}

func getTextByID(r *request) (any, error) {
	return r.read(func(s *store.State) (any, error) {
		v, err := r.findID(s, func(int32) error { return store.ErrInternal })
		a, err := r.formatted(s, v, err)
		return rawText(a.Text), err
	})
}

// listOfID answers with an item for each subject that has the path's id.
func listOfID[T any](r *request, item func(*store.Version) T) (any, error) {
	return r.read(func(s *store.State) (any, error) {
		var items []T
		v, err := r.findID(s, func(int32) error { return store.ErrSchemaNotFound })
		if err == nil && len(s.Sharing(v, true)) == 0 {
			err = store.ErrSchemaNotFound
		}
		if err == nil {
			for _, v := range s.Sharing(v, r.flag("deleted")) {
				items = append(items, item(v))
			}
		}
		return page(r, unlimited, items, err)
	})
}

func listSubjectsOfID(r *request) (any, error) {
	return listOfID(r, func(v *store.Version) string { return v.Subject })
}

func listVersionsOfID(r *request) (any, error) {
	type item struct {
		Subject string `json:"subject,omitempty"`
		Version int32  `json:"version"`
	}
	return listOfID(r, func(v *store.Version) item { return item{v.Subject, v.Number} })
}

func getByGUID(r *request) (any, error) {
	return r.read(func(s *store.State) (any, error) {
		guid, ok := store.ParseGUID(r.params[0])
		if !ok || len(s.IDs(guid)) == 0 {
			return nil, store.Errorf(40403, "Schema %s not found", r.params[0])
		}
		v := s.ByGUID(guid)
		if v == nil { // it has been deleted permanently
			return nil, store.ErrInternal
		}
		a, err := r.formatted(s, v, nil)
		a.Subject, a.Version, a.ID = "", 0, nil
		return a, err
	})
}

func listIDsOfGUID(r *request) (any, error) {
	return r.read(func(s *store.State) (any, error) {
		ids := []store.ContextID{}
		if guid, ok := store.ParseGUID(r.params[0]); ok {
			ids = append(ids, s.IDs(guid)...)
		}
		return ids, nil
	})
}

func listContexts(r *request) (any, error) {
	return r.read(func(s *store.State) (any, error) {
		prefix := r.query.Get("contextPrefix")
		return page(r, unlimited, slices.DeleteFunc(s.Contexts(), func(context string) bool { return !strings.HasPrefix(context, prefix) }), nil)
	})
}

func deleteContext(r *request) (any, error) {
	return r.write(failure{code: 500, message: "Error while deleting context"}, func(c *store.Change) (any, error) {
		return noContent{}, c.DeleteContext(r.scope())
	})
}
