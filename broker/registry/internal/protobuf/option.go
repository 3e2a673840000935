package protobuf

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// option is a name and a value. Neither is checked against a declaration.
type option struct {
	name   string
	custom bool // the name is in parentheses
	value  value
}

type valueKind int

const (
	stringValue valueKind = iota
	wordValue             // true, false or the name of a constant
	numberValue
	mapValue
	listValue
	pathValue // the rest of an option whose name goes on: ".b = 1" of "(a).b = 1"
)

type value struct {
	kind    valueKind
	text    string
	entries *entries
	items   []value
	path    *option
}

func (v value) isScalar() bool { return v.kind <= numberValue }

func (v value) isTrue() bool { return v.isScalar() && strings.EqualFold(v.text, "true") }

// list gives a list's items, and any other value as the only one.
func (v value) list() []value {
	if v.kind == listValue {
		return v.items
	}
	return []value{v}
}

// pathAsMap rewrites "(a).b = 1" as "(a) = {b: 1}".
func (v value) pathAsMap() value {
	if v.kind != pathValue {
		return v
	}
	m := newMap()
	m.entries.set(v.path.name, v.path.value.pathAsMap())
	return m
}

// appendIdentity appends text that is the same for equal values. The order of a map's keys does not count.
func (v value) appendIdentity(b []byte) []byte {
	b = strconv.AppendQuote(append(b, byte('0'+v.kind)), v.text)
	switch v.kind {
	case mapValue:
		for _, key := range slices.Sorted(slices.Values(v.entries.keys)) {
			b = v.entries.values[key].appendIdentity(strconv.AppendQuote(b, key))
		}
	case listValue:
		for _, item := range v.items {
			b = item.appendIdentity(b)
		}
	case pathValue:
		b = v.path.value.appendIdentity(strconv.AppendQuote(b, v.path.name))
	}
	return append(b, ';')
}

// entries is a map that keeps the order of its keys.
type entries struct {
	keys   []string
	values map[string]value
}

func newMap() value { return value{kind: mapValue, entries: &entries{values: map[string]value{}}} }

func (e *entries) set(key string, v value) {
	if _, ok := e.values[key]; !ok {
		e.keys = append(e.keys, key)
	}
	e.values[key] = v
}

// merge joins the settings of one option. Maps are joined, where a key that comes twice gets a list of
// its distinct values. Any other value replaces what came before it.
func merge(settings []option) option {
	merged := settings[0]
	var seen map[string]map[string]bool // by key, the values in its list; nil while merged has not been copied
	for _, next := range settings[1:] {
		next.value = next.value.pathAsMap()
		if merged.value.kind != mapValue || next.value.kind != mapValue {
			merged, seen = next, nil
			continue
		}
		if seen == nil {
			seen = map[string]map[string]bool{}
			merged.value.entries = &entries{slices.Clone(merged.value.entries.keys), maps.Clone(merged.value.entries.values)}
		}
		merged.name, merged.custom = next.name, next.custom
		for _, key := range next.value.entries.keys {
			added := next.value.entries.values[key]
			union, ok := merged.value.entries.values[key]
			if !ok {
				merged.value.entries.set(key, added)
				continue
			}
			items := added.list()
			if seen[key] == nil {
				seen[key] = map[string]bool{}
				items, union = slices.Concat(union.list(), items), value{kind: listValue}
			}
			for _, item := range items {
				if id := string(item.appendIdentity(nil)); !seen[key][id] {
					seen[key][id] = true
					union.items = append(union.items, item)
				}
			}
			merged.value.entries.set(key, union)
		}
	}
	return merged
}

// findOption gives the merged value of the options of a name, in parentheses or not.
func findOption(options []option, name string) (value, bool) {
	var settings []option
	for _, o := range options {
		if strings.TrimPrefix(o.name, ".") == name {
			o.value = o.value.pathAsMap()
			settings = append(settings, o)
		}
	}
	if settings == nil {
		return value{}, false
	}
	return merge(settings).value, true
}

func optionIsTrue(options []option, name string) bool {
	v, _ := findOption(options, name)
	return v.isTrue()
}
