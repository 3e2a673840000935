package store

import "slices"

// DeleteVersion deletes a version, softly first, and returns its number.
func (c *Change) DeleteVersion(subject string, number int32, permanent bool) (int32, error) {
	v := c.get(subject, number, true)
	if v == nil {
		return 0, c.notFound(subject, true, versionNotFound(number))
	}
	if v.Deleted && !permanent {
		return 0, Errorf(40406, "Subject '%s' Version %d was soft deleted.Set permanent=true to delete permanently", subject, number)
	}
	if err := c.checkWritable(subject); err != nil {
		return 0, err
	}
	switch {
	case len(c.Referrers(v, permanent)) > 0:
		return 0, stillReferenced(v)
	case !permanent:
		c.putVersion(v, true)
	case !v.Deleted:
		return 0, Errorf(40407, "Subject '%s' Version %d was not deleted first before being permanently deleted", subject, v.Number)
	default:
		c.tombstone(v.key())
		if len(c.subjects[subject]) == 1 {
			c.deleteSettings(subject)
		}
	}
	return v.Number, nil
}

// DeleteSubject deletes a subject's versions, softly first, and returns their numbers.
func (c *Change) DeleteSubject(subject string, permanent bool) ([]int32, error) {
	if !c.has(subject, true) {
		return nil, SubjectNotFound(subject)
	}
	if !permanent && !c.has(subject, false) {
		return nil, Errorf(40404, "Subject '%s' was soft deleted.Set permanent=true to delete permanently", subject)
	}
	if err := c.checkWritable(subject); err != nil {
		return nil, err
	}
	numbers, last := []int32{}, int32(0)
	for _, v := range c.subjects[subject] {
		switch {
		case v.Deleted && !permanent:
		case c.isReferencedElsewhere(v, permanent):
			return nil, stillReferenced(v)
		case !v.Deleted && permanent:
			return nil, Errorf(40405, "Subject '%s' was not deleted first before being permanently deleted", subject)
		default:
			numbers, last = append(numbers, v.Number), v.Number
		}
	}
	if !permanent {
		if last > 0 {
			c.put(recordKey{Type: deleteSubjectKey, Subject: subject}, smallValue{Subject: subject, Version: last})
		}
		return numbers, nil
	}
	for _, v := range slices.Backward(c.subjects[subject]) {
		c.tombstone(v.key())
	}
	c.deleteSettings(subject)
	return numbers, nil
}

// isReferencedElsewhere reports whether a schema in another subject refers to v.
func (s *State) isReferencedElsewhere(v *Version, deleted bool) bool {
	for id := range s.referrers[versionKey{v.Subject, v.Number}] {
		if slices.ContainsFunc(s.sharingID(id, deleted), func(referrer *Version) bool { return referrer.Subject != v.Subject }) {
			return true
		}
	}
	return false
}

func (c *Change) deleteSettings(subject string) {
	if subject == "" { // whose key would be that of the default context
		return
	}
	if c.modes[subject] != "" {
		c.tombstone(recordKey{Type: modeKey, Subject: subject})
	}
	if c.configs[subject] != nil {
		c.tombstone(recordKey{Type: configKey, Subject: subject})
	}
}

// DeleteContext removes an empty context from the list.
func (c *Change) DeleteContext(scope string) error {
	if c.has(scope, true) {
		return Errorf(42211, "The specified context '%s' is not empty.", scope)
	}
	c.tombstone(recordKey{Type: contextKey, Tenant: tenant, Context: contextOf(scope)})
	return nil
}
