package store

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kafsim/kafsim/broker/internal/sorting"
	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
)

// In this file, a parameter named deleted lets soft-deleted versions count.

// get returns a version or nil. Latest is never a deleted one.
func (s *State) get(subject string, number int32, deleted bool) *Version {
	versions := s.subjects[subject]
	if number == Latest {
		for _, v := range slices.Backward(versions) {
			if !v.Deleted {
				return v
			}
		}
	} else if i, found := s.search(subject, number); found && (deleted || !versions[i].Deleted) {
		return versions[i]
	}
	return nil
}

// elsewhere returns a subject, and then, unless it is qualified, its namesakes in the other contexts.
func (s *State) elsewhere(subject string) func(yield func(string) bool) {
	return func(yield func(string) bool) {
		if !yield(subject) || contextOf(subject) != DefaultContext {
			return
		}
		for _, context := range s.contexts {
			if !yield(Qualify(context, subject)) {
				return
			}
		}
	}
}

// Version finds a version. An unqualified subject is looked for in every context.
func (s *State) Version(subject string, number int32, deleted bool) (*Version, error) {
	for candidate := range s.elsewhere(subject) {
		if v := s.get(candidate, number, deleted); v != nil {
			return v, nil
		}
	}
	return nil, s.notFound(subject, deleted, versionNotFound(number))
}

// notFound returns err unless the subject itself is missing.
func (s *State) notFound(subject string, deleted bool, err error) error {
	if !s.has(subject, deleted) {
		return SubjectNotFound(subject)
	}
	return err
}

// has reports whether a subject, or a context, has a version.
func (s *State) has(scope string, deleted bool) bool {
	return slices.ContainsFunc(s.versionsIn(scope), func(v *Version) bool { return deleted || !v.Deleted })
}

// versionsIn returns the versions of a subject or a context, in a slice that the caller may keep while they are removed.
func (s *State) versionsIn(scope string) []*Version {
	if _, name := Split(scope); name != "" {
		return slices.Clone(s.subjects[scope])
	}
	var subjects []string
	for subject := range s.subjects {
		if covers(scope, subject) {
			subjects = append(subjects, subject)
		}
	}
	slices.SortFunc(subjects, compareByContext)
	var versions []*Version
	for _, subject := range subjects {
		versions = append(versions, s.subjects[subject]...)
	}
	return versions
}

func compareByContext(a, b string) int {
	contextA, nameA := Split(a)
	contextB, nameB := Split(b)
	return cmp.Or(jsontree.CompareUTF16(contextA, contextB), jsontree.CompareUTF16(nameA, nameB))
}

// Versions returns all of a subject's versions by number, or an error if it has none that counts.
func (s *State) Versions(subject string, deleted bool) ([]*Version, error) {
	return slices.Clone(s.subjects[subject]), s.notFound(subject, deleted, nil)
}

// Subjects lists in order those that match a subjectPrefix, even if all their versions are deleted.
func (s *State) Subjects(prefix string) (subjects []string) {
	for subject := range s.subjects {
		if hasPrefix(subject, prefix) {
			subjects = append(subjects, subject)
		}
	}
	slices.SortFunc(subjects, jsontree.CompareUTF16)
	return subjects
}

// IsLive reports whether a subject has a version that is not deleted.
func (s *State) IsLive(subject string) bool { return s.get(subject, Latest, false) != nil }

// Contexts lists them in order, the default first.
func (s *State) Contexts() []string { return append([]string{DefaultContext}, s.contexts...) }

// WithMetadata finds a subject's last version that has all of these properties.
func (s *State) WithMetadata(subject string, properties map[string]string, deleted bool) (*Version, error) {
	lacksOne := func(v *Version) bool {
		for name, wanted := range properties {
			if value, ok := v.Metadata.property(name); !ok || value != wanted {
				return true
			}
		}
		return v.Metadata == nil
	}
	for _, v := range slices.Backward(s.subjects[subject]) {
		if (deleted || !v.Deleted) && !lacksOne(v) {
			return v, nil
		}
	}
	return nil, s.notFound(subject, deleted, ErrSchemaNotFound)
}

func (s *State) withID(id ContextID) *Version {
	if h := s.holders[id]; h != nil {
		return s.get(h.list[0].subject, h.list[0].number, true)
	}
	return nil
}

// ByID returns a version that has an id, even a deleted one, or nil. The subject may be empty, or only a context.
// A qualified one must have the id. Any other is a hint, which picks among the contexts.
func (s *State) ByID(id int32, subject string) *Version {
	context, name := Split(subject)
	if name != "" {
		for candidate := range s.elsewhere(subject) {
			if number := s.holders[ContextID{contextOf(candidate), id}].number(candidate); number != 0 {
				return s.get(candidate, number, true)
			}
		}
		if context != DefaultContext {
			return nil
		}
	}
	return s.withID(ContextID{context, id})
}

// Sharing lists the versions with v's definition in its context, one for each subject.
func (s *State) Sharing(v *Version, deleted bool) (versions []*Version) {
	if id, h := s.holdersOf(v.Subject, v.GUID); id >= 0 {
		for _, e := range h.list {
			if v := s.get(e.subject, e.number, deleted); v != nil {
				versions = append(versions, v)
			}
		}
	}
	return versions
}

// holdersOf returns the id that a definition has in a subject's context, or -1.
func (s *State) holdersOf(subject string, guid GUID) (int32, *holders) {
	context := contextOf(subject)
	if id, ok := s.ids[contextGUID{context, guid}]; ok && s.holders[ContextID{context, id}] != nil {
		return id, s.holders[ContextID{context, id}]
	}
	return -1, nil
}

// IDs lists the ids that a GUID has or had, by context.
func (s *State) IDs(guid GUID) (ids []ContextID) {
	for _, context := range s.Contexts() {
		if id, ok := s.ids[contextGUID{context, guid}]; ok {
			ids = append(ids, ContextID{context, id})
		}
	}
	return ids
}

// ByGUID returns a version that has the first of a GUID's ids, or nil.
func (s *State) ByGUID(guid GUID) *Version {
	if ids := s.IDs(guid); len(ids) > 0 {
		return s.withID(ids[0])
	}
	return nil
}

// MaxID returns the highest id that a version's context has given.
func (s *State) MaxID(v *Version) int32 { return s.maxIDs[contextOf(v.Subject)] }

// Referrers lists in order the ids of the schemas that refer to v.
func (s *State) Referrers(v *Version, deleted bool) []ContextID {
	ids := sorting.Sorted(maps.Keys(s.referrers[versionKey{v.Subject, v.Number}]), func(a, b ContextID) int {
		return cmp.Or(jsontree.CompareUTF16(a.Context, b.Context), cmp.Compare(a.ID, b.ID))
	})
	return slices.DeleteFunc(ids, func(id ContextID) bool { return !deleted && len(s.sharingID(id, false)) == 0 })
}

func (s *State) sharingID(id ContextID, deleted bool) []*Version {
	if v := s.withID(id); v != nil {
		return s.Sharing(v, deleted)
	}
	return nil
}
