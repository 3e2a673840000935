package protobuf

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/kafsim/kafsim/broker/internal/sorting"
)

// mapEach returns the results of f for the items.
func mapEach[T, U any](items []T, f func(T) U) []U {
	if len(items) == 0 {
		return nil
	}
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

// normalizer makes the copy of a file that normalize=true stores: names are qualified, and what has no order is sorted.
// Messages keep their order, which records refer to. It refuses a name that is not declared.
type normalizer struct {
	symbols   *finder
	scope     *scope
	typeBytes *int // of all the fields so far
}

func normalizeFile(f *file, symbols *symbols) *file {
	if f.pkg != strings.Trim(f.pkg, ".") {
		refuse("the package %s begins or ends with a dot", f.pkg)
	}
	n := normalizer{newFinder(symbols), packageScope(f.pkg), new(int)}
	out := &file{
		pkg:           f.pkg,
		imports:       slices.Compact(slices.Sorted(slices.Values(f.imports))),
		publicImports: slices.Compact(slices.Sorted(slices.Values(f.publicImports))),
		options:       n.options(f.options),
		messages:      n.messages(f.messages),
		enums:         mapEach(f.enums, n.enum),
		extends:       n.extends(f.extends),
		services:      mapEach(f.services, n.service),
	}
	if f.syntax == "proto3" {
		out.syntax = f.syntax
	}
	return out
}

func (n normalizer) qualify(name string) *symbol {
	s := n.symbols.resolve(n.scope, name)
	if s == nil {
		refuse("Could not resolve type: %s", name)
	}
	return s
}

// messages drops the entries of maps, whose fields are written as map<key, value>.
func (n normalizer) messages(messages []*message) []*message {
	var out []*message
	for _, m := range messages {
		if s := n.symbols.resolve(n.scope, m.name); s == nil || !s.isMapEntry {
			out = append(out, normalizer{n.symbols, n.scope.enter(m.name), n.typeBytes}.message(m))
		}
	}
	return out
}

func (n normalizer) message(m *message) *message {
	return &message{
		name:       m.name,
		reserved:   sortedReserved(m.reserved),
		options:    n.options(m.options),
		fields:     n.fields(m.fields),
		oneofs:     n.oneofs(m.oneofs),
		groups:     n.groups(m.groups),
		extensions: n.extensions(m.extensions),
		extends:    n.extends(m.extends),
		messages:   n.messages(m.messages),
		enums:      mapEach(m.enums, n.enum),
	}
}

func byNumber(a, b *field) int { return cmp.Compare(a.number, b.number) }

func (n normalizer) fields(fields []*field) []*field {
	fields = slices.Clone(fields)
	slices.SortStableFunc(fields, byNumber)
	for i, f := range fields {
		fields[i] = n.field(*f)
	}
	return fields
}

func (n normalizer) field(f field) *field {
	checkType(f.typ)
	if _, _, isMap := splitMap(f.typ); !isMap && scalarOf(f.typ) == notScalar {
		if s := n.qualify(f.typ); s.isMapEntry {
			f.typ = s.mapType()
		} else {
			f.typ = s.dotted
		}
	}
	if key, value, isMap := splitMap(f.typ); isMap {
		f.label = ""
		// The type of a map's values need not be declared.
		if s := n.symbols.resolve(n.scope, value); s != nil {
			f.typ = mapType(key, s.dotted)
		}
	}
	*n.typeBytes += len(f.typ)
	checkTextSize(*n.typeBytes)
	f.options, f.defaultValue, f.jsonName = n.options(f.allOptions()), nil, nil
	return &f
}

func (n normalizer) oneofs(oneofs []oneof) []oneof {
	var out []oneof
	for _, o := range oneofs {
		if len(o.fields) > 0 {
			out = append(out, oneof{o.name, n.options(o.options), n.fields(o.fields), n.groups(o.groups)})
		}
	}
	if out == nil && len(oneofs) > 0 {
		return []oneof{{}} // the blocks go, and their empty line stays
	}
	sorting.SortStable(out, func(a, b oneof) int { return byNumber(a.fields[0], b.fields[0]) })
	return out
}

func (n normalizer) groups(groups []group) []group {
	out := mapEach(groups, func(g group) group {
		g.fields = n.fields(g.fields)
		return g
	})
	sorting.SortStable(out, func(a, b group) int { return cmp.Compare(a.number, b.number) })
	return out
}

func shortest(s span) span {
	s.isRange = s.first != s.last
	return s
}

// sortedReserved gives each span a statement of its own: numbers first, then names.
func sortedReserved(statements [][]span) [][]span {
	spans := slices.Concat(statements...)
	key := func(s span) (int32, string) {
		switch {
		case s.isName:
			return math.MaxInt32, s.name
		case s.isRange:
			return s.first, itoa(s.first) + ".." + itoa(s.last)
		}
		return s.first, itoa(s.first)
	}
	sorting.SortStable(spans, func(a, b span) int {
		aNumber, aText := key(a)
		bNumber, bText := key(b)
		return cmp.Or(cmp.Compare(aNumber, bNumber), cmp.Compare(aText, bText))
	})
	return mapEach(spans, func(s span) []span { return []span{shortest(s)} })
}

func (n normalizer) extensions(statements []extensionRanges) []extensionRanges {
	var out []extensionRanges
	for _, e := range statements {
		options := n.options(e.options)
		for _, s := range e.spans {
			out = append(out, extensionRanges{[]span{shortest(s)}, options})
		}
	}
	sorting.SortStable(out, func(a, b extensionRanges) int { return cmp.Compare(a.spans[0].first, b.spans[0].first) })
	return out
}

// joinExtends makes one block of those that extend the same message, and drops empty ones.
func joinExtends(extends []extend, rename func(string) string) []extend {
	var out []extend
	index := map[string]int{}
	for _, e := range extends {
		if len(e.fields) == 0 {
			continue
		}
		name := rename(e.extendee)
		if _, ok := index[name]; !ok {
			index[name] = len(out)
			out = append(out, extend{extendee: name})
		}
		out[index[name]].fields = append(out[index[name]].fields, e.fields...)
	}
	return out
}

func (n normalizer) extends(extends []extend) []extend {
	if len(extends) == 0 {
		return nil
	}
	out := joinExtends(extends, func(name string) string { return n.qualify(name).dotted })
	for i := range out {
		out[i].fields = n.fields(out[i].fields)
	}
	if out == nil {
		return []extend{{}} // the blocks go, and their empty line stays
	}
	return out
}

func (n normalizer) enum(e *enum) *enum {
	n.scope = n.scope.enter(e.name)
	constants := mapEach(e.constants, func(c constant) constant {
		c.options = n.options(c.options)
		return c
	})
	sorting.SortStable(constants, func(a, b constant) int {
		return cmp.Or(cmp.Compare(a.number, b.number), cmp.Compare(a.name, b.name))
	})
	return &enum{name: e.name, reserved: sortedReserved(e.reserved), options: n.options(e.options), constants: constants}
}

func (n normalizer) service(s service) service {
	return service{s.name, n.options(s.options), mapEach(s.methods, func(m method) method {
		m.input, m.output, m.options = n.qualify(m.input).dotted, n.qualify(m.output).dotted, n.options(m.options)
		return m
	})}
}

// options qualifies the custom options that are declared, sorts all by name, and merges the settings of one that is not repeated.
func (n normalizer) options(options []option) []option {
	sorted := mapEach(options, func(o option) option {
		if o.custom {
			if s := n.symbols.resolveExtension(n.scope, o.name); s != nil {
				o.name, o.value = s.name(), o.value.pathAsMap()
			}
		}
		return o
	})
	sorting.SortStable(sorted, func(a, b option) int { return cmp.Compare(a.name, b.name) })
	var out []option
	for len(sorted) > 0 {
		count := 1
		for count < len(sorted) && sorted[count].name == sorted[0].name {
			count++
		}
		if s := n.symbols.resolveExtension(nil, sorted[0].name); s != nil && s.extension.label != "repeated" {
			out = append(out, merge(sorted[:count]))
		} else {
			out = append(out, sorted[:count]...)
		}
		sorted = sorted[count:]
	}
	for i := range out {
		out[i].value = n.optionValue(out[i].value)
	}
	return out
}

func (n normalizer) optionValue(v value) value {
	switch v.kind {
	case numberValue:
		v.text = normalizeNumber(v.text)
	case listValue:
		v.items = mapEach(v.items, n.innerValue)
	case pathValue:
		v.path = &option{v.path.name, v.path.custom, n.optionValue(v.path.value)}
	case mapValue:
		m := newMap()
		for _, key := range v.entries.keys {
			item := v.entries.values[key]
			if strings.HasPrefix(key, "[") && strings.HasSuffix(key, "]") {
				if s := n.symbols.resolveExtension(n.scope, key[1:len(key)-1]); s != nil {
					key = "[" + s.name() + "]"
				}
			}
			if _, taken := m.entries.values[key]; !taken && len(item.list()) > 0 {
				m.entries.set(key, n.innerValue(item))
			}
		}
		slices.Sort(m.entries.keys)
		return m
	}
	return v
}

// innerValue normalizes a value in a map or a list, where a list of one loses its brackets.
func (n normalizer) innerValue(v value) value {
	for v.kind == listValue && len(v.items) == 1 {
		v = v.items[0]
	}
	return n.optionValue(v)
}
