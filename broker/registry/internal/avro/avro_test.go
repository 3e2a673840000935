package avro

import (
	"fmt"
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

func TestStoredSchemasAreSparedSomeChecks(t *testing.T) {
	for text, wantStored := range map[string]bool{
		record(`{"name":"a","type":"int","default":"x"}`):        true,
		record(`{"name":"é","type":"int"}`):                      true,
		`{"type":"fixed","name":"F","namespace":"a-b","size":1}`: true,
		record(`{"name":"a-b","type":"int"}`):                    false,
	} {
		_, newErr := Parse(schema.Source{Text: text, Strict: true})
		_, storedErr := Parse(schema.Source{Text: text})
		if newErr == nil || (storedErr == nil) != wantStored {
			t.Errorf("%s: as a new schema %v, as a stored one %v", text, newErr, storedErr)
		}
	}
}

func TestHasField(t *testing.T) {
	if s := mustParse(t, orderType); !s.HasField("id") || s.HasField("price") {
		t.Error("want only the top-level fields")
	}
	if mustParse(t, `{"type":"enum","name":"E","symbols":["A"]}`).HasField("A") {
		t.Error("a symbol is not a field")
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

// doubling has records of which each holds the one before twice, so the last has 2^60 leaves.
func doubling(leaf, fallback string) string {
	return record(`{"name":"f0","type":{"type":"record","name":"T0","fields":[{"name":"v","type":` + leaf + `}]}` + fallback + `},` +
		repeat(60, `{"name":"f$j","type":{"type":"record","name":"T$j","fields":[{"name":"a","type":"T$i"`+fallback+`},{"name":"b","type":"T$i"`+fallback+`}]}`+fallback+`}`))
}

func TestLimitsOfSchemas(t *testing.T) {
	arrays := func(depth int) string {
		return strings.Repeat(`{"type":"array","items":`, depth) + `"int"` + strings.Repeat("}", depth)
	}
	mustParse(t, arrays(schema.MaxDepth))
	for text, want := range map[string]string{
		arrays(schema.MaxDepth + 1): "more than 200 levels",
		strings.Repeat("[", 1<<20):  "more than 200 levels",
		// Each of these is printed inside the one before.
		"[" + repeat(100, `{"type":"record","name":"T$i","fields":[{"name":"a","type":"T$j"}]}`) + `,{"type":"fixed","name":"T100","size":1}]`: "more than 200 levels",
		`{"type":"fixed","size":1,"name":"` + strings.Repeat("a", maxNameLength+1) + `"}`:                                                      "more than 500 bytes",
		record(`{"name":"a","type":{"type":"array","items":{"type":"record","name":"S","fields":[` + repeat(2000, `{"name":"f$i","type":"int","default":0}`) +
			`]}},"default":[` + repeat(2000, "{}") + `]}`): "too many steps",
	} {
		if _, err := Parse(schema.Source{Text: text, Strict: true}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %s", text, err, want)
		}
	}
}

func TestSharedTypesTakeNoExponentialTime(t *testing.T) {
	ints, longs := mustParse(t, doubling(`"int"`, "")), mustParse(t, doubling(`"long"`, ""))
	if got := longs.Incompatibilities(ints, false); got != nil {
		t.Errorf("got %v", got)
	}
	if got := ints.Incompatibilities(longs, false); len(got) != schema.MaxMessages {
		t.Errorf("got %d messages", len(got))
	}
	nulls := mustParse(t, doubling(`"null","default":null`, `,"default":{}`))
	if _, err := nulls.Encode([]byte("{}"), ""); err == nil || err.Error() != "the value is too large" {
		t.Errorf("encoding: %v", err)
	}
	if _, _, err := nulls.Decode(nil); err == nil || !strings.HasSuffix(err.Error(), "the value is too large") {
		t.Errorf("decoding: %v", err)
	}
}

func TestUnionsOfAlikeRecordsTakeNoExponentialTime(t *testing.T) {
	s := mustParse(t, `[{"type":"record","name":"A","fields":[{"name":"next","type":["null","A","B"]},{"name":"v","type":"int"}]},
		{"type":"record","name":"B","fields":[{"name":"next","type":["null","A","B"]},{"name":"v","type":"string"}]}]`)
	json := strings.Repeat(`{"next":`, 100) + "null" + strings.Repeat(`,"v":"b"}`, 100)
	payload, err := s.Encode([]byte(json), "")
	if got, _, _ := s.Decode(payload); err != nil || string(got) != json {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestComparisonHasALimit(t *testing.T) {
	enums := func(prefix string) schema.Schema {
		return mustParse(t, "["+repeat(1000, `{"type":"enum","name":"`+prefix+`$i","symbols":["A"]}`)+"]")
	}
	if got := enums("A").Incompatibilities(enums("B"), false); !slices.Equal(got, []string{schema.TooComplex}) {
		t.Errorf("got %.200v", got)
	}
}

// FuzzParse holds that the stored text, once it has been stored again, no longer changes.
func FuzzParse(f *testing.F) {
	for _, pair := range cases() {
		f.Add(pair.New.Text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Parse(schema.Source{Text: text, Strict: true})
		if err != nil {
			return
		}
		_, _ = s.Normalize() // it may refuse, but not panic
		stored, err := Parse(schema.Source{Text: s.Text()})
		if err != nil {
			return // as with Confluent, for a name that is found outside the namespace
		}
		stored.Incompatibilities(s, false)
		if again, err := Parse(schema.Source{Text: stored.Text()}); err != nil || again.Identity() != stored.Identity() {
			t.Fatalf("%s is not stable: %v", stored.Text(), err)
		}
	})
}

func BenchmarkParse10KB(b *testing.B) {
	text := record(repeat(120, `{"name":"field_$i","type":["null","string"],"default":null,"doc":"Field number $i."}`))
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		mustParse(b, text)
	}
}
