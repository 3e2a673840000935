package jsonschema

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
	"github.com/kafsim/kafsim/broker/registry/internal/pairs"
)

const (
	draft4URL    = "http://json-schema.org/draft-04/schema#"
	draft6URL    = "http://json-schema.org/draft-06/schema#"
	draft7URL    = "http://json-schema.org/draft-07/schema#"
	draft2019URL = "https://json-schema.org/draft/2019-09/schema"
	draft2020URL = "https://json-schema.org/draft/2020-12/schema"
)

// generator writes schemas that are mostly valid, and changes them.
type generator struct {
	*rand.Rand
	metaschema string
	refs       []string // what a $ref may say
}

func generatePair(random *rand.Rand) pairs.Pair {
	g := &generator{Rand: random}
	g.metaschema = g.metaschemaURL()
	var references []pairs.Reference
	for g.chance(15) && len(references) < 2 {
		name := g.pick("", "", "lib/", "app://lib/") + fmt.Sprintf("l%d.json", len(references))
		library := (&generator{random, g.pick(g.metaschema, g.metaschema, g.metaschemaURL()), slices.Clone(g.refs)}).document(1, true)
		references = append(references, pairs.Reference{Name: name, Schema: pairs.Schema{Text: library.String(), References: slices.Clone(references)}})
		g.refs = append(g.refs, name, name+"#/definitions/A")
	}
	tree := g.document(2, g.chance(35))
	pair := pairs.Pair{Old: pairs.Schema{Text: tree.String(), References: references}}
	pair.New.References = slices.Clone(references)
	if len(references) > 0 && g.chance(50) {
		reference := &pair.New.References[0].Schema
		library := pairs.Tree(reference.Text)
		(&generator{Rand: random, metaschema: g.metaschema}).mutate(library)
		reference.Text = library.String()
	}
	for range 1 + g.IntN(2) {
		g.mutate(tree)
	}
	if g.chance(4) && tree.Kind == jsontree.Object {
		tree.Set("$schema", jsontree.NewString(g.pick(draft7URL, draft2020URL)))
	}
	if g.chance(10) {
		pairs.Shuffle(random, tree)
	}
	pair.New.Text = tree.String()
	return mustStayLocal(pair)
}

// mustStayLocal panics on a pair that could make Confluent's registry open a URL or a file. It fetches any $ref that it
// cannot resolve, and in the later drafts a $schema below the root, so the only scheme here is one that Java cannot open.
func mustStayLocal(pair pairs.Pair) pairs.Pair {
	var check func(s pairs.Schema)
	check = func(s pairs.Schema) {
		for _, reference := range s.References {
			check(reference.Schema)
		}
		tree, err := parseDocument(s.Text)
		if err != nil {
			return
		}
		for _, v := range pairs.Find(tree, func(v *jsontree.Value) bool { return v.Kind == jsontree.String }) {
			scheme := splitURI(v.Text).scheme
			if v != tree.Get("$schema") && slices.Contains([]string{"http:", "https:", "ftp:", "file:", "jar:", "jrt:", "mailto:", "classpath:", "url:"}, strings.ToLower(scheme)) {
				panic("a schema names " + v.Text)
			}
		}
	}
	check(pair.Old)
	check(pair.New)
	return pair
}

func (g *generator) metaschemaURL() string {
	return g.pick("", "", draft4URL, draft6URL, draft7URL, draft7URL, draft2019URL, draft2020URL, draft2020URL, draft2020URL)
}

func (g *generator) modern() bool {
	return g.metaschema == draft2019URL || g.metaschema == draft2020URL
}
func (g *generator) chance(percent int) bool       { return g.IntN(100) < percent }
func (g *generator) pick(choices ...string) string { return pairs.Pick(g.Rand, choices...) }

func (g *generator) document(depth int, withDefinitions bool) *jsontree.Value {
	bucket := g.pick("definitions", "definitions", "$defs")
	if depth == 1 {
		bucket = "definitions"
	}
	if withDefinitions {
		g.refs = append(g.refs, "#/"+bucket+"/A", "#/"+bucket+"/A", "#/$defs/B")
	}
	if g.chance(12) {
		g.refs = append(g.refs, "#")
	}
	root := g.typed(g.pick("object", "object", "object", "array"), depth)
	if g.chance(30) {
		root = g.object(depth)
	}
	if withDefinitions {
		a, b := g.typed(g.pick("object", "string"), 1), g.object(1)
		if g.chance(15) {
			if g.modern() {
				a.Set("$anchor", jsontree.NewString("a"))
			} else {
				a.Set("$id", jsontree.NewString("#a"))
			}
			g.refs = append(g.refs, "#a", "#a")
		}
		root.Set(bucket, pairs.Tree(`{"A":`+a.String()+`,"B":`+b.String()+"}"))
	}
	if g.metaschema != "" {
		root.Set("$schema", jsontree.NewString(g.metaschema))
	}
	if g.chance(10) {
		root.Set(g.pick("$id", "$id", "id"), jsontree.NewString(g.pick("app://lib/", "app://lib/", "app://other/x/", "", "urn:x:")+fmt.Sprintf("d%d.json", g.IntN(1000))))
	}
	return root
}

var keywordsByType = map[string][]string{
	"string": {"minLength", "maxLength", "pattern", "format"},
	"number": {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"},
	"array":  {"items", "items", "tuple", "tuple", "additionalItems", "minItems", "maxItems", "uniqueItems", "contains", "minContains", "maxContains", "unevaluatedItems"},
	"object": {
		"properties", "required", "required", "additionalProperties", "additionalProperties", "patternProperties", "minProperties", "maxProperties",
		"dependencies", "dependentRequired", "dependentSchemas", "propertyNames", "unevaluatedProperties",
	},
	"": {"enum", "const", "not", "allOf", "anyOf", "oneOf", "if", "then", "default", "default", "title", "description", "readOnly", "connect.type", "x-note"},
}

func keywordsFor(typeName string) []string {
	if typeName == "integer" {
		typeName = "number"
	}
	if keywords := keywordsByType[typeName]; keywords != nil {
		return keywords
	}
	return keywordsByType[""]
}

func (g *generator) typeName() string {
	return g.pick("string", "string", "string", "integer", "integer", "number", "boolean", "null", "array", "object", "object")
}

func (g *generator) schema(depth int) string {
	if g.chance(5) {
		return g.pick("true", "false", "{}")
	}
	return g.object(depth).String()
}

func (g *generator) object(depth int) *jsontree.Value {
	v := pairs.Tree("{}")
	switch n := g.IntN(100); {
	case n < 25 && len(g.refs) > 0:
		v.Set("$ref", jsontree.NewString(g.pick(g.refs...)))
	case n < 35 && depth > 0:
		g.set(v, g.pick("oneOf", "oneOf", "anyOf", "allOf", "not"), depth)
	case n < 41:
		g.set(v, g.pick("enum", "enum", "const"), depth)
	default:
		return g.typed(g.typeName(), depth)
	}
	if g.chance(20) {
		g.set(v, g.pick(keywordsFor(g.pick("", "", g.typeName()))...), depth)
	}
	return v
}

func (g *generator) typed(name string, depth int) *jsontree.Value {
	v := pairs.Tree(`{"type":"` + name + `"}`)
	// No type is listed twice, since Confluent may then count it once or twice, by chance.
	if other := g.pick("null", "null", g.typeName()); other != name && g.chance(14) {
		v = pairs.Tree(`{"type":["` + name + `","` + other + `"]}`)
	} else if g.chance(6) {
		v = pairs.Tree("{}")
	}
	if name == "object" && depth > 0 {
		g.set(v, "properties", depth)
	}
	for range g.IntN(3) {
		g.set(v, g.pick(keywordsFor(g.pick(name, name, name, name, ""))...), depth)
	}
	return v
}

func (g *generator) several(least int, item func(i int) string) string {
	var items []string
	for i := range least + g.IntN(2) {
		items = append(items, item(i))
	}
	return strings.Join(items, ",")
}

func (g *generator) propertyName() string { return g.pick("a", "b", "c", "id", "name", "x-1", "q") }

// set gives a keyword a new value.
func (g *generator) set(v *jsontree.Value, keyword string, depth int) {
	child := func(int) string { return g.schema(depth - 1) }
	if depth <= 0 {
		child = func(int) string { return `{"type":"` + g.typeName() + `"}` }
	}
	names := func() string {
		return "[" + g.several(1, func(int) string { return `"` + g.propertyName() + `"` }) + "]"
	}
	var text string
	switch keyword {
	case "properties":
		text = "{" + g.several(2, func(i int) string { return `"` + g.propertyName() + `":` + child(i) }) + "}"
	case "patternProperties": // no name matches two, since Confluent would then choose by chance
		text = `{"` + g.pick("^x-", "^[a-c]$", "^(?!x)[in].+") + `":` + child(0) + "}"
	case "dependencies":
		text = "{" + g.several(1, func(i int) string { return `"` + g.pick("a", "b") + `":` + g.pick(names(), names(), child(i)) }) + "}"
	case "dependentRequired":
		text = `{"` + g.pick("a", "b") + `":` + names() + "}"
	case "dependentSchemas":
		text = `{"` + g.pick("a", "b") + `":` + child(0) + "}"
	case "required":
		text = names()
	case "tuple":
		keyword = "items"
		if g.modern() {
			keyword = "prefixItems"
		}
		fallthrough
	case "allOf", "anyOf", "oneOf", "prefixItems":
		text = "[" + g.several(1+g.IntN(2), child) + "]"
	case "additionalProperties", "additionalItems", "unevaluatedProperties", "unevaluatedItems":
		text = g.pick("false", "false", "true", child(0), child(0))
	case "items", "contains", "propertyNames", "not", "if", "then":
		text = child(0)
	default:
		text = g.plainValue(keyword)
	}
	v.Set(keyword, pairs.Tree(text))
}

func (g *generator) plainValue(keyword string) string {
	switch keyword {
	case "type":
		return g.pick(`"`+g.typeName()+`"`, `"number"`, `["`+g.typeName()+`","null"]`)
	case "exclusiveMinimum", "exclusiveMaximum":
		if g.metaschema == draft4URL {
			return g.pick("true", "false")
		}
		fallthrough
	case "minimum", "maximum":
		return g.pick("0", "1", "1.0", "2.5", "10", "-3", "1e2")
	case "multipleOf":
		return g.pick("2", "3", "4", "6", "2.5", "0.5")
	case "pattern":
		return g.pick(`"^a"`, `"[0-9]+"`, `"^(?=.*\\d)\\w{2,}$"`)
	case "format":
		return g.pick(`"date-time"`, `"date"`, `"uuid"`)
	case "uniqueItems", "readOnly":
		return g.pick("true", "true", "false")
	case "enum":
		return "[" + g.several(2, func(int) string { return g.pick(`"a"`, `"b"`, `"c"`, "1", "1.0", "null", `{"k":1}`) }) + "]"
	case "const":
		return g.pick(`"a"`, `"a"`, `"b"`, "1", "1.0", "[1]", "null")
	case "title", "description":
		return g.pick(`"One"`, `"Two"`)
	case "connect.type":
		return g.pick(`"bytes"`, `"bytes"`, `"int32"`)
	case "default", "x-note":
		return pairs.AnyJSON(g.Rand)
	}
	return g.pick("0", "1", "2", "5")
}

// schemasIn lists the places that hold a schema.
func schemasIn(v *jsontree.Value) []*jsontree.Value {
	all := []*jsontree.Value{v}
	for _, m := range v.Members {
		children := m.Value.Items
		switch m.Name {
		case "properties", "patternProperties", "dependencies", "dependentSchemas", "definitions", "$defs":
			for _, member := range m.Value.Members {
				children = append(children, member.Value)
			}
		case "allOf", "anyOf", "oneOf", "prefixItems":
		case "items", "not", "additionalProperties", "additionalItems", "unevaluatedProperties", "unevaluatedItems":
			children = append(slices.Clip(children), m.Value)
		default:
			continue
		}
		for _, child := range children {
			if child.Kind != jsontree.Array {
				all = append(all, schemasIn(child)...)
			}
		}
	}
	return all
}

func (g *generator) mutate(root *jsontree.Value) {
	if g.chance(5) {
		pairs.Damage(g.Rand, root)
		return
	}
	v := pairs.Pick(g.Rand, schemasIn(root)...)
	replaceable := v != root || root.Get("$schema") == nil && len(g.refs) == 0
	typeName, _ := v.GetString("type")
	switch n := g.IntN(100); {
	case v.Kind != jsontree.Object, n < 5 && replaceable:
		*v = *pairs.Tree(g.schema(1))
	case n < 13 && replaceable:
		*v = *pairs.Tree(`{"` + g.pick("oneOf", "anyOf", "allOf") + `":[` + g.pick("", `{"type":"null"},`, g.schema(0)+",") + v.String() + "]}")
	case n < 40 || len(v.Members) == 0:
		g.set(v, g.pick(keywordsFor(g.pick(typeName, typeName, typeName, ""))...), 1)
	default:
		g.mutateKeyword(v, pairs.Pick(g.Rand, v.Members...))
	}
}

func (g *generator) mutateKeyword(v *jsontree.Value, m jsontree.Member) {
	isList := slices.Contains([]string{"allOf", "anyOf", "oneOf", "prefixItems", "items", "enum", "required"}, m.Name) && len(m.Value.Items) > 0
	switch {
	case strings.HasPrefix(m.Name, "$"), m.Name == "definitions", m.Name == "id":
		g.set(v, "description", 0)
	case m.Name == "properties" && len(m.Value.Members) > 0 && g.chance(40):
		pairs.Remove(m.Value, pairs.Pick(g.Rand, m.Value.Members...).Name)
	case m.Name == "properties" && m.Value.Kind == jsontree.Object:
		name, property := g.propertyName(), g.object(0)
		m.Value.Set(name, property)
		if g.chance(40) {
			v.Set("required", pairs.Tree(`["`+name+`"]`))
		}
		if g.chance(30) {
			g.set(property, "default", 0)
		}
	case isList && g.chance(40):
		m.Value.Items = m.Value.Items[:len(m.Value.Items)-1]
	case isList && strings.HasSuffix(m.Name, "Of") && g.chance(40):
		pairs.Remove(v, m.Name)
		v.Set(g.pick("allOf", "anyOf", "oneOf"), m.Value)
	case isList && m.Value.Items[0].Kind == jsontree.Object:
		m.Value.Items = append(m.Value.Items, pairs.Tree(g.schema(0)))
	case g.chance(25):
		pairs.Remove(v, m.Name)
	default:
		g.set(v, m.Name, 1)
	}
}
