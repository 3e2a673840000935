package protobuf

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kafsim/kafsim/broker/registry/internal/schema"
)

func TestRefusalsSayWhy(t *testing.T) {
	nest := func(opening, inner, closing string) string {
		return strings.Repeat(opening, 100_000) + inner + strings.Repeat(closing, 100_000)
	}
	for _, c := range []struct{ text, want string }{
		{"message {", "Could not parse Protobuf - Syntax error in :1:9: expected a word"},
		{"// 😀\nmessage M {\n  /* 😀 */ int32 a = 1;\n}", "Syntax error in :3:12: unexpected label: int32"},
		{"/* a\n */ message M { optional int32 a = 1; / }", "Syntax error in :2:41: expected '//' or '/*'"},
		{"message M { optional X a = 1; }", "Could not resolve type: X"},
		{"message M { map<bytes, M> a = 1; }", "map key must be non-byte, non-floating point scalar: bytes"},
		{"// nothing\n", "the schema is empty"},
		{"package .a;", "begins or ends with a dot"},
		{"message M { optional string a = 1 [default = []]; }", "default must be a single value"},
		{nest("message M {", "", "}"), "nested more than 200 deep"},
		{"message M {" + nest("map<int32,", "M", ">") + " m = 1; }", "nested more than 200 deep"},
		{"option a = " + nest("{a:", "1", "}") + ";", "nested more than 200 deep"},
		{"option a = " + nest("[", "", "]") + ";", "nested more than 200 deep"},
		{"option (a)" + nest(".b", "", "") + " = 1;", "nested more than 200 deep"},
		{"package a" + nest(".b", "", "") + ";", "over 2048 bytes or 400 parts"},
		{"option a = " + strings.Repeat("{a:", 190) + "[" + nest("1,", "", "") + "]" + strings.Repeat("}", 190) + ";", "over 16 MiB"},
		{"package " + strings.Repeat("a", 2000) + "; message M {" + nest("enum E {}", "", "") + "}", "over 16 MiB"},
		{"package " + strings.Repeat("a", 2000) + "; message M {" + strings.Repeat("map<int32, M> m = 1;", 10_000) + "}", "over 16 MiB"},
	} {
		if _, err := Parse(schema.Source{Text: c.text, Strict: true}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.50q: %v, want %s", c.text, err, c.want)
		}
	}
}

func TestNestingUpToTheLimit(t *testing.T) {
	mustParse(t, strings.Repeat("message M {", schema.MaxDepth)+strings.Repeat("}", schema.MaxDepth))
	for depth, valid := range map[int]bool{maxDescriptorDepth: true, maxDescriptorDepth + 1: false} {
		m := named("M")
		for range depth - 1 {
			inner := m
			m = named("M")
			m.addBytes(messageMessages, inner)
		}
		var f encoded
		f.addBytes(fileMessages, m)
		if _, err := Parse(schema.Source{Text: base64.StdEncoding.EncodeToString(f)}); (err == nil) != valid {
			t.Errorf("a descriptor %d deep: %v", depth, err)
		}
	}
}

func TestLookingUpNamesIsBounded(t *testing.T) {
	parse := func(pkg string, fields int, strict bool) (schema.Schema, error) {
		var text strings.Builder
		for i := range fields {
			fmt.Fprintf(&text, "T f%d = %[1]d;", i+1)
		}
		top := schema.Reference{Name: "t.proto", Source: &schema.Source{Text: "message T {}"}}
		return Parse(schema.Source{Text: proto3 + `import "t.proto"; package ` + pkg + "; message M {" + text.String() + "}", References: []schema.Reference{top}, Strict: strict})
	}
	deep := "abcd" + strings.Repeat(".abcd", 390)
	imported, err := parse(deep, 1000, false)
	if err != nil {
		t.Fatal(err)
	}
	_, validating := parse(deep, 1000, true)
	_, serializing := imported.Format("serialized")
	_, encoding := imported.Encode([]byte("{}"), "")
	_, _, decoding := imported.Decode([]byte{0})
	for i, got := range []any{validating, serializing, encoding, decoding, imported.Incompatibilities(imported, false)} {
		if !strings.Contains(fmt.Sprint(got), "looking up its names takes over") {
			t.Errorf("job %d gave %v", i, got)
		}
	}

	// About the largest schema that can be stored, at a usual depth.
	large, err := parse("com.example.shop.orders.v1", 50_000, true)
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(large.CheckFields(), large.Incompatibilities(large, false)); got != "<nil> []" {
		t.Error(got)
	}
}

func TestOnlyAStrictParseResolvesTypes(t *testing.T) {
	s, err := Parse(schema.Source{Text: "message M { optional X a = 1; }"})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := s.Normalize(); err == nil {
		t.Error("a schema with an unknown type was normalized")
	}
}

func TestFieldChecks(t *testing.T) {
	s := mustParse(t, proto3+"message M { int32 a = 1; oneof o { int32 b = 1; } message N { int32 c = 1; } }")
	if !s.HasField("a") || s.HasField("b") || s.HasField("c") {
		t.Error("only a is a field of the top level")
	}
	if err := s.CheckFields(); err == nil || !strings.Contains(err.Error(), `M.a: Field number 1 has already been used in "M" by field "b".`) {
		t.Errorf("got %v", err)
	}
	if err := mustParse(t, everything).CheckFields(); err != nil {
		t.Error(err)
	}
}

// In a reference where every message has every other as a field, the paths to compare are beyond counting.
func TestComparisonOfATangledReferenceEnds(t *testing.T) {
	parse := func(last string) schema.Schema {
		text := proto3
		for i := range 25 {
			text += fmt.Sprintf("message T%d {", i)
			for j := range 25 {
				text += fmt.Sprintf(" T%d f%[1]d = %d;", j, j+1)
			}
			text += "}"
		}
		reference := schema.Reference{Name: "t.proto", Source: &schema.Source{Text: strings.TrimSuffix(text, "}") + last + "}"}}
		s, err := Parse(schema.Source{Text: proto3 + "message M { T0 t = 1; }", References: []schema.Reference{reference}})
		if err != nil {
			t.Fatal(err)
		}
		return s
	}
	old := parse("int32 n = 99;")
	if got := parse("int64 n = 99;").Incompatibilities(old, false); got != nil {
		t.Errorf("a wider integer is incompatible: %s", got[0])
	}
	got := parse("string n = 99;").Incompatibilities(old, false)
	if len(got) > schema.MaxMessages || !slices.ContainsFunc(got, func(s string) bool { return strings.Contains(s, "'#/T24/99'") }) {
		t.Errorf("%d messages, and the changed field must be in one", len(got))
	}
}

// No text and no descriptor may cause a panic.
func FuzzParse(f *testing.F) {
	for i, pair := range cases() {
		if i%10 == 0 && len(pair.New.Text) < 2000 {
			f.Add(pair.New.Text)
		}
	}
	f.Add(everything)
	other := mustParse(f, legacy)
	f.Fuzz(func(t *testing.T, text string) {
		raw := base64.StdEncoding.EncodeToString([]byte(text))
		for _, source := range []schema.Source{{Text: text}, {Text: raw}} {
			s, err := Parse(source)
			if err != nil {
				continue
			}
			_, _ = s.Normalize()
			_, _ = s.Format("serialized")
			_, _ = s.Format("ignore_extensions")
			_, _ = s.Encode([]byte(`{"a":1}`), "")
			_, _, _ = s.Decode([]byte{0, 0x0a, 2, 8, 1})
			s.Incompatibilities(other, false)
			other.Incompatibilities(s, false)
			s.Incompatibilities(s, false)
		}
	})
}

func BenchmarkParse10KB(b *testing.B) {
	text := proto3 + "package shop.v1;\n"
	for i := 0; len(text) < 10_000; i++ {
		text += fmt.Sprintf("message M%d {\n", i)
		for j := range 20 {
			text += fmt.Sprintf("  %s field_%d = %d;\n", []string{"string", "int64", "M0", "map<string, M0>"}[j%4], j, j+1)
		}
		text += "}\n"
	}
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		mustParse(b, text)
	}
}
