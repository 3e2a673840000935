package jaas

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The kinds of token, besides a punctuation mark, which is its own kind.
const (
	end rune = -1 - iota
	word
	quoted
	unclosed
)

// scanner splits text much as Java's StreamTokenizer does for JAAS.
type scanner struct {
	text, rest string
	quotes     string // the marks that may enclose a value
	kind       rune
	token      string
}

func newScanner(text, quotes string) *scanner {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	s := &scanner{text: text, rest: text, quotes: quotes}
	s.next()
	return s
}

// line returns the line on which the current token ends.
func (s *scanner) line() int {
	return 1 + strings.Count(strings.TrimRight(s.text[:len(s.text)-len(s.rest)], " \t\n"), "\n")
}

func (s *scanner) expected(what string) error {
	if s.kind == unclosed {
		return errors.New("a quoted value has no closing quote on its line")
	}
	return errors.New("expected " + what)
}

func (s *scanner) take(mark rune) bool {
	if s.kind != mark {
		return false
	}
	s.next()
	return true
}

func (s *scanner) takeValue() (string, bool) {
	token := s.token
	return token, s.take(word) || s.take(quoted)
}

func (s *scanner) next() {
	s.skipSpace()
	first, size := utf8.DecodeRuneInString(s.rest)
	switch after := strings.TrimLeftFunc(s.rest, inWord); {
	case s.rest == "":
		s.kind, s.token = end, ""
	case strings.ContainsRune(s.quotes, first):
		s.scanQuoted()
	case len(after) < len(s.rest):
		s.kind, s.token, s.rest = word, s.rest[:len(s.rest)-len(after)], after
	default:
		s.kind, s.token, s.rest = first, "", s.rest[size:]
	}
}

func inWord(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("._-$*", r)
}

func (s *scanner) skipSpace() {
	for {
		s.rest = strings.TrimLeftFunc(s.rest, unicode.IsSpace)
		switch {
		case strings.HasPrefix(s.rest, "/*"):
			_, s.rest, _ = strings.Cut(s.rest[2:], "*/")
		case strings.HasPrefix(s.rest, "//"):
			_, s.rest, _ = strings.Cut(s.rest, "\n")
		default:
			return
		}
	}
}

func (s *scanner) scanQuoted() {
	var value []byte
	for i := 1; i < len(s.rest) && s.rest[i] != '\n'; i++ {
		c := s.rest[i]
		if c == s.rest[0] {
			s.kind, s.token, s.rest = quoted, string(value), s.rest[i+1:]
			return
		}
		if c == '\\' && i+1 < len(s.rest) {
			i++
			c = s.rest[i]
			if control := strings.IndexByte("abfnrtv", c); control >= 0 {
				c = "\a\b\f\n\r\t\v"[control]
			}
		}
		value = append(value, c)
	}
	s.kind, s.token, s.rest = unclosed, "", s.rest[1:]
}
