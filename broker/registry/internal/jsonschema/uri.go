package jsonschema

import (
	"cmp"
	"net/url"
	"path"
	"strconv"
	"strings"
	"unicode"

	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
)

// uri is the text of a URI in parts, each with its delimiter. It follows java.net.URI, which unlike
// net/url refuses spaces and braces, and resolves against a relative base. No URI is ever opened.
type uri struct{ scheme, authority, path, query, fragment string }

func cutBefore(s, delimiters string) (before, rest string) {
	if i := strings.IndexAny(s, delimiters); i >= 0 {
		return s[:i], s[i:]
	}
	return s, ""
}

func splitURI(text string) (u uri) {
	text, u.fragment = cutBefore(text, "#")
	if scheme, rest := cutBefore(text, ":/?"); strings.HasPrefix(rest, ":") {
		u.scheme, text = scheme+":", rest[1:]
	}
	text, u.query = cutBefore(text, "?")
	if rest, ok := strings.CutPrefix(text, "//"); ok {
		u.authority, text = cutBefore(rest, "/")
		u.authority = "//" + u.authority
	}
	u.path = text
	return u
}

func (u uri) String() string { return u.scheme + u.authority + u.path + u.query + u.fragment }

// isOpaque is true of a URN, for one.
func (u uri) isOpaque() bool {
	return u.scheme != "" && u.authority == "" && !strings.HasPrefix(u.path, "/")
}

func isURI(text string) bool {
	u := splitURI(text)
	for i, r := range strings.TrimSuffix(u.scheme, ":") {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && (i == 0 || !strings.ContainsRune("0123456789+-.", r)) {
			return false
		}
	}
	_, err := url.PathUnescape(text)
	return err == nil && u.scheme != ":" && strings.Count(text, "#") <= 1 &&
		!strings.ContainsFunc(text, func(r rune) bool {
			return unicode.IsControl(r) || unicode.IsSpace(r) || strings.ContainsRune("\"<>\\^`{|}", r)
		}) &&
		(u.isOpaque() || !strings.ContainsAny(u.path, "[]")) &&
		(u.scheme == "" || u.authority+u.path+u.query != "") &&
		u.authority+u.path+u.query+u.fragment != "//"
}

// resolveURI returns what reference means at base. An empty base is none.
func resolveURI(base, reference string) string {
	b, r := splitURI(base), splitURI(reference)
	switch {
	case base == "" || b.isOpaque() || r.scheme != "":
		return reference
	case strings.HasPrefix(reference, "#"):
		b.fragment = reference
		return b.String()
	case r.authority == "" && !strings.HasPrefix(r.path, "/"):
		directory, _ := path.Split(b.path)
		if b.authority != "" && r.path != "" {
			directory = cmp.Or(directory, "/")
		}
		r.path = cleanPath(directory + r.path)
	}
	r.scheme, r.authority = b.scheme, cmp.Or(r.authority, b.authority)
	return r.String()
}

func cleanPath(p string) string {
	clean := path.Clean(p)
	if clean == "." {
		return ""
	}
	if _, last := path.Split(p); clean != "/" && (last == "" || last == "." || last == "..") {
		clean += "/"
	}
	return clean
}

// follow returns the values along a JSON pointer's steps, after root. It fails if one is missing.
func follow(root *jsontree.Value, steps []string) ([]*jsontree.Value, bool) {
	var values []*jsontree.Value
	for _, step := range steps {
		name, err := url.QueryUnescape(step) // a + is a space to both libraries
		name = strings.ReplaceAll(strings.ReplaceAll(name, "~1", "/"), "~0", "~")
		next := root.Get(name)
		if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(root.Items) {
			next = root.Items[i]
		}
		if err != nil || next == nil {
			return nil, false
		}
		root, values = next, append(values, next)
	}
	return values, true
}
