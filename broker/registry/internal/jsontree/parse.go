package jsontree

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/kafsim/kafsim/broker/registry/internal/schema"
)

// Syntax says what a text may hold beyond standard JSON, and how its numbers are kept.
type Syntax struct {
	Comments  bool // of both of Java's kinds
	NonFinite bool // NaN and Infinity without quotes, which are read as strings
	Trailing  bool // anything after the first value, which is ignored
	// NegativeZero keeps the sign of -0, which a float has and Jackson drops.
	NegativeZero bool
	// Fraction rewrites the literal of each number that has a fraction or an exponent.
	Fraction func(literal string) (string, error)
}

// maxNumberLength is Jackson's limit.
const maxNumberLength = 1000

// ErrTooDeep is the refusal of more than [schema.MaxDepth] levels.
var ErrTooDeep = errors.New("nested more than 200 levels deep")

// Parse reads one value. Of two members with one name, the first gives the place and the last the value.
func Parse(text string, syntax Syntax) (*Value, error) {
	p := parser{Syntax: syntax, text: text}
	v, err := p.value(0)
	if err == nil && !p.Trailing && strings.Trim(text[p.at:], " \t\r\n") != "" {
		err = errors.New("text follows the end of the value")
	}
	if err != nil {
		before := text[:p.at]
		column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
		if line := strings.Count(before, "\n") + 1; line > 1 {
			return nil, fmt.Errorf("invalid JSON at line %d, column %d: %w", line, column, err)
		}
		return nil, fmt.Errorf("invalid JSON at column %d: %w", column, err)
	}
	return v, nil
}

// ParseData reads a record's value, which must be standard JSON in UTF-8.
func ParseData(data []byte) (*Value, error) {
	if !utf8.Valid(data) {
		return nil, errors.New("invalid JSON: not UTF-8")
	}
	return Parse(string(data), Syntax{NegativeZero: true, Fraction: func(literal string) (string, error) {
		_, err := ParseDecimal(literal)
		return literal, err
	}})
}

type parser struct {
	Syntax
	text string
	at   int
	slab []Value // values are allocated several at a time
}

func (p *parser) newValue(kind Kind, text string) *Value {
	if len(p.slab) == 0 {
		p.slab = make([]Value, min(64, (len(p.text)-p.at)/16+1))
	}
	v := &p.slab[0]
	p.slab = p.slab[1:]
	v.Kind, v.Text = kind, text
	return v
}

// peek skips white space and comments, and returns the next byte, or 0 at the end.
func (p *parser) peek() byte {
	for p.at < len(p.text) {
		switch c := p.text[p.at]; {
		case c == ' ' || c == '\n' || c == '\t' || c == '\r':
			p.at++
		case c != '/' || !p.Comments || !p.skipComment():
			return c
		}
	}
	return 0
}

func (p *parser) skipComment() bool {
	rest := p.text[p.at:]
	if strings.HasPrefix(rest, "//") {
		if end := strings.IndexAny(rest, "\r\n"); end >= 0 {
			rest = rest[:end]
		}
		p.at += len(rest)
		return true
	}
	if strings.HasPrefix(rest, "/*") {
		if end := strings.Index(rest[2:], "*/"); end >= 0 {
			p.at += end + 4
			return true
		}
	}
	return false
}

func (p *parser) expected(what string) error {
	if p.at >= len(p.text) {
		return fmt.Errorf("the text ends where %s should be", what)
	}
	r, _ := utf8.DecodeRuneInString(p.text[p.at:])
	return fmt.Errorf("found %q where %s should be", r, what)
}

func (p *parser) value(depth int) (*Value, error) {
	switch c := p.peek(); c {
	case '"':
		s, err := p.quoted()
		return p.newValue(String, s), err
	case '[', '{':
		if depth >= schema.MaxDepth {
			return nil, ErrTooDeep
		}
		p.at++
		if c == '[' {
			return p.array(depth + 1)
		}
		return p.object(depth + 1)
	case 'n':
		if p.word("null") {
			return p.newValue(Null, ""), nil
		}
	case 't':
		if p.word("true") {
			return p.newValue(Bool, "true"), nil
		}
	case 'f':
		if p.word("false") {
			return p.newValue(Bool, "false"), nil
		}
	default:
		return p.number(depth)
	}
	return nil, p.expected("a value")
}

func (p *parser) word(word string) bool {
	rest, ok := strings.CutPrefix(p.text[p.at:], word)
	if !ok || rest != "" && (isDigit(rest[0]) || rest[0] == '_' || 'a' <= rest[0]|0x20 && rest[0]|0x20 <= 'z') {
		return false
	}
	p.at += len(word)
	return true
}

func (p *parser) take(c byte) bool {
	if p.peek() != c {
		return false
	}
	p.at++
	return true
}

func (p *parser) array(depth int) (*Value, error) {
	v := p.newValue(Array, "")
	for !p.take(']') {
		if len(v.Items) > 0 && !p.take(',') {
			return nil, p.expected("a comma or ]")
		}
		item, err := p.value(depth)
		if err != nil {
			return nil, err
		}
		v.Items = append(v.Items, item)
	}
	return v, nil
}

func (p *parser) object(depth int) (*Value, error) {
	v := p.newValue(Object, "")
	for !p.take('}') {
		if v.Members == nil {
			v.Members = make([]Member, 0, 4)
		} else if !p.take(',') {
			return nil, p.expected("a comma or }")
		}
		if p.peek() != '"' {
			return nil, p.expected("a name in double quotes")
		}
		name, err := p.quoted()
		if err != nil {
			return nil, err
		}
		if !p.take(':') {
			return nil, p.expected("a colon")
		}
		value, err := p.value(depth)
		if err != nil {
			return nil, err
		}
		v.Set(name, value)
	}
	return v, nil
}

func (p *parser) quoted() (string, error) {
	p.at++
	var unescaped []byte
	for start := p.at; p.at < len(p.text) && p.text[p.at] >= ' '; {
		switch p.text[p.at] {
		case '"':
			s := p.text[start:p.at]
			p.at++
			if unescaped != nil {
				s = string(append(unescaped, s...))
			}
			return s, nil
		case '\\':
			unescaped = append(unescaped, p.text[start:p.at]...)
			r, ok := p.escape()
			if !ok {
				return "", errors.New("invalid escape in a string")
			}
			unescaped, start = utf8.AppendRune(unescaped, r), p.at
		default:
			p.at++
		}
	}
	return "", p.expected("a closing quote")
}

func (p *parser) escape() (rune, bool) {
	rest := p.text[p.at:]
	if len(rest) > 1 {
		if i := strings.IndexByte(`"\/bfnrt`, rest[1]); i >= 0 {
			p.at += 2
			return rune("\"\\/\b\f\n\r\t"[i]), true
		}
	}
	r, ok := codeUnit(rest)
	if !ok {
		return 0, false
	}
	p.at += 6
	if low, ok := codeUnit(rest[6:]); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
		p.at += 6
		r = utf16.DecodeRune(r, low)
	}
	return r, true
}

func codeUnit(s string) (rune, bool) {
	if len(s) < 6 || s[:2] != `\u` {
		return 0, false
	}
	n, err := strconv.ParseUint(s[2:6], 16, 16)
	return rune(n), err == nil
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func (p *parser) skipOne(of string) bool {
	if p.at == len(p.text) || strings.IndexByte(of, p.text[p.at]) < 0 {
		return false
	}
	p.at++
	return true
}

func (p *parser) skipDigits() bool {
	start := p.at
	for p.at < len(p.text) && isDigit(p.text[p.at]) {
		p.at++
	}
	return p.at > start
}

func (p *parser) nonFinite() string {
	for _, word := range [...][2]string{
		{"NaN", "NaN"}, {"Infinity", "Infinity"}, {"+Infinity", "Infinity"}, {"+INF", "Infinity"},
		{"-Infinity", "-Infinity"}, {"-INF", "-Infinity"},
	} {
		if p.NonFinite && p.word(word[0]) {
			return word[1]
		}
	}
	return ""
}

func (p *parser) number(depth int) (*Value, error) {
	if word := p.nonFinite(); word != "" {
		return p.newValue(String, word), nil
	}
	start := p.at
	p.skipOne("-")
	if !p.skipOne("0") && !p.skipDigits() {
		return nil, p.expected("a value")
	}
	integerEnd := p.at
	if p.skipOne(".") && !p.skipDigits() {
		return nil, p.expected("a digit")
	}
	if p.skipOne("eE") {
		p.skipOne("+-")
		if !p.skipDigits() {
			return nil, p.expected("a digit")
		}
	}
	if depth == 0 && p.at < len(p.text) && p.text[p.at] > ' ' {
		return nil, p.expected("the end")
	}
	literal := p.text[start:p.at]
	var err error
	switch {
	case len(literal) > maxNumberLength:
		err = fmt.Errorf("a number has more than %d characters", maxNumberLength)
	case p.at > integerEnd && p.Fraction != nil:
		literal, err = p.Fraction(literal)
	case literal == "-0" && !p.NegativeZero:
		literal = "0"
	}
	return p.newValue(Number, literal), err
}
