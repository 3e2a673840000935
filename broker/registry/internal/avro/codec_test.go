package avro

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	otheravro "github.com/twmb/avro"

	"github.com/kafsim/kafsim/broker/registry/internal/pairs"
	"github.com/kafsim/kafsim/broker/registry/internal/schema"
)

const (
	decimalType   = `{"type":"bytes","logicalType":"decimal","precision":5,"scale":2}`
	timestampType = `{"type":"long","logicalType":"timestamp-millis"}`
	pointType     = `{"type":"record","name":"geo.Point","fields":[{"name":"x","type":"int"}]}`
	orderType     = `{"type":"record","name":"Order","fields":[{"name":"id","type":"long"},
		{"name":"lines","type":{"type":"array","items":{"type":"record","name":"Line","fields":[
			{"name":"price","type":` + decimalType + `},{"name":"at","type":["null",` + pointType + `],"default":null}]}},"default":[]},
		{"name":"tags","type":{"type":"map","values":{"type":"enum","name":"Tag","symbols":["A","B"]}},"default":{"k":"B"}}]}`
)

// codecCase has the JSON that Decode gives, and others that Encode takes for the same bytes.
type codecCase struct {
	schema, hex, json string
	also              []string
}

func codecCases() []codecCase {
	return []codecCase{
		{`"null"`, "", "null", nil},
		{`"boolean"`, "01", "true", nil},
		{`"long"`, "7f", "-64", []string{"-64.0", "-6.4e1"}},
		{`"long"`, "feffffffffffffffff01", "9223372036854775807", nil},
		{`"float"`, "cdcccc3d", "0.1", []string{"1e-1"}},
		{`"double"`, "000000000000f87f", `"NaN"`, nil},
		{`"double"`, "0000000000000080", "-0.0", nil},
		{`"string"`, "06666f6f", `"foo"`, []string{` "\u0066oo"` + "\r\n"}},
		{`"bytes"`, "0400ff", `"\u0000ÿ"`, nil},
		{`{"type":"array","items":"long"}`, "04063600", "[3,27]", nil},
		{`["null","string"]`, "020261", `"a"`, []string{`{"string":"a"}`}},
		{`["int","long"]`, "0202", `{"long":1}`, nil},
		{`["int","long"]`, "028080808010", "2147483648", nil},
		{`["float","double"]`, "02182d4454fb210940", "3.141592653589793", nil},
		{`["long","double"]`, "02000000000000f03f", "1.0", nil},
		{`["null","int"]`, "02d00f", "1000", []string{"1e3"}},
		{`["double","long"]`, "028280808080808020", "9007199254740993", nil},
		{`["long",{"type":"map","values":"long"}]`, "0202086c6f6e670200", `{"map":{"long":1}}`, nil},
		{`["null",` + pointType + `]`, "0202", `{"x":1}`, []string{`{"geo.Point":{"x":1}}`, `{"Point":{"x":1}}`}},
		{`["string",` + timestampType + `]`, "0200", `{"long":"1970-01-01T00:00:00Z"}`, []string{"0"}},
		{timestampType, "01", `"1969-12-31T23:59:59.999Z"`, []string{"-1", `"1970-01-01T00:59:59.999+01:00"`}},
		{timestampType, "feffffffffffffffff01", "9223372036854775807", nil},
		{`{"type":"long","logicalType":"local-timestamp-micros"}`, "02", `"1970-01-01T00:00:00.000001"`, nil},
		{`{"type":"int","logicalType":"date"}`, "01", `"1969-12-31"`, []string{"-1"}},
		{`{"type":"int","logicalType":"time-millis"}`, "d00f", `"00:00:01"`, []string{"1000"}},
		{decimalType, "0404d2", "12.34", []string{"12.340", "1234e-2", `"\u0004Ò"`}},
		{decimalType, "0280", "-1.28", nil},
		{decimalType, "040080", "1.28", nil},
		{decimalType, "0200", "0.00", []string{"0", "-0.0"}},
		{decimalType, "040001", `"\u0000\u0001"`, nil},
		{`{"type":"fixed","name":"D","size":3,"logicalType":"decimal","precision":4}`, "ffffff", "-1", nil},
		{`{"type":"fixed","name":"U","size":16,"logicalType":"uuid"}`, "00112233445566778899aabbccddeeff", `"00112233-4455-6677-8899-aabbccddeeff"`, nil},
		{orderType, "020002026b0200", `{"id":1,"lines":[],"tags":{"k":"B"}}`, []string{`{"id":1}`}},
	}
}

func TestEncodeAndDecode(t *testing.T) {
	for _, c := range codecCases() {
		s := mustParse(t, c.schema)
		payload, _ := hex.DecodeString(c.hex)
		if got, _, err := s.Decode(payload); err != nil || string(got) != c.json {
			t.Errorf("%s: %s decodes to %s, %v; want %s", c.schema, c.hex, got, err, c.json)
		}
		for _, json := range append(c.also, c.json) {
			if got, err := s.Encode([]byte(json), ""); err != nil || !bytes.Equal(got, payload) {
				t.Errorf("%s: %s encodes to %x, %v; want %s", c.schema, json, got, err, c.hex)
			}
		}
	}
}

func TestEncodeNamesTheField(t *testing.T) {
	for _, c := range []struct{ schema, json, want string }{
		{orderType, `{}`, "field id: is missing, and has no default"},
		{orderType, `{"id":"1"}`, `field id: expected long, not "1"`},
		{orderType, `{"id":1.5}`, "field id: expected long, not 1.5"},
		{orderType, `{"id":9223372036854775808}`, "field id: 9223372036854775808 is out of the range of long"},
		{orderType, `{"id":1e999999999}`, "field id: 1e999999999 is out of the range of long"},
		{orderType, `{"id":1,"idd":1}`, "field idd: record Order has no such field"},
		{orderType, `{"id":1,"tags":{"a b":"C"}}`, `field tags["a b"]: "C" is not a symbol of enum Tag`},
		{orderType, `{"id":1,"lines":[{"price":1},{"price":1.001}]}`, "field lines[1].price: 1.001 has more than the 2 decimal places of the scale"},
		{orderType, `{"id":1,"lines":[{"price":1e999999999}]}`, "field lines[0].price: 1e999999999 needs more than 5 digits at scale 2"},
		{orderType, `{"id":1,"lines":[{"price":"1.5"}]}`, `field lines[0].price: write the decimal "1.5" as a number, without quotes`},
		{orderType, `{"id":1,"lines":[{"price":1,"at":{"x":null}}]}`, "field lines[0].at.x: expected int, not null"},
		{orderType, `{"id":1,"lines":[{"price":1,"at":{"geo.Point":{"x":null}}}]}`, "field lines[0].at.x: expected int, not null"},
		{orderType, `{"id":1,"lines":[{"price":1,"at":[]}]}`, "field lines[0].at: expected null or record geo.Point, not an array"},
		{orderType, `{"id":1} 2`, "invalid JSON at column 9: text follows the end of the value"},
		{timestampType, `"yesterday"`, `expected a timestamp-millis such as "2024-05-17T09:30:00Z", or a number, not "yesterday"`},
		{timestampType, `"2024-01-01T00:00:00.0001Z"`, `a timestamp-millis cannot hold "2024-01-01T00:00:00.0001Z" exactly`},
		{`"float"`, "1e39", "1e39 is out of the range of float"},
		{`"bytes"`, `"€"`, `bytes are written as the characters \u0000 to \u00ff, and '€' is not one`},
		{`{"type":"fixed","name":"F","size":2}`, `"abc"`, "fixed F takes 2 bytes, not 3"},
		{`"string"`, "\"\xff\"", "invalid JSON: not UTF-8"},
	} {
		if _, err := mustParse(t, c.schema).Encode([]byte(c.json), ""); err == nil || err.Error() != c.want {
			t.Errorf("%s: got %v, want %s", c.json, err, c.want)
		}
	}
}

func TestDecodeRefusesDamage(t *testing.T) {
	for _, c := range []struct{ schema, hex, want string }{
		{orderType, "", "field id: the payload ends too soon"},
		{orderType, "ffffffffffffffffffff01", "field id: an integer has more than 64 bits"},
		{orderType, "020201", "field lines[0].price: the length -1 is negative"},
		{orderType, "0202020004", "field lines[0].at: the index 2 is not that of one of the 2 types of the union"},
		{orderType, "020002026b04", "field tags.k: the index 2 is not that of one of the 2 symbols"},
		{orderType, "02000202ff", "field tags: a string is not UTF-8"},
		{orderType, "0200000000", "2 bytes follow the end of the value"},
		{`"boolean"`, "02", "the byte 2 is not a boolean"},
		{`"int"`, "8080808010", "2147483648 is out of the range of int"},
		{`{"type":"array","items":"null"}`, "feffffffffffffffff01", "the value is too large"},
		{`{"type":"array","items":"null"}`, "ffffffffffffffffff0100", "the value is too large"},
		{record(`{"name":"a","type":"R"}`), "", "the value is nested more than 200 levels deep"},
	} {
		payload, _ := hex.DecodeString(c.hex)
		if _, _, err := mustParse(t, c.schema).Decode(payload); err == nil || !strings.HasSuffix(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.hex, err, c.want)
		}
	}
}

func TestDecodeReadsSizedBlocks(t *testing.T) {
	got, _, err := mustParse(t, `{"type":"array","items":"int"}`).Decode([]byte{3, 4, 2, 4, 2, 6, 0})
	if err != nil || string(got) != "[1,2,3]" {
		t.Errorf("got %s, %v", got, err)
	}
}

// appendRandom appends a value of the type, or fails if it recurses too far.
func appendRandom(random *rand.Rand, b []byte, n *node, depth int) ([]byte, bool) {
	sized := func(s string) []byte { return append(binary.AppendVarint(b, int64(len(s))), s...) }
	ok := depth < 12
	inner := func(n *node) {
		if ok {
			b, ok = appendRandom(random, b, n, depth+1)
		}
	}
	switch n.kind {
	case kindNull:
	case kindBoolean:
		b = append(b, byte(random.IntN(2)))
	case kindInt, kindLong:
		b = binary.AppendVarint(b, int64(random.Uint64())>>(64-1-random.IntN(n.kind.bits())))
	case kindFloat:
		b = binary.LittleEndian.AppendUint32(b, math.Float32bits(float32(pairs.Pick(random, 1, random.NormFloat64(), math.Inf(-1)))))
	case kindDouble:
		b = binary.LittleEndian.AppendUint64(b, math.Float64bits(pairs.Pick(random, 1, random.NormFloat64()*1e20, 0.5)))
	case kindString:
		b = sized(pairs.Pick(random, "", "A", "NaN", "é\x00\"", "1970-01-01"))
	case kindBytes:
		b = sized(pairs.Pick(random, "A", "\xff\x01", "\x00\x80", "\x01\x02\x03"))
	case kindFixed:
		b = append(append(b, make([]byte, max(0, n.size-1))...), "\x07"[:min(1, n.size)]...)
	case kindEnum:
		b = binary.AppendVarint(b, int64(random.IntN(len(n.symbols))))
	case kindUnion:
		i := random.IntN(len(n.branches))
		b = binary.AppendVarint(b, int64(i))
		inner(n.branches[i])
	case kindRecord:
		for _, f := range n.fields {
			inner(f.node)
		}
	default:
		if count := random.IntN(2); count > 0 { // one at most, since the other library keeps no order in a map
			b = append(b, 2)
			if n.kind == kindMap {
				b = sized(pairs.Pick(random, "a", "int", "string"))
			}
			inner(n.child)
		}
		b = append(b, 0)
	}
	return b, ok
}

// TestGeneratedValues decodes random payloads of generated schemas. Both that JSON and, if the schema has no
// logical type, the wrapped JSON that another library makes of the payload must encode to the same bytes.
func TestGeneratedValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var own, others int
	for range 1500 {
		s, err := Parse(schema.Source{Text: (&generator{Rand: random}).record(2).text, Strict: true})
		if err != nil {
			continue
		}
		payload, ok := appendRandom(random, nil, s.(*parsed).root, 0)
		if !ok {
			continue
		}
		check := func(json []byte, err error) {
			t.Helper()
			if again, encodeErr := s.Encode(json, ""); err != nil || encodeErr != nil || !bytes.Equal(again, payload) {
				t.Fatalf("%s\n%x gives %s, %v, and that %x, %v", s.Text(), payload, json, err, again, encodeErr)
			}
		}
		json, _, err := s.Decode(payload)
		check(json, err)
		own++
		other, err := otheravro.Parse(s.Text())
		if err != nil || strings.Contains(s.Text(), "logicalType") {
			continue
		}
		var value any
		if _, err := other.Decode(payload, &value, otheravro.TaggedUnions()); err != nil {
			t.Fatalf("%s: %x: %v", s.Text(), payload, err)
		}
		check(other.EncodeJSON(value, otheravro.TaggedUnions()))
		others++
	}
	if own < 1000 || others < 500 {
		t.Errorf("only %d values were tried, and %d with the other library", own, others)
	}
}

// FuzzDecode holds that JSON from Decode encodes, to bytes that decode to the same JSON.
func FuzzDecode(f *testing.F) {
	for _, c := range codecCases() {
		payload, _ := hex.DecodeString(c.hex)
		f.Add(c.schema, payload)
	}
	f.Fuzz(func(t *testing.T, text string, payload []byte) {
		s, err := Parse(schema.Source{Text: text})
		if err != nil {
			return
		}
		json, _, err := s.Decode(payload)
		if err != nil || len(json) > 1<<16 {
			return
		}
		encoded, err := s.Encode(json, "")
		if again, _, decodeErr := s.Decode(encoded); err != nil || !bytes.Equal(again, json) {
			t.Fatalf("%s encodes to %x, %v, and that decodes to %s, %v", json, encoded, err, again, decodeErr)
		}
	})
}

// FuzzEncode holds that what Encode writes can be decoded.
func FuzzEncode(f *testing.F) {
	for _, c := range codecCases() {
		f.Add(c.schema, c.json)
	}
	f.Fuzz(func(t *testing.T, text, json string) {
		s, err := Parse(schema.Source{Text: text})
		if err != nil {
			return
		}
		if payload, err := s.Encode([]byte(json), ""); err == nil && len(payload) < 1<<16 {
			if _, _, err := s.Decode(payload); err != nil && !strings.Contains(err.Error(), "of its precision") {
				t.Fatalf("%s encodes to %x: %v", strconv.Quote(json), payload, err)
			}
		}
	})
}
