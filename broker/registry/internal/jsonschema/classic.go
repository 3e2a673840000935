package jsonschema

import (
	"math"
	"strconv"

	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
)

// classicLoader reads drafts 4, 6 and 7.
type classicLoader struct {
	*loader
	documents map[string]*jsontree.Value // the references, by URI
	bound     map[string]*binding        // by the URI that a $ref resolves to
	ids       map[*jsontree.Value]map[string]place
}

// place is a value in a document, and how to read it.
type place struct {
	rule
	base     string // the URI against which it resolves a $ref, its own id included
	document *place
}

func (l *loader) loadClassic(root *jsontree.Value, declared draft, references table[*jsontree.Value]) {
	c := classicLoader{l, map[string]*jsontree.Value{}, map[string]*binding{}, map[*jsontree.Value]map[string]place{}}
	id, _ := root.GetString(declared.idKeyword())
	l.checkURI(declared.idKeyword(), id)
	if l.err != nil {
		return
	}
	for _, name := range references.names {
		c.documents[resolveURI(id, name)] = l.expect("the reference "+name, references.byName[name], jsontree.Object)
	}
	document := &place{rule: rule{root, c.draftOf(root, draft7)}}
	document.document = document
	*document = c.inside(*document, root)
	l.root, l.rule = c.shape(*document), document.rule
}

// draftOf returns the draft of a document that is reached from one of the outer draft.
func (c classicLoader) draftOf(document *jsontree.Value, outer draft) draft {
	metaschema := c.expect("$schema", document.Get("$schema"), jsontree.String)
	if metaschema == nil {
		return outer
	}
	if d, _ := draftOf(metaschema.Text); d != 0 && d != draftModern {
		return d
	}
	if outer == draft4 {
		c.fail("a schema of draft 4 cannot refer to one of %s", metaschema.Brief())
	}
	return outer
}

// inside returns the place of a value that is directly in outer.
func (c classicLoader) inside(outer place, v *jsontree.Value) place {
	outer.Value = v
	if id, ok := v.GetString(outer.draft.idKeyword()); ok && c.err == nil {
		outer.base = resolveURI(outer.base, id)
		c.checkURI(outer.draft.idKeyword(), id)
		c.checkURI(outer.draft.idKeyword(), outer.base)
	}
	return outer
}

func (c classicLoader) shape(p place, steps ...string) *shape {
	return c.read(p.Value, steps, func() *shape {
		var s *shape
		var read kinds
		if p.Get("$ref") != nil {
			s = c.reference(p)
		} else {
			s = c.constraints(p, &read)
		}
		c.annotate(s, p, read)
		return s
	})
}

// kinds is a set of them.
type kinds uint32

func (set *kinds) add(k kind)      { *set |= 1 << k }
func (set *kinds) has(k kind) bool { return *set&(1<<k) != 0 }

// kindOfKeyword returns the kind of shape that a keyword belongs to. It is kindEmpty for an annotation or an unknown one.
func (d draft) kindOfKeyword(keyword string) kind {
	k, since := kindEmpty, draft4
	switch keyword {
	case "minLength", "maxLength", "pattern", "format":
		k = kindString
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf":
		k = kindNumber
	case "items", "additionalItems", "minItems", "maxItems", "uniqueItems":
		k = kindArray
	case "properties", "required", "minProperties", "maxProperties", "dependencies", "patternProperties", "additionalProperties":
		k = kindObject
	case "enum":
		k = kindEnum
	case "not":
		k = kindNot
	case "allOf", "anyOf", "oneOf":
		k = kindOfCombination(keyword)
	case "contains":
		k, since = kindArray, draft6
	case "propertyNames":
		k, since = kindObject, draft6
	case "const":
		k, since = kindConst, draft6
	case "if", "then", "else":
		k, since = kindConditional, draft7
	}
	if d < since {
		return kindEmpty
	}
	return k
}

// constraints makes a shape for the type and for each other kind that has a keyword, and joins several in an allOf.
func (c classicLoader) constraints(p place, read *kinds) *shape {
	var present kinds
	for _, m := range p.Members {
		present.add(p.draft.kindOfKeyword(m.Name))
	}
	var parts []*shape
	addEach := func(each ...kind) {
		for _, k := range each {
			if present.has(k) && !read.has(k) {
				parts = append(parts, c.fill(&shape{kind: k}, p, read))
			}
		}
	}
	addEach(kindEnum, kindAllOf, kindOneOf, kindAnyOf, kindNot, kindConst)
	if types := p.Get("type"); types.Is(jsontree.Array) {
		either := &shape{kind: kindAnyOf}
		for _, name := range types.Items {
			either.parts = append(either.parts, c.fill(c.ofType(name), p, read))
		}
		parts = append(parts, either)
	} else if types != nil {
		parts = append(parts, c.fill(c.ofType(types), p, read))
	}
	addEach(kindArray, kindObject, kindNumber, kindString, kindConditional)
	switch len(parts) {
	case 0:
		return &shape{}
	case 1:
		return parts[0]
	}
	return &shape{kind: kindAllOf, parts: parts, implied: true}
}

func (c classicLoader) annotate(s *shape, p place, read kinds) {
	s.inDraft4 = p.draft == draft4
	for _, m := range p.Members {
		switch {
		case m.Name == "type" && s.kind != kindReference, m.Name == "$ref", read.has(p.draft.kindOfKeyword(m.Name)):
			continue
		case m.Name == "title", m.Name == "description", m.Name == p.draft.idKeyword():
			c.expect(m.Name, m.Value, jsontree.String)
		case (m.Name == "readOnly" || m.Name == "writeOnly") && p.draft == draft7:
			c.expect(m.Name, m.Value, jsontree.Bool)
		case (m.Name == "minContains" || m.Name == "maxContains") && s.kind == kindArray:
			keepCount(s, m.Name, m.Value) // these are compared even in drafts that lack them
		case m.Name == "default":
			// The library loses a default beside a $ref, unless it is still reading the target.
			s.hasDefault = s.target == nil
			if !s.hasDefault {
				continue
			}
		}
		s.notes = append(s.notes, m)
	}
}

// fill gives s the keywords of its kind.
func (c classicLoader) fill(s *shape, p place, read *kinds) *shape {
	if c.cost > maxCost {
		c.failTooLarge()
	}
	if c.err != nil {
		return s
	}
	read.add(s.kind)
	child := func(v *jsontree.Value, steps ...string) *shape { return c.shape(c.inside(p, v), steps...) }
	switch s.kind {
	case kindEnum:
		c.keep(s, "enum", p.Get("enum"), jsontree.Array)
	case kindConst:
		s.keywords.Set("const", p.Get("const"))
	case kindNot:
		s.parts = []*shape{child(p.Get("not"), "not")}
	case kindAllOf, kindAnyOf, kindOneOf:
		keyword := [...]string{"allOf", "anyOf", "oneOf"}[s.kind-kindAllOf]
		s.parts = c.list(keyword, p.Get(keyword), child)
	case kindConditional:
		keepIgnored(s, p.Value, child, "if", "then", "else")
	case kindString:
		c.keepCounts(s, p, "minLength", "maxLength")
		c.keepPattern(s, p.Get("pattern"))
		if format := c.expect("format", p.Get("format"), jsontree.String); format != nil && formatCheck(format.Text, p.draft) != nil {
			s.keywords.Set("format", format)
		}
	case kindNumber:
		c.fillNumber(s, p)
	case kindArray:
		c.fillArray(s, p, child)
	case kindObject:
		c.fillObject(s, p, child)
	default:
	}
	return s
}

func keepIgnored(s *shape, object *jsontree.Value, child childReader, keywords ...string) {
	for _, keyword := range keywords {
		if v := object.Get(keyword); v != nil {
			s.ignored.set(keyword, child(v, keyword))
		}
	}
}

func (c classicLoader) keepCounts(s *shape, p place, keywords ...string) {
	for _, keyword := range keywords {
		if v := p.Get(keyword); v != nil {
			if _, err := strconv.ParseInt(v.Text, 10, 32); err != nil {
				c.fail("%s must be an integer of 32 bits, not %s", keyword, v.Brief())
			}
			c.keep(s, keyword, v, jsontree.Number)
		}
	}
}

func (c classicLoader) fillNumber(s *shape, p place) {
	for _, keyword := range [...]string{"minimum", "maximum", "multipleOf"} {
		c.keep(s, keyword, p.Get(keyword), jsontree.Number)
	}
	if v := s.keywords.Get("multipleOf"); v != nil && (toFloat(v) == 0 || math.IsInf(toFloat(v), 0)) {
		c.fail("multipleOf must not be 0 or infinite")
	}
	for _, keyword := range [...]string{"exclusiveMinimum", "exclusiveMaximum"} {
		if v := p.Get(keyword); p.draft != draft4 {
			c.keep(s, keyword, v, jsontree.Number)
		} else if c.expect(keyword, v, jsontree.Bool).IsTrue() {
			s.keywords.Set("draft 4 "+keyword, v) // which is not compared
		}
	}
}

func (c classicLoader) fillArray(s *shape, p place, child childReader) {
	c.keepCounts(s, p, "minItems", "maxItems")
	if v := c.expect("uniqueItems", p.Get("uniqueItems"), jsontree.Bool); v.IsTrue() {
		s.keywords.Set("uniqueItems", v)
	}
	keepAdditional(s, "additionalItems", p.Get("additionalItems"), child)
	if items := p.Get("items"); items.Is(jsontree.Array) {
		s.parts = c.list("items", items, child)
	} else if items != nil {
		c.checkNotBoolean(p, "items", items)
		s.items, s.closed = child(items, "items"), false
	}
	if p.draft != draft4 {
		keepIgnored(s, p.Value, child, "contains")
	}
}

func (c classicLoader) checkNotBoolean(p place, keyword string, v *jsontree.Value) {
	if p.draft == draft4 {
		c.expect(keyword, v, jsontree.Object)
	}
}

func (c classicLoader) fillObject(s *shape, p place, child childReader) {
	c.keepCounts(s, p, "minProperties", "maxProperties")
	properties := c.inside(p, p.Get("properties")) // which may have an id of its own
	for _, m := range inJavaOrder(c.members("properties", properties.Value), memberName) {
		if m.Name != p.draft.idKeyword() || m.Value.Kind == jsontree.Object {
			s.properties.set(m.Name, c.shape(c.inside(properties, m.Value), "properties", m.Name))
		}
	}
	keepAdditional(s, "additionalProperties", p.Get("additionalProperties"), child)
	c.keepRequired(s, p.Get("required"))
	c.keepPatternProperties(s, p.Get("patternProperties"), child)
	for _, m := range c.members("dependencies", p.Get("dependencies")) {
		if m.Value.Kind == jsontree.Array {
			c.keepDependentNames(s, "dependencies", m)
		} else {
			c.checkNotBoolean(p, "a dependency", m.Value)
			s.dependentSchemas.set(m.Name, child(m.Value, "dependencies", m.Name))
		}
	}
	if p.draft != draft4 {
		keepIgnored(s, p.Value, child, "propertyNames")
	}
}
