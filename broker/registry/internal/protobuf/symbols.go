package protobuf

import (
	"slices"
	"strings"
)

// scope is a package or a declaration, in which names are looked up. The outermost is nil.
type scope struct {
	parent *scope
	prefix string // the full name, between dots
}

func (s *scope) qualify(name string) string {
	if s == nil {
		return "." + name
	}
	return s.prefix + name
}

func (s *scope) enter(name string) *scope {
	prefix := s.qualify(name) + "."
	if len(prefix)-2 > maxNameBytes || strings.Count(prefix, ".")-1 > maxNameParts {
		refuse("the full name %.40s... has over %d bytes or %d parts", prefix[1:], maxNameBytes, maxNameParts)
	}
	return &scope{s, prefix}
}

// enterAll enters each part of a dotted name.
func (s *scope) enterAll(name string) *scope {
	for part := range strings.SplitSeq(name, ".") {
		s = s.enter(part)
	}
	return s
}

func packageScope(pkg string) *scope {
	if pkg == "" {
		return nil
	}
	return (*scope)(nil).enterAll(pkg)
}

// symbol is a declared message, enum or extension field.
type symbol struct {
	dotted     string // the full name after a dot
	scope      *scope // a type's own, or the one that declares an extension
	unit       *unit
	message    *message
	isMapEntry bool
	key, value *field // a map entry's, if it has them
	enum       *enum
	extension  *field
	extendee   string
}

func (s *symbol) name() string { return s.dotted[1:] }

// mapType gives the type of the fields that have this map entry as theirs.
func (s *symbol) mapType() string {
	if s.key == nil || s.value == nil {
		refuse("the map entry %s needs the fields key and value", s.name())
	}
	return mapType(s.key.typ, s.value.typ)
}

// unit is a file among those of one schema.
type unit struct {
	*file
	path string // its import path; empty for the schema's own file
}

// table holds symbols by their full name after a dot.
type table struct {
	types, extensions map[string]*symbol
	nameBytes         int
}

func newTable() table { return table{types: map[string]*symbol{}, extensions: map[string]*symbol{}} }

// add declares the names of a file, over any that are there.
func (t *table) add(u *unit) {
	t.addScope(u, packageScope(u.pkg), u.messages, u.enums, u.extends)
}

func (t *table) enter(in *scope, name string) *scope {
	own := in.enter(name)
	t.nameBytes += len(own.prefix)
	checkTextSize(t.nameBytes)
	return own
}

func (t *table) addScope(u *unit, in *scope, messages []*message, enums []*enum, extends []extend) {
	for _, e := range extends {
		for _, f := range e.fields {
			s := &symbol{dotted: t.enter(in, f.name).dotted(), scope: in, unit: u, extension: f, extendee: e.extendee}
			t.extensions[s.dotted] = s
		}
	}
	for _, m := range messages {
		own := t.enter(in, m.name)
		s := &symbol{dotted: own.dotted(), scope: own, unit: u, message: m, isMapEntry: optionIsTrue(m.options, "map_entry")}
		if s.isMapEntry {
			s.key, s.value = m.field("key"), m.field("value")
		}
		t.types[s.dotted] = s
		for _, o := range m.oneofs {
			t.enter(own, o.name) // for the limit: the name is in the path of each incompatibility
		}
		t.addScope(u, own, m.messages, m.enums, m.extends)
	}
	for _, e := range enums {
		own := t.enter(in, e.name)
		t.types[own.dotted()] = &symbol{dotted: own.dotted(), scope: own, unit: u, enum: e}
	}
}

func (s *scope) dotted() string { return s.prefix[:len(s.prefix)-1] }

// symbols are the names that a schema can use: its own, those of its references at any depth, and
// the built-in ones. Confluent finds all of them whether or not the schema imports their file.
type symbols struct {
	table
	references map[string]*unit // by import path
}

// newSymbols lets the schema's own declaration of a name win. Among the other files that declare it, the
// last in Confluent's hash table of import paths wins.
func newSymbols(own *unit, references []*unit) *symbols {
	s := &symbols{newTable(), map[string]*unit{}}
	size := len(builtins().units)
	for _, u := range references {
		s.references[u.path] = u
		if builtins().units[u.path] == nil {
			size++
		}
	}
	hash := func(u *unit) uint32 { return hashString(u.path) }
	references = slices.Clone(references)
	sortAsHashed(references, size, hash)
	for _, u := range references {
		s.add(u)
	}
	for name, declared := range s.types {
		if b := builtins().types[name]; b != nil && s.references[b.unit.path] == nil && bucket(hash(b.unit), size) >= bucket(hash(declared.unit), size) {
			delete(s.types, name)
		}
	}
	s.add(own)
	return s
}

// imported gives the file of an import path, or nil.
func (s *symbols) imported(path string) *unit {
	if u := s.references[path]; u != nil {
		return u
	}
	return builtins().units[path]
}
