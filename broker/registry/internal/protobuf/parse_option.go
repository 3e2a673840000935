package protobuf

import (
	"slices"
	"strings"
)

func (p *parser) readOptionStatement() option {
	o := p.readOption('=')
	p.require(';')
	return o
}

// readOptionList reads options in brackets, if there are any.
func (p *parser) readOptionList() []option {
	if !p.take('[') {
		return nil
	}
	var options []option
	for {
		options = append(options, p.readOption('='))
		if p.take(']') {
			return options
		}
		if !p.take(',') {
			p.fail("Expected ',' or ']")
		}
	}
}

func (p *parser) readOption(separator rune) option {
	depth := p.depth
	path := []option{p.readOptionName()}
	for p.take('.') {
		part := p.readOptionName()
		for name := range strings.SplitSeq(part.name, ".") {
			p.descend()
			if part.custom {
				path = append(path, part)
				break
			}
			path = append(path, option{name: name})
		}
	}
	// Inside a map, the colon before a map may be left out.
	if (separator != ':' || p.peek() != '{') && p.next() != separator {
		p.fail("expected '%c' in option", separator)
	}
	v := p.readValue()
	for i := range slices.Backward(path) {
		path[i].value = v
		v = value{kind: pathValue, path: &path[i]}
	}
	p.depth = depth
	return path[0]
}

func (p *parser) readOptionName() option {
	opening := p.peek()
	o := option{name: p.readName(), custom: opening == '('}
	if opening == '[' {
		o.name = "[" + o.name + "]"
	}
	return o
}

func (p *parser) readValue() value {
	switch c := p.peek(); {
	case p.take('{'):
		return p.readMap()
	case p.take('['):
		return p.readList()
	case isQuote(c):
		return value{kind: stringValue, text: p.quoted()}
	case isDigit(c) || c == '-':
		return value{kind: numberValue, text: p.word()}
	}
	return value{kind: wordValue, text: p.word()}
}

func (p *parser) readMap() value {
	p.descend()
	m := newMap()
	for !p.take('}') {
		o := p.readOption(':')
		previous, repeated := m.entries.values[o.name]
		switch {
		case o.value.kind == pathValue:
			if previous.kind != mapValue {
				previous = newMap()
			}
			leaf := o.value.path.value
			if leaf.isScalar() {
				leaf.kind = stringValue // "(a).b: 1" is stored as a: {b: "1"}
			}
			previous.entries.set(o.value.path.name, leaf)
			o.value = previous
		case repeated:
			o.value = value{kind: listValue, items: append(previous.list(), o.value.list()...)}
		}
		m.entries.set(o.name, o.value)
		_ = p.take(',') || p.take(';')
	}
	p.depth--
	return m
}

func (p *parser) readList() value {
	p.descend()
	list := value{kind: listValue}
	for !p.take(']') {
		list.items = append(list.items, p.readValue())
		if !p.take(',') && p.peek() != ']' {
			p.fail("expected ',' or ']'")
		}
	}
	p.depth--
	return list
}
