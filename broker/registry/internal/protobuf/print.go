package protobuf

import (
	"slices"
	"strconv"
	"strings"
)

// printer lays a file out as Confluent stores it.
type printer struct {
	out    []byte
	indent int
}

func printFile(f *file) string {
	p := &printer{out: make([]byte, 0, 4096)}
	if f.syntax != "" {
		p.write(`syntax = "`, f.syntax, "\";\n")
	}
	if f.pkg != "" {
		p.write("package ", f.pkg, ";\n")
	}
	p.gap(len(f.imports) + len(f.publicImports))
	for _, path := range f.imports {
		p.write(`import "`, path, "\";\n")
	}
	for _, path := range f.publicImports {
		p.write(`import public "`, path, "\";\n")
	}
	section(p, f.options, p.optionStatement)
	p.types(f.messages, f.enums)
	section(p, f.extends, p.extend)
	section(p, f.services, p.service)
	return string(p.out)
}

// write indents every line, an empty one too.
func (p *printer) write(parts ...string) {
	for _, s := range parts {
		for s != "" {
			if len(p.out) > 0 && p.out[len(p.out)-1] == '\n' {
				checkTextSize(len(p.out))
				for range p.indent {
					p.out = append(p.out, ' ', ' ')
				}
			}
			end := strings.IndexByte(s, '\n') + 1
			if end == 0 {
				end = len(s)
			}
			p.out, s = append(p.out, s[:end]...), s[end:]
		}
	}
}

func itoa(n int32) string { return strconv.Itoa(int(n)) }

// gap starts a part of a block that has n items: it ends the line of the brace, or leaves an empty line.
func (p *printer) gap(n int) {
	if n == 0 {
		return
	}
	p.indent-- // an empty line has the indentation of the block's braces
	p.write("\n")
	p.indent++
}

func section[T any](p *printer, items []T, print func(T)) {
	p.gap(len(items))
	for _, item := range items {
		print(item)
	}
}

func (p *printer) open(parts ...string) {
	p.write(parts...)
	p.write(" {")
	p.indent++
}

func (p *printer) close(end string) {
	p.indent--
	p.write("}", end)
}

func (p *printer) types(messages []*message, enums []*enum) {
	p.gap(len(messages) + len(enums))
	for _, m := range messages {
		p.message(m)
	}
	for _, e := range enums {
		p.enum(e)
	}
}

func (p *printer) message(m *message) {
	p.open("message ", m.name)
	section(p, m.reserved, p.reserved)
	section(p, m.options, p.optionStatement)
	section(p, m.fields, p.field)
	section(p, m.oneofs, p.oneof)
	section(p, m.groups, p.group)
	section(p, m.extensions, p.extensions)
	section(p, m.extends, p.extend)
	p.types(m.messages, m.enums)
	p.close("\n")
}

func (p *printer) label(label string) {
	if label != "" {
		p.write(label, " ")
	}
}

func (p *printer) field(f *field) {
	checkType(f.typ)
	p.label(f.label)
	p.write(f.typ, " ", f.name, " = ", itoa(f.number))
	p.endWithOptions(f.allOptions())
}

// allOptions gives a field's options, then its default and JSON name.
func (f *field) allOptions() []option {
	options := slices.Clip(f.options)
	if f.defaultValue != nil {
		// The type decides whether the default is quoted, and that of a bytes field is not.
		v := value{kind: numberValue, text: *f.defaultValue}
		switch scalarOf(f.typ[strings.LastIndexByte(f.typ, '.')+1:]) {
		case typeString:
			v.kind = stringValue
		case typeBool, notScalar:
			v.kind = wordValue
		}
		options = append(options, option{name: "default", value: v})
	}
	if f.jsonName != nil {
		options = append(options, option{name: "json_name", value: value{kind: stringValue, text: *f.jsonName}})
	}
	return options
}

func (p *printer) oneof(o oneof) {
	if o.name == "" && o.fields == nil {
		return
	}
	p.open("oneof ", o.name)
	section(p, o.options, p.optionStatement)
	section(p, o.fields, p.field)
	section(p, o.groups, p.group)
	p.close("\n")
}

func (p *printer) group(g group) {
	p.label(g.label)
	p.open("group ", g.name, " = ", itoa(g.number))
	section(p, g.fields, p.field)
	p.close("\n")
}

func (p *printer) extend(e extend) {
	if e.extendee == "" && e.fields == nil {
		return
	}
	p.open("extend ", e.extendee)
	section(p, e.fields, p.field)
	p.close("\n")
}

func (p *printer) reserved(spans []span) {
	p.spans("reserved ", spans)
	p.write(";\n")
}

func (p *printer) extensions(e extensionRanges) {
	p.spans("extensions ", e.spans)
	p.endWithOptions(e.options)
}

func (p *printer) spans(before string, spans []span) {
	for _, s := range spans {
		switch {
		case s.isName:
			p.write(before, `"`, s.name, `"`)
		case !s.isRange:
			p.write(before, itoa(s.first))
		case s.last >= maxFieldNumber:
			p.write(before, itoa(s.first), " to max")
		default:
			p.write(before, itoa(s.first), " to ", itoa(s.last))
		}
		before = ", "
	}
}

func (p *printer) enum(e *enum) {
	p.open("enum ", e.name)
	p.gap(len(e.reserved) + len(e.options) + len(e.constants))
	if e.hadOptions && len(e.reserved)+len(e.options)+len(e.constants) == 0 {
		p.gap(1)
	}
	for _, spans := range e.reserved {
		p.reserved(spans)
	}
	for _, o := range e.options {
		p.optionStatement(o)
	}
	for _, c := range e.constants {
		p.write(c.name, " = ", itoa(c.number))
		p.endWithOptions(c.options)
	}
	p.close("\n")
}

func (p *printer) service(s service) {
	p.open("service ", s.name)
	section(p, s.options, p.optionStatement)
	section(p, s.methods, p.method)
	p.close("\n")
}

func (p *printer) method(m method) {
	argument := func(typ string, stream bool) string {
		if stream {
			return "(stream " + typ + ")"
		}
		return "(" + typ + ")"
	}
	p.write("rpc ", m.name, " ", argument(m.input, m.streamInput), " returns ", argument(m.output, m.streamOutput))
	if len(m.options) > 0 {
		p.open()
		section(p, m.options, p.optionStatement)
		p.close("")
	}
	p.write(";\n")
}

func (p *printer) optionStatement(o option) {
	p.write("option ")
	p.option(o)
	p.write(";\n")
}

func (p *printer) endWithOptions(options []option) {
	if len(options) > 0 {
		p.write(" ")
		bracketed(p, options, p.option)
	}
	p.write(";\n")
}

// bracketed keeps a single item on the line of its brackets.
func bracketed[T any](p *printer, items []T, print func(T)) {
	if len(items) != 1 {
		lines(p, "[\n", items, print, "]")
		return
	}
	p.write("[")
	print(items[0])
	p.write("]")
}

func lines[T any](p *printer, opening string, items []T, print func(T), closing string) {
	p.write(opening)
	p.indent++
	for i, item := range items {
		print(item)
		if i < len(items)-1 {
			p.write(",")
		}
		p.write("\n")
	}
	p.indent--
	p.write(closing)
}

func (p *printer) option(o option) {
	if o.custom {
		p.write("(", o.name, ")")
	} else {
		p.write(o.name)
	}
	switch o.value.kind {
	case pathValue:
		p.write(".")
		p.option(*o.value.path)
	case listValue:
		p.write(" = ")
		bracketed(p, o.value.items, p.value)
	default:
		p.write(" = ")
		p.value(o.value)
	}
}

func (p *printer) value(v value) {
	switch v.kind {
	case stringValue:
		p.write(`"`)
		for _, c := range []byte(v.text) {
			if i := strings.IndexByte(escapedBytes, c); i >= 0 {
				p.out = append(p.out, '\\', escapeLetters[i])
			} else {
				p.out = append(p.out, c)
			}
		}
		p.write(`"`)
	case mapValue:
		lines(p, "{\n", v.entries.keys, func(key string) {
			p.write(key, ": ")
			p.value(v.entries.values[key])
		}, "}")
	case listValue:
		lines(p, "[\n", v.items, p.value, "]")
	case pathValue:
		p.option(*v.path)
	default:
		p.write(v.text)
	}
}
