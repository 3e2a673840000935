package store

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// Registration is a request to register a schema. Blank text repeats the latest version's, as for a change of metadata.
type Registration struct {
	Definition
	// Version is the number that it must get, or 0 for any. Latest asks for a new one unless the latest is the same schema.
	Version int32
	// ID, if not nil, is that of a schema which is imported.
	ID        *int32
	Normalize bool
}

// Register adds a version, unless the subject has the schema already, and returns it.
func (c *Change) Register(subject string, r Registration) (*Version, error) {
	if err := checkSubject(subject, false); err != nil {
		return nil, err
	}
	config := c.ConfigInScope(subject)
	var prepared *candidate
	var refusal error
	if !r.isBlank() {
		prepared, refusal = c.prepare(subject, r.Definition, config, r.ID == nil && config.validatesNewSchemas(), r.Normalize)
	}
	if !r.isBlank() && config.DefaultMetadata == nil && config.OverrideMetadata == nil {
		// A repeat is answered in any mode, and is spared the checks of a new schema.
		repeat, err := prepared, error(nil)
		if refusal != nil {
			repeat, err = c.prepare(subject, r.Definition, config, false, r.Normalize)
		}
		if err != nil {
			return nil, err
		}
		if v, err := c.findRepeat(subject, r, repeat); v != nil || err != nil {
			return v, err
		}
	}
	if err := cmp.Or(c.checkMode(subject, r), refusal); err != nil {
		return nil, err
	}
	return c.register(subject, r, config, prepared)
}

func (s *State) findRepeat(subject string, r Registration, c *candidate) (v *Version, err error) {
	if r.Version == Latest {
		latest := s.get(subject, Latest, false)
		v, err = s.findEquivalent(s.subjects[subject], c, func(v *Version) bool { return v == latest })
	} else {
		v, err = s.find(subject, c, false)
	}
	anyNumber := r.Version == 0 || r.Version == Latest
	switch {
	case v == nil, r.ID == nil && !anyNumber, r.ID != nil && *r.ID != v.ID:
		return nil, err
	case anyNumber || r.Version == v.Number:
		return v, nil
	case r.Version < 0:
		return nil, Errorf(500, "Error while registering schema")
	}
	if older := s.get(subject, r.Version, false); older != nil && older.ID == v.ID && older.GUID == v.GUID {
		return older, nil
	}
	return nil, nil
}

func (s *State) checkMode(subject string, r Registration) error {
	switch err := s.checkWritable(subject); {
	case err != nil:
		return err
	case r.ID != nil && !s.imports(subject):
		return wrongMode(subject, "not in import")
	case r.ID == nil && s.ModeInScope(subject) != modeReadWrite:
		return wrongMode(subject, "not in read-write")
	}
	return nil
}

// inheritedMetadata is a new version's: its own, or else the latest's, between the config's defaults and overrides.
func inheritedMetadata(config *Config, own *Metadata, latest *Version) *Metadata {
	if own == nil && latest != nil {
		own = latest.Metadata
	}
	return config.DefaultMetadata.with(own).with(config.OverrideMetadata)
}

// register follows the check of the mode. With blank text, prepared is nil.
func (c *Change) register(subject string, r Registration, config *Config, prepared *candidate) (*Version, error) {
	importing, latest, next := c.imports(subject), c.get(subject, Latest, false), int32(1)
	if versions := c.subjects[subject]; len(versions) > 0 {
		next = versions[len(versions)-1].Number + 1
	}
	if prepared == nil {
		if latest == nil || importing {
			return nil, Errorf(InvalidSchema, "Empty schema")
		}
		var err error
		prepared, err = c.prepare(subject, latest.Definition, config, config.validatesNewSchemas(), r.Normalize)
		if err != nil {
			return nil, err
		}
		prepared.Metadata = r.Metadata
	}
	if !importing {
		prepared.Metadata = inheritedMetadata(config, r.Metadata, latest)
		if _, numbered := prepared.Metadata.property(versionProperty); numbered || r.Version != 0 {
			prepared.Metadata = prepared.Metadata.withVersion(next)
		}
	}
	v := &Version{Subject: subject, Number: r.Version, GUID: prepared.GUID(), Definition: prepared.Definition}
	v.ID, _ = c.holdersOf(subject, v.GUID)
	if r.ID != nil {
		v.ID = *r.ID
	}
	if r.Version == 0 {
		// With the metadata that it inherits, it may be a repeat after all.
		same, err := c.findSame(subject, prepared, false), error(nil)
		if same == nil || same.ID != v.ID {
			same, err = c.findEquivalent(c.subjects[subject], prepared, func(old *Version) bool { return !old.Deleted && (v.ID < 0 || v.ID == old.ID) })
		}
		if err != nil {
			return nil, err
		}
		if same != nil {
			v.Number, v.ID = same.Number, same.ID
			return v, nil
		}
	}
	if !importing {
		reasons, err := c.incompatibilities(config, prepared, c.subjects[subject])
		if err != nil {
			return nil, err
		}
		if len(reasons) > 0 {
			return nil, Errorf(40901, "Schema being registered is incompatible with an earlier schema for subject \"%s\", details: [%s]", subject, strings.Join(reasons, ", "))
		}
	}
	return v, c.add(v, next)
}

// add gives a version the number and the id that it lacks, and writes it.
func (c *Change) add(v *Version, next int32) error {
	context := contextOf(v.Subject)
	entries := 1
	isNewContext := context != DefaultContext && !slices.Contains(c.contexts, context)
	if isNewContext {
		entries++
	}
	if err := c.checkRoom(entries, len(context)+v.size()); err != nil {
		return err
	}
	if isNewContext {
		c.put(recordKey{Type: contextKey, Tenant: tenant, Context: context}, smallValue{Tenant: tenant, Context: context})
	}
	if v.Number <= 0 {
		v.Number = next
	} else if v.Number != next && !c.imports(v.Subject) {
		return Errorf(InvalidSchema, "Version is not one more than previous version")
	}
	if v.Number <= 0 || v.ID < 0 && c.maxIDs[context] == math.MaxInt32 {
		return NotPermitted("The highest possible id or version is taken")
	}
	if v.ID < 0 {
		v.ID = c.maxIDs[context] + 1
	} else if other := c.withID(v.contextID()); other != nil && !other.equal(v.Definition) {
		return NotPermitted("Overwrite new schema with id %d in context %s is not permitted.", v.ID, Qualify(context, ""))
	}
	for _, old := range slices.Backward(c.subjects[v.Subject]) {
		if old.Deleted && old.ID == v.ID && old.Number < v.Number && len(c.Referrers(old, true)) == 0 {
			c.tombstone(old.key())
		}
	}
	c.putVersion(v, false)
	return nil
}
