package avro

import (
	"slices"
	"strings"

	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
)

// kind is an Avro type as a schema spells it.
type kind string

const (
	kindNull    kind = "null"
	kindBoolean kind = "boolean"
	kindInt     kind = "int"
	kindLong    kind = "long"
	kindFloat   kind = "float"
	kindDouble  kind = "double"
	kindBytes   kind = "bytes"
	kindString  kind = "string"
	kindRecord  kind = "record"
	kindEnum    kind = "enum"
	kindFixed   kind = "fixed"
	kindArray   kind = "array"
	kindMap     kind = "map"
	kindUnion   kind = "union"
	// kindForward is a name whose definition has not ended yet. None is left after parsing.
	kindForward kind = "forward"
)

func (k kind) isPrimitive() bool {
	switch k {
	case kindNull, kindBoolean, kindInt, kindLong, kindFloat, kindDouble, kindBytes, kindString:
		return true
	default:
		return false
	}
}

func (k kind) isNamed() bool { return k == kindRecord || k == kindEnum || k == kindFixed }

// upper is the type as Confluent's messages spell it.
func (k kind) upper() string { return strings.ToUpper(string(k)) }

// childKey is the attribute that holds the type inside an array or a map.
func (k kind) childKey() string {
	if k == kindArray {
		return "items"
	}
	return "values"
}

// node is a type. Every use of a name points at one node, so recursive types form cycles.
type node struct {
	kind    kind
	props   *jsontree.Value // the attributes that Avro does not reserve, or nil
	logical logicalType

	name    name
	doc     *jsontree.Value // a string, or nil
	aliases []name

	isError  bool // a record declared with the type "error"
	fields   []*field
	symbols  []string
	position map[string]int  // of each field or symbol
	fallback *jsontree.Value // an enum's default, or nil
	size     int             // of a fixed
	child    *node           // of an array or a map
	branches []*node
}

type field struct {
	name     string
	node     *node
	doc      *jsontree.Value // a string, or nil
	fallback *jsontree.Value // the default, or nil
	order    string          // empty for ascending
	aliases  []string
	props    *jsontree.Value
}

func (n *node) field(name string) *field {
	if i, ok := n.position[name]; ok {
		return n.fields[i]
	}
	return nil
}

// label is what tells a union's branches apart: a full name, or else the type.
func (n *node) label() string {
	if n.kind.isNamed() {
		return n.name.full
	}
	return string(n.kind)
}

// fullAliases gives an alias outside every namespace a leading dot, if the type is in one.
func (n *node) fullAliases() []string {
	var all []string
	for _, alias := range n.aliases {
		if alias.space == "" && n.name.space != "" {
			all = append(all, "."+alias.full)
		} else {
			all = append(all, alias.full)
		}
	}
	return all
}

type name struct{ space, short, full string }

func newName(text, space string) name {
	if dot := strings.LastIndexByte(text, '.'); dot >= 0 {
		space, text = text[:dot], text[dot+1:]
	}
	if space == "" {
		return name{"", text, text}
	}
	return name{space, text, space + "." + text}
}

// within returns the shortest text that means this name inside a namespace.
func (n name) within(space string) string {
	k := kind(n.short)
	if n.space != space || k.isPrimitive() || k.isNamed() || k == kindArray || k == kindMap || k == kindUnion {
		return n.full
	}
	return n.short
}

// sameDefinition reports whether b may repeat the definition a. Docs, aliases and an enum's default may differ.
// Seen holds the pairs that were compared already.
func sameDefinition(a, b *node, seen map[[2]*node]bool) bool {
	if a == b || seen[[2]*node{a, b}] {
		return true
	}
	if a == nil || b == nil || a.kind == kindForward {
		return false
	}
	seen[[2]*node{a, b}] = true
	return a.kind == b.kind && a.name == b.name && a.size == b.size && slices.Equal(a.symbols, b.symbols) &&
		jsontree.Equal(a.props, b.props, nil) && sameDefinition(a.child, b.child, seen) &&
		slices.EqualFunc(a.branches, b.branches, func(x, y *node) bool { return sameDefinition(x, y, seen) }) &&
		slices.EqualFunc(a.fields, b.fields, func(x, y *field) bool {
			return x.name == y.name && x.order == y.order && jsontree.Equal(x.fallback, y.fallback, nil) &&
				jsontree.Equal(x.props, y.props, nil) && sameDefinition(x.node, y.node, seen)
		})
}
