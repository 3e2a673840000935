package store

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

const (
	modeReadWrite        = "READWRITE"
	modeReadOnly         = "READONLY"
	modeReadOnlyOverride = "READONLY_OVERRIDE"
	modeImport           = "IMPORT"
	modeForward          = "FORWARD"
)

func isMode(mode string) bool {
	return slices.Contains([]string{modeReadWrite, modeReadOnly, modeReadOnlyOverride, modeImport, modeForward}, mode)
}

// ModeInScope returns the mode that governs a scope.
func (s *State) ModeInScope(scope string) string {
	return cmp.Or(nearest(s.modes, scope), modeReadWrite)
}

// Mode returns a scope's own mode, or nothing.
func (s *State) Mode(scope string) string {
	if hasDefault(scope) {
		return cmp.Or(s.modes[scope], modeReadWrite)
	}
	return s.modes[scope]
}

// imports reports whether a subject takes schemas with their ids, unchecked.
func (s *State) imports(subject string) bool {
	mode := s.ModeInScope(subject)
	return mode == modeImport || mode == modeForward
}

func wrongMode(scope, what string) error {
	return NotPermitted("Subject %s in context %s is %s mode", cmp.Or(scope, "null"), Qualify(contextOf(scope), ""), what)
}

func (s *State) checkWritable(scope string) error {
	if mode := s.ModeInScope(scope); mode == modeReadOnly || mode == modeReadOnlyOverride {
		return wrongMode(scope, "in read-only")
	}
	return nil
}

// SetMode takes a mode in any case, or nil to remove the scope's own.
func (c *Change) SetMode(scope string, given *string, force bool) error {
	key := recordKey{Type: modeKey, Subject: scope}
	if err := checkSubject(scope, true); err != nil {
		return err
	}
	if given == nil {
		c.tombstone(key)
		return nil
	}
	mode := strings.ToUpper(*given)
	if !isMode(mode) {
		return Errorf(42204, "Invalid mode. Valid values are READWRITE, READONLY, IMPORT and FORWARD.")
	}
	if *given == modeForward && scope != globalScope {
		return Errorf(42204, "Forward mode only supported on global level")
	}
	if err := c.checkRoom(1, len(scope)); err != nil && c.modes[scope] == "" {
		return err
	}
	if mode == modeImport && c.ModeInScope(scope) != modeImport && !force {
		if err := c.clearForImport(scope); err != nil {
			return err
		}
	}
	c.put(key, smallValue{Subject: scope, Mode: mode})
	return nil
}

// clearForImport removes the versions of a scope that has only deleted ones. For the default context it looks in all.
func (c *Change) clearForImport(scope string) error {
	versions := c.versionsIn(cmp.Or(scope, globalScope))
	if slices.ContainsFunc(versions, func(v *Version) bool { return !v.Deleted }) {
		return NotPermitted("Cannot import since found existing subjects")
	}
	for _, v := range versions {
		if len(c.Referrers(v, true)) > 0 {
			return stillReferenced(v)
		}
	}
	for _, v := range versions {
		c.tombstone(v.key())
	}
	c.put(recordKey{Type: clearSubjectKey, Subject: scope}, smallValue{Subject: scope})
	return nil
}

// DeleteMode returns the mode that the scope had. With recursive, a context's subjects lose theirs too.
func (c *Change) DeleteMode(scope string, recursive bool) (string, error) {
	old := c.Mode(scope)
	if old == "" && !recursive {
		return "", SubjectNotFound(scope)
	}
	c.tombstone(recordKey{Type: modeKey, Subject: scope})
	if context, name := Split(scope); recursive && name == "" {
		for _, subject := range slices.SortedFunc(maps.Keys(c.modes), compareByContext) {
			if subject != scope && contextOf(subject) == context {
				c.tombstone(recordKey{Type: modeKey, Subject: subject})
			}
		}
	}
	return old, nil
}
