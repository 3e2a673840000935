package avro

import (
	"testing"

	"github.com/kafsim/kafsim/broker/registry/internal/schema"
)

func mustParse(t testing.TB, text string) schema.Schema {
	t.Helper()
	s, err := Parse(schema.Source{Text: text, Strict: true})
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return s
}

func TestStoredText(t *testing.T) {
	got := mustParse(t, `{"fields": [{"default": 1e2, "type": {"type": "double"}, "name": "x"}, // a comment
		{"name": "next", "type": ["null", "a.b.Node"]}], "name": "a.b.Node", "type": "record"}`).Text()
	want := `{"type":"record","name":"Node","namespace":"a.b","fields":[{"name":"x","type":"double","default":100.0},{"name":"next","type":["null","Node"]}]}`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
