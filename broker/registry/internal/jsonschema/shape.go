package jsonschema

import (
	"cmp"
	"maps"
	"slices"
	"unicode/utf16"

	"github.com/kafsim/kafsim/broker/registry/internal/javaregexp"
	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
)

type kind uint8

const (
	kindEmpty kind = iota // true, or no keyword that constrains
	kindFalse
	kindNull
	kindBoolean
	kindString
	kindNumber
	kindArray
	kindObject
	kindEnum
	kindConst
	kindNot
	kindConditional
	kindReference
	kindAllOf
	kindAnyOf
	kindOneOf
)

func (k kind) isCombined() bool { return k >= kindAllOf }

// hasKeywords reports whether this is a type of value that keywords can constrain.
func (k kind) hasKeywords() bool { return kindString <= k && k <= kindObject }

func kindOfType(name string) (kind, bool) {
	switch name {
	case "null":
		return kindNull, true
	case "boolean":
		return kindBoolean, true
	case "string":
		return kindString, true
	case "number", "integer":
		return kindNumber, true
	case "array":
		return kindArray, true
	case "object":
		return kindObject, true
	}
	return kindEmpty, false
}

func kindOfCombination(keyword string) kind {
	return kindAllOf + kind(slices.Index([]string{"allOf", "anyOf", "oneOf"}, keyword))
}

// shape is a schema about one type of value, or a combination of shapes.
type shape struct {
	kind kind
	// keywords holds, as an object, those whose values are not schemas: type, bounds, pattern, enum, const and $ref.
	keywords jsontree.Value
	// notes are the annotations and unknown keywords. They tell otherwise equal shapes apart.
	notes      []jsontree.Member
	hasDefault bool
	inDraft4   bool

	parts   []*shape // of a combination; the one of a not; the tuple of an array
	implied bool     // a combination that the schema does not spell out
	target  *shape   // of a reference

	items       *shape
	closed      bool   // additionalProperties or additionalItems is false
	additional  *shape // or else a schema
	unevaluated *shape

	properties       table[*shape]
	patterns         table[patterned]
	required         table[bool]
	dependentNames   table[[]string]
	dependentSchemas table[*shape]

	// ignored holds what Confluent loads but never compares: contains, propertyNames, if, then and else.
	ignored table[*shape]
}

type patterned struct {
	pattern *javaregexp.Regexp
	shape   *shape
}

// children lists the shapes that are written inside s.
func (s *shape) children() []*shape {
	all := slices.Concat(s.parts, s.properties.values(), s.dependentSchemas.values(), s.ignored.values())
	for _, p := range s.patterns.values() {
		all = append(all, p.shape)
	}
	return slices.DeleteFunc(append(all, s.items, s.additional, s.unevaluated), func(child *shape) bool { return child == nil })
}

// size is about how many names and keywords s itself has, of which a long one counts as several.
func (s *shape) size() int {
	size := len(s.notes) + len(s.parts) + len(s.patterns.names) + len(s.required.names)
	for _, keyword := range s.keywords.Members {
		size += len(keyword.Value.Text) / 256
	}
	for _, names := range [...][]string{s.properties.names, s.dependentNames.names, s.dependentSchemas.names} {
		for _, name := range names {
			size += 1 + len(name)/16
		}
	}
	return size
}

func (s *shape) note(name string) *jsontree.Value {
	return (&jsontree.Value{Members: s.notes}).Get(name)
}

// merged returns a shape with the keywords of two of one kind. Those of b win.
func merged(a, b *shape) *shape {
	m := &shape{
		kind:             a.kind,
		notes:            slices.Concat(b.notes, a.notes),
		hasDefault:       a.hasDefault || b.hasDefault,
		parts:            slices.Concat(a.parts, b.parts),
		items:            cmp.Or(b.items, a.items),
		closed:           a.closed || b.closed,
		additional:       cmp.Or(b.additional, a.additional),
		unevaluated:      cmp.Or(b.unevaluated, a.unevaluated),
		properties:       a.properties.with(b.properties),
		patterns:         a.patterns.with(b.patterns),
		required:         a.required.with(b.required),
		dependentNames:   a.dependentNames.with(b.dependentNames),
		dependentSchemas: a.dependentSchemas.with(b.dependentSchemas),
		ignored:          a.ignored.with(b.ignored),
	}
	for _, keyword := range slices.Concat(a.keywords.Members, b.keywords.Members) {
		m.keywords.Set(keyword.Name, keyword.Value)
	}
	return m
}

// table is a map that keeps the order of its names.
type table[T any] struct {
	names  []string
	byName map[string]T
}

func (t *table[T]) set(name string, value T) {
	if t.byName == nil {
		t.byName = map[string]T{}
	}
	if _, ok := t.byName[name]; !ok {
		t.names = append(t.names, name)
	}
	t.byName[name] = value
}

func (t *table[T]) values() []T {
	values := make([]T, len(t.names))
	for i, name := range t.names {
		values[i] = t.byName[name]
	}
	return values
}

// with returns the entries of both, and changes neither.
func (t *table[T]) with(other table[T]) table[T] {
	if len(t.names) == 0 {
		return other
	} else if len(other.names) == 0 {
		return *t
	}
	both := table[T]{slices.Clone(t.names), maps.Clone(t.byName)}
	for _, name := range other.names {
		both.set(name, other.byName[name])
	}
	return both
}

// inJavaOrder returns the items in the order in which a java.util.HashMap of their names would give them.
// That is the order of Confluent's messages, and of the keywords that it groups.
func inJavaOrder[T any](items []T, name func(T) string) []T {
	if len(items) < 2 {
		return items
	}
	buckets := uint32(16)
	for len(items) > int(buckets/4*3) {
		buckets *= 2
	}
	places := make([]uint64, len(items))
	for i, item := range items {
		var hash uint32
		for _, r := range name(item) {
			if r > 0xffff {
				var high rune
				high, r = utf16.EncodeRune(r)
				hash = 31*hash + uint32(high)
			}
			hash = 31*hash + uint32(r)
		}
		places[i] = uint64((hash^hash>>16)%buckets)<<32 | uint64(i)
	}
	slices.Sort(places)
	ordered := make([]T, len(items))
	for i, place := range places {
		ordered[i] = items[uint32(place)]
	}
	return ordered
}

func memberName(m jsontree.Member) string { return m.Name }
