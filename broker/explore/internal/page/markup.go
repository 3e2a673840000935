package page

import (
	"fmt"
	"html"
	"strconv"
	"strings"
	"unicode"
)

// maxText bounds a sentence, a name or a line of output.
const maxText = 500

// markup is HTML. Package html/template would add to the size and the start of every program that explores.
type markup string

// uncut is text that is of no use in part, such as a command.
type uncut string

type builder struct{ text strings.Builder }

// add is Printf that escapes every string. Its format must be a constant.
func (b *builder) add(format string, args ...any) {
	for i, arg := range args {
		switch text := arg.(type) {
		case string:
			args[i] = escape(clip(text))
		case uncut:
			args[i] = escape(string(text))
		}
	}
	fmt.Fprintf(&b.text, format, args...)
}

func (b *builder) markup() markup { return markup(b.text.String()) }

func clip(text string) string {
	if len(text) <= maxText {
		return text
	}
	return strings.ToValidUTF8(text[:maxText], "") + "…"
}

// escape also spells out the characters that would be invisible, or would turn the text around.
func escape(text string) string {
	var shown strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) || r == '\t' {
			shown.WriteRune(r)
		} else {
			shown.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return html.EscapeString(shown.String())
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
