package jsonschema

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kafsim/kafsim/broker/registry/internal/schema"
)

func mustParse(t testing.TB, text string) schema.Schema {
	t.Helper()
	s, err := Parse(schema.Source{Text: text, Strict: true})
	if err != nil {
		t.Fatalf("%.200s: %v", text, err)
	}
	return s
}

func TestNothingIsOpened(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("%s was fetched", r.URL)
		fmt.Fprint(w, "{}")
	}))
	defer server.Close()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("other.json", []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	file, _ := filepath.Abs("other.json")
	file = filepath.ToSlash(file)
	for _, metaschema := range []string{draft4URL, draft7URL, draft2020URL} {
		for _, text := range []string{
			`{"$ref":"other.json"}`, `{"$ref":"` + file + `"}`, `{"$ref":"file://` + file + `"}`, `{"$ref":"` + server.URL + `/other.json#"}`,
			`{"$id":"` + server.URL + `/root.json","id":"` + server.URL + `/root.json","not":{"$ref":"other.json"}}`,
		} {
			source := schema.Source{Text: inDraft(metaschema, text), Strict: true}
			if _, err := Parse(source); err == nil || !strings.Contains(err.Error(), "opens no file or URL") {
				t.Errorf("%s: got %v", source.Text, err)
			}
			source.Strict = false
			imported, _ := Parse(source)
			if _, err := imported.Encode([]byte("1"), ""); err == nil || len(imported.Incompatibilities(imported, false)) == 0 {
				t.Errorf("%s: it can be used once it is imported", source.Text)
			}
		}
		mustParse(t, inDraft(metaschema, `{"not":{"$schema":"`+server.URL+`/meta.json"}}`))
	}
	mustParse(t, `{"$schema":"`+server.URL+`/meta.json"}`)
}

// TestReferencesByURL has the ids that people use, which the recording cannot, since Confluent might fetch them.
func TestReferencesByURL(t *testing.T) {
	for _, metaschema := range []string{draft7URL, draft2020URL} {
		for _, name := range []string{"address.json", "https://example.test/schemas/address.json"} {
			s, err := Parse(schema.Source{
				Text:       inDraft(metaschema, `{"$id":"https://example.test/schemas/order.json","properties":{"to":{"$ref":"`+name+`#/definitions/zip"}}}`),
				References: []schema.Reference{{Name: name, Source: &schema.Source{Text: `{"definitions":{"zip":{"type":"string"}}}`}}},
				Strict:     true,
			})
			if err != nil {
				t.Fatal(err)
			}
			if _, err := s.Encode([]byte(`{"to":1}`), ""); err == nil || err.Error() != "field to: expected string, not 1" {
				t.Errorf("%s, %s: got %v", metaschema, name, err)
			}
		}
	}
}

func TestRefusalsNameThePlace(t *testing.T) {
	for text, want := range map[string]string{
		`{"properties":{"a":{"items":[{"type":"text"}]}}}`: `#/properties/a/items/0: "text" is not a type`,
		`{"properties":{"a":{"required":true}}}`:           "#/properties/a: required must be of the type array, not true",
		`{"pattern":"^{a}$"}`:                              `#: the pattern "^{a}$" is invalid in Java: a repetition or an escape lacks a valid number`,
		"{\n\"type\": string}":                             "invalid JSON at line 2, column 9: found 's' where a value should be",
	} {
		if _, err := Parse(schema.Source{Text: text, Strict: true}); err == nil || err.Error() != want {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestFields(t *testing.T) {
	s := mustParse(t, `{"properties":{"a":{"properties":{"$$b":{}}}}}`)
	if !s.HasField("a") || s.HasField("$$b") || s.CheckFields() != nil {
		t.Error("want only the top-level fields to count")
	}
	if mustParse(t, `{"properties":{"$$b":{}}}`).CheckFields() == nil {
		t.Error("a name that starts with $$ passed")
	}
}

// repeat joins count copies of format, in which $i is the index and $j the next.
func repeat(count int, format string) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = strings.NewReplacer("$i", fmt.Sprint(i), "$j", fmt.Sprint(i+1)).Replace(format)
	}
	return strings.Join(parts, ",")
}

// chain has definitions of which each refers to the next where link says @.
func chain(length int, link, last string) string {
	link = strings.ReplaceAll(link, "@", `{"$ref":"#/$defs/d$j"}`)
	return fmt.Sprintf(`{"$ref":"#/$defs/d0","$defs":{%s,"d%d":%s}}`, repeat(length, `"d$i":`+link), length, last)
}

func TestLimitsOfSchemas(t *testing.T) {
	nested := func(depth int, open string) string {
		return strings.Repeat(open, depth) + "true" + strings.Repeat("}", depth)
	}
	mustParse(t, nested(schema.MaxDepth, `{"not":`))
	for text, want := range map[string]string{
		nested(schema.MaxDepth+1, `{"not":`):                 "more than 200 levels",
		nested(60, `{"type":["array","array"],"items":`):     "too many parts",
		chain(3000, `{"items":@}`, "{}"):                     "more than 2000 levels",
		`{"$id":"` + strings.Repeat("a", 2001) + `"}`:        "more than 2000 bytes",
		`{"pattern":"` + strings.Repeat("(", 1<<16) + `"}`:   "nested too deeply",
		`{"default":` + strings.Repeat("1", 1001) + `}`:      "more than 1000 characters",
		inDraft(draft2020URL, `{"not":{"$dynamicRef":"#"}}`): "leads back to itself",
	} {
		if _, err := Parse(schema.Source{Text: text, Strict: true}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %.300v, want %s", text, err, want)
		}
	}
}

func TestSharedDefinitionsTakeNoExponentialTime(t *testing.T) {
	for _, metaschema := range []string{draft7URL, draft2020URL} {
		doubling := func(last string) schema.Schema {
			return mustParse(t, inDraft(metaschema, chain(60, `{"properties":{"a":@,"b":@}}`, last)))
		}
		integers, numbers := doubling(`{"type":"integer"}`), doubling(`{"type":"number"}`)
		if got := numbers.Incompatibilities(integers, false); got != nil {
			t.Errorf("got %v", got)
		}
		if got := integers.Incompatibilities(numbers, false); len(got) == 0 || len(got) > schema.MaxMessages || !strings.Contains(got[0], "TYPE_NARROWED") {
			t.Errorf("got %d messages: %.200v", len(got), got)
		}
	}
}

func TestComparisonHasALimit(t *testing.T) {
	slow := `{"patternProperties":{"^(a+)+$":{}}`
	for _, pair := range [][2]string{
		{chain(60, `{"properties":{"a":@,"b":@}}`, `{"items":{"$ref":"#/$defs/d0"}}`)},
		{slow + `}`, slow + `,"properties":{"` + strings.Repeat("a", 60) + `!":{}}}`},
	} {
		if pair[1] == "" {
			pair[1] = pair[0]
		}
		if got := mustParse(t, pair[1]).Incompatibilities(mustParse(t, pair[0]), false); !slices.Equal(got, []string{schema.TooComplex}) {
			t.Errorf("%.80s: got %.200v", pair[1], got)
		}
	}
}

// FuzzParse holds that the stored text is valid and stays as it is, and that nothing panics.
func FuzzParse(f *testing.F) {
	g := &generator{Rand: rand.New(rand.NewPCG(1, 2))}
	for range 40 {
		pair := generatePair(g.Rand)
		f.Add(pair.Old.Text, pair.New.Text, g.value(3))
	}
	f.Fuzz(func(t *testing.T, old, text, json string) {
		s, err := Parse(schema.Source{Text: text, Strict: true})
		if err != nil {
			return
		}
		if stored := mustParse(t, s.Text()); stored.Text() != s.Text() {
			t.Fatalf("%s is stored again as %s", s.Text(), stored.Text())
		}
		if payload, err := s.Encode([]byte(json), ""); err == nil {
			if got, _, err := s.Decode(payload); string(got) != json {
				t.Fatalf("%s decodes to %s, %v", json, got, err)
			}
		}
		if writer, err := Parse(schema.Source{Text: old}); err == nil {
			s.Incompatibilities(writer, false)
		}
	})
}

func BenchmarkParse10KB(b *testing.B) {
	text := `{"type":"object","properties":{` + repeat(125, `"field_$i":{"type":["null","string"],"maxLength":9,"description":"Field $i."}`) + "}}"
	for name, metaschema := range map[string]string{"draft-07": draft7URL, "2020-12": draft2020URL} {
		text := inDraft(metaschema, text)
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				mustParse(b, text)
			}
		})
	}
}
