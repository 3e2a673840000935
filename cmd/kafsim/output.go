package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf8"
)

// page is text for a person. All that is put on it is escaped, and rows that follow each other line up.
type page struct{ w *tabwriter.Writer }

func newPage(w io.Writer) *page { return &page{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)} }

// line adds a sentence, or with "" a gap between tables.
func (p *page) line(format string, args ...any) {
	_, _ = fmt.Fprintln(p.w, escape(fmt.Sprintf(format, args...))) // flush reports a broken output
}

// row adds a row of a table. An empty cell shows as a dash.
func (p *page) row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = escape(fmt.Sprint(cell))
		if texts[i] == "" {
			texts[i] = "-"
		}
	}
	_, _ = fmt.Fprintln(p.w, strings.Join(texts, "\t"))
}

func (p *page) flush() error { return p.w.Flush() }

// notify tells the user something beside a command's output.
func notify(stderr io.Writer, format string, args ...any) {
	_, _ = fmt.Fprintln(stderr, "kafsim: notice:", escape(fmt.Sprintf(format, args...)))
}

// commas writes a list as 1,2,3.
func commas[T any](items []T) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprint(item)
	}
	return strings.Join(texts, ",")
}

// plural writes "1 record" or "2 records".
func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// actsOnTerminal reports whether a character could move the cursor, start a line or reorder text.
func actsOnTerminal(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
}

// escape spells out control characters and invalid UTF-8, so that text which a client chose stays text.
func escape(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		piece := text[:size]
		if actsOnTerminal(r) || (r == utf8.RuneError && size == 1) {
			piece = strings.Trim(strconv.QuoteToASCII(piece), `"`)
		}
		out.WriteString(piece)
		text = text[size:]
	}
	return out.String()
}

// printJSON writes a value, on one line if indent is empty.
func printJSON(w io.Writer, value any, indent string) error {
	var encoded, out strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	for _, r := range encoded.String() {
		// The encoder escapes only the controls below space.
		if r > ' ' && actsOnTerminal(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}
