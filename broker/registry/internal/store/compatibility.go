package store

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/kafsim/kafsim/broker/registry/internal/schema"
)

// AllVersions asks [State.Test] for the comparisons that registering would make.
const AllVersions = 0

// Test says why a schema is incompatible with a version of a subject, if it is.
func (s *State) Test(subject string, number int32, d Definition, normalize bool) ([]string, error) {
	versions := s.subjects[subject]
	if v := s.get(subject, number, false); v != nil {
		versions = []*Version{v}
	} else if number != AllVersions && number != Latest {
		return nil, versionNotFound(number)
	}
	if d.isBlank() {
		return nil, Errorf(InvalidSchema, "Empty schema")
	}
	config := s.ConfigInScope(subject)
	c, err := s.prepare(subject, d, config, config.validatesNewSchemas(), normalize)
	if err != nil {
		return nil, err
	}
	return s.incompatibilities(config, c, versions)
}

// incompatibilities compares with the versions that are not deleted, from the last, up to the first that fails.
func (s *State) incompatibilities(config *Config, c *candidate, versions []*Version) (reasons []string, _ error) {
	if isTrue(config.ValidateFields) {
		reasons = reservedFieldConflicts(c, versions)
	}
	direction, transitive := strings.CutSuffix(config.Level, "_TRANSITIVE")
	for _, v := range slices.Backward(versions) {
		if direction == "NONE" {
			break
		}
		if v.Deleted || config.Group != "" && !sameGroup(config.Group, c.Metadata, v.Metadata) {
			continue
		}
		found, err := s.compare(c, v, direction, config.Policy == "LENIENT")
		if err != nil {
			return nil, err
		}
		reasons = append(reasons, found...)
		if len(found) > 0 || !transitive {
			break
		}
	}
	if len(reasons) > 0 {
		reasons = append(reasons, fmt.Sprintf("{validateFields: '%t', compatibility: '%s'}", isTrue(config.ValidateFields), config.Level))
	}
	return reasons, nil
}

func sameGroup(property string, a, b *Metadata) bool {
	groupA, inA := a.property(property)
	groupB, inB := b.property(property)
	return groupA == groupB && inA == inB
}

func (s *State) compare(c *candidate, v *Version, direction string, lenient bool) ([]string, error) {
	if c.Type != v.Type {
		return []string{"Incompatible because of different schema type"}, nil
	}
	old, err := s.Parsed(v)
	if err != nil {
		return nil, err
	}
	var forward, backward []string
	if direction != "BACKWARD" {
		forward = nameSides(old.Incompatibilities(c.schema, lenient), "old", "new")
	}
	if direction != "FORWARD" {
		backward = nameSides(c.schema.Incompatibilities(old, lenient), "new", "old")
	}
	reasons := slices.Concat(forward, backward)
	if len(backward) > 0 || len(forward) > 0 && direction == "FORWARD" {
		reasons = append(reasons, fmt.Sprintf("{oldSchemaVersion: %d}", v.Number), quoteOld(old))
	}
	return reasons, nil
}

// nameSides fills the placeholders of each message: the reader's comes first.
func nameSides(messages []string, reader, writer string) (named []string) {
	for _, m := range messages {
		named = append(named, strings.Replace(strings.Replace(m, "%s", reader, 1), "%s", writer, 1))
	}
	return named
}

func quoteOld(old schema.Schema) string {
	const longest = 10 << 10
	if units := utf16.Encode([]rune(old.Text())); len(units) > longest {
		return "{oldSchema: <truncated> '" + string(utf16.Decode(units[:longest])) + "...'}"
	}
	return "{oldSchema: '" + old.Text() + "'}"
}

func reservedFieldConflicts(c *candidate, versions []*Version) (reasons []string) {
	reserved, stillReserved := reservedFields(c.Metadata)
	for _, v := range slices.Backward(versions) {
		if v.Deleted {
			continue
		}
		before, _ := reservedFields(v.Metadata)
		for _, name := range before {
			if !stillReserved[name] {
				reasons = append(reasons, "The new schema has reserved field "+name+" removed from its metadata which is present in the old schema's metadata.")
			}
		}
		break
	}
	for _, name := range reserved {
		if c.schema.HasField(name) {
			reasons = append(reasons, "The new schema has field that conflicts with the reserved field "+name+".")
		}
	}
	return reasons
}

// reservedFields returns the names in the order of a small Java hash table, and as a set.
func reservedFields(m *Metadata) (names []string, set map[string]bool) {
	list, _ := m.property(reservedProperty)
	set = map[string]bool{}
	for name := range strings.SplitSeq(list, ",") {
		if name := trim(name); name != "" && !set[name] {
			names, set[name] = append(names, name), true
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(javaHash(a)%16, javaHash(b)%16) })
	return names, set
}
