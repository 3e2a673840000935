package jsonschema

import (
	"math/rand/v2"
	"strings"
	"testing"

	otherschema "github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/kafsim/kafsim/broker/registry/internal/schema"
)

func TestEncodeNamesTheField(t *testing.T) {
	const order = `{"type":"object","required":["id"],"additionalProperties":false,"properties":{
		"id":{"type":"integer","minimum":1},"at":{"format":"date-time"},"state":{"enum":["new","paid"]},
		"lines":{"uniqueItems":true,"items":{"oneOf":[{"type":"null"},{"$ref":"#/definitions/line"}]}}},
		"definitions":{"line":{"type":"object","properties":{"sku":{"pattern":"^(?!X)\\w+$"},"price":{"multipleOf":0.01}}}}}`
	for _, c := range []struct{ schema, json, want string }{
		{order, `{"id": 1.0, "at": "2024-05-17T09:30:00+02:00", "lines": [null, {"sku": "A1", "price": 19.99}]}`, ""},
		{order, `{}`, "field id: is missing, and is required"},
		{order, `[]`, "expected object, not an array"},
		{order, `{"id":0}`, "field id: 0 is less than the minimum of 1"},
		{order, `{"id":1,"other":1}`, "field other: is not allowed by the schema"},
		{order, `{"id":1,"at":"today"}`, `field at: "today" is not in the format date-time`},
		{order, `{"id":1,"state":"old"}`, `field state: "old" is not in the enum ["new","paid"]`},
		{order, `{"id":1,"lines":[{"sku":"X1"}]}`, `field lines[0].sku: "X1" does not match the pattern "^(?!X)\\w+$"`},
		{order, `{"id":1,"lines":[{"price":0.001}]}`, "field lines[0].price: 0.001 is not a multiple of 0.01"},
		{order, `{"id":1,"lines":[{"price":1e999999999}]}`, ""},
		{order, `{"id":1,"lines":[{"price":1},{"price":1.0}]}`, "field lines[1]: repeats item 0, and uniqueItems is true"},
		{order, `{"id":1,"lines":[1]}`, "field lines[0]: 1 matches no schema of oneOf"},
		{order, `{"id":1}x`, "invalid JSON at column 9: text follows the end of the value"},
		{inDraft(draft2020URL, order), `{"id":1,"at":"today"}`, ""},
		{`{"$ref":"#"}`, "1", "validation takes too many steps, or the schema refers to itself without end"},
		{chain(60, `{"allOf":[@,@]}`, "{}"), "1", "validation takes too many steps, or the schema refers to itself without end"},
		{`{"not":{"pattern":"^(a+)+$"}}`, `"` + strings.Repeat("a", 60) + `!"`, "validation takes too many steps, or the schema refers to itself without end"},
	} {
		payload, err := mustParse(t, c.schema).Encode([]byte(c.json), "")
		if c.want == "" && string(payload) != c.json || c.want != "" && (err == nil || err.Error() != c.want) {
			t.Errorf("%s: got %s, %v; want %s", c.json, payload, err, c.want)
		}
	}
}

func TestDecodeShowsAnyJSON(t *testing.T) {
	s := mustParse(t, `{"type":"string"}`)
	if got, _, err := s.Decode([]byte(`{"a": 1}`)); string(got) != `{"a": 1}` {
		t.Errorf("got %s, %v", got, err)
	}
	for _, payload := range []string{"", `{"a"`, "\"\xff\"", "1 2", "NaN", strings.Repeat("[", 1<<16)} {
		if _, _, err := s.Decode([]byte(payload)); err == nil {
			t.Errorf("%.20q was decoded", payload)
		}
	}
}

func TestFormats(t *testing.T) {
	for format, c := range map[string]struct{ valid, invalid string }{
		"date-time": {"2024-02-29t09:30:00.5z", "2023-02-29T09:30:00Z"}, "date": {"2024-05-17", "2024-5-17"}, "time": {"09:30:00+02:00", "09:30:00"},
		"email": {"a.b@example.test", "A <a@example.test>"}, "hostname": {"a-b.example.test", "-a.example.test"},
		"ipv4": {"192.0.2.1", "::1"}, "ipv6": {"2001:db8::1", "192.0.2.1"},
		"uri": {"urn:x:y", "a/b"}, "uri-reference": {"a/b", "a b"}, "uri-template": {"/{a}", "/{a"},
		"json-pointer": {"/a~1b", "/a~2"}, "relative-json-pointer": {"1/a", "01/a"}, "regex": {"a+", "a("},
	} {
		check := formatCheck(format, draft7)
		if !check(c.valid) || check(c.invalid) {
			t.Errorf("%s: %s gives %t, and %s %t", format, c.valid, check(c.valid), c.invalid, check(c.invalid))
		}
	}
}

func (g *generator) value(depth int) string {
	switch n := g.IntN(10); {
	case depth > 0 && n < 5:
		return "{" + g.several(g.IntN(2), func(int) string { return `"` + g.propertyName() + `":` + g.value(depth-1) }) + "}"
	case depth > 0 && n < 7:
		return "[" + g.several(g.IntN(3), func(int) string { return g.value(depth - 1) }) + "]"
	}
	return g.pick("null", "true", "0", "1", "2.5", "6", "-3", "100", `""`, `"a"`, `"b"`, `"abc123"`, "[1]", `{"k":1}`)
}

// TestValidationAgainstAnotherLibrary tries random values on generated schemas that both take.
func TestValidationAgainstAnotherLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var valid, invalid int
	for range 1500 {
		g := &generator{Rand: random}
		g.metaschema = g.pick(draft4URL, draft6URL, draft7URL, draft2020URL, draft2020URL)
		text := g.document(2, g.chance(35)).String()
		s, err := Parse(schema.Source{Text: text, Strict: true})
		// The other library gives "dependencies" a meaning in 2020-12 too, and checks more formats.
		if err != nil || strings.Contains(text, `"format"`) || g.modern() && strings.Contains(text, `"dependencies"`) {
			continue
		}
		compiler := otherschema.NewCompiler()
		compiler.UseLoader(otherschema.SchemeURLLoader{}) // which opens nothing
		document, _ := otherschema.UnmarshalJSON(strings.NewReader(text))
		if err := compiler.AddResource("app://test/root.json", document); err != nil {
			t.Fatal(err)
		}
		other, err := compiler.Compile("app://test/root.json")
		for i := 0; err == nil && i < 20; i++ {
			json := g.value(3)
			value, _ := otherschema.UnmarshalJSON(strings.NewReader(json))
			_, got := s.Encode([]byte(json), "")
			switch want := other.Validate(value); {
			case got != nil && strings.Contains(got.Error(), "refers to itself"): // which the specification leaves undefined
			case (got == nil) != (want == nil):
				t.Fatalf("%s\n%s: got %v, want %v", text, json, got, want)
			case got == nil:
				valid++
			default:
				invalid++
			}
		}
	}
	t.Logf("%d valid, %d invalid", valid, invalid)
	if valid < 2000 || invalid < 2000 {
		t.Error("too few values were tried")
	}
}
