package httpapi

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Answers are often printed by curl, so no text that a client chose may act on a terminal.

func isControl(r rune) bool {
	return r < ' ' || (r > '~' && unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control))
}

// label quotes a name that is not plain UTF-8 text, and one that could be taken for a quoted name.
func label(name string) string {
	if !utf8.ValidString(name) || strings.HasPrefix(name, `"`) || strings.ContainsFunc(name, isControl) {
		return strconv.Quote(name)
	}
	return name
}

// encodeJSON writes a value on one line. It fails only when the client has gone.
func encodeJSON(w io.Writer, value any) { _ = json.NewEncoder(controlEscaper{w}).Encode(value) }

// controlEscaper escapes the controls that encoding/json leaves as they are. Each write is a whole value.
type controlEscaper struct{ w io.Writer }

func (e controlEscaper) Write(text []byte) (int, error) {
	start := 0
	for i := 0; i < len(text); i++ {
		if text[i] <= '~' {
			continue
		}
		if r, size := utf8.DecodeRune(text[i:]); isControl(r) {
			if _, err := e.w.Write(fmt.Appendf(slices.Clip(text[start:i]), `\u%04x`, r)); err != nil {
				return start, err
			}
			start = i + size
		}
	}
	n, err := e.w.Write(text[start:])
	return start + n, err
}
