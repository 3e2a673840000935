package jsonschema

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/kafsim/kafsim/broker/registry/internal/javaregexp"
	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
	"github.com/kafsim/kafsim/broker/registry/internal/schema"
)

type draft uint8

const (
	draft4 draft = iota + 1
	draft6
	draft7
	draftModern // 2019-09 and 2020-12, which Confluent reads alike
)

// draftOf returns the draft that a $schema names, or 0, and what follows the draft's URL.
func draftOf(metaschema string) (d draft, rest string) {
	for _, known := range [...]struct {
		path  string
		draft draft
	}{{"", draft4}, {"draft-04/", draft4}, {"draft-06/", draft6}, {"draft-07/", draft7}, {"draft/2019-09/", draftModern}, {"draft/2020-12/", draftModern}} {
		for _, scheme := range [...]string{"http", "https"} {
			if rest, ok := strings.CutPrefix(metaschema, scheme+"://json-schema.org/"+known.path+"schema"); ok {
				return known.draft, rest
			}
		}
	}
	return 0, ""
}

func (d draft) idKeyword() string {
	if d == draft4 {
		return "id"
	}
	return "$id"
}

// rule is a schema as it is written, which is how values are validated.
type rule struct {
	*jsontree.Value
	draft draft
}

// loaded is a schema that is valid, and whose every $ref is resolved.
type loaded struct {
	root     *shape
	rule     rule
	targets  map[*jsontree.Value]rule // by the string after $ref or $dynamicRef
	patterns map[string]*javaregexp.Regexp
}

const (
	// maxCost limits loading, in which a schema is read again for each $ref to it or to one that encloses it.
	// A keyword, name or item costs about 1.
	maxCost   = 1_000_000
	shapeCost = 5
	// maxURILength limits an id or a $ref, also once it is resolved.
	maxURILength = 2000
)

// loader is what the loaders of all drafts share. After the first error they read no further schema.
type loader struct {
	loaded
	path        []string // to the schema at hand, through each $ref
	cost, depth int
	err         error
}

func load(tree *jsontree.Value, references []schema.Reference) (*loaded, error) {
	l := &loader{loaded: loaded{targets: map[*jsontree.Value]rule{}, patterns: map[string]*javaregexp.Regexp{}}}
	if tree.Kind == jsontree.Bool {
		references = nil
	}
	var documents table[*jsontree.Value]
	for _, reference := range references {
		document, err := parseDocument(reference.Source.Text)
		if err != nil {
			return nil, fmt.Errorf("the reference %q: %w", reference.Name, err)
		}
		if len(reference.Name) > maxURILength || !isURI(reference.Name) {
			return nil, fmt.Errorf("the name of the reference %q is not a URI", reference.Name)
		}
		documents.set(reference.Name, withDefs(document))
	}
	metaschema, _ := tree.GetString("$schema")
	d, rest := draftOf(metaschema)
	if d == 0 || rest != "" && rest != "#" {
		d = draft7
	}
	if d == draftModern {
		l.loadModern(withDefs(tree), documents)
	} else {
		l.loadClassic(withDefs(tree), d, documents)
	}
	if l.err != nil {
		return nil, l.err
	}
	return &l.loaded, nil
}

// withDefs returns the document with its definitions also under $defs, where Confluent lets a $ref of any draft find them.
func withDefs(document *jsontree.Value) *jsontree.Value {
	definitions, defs := document.Get("definitions"), document.Get("$defs")
	if !definitions.Is(jsontree.Object) || len(definitions.Members) == 0 || defs != nil && defs.Kind != jsontree.Object {
		return document
	}
	both := defs.CloneObject()
	for _, m := range definitions.Members {
		if both.Get(m.Name) == nil {
			both.Set(m.Name, m.Value)
		}
	}
	document = document.CloneObject()
	document.Set("$defs", both)
	return document
}

func (l *loader) fail(format string, args ...any) {
	if l.err == nil {
		l.err = fmt.Errorf("%s: %s", strings.Join(append([]string{"#"}, l.path[:min(len(l.path), 40)]...), "/"), fmt.Sprintf(format, args...))
	}
}

func (l *loader) failTooLarge() {
	l.fail("the schema has too many parts, counting those that each $ref leads to")
}

func (l *loader) failToFind(ref string) {
	l.fail("$ref %q is not in the schema or its references, and kafsim opens no file or URL", ref)
}

// read returns the shape of the schema that is some steps further in. Object reads one that is not a boolean.
func (l *loader) read(v *jsontree.Value, steps []string, object func() *shape) *shape {
	l.path = append(l.path, steps...)
	l.spendOn(v.Members)
	l.cost += shapeCost
	l.depth++
	defer func() { l.path, l.depth = l.path[:len(l.path)-len(steps)], l.depth-1 }()
	switch {
	case l.err != nil:
	case l.cost > maxCost:
		l.failTooLarge()
	case l.depth > schema.MaxComparisonDepth:
		l.fail("the schema is more than %d levels deep, through $ref", schema.MaxComparisonDepth)
	case v.Kind == jsontree.Object:
		return object()
	case v.IsTrue():
		return &shape{notes: []jsontree.Member{{Value: v}}} // which is not the same as {}
	case v.Kind == jsontree.Bool:
		return &shape{kind: kindFalse}
	default:
		l.fail("a schema is an object or a boolean, not %s", v.Brief())
	}
	return &shape{}
}

// expect returns v if it is of the kind, and else nil. It fails for any other that is present.
func (l *loader) expect(keyword string, v *jsontree.Value, kind jsontree.Kind) *jsontree.Value {
	if v != nil && v.Kind != kind {
		l.fail("%s must be of the type %s, not %s", keyword, kind, v.Brief())
		return nil
	}
	return v
}

func (l *loader) members(keyword string, v *jsontree.Value) []jsontree.Member {
	if l.expect(keyword, v, jsontree.Object) == nil {
		return nil
	}
	l.spendOn(v.Members)
	return v.Members
}

func (l *loader) spendOn(members []jsontree.Member) {
	for _, m := range members {
		l.cost += 1 + (len(m.Name)+len(m.Value.Text))/256
	}
}

func (l *loader) items(keyword string, v *jsontree.Value) []*jsontree.Value {
	if l.expect(keyword, v, jsontree.Array) == nil {
		return nil
	}
	l.cost += len(v.Items)
	return v.Items
}

func (l *loader) names(keyword string, v *jsontree.Value) []string {
	var names []string
	for _, item := range l.items(keyword, v) {
		if l.expect("an item of "+keyword, item, jsontree.String) != nil {
			names = append(names, item.Text)
		}
	}
	return names
}

// childReader reads the schema that is some steps inside the one at hand.
type childReader func(v *jsontree.Value, steps ...string) *shape

func (l *loader) list(keyword string, v *jsontree.Value, child childReader) []*shape {
	var shapes []*shape
	for i, item := range l.items(keyword, v) {
		shapes = append(shapes, child(item, keyword, strconv.Itoa(i)))
	}
	return shapes
}

// keep copies a keyword into the shape, if it is present.
func (l *loader) keep(s *shape, keyword string, v *jsontree.Value, kind jsontree.Kind) {
	if l.expect(keyword, v, kind) != nil {
		s.keywords.Set(keyword, v)
	}
}

func (l *loader) pattern(text string) *javaregexp.Regexp {
	pattern := l.patterns[text]
	if pattern == nil {
		var err error
		pattern, err = javaregexp.Compile(text)
		if err != nil {
			l.fail("the pattern %s is invalid in Java: %v", jsontree.NewString(text).Brief(), err)
		}
		l.patterns[text] = pattern
	}
	return pattern
}

func (l *loader) keepPattern(s *shape, v *jsontree.Value) {
	l.keep(s, "pattern", v, jsontree.String)
	if v.Is(jsontree.String) {
		l.pattern(v.Text)
	}
}

func (l *loader) keepRequired(s *shape, v *jsontree.Value) {
	for _, name := range l.names("required", v) {
		s.required.set(name, true)
	}
}

func (l *loader) keepPatternProperties(s *shape, v *jsontree.Value, child childReader) {
	for _, m := range l.members("patternProperties", v) {
		s.patterns.set(m.Name, patterned{l.pattern(m.Name), child(m.Value, "patternProperties", m.Name)})
	}
}

func (l *loader) keepDependentNames(s *shape, keyword string, m jsontree.Member) {
	if names := l.names(keyword, m.Value); len(names) > 0 {
		s.dependentNames.set(m.Name, names)
	}
}

// keepAdditional reads additionalProperties or additionalItems.
func keepAdditional(s *shape, keyword string, v *jsontree.Value, child childReader) {
	if v.Is(jsontree.Bool) {
		s.closed = !v.IsTrue()
	} else if v != nil {
		s.additional = child(v, keyword)
	}
}

// ofType returns the shape for one name in a type keyword.
func (l *loader) ofType(name *jsontree.Value) *shape {
	k, ok := kindOfType(name.Text)
	if !ok || name.Kind != jsontree.String {
		l.fail("%s is not a type", name.Brief())
	}
	l.cost += shapeCost
	return withKeyword(k, "type", name)
}

func withKeyword(k kind, keyword string, v *jsontree.Value) *shape {
	s := &shape{kind: k}
	s.keywords.Set(keyword, v)
	return s
}

func (l *loader) checkURI(keyword, text string) {
	if len(text) > maxURILength {
		l.fail("%s leads to a URI of more than %d bytes", keyword, maxURILength)
	} else if !isURI(text) {
		l.fail("%s %q is not a URI", keyword, text)
	}
}
