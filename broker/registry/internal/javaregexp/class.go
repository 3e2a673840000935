package javaregexp

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
)

type charSet func(rune) bool

func oneOf(chars string) charSet { return func(r rune) bool { return strings.ContainsRune(chars, r) } }
func not(set charSet) charSet    { return func(r rune) bool { return !set(r) } }
func span(low, high rune) charSet {
	return func(r rune) bool { return low <= r && r <= high }
}

func inTables(tables ...*unicode.RangeTable) charSet {
	return func(r rune) bool { return unicode.In(r, tables...) }
}

func isDigit(r rune) bool         { return '0' <= r && r <= '9' }
func isHexDigit(r rune) bool      { return isDigit(r) || 'a' <= r|0x20 && r|0x20 <= 'f' }
func isLetter(r rune) bool        { return 'a' <= r|0x20 && r|0x20 <= 'z' }
func isAlphanumeric(r rune) bool  { return isDigit(r) || isLetter(r) }
func isWord(r rune) bool          { return isAlphanumeric(r) || r == '_' }
func isSpace(r rune) bool         { return r == ' ' || '\t' <= r && r <= '\r' }
func isLineEnd(r rune) bool       { return r == '\n' || r == '\r' || r == 0x85 || r == 0x2028 || r == 0x2029 }
func isVerticalSpace(r rune) bool { return isLineEnd(r) || r == '\v' || r == '\f' }

// between returns a range of characters, in either case under the flag i.
func (p *parser) between(low, high rune) charSet {
	set := span(low, high)
	if !p.has('i') {
		return set
	}
	beyondASCII := p.has('u') || p.has('U')
	return func(r rune) bool {
		return set(r) || (r <= unicode.MaxASCII || beyondASCII) && (set(unicode.ToLower(r)) || set(unicode.ToUpper(r)))
	}
}

// class reads what follows a [. It is an intersection, by &&, of unions.
func (p *parser) class() charSet {
	p.enter()
	negated := p.take('^')
	unions := [][]charSet{nil}
	for first := true; first || !p.take(']'); first = false {
		last := &unions[len(unions)-1]
		switch {
		case p.peek() == end:
			p.fail("a character class is not closed")
			return nil
		case p.take('['):
			*last = append(*last, p.class())
		case len(p.rest) > 1 && p.rest[0] == '&' && p.rest[1] == '&':
			p.rest, unions = p.rest[2:], append(unions, nil)
		default:
			*last = append(*last, p.classItem())
		}
	}
	p.depth--
	unions = slices.DeleteFunc(unions, func(union []charSet) bool { return union == nil })
	if len(unions) == 0 {
		p.fail("a character class is empty")
	}
	return func(r rune) bool {
		for _, union := range unions {
			if !slices.ContainsFunc(union, func(set charSet) bool { return set(r) }) {
				return negated
			}
		}
		return !negated
	}
}

func (p *parser) classItem() charSet {
	set, low := p.classChar()
	if set != nil {
		return set
	}
	high := low
	if p.peek() == '-' && len(p.rest) > 1 && p.rest[1] != ']' && p.rest[1] != '[' {
		p.next()
		set, high = p.classChar()
		if set != nil || high < low {
			p.fail("a range of characters is invalid")
		}
	}
	return p.between(low, high)
}

func (p *parser) classChar() (charSet, rune) {
	if !p.take('\\') {
		return nil, p.next()
	}
	r := p.nextRaw()
	if r == 'v' && p.peek() == '-' { // as the start of a range it is one character
		return nil, '\v'
	}
	return p.escape(r)
}

// escape returns the set, or else the one character, that a backslash and r start.
func (p *parser) escape(r rune) (charSet, rune) {
	if isLetter(r) {
		if set := p.shorthand(unicode.ToLower(r)); set != nil {
			return choose(unicode.IsUpper(r), not(set), set), 0
		}
	}
	if i := strings.IndexRune("aefnrt", r); i >= 0 {
		return nil, rune("\a\x1b\f\n\r\t"[i])
	}
	switch {
	case r == '0':
		return nil, rune(p.number(p.takeWhile(span('0', '7'), choose(p.peek() <= '3', 3, 2)), 8))
	case r == 'c' && len(p.rest) > 0:
		return nil, p.next() ^ 64
	case r == 'x' && p.take('{'):
		code := rune(p.number(p.takeWhile(isHexDigit, unbounded), 16))
		if !p.take('}') || code > unicode.MaxRune {
			p.fail(`a \x{ holds no code point`)
		}
		return nil, code
	case r == 'x':
		return nil, p.hex(2)
	case r == 'u':
		code := p.hex(4)
		if utf16.IsSurrogate(code) && len(p.rest) >= 6 && strings.EqualFold(string(p.rest[:3]), `\ud`) {
			p.rest = p.rest[2:]
			code = utf16.DecodeRune(code, p.hex(4))
		}
		return nil, code
	case r == end:
		p.fail("it ends with a backslash")
	case isAlphanumeric(r):
		p.fail(`the escape \` + string(r) + " is not supported")
	}
	return nil, r
}

func (p *parser) hex(length int) rune {
	digits := p.takeWhile(isHexDigit, length)
	return rune(p.number(choose(len(digits) == length, digits, ""), 16))
}

func (p *parser) shorthand(letter rune) charSet {
	switch letter {
	case 'd':
		return choose(p.has('U'), unicode.IsDigit, isDigit)
	case 's':
		return choose(p.has('U'), unicode.IsSpace, isSpace)
	case 'w':
		return choose(p.has('U'), inTables(unicode.L, unicode.M, unicode.Nd, unicode.Pc), isWord)
	case 'h':
		return func(r rune) bool { return r == '\t' || r == 0x180e || unicode.Is(unicode.Zs, r) }
	case 'v':
		return isVerticalSpace
	case 'p':
		name := string(p.next())
		if name == "{" {
			name = p.takeWhile(not(oneOf("}")), unbounded)
			if !p.take('}') {
				p.fail(`a \p{ is not closed`)
			}
		}
		set := property(name)
		if set == nil {
			p.fail("the character property " + name + " is not supported")
		}
		return set
	}
	return nil
}

// property returns the set for \p{name}, or nil. Of Unicode's blocks it knows two, since Go has no table of them.
func property(name string) charSet {
	switch key, value, ok := strings.Cut(name, "="); {
	case ok && (strings.EqualFold(key, "sc") || strings.EqualFold(key, "script")):
		return script(value)
	case ok && (strings.EqualFold(key, "gc") || strings.EqualFold(key, "general_category")):
		return category(value)
	}
	if short, ok := strings.CutPrefix(name, "Is"); ok {
		for _, set := range []charSet{binaryProperty(short), category(short), script(short)} {
			if set != nil {
				return set
			}
		}
	}
	return category(name)
}

func script(name string) charSet {
	for known, table := range unicode.Scripts {
		if strings.EqualFold(known, name) {
			return inTables(table)
		}
	}
	return nil
}

func binaryProperty(name string) charSet {
	return map[string]charSet{
		"alphabetic": inTables(unicode.L, unicode.Nl, unicode.Other_Alphabetic), "letter": unicode.IsLetter, "digit": unicode.IsDigit,
		"lowercase": unicode.IsLower, "uppercase": unicode.IsUpper, "titlecase": unicode.IsTitle, "punctuation": unicode.IsPunct,
		"control": unicode.IsControl, "white_space": unicode.IsSpace, "whitespace": unicode.IsSpace, "ideographic": inTables(unicode.Ideographic),
	}[strings.ToLower(name)]
}

func category(name string) charSet {
	if table := unicode.Categories[name]; table != nil {
		return inTables(table)
	}
	return map[string]charSet{
		"Lower": span('a', 'z'), "Upper": span('A', 'Z'), "Alpha": isLetter, "Digit": isDigit, "Alnum": isAlphanumeric, "XDigit": isHexDigit,
		"ASCII": span(0, 0x7f), "Graph": span('!', '~'), "Print": span(' ', '~'), "Blank": oneOf(" \t"), "Space": isSpace,
		"Punct": func(r rune) bool { return '!' <= r && r <= '~' && !isAlphanumeric(r) }, "Cntrl": func(r rune) bool { return r < ' ' || r == 0x7f },
		"javaLowerCase": unicode.IsLower, "javaUpperCase": unicode.IsUpper, "javaLetter": unicode.IsLetter, "javaDigit": unicode.IsDigit,
		"javaLetterOrDigit": inTables(unicode.L, unicode.Nd), "javaWhitespace": unicode.IsSpace,
		"InBasicLatin": span(0, 0x7f), "InBasic_Latin": span(0, 0x7f), "InLatin-1Supplement": span(0x80, 0xff),
	}[name]
}
