package jsonschema

import (
	"slices"
	"strings"

	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
)

// rootURI is the base of a schema that has no $id.
const rootURI = "UNKNOWN"

// anchor is a schema that has a URI.
type anchor struct {
	site
	shape *shape // nil until it is read
}

// link is a reference whose target is yet to be found.
type link struct {
	reference *shape
	ref       *jsontree.Value
	absolute  string
}

func (m *modernLoader) resolve(keyword, base, reference string) string {
	m.checkURI(keyword, reference)
	if m.err != nil {
		return ""
	}
	resolved := resolveURI(base, reference)
	if strings.HasPrefix(base, "urn:") || strings.HasPrefix(base, "tag:") {
		resolved = base + reference
	}
	m.checkURI(keyword, resolved)
	return resolved
}

// inside returns the site of a value that is directly in outer.
func (m *modernLoader) inside(outer site, v *jsontree.Value) site {
	outer.Value = v
	if id, ok := v.GetString("$id"); ok && !strings.HasSuffix(outer.base, id) {
		outer.base = m.resolve("$id", outer.base, id)
	}
	return outer
}

func (m *modernLoader) newAnchor(address string, at site) *anchor {
	a := &anchor{site: at}
	m.anchors[address], m.all = a, append(m.all, a)
	return a
}

func (m *modernLoader) register(address string, at site) *anchor {
	address = strings.TrimSuffix(address, "#")
	a := m.anchors[address]
	if a == nil {
		a = m.newAnchor(address, at)
	} else if a.Value != at.Value {
		m.fail("two schemas have the URI %q", strings.TrimPrefix(address, rootURI))
	}
	return a
}

func (m *modernLoader) collectAnchors(at site) {
	if _, ok := at.GetString("$id"); ok {
		m.register(at.base, at)
	}
	if name, ok := at.GetString("$anchor"); ok {
		address := m.resolve("$anchor", at.base, "#"+name)
		m.register(address, site{at.Value, address, at.inRoot})
	}
	if name, ok := at.GetString("$dynamicAnchor"); ok {
		m.newAnchor(m.resolve("$dynamicAnchor", at.base, "#"+name), at)
	}
	for _, member := range at.Members {
		switch member.Name {
		case "enum", "const":
		case "definitions":
			if !at.inRoot {
				continue
			}
			// Confluent copies these into $defs, and so refuses an $id or $anchor in them as a duplicate.
			m.collectAnchors(m.inside(at, member.Value.Sorted()))
		default:
			m.collectAnchors(m.inside(at, member.Value))
		}
	}
	for _, item := range at.Items {
		m.collectAnchors(m.inside(at, item))
	}
}

// absolute returns the URI that a $ref means. The name of a reference is taken as it is, whatever the base.
func (m *modernLoader) absolute(at site, ref string) string {
	if address, _ := cutBefore(ref, "#"); splitURI(ref).scheme != "" || m.documents[address] != nil {
		m.checkURI("$ref", ref)
		return ref
	}
	return m.resolve("$ref", at.base, ref)
}

func (m *modernLoader) reference(at site, ref *jsontree.Value) *shape {
	if m.expect("$ref", ref, jsontree.String) == nil {
		return nil
	}
	absolute := m.absolute(at, ref.Text)
	s := withKeyword(kindReference, "$ref", jsontree.NewString(absolute))
	m.unlinked = append(m.unlinked, link{s, ref, absolute})
	return s
}

// dynamicTarget returns the shape that a $dynamicRef refers to, or nil. It is read in place, unlike that of a $ref.
func (m *modernLoader) dynamicTarget(at site) *shape {
	ref := m.expect("$dynamicRef", at.Get("$dynamicRef"), jsontree.String)
	if ref == nil {
		return nil
	}
	a := m.find(ref, m.absolute(at, ref.Text))
	if a == nil {
		return nil
	}
	if slices.ContainsFunc(m.enclosing[:len(m.enclosing)-1], func(outer site) bool { return outer.Value == at.Value }) {
		m.fail("$dynamicRef %q leads back to itself, which Confluent's registry refuses", ref.Text)
		return nil
	}
	m.cost += len(m.enclosing)
	target := a.site
	name := ref.Text[strings.IndexByte(ref.Text, '#')+1:]
	for _, outer := range m.enclosing {
		if found, ok := m.dynamicAnchor(outer, name); ok {
			target = found
			break
		}
	}
	s := m.shape(target, "$dynamicRef")
	for _, part := range flattened(s) {
		m.cost += shapeCost + part.size() // which joining copies
	}
	return s
}

// dynamicAnchor looks in a schema and, as Confluent does, in only the first of its $defs.
func (m *modernLoader) dynamicAnchor(at site, name string) (site, bool) {
	if anchor, ok := at.GetString("$dynamicAnchor"); ok && anchor == name {
		return at, true
	}
	if m.cost <= maxCost {
		for _, def := range at.ordered(m.members("$defs", at.Get("$defs"))) {
			if def.Value.Kind == jsontree.Object {
				return m.dynamicAnchor(m.inside(at, def.Value), name)
			}
		}
	}
	return site{}, false
}

func (m *modernLoader) anchored(a *anchor, steps ...string) *shape {
	a.shape = m.read(a.Value, steps, func() *shape { return m.object(a.site, a) })
	return a.shape
}

// link gives each reference its target. Targets are copies, shared only within one call: a comparison stops where it
// meets a shape inside itself, so which shapes are the same decides how far it follows a recursive schema.
func (m *modernLoader) link() {
	copies := map[*anchor]*shape{}
	for len(m.unlinked) > 0 && m.err == nil {
		next := m.unlinked[0]
		m.unlinked = m.unlinked[1:]
		switch a := m.find(next.ref, next.absolute); {
		case a == nil:
		case a.shape == nil:
			next.reference.target = m.anchored(a, "$ref")
			m.link()
		default:
			if copies[a] == nil {
				copies[a] = new(*a.shape)
			}
			next.reference.target = copies[a]
		}
	}
}

func (m *modernLoader) find(ref *jsontree.Value, absolute string) *anchor {
	address, fragment := cutBefore(absolute, "#")
	if document := m.documents[address]; document != nil && m.anchors[address] == nil {
		top := m.inside(site{base: address}, document)
		m.register(address, top)
		m.collectAnchors(top)
	}
	a := m.anchors[strings.TrimSuffix(absolute, "#")]
	if root := m.anchors[address]; a == nil && root != nil && strings.HasPrefix(fragment, "#/") {
		if values, ok := follow(root.Value, strings.Split(fragment, "/")[1:]); ok {
			at := root.site
			if id := m.expect("$id", root.Get("$id"), jsontree.String); id != nil {
				at.base = id.Text
			}
			for _, v := range values {
				at = m.inside(at, v)
			}
			a = m.register(absolute, at)
		}
	}
	if a == nil {
		m.failToFind(ref.Text)
		return nil
	}
	m.targets[ref] = rule{a.Value, draftModern}
	return a
}
