package protobuf

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// scanner reads the words, strings and marks of a schema's text. A word is looser than protoc's: any run
// of letters, digits, '_', '-' and '.', so "1e+5" is no number, and "a-b" is a name.
type scanner struct {
	text string
	place
}

type place struct{ offset, line, lineStart int }

// position is a place as Confluent's messages give it, with columns in UTF-16 units.
func (s *scanner) position(at place) string {
	column := len(utf16.Encode([]rune(s.text[at.lineStart:at.offset]))) + 1
	return fmt.Sprintf(":%d:%d", at.line+1, column)
}

func (s *scanner) failAt(at place, format string, args ...any) {
	refuse("Syntax error in %s: %s", s.position(at), fmt.Sprintf(format, args...))
}

func (s *scanner) fail(format string, args ...any) { s.failAt(s.place, format, args...) }

func (s *scanner) atEnd() bool { return s.offset == len(s.text) }

// advance moves on by n bytes.
func (s *scanner) advance(n int) {
	passed := s.text[s.offset : s.offset+n]
	if last := strings.LastIndexByte(passed, '\n'); last >= 0 {
		s.line += strings.Count(passed, "\n")
		s.lineStart = s.offset + last + 1
	}
	s.offset += n
}

// skip passes white space and comments.
func (s *scanner) skip() {
	for !s.atEnd() {
		switch s.text[s.offset] {
		case ' ', '\t', '\r':
			s.offset++
		case '\n':
			s.offset++
			s.line, s.lineStart = s.line+1, s.offset
		case '/':
			s.skipComment()
		default:
			return
		}
	}
}

func (s *scanner) skipComment() {
	switch rest := s.text[s.offset:]; {
	case rest == "//" || rest == "// ":
		s.fail("the text ends in an empty comment with no line break")
	case strings.HasPrefix(rest, "//"):
		s.skipLine()
	case strings.HasPrefix(rest, "/*"):
		line, end := s.line, strings.Index(rest[2:], "*/")
		if end < 0 {
			s.advance(max(2, len(rest)-1))
		} else {
			s.advance(end + 4)
		}
		if s.line != line {
			s.lineStart-- // Confluent counts a line break in a comment as a column of the next line
		}
		if end < 0 {
			s.fail("unterminated comment")
		}
	default:
		s.offset += min(2, len(rest))
		s.fail("unexpected '/'")
	}
}

func (s *scanner) skipLine() {
	line, _, _ := strings.Cut(s.text[s.offset:], "\n")
	s.advance(min(len(line)+1, len(s.text)-s.offset))
}

func (s *scanner) skipBlanks() {
	for !s.atEnd() && (s.text[s.offset] == ' ' || s.text[s.offset] == '\t') {
		s.offset++
	}
}

// skipTrailingComment passes a comment on the line of a field, a constant or a reserved statement.
// There a /* comment */ must end its line, and even a carriage return after it is refused.
func (s *scanner) skipTrailingComment() {
	s.skipBlanks()
	switch rest := s.text[s.offset:]; {
	case strings.HasPrefix(rest, "//"):
		s.skipLine()
	case strings.HasPrefix(rest, "/*"):
		end := strings.Index(rest[2:], "*/")
		if end < 0 {
			s.offset = len(s.text)
			s.fail("trailing comment must be closed")
		}
		s.offset += end + 4
		s.skipBlanks()
		if !s.atEnd() && s.text[s.offset] != '\n' {
			s.offset++
			s.fail("no syntax may follow trailing comment")
		}
	case rest == "" || rest[0] == '/':
		s.offset += min(1, len(rest))
		s.fail("expected '//' or '/*'")
	}
}

func (s *scanner) peek() byte {
	s.skip()
	if s.atEnd() {
		s.fail("unexpected end of file")
	}
	return s.text[s.offset]
}

func (s *scanner) next() rune {
	s.peek()
	r, size := utf8.DecodeRuneInString(s.text[s.offset:])
	s.offset += size
	return r
}

// take passes the mark c if it comes next.
func (s *scanner) take(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.offset++
	return true
}

func (s *scanner) require(c rune) {
	if got := s.next(); got != c {
		s.fail("expected '%c' but was '%c'", c, got)
	}
}

// expect is require with a shorter message.
func (s *scanner) expect(c rune) {
	if s.next() != c {
		s.fail("expected '%c'", c)
	}
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || c == '_' }
func isQuote(c byte) bool  { return c == '"' || c == '\'' }

func (s *scanner) word() string {
	s.skip()
	start := s.offset
	for ; !s.atEnd(); s.offset++ {
		if c := s.text[s.offset]; !isLetter(c) && !isDigit(c) && c != '.' && c != '-' {
			break
		}
	}
	if s.offset == start {
		s.fail("expected a word")
	}
	return s.text[start:s.offset]
}

// memberWord reads the name of a field or a constant.
func (s *scanner) memberWord() string {
	word := s.word()
	if isDigit(word[0]) {
		column := len(utf16.Encode([]rune(s.text[s.lineStart : s.offset-len(word)])))
		refuse("Syntax error in :%d:%d: field and constant names cannot start with a digit", s.line+1, column)
	}
	return word
}

// name reads a word with read. Any name may stand in parentheses or brackets, which are dropped.
func (s *scanner) name(read func(*scanner) string) string {
	var closing rune
	switch {
	case s.take('('):
		closing = ')'
	case s.take('['):
		closing = ']'
	default:
		return read(s)
	}
	word := read(s)
	s.expect(closing)
	return word
}

// integer reads a decimal or hexadecimal number. A leading zero does not make it octal.
func (s *scanner) integer() int32 {
	word, base := s.word(), 10
	if strings.HasPrefix(word, "0x") || strings.HasPrefix(word, "0X") {
		word, base = word[2:], 16
	}
	n, err := strconv.ParseInt(word, base, 32)
	if err != nil {
		s.fail("expected an integer but was %s", word)
	}
	return int32(n)
}

// quoted reads a string, and joins those that follow it.
func (s *scanner) quoted() string {
	if !isQuote(s.peek()) {
		s.fail("expected a quoted string")
	}
	var out []byte
	for isQuote(s.peek()) {
		quote := byte(s.next())
		for {
			if s.atEnd() {
				s.fail("unterminated string")
			}
			c := s.text[s.offset]
			s.offset++
			if c == quote {
				break
			}
			if c == '\\' {
				out = s.appendEscape(out)
			} else {
				out = append(out, c)
			}
			if out[len(out)-1] == '\n' { // an escaped one too counts as a line
				s.line, s.lineStart = s.line+1, s.offset
			}
		}
	}
	return string(out)
}

const (
	escapeLetters = `abfnrtv\'"`
	escapedBytes  = "\a\b\f\n\r\t\v\\'\""
)

// appendEscape reads what follows a backslash. A number stands for a character, not a byte, and an unknown letter for itself.
func (s *scanner) appendEscape(out []byte) []byte {
	if s.atEnd() {
		s.fail("unexpected end of file")
	}
	c := s.text[s.offset]
	base, width := 8, 3
	if c < '0' || c > '7' {
		s.offset++
		if i := strings.IndexByte(escapeLetters, c); i >= 0 {
			return append(out, escapedBytes[i])
		}
		if c != 'x' && c != 'X' {
			return append(out, c)
		}
		base, width = 16, 2
	}
	for ; width > 0; width-- {
		digits := s.text[s.offset:min(s.offset+width, len(s.text))]
		if n, err := strconv.ParseUint(digits, base, 16); err == nil {
			s.offset += len(digits)
			return utf8.AppendRune(out, rune(n))
		}
	}
	s.fail(`expected a digit after \x or \X`)
	return nil
}
