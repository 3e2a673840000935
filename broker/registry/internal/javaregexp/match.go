package javaregexp

import (
	"errors"
	"slices"
	"strings"
)

// ErrTooSlow is the result of a search that ran out of steps or went too deep.
var ErrTooSlow = errors.New("the pattern takes too long to match")

// maxDepth limits the stack. Each repetition of a group takes a few levels.
const maxDepth = 100_000

// Find reports whether the pattern matches anywhere in text. It takes each of its steps from the budget.
func (r *Regexp) Find(text string, budget *int) (bool, error) {
	*budget -= len(text) + r.groups
	if *budget < 0 {
		return false, ErrTooSlow
	}
	m := matcher{text: []rune(text), budget: budget, captures: make([][]rune, r.groups+1)}
	found := false
	for at := 0; !found && *budget >= 0 && at <= len(m.text); at++ {
		found = m.match(r.root, at, accept)
	}
	if *budget < 0 {
		return false, ErrTooSlow
	}
	return found, nil
}

type matcher struct {
	text     []rune
	captures [][]rune
	budget   *int
	depth    int
}

// rest matches what follows an expression, from where that ended.
type rest func(at int) bool

func accept(int) bool { return true }

func (m *matcher) match(e *expr, at int, then rest) bool {
	*m.budget -= 1 + e.cost
	if *m.budget < 0 || m.depth > maxDepth {
		*m.budget = -1
		return false
	}
	m.depth++
	defer func() { m.depth-- }()
	switch e.op {
	case opChar:
		return at < len(m.text) && e.char(m.text[at]) && then(at+1)
	case opPosition:
		return e.position(m.text, at) && then(at)
	case opSequence:
		return m.sequence(e.parts, at, then)
	case opEither:
		return slices.ContainsFunc(e.parts, func(part *expr) bool { return m.match(part, at, then) })
	case opRepeat:
		if e.parts[0].op == opChar {
			return m.repeatChar(e, at, then)
		}
		return m.repeat(e, 0, at, then)
	case opCapture:
		return m.match(e.parts[0], at, func(to int) bool {
			before := m.captures[e.group]
			m.captures[e.group] = m.text[at:to]
			if then(to) {
				return true
			}
			m.captures[e.group] = before
			return false
		})
	case opBackreference:
		return m.backreference(e, at, then)
	case opAtomic:
		return m.match(e.parts[0], at, func(to int) bool { at = to; return true }) && then(at)
	case opAhead:
		return m.match(e.parts[0], at, accept) != e.negated && then(at)
	default:
		found := false
		for from := at; !found && from >= 0 && *m.budget >= 0; from-- {
			found = m.match(e.parts[0], from, func(to int) bool { return to == at })
		}
		return found != e.negated && then(at)
	}
}

func (m *matcher) sequence(parts []*expr, at int, then rest) bool {
	if len(parts) == 0 {
		return then(at)
	}
	return m.match(parts[0], at, func(to int) bool { return m.sequence(parts[1:], to, then) })
}

func (m *matcher) repeat(e *expr, count, at int, then rest) bool {
	again := func() bool {
		return count < e.max && m.match(e.parts[0], at, func(to int) bool {
			if to == at { // more empty matches would change nothing
				return then(to)
			}
			return m.repeat(e, count+1, to, then)
		})
	}
	switch {
	case count < e.min:
		return again()
	case e.lazy:
		return then(at) || again()
	}
	return again() || then(at)
}

// repeatChar needs no stack, however long the run is.
func (m *matcher) repeatChar(e *expr, at int, then rest) bool {
	most := 0
	for most < e.max && at+most < len(m.text) && *m.budget >= 0 && e.parts[0].char(m.text[at+most]) {
		*m.budget -= 1 + e.parts[0].cost
		most++
	}
	for i := 0; i <= most-e.min && *m.budget >= 0; i++ {
		if then(at + choose(e.lazy, e.min+i, most-i)) {
			return true
		}
	}
	return false
}

func (m *matcher) backreference(e *expr, at int, then rest) bool {
	if e.group >= len(m.captures) || m.captures[e.group] == nil || at+len(m.captures[e.group]) > len(m.text) {
		return false
	}
	to := at + len(m.captures[e.group])
	*m.budget -= to - at
	want, got := string(m.captures[e.group]), string(m.text[at:to])
	return (want == got || e.fold && strings.EqualFold(want, got)) && then(to)
}

func atStart(_ []rune, at int) bool { return at == 0 }

func insideCRLF(text []rune, at int) bool { return at > 0 && text[at-1] == '\r' && text[at] == '\n' }

func atLineStart(text []rune, at int) bool {
	return at < len(text) && (at == 0 || isLineEnd(text[at-1]) && !insideCRLF(text, at))
}

func atLineEnd(text []rune, at int) bool {
	return at == len(text) || isLineEnd(text[at]) && !insideCRLF(text, at)
}

func atLastLineEnd(text []rune, at int) bool {
	return atLineEnd(text, at) && (at >= len(text)-1 || at == len(text)-2 && insideCRLF(text, at+1))
}
