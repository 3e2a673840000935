package engine

import (
	"fmt"
	"strconv"
	"strings"
)

// statement is one line of a scenario, or several while a bracket is open.
type statement struct {
	where string // file:line
	verb  string
	args  *value
	body  []*statement // of for, if and define
}

func (s *statement) String() string { return strings.TrimSpace(s.verb + " " + s.args.inner()) }

type parser struct {
	file string
	rest string
	line int
}

func parse(file, text string) (statements []*statement, err error) {
	p := &parser{file: file, rest: strings.TrimPrefix(text, "\ufeff") + "\n", line: 1}
	if err := attempt(func() { statements = p.block(false) }); err != nil {
		return nil, fmt.Errorf("%s:%d: %w", file, p.line, err)
	}
	return statements, nil
}

func (p *parser) block(nested bool) []*statement {
	var block []*statement
	for p.skip(true); p.rest != ""; p.skip(true) {
		s := &statement{where: fmt.Sprintf("%s:%d", p.file, p.line), verb: p.word()}
		s.args = &value{kind: object, items: p.items('\n')}
		switch s.verb {
		case "end":
			if !nested {
				fail("end closes nothing")
			}
			return block
		case "for", "if", "define":
			s.body = p.block(true)
		}
		block = append(block, s)
	}
	if nested {
		fail("a block has no end")
	}
	return block
}

// skip passes blanks, comments and continued lines, and line ends if asked to.
func (p *parser) skip(lines bool) {
	for continued := false; p.rest != ""; {
		switch c := p.rest[0]; {
		case c == '#':
			p.rest = p.rest[strings.IndexByte(p.rest, '\n'):]
			continue
		case c == '\\':
			continued = true
		case c == '\n' && (lines || continued):
			p.line++
			continued = false
		case c != ' ' && c != '\t' && c != '\r' && c != ',':
			return
		}
		p.rest = p.rest[1:]
	}
}

func (p *parser) items(closer byte) []*value {
	var items []*value
	for {
		p.skip(closer != '\n')
		if p.rest == "" {
			fail("%q is missing", closer)
		}
		if p.rest[0] == closer {
			if closer != '\n' {
				p.rest = p.rest[1:]
			}
			return items
		}
		item := p.value()
		if item.kind == word && p.take('=') {
			item = p.value().named(item.text)
		}
		items = append(items, item)
	}
}

func (p *parser) take(c byte) (ok bool) {
	p.rest, ok = strings.CutPrefix(p.rest, string(c))
	return ok
}

func (p *parser) value() *value {
	switch {
	case p.take('['):
		return &value{kind: list, items: p.items(']')}
	case p.take('{'):
		return &value{kind: object, items: p.items('}')}
	case p.rest[0] == '"':
		literal, err := strconv.QuotedPrefix(p.rest)
		if err != nil {
			fail("a string is not closed or has a bad escape")
		}
		p.rest = p.rest[len(literal):]
		text, err := strconv.Unquote(literal)
		check(err)
		return scalar(text)
	}
	text := p.word()
	switch {
	case p.take('('):
		return &value{kind: call, text: text, items: p.items(')')}
	case text == "null":
		return &value{kind: null}
	}
	return &value{kind: word, text: text}
}

func (p *parser) word() string {
	end := strings.IndexAny(p.rest, " \t\r\n,=()[]{}\"\\")
	if end == 0 {
		fail("unexpected %q", p.rest[0])
	}
	text := p.rest[:end]
	p.rest = p.rest[end:]
	return text
}
