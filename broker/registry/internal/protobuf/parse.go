package protobuf

import (
	"slices"
	"strconv"
	"strings"
)

// parser reads the grammar that Confluent accepts, which is that of Square's Wire and not protoc's.
type parser struct {
	scanner
	file  *file
	depth int
}

func parseText(text string) (_ *file, err error) {
	defer catch(&err)
	p := &parser{scanner: scanner{text: text}, file: &file{}}
	p.readFile()
	return p.file, nil
}

func (p *parser) descend() {
	p.depth++
	checkDepth(p.depth)
}

func (p *parser) readName() string { return p.name((*scanner).word) }

func (p *parser) readFile() {
	f := p.file
	types, services := map[string]place{}, map[string]place{}
	define := func(seen map[string]place, name string, at place) {
		if first, ok := seen[name]; ok {
			refuse("%s (%s) is already defined at %s", name, p.position(at), p.position(first))
		}
		seen[name] = at
	}
	for first := true; ; first = false {
		p.skip()
		if p.atEnd() {
			return
		}
		if p.take(';') {
			continue
		}
		at := p.place
		switch word := p.word(); word {
		case "syntax":
			p.readSyntax(at, first)
		case "edition":
			p.fail("edition is not currently supported")
		case "package":
			f.pkg = p.readName()
			p.require(';')
		case "import":
			p.readImport()
		case "option":
			f.options = append(f.options, p.readOptionStatement())
		case "reserved":
			p.readReserved(at)
		case "message":
			m := p.readMessage()
			define(types, m.name, at)
			f.messages = append(f.messages, m)
		case "enum":
			e := p.readEnum()
			define(types, e.name, at)
			f.enums = append(f.enums, e)
		case "service":
			s := p.readService()
			define(services, s.name, at)
			f.services = append(f.services, s)
		case "extend":
			f.extends = append(f.extends, p.readExtend())
		default:
			p.failAt(at, "unexpected label: %s", word)
		}
	}
}

func (p *parser) readSyntax(at place, first bool) {
	if p.file.syntax != "" {
		p.failAt(at, "too many syntax definitions")
	}
	p.require('=')
	if !first {
		p.failAt(at, "'syntax' element must be the first declaration in a file")
	}
	p.file.syntax = p.quoted()
	if p.file.syntax != "proto2" && p.file.syntax != "proto3" {
		p.failAt(at, "unexpected syntax: %s", p.file.syntax)
	}
	p.require(';')
}

func (p *parser) readImport() {
	read := func() string {
		if isQuote(p.peek()) {
			return p.quoted()
		}
		return p.word()
	}
	switch path := read(); path {
	case "weak": // not stored
		read()
	case "public":
		p.file.publicImports = append(p.file.publicImports, cleanImport(read()))
	default:
		p.file.imports = append(p.file.imports, cleanImport(path))
	}
	p.require(';')
}

// cleanImport drops the empty and "." parts of a path. Unlike path.Clean, it keeps "..".
func cleanImport(path string) string {
	path = strings.ReplaceAll(path, `\`, "/")
	parts := slices.DeleteFunc(strings.Split(path, "/"), func(part string) bool { return part == "" || part == "." })
	switch {
	case strings.HasPrefix(path, "/"):
		for len(parts) > 0 && parts[0] == ".." {
			parts = parts[1:]
		}
		return "/" + strings.Join(parts, "/")
	case len(parts) == 0:
		return "."
	}
	return strings.Join(parts, "/")
}

// readBlock reads statements up to a closing brace. Every block may have option and reserved statements,
// even one that does not keep them. Any other statement is for other, which gets its first word.
func (p *parser) readBlock(first func(*scanner) string, other func(word string, at place)) (options []option, reserved [][]span) {
	p.require('{')
	for !p.take('}') {
		if p.take(';') {
			continue
		}
		at := p.place
		switch word := first(&p.scanner); word {
		case "option":
			options = append(options, p.readOptionStatement())
		case "reserved":
			reserved = append(reserved, p.readReserved(at))
		default:
			other(word, at)
		}
	}
	return options, reserved
}

func (p *parser) readMessage() *message {
	p.descend()
	m := &message{name: p.readName()}
	m.options, m.reserved = p.readBlock((*scanner).word, func(word string, at place) {
		switch word {
		case "message":
			m.messages = append(m.messages, p.readMessage())
		case "enum":
			m.enums = append(m.enums, p.readEnum())
		case "extend":
			m.extends = append(m.extends, p.readExtend())
		case "oneof":
			m.oneofs = append(m.oneofs, p.readOneof())
		case "extensions":
			m.extensions = append(m.extensions, p.readExtensions(at))
		default:
			if label, typ := p.readLabelAndType(word, at); typ == "group" {
				m.groups = append(m.groups, p.readGroup(label))
			} else {
				m.fields = append(m.fields, p.readField(label, typ))
			}
		}
	})
	p.depth--
	return m
}

func (p *parser) readExtend() extend {
	e := extend{extendee: p.readName()}
	p.readBlock((*scanner).word, func(word string, at place) {
		if label, typ := p.readLabelAndType(word, at); typ == "group" {
			p.readGroup(label) // not stored
		} else {
			e.fields = append(e.fields, p.readField(label, typ))
		}
	})
	return e
}

func (p *parser) readLabelAndType(word string, at place) (label, typ string) {
	proto3 := p.file.syntax == "proto3"
	switch {
	case word == "required" && proto3:
		p.failAt(at, "'required' label forbidden in proto3 field declarations")
	case word == "required" || word == "optional" || word == "repeated":
		label, word = word, p.word()
	case !proto3 && (word != "map" || p.peek() != '<'):
		p.failAt(at, "unexpected label: %s", word)
	}
	typ = p.readType(word)
	if word == "map" && label != "" {
		p.failAt(at, "'map' type cannot have label")
	}
	return label, typ
}

func (p *parser) readType(word string) string {
	if word != "map" {
		return word
	}
	p.descend()
	p.expect('<')
	key := p.readType(p.word())
	p.expect(',')
	value := p.readType(p.word())
	p.expect('>')
	p.depth--
	return mapType(key, value)
}

func (p *parser) readField(label, typ string) *field {
	f := &field{label: label, typ: typ, name: p.name((*scanner).memberWord)}
	p.require('=')
	f.number = p.integer()
	for _, o := range p.readOptionList() {
		switch {
		case o.name != "default" && o.name != "json_name":
			f.options = append(f.options, o)
		case !o.value.isScalar():
			p.fail("%s must be a single value", o.name)
		case o.name == "default":
			f.defaultValue = &o.value.text
		default:
			f.jsonName = &o.value.text
		}
	}
	p.require(';')
	p.skipTrailingComment()
	return f
}

func (p *parser) readOneof() oneof {
	o := oneof{name: p.readName()}
	p.require('{')
	for !p.take('}') {
		switch typ := p.readType(p.word()); typ {
		case "group":
			o.groups = append(o.groups, p.readGroup(""))
		case "option":
			o.options = append(o.options, p.readOptionStatement())
		default:
			o.fields = append(o.fields, p.readField("", typ))
		}
	}
	return o
}

func (p *parser) readGroup(label string) group {
	g := group{label: label, name: p.word()}
	p.require('=')
	g.number = p.integer()
	p.require('{')
	for !p.take('}') {
		at := p.place
		label, typ := p.readLabelAndType(p.word(), at)
		if typ == "group" {
			p.fail("expected field declaration, was a group")
		}
		g.fields = append(g.fields, p.readField(label, typ))
	}
	return g
}

// readSpan reads a number or a range. Ends are the marks that may follow a number, and expected names them.
func (p *parser) readSpan(at place, ends, expected string) span {
	first := p.integer()
	if strings.IndexByte(ends, p.peek()) >= 0 {
		return span{first: first, last: first}
	}
	if p.word() != "to" {
		p.failAt(at, "expected %s", expected)
	}
	s := span{first: first, last: maxFieldNumber, isRange: true}
	if word := p.word(); word != "max" {
		last, err := strconv.ParseInt(word, 10, 32)
		if err != nil {
			refuse("For input string: %q", word)
		}
		s.last = int32(last)
	}
	return s
}

// moreSpans reads the mark after a span.
func (p *parser) moreSpans() bool {
	c := p.next()
	if c != ',' && c != ';' {
		p.fail("expected ',' or ';'")
	}
	return c == ','
}

func (p *parser) readReserved(at place) []span {
	var spans []span
	for more := true; more; more = p.moreSpans() {
		if isQuote(p.peek()) {
			spans = append(spans, span{name: p.quoted(), isName: true})
		} else {
			spans = append(spans, p.readSpan(at, ",;", "',', ';', or 'to'"))
		}
	}
	p.skipTrailingComment()
	return spans
}

func (p *parser) readExtensions(at place) extensionRanges {
	var e extensionRanges
	for more := true; more; more = p.moreSpans() {
		e.spans = append(e.spans, p.readSpan(at, ",;[", "',', ';', '[' or 'to'"))
		e.options = p.readOptionList()
		if e.options != nil {
			p.require(';')
			break
		}
	}
	return e
}

func (p *parser) readEnum() *enum {
	e := &enum{name: p.readName()}
	e.options, e.reserved = p.readBlock((*scanner).memberWord, func(name string, _ place) {
		p.require('=')
		e.constants = append(e.constants, constant{name: name, number: p.integer(), options: p.readOptionList()})
		p.require(';')
		p.skipTrailingComment()
	})
	return e
}

func (p *parser) readService() service {
	s := service{name: p.readName()}
	s.options, _ = p.readBlock((*scanner).word, func(word string, at place) {
		if word != "rpc" {
			p.failAt(at, "unexpected label: %s", word)
		}
		s.methods = append(s.methods, p.readMethod(at))
	})
	return s
}

func (p *parser) readMethod(at place) method {
	argument := func() (typ string, stream bool) {
		p.require('(')
		word := p.word()
		stream = word == "stream"
		if stream {
			word = p.word()
		}
		typ = p.readType(word)
		p.require(')')
		return typ, stream
	}
	m := method{name: p.readName()}
	m.input, m.streamInput = argument()
	if p.word() != "returns" {
		p.failAt(at, "expected 'returns'")
	}
	m.output, m.streamOutput = argument()
	if p.peek() != '{' {
		p.require(';')
		return m
	}
	m.options, _ = p.readBlock((*scanner).word, func(word string, at place) {
		p.failAt(at, "unexpected label: %s", word)
	})
	return m
}
