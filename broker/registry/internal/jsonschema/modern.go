package jsonschema

import (
	"slices"
	"strconv"

	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
)

// modernLoader reads drafts 2019-09 and 2020-12. It makes a shape for each keyword, and joins them one by one.
type modernLoader struct {
	*loader
	documents map[string]*jsontree.Value // the references, by each URI that reaches them
	anchors   map[string]*anchor         // by URI
	all       []*anchor                  // in the order found, with any that a later $dynamicAnchor replaced
	unlinked  []link
	enclosing []site // the schemas that are being read, outermost first
}

// site is a value in a document.
type site struct {
	*jsontree.Value
	base string // the URI against which it resolves a $ref
	// inRoot is false in a reference, whose keywords are taken in the order written.
	inRoot bool
}

func (at site) ordered(members []jsontree.Member) []jsontree.Member {
	if at.inRoot {
		return inJavaOrder(members, memberName)
	}
	return members
}

func (l *loader) loadModern(root *jsontree.Value, references table[*jsontree.Value]) {
	m := &modernLoader{loader: l, documents: map[string]*jsontree.Value{}, anchors: map[string]*anchor{}}
	for _, name := range references.names {
		for _, address := range []string{name, resolveURI("mem://input", name), "./" + name} {
			m.documents[address] = references.byName[name]
		}
	}
	top := m.inside(site{base: rootURI, inRoot: true}, root)
	m.collectAnchors(top)
	l.root, l.rule = m.anchored(m.register(top.base, top)), rule{root, draftModern}
	m.link()
	// Every schema that has a URI must be valid, even if nothing refers to it.
	for i := 0; i < len(m.all); i++ {
		if a := m.all[i]; a.shape == nil {
			m.anchored(a)
			m.link()
		}
	}
}

func (m *modernLoader) shape(at site, steps ...string) *shape {
	return m.read(at.Value, steps, func() *shape { return m.object(at, nil) })
}

func nothing() *shape { return &shape{kind: kindAllOf, implied: true} }

// object reads a schema that is not a boolean. If it is an anchor's, a is given the shape before $defs are read.
func (m *modernLoader) object(at site, a *anchor) *shape {
	child := func(v *jsontree.Value, steps ...string) *shape { return m.shape(m.inside(at, v), steps...) }
	m.enclosing = append(m.enclosing, at)
	defer func() { m.enclosing = m.enclosing[:len(m.enclosing)-1] }()
	dynamic := m.dynamicTarget(at)
	var s *shape
	for _, member := range at.ordered(at.Members) {
		s = join(s, m.keyword(at, member.Name, member.Value, child))
	}
	if s == nil {
		s = nothing()
	}
	for _, keyword := range [...]string{"properties", "patternProperties", "unevaluatedItems", "unevaluatedProperties"} {
		if v := at.Get(keyword); v != nil {
			s = join(s, m.lateKeyword(keyword, v, child))
		}
	}
	if s.kind == kindAllOf && s.implied && len(s.parts) < 2 {
		s = append(s.parts, &shape{})[0]
	}
	m.annotate(s, at)
	if a != nil {
		a.shape = s
	}
	for _, def := range m.members("$defs", at.Get("$defs")) {
		child(def.Value, "$defs", def.Name)
		m.link()
	}
	return join(dynamic, s)
}

// keyword returns the shape of one keyword, or nil if it has none here.
func (m *modernLoader) keyword(at site, keyword string, v *jsontree.Value, child childReader) *shape {
	s := &shape{kind: draftModern.kindOfKeyword(keyword)}
	switch keyword {
	case "$ref":
		return m.reference(at, v)
	case "type":
		return m.types(v)
	case "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties":
		keepCount(s, keyword, m.expect(keyword, v, jsontree.Number))
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf":
		m.keep(s, keyword, v, jsontree.Number)
	case "pattern":
		m.keepPattern(s, v)
	case "enum":
		m.keep(s, keyword, v, jsontree.Array)
	case "const":
		s.keywords.Set(keyword, v)
	case "uniqueItems":
		if m.expect(keyword, v, jsontree.Bool).IsTrue() {
			s.keywords.Set(keyword, v)
		}
	case "required":
		m.keepRequired(s, v)
	case "dependentRequired":
		s.kind = kindObject
		for _, member := range m.members(keyword, v) {
			m.keepDependentNames(s, keyword, member)
		}
	case "format":
		m.expect(keyword, v, jsontree.String)
		return nothing()
	case "readOnly", "writeOnly":
		if !m.expect(keyword, v, jsontree.Bool).IsTrue() {
			return nil
		}
		return nothing()
	default:
		return m.applicator(s, at, keyword, v, child)
	}
	return s
}

// applicator is keyword for those that hold schemas.
func (m *modernLoader) applicator(s *shape, at site, keyword string, v *jsontree.Value, child childReader) *shape {
	switch keyword {
	case "allOf", "anyOf", "oneOf":
		for _, part := range m.list(keyword, v, child) {
			s.parts = append(s.parts, flattened(part)...) // even into an anyOf or a oneOf
		}
	case "not":
		s.parts = []*shape{child(v, keyword)}
	case "if":
		keepIgnored(s, at.Value, child, "if", "then", "else")
	case "additionalProperties":
		keepAdditional(s, keyword, v, child)
	case "propertyNames":
		keepIgnored(s, at.Value, child, keyword)
	case "dependentSchemas":
		s.kind = kindObject
		for _, member := range m.members(keyword, v) {
			s.dependentSchemas.set(member.Name, child(member.Value, keyword, member.Name))
		}
	case "prefixItems":
		s.kind, s.parts = kindArray, m.list(keyword, v, child)
	case "items":
		keepAdditional(s, keyword, v, child)
		if at.Get("prefixItems") == nil || len(at.Get("prefixItems").Items) == 0 {
			s.items, s.additional = s.additional, nil
		}
	case "contains":
		keepIgnored(s, at.Value, child, keyword)
		s.keywords.Set("minContains", jsontree.NewNumber("1"))
		keepCount(s, "minContains", at.Get("minContains"))
		keepCount(s, "maxContains", at.Get("maxContains"))
	default:
		return nil
	}
	return s
}

// lateKeyword is keyword for those that are joined last.
func (m *modernLoader) lateKeyword(keyword string, v *jsontree.Value, child childReader) *shape {
	s := &shape{kind: kindObject}
	switch keyword {
	case "unevaluatedItems":
		return &shape{kind: kindArray, unevaluated: child(v, keyword)}
	case "unevaluatedProperties":
		s.unevaluated = child(v, keyword)
		return s
	case "properties":
		for _, member := range inJavaOrder(m.members(keyword, v), memberName) {
			s.properties.set(member.Name, child(member.Value, keyword, member.Name))
		}
	default:
		m.keepPatternProperties(s, v, child)
	}
	if len(v.Members) == 0 {
		return nil
	}
	return s
}

func keepCount(s *shape, keyword string, v *jsontree.Value) {
	if v.Is(jsontree.Number) {
		s.keywords.Set(keyword, jsontree.NewNumber(strconv.Itoa(int(toInt32(v)))))
	}
}

func (m *modernLoader) types(v *jsontree.Value) *shape {
	if v.Kind != jsontree.Array {
		return m.ofType(v)
	}
	s := &shape{kind: kindAnyOf, implied: true}
	for _, name := range v.Items {
		s.parts = append(s.parts, m.ofType(name))
	}
	return s
}

func isModernKeyword(name string) bool {
	switch name {
	case "additionalItems", "dependencies":
		return false
	case "$id", "$anchor", "$ref", "$dynamicRef", "$dynamicAnchor", "$defs", "$schema", "$vocabulary", "type", "true", "false",
		"title", "description", "default", "readOnly", "writeOnly", "deprecated", "prefixItems", "minContains", "maxContains",
		"dependentSchemas", "dependentRequired", "unevaluatedItems", "unevaluatedProperties":
		return true
	}
	return draftModern.kindOfKeyword(name) != kindEmpty
}

func (m *modernLoader) annotate(s *shape, at site) {
	unknown := false
	for _, member := range at.Members {
		switch name, v := member.Name, member.Value; {
		case name == "title", name == "description":
			m.expect(name, v, jsontree.String)
		case name == "default" && v.Kind != jsontree.Null && s.kind != kindReference:
			s.hasDefault = true
		case name == "connect.type" && v.Kind == jsontree.Null:
			unknown = true
			continue
		case !isModernKeyword(name), name == "$defs" && len(v.Members) > 0:
			unknown = true
		case name == "deprecated":
			m.expect(name, v, jsontree.Bool)
			continue
		case name == "$dynamicAnchor", name == "$schema":
			m.expect(name, v, jsontree.String)
			continue
		default:
			continue
		}
		s.notes = append(s.notes, member)
	}
	if unknown { // Confluent keeps such keywords in the place of these three, which it then does not compare
		s.unevaluated = nil
		s.keywords.Members = slices.DeleteFunc(s.keywords.Members, func(keyword jsontree.Member) bool {
			return keyword.Name == "minContains" || keyword.Name == "maxContains"
		})
	}
}

func flattened(s *shape) []*shape {
	if s.kind == kindAllOf && s.implied {
		return s.parts
	}
	return []*shape{s}
}

// join returns one shape for two of the same schema. Either may be nil.
func join(a, b *shape) *shape {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	case a.kind == b.kind && a.kind.hasKeywords():
		return merged(a, b)
	case listsType(a, b.kind):
		return &shape{kind: kindAnyOf, implied: true, parts: withPart(slices.Clone(a.parts), b)}
	case listsType(b, a.kind):
		return &shape{kind: kindAnyOf, implied: true, parts: withPart(slices.Clone(b.parts), a)}
	}
	all := nothing()
	for _, part := range slices.Concat(flattened(a), flattened(b)) {
		all.parts = withPart(all.parts, part)
	}
	return all
}

// listsType reports whether s comes from an array of types, of which one is of this kind.
func listsType(s *shape, k kind) bool {
	return s.kind == kindAnyOf && s.implied && slices.ContainsFunc(s.parts, func(part *shape) bool { return part.kind == k })
}

// withPart merges s into the first part of its kind, or else appends it.
func withPart(parts []*shape, s *shape) []*shape {
	i := slices.IndexFunc(parts, func(part *shape) bool { return part.kind == s.kind })
	if i < 0 || !s.kind.hasKeywords() {
		return append(parts, s)
	}
	parts[i] = merged(parts[i], s)
	return parts
}
