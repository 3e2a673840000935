package javaregex

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// notOne is the value of an escape that stands for no one character.
const notOne = -2

func (c *checker) escapeOutsideClass() shape {
	switch kind := c.ahead(1); {
	case kind >= '1' && kind <= '9':
		c.skip(2)
		return shape{unbounded: true}
	case kind == 'k':
		c.skip(2)
		c.expect("<")
		if name := c.name(); !c.names[name] {
			c.fail("no earlier group is named %q", name)
		}
		return shape{unbounded: true}
	case kind == 'b':
		c.skip(2)
		if c.peek() == '{' && c.ahead(1) == 'g' {
			c.skip(2)
			c.expect("}")
		}
	case strings.ContainsRune("ABGRXZz", kind):
		c.skip(2)
		return shape{varies: kind == 'X'}
	default:
		c.escape()
	}
	return shape{}
}

// escape reads an escape that may stand inside a class, and returns its character.
func (c *checker) escape() rune {
	kind := c.ahead(1)
	c.skip(2)
	switch kind {
	case 'a', 'e', 'f', 'n', 'r', 't':
		return rune("\a\x1b\f\n\r\t"[strings.IndexRune("aefnrt", kind)])
	case 'd', 'D', 'h', 'H', 's', 'S', 'v', 'V', 'w', 'W':
		return notOne
	case 'p', 'P':
		c.property()
		return notOne
	case 'N': // the names of characters are not checked
		c.expect("{")
		c.untilBrace()
		return notOne
	case 'c':
		if c.ahead(0) == end {
			c.fail(`the pattern ends in \c`)
		}
		return c.read() ^ 0x40
	case '0':
		if c.peek() > '3' {
			return c.number(8, 1, 2)
		}
		return c.number(8, 1, 3)
	case 'u':
		return c.number(16, 4, 4)
	case 'x':
		if !c.accept("{") {
			return c.number(16, 2, 2)
		}
		defer c.expect("}")
		return c.number(16, 1, len(c.text))
	}
	if kind == end {
		c.fail(`the pattern ends in a \`)
	} else if isLetter(kind) || isDigit(kind) {
		c.fail(`\%c means nothing here`, kind)
	}
	return kind
}

// number reads a character's code, of fewest to most digits.
func (c *checker) number(base, fewest, most int) rune {
	valid := "0123456789abcdefABCDEF"
	if base == 8 {
		valid = valid[:8]
	}
	var digits []rune
	for len(digits) < most && c.accept(valid) {
		digits = append(digits, c.text[c.at-1])
	}
	code, _ := strconv.ParseInt(string(digits), base, 32)
	if len(digits) < fewest || code > unicode.MaxRune {
		c.fail("an escape has too few digits, or too large a code")
	}
	return rune(code)
}

func (c *checker) untilBrace() string {
	c.peek()
	start := c.at
	for c.peek() != end && c.peek() != '}' {
		c.skip(1)
	}
	name := string(c.text[start:c.at])
	c.expect("}")
	if name == "" {
		c.fail("a name is missing between { and }")
	}
	return name
}

func (c *checker) property() {
	var name string
	if c.accept("{") {
		name = c.untilBrace()
	} else {
		name = string(c.read())
	}
	script, is := strings.CutPrefix(name, "Is")
	switch {
	case isProperty(name), c.unicodeClasses && hasName(posixNames, name):
	case strings.HasPrefix(name, "In") && name != "In": // the names of blocks are not checked
	case is && (isProperty(script) || hasName(posixNames+unicodeProperties, script) || isScript(script)):
	default:
		c.fail("Java has no class named %q", name)
	}
}

const (
	posixNames        = "Alnum Alpha Blank Cntrl Digit Graph Lower Print Punct Space Upper XDigit "
	unicodeProperties = "Alphabetic Assigned Control HexDigit Hex_Digit Ideographic JoinControl Join_Control Letter Lowercase " +
		"NoncharacterCodePoint Noncharacter_Code_Point Punctuation Titlecase Uppercase WhiteSpace White_Space Word"
	javaNames = "ASCII L1 LD all javaAlphabetic javaDefined javaDigit javaISOControl javaIdentifierIgnorable javaIdeographic " +
		"javaJavaIdentifierPart javaJavaIdentifierStart javaLetter javaLetterOrDigit javaLowerCase javaMirrored javaSpaceChar " +
		"javaTitleCase javaUnicodeIdentifierPart javaUnicodeIdentifierStart javaUpperCase javaWhitespace"
)

func isProperty(name string) bool {
	return unicode.Categories[name] != nil || slices.Contains(strings.Fields(posixNames+javaNames), name)
}

func hasName(names, name string) bool {
	return slices.ContainsFunc(strings.Fields(names), func(known string) bool { return strings.EqualFold(known, name) })
}

// isScript takes a script's name, or any four letters for its ISO 15924 code.
func isScript(name string) bool {
	for script := range unicode.Scripts {
		if strings.EqualFold(script, name) {
			return true
		}
	}
	return strings.EqualFold(name, "Unknown") || (len(name) == 4 && !strings.ContainsFunc(name, func(c rune) bool { return !isLetter(c) }))
}
