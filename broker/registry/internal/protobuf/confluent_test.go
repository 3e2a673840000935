package protobuf

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/kafsim/kafsim/broker/registry/internal/pairs"
)

func TestAgainstConfluent(t *testing.T) {
	pairs.Suite{
		Type: "PROTOBUF", Parse: Parse, Cases: cases(), Generate: generatePair,
		Formats: []string{"serialized", "ignore_extensions"}, Reconcile: refuseEmpty,
	}.Run(t)
}

// refuseEmpty counts a schema as refused if its stored text is empty. Confluent takes the first such, and no other.
func refuseEmpty(_ pairs.Pair, confluent, _ *pairs.Answers) {
	if confluent.Old == "" {
		confluent.Old, confluent.Backward, confluent.Forward = pairs.Refused, nil, nil
	}
	if confluent.Normalized == "" {
		confluent.Normalized = pairs.Refused
	}
	if confluent.New == "" {
		*confluent = pairs.Answers{Old: confluent.Old, New: pairs.Refused, Normalized: pairs.Refused}
	}
}

const proto3 = `syntax = "proto3"; `

// cases are what the generator does not reach.
func cases() []pairs.Pair {
	texts := slices.Concat(oddFiles, mapEach(oddMembers, func(s string) string { return "message M { " + s + " }" }))
	for _, n := range strings.Fields(`0 00 -0 07 09 0x 0X1f -0x10 0xFFFFFFFFFFFFFFFFF 0b1 0o7 1_0 1l 1.0l 1d 1e2f 010f 010L 1e 1e-400 1e39 1e308 1e309 2e23 1e17 1e18 9e18
		0.0005 0.0015 0.0025 1.0005 0.00050000000000000000001 -0.0001 -.5 1.2.3 1-2 - --1 123456789012345678901234567890 1.23456789012345678901 0e0 -0e0 16777217.0`) {
		texts = append(texts, "message M { optional double d = 1 [default = "+n+"]; }", "message M { optional int32 i = 1 [default = "+n+"]; }")
	}
	for _, s := range describable {
		descriptor, err := compile(pairs.Schema{Text: s})
		if err != nil {
			panic(err)
		}
		texts = append(texts, s, asBase64(descriptor), strings.TrimRight(asBase64(descriptor), "="), asBase64(descriptor)+"\n")
	}
	var all []pairs.Pair
	for i, text := range texts {
		all = append(all, pairs.Pair{Old: pairs.Schema{Text: texts[(i+1)%len(texts)]}, New: pairs.Schema{Text: text}})
	}
	return slices.Concat(all, builtinCases(), wideCases(), referenceCases())
}

var oddFiles = []string{
	"\ufeffmessage M {}", "message M {}\r\n", "message M {} //", "message M {} // ", "message M {} // c", "message M {} /* c", "message M {} /", "// c\nenum E {}",
	`edition = "2023"; message M {}`, `syntax = "proto4";`, `syntax = proto3;`, `;syntax = "proto3";`, `syntax = "pro" 'to3'; message M {}`, proto3 + proto3, proto3,
	`package a; syntax = "proto3";`, "package a; package b; message M {}", "package .a; message M { optional M m = 1; }", "package a.; message M { optional M m = 1; }",
	"package a..b; message M { optional M m = 1; }", "package a-b; message 1M {} message a.b { optional a.b f = 1; }", "message (M) {} enum [E] { A = 0; }",
	"message M {} enum M { A = 0; }", "service S {} service S {}", "message S {} service S {}", "reserved 1; message M {}", "package M; message M { optional M.M m = 1; }",
	`import a.proto; import weak "w"; import "./x//y/../z/"; import "/../a"; import "a\\b"; import ""; import "a.proto"; import public "a.proto"; message M {}`,
	`import weak "google/protobuf/empty.proto"; message M { optional google.protobuf.Empty e = 1; }`, `import "a\"b"; message M {}`, `import "public" b; message M {}`,
	`import "google/protobuf/any.proto"; import public "google/protobuf/any.proto"; import public "google/protobuf/any.proto";`,
	`import "file:///etc/hostname"; import "../x.proto"; message M {}`, "extend Missing {} message M {}", "message M {} extend M {} service S {}", "extend Missing { optional int32 a = 1; }",
	"message M { extensions 1 to max; } extend M { optional group G = 1 { optional int32 a = 2; } option a = 1; map<string, M> m = 3; }",
	"enum E { option (a) = 1; }", "enum E { reserved 1; }", "enum E { 1A = 0; }", "enum E { A = 0; A = 1; }", "enum E { B = 0; A = 0; message = 1; }", "enum E { option = 1; }", "enum E { A = 2147483648; }",
	"enum E { A = -2147483648; B = -0x1; }", "enum E { A = 0x-1; B = 010; reserved -5 to -1, 7 to 2147483647; }", "enum E { A = 0; } service S { rpc R (E) returns (E); }",
	"message M {} service S { rpc R (string) returns (M); }", "message stream {} service S { rpc R (stream stream) returns (.stream); option (a) = 1; reserved 1; }",
	"message M {} service S { rpc R (M) returns (M) { ; reserved 1; } rpc R (M) returns (M); }", "message M {} service S { rpc M (M) returns (M) { option idempotency_level = X; } }",
	"option optimize_for = FAST;", "option java_package = 1; option java_multiple_files = 'TRUE'; option (deprecated) = true;", "option a = <b: 1>;", "option a = +1;", "option a = 1e+5;",
	"option a = .5;", `option a = "\u00e9\?\377\400";`, `option a = "\x";`, "option a = \"line\nbreak\";", "option [a].b.c = [];", "option a = {b {} c: [[1], [[2]], []] d [1]};",
	"option a = {b {} c: [[1], [[2]], []], c: 3};", "option a = {(b).c.d: 1};", "option a = {b: 1 (b).c: {d: 2} (b).e: [1]};", "option (a).b. = 1;", "option (a).[b.c] = 1;", "option (a).[b].c = 1;",
	"option features.field_presence = IMPLICIT; option features = {enum_type: SHUT};", "option features = 1;", "option (confluent.file_meta) = 1;", "option (confluent.file_meta).doc = 1;",
	`option (confluent.file_meta) = {params: {key: "k"}};`, `option (confluent.file_meta) = {rules: [{}]};`, `option (confluent.file_meta).doc = "a"; option (confluent.file_meta).doc = "b";`,
	`package confluent; option (file_meta).tags = "a"; option (file_meta).tags = "a"; option (confluent.file_meta) = {tags: ["b", "a"]};`,
	"CgFh", "IgMKAU0", "IgMKAU0==", "IgMKAU1=", "IgMKAQ==", "IgMKAf8=", "IggKAU0SAwoBZg==", "IgoKAU0SBQoBZkgA", "IgoKAU0SBQoBZigL", "IgoKAU0SBQoBZjIA", "IgA=", "SgH/IgMKAU0=",
}

var oddMembers = []string{
	"optional int32 a = 0;", "optional int32 a = -1;", "optional int32 a = 19000; optional int32 b = 536870912;", "optional int32 a = 1; optional string b = 1;",
	"optional int32 a = 1; optional string a = 2;", "optional int32 a = 1; oneof o { string a = 2; }", "reserved 1; optional int32 a = 1;", "optional int32 1a = 1;", "optional int32 (a) = 0x1;",
	"optional int32 a = 1; /* c */ optional int32 b = 2;", "optional int32 a = 1; /* c */\r\n", "optional int32 a = 1; /* c\nd */ \n", "optional int32 a = 1; // c\r\n", "optional int32 a = 1;/",
	"optional int32 a = 1 [];", "optional int32 a = 1 [a = 1,];", `optional bytes a = 1 [default = ""];`, `optional bytes a = 1 [default = "a b"];`, `optional bytes a = 1 [default = "abc"];`,
	`optional bytes a = 1 [default = "007"];`, `optional string a = 1 [default = 1, default = x, (json_name) = y];`, "optional int32 a = 1 [default = [1]];", "optional M a = 1 [default = X];",
	"optional int32 a = 1 [ctype = X];", "optional int32 a = 1 [retention = X, targets = TARGET_TYPE_FILE, targets = TARGET_TYPE_ENUM];", "optional int32 a = 1 [targets = X];",
	`optional int32 a = 1 [edition_defaults = {edition: "2023"}, edition_defaults = {edition: X}, (confluent.field_meta).doc = ""];`,
	"oneof o {}", "oneof o { optional int32 a = 1; }", "oneof o { int32 a = 1;; }", "oneof o { map<string, int32> a = 1; }", "oneof o { group G = 1 { optional Missing a = 1; } }", "oneof a { int32 a = 1; } oneof a { int32 b = 2; }",
	"optional group G = 1 { optional group H = 2 {} }", "optional group G = 1 { message N {} }", "optional group G = 1 [deprecated = true] {}", "optional group g = 1 {} optional G h = 2;",
	"map<string, map<int32, M>> a = 1;", "map<map<int32, int32>, int32> a = 1;", "map<string, Missing> a = 1;", "repeated map<string, int32> a = 1;", "optional map a = 1;",
	"map<string, int32> a_B = 1; map<string, int32> _c__d_ = 2; map<string, int32> e = 3; enum eEntry { A = 0; }", "map<string, int32> a_B = 1; map<string, int32> _c__d_ = 2; map<int32, M> E = 3;",
	"message E { option map_entry = true; } repeated E e = 1;", "message E { option map_entry = true; }", "message E { option (map_entry) = 'True'; optional bytes key = 1; optional int32 value = 2; } repeated E e = 1;",
	"message E { option map_entry = true; optional int32 key = 5; optional V value = 6; message V {} } optional E e = 1;", "message string {} map<string, string> m = 1; optional string s = 2;",
	"message N {} message N { optional int32 a = 1; }", "message N {} enum N { A = 0; } optional N n = 1;", "message M { message N {} } message N {} optional M.N a = 1; optional M.M b = 2;",
	`reserved 5, "a", 1 to 1, 1, 1 to 2, 9 to 3;`, "reserved a;", "reserved 1 to 0x2;", `reserved "a\nb";`, "reserved;", "extensions 5 to 5, 1; extensions 9 to 536870911 [(a) = 1, b = 2];", "message N {};;",
}

// describable are schemas that are sent both as text and as descriptors.
var describable = []string{
	`edition = "2023"; option features.field_presence = IMPLICIT; message M { int32 a = 1 [features.field_presence = EXPLICIT]; M m = 2 [features.message_encoding = DELIMITED]; }`,
	`import "google/protobuf/descriptor.proto"; import weak "google/protobuf/any.proto";
	extend google.protobuf.FieldOptions {
		optional int32 o = 5000 [retention = RETENTION_SOURCE, targets = TARGET_TYPE_FIELD, targets = TARGET_TYPE_FILE, edition_defaults = {edition: EDITION_2023, value: "1"},
			feature_support = {edition_introduced: EDITION_2023, deprecation_warning: "w"}];
	}
	message M {
		optional double d = 1 [default = -inf, (o) = 1]; optional string s = 2 [default = "a\"é"];
		extensions 10 to 20 [declaration = {number: 10, full_name: ".x", type: "int32", repeated: true}, declaration = {number: 11, reserved: true}, verification = DECLARATION];
		extensions 1000 to max;
	}`,
	`option java_generate_equals_and_hash = true; option java_string_check_utf8 = true; option cc_generic_services = true; option java_generic_services = true;
	option py_generic_services = true; option swift_prefix = "s"; option php_class_prefix = "c"; option php_namespace = "n"; option php_metadata_namespace = "m";
	enum E { option allow_alias = true; A = 0; B = 0; reserved 5 to max; }`,
	`message M { optional bytes b = 1 [default = "\001\377"]; }`,
}

// builtinCases use every built-in type, and compare each file with a reference that repeats it. The comparison sees
// every field: it is the reference's text against Confluent's own file.
func builtinCases() (all []pairs.Pair) {
	for _, path := range slices.Sorted(maps.Keys(builtins().units)) {
		u := builtins().units[path]
		text := proto3 + `import "` + path + `"; message M {`
		for i, name := range slices.Sorted(maps.Keys(builtins().types)) {
			if builtins().types[name].unit == u {
				text += fmt.Sprintf(" %s f%d = %[2]d;", name, i+1)
			}
		}
		all = append(all, pairs.Pair{
			Old: pairs.Schema{Text: text + "}"},
			New: pairs.Schema{Text: text + "}", References: []pairs.Reference{{Name: path, Schema: pairs.Schema{Text: allRequired(u.file)}}}},
		})
	}
	return all
}

// allRequired prints a file with every field required and of another type, so that a comparison names each number that either side has.
func allRequired(f *file) string {
	var change func(m *message) *message
	change = func(m *message) *message {
		out := &message{name: m.name, messages: mapEach(m.messages, change), enums: m.enums}
		for _, f := range m.fields {
			out.fields = append(out.fields, &field{label: "required", typ: "sint64", name: f.name, number: f.number})
		}
		return out
	}
	return printFile(&file{pkg: f.pkg, messages: mapEach(f.messages, change), enums: f.enums})
}

// wideCases have enough differences to show the order of the messages.
func wideCases() (all []pairs.Pair) {
	for _, n := range []int{11, 12, 13, 24, 25, 60} {
		var old, changed, messages string
		for i := range n {
			old += fmt.Sprintf("int32 f%d = %d; ", i, 1+i*37%101)
			changed += fmt.Sprintf("string f%d = %d; ", i, 1+i*37%101)
			messages += fmt.Sprintf("message N%d {} ", i*7)
		}
		all = append(all, pairs.Pair{Old: pairs.Schema{Text: proto3 + "message M { " + old + messages + "}"}, New: pairs.Schema{Text: proto3 + "message M { " + changed + "}"}})
	}
	return all
}

func referenceCases() []pairs.Pair {
	with := func(text string, references ...pairs.Reference) pairs.Schema {
		return pairs.Schema{Text: proto3 + text, References: references}
	}
	ref := func(name, text string, references ...pairs.Reference) pairs.Reference {
		return pairs.Reference{Name: name, Schema: with(text, references...)}
	}
	const user, middle = `import "a.proto"; message M { T t = 1; T u = 2; }`, `import "b.proto"; message T { U u = 1; T t = 2; }`
	number, word := ref("b.proto", "message U { int32 v = 1; }"), ref("b.proto", "message U { string v = 1; }")
	first, second := ref("a.proto", "message T { int32 v = 1; }"), ref("z.proto", "message T { string v = 1; }")
	stamp := ref("stamp.proto", "package google.protobuf; message Timestamp { string seconds = 1; }")
	const stamped = "message M { google.protobuf.Timestamp t = 1; }"
	return []pairs.Pair{
		{Old: with(user, ref("a.proto", middle, number)), New: with(user, ref("a.proto", middle, word))},
		{Old: with(user, ref("a.proto", middle, number)), New: with(user, word, ref("a.proto", middle, number))},
		{Old: with(user, first), New: with(user, first, second)},
		{Old: with(user, first), New: with(user, second, first)},
		{Old: with(user, first), New: with(user, first, ref("c.proto", "message T { string v = 1; }"))},
		{Old: with(user, first), New: with(user, first, ref("a.proto", "message T { string v = 1; }"))},
		{Old: with(user, first), New: with(`import "z.proto"; `+user, first, second)},
		{Old: with(user, first), New: with(user+" message T { bytes v = 1; }", first)},
		{Old: with(`import public "a.proto";`, first), New: with(`import public "z.proto";`, second)},
		{Old: with(stamped), New: with(stamped, stamp)},
		{Old: with(stamped), New: with(stamped, pairs.Reference{Name: "?", Schema: stamp.Schema})}, // the last bucket
		{Old: with(stamped), New: with(stamped, pairs.Reference{Name: "t.proto", Schema: stamp.Schema})},
		{Old: with(stamped), New: with(stamped, pairs.Reference{Name: "google/timestamp.proto", Schema: stamp.Schema})},
		{Old: with(stamped), New: with(stamped, ref("google/protobuf/timestamp.proto", "message Other {}"))},
	}
}
