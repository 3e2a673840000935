package rest

import (
	"errors"
	"slices"

	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
	"github.com/kafsim/kafsim/broker/registry/internal/store"
)

var registerFailure = failure{"Register operation timed out", 50001, "Register schema operation failed while writing to the Kafka store"}

// lists reports whether the parameters deleted and deletedOnly let an item be listed.
func (r *request) lists(isDeleted bool) bool {
	if r.flag("deletedOnly") {
		return isDeleted
	}
	return !isDeleted || r.flag("deleted")
}

func listSubjects(r *request) (any, error) {
	prefix := store.AnyContext
	if r.query.Has("subjectPrefix") {
		prefix = r.query.Get("subjectPrefix")
	}
	return r.read(func(s *store.State) (any, error) {
		return page(r, unlimited, slices.DeleteFunc(s.Subjects(prefix), func(subject string) bool { return !r.lists(!s.IsLive(subject)) }), nil)
	})
}

func listVersions(r *request) (any, error) {
	return r.read(func(s *store.State) (any, error) {
		versions, err := s.Versions(r.subject(s), r.flag("deleted") || r.flag("deletedOnly"))
		var numbers []int32
		for _, v := range versions {
			switch negative := r.flag("deletedAsNegative"); {
			case negative && v.Deleted:
				numbers = append(numbers, -v.Number)
			case negative || r.lists(v.Deleted):
				numbers = append(numbers, v.Number)
			}
		}
		return page(r, unlimited, numbers, err)
	})
}

func (r *request) findVersion(s *store.State, deleted bool) (*store.Version, error) {
	number, err := r.version()
	if err != nil {
		return nil, err
	}
	return s.Version(r.subject(s), number, deleted)
}

func getVersion(r *request) (any, error) {
	return r.read(func(s *store.State) (any, error) {
		v, err := r.findVersion(s, r.flag("deleted"))
		a, err := r.described(s, v, err)
		if err == nil && r.qualifiesReferences(v) {
			a.GUID = a.Definition.GUID().String() // as Confluent does here, though no schema need have it
		}
		return a, err
	})
}

func getVersionText(r *request) (any, error) {
	return r.read(func(s *store.State) (any, error) {
		v, err := r.findVersion(s, r.flag("deleted"))
		a, err := r.formatted(s, v, err)
		return rawText(a.Text), err
	})
}

func listReferrers(r *request) (any, error) {
	return r.read(func(s *store.State) (any, error) {
		var ids []int32
		v, err := r.findVersion(s, true)
		if err == nil {
			for _, referrer := range s.Referrers(v, r.flag("deleted")) {
				ids = append(ids, referrer.ID)
			}
		}
		return page(r, maxSchemas, ids, err)
	})
}

func getWithMetadata(r *request) (any, error) {
	keys, values, properties := r.query["key"], r.query["value"], map[string]string{}
	for i := range min(len(keys), len(values)) {
		properties[keys[i]] = values[i]
	}
	return r.read(func(s *store.State) (any, error) {
		v, err := s.WithMetadata(r.subject(s), properties, r.flag("deleted"))
		return r.formatted(s, v, err)
	})
}

func lookUp(r *request) (any, error) {
	b, err := r.readBody("lookUpSchemaUnderSubject.arg5")
	if err != nil {
		return nil, err
	}
	d := b.definition()
	if b.err != nil {
		return nil, b.err
	}
	return r.read(func(s *store.State) (any, error) {
		v, err := s.Lookup(r.subject(s), d, r.flag("normalize"), r.flag("deleted"))
		if err == nil && b.Get("ruleSet").Is(jsontree.Object) { // which registering dropped
			err = store.ErrSchemaNotFound
		}
		return r.formatted(s, v, err)
	})
}

func register(r *request) (any, error) {
	b, err := r.readBody("register.arg5")
	if err != nil {
		return nil, err
	}
	given := store.Registration{Definition: b.definition(), Version: orZero(b.number(b.Get("version"), "version")), Normalize: r.flag("normalize")}
	if id := b.number(b.Get("id"), "id"); id != nil && *id >= 0 {
		given.ID = id
	}
	editsTags := len(b.items(b.Get("schemaTagsToAdd"), "schemaTagsToAdd"))+len(b.items(b.Get("schemaTagsToRemove"), "schemaTagsToRemove")) > 0
	propagatesTags := orZero(b.boolean(b.Get("propagateSchemaTags"), "propagateSchemaTags"))
	if b.err != nil {
		return nil, b.err
	}
	return r.write(registerFailure, func(c *store.Change) (any, error) {
		subject := r.subject(c.State)
		if editsTags || propagatesTags && latestHasInlineTags(c.State, subject) {
			return nil, errInlineTags
		}
		v, err := c.Register(subject, given)
		a, err := r.formatted(c.State, v, err)
		a.Subject = ""
		return struct {
			ID *int32 `json:"id"` // comes first here, which scripts that cut the text rely on
			versionAnswer
		}{a.ID, a}, err
	})
}

func latestHasInlineTags(s *store.State, subject string) bool {
	v, err := s.Version(subject, store.Latest, false)
	return err == nil && v.Subject == subject && hasInlineTags(v)
}

func deleteVersion(r *request) (any, error) {
	number, err := r.version()
	if err != nil {
		return nil, err
	}
	says := failure{"Delete Schema Version operation timed out", 50001, "Delete Schema Version operation failed while writing to the Kafka store"}
	return r.write(says, func(c *store.Change) (any, error) {
		return c.DeleteVersion(r.subject(c.State), number, r.flag("permanent"))
	})
}

func deleteSubject(r *request) (any, error) {
	says := failure{"Delete subject operation timed out", 500, "Error while deleting the subject " + r.scope()}
	return r.write(says, func(c *store.Change) (any, error) { return c.DeleteSubject(r.subject(c.State), r.flag("permanent")) })
}

func testCompatibility(r *request) (any, error) {
	name, number, versionErr := "testCompatibilityForSubject.arg3", int32(store.AllVersions), error(nil)
	if len(r.params) > 1 {
		name = "testCompatibilityBySubjectName.arg4"
		number, versionErr = r.version()
	}
	b, err := r.readBody(name)
	if err != nil {
		return nil, err
	}
	d := b.definition()
	return r.read(func(s *store.State) (any, error) {
		var messages []string
		err := errors.Join(b.err, versionErr)
		if err == nil {
			messages, err = s.Test(r.subject(s), number, d, r.flag("normalize"))
		}
		if refusal, ok := errors.AsType[*store.Error](err); ok && refusal.Code == store.InvalidSchema && r.flag("verbose") {
			messages, err = []string{refusal.Message}, nil
		}
		answer := struct {
			IsCompatible bool     `json:"is_compatible"`
			Messages     []string `json:"messages,omitzero"`
		}{IsCompatible: len(messages) == 0}
		if r.flag("verbose") {
			answer.Messages = append([]string{}, messages...)
		}
		return answer, err
	})
}
