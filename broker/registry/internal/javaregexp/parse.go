// Package javaregexp reads and matches regular expressions as java.util.regex does. Package regexp will not serve:
// it refuses lookarounds and backreferences, which schemas use, and takes patterns that Confluent's registry refuses.
package javaregexp

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/kafsim/kafsim/broker/registry/internal/schema"
)

// Regexp is a compiled pattern. It is safe for concurrent use.
type Regexp struct {
	root   *expr
	groups int
}

type op uint8

const (
	opSequence op = iota
	opEither
	opChar
	opPosition
	opRepeat
	opCapture
	opBackreference
	opAtomic
	opAhead
	opBehind
)

type expr struct {
	op       op
	parts    []*expr
	char     charSet                        // of opChar
	position func(text []rune, at int) bool // of opPosition
	min, max int                            // of opRepeat
	lazy     bool                           // of opRepeat
	negated  bool                           // of a lookaround
	fold     bool                           // of opBackreference
	group    int
	cost     int // the further steps that one test of a long class counts as
}

const (
	unbounded = math.MaxInt32
	end       = -1
)

type parser struct {
	rest   []rune
	flags  string // the letters that are on
	groups int
	names  map[string]int
	depth  int
	err    error
}

// Compile reads a pattern.
func Compile(pattern string) (*Regexp, error) {
	p := parser{rest: []rune(expandQuotes(pattern))}
	root := p.either()
	if len(p.rest) > 0 {
		p.fail("a ) closes no group")
	}
	if p.err != nil {
		return nil, p.err
	}
	return &Regexp{root, p.groups}, nil
}

// expandQuotes escapes each character between \Q and \E.
func expandQuotes(pattern string) string {
	if !strings.Contains(pattern, `\Q`) {
		return pattern
	}
	var b strings.Builder
	for pattern != "" {
		length := 1
		if rest, ok := strings.CutPrefix(pattern, `\Q`); ok {
			var quoted string
			quoted, pattern, _ = strings.Cut(rest, `\E`)
			for _, r := range quoted {
				b.WriteString(`\x{` + strconv.FormatInt(int64(r), 16) + "}")
			}
			continue
		} else if pattern[0] == '\\' {
			length = min(2, len(pattern))
		}
		b.WriteString(pattern[:length])
		pattern = pattern[length:]
	}
	return b.String()
}

// fail keeps the first error, and drops the input so that every loop ends.
func (p *parser) fail(problem string) {
	p.rest = nil
	if p.err == nil {
		p.err = errors.New(problem)
	}
}

func (p *parser) has(flag rune) bool { return strings.ContainsRune(p.flags, flag) }

func (p *parser) peek() rune {
	for comment := false; len(p.rest) > 0; p.rest = p.rest[1:] {
		r := p.rest[0]
		comment = r == '#' || comment && !isLineEnd(r)
		if !p.has('x') || !comment && !isSpace(r) {
			return r
		}
	}
	return end
}

// nextRaw is the next character, even if it is white space under the flag x.
func (p *parser) nextRaw() rune {
	if len(p.rest) == 0 {
		return end
	}
	r := p.rest[0]
	p.rest = p.rest[1:]
	return r
}

func (p *parser) next() rune {
	p.peek()
	return p.nextRaw()
}

func (p *parser) take(r rune) bool { return p.peek() == r && p.nextRaw() == r }

// takeWhile returns the next characters that are in the set, up to a limit.
func (p *parser) takeWhile(set charSet, limit int) string {
	var taken []rune
	for len(taken) < limit && p.peek() != end && set(p.peek()) {
		taken = append(taken, p.next())
	}
	return string(taken)
}

func (p *parser) enter() {
	p.depth++
	if p.depth > schema.MaxDepth {
		p.fail("it is nested too deeply")
	}
}

func (p *parser) either() *expr {
	p.enter()
	e := &expr{op: opEither}
	for more := true; more; more = p.take('|') {
		sequence := &expr{op: opSequence}
		for r := p.peek(); r != end && r != '|' && r != ')'; r = p.peek() {
			if atom := p.atom(); atom != nil {
				sequence.parts = append(sequence.parts, p.repetition(atom))
			}
		}
		e.parts = append(e.parts, sequence)
	}
	p.depth--
	return e
}

// atom returns nil for a group that only sets flags.
func (p *parser) atom() *expr {
	if p.peek() == '{' {
		return &expr{} // Java repeats the empty string
	}
	switch r := p.next(); r {
	case '(':
		return p.group()
	case '[':
		length := len(p.rest)
		set := p.class()
		return &expr{op: opChar, char: set, cost: (length - len(p.rest)) / 32}
	case '\\':
		return p.escapedAtom()
	case '.':
		all := p.has('s')
		return &expr{op: opChar, char: func(r rune) bool { return all || !isLineEnd(r) }}
	case '^':
		return position(choose(p.has('m'), atLineStart, atStart))
	case '$':
		return position(choose(p.has('m'), atLineEnd, atLastLineEnd))
	case '*', '+', '?':
		p.fail("a " + string(r) + " has nothing to repeat")
		return nil
	default:
		return &expr{op: opChar, char: p.between(r, r)}
	}
}

func choose[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

func position(test func([]rune, int) bool) *expr { return &expr{op: opPosition, position: test} }

func (p *parser) repetition(atom *expr) *expr {
	e := &expr{op: opRepeat, parts: []*expr{atom}, max: unbounded}
	switch {
	case p.take('*'):
	case p.take('+'):
		e.min = 1
	case p.take('?'):
		e.max = 1
	case p.take('{'):
		e.min = p.number(p.takeWhile(isDigit, unbounded), 10)
		if !p.take(',') {
			e.max = e.min
		} else if p.peek() != '}' {
			e.max = p.number(p.takeWhile(isDigit, unbounded), 10)
		}
		if !p.take('}') || e.max < e.min {
			p.fail("a { starts no valid repetition")
		}
	default:
		return atom
	}
	e.lazy = p.take('?')
	if !e.lazy && p.take('+') {
		return &expr{op: opAtomic, parts: []*expr{e}}
	}
	return e
}

func (p *parser) number(digits string, base int) int {
	n, err := strconv.ParseInt(digits, base, 32)
	if err != nil {
		p.fail("a repetition or an escape lacks a valid number")
	}
	return int(n)
}

func (p *parser) group() *expr {
	outer := p.flags
	e := &expr{}
	switch {
	case !p.take('?'):
		p.groups++
		e.op, e.group = opCapture, p.groups
	case p.take('>'):
		e.op = opAtomic
	case p.take('<'):
		p.angleGroup(e)
	case p.peek() == '=' || p.peek() == '!':
		e.op, e.negated = opAhead, p.next() == '!'
	default:
		p.setFlags()
		if p.take(')') {
			return nil
		} else if !p.take(':') {
			p.fail("a group has an unknown flag")
		}
	}
	e.parts = []*expr{p.either()}
	p.flags = outer
	if !p.take(')') {
		p.fail("a group is not closed")
	}
	if e.op == opBehind && !e.hasMaximumLength() {
		p.fail("a lookbehind has no obvious maximum length")
	}
	return e
}

// angleGroup reads what follows "(?<".
func (p *parser) angleGroup(e *expr) {
	if p.peek() == '=' || p.peek() == '!' {
		e.op, e.negated = opBehind, p.next() == '!'
		return
	}
	name := p.groupName()
	if p.names[name] != 0 {
		p.fail("two groups are named " + name)
	}
	if p.names == nil {
		p.names = map[string]int{}
	}
	p.groups++
	e.op, e.group, p.names[name] = opCapture, p.groups, p.groups
}

func (p *parser) groupName() string {
	name := p.takeWhile(isAlphanumeric, unbounded)
	if name == "" || isDigit(rune(name[0])) || !p.take('>') {
		p.fail("a group's name is not a letter followed by letters and digits")
	}
	return name
}

func (p *parser) setFlags() {
	isFlag := oneOf("idmsuxcU")
	for _, flag := range p.takeWhile(isFlag, unbounded) {
		if !p.has(flag) {
			p.flags += string(flag)
		}
	}
	if p.take('-') {
		off := oneOf(p.takeWhile(isFlag, unbounded))
		p.flags = string(slices.DeleteFunc([]rune(p.flags), off))
	}
}

// hasMaximumLength allows, as Java does, any repetition of a single character.
func (e *expr) hasMaximumLength() bool {
	if e.op == opBackreference || e.op == opRepeat && e.max == unbounded && e.parts[0].op != opChar {
		return false
	}
	return e.op == opAhead || !slices.ContainsFunc(e.parts, func(part *expr) bool { return !part.hasMaximumLength() })
}

// escapedAtom reads what follows a backslash outside a class.
func (p *parser) escapedAtom() *expr {
	switch r := p.nextRaw(); r {
	case 'A', 'G':
		return position(atStart)
	case 'z':
		return position(func(text []rune, at int) bool { return at == len(text) })
	case 'Z':
		return position(atLastLineEnd)
	case 'b', 'B':
		return position(func(text []rune, at int) bool {
			return ((at > 0 && isWord(text[at-1])) != (at < len(text) && isWord(text[at]))) == (r == 'b')
		})
	case 'R':
		crlf := &expr{parts: []*expr{{op: opChar, char: oneOf("\r")}, {op: opChar, char: oneOf("\n")}}}
		return &expr{op: opEither, parts: []*expr{crlf, {op: opChar, char: isVerticalSpace}}}
	case 'X':
		marks := &expr{op: opRepeat, max: unbounded, parts: []*expr{{op: opChar, char: unicode.IsMark}}}
		return &expr{parts: []*expr{{op: opChar, char: not(oneOf(""))}, marks}}
	case 'k':
		e := &expr{op: opBackreference, fold: p.has('i')}
		if p.take('<') {
			e.group = p.names[p.groupName()]
		}
		if e.group == 0 {
			p.fail(`a \k names no earlier group`)
		}
		return e
	case '1', '2', '3', '4', '5', '6', '7', '8', '9':
		group := int(r - '0')
		for isDigit(p.peek()) && 10*group+int(p.peek()-'0') <= p.groups {
			group = 10*group + int(p.next()-'0')
		}
		return &expr{op: opBackreference, group: group, fold: p.has('i')}
	default:
		set, char := p.escape(r)
		return &expr{op: opChar, char: choose(set != nil, set, p.between(char, char))}
	}
}
