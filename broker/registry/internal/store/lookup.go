package store

import (
	"crypto/sha256"
	"slices"
)

// Lookup finds the version that a schema has under a subject. An unqualified subject is looked for in every context.
func (s *State) Lookup(subject string, d Definition, normalize, deleted bool) (*Version, error) {
	normalize = normalize || isTrue(s.ConfigInScope(subject).Normalize)
	for candidate := range s.elsewhere(subject) {
		if candidate != subject && s.subjects[candidate] == nil {
			continue
		}
		v, err := s.lookupIn(candidate, d, normalize, deleted)
		if v != nil || err != nil && candidate == subject {
			return v, err
		}
	}
	return nil, s.notFound(subject, deleted, ErrSchemaNotFound)
}

// lookupIn also tries the schema with the metadata that registering it would have added.
func (s *State) lookupIn(subject string, d Definition, normalize, deleted bool) (*Version, error) {
	if d.isBlank() {
		return nil, nil
	}
	config := *s.ConfigInScope(subject)
	config.Normalize = nil // the request's subject has decided that
	c, err := s.prepare(subject, d, &config, false, normalize)
	if err != nil {
		return nil, err
	}
	v, err := s.find(subject, c, deleted)
	latest := s.get(subject, Latest, false)
	if v != nil || err != nil || latest == nil {
		return v, err
	}
	c.Metadata = inheritedMetadata(&config, d.Metadata, latest)
	if c.Metadata.equal(d.Metadata) {
		return nil, nil
	}
	return s.find(subject, c, deleted)
}

// find returns the subject's version with the same definition, or else its last equivalent one, or nil.
func (s *State) find(subject string, c *candidate, deleted bool) (*Version, error) {
	if v := s.findSame(subject, c, deleted); v != nil {
		return v, nil
	}
	return s.findEquivalent(s.subjects[subject], c, func(v *Version) bool { return deleted || !v.Deleted })
}

func (s *State) findSame(subject string, c *candidate, deleted bool) *Version {
	if s.subjects[subject] == nil {
		return nil
	}
	guid := c.GUID()
	id, holders := s.holdersOf(subject, guid)
	number := holders.number(subject)
	if s.get(subject, number, deleted) == nil {
		return nil
	}
	return &Version{Subject: subject, Number: number, ID: id, GUID: guid, Definition: c.Definition}
}

// findEquivalent returns the last eligible version that means the same as c, or nil. See Confluent's ParsedSchema.canLookup.
func (s *State) findEquivalent(versions []*Version, c *candidate, eligible func(*Version) bool) (*Version, error) {
	if len(versions) == 0 {
		return nil, nil
	}
	wanted := sha256.Sum256([]byte(c.schema.Identity()))
	for _, v := range slices.Backward(versions) {
		// A schema without references may have those of v inlined.
		if !eligible(v) || v.Type != c.Type || len(c.References) > 0 && !slices.Equal(c.References, v.References) {
			continue
		}
		if v.identity.Load() == nil {
			parsed, err := s.Parsed(v)
			if err != nil {
				return nil, err
			}
			v.identity.Store(new(sha256.Sum256([]byte(parsed.Identity()))))
		}
		if *v.identity.Load() == wanted && matchesMetadata(c.Metadata, v) {
			return v, nil
		}
	}
	return nil, nil
}

// matchesMetadata overlooks a version number that only one side has in its metadata.
func matchesMetadata(given *Metadata, v *Version) bool {
	claimed, givenHasOne := given.version()
	_, storedHasOne := v.Metadata.version()
	if givenHasOne == storedHasOne {
		return given.equal(v.Metadata)
	}
	return (storedHasOne || claimed == v.Number) && given.withoutVersion().equal(v.Metadata.withoutVersion())
}
