package protobuf

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// linker makes the checks of Java's Protobuf runtime on a file and all that it imports. Confluent makes them
// for format=serialized and for validateFields, and not when it stores a schema.
type linker struct {
	symbols *finder
	names   map[*unit]map[string]declaration
	done    map[*unit]bool
	types   map[string]bool // of all files
	linked  []*unit
}

// declaration is what has a full name in a file. One with no message or enum is no type.
type declaration struct {
	message   *message
	enum      *enum
	hasInside bool // other names may begin with its name
}

func (d declaration) isType() bool { return d.message != nil || d.enum != nil }

// link returns the files that it checked.
func link(own *unit, symbols *finder) []*unit {
	l := &linker{symbols, map[*unit]map[string]declaration{}, map[*unit]bool{}, map[string]bool{}, nil}
	l.link(own)
	return l.linked
}

func invalid(where, format string, args ...any) {
	refuse("Invalid protobuf schema definition: %s: %s", strings.TrimPrefix(where, "."), fmt.Sprintf(format, args...))
}

// imports gives the files of the paths that have one. The others are passed over.
func (l *linker) imports(paths []string) []*unit {
	return slices.DeleteFunc(mapEach(paths, l.symbols.imported), func(u *unit) bool { return u == nil })
}

func (l *linker) link(u *unit) {
	if l.done[u] {
		return
	}
	if l.names[u] != nil {
		invalid(u.path, "the file imports itself")
	}
	l.names[u] = map[string]declaration{}
	f := fileLinker{linker: l, unit: u, visible: []*unit{u}}
	direct := l.imports(slices.Concat(u.imports, u.publicImports))
	for _, imported := range direct {
		l.link(imported)
	}
	seen := map[*unit]bool{}
	for queue := direct; len(queue) > 0; queue = queue[1:] {
		if next := queue[0]; !seen[next] {
			seen[next], f.visible = true, append(f.visible, next)
			queue = append(queue, l.imports(next.publicImports)...)
		}
	}
	top := packageScope(u.pkg)
	for in := top; in != nil; in = in.parent {
		l.names[u][in.dotted()] = declaration{hasInside: true}
	}
	f.declare(top, u.messages, u.enums, u.extends)
	f.check(top, u.messages, u.extends)
	f.services(top)
	l.done[u], l.linked = true, append(l.linked, u)
}

type fileLinker struct {
	*linker
	unit    *unit
	visible []*unit // the file, its imports, and what those import publicly
}

func (f fileLinker) add(in *scope, name string, d declaration) *scope {
	own := in.enter(name)
	if name == "" || isDigit(name[0]) || strings.ContainsFunc(name, func(r rune) bool { return r > 127 || !isLetter(byte(r)) && !isDigit(byte(r)) }) {
		invalid(own.dotted(), "%q is not a valid identifier.", name)
	}
	if _, taken := f.names[f.unit][own.dotted()]; taken || d.isType() && f.types[own.dotted()] {
		invalid(own.dotted(), "%q is already defined.", name)
	}
	f.names[f.unit][own.dotted()] = d
	if d.isType() {
		f.types[own.dotted()] = true
	}
	return own
}

func (f fileLinker) declare(in *scope, messages []*message, enums []*enum, extends []extend) {
	for _, m := range messages {
		own := f.add(in, m.name, declaration{message: m, hasInside: true})
		fields, _, nested := lower(m, false)
		f.declare(own, nested, m.enums, m.extends)
		for _, placed := range fields {
			f.add(own, placed.name, declaration{})
		}
	}
	for _, e := range enums {
		own := f.add(in, e.name, declaration{enum: e, hasInside: true})
		if len(e.constants) == 0 {
			invalid(own.dotted(), "Enums must contain at least one value.")
		}
		for _, c := range e.constants {
			f.add(own, c.name, declaration{})
		}
	}
	for _, e := range extends {
		for _, extension := range e.fields {
			f.add(in, extension.name, declaration{})
		}
	}
}

func (f fileLinker) find(dotted string, fits func(declaration) bool) (declaration, bool) {
	for _, u := range f.visible {
		f.symbols.step(len(dotted))
		if d, ok := f.names[u][dotted]; ok && fits(d) {
			return d, true
		}
	}
	return declaration{}, false
}

// resolve follows protoc's rule: the innermost scope that has the name's first part must have the rest.
func (f fileLinker) resolve(in *scope, where, name string) declaration {
	dotted := name
	if first, _, compound := strings.Cut(name, "."); first != "" {
		for ; in != nil; in = in.parent {
			if d, ok := f.find(in.qualify(first), func(d declaration) bool { return d.hasInside }); ok && (compound || d.isType()) {
				break
			}
		}
		dotted = in.qualify(name)
	}
	d, ok := f.find(dotted, declaration.isType)
	if !ok {
		invalid(where, "%q is not defined.", name)
	}
	return d
}

func (f fileLinker) resolveMessage(in *scope, where, name string) *message {
	d := f.resolve(in, where, name)
	if d.message == nil {
		invalid(where, "%q is not a message type.", name)
	}
	return d.message
}

func (f fileLinker) check(in *scope, messages []*message, extends []extend) {
	for _, m := range messages {
		own := in.enter(m.name)
		fields, _, nested := lower(m, false)
		f.check(own, nested, m.extends)
		used := map[int32]string{}
		for _, placed := range fields {
			f.field(own, &placed.field)
			if other, ok := used[placed.number]; ok {
				invalid(own.qualify(placed.name), "Field number %d has already been used in %q by field %q.", placed.number, own.dotted()[1:], other)
			}
			used[placed.number] = placed.name
		}
	}
	for _, e := range extends {
		for _, extension := range e.fields {
			where := in.qualify(extension.name)
			if !f.resolveMessage(in, where, e.extendee).allowsExtension(extension.number) {
				invalid(where, "%q does not declare %d as an extension number.", e.extendee, extension.number)
			}
			f.field(in, extension)
		}
	}
}

func (m *message) allowsExtension(number int32) bool {
	return slices.ContainsFunc(m.extensions, func(e extensionRanges) bool {
		return slices.ContainsFunc(e.spans, func(s span) bool { return s.first <= number && number <= s.last })
	})
}

func (f fileLinker) field(in *scope, field *field) {
	where, t := in.qualify(field.name), scalarOf(field.typ)
	var declared declaration
	if t == notScalar {
		declared = f.resolve(in, where, field.typ)
		// The descriptor says whether the type is an enum by Confluent's own lookup, which may find another.
		if s := f.symbols.resolve(in, field.typ); s != nil && (s.enum == nil) != (declared.enum == nil) {
			invalid(where, "%q names both a message and an enum.", field.typ)
		}
	}
	switch packable := field.label == "repeated" && declared.message == nil && t != typeString && t != typeBytes; {
	case field.number <= 0:
		invalid(where, "Field numbers must be positive integers.")
	case !packable && optionIsTrue(field.options, "packed"):
		invalid(where, "[packed = true] can only be specified for repeated primitive fields.")
	case field.defaultValue == nil:
	case declared.message != nil:
		invalid(where, "Messages can't have default values.")
	case field.label == "repeated":
		invalid(where, "Repeated fields cannot have default values.")
	case declared.enum != nil:
		if !slices.ContainsFunc(declared.enum.constants, func(c constant) bool { return c.name == *field.defaultValue }) {
			invalid(where, "Unknown enum default value: %q", *field.defaultValue)
		}
	case !validDefault(t, *field.defaultValue):
		invalid(where, "Could not parse default value: %q", *field.defaultValue)
	}
}

func validDefault(t scalar, text string) bool {
	var err error
	switch t {
	case typeString, typeBytes, typeBool:
		return true
	case typeFloat, typeDouble:
		switch digits := strings.TrimPrefix(text, "-"); {
		case text == "nan" || digits == "inf" || digits == "Infinity" || digits == "NaN":
			return true
		case digits == "" || isLetter(digits[0]):
			return false
		case strings.ContainsAny(text[len(text)-1:], "fFdD"):
			text = text[:len(text)-1]
		}
		_, err = strconv.ParseFloat(text, 64)
		if errors.Is(err, strconv.ErrRange) {
			err = nil
		}
	case typeUint32, typeFixed32, typeUint64, typeFixed64:
		_, err = strconv.ParseUint(text, 0, t.bits())
	default:
		_, err = strconv.ParseInt(strings.TrimPrefix(text, "--"), 0, t.bits())
	}
	digits := strings.TrimPrefix(text, "-")
	return err == nil && !strings.ContainsAny(text, "_XoO") && !strings.HasPrefix(strings.ToLower(digits), "0b")
}

func (f fileLinker) services(in *scope) {
	for _, s := range f.unit.services {
		own := f.add(in, s.name, declaration{hasInside: true})
		for _, m := range s.methods {
			where := f.add(own, m.name, declaration{}).dotted()
			f.resolveMessage(own, where, m.input)
			f.resolveMessage(own, where, m.output)
		}
	}
}
