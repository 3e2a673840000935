package protobuf

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/kafsim/kafsim/broker/registry/internal/pairs"
	"github.com/kafsim/kafsim/broker/registry/internal/schema"
)

const everything = `syntax = "proto3"; package shop;
import "google/protobuf/any.proto"; import "google/protobuf/duration.proto"; import "google/protobuf/empty.proto";
import "google/protobuf/field_mask.proto"; import "google/protobuf/struct.proto"; import "google/protobuf/timestamp.proto";
import "google/protobuf/wrappers.proto"; import "google/type/money.proto";
message Order {
  int32 id = 1; int64 big = 2; uint32 u32 = 3; uint64 u64 = 4; sint32 s32 = 5; sint64 s64 = 6; fixed32 f32 = 7; fixed64 f64 = 8;
  sfixed32 sf32 = 9; sfixed64 sf64 = 10; float ratio = 11; double total = 12; bool paid = 13; string user_name = 14; bytes blob = 15;
  State state = 16; repeated Line lines = 17; repeated sint32 packed = 18; repeated fixed64 loose = 19 [packed = false];
  map<string, Line> by_name = 20; map<sint64, State> by_number = 21; map<bool, bytes> by_flag = 22; map<uint64, float> by_size = 23;
  optional int32 count = 24 [json_name = "n"]; Order next = 25;
  google.protobuf.Timestamp at = 26; google.protobuf.Duration took = 27; google.protobuf.Struct extra = 28; google.protobuf.Value any_json = 29;
  google.protobuf.ListValue list = 30; google.protobuf.FieldMask mask = 31; google.protobuf.Any detail = 32; google.protobuf.Empty none = 33;
  google.protobuf.Int64Value boxed = 34; repeated google.protobuf.StringValue notes = 35; google.type.Money price = 36;
  oneof payment { string card = 37; Line voucher = 38; google.protobuf.NullValue free = 39; }
  message Line { string sku = 1; double cost = 2; message Part { int32 n = 1; } }
}
enum State { NEW = 0; SENT = 1; LOST = -1; }
message Refund { message Part {} }`

const legacy = `package old;
message M {
  required int32 id = 1; optional string s = 2 [default = "x"]; repeated int32 loose = 3; repeated bool packed = 4 [packed = true];
  repeated group Item = 5 { optional M m = 1; required bytes b = 2; } extensions 100 to 199;
}
extend M { optional sint32 more = 100; repeated M others = 101; }`

func mustParse(t testing.TB, text string) schema.Schema {
	t.Helper()
	s, err := Parse(schema.Source{Text: text, Strict: true})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// Random records go through the Protobuf module and through the codec, which must agree on the bytes and on the JSON.
func TestRecordsAgreeWithTheProtobufModule(t *testing.T) {
	for _, text := range []string{everything, legacy} {
		fd, err := compile(pairs.Schema{Text: text})
		if err != nil {
			t.Fatal(err)
		}
		files := &protoregistry.Files{}
		_ = files.RegisterFile(fd)
		for i := range fd.Imports().Len() {
			_ = files.RegisterFile(fd.Imports().Get(i).FileDescriptor)
		}
		types := dynamicpb.NewTypes(files)
		forms := []schema.Schema{mustParse(t, text)}
		if text == everything { // a descriptor loses its groups
			fromDescriptor := mustParse(t, asBase64(fd))
			normalized, err := fromDescriptor.Normalize()
			if err != nil {
				t.Fatal(err)
			}
			forms = append(forms, mustParse(t, fromDescriptor.Text()), normalized)
		}
		f := filler{rand.New(rand.NewPCG(1, 0)), fd, types}
		for i := range 300 {
			checkRecord(t, forms[i%len(forms)], f.message(fd.Messages().Get(0), 0), types)
		}
	}
}

func checkRecord(t *testing.T, s schema.Schema, m proto.Message, types *dynamicpb.Types) {
	t.Helper()
	body, err := proto.Marshal(m)
	if err != nil {
		t.Fatal(err)
	}
	want, err := protojson.MarshalOptions{Resolver: types, EmitDefaultValues: true}.Marshal(m)
	if err != nil {
		t.Fatal(err)
	}
	got, _, err := s.Decode(append([]byte{0}, body...))
	if err != nil {
		t.Fatalf("%s: %v", want, err)
	}
	if diff := cmp.Diff(tree(t, want), tree(t, got)); diff != "" {
		t.Fatalf("decoded (-module +codec):\n%s", diff)
	}
	other, _ := protojson.MarshalOptions{Resolver: types, UseProtoNames: true, UseEnumNumbers: true}.Marshal(m)
	// The module calls a group by the name of its type.
	other = bytes.ReplaceAll(other, []byte(`"Item"`), []byte(`"item"`))
	var first []byte
	for _, input := range [][]byte{want, got, other} {
		payload, err := s.Encode(input, "")
		if err != nil {
			t.Fatalf("%s: %v", input, err)
		}
		if first == nil {
			first = payload
		}
		back := m.ProtoReflect().New().Interface()
		err = proto.UnmarshalOptions{Resolver: types}.Unmarshal(payload[1:], back)
		if err != nil || !proto.Equal(m, back) || len(payload) != 1+len(body) || !bytes.Equal(payload, first) {
			t.Fatalf("%s encodes as %x, and the module's bytes are %x (%v)", input, payload, body, err)
		}
	}
}

func tree(t *testing.T, text []byte) (v any) {
	t.Helper()
	if err := json.Unmarshal(text, &v); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return v
}

type filler struct {
	*rand.Rand
	file  protoreflect.FileDescriptor
	types *dynamicpb.Types
}

func (f filler) message(d protoreflect.MessageDescriptor, depth int) *dynamicpb.Message {
	m := dynamicpb.NewMessage(d)
	if samples := map[protoreflect.Name][]string{
		"Timestamp": {`"1970-01-01T00:00:00Z"`, `"0001-01-01T00:00:00.5Z"`, `"9999-12-31T23:59:59.999999999Z"`, `"2024-05-01T12:00:00.000010Z"`},
		"Duration":  {`"0s"`, `"-0.000000001s"`, `"315576000000s"`, `"-1.5s"`},
		"FieldMask": {`""`, `"userName,next.byName"`},
		"Value":     {`null`, `0`, `""`, `false`, `{}`, `[1.5,{"a":null}]`},
		"Any": {`{}`, `{"@type":"x/shop.Order.Line","sku":"a"}`, `{"@type":"x/google.protobuf.Duration","value":"1s"}`,
			`{"@type":"x/google.protobuf.Any","value":{"@type":"y/shop.Refund"}}`},
	}[d.Name()]; samples != nil {
		if err := (protojson.UnmarshalOptions{Resolver: f.types}).Unmarshal([]byte(pairs.Pick(f.Rand, samples...)), m); err != nil {
			panic(err)
		}
		return m
	}
	var fields []protoreflect.FieldDescriptor
	for i := range d.Fields().Len() {
		fields = append(fields, d.Fields().Get(i))
	}
	for i := range f.file.Extensions().Len() {
		extension, _ := f.types.FindExtensionByName(f.file.Extensions().Get(i).FullName())
		if d.ExtensionRanges().Len() > 0 {
			fields = append(fields, extension.TypeDescriptor())
		}
	}
	for _, field := range fields {
		if field.Cardinality() != protoreflect.Required && (depth > 2 || f.IntN(2+depth) > 0) {
			continue
		}
		for range 1 + f.IntN(3) {
			switch {
			case field.IsMap():
				m.Mutable(field).Map().Set(f.value(field.MapKey(), depth).MapKey(), f.value(field.MapValue(), depth))
			case field.IsList():
				m.Mutable(field).List().Append(f.value(field, depth))
			default:
				m.Set(field, f.value(field, depth))
			}
		}
	}
	return m
}

func (f filler) value(d protoreflect.FieldDescriptor, depth int) protoreflect.Value {
	n := pairs.Pick(f.Rand, 0, 1, -1, math.MaxInt32, math.MinInt32, math.MaxInt64, math.MinInt64, f.Int64())
	x := pairs.Pick(f.Rand, 0, math.Copysign(0, -1), 0.1, 1e21, 1e-7, math.MaxFloat32, math.Inf(-1), math.NaN(), f.NormFloat64())
	s := pairs.Pick(f.Rand, "", "a", "\"\\\n\x00<é日😀", "???>>>")
	switch d.Kind() {
	case protoreflect.MessageKind, protoreflect.GroupKind:
		return protoreflect.ValueOf(f.message(d.Message(), depth+1))
	case protoreflect.EnumKind:
		if d.Enum().Name() == "NullValue" {
			n = 0
		}
		return protoreflect.ValueOf(protoreflect.EnumNumber(n))
	case protoreflect.BytesKind:
		return protoreflect.ValueOf([]byte(s))
	}
	return protoreflect.ValueOf(map[string]any{
		"bool": n > 0, "string": s, "float": float32(x), "double": x,
		"int32": int32(n), "sint32": int32(n), "sfixed32": int32(n), "uint32": uint32(n), "fixed32": uint32(n),
		"int64": n, "sint64": n, "sfixed64": n, "uint64": uint64(n), "fixed64": uint64(n),
	}[d.Kind().String()])
}

func TestIndexPaths(t *testing.T) {
	s := mustParse(t, everything)
	for _, c := range []struct{ name, payload, full string }{
		{"", "00", "shop.Order"}, {"shop.Order", "00", "shop.Order"}, {"Refund", "0202", "shop.Refund"}, {".shop.Refund.Part", "040200", "shop.Refund.Part"},
		{"Line", "040000", "shop.Order.Line"}, {"Order.Line.Part", "06000000", "shop.Order.Line.Part"},
	} {
		payload, err := s.Encode([]byte("{}"), c.name)
		if hex.EncodeToString(payload) != c.payload || err != nil {
			t.Errorf("%q encodes as %x (%v), want %s", c.name, payload, err, c.payload)
		}
		if _, full, err := s.Decode(payload); full != c.full || err != nil {
			t.Errorf("%s decodes as %q (%v), want %s", c.payload, full, err, c.full)
		}
	}
	wrapper := mustParse(t, proto3+`import public "google/type/date.proto";`)
	if _, full, err := wrapper.Decode([]byte{0}); full != "google.type.Date" || err != nil || !wrapper.HasField("year") {
		t.Errorf("a schema that only imports another decodes as %q (%v)", full, err)
	}
}

func TestEncodeNamesTheFault(t *testing.T) {
	for _, c := range []struct{ schema, message, json, want string }{
		{everything, "Nothing", `{}`, `no message "Nothing": it has Order, Order.Line,`},
		{everything, "Part", `{}`, `several messages are named "Part"`},
		{"enum E { A = 0; }", "", `{}`, "the schema has no message"},
		{everything, "", `[]`, "expected an object for shop.Order"},
		{everything, "", `{"lines":[{},{"cost":"x"}]}`, `lines[1].cost: expected a double, not "x"`},
		{everything, "", `{"next":{"nmae":1}}`, "next.nmae: message shop.Order has no such field"},
		{everything, "", `{"id":2147483648}`, "id: expected a whole number that fits int32"},
		{everything, "", `{"id":1.5}`, "id: expected a whole number"},
		{everything, "", `{"id":" 1"}`, "id: expected a whole number"},
		{everything, "", `{"u64":-1}`, "u64: expected a whole number that fits uint64"},
		{everything, "", `{"ratio":1e39}`, "ratio: expected a float"},
		{everything, "", `{"paid":"true"}`, "paid: expected true or false"},
		{everything, "", `{"userName":1}`, "userName: expected a string"},
		{everything, "", `{"blob":"*"}`, "blob: expected bytes in base64"},
		{everything, "", `{"state":"GONE"}`, "state: expected a constant of shop.State"},
		{everything, "", `{"packed":[null]}`, "packed[0]: expected a whole number"},
		{everything, "", `{"byNumber":{"x":"NEW"}}`, "byNumber.x: expected a whole number"},
		{everything, "", `{"userName":"a","user_name":"b"}`, "user_name: it is also given as userName"},
		{everything, "", `{"card":"a","free":null}`, "free: oneof payment already has card"},
		{everything, "", `{"at":"yesterday"}`, "at: expected a time"},
		{everything, "", `{"took":"1m"}`, "took: expected a duration"},
		{everything, "", `{"detail":{"@type":"x/a.B"}}`, `detail["@type"]: the schema and its references have no message x/a.B`},
		{everything, "", strings.Repeat(`{"next":`, 201) + "{}" + strings.Repeat("}", 201), "200 levels deep"},
		{legacy, "", `{"id":1,"item":[{}]}`, "item[0].b: it is required"},
		{proto3 + "message M { int32 a = 1; int32 b = 1; }", "", `{}`, "two fields with the number 1"},
		{proto3 + "message M { map<string, X> a = 1; }", "", `{"a":{"k":{}}}`, "a.k: its type X is not declared"},
	} {
		if _, err := mustParse(t, c.schema).Encode([]byte(c.json), c.message); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60s: %v, want %s", c.json, err, c.want)
		}
	}
}

func TestEncodeTakesOtherSpellings(t *testing.T) {
	s := mustParse(t, everything)
	for input, want := range map[string]string{
		`{"id":"1e2","big":-1.0,"u32":-0,"next":null}`: `{"id":100,"big":"-1"}`,
		`{"blob":"-_8","total":"1.5"}`:                 `{"blob":"+/8=","total":1.5}`,
		`{"at":"2024-05-01T14:00:00+02:00"}`:           `{"at":"2024-05-01T12:00:00Z"}`,
		`{"byNumber":{"2":1,"-1":0}}`:                  `{"by_number":{"-1":"NEW","2":"SENT"}}`,
	} {
		a, errA := s.Encode([]byte(input), "")
		b, errB := s.Encode([]byte(want), "")
		if errA != nil || errB != nil || !bytes.Equal(a, b) {
			t.Errorf("%s gives %x (%v), and %s gives %x (%v)", input, a, errA, want, b, errB)
		}
	}
}

func TestDecodeOfUnusualBytes(t *testing.T) {
	s := mustParse(t, proto3+`message M { optional string s = 1; N n = 2; oneof o { int32 a = 3; int32 b = 4; } google.protobuf.Any any = 5;
		google.protobuf.Timestamp at = 6; M m = 7; } message N { repeated int32 r = 1; map<int32, int32> p = 2; }`)
	deep := encoded{}
	for range schema.MaxDepth {
		inner := deep
		deep = nil
		deep.addBytes(7, inner)
	}
	for payload, want := range map[string]string{
		"00 0a0161 0a0162":                       `{"s":"b"}`,
		"00 12020801 12030a0102":                 `{"n":{"r":[1,2],"p":{}}}`,
		"00 120e 120408011002 1200 120408011003": `{"n":{"r":[],"p":{"0":0,"1":3}}}`,
		"00 1801 2002":                           `{"b":2}`,
		"00 f80101":                              `{}`,
		"00 13 0801 14":                          `{"n":{"r":[1],"p":{}}}`,
		"00 2a08 0a03782f79 120107":              `{"any":{"@type":"x/y","@bytes":"Bw=="}}`,
		"":                                       "does not begin with a message's index path",
		"01":                                     "does not begin with a message's index path",
		"0204":                                   "no message at the index path [2]",
		"00 0a0561":                              "s: the bytes are cut short",
		"00 0a01ff":                              "s: the string is not UTF-8",
		"00 0801":                                "s: wire type 0 cannot be a value of type string",
		"00 12030a0180":                          "n.r: the bytes are cut short",
		"00 320610 8094ebdc03":                   "at: 0 seconds and 1000000000 nanoseconds",
		"00" + hex.EncodeToString(deep):          "200 levels deep",
	} {
		data, _ := hex.DecodeString(strings.ReplaceAll(payload, " ", ""))
		got, _, err := s.Decode(data)
		if string(got) != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%.40s: %s (%v), want %s", payload, got, err, want)
		}
	}
}

func TestDecodeLimitsItsOutput(t *testing.T) {
	s := mustParse(t, proto3+fmt.Sprintf("message M { repeated M m = 1; int32 %s = 2; }", strings.Repeat("a", 1<<16)))
	if _, _, err := s.Decode(append([]byte{0}, bytes.Repeat([]byte{0x0a, 0}, 2000)...)); err == nil || !strings.Contains(err.Error(), "over 64 MiB") {
		t.Errorf("got %v", err)
	}
}

// Whatever decodes must encode, and then decode to the same JSON.
func FuzzDecode(f *testing.F) {
	schemas := []schema.Schema{mustParse(f, everything), mustParse(f, legacy)}
	for _, sample := range []string{
		`{"id":1,"lines":[{"sku":"a"}],"byName":{"k":{"cost":1}},"packed":[1,-1],"at":"2024-05-01T12:00:00.5Z","took":"-1s","card":"c","mask":"a.bC"}`,
		`{"extra":{"a":[null,1,"s",true]},"detail":{"@type":"x/shop.Order","detail":{"@type":"x/google.protobuf.Value","value":{}}},"boxed":"5"}`,
		`{"id":1,"item":[{"b":"AA==","m":{"id":2}}],"[old.more]":-1,"[old.others]":[{"id":3}]}`,
	} {
		for _, s := range schemas {
			if payload, err := s.Encode([]byte(sample), ""); err == nil {
				f.Add(payload)
			}
		}
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		for _, s := range schemas {
			first, message, err := s.Decode(payload)
			if err != nil {
				continue
			}
			again, err := s.Encode(first, message)
			if err != nil {
				t.Fatalf("%s: %v", first, err)
			}
			if second, _, err := s.Decode(again); err != nil || !bytes.Equal(first, second) {
				t.Fatalf("%s became %s (%v)", first, second, err)
			}
		}
	})
}
