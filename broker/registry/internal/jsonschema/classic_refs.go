package jsonschema

import (
	"strings"

	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
)

// binding is the target of every $ref that resolves to one URI.
type binding struct {
	rule    rule
	shape   *shape   // nil while it is being read
	waiting []*shape // the references that were met meanwhile
}

// reference reads a schema that has a $ref, beside which no keyword constrains.
func (c classicLoader) reference(p place) *shape {
	ref := c.expect("$ref", p.Get("$ref"), jsontree.String)
	if ref == nil {
		return &shape{}
	}
	c.checkURI("$ref", ref.Text)
	absolute := resolveURI(p.base, ref.Text)
	s := withKeyword(kindReference, "$ref", jsontree.NewString(absolute))
	b := c.bound[absolute]
	if b == nil {
		target, ok := c.find(p, ref.Text, absolute)
		if !ok {
			c.failToFind(ref.Text)
			return s
		}
		s.keywords.Set("$ref", ref)
		b = &binding{rule: target.rule}
		c.bound[absolute] = b
		b.shape = c.shape(target, "$ref")
		for _, other := range b.waiting {
			other.target = b.shape
		}
	}
	s.target = b.shape
	if s.target == nil {
		b.waiting = append(b.waiting, s)
	}
	c.targets[ref] = b.rule
	return s
}

func (c classicLoader) find(from place, ref, absolute string) (place, bool) {
	if target, ok := c.withID(from.document, absolute); ok {
		return target, true
	}
	if strings.HasPrefix(ref, "#") {
		return c.atFragment(from.document, ref)
	}
	address, fragment := cutBefore(absolute, "#")
	root := c.documents[address]
	if whole := c.documents[absolute]; whole != nil {
		root, fragment = whole, ""
	}
	if root == nil {
		return place{}, false
	}
	document := &place{rule: from.rule, base: address}
	document.document = document
	*document = c.inside(*document, root)
	target, ok := c.atFragment(document, fragment)
	if !ok {
		return target, false
	}
	// Only the target takes the draft of its document. What it refers to does so only if it is the whole document.
	target = c.inside(place{rule{nil, c.draftOf(root, from.draft)}, address, document}, target.Value)
	if target.Value == root {
		*document = target
	}
	return target, true
}

func (c classicLoader) atFragment(document *place, fragment string) (place, bool) {
	if fragment == "" {
		return *document, true
	}
	if target, ok := c.withID(document, fragment); ok {
		return target, true
	}
	// Whatever comes before the first slash is ignored, so an unknown #name means the document.
	values, ok := follow(document.Value, strings.Split(strings.TrimRight(fragment, "/"), "/")[1:])
	target := *document
	for _, v := range values {
		target = c.inside(target, v)
	}
	return target, ok
}

// withID finds an object anywhere in the document by its id as written, not as resolved.
func (c classicLoader) withID(document *place, id string) (place, bool) {
	ids := c.ids[document.Value]
	if ids == nil {
		ids = map[string]place{}
		c.collectIDs(*document, ids)
		c.ids[document.Value] = ids
	}
	target, ok := ids[id]
	return target, ok
}

func (c classicLoader) collectIDs(p place, ids map[string]place) {
	if id, ok := p.GetString(p.draft.idKeyword()); ok {
		ids[id] = p
	}
	for _, m := range inJavaOrder(p.Members, memberName) {
		c.collectIDs(c.inside(p, m.Value), ids)
	}
	for _, item := range p.Items {
		c.collectIDs(c.inside(p, item), ids)
	}
}
