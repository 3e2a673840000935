// Package javaregex checks the syntax of java.util.regex.Pattern, as of Java 17,
// for the rules of client metrics subscriptions. Those rules are never matched,
// and cannot hold "," or "=", so the syntax that needs either is left out.
package javaregex

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

const end = -1 // the character after the last

// A checker keeps its first error, and from then on is at the end of the pattern.
type checker struct {
	text  []rune
	at    int
	err   error
	names map[string]bool
	flags
}

type flags struct {
	comments       bool // x: white space and # comments are skipped
	unicodeClasses bool // U
}

// Check returns the reason for which Java would not compile pattern, or nil.
func Check(pattern string) error {
	c := checker{text: unquoted(pattern), names: map[string]bool{}}
	c.alternatives()
	if c.peek() != end {
		c.fail("a ) closes nothing")
	}
	return c.err
}

// unquoted replaces each \Q...\E with its characters, escaped where they would mean something.
func unquoted(pattern string) []rune {
	var out []rune
	quoting, first := false, false
	for text := []rune(pattern); len(text) > 0; text = text[1:] {
		c, pair := text[0], string(text[:min(2, len(text))])
		switch {
		case !quoting && pair == `\Q`, quoting && pair == `\E`:
			quoting, first, text = !quoting, true, text[1:]
			continue
		case !quoting && c == '\\' && len(text) > 1:
			out, text = append(out, c, text[1]), text[1:]
		case quoting && isDigit(c) && first: // it must not continue an escape
			out = append(out, '\\', 'x', '3', c)
		case quoting && c < 0x80 && !isDigit(c) && !isLetter(c):
			out = append(out, '\\', c)
		default:
			out = append(out, c)
		}
		first = false
	}
	return out
}

func isDigit(c rune) bool  { return c >= '0' && c <= '9' }
func isLetter(c rune) bool { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') }

func (c *checker) fail(format string, args ...any) {
	if c.err == nil {
		c.err = fmt.Errorf(format, args...)
	}
	c.at = len(c.text)
}

// ahead returns the character n places on, comments or not.
func (c *checker) ahead(n int) rune {
	if c.at+n >= len(c.text) {
		return end
	}
	return c.text[c.at+n]
}

func (c *checker) skip(n int) { c.at = min(c.at+n, len(c.text)) }

func (c *checker) peek() rune {
	for inComment := false; c.comments && c.ahead(0) != end; c.at++ {
		next := c.ahead(0)
		inComment = (inComment || next == '#') && !strings.ContainsRune("\n\r\u0085\u2028\u2029", next)
		if !inComment && !strings.ContainsRune(" \t\n\v\f\r", next) {
			break
		}
	}
	return c.ahead(0)
}

func (c *checker) read() rune {
	next := c.peek()
	c.skip(1)
	return next
}

// accept reads the next character if it is one of these.
func (c *checker) accept(choices string) bool {
	found := c.peek() != end && strings.ContainsRune(choices, c.peek())
	if found {
		c.skip(1)
	}
	return found
}

func (c *checker) expect(want string) {
	if !c.accept(want) {
		c.fail("a %s is missing", want)
	}
}

// A shape is what a look-behind needs to know of a part of a pattern.
type shape struct {
	varies    bool // it can match in more than one way
	unbounded bool // Java finds no limit to its length
}

func (c *checker) alternatives() (whole shape) {
	for c.peek() != end && c.peek() != ')' {
		part := shape{varies: true}
		if !c.accept("|") {
			part = c.term()
		}
		whole = shape{whole.varies || part.varies, whole.unbounded || part.unbounded}
	}
	return whole
}

// term reads an operand and its repeat.
func (c *checker) term() (s shape) {
	loops := false
	switch next := c.peek(); next {
	case '?', '*', '+':
		c.fail("a %c has nothing to repeat", next)
	case '{': // Java repeats the empty string
	case '(':
		var hasBody bool
		s, hasBody = c.group()
		if !hasBody {
			return s
		}
		loops = s.varies
	case '[':
		c.skip(1)
		c.class(true)
	case '\\':
		s = c.escapeOutsideClass()
	default:
		c.skip(1)
	}
	switch {
	case c.accept("?"):
		s.varies, loops = true, false
	case c.accept("*+"):
		s.varies = true
	case c.peek() == '{':
		c.count()
	default:
		return s
	}
	if c.peek() != '+' && loops {
		s.unbounded = true
	}
	c.accept("?+")
	return s
}

func (c *checker) count() {
	if !isDigit(c.ahead(1)) {
		c.fail("a { must begin a repeat")
	}
	c.skip(1)
	var digits []rune
	for isDigit(c.peek()) {
		digits = append(digits, c.read())
	}
	if n, _ := strconv.ParseInt(string(digits), 10, 64); n > math.MaxInt32 {
		c.fail("a repeat's count is too large")
	}
	c.expect("}")
}

// group reads a group, or flags alone, which last until the enclosing group ends.
func (c *checker) group() (s shape, hasBody bool) {
	outer := c.flags
	looksAround, looksBehind := false, false
	c.skip(1)
	if c.accept("?") {
		switch kind := c.ahead(0); kind {
		case ':', '>', '!':
			looksAround = kind == '!'
			c.skip(1)
		case '<':
			c.skip(1)
			looksBehind = c.accept("!")
			looksAround = looksBehind
			if !looksBehind {
				c.defineName()
			}
		default:
			c.readFlags()
			if c.accept(")") {
				return s, false
			}
			c.expect(":")
		}
	}
	s = c.alternatives()
	c.expect(")")
	c.flags = outer
	if looksBehind && s.unbounded {
		c.fail("a look-behind must have a greatest length")
	}
	if looksAround {
		return shape{}, true
	}
	return s, true
}

func (c *checker) readFlags() {
	for on := true; ; {
		switch {
		case c.accept("x"):
			c.comments = on
		case c.accept("U"):
			c.unicodeClasses = on
		case on && c.accept("-"):
			on = false
		case !c.accept("imsduc"):
			return
		}
	}
}

func (c *checker) defineName() {
	name := c.name()
	if c.names[name] {
		c.fail("two groups are named %q", name)
	}
	c.names[name] = true
}

// name reads a group's name and the > after it.
func (c *checker) name() string {
	if !isLetter(c.peek()) {
		c.fail("a group's name must begin with a letter")
	}
	var name []rune
	for isLetter(c.peek()) || isDigit(c.peek()) {
		name = append(name, c.read())
	}
	c.expect(">")
	return string(name)
}

// class reads a class from after its [. The right side of && has no brackets of its own.
func (c *checker) class(bracketed bool) {
	if c.ahead(0) == '^' && bracketed {
		c.skip(1)
	}
	for empty := true; ; empty = false {
		switch next := c.peek(); {
		case next == end:
			c.fail("a [ is never closed")
			return
		case next == ']' && !empty:
			if bracketed {
				c.skip(1)
			}
			return
		case c.accept("["):
			c.class(true)
		case next == '&' && c.acceptIntersection():
			if !c.rightSide() && empty {
				c.fail("&& has nothing on either side")
			}
		default:
			c.characterOrRange()
		}
	}
}

func (c *checker) acceptIntersection() bool {
	at := c.at
	c.skip(1)
	if c.accept("&") {
		return true
	}
	c.at = at
	return false
}

func (c *checker) rightSide() (found bool) {
	for c.err == nil && c.peek() != ']' && c.peek() != '&' {
		c.class(c.accept("["))
		found = true
	}
	return found
}

func (c *checker) characterOrRange() {
	low := c.classCharacter(c.ahead(2) == '-')
	if low == notOne || c.peek() != '-' || c.ahead(1) == '[' || c.ahead(1) == ']' {
		return
	}
	c.skip(1)
	if c.classCharacter(true) < low {
		c.fail("a range must run upwards between two characters")
	}
}

func (c *checker) classCharacter(inRange bool) rune {
	if c.peek() != '\\' {
		return c.read()
	}
	if c.ahead(1) == 'v' && inRange { // elsewhere it is a class
		c.skip(2)
		return '\v'
	}
	return c.escape()
}
