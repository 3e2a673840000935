package jsonschema

import (
	"slices"
	"strings"
	"testing"

	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
	"github.com/kafsim/kafsim/broker/registry/internal/pairs"
	"github.com/kafsim/kafsim/broker/registry/internal/schema"
)

func TestAgainstConfluent(t *testing.T) {
	pairs.Suite{Type: "JSON", Parse: Parse, Cases: cases(), Generate: generatePair, Lenient: true, Reconcile: allowForOverflow}.Run(t)
}

// allowForOverflow takes any answer about a schema that is one of its own parts, where kafsim gives up.
// Confluent overflows its stack on these, and then answers 500 or compatible, by chance.
func allowForOverflow(pair pairs.Pair, confluent, kafsim *pairs.Answers) {
	for i, ours := range kafsim.Verdicts() {
		if !slices.Equal(*ours, []string{schema.TooComplex}) {
			continue
		}
		for _, submitted := range []pairs.Schema{pair.Old, pair.New} {
			if s, _ := Parse(*sourceOf(submitted)); isOwnPart(s) {
				*ours = *confluent.Verdicts()[i]
			}
		}
	}
}

func sourceOf(s pairs.Schema) *schema.Source {
	source := &schema.Source{Text: s.Text}
	for _, reference := range s.References {
		source.References = append(source.References, schema.Reference{Name: reference.Name, Source: sourceOf(reference.Schema)})
	}
	return source
}

// isOwnPart looks for a cycle through nothing but $ref and combinations.
func isOwnPart(s schema.Schema) bool {
	l, _ := s.(*parsed).load()
	return slices.ContainsFunc(reached(l.root, func(*shape) bool { return true }), func(start *shape) bool {
		return slices.Contains(reached(start, func(s *shape) bool { return s.kind == kindReference || s.kind.isCombined() })[1:], start)
	})
}

// reached lists start, and then each shape that is reached from it through shapes that pass.
func reached(start *shape, passes func(*shape) bool) []*shape {
	all := []*shape{start}
	for i := 0; i < len(all); i++ {
		for _, next := range append(all[i].children(), all[i].target) {
			if next != nil && passes(all[i]) && !slices.Contains(all[1:], next) {
				all = append(all, next)
			}
		}
	}
	return all
}

func inDraft(metaschema, object string) string {
	return `{"$schema":"` + metaschema + `",` + object[1:]
}

// cases are what the generator does not reach.
func cases() []pairs.Pair {
	var all []pairs.Pair
	add := func(old, text string) {
		all = append(all, mustStayLocal(pairs.Pair{Old: pairs.Schema{Text: old}, New: pairs.Schema{Text: text}}))
	}
	for _, text := range []string{
		"true", "false", "null", "1", `"string"`, "[]", "{} x", "{}{", "truex", "true x", "{,}", `{"a":1,}`, "/**/{}", "\ufeff{}", "{'a':1}", `{"a":1,"b":2,"a":3}`,
		`{"default":[NaN,Infinity,-Infinity,+Infinity,-INF,+INF]}`, `{"default":INF}`, `{"maximum":NaN}`, `{"title":NaN}`, `{"default":+1}`, `{"default":.5}`,
		`{"default":[1e0,1.0e1,10e-1,0e0,0.000000,0.0000000,-0e-3,1e999999999,100e-2]}`, `{"default":1e9999999999}`, `{"$schema":1}`, `{"$schema":null}`, `{"$schema":"other"}`,
		`{"$schema":"http://json-schema.org/draft-04/schema#x","exclusiveMinimum":true}`, `{"$schema":"http://json-schema.org/schema","exclusiveMinimum":true}`,
		`{"$schema":"http://json-schema.org/draft-03/schema#","required":true}`, `{"$schema":"http://json-schema.org/draft/2020-12/schema#","items":[]}`,
	} {
		add("{}", text)
	}
	for _, metaschema := range []string{draft4URL, draft7URL, draft2020URL} {
		for _, text := range oddSchemas() {
			add(inDraft(metaschema, text), inDraft(metaschema, text[:len(text)-1]+`,"title":"t"}`))
		}
		for _, change := range oddChanges() {
			add(inDraft(metaschema, change[0]), inDraft(metaschema, change[1]))
		}
	}
	for _, pattern := range oddPatterns() {
		// The verdict shows whether the pattern matches each name.
		patterned := `"patternProperties":{` + jsontree.NewString(pattern).String() + `:{"type":"null"}}`
		add(`{`+patterned+`}`, `{"properties":{"a":false,"ab":false,"aa":false,"A1":false,"a-b":false,"é":false,"a\n":false,"]":false,"a b":false},`+patterned+`}`)
	}
	return all
}

func oddSchemas() []string {
	return []string{
		`{"type":[]}`, `{"type":"any"}`, `{"type":["string","string"]}`, `{"type":[{}]}`, `{"enum":[]}`, `{"oneOf":[]}`, `{"allOf":{}}`, `{"required":[1]}`,
		`{"minLength":-1}`, `{"minLength":1.0}`, `{"maxLength":2147483648}`, `{"maxItems":"1"}`, `{"multipleOf":0}`, `{"multipleOf":-1}`, `{"multipleOf":1e400}`,
		`{"items":true}`, `{"items":[]}`, `{"items":[true]}`, `{"not":false}`, `{"dependencies":{"a":true}}`, `{"dependencies":{"a":1}}`, `{"then":1}`, `{"contains":1}`,
		`{"properties":{"id":true,"$id":true}}`, `{"properties":{"$id":"a b"}}`, `{"properties":{"$ref":{"type":"string"}}}`, `{"properties":{"$$a":{}}}`,
		`{"$id":"a b","id":"a b"}`, `{"$id":1,"id":1}`, `{"$id":"","id":""}`, `{"$id":"#","id":"#"}`, `{"$id":"a:","id":"a:"}`, `{"$id":"é/%41","id":"é/%41"}`,
		`{"deprecated":1}`, `{"readOnly":1}`, `{"format":1}`, `{"description":null}`, `{"$defs":1}`, `{"$defs":{"a":1}}`, `{"definitions":{"a":{"type":"x"}}}`,
		`{"$ref":"#"}`, `{"$ref":""}`, `{"$ref":1}`, `{"$ref":"#/"}`, `{"$ref":"#nowhere"}`, `{"$ref":"#/nowhere"}`, `{"$ref":"nowhere.json"}`, `{"$ref":"app://nowhere/x"}`,
		`{"$ref":"#/x/0","x":[{}]}`, `{"$ref":"#/x/1","x":[{}]}`, `{"$ref":"#/x","x":1}`, `{"$ref":"#/x","x":true}`, `{"$ref":"#/x/","x":{"":1}}`, `{"$ref":"#/x","x":{},"type":"x"}`,
		`{"$ref":"#/a b","a b":{}}`, `{"$ref":"#/a%20b","a b":{}}`, `{"$ref":"#/a+b","a+b":{}}`, `{"$ref":"#/a~1b~0","a/b~":{}}`, `{"$ref":"#/a<b>","a<b>":{}}`, `{"$ref":"#/a[b]","a[b]":{}}`,
		`{"not":{"$ref":"#"},"examples":[{"$id":"a b","id":"a b"}]}`, `{"examples":[{"$id":"app://x/a","type":1}]}`,
		`{"$id":"app://x/r","id":"app://x/r","not":{"$ref":"app://x/r"}}`, `{"$id":"app://x/r","id":"app://x/r","x":{},"not":{"$ref":"r#/x"}}`,
		`{"$id":"app://x/r","id":"app://x/r","$defs":{"a":{"$id":"a","id":"a"}},"not":{"$ref":"a"}}`,
		`{"$id":"app://x/r","id":"app://x/r","$defs":{"a":{"$id":"app://x/a","id":"app://x/a"}},"not":{"$ref":"a"}}`,
		`{"definitions":{"a":{"$id":"app://x/a"}}}`, `{"$defs":{"a":{"$id":"app://x/a"},"b":{"$id":"app://x/a"}}}`, `{"definitions":{"a":{"$anchor":"a"}}}`,
		`{"properties":{"a":{"$id":"#/properties/a","type":"string"},"b":{"$ref":"#/properties/a"}}}`,
		`{"$id":"urn:x:r","id":"urn:x:r","x":{},"not":{"$ref":"#/x"}}`, `{"$id":"urn:x:r","$defs":{"a":{"$anchor":"a","not":{"$ref":"#/$defs/b"}},"b":{}}}`,
		`{"$dynamicAnchor":"n","items":{"$dynamicRef":"#n"}}`, `{"$defs":{"a":{"$dynamicAnchor":"n","type":"string"}},"items":{"$dynamicRef":"#n"}}`,
		`{"$recursiveAnchor":true,"items":{"$recursiveRef":"#"}}`, `{"oneOf":[{"$id":"a","id":"b"},{"type":"null"}]}`,
		`{"oneOf":[{"$defs":{"a":{"type":"string"}}},{"type":"null"}]}`, `{"oneOf":[{"$defs":{"a":{"items":{"$ref":"#"}}}},{"type":"null"}]}`,
		`{"oneOf":[{"unevaluatedProperties":{"$ref":"#"}},{"type":"null"}]}`, `{"oneOf":[{"dependencies":{},"dependentRequired":{"a":["b"]}},{"type":"null"}]}`,
		`{"oneOf":[{"prefixItems":[{}],"items":false,"additionalItems":false},{"type":"null"}]}`,
	}
}

func oddChanges() [][2]string {
	const chain = `{"properties":{"a":{"$ref":"#/$defs/a"}},"$defs":{"a":{"$ref":"#/$defs/b"},"b":{"type":"%"}}}`
	const tree = `{"properties":{"v":{"type":"%"},"next":{"$ref":"#"},"all":{"items":{"$ref":"#"}}}}`
	const dynamic = `{"$defs":{"a":{"$dynamicAnchor":"n","type":"%"}},"items":{"$dynamicRef":"#n"}}`
	const inner = `"items":{"$id":"app://x/in","$defs":{"a":{"$dynamicAnchor":"n"}},"items":{"$dynamicRef":"#n"}}}`
	const overriding = `{"$defs":{"a":{"$dynamicAnchor":"n","type":"%"}},` + inner
	const overridingSecond = `{"$defs":{"a":{},"b":{"$dynamicAnchor":"n","type":"%"}},` + inner
	var many []string
	for _, c := range "abcdefghijklmnopqrstuvwxyz" {
		many = append(many, `"`+string(c)+`_id":{"type":"%"}`)
	}
	changes := [][2]string{
		{`{"multipleOf":0.01}`, `{"multipleOf":0.1}`}, {`{"multipleOf":2}`, `{"multipleOf":2.0}`}, {`{"multipleOf":4}`, `{"multipleOf":0.5}`},
		{`{"multipleOf":4294967298}`, `{"multipleOf":4}`}, {`{"exclusiveMaximum":5}`, `{"exclusiveMaximum":4}`},
		{`{"exclusiveMaximum":5}`, `{"exclusiveMaximum":4,"maximum":9}`}, {`{"exclusiveMaximum":5,"maximum":3}`, `{"exclusiveMaximum":4,"maximum":3}`},
		{`{"maximum":9007199254740993}`, `{"maximum":9007199254740992}`}, {`{"maxLength":2.5}`, `{"maxLength":2}`},
		{`{"type":"string","connect.type":"bytes"}`, `{"type":"number","connect.type":"bytes"}`}, {`{"type":"string","connect.type":null}`, `{"type":"number"}`},
		{`{"oneOf":[{"type":"null"},{"type":"null"}]}`, `{"oneOf":[{"type":"null"}]}`}, {`{"oneOf":[{"const":1},{"const":1.0}]}`, `{"oneOf":[{"const":1}]}`},
		{`{"oneOf":[true,{}]}`, `{"oneOf":[{}]}`}, {`{"oneOf":[{"enum":[1,2]},{"enum":[2,1]}]}`, `{"oneOf":[{"enum":[1,2]}]}`},
		{`{"oneOf":[{"type":"null","title":"a"},{"type":"null"}]}`, `{"oneOf":[{"type":"null"}]}`},
		{`{"oneOf":[{"type":"integer"},{"type":"number"}]}`, `{"oneOf":[{"type":"number"},{"type":"integer","title":"a"}]}`},
	}
	for _, text := range []string{chain, tree, dynamic, overriding, overridingSecond, `{"properties":{` + strings.Join(many, ",") + `}}`, `{"properties":{` + strings.Join(many[:12], ",") + `}}`} {
		changes = append(changes, [2]string{strings.ReplaceAll(text, "%", "string"), strings.ReplaceAll(text, "%", "null")})
	}
	return changes
}

func oddPatterns() []string {
	return append(strings.Fields(`a ^a$ ^a\z ^a\Z a|é ^.$ (?s)^..$ (?m)^a$ (?i)^a\d (?i:A)B (?iu)É (?i)É (?x)^a\ b#c (?-i)a (?) (?z) (?#c) (?P<n>a) (?<n>a)\k<n> (?<n_1>a) (?<n>a)(?<n>b)
		\k<n> (a)\1 \1 \8 \0 \0141 \x61 \x6 \x{e9} \x{110000} \u00e9 \u{e9} \u00 \cJ \c \e \y \E \_ \- \/ \é \ \Qa-\E \Q] \b1 a\b \Bb \R \h \v \X \G \A \N
		a{2} a{1,} a{,2} a{2,1} a{ { } {1} a{1}{2} ^{a}$ a{99999999999} a** a*+a a+?b a?? * + ? ^* (*) (|a) ( ) (?>a+)a (a|ab)$ (a*)*b ^(a?){2}$
		(?=a). ^(?!a) (?<=a)b (?<!a)b (?<=a*)b (?<=a+)b (?<=(ab)*)b (?<=a|bc)b (?<=\1)b (?<=a{1,3})b
		[ ] [] [^] []] [^]] [a-] [-a] [b-a] [a-\d] [\w-.] [\d-a] [a-c-e] [[] [a[b]] [^a[b]] [a-z&&[^a]] [a&&] [&&a] [&&] [a&b] [\b] [\1] [\A] [\v-z] [[:alpha:]] [\p{L}] [\Q]\E] [a-[b]]
		\pL \p{L} \P{L} \p{Lu} \p{Letter} \p{IsLetter} \p{IsLatin} \p{Latin} \p{script=Latin} \p{Script=Latin} \p{gc=Ll} \p{IsL} \p{Alpha} \p{alpha} \p{Punct} \p{InBasicLatin} \p{ \p{} \p \p{LC} \p{Cn} \p{L&}
		^\w+$ (?U)^\w$ \W \s \S \D`), "", "a b", "(?x)a b")
}
