package protobuf

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/kafsim/kafsim/broker/registry/internal/pairs"
)

// node is a statement of a generated schema. The generator shares no model with the parser.
type node struct {
	kind                     string // a keyword, "field", "constant", or "text" for a statement that is all in name
	label, typ, name, number string
	options                  []string
	body                     []*node
}

func (n *node) clone() *node {
	c := *n
	c.options, c.body = slices.Clone(n.options), mapEach(n.body, (*node).clone)
	return &c
}

func (n *node) find(kinds ...string) (found []*node) {
	if slices.Contains(kinds, n.kind) {
		found = append(found, n)
	}
	for _, child := range n.body {
		found = append(found, child.find(kinds...)...)
	}
	return found
}

func (n *node) remove(target *node) {
	n.body = slices.DeleteFunc(n.body, func(child *node) bool { return child == target })
	for _, child := range n.body {
		child.remove(target)
	}
}

func (n *node) String() string {
	body, options := strings.Join(mapEach(n.body, (*node).String), " "), ""
	if len(n.options) > 0 {
		options = " [" + strings.Join(n.options, ", ") + "]"
	}
	switch n.kind {
	case "file":
		return body
	case "text", "package":
		return n.name + ";"
	case "field", "constant":
		return strings.Join(strings.Fields(n.label+" "+n.typ+" "+n.name), " ") + " = " + n.number + options + ";"
	case "group":
		return strings.TrimSpace(n.label+" group "+n.name) + " = " + n.number + " { " + body + " }"
	}
	return n.kind + " " + n.name + " { " + body + " }"
}

// draft is a generated file with its references.
type draft struct {
	root       *node
	proto3     bool
	references map[string]*draft
}

func (d *draft) clone() *draft {
	c := &draft{d.root.clone(), d.proto3, map[string]*draft{}}
	for path, r := range d.references {
		c.references[path] = r.clone()
	}
	return c
}

// types lists the ways to write the types that the file declares.
func (d *draft) types(kinds ...string) (full, short []string) {
	var walk func(n *node, prefix string)
	walk = func(n *node, prefix string) {
		for _, child := range n.body {
			if child.kind == "package" {
				prefix = "." + strings.TrimPrefix(child.name, "package ") + "."
			}
			if slices.Contains(kinds, child.kind) {
				full = append(full, prefix+child.name, prefix[1:]+child.name)
				if n.kind == "file" {
					short = append(short, child.name)
				}
			}
			if child.kind == "message" {
				walk(child, prefix+child.name+".")
			}
		}
	}
	walk(d.root, ".")
	return full, short
}

type generator struct {
	*rand.Rand
	// tidy keeps to what protoc takes, so that the schema can be sent as a descriptor.
	tidy bool
}

func (g generator) pick(choices ...string) string { return pairs.Pick(g.Rand, choices...) }
func (g generator) oneIn(n int) bool              { return g.IntN(n) == 0 }
func (g generator) wild(n int) bool               { return !g.tidy && g.oneIn(n) }

func text(s string) *node { return &node{kind: "text", name: s} }

// unused picks a name or number that no statement of the parent has, unless it makes a mistake on purpose.
func (g generator) unused(parent *node, choices string) string {
	all := strings.Fields(choices)
	taken := parent.find("field", "constant", "group", "message", "enum", "oneof")
	free := slices.DeleteFunc(slices.Clone(all), func(s string) bool {
		return slices.ContainsFunc(taken, func(n *node) bool { return n.name == s || n.number == s })
	})
	if len(free) == 0 || g.wild(40) {
		return g.pick(all...)
	}
	return free[g.IntN(min(len(free), 1+g.IntN(12)))]
}

const (
	fieldNames   = "id name user_id tags at n aB x_y_z v total k2 _u w kind"
	fieldNumbers = "1 2 3 4 5 17 6 33 7 16 70000 8 48 9 10"
	messageNames = "A B Order C Item Aa BB D"
)

var scalarNames = strings.Fields("int32 int64 uint32 uint64 bool sint32 sint64 string bytes fixed32 sfixed32 fixed64 sfixed64 float double")

func (g generator) file(depth int) *draft {
	d := &draft{root: &node{kind: "file"}, proto3: !g.oneIn(3), references: map[string]*draft{}}
	if d.proto3 {
		d.root.body = append(d.root.body, text(`syntax = "proto3"`))
	} else if !g.oneIn(4) {
		d.root.body = append(d.root.body, text(`syntax = "proto2"`))
	}
	pkg := g.pick([][]string{{"", "shop", "shop", "shop.v1"}, {"lib", "lib", "shop.lib"}, {"base"}}[depth]...)
	if depth > 0 && g.wild(8) {
		pkg = "shop"
	}
	if pkg != "" {
		d.root.body = append(d.root.body, &node{kind: "package", name: "package " + pkg})
	}
	if depth < 2 && g.oneIn(4) {
		path := []string{"lib.proto", "dir/base.proto"}[depth]
		d.references[path] = g.file(depth + 1)
		if !g.wild(15) {
			d.root.body = append(d.root.body, text("import "+g.pick("", "", "", "public ")+`"`+path+`"`))
		}
	}
	for range 1 + g.IntN(5)/3 {
		g.addMessage(d, d.root)
	}
	for range g.IntN(4 - depth) {
		g.grow(d)
	}
	return d
}

func (d *draft) addImport(path string) {
	statement := `import "` + path + `"`
	if !slices.ContainsFunc(d.root.body, func(n *node) bool { return n.name == statement }) {
		d.root.body = append(d.root.body, text(statement))
	}
}

func (g generator) fieldType(d *draft) string {
	switch roll := g.IntN(20); {
	case roll < 4:
		if full, short := d.types("message", "enum"); full != nil {
			return g.pick(slices.Concat(full, short, short)...)
		}
	case roll < 10 && len(d.references) > 0:
		for _, r := range d.references { // there is one
			full, _ := r.types("message", "enum")
			for _, further := range r.references {
				if g.wild(4) {
					full, _ = further.types("message")
				}
			}
			if full != nil {
				return g.pick(full...)
			}
		}
	case roll == 10:
		path, name, _ := strings.Cut(g.pick("google/protobuf/timestamp google.protobuf.Timestamp", "google/protobuf/duration .google.protobuf.Duration",
			"google/protobuf/struct google.protobuf.Struct", "google/protobuf/struct google.protobuf.NullValue", "google/type/date google.type.Date",
			"google/type/month google.type.Month", "confluent/type/decimal confluent.type.Decimal", "google/type/decimal google.type.Decimal"), " ")
		if !g.wild(8) {
			d.addImport(path + ".proto")
		}
		return name
	case roll == 11 && g.wild(5):
		return g.pick("Missing", "Item", "Kind", "A.B", "v1.A", "lib.A", ".A", "String")
	}
	return g.pick(scalarNames...)
}

func (g generator) label(d *draft) string {
	if g.wild(100) {
		return g.pick("", "required")
	}
	if d.proto3 {
		return g.pick("", "", "", "optional", "repeated")
	}
	return g.pick("optional", "optional", "required", "repeated")
}

func (g generator) field(d *draft, m *node) *node {
	return &node{kind: "field", label: g.label(d), typ: g.fieldType(d), name: g.unused(m, fieldNames), number: g.unused(m, fieldNumbers)}
}

func (g generator) mapType(d *draft) string {
	key := g.pick("string", "string", "int32", "int64", "sint32", "bool", "fixed64")
	if g.wild(25) {
		key = g.pick("bytes", "float", "A")
	}
	return "map<" + key + g.pick(", ", ",") + g.fieldType(d) + ">"
}

func (g generator) addMessage(d *draft, parent *node) {
	m := &node{kind: "message", name: g.unused(parent, messageNames)}
	parent.body = append(parent.body, m)
	for range 1 + g.IntN(3) {
		m.body = append(m.body, g.field(d, m))
	}
	if g.oneIn(5) {
		g.addOneof(d, m)
	}
}

func (g generator) addOneof(d *draft, m *node) {
	o := &node{kind: "oneof", name: g.unused(m, "choice pick o")}
	m.body = append(m.body, o)
	for range 1 + g.IntN(2) {
		f := g.field(d, m)
		f.label, o.body = "", append(o.body, f)
	}
}

// one picks a statement of one of the kinds. If there is none, it gives one that is in no file.
func (g generator) one(n *node, kinds ...string) *node {
	if all := n.find(kinds...); all != nil {
		return pairs.Pick(g.Rand, all...)
	}
	return &node{}
}

// grow adds one declaration or option.
func (g generator) grow(d *draft) {
	m, parent := g.one(d.root, "message"), g.one(d.root, "message", "file")
	switch g.IntN(16) {
	case 0, 1:
		m.body = append(m.body, g.field(d, m))
	case 2:
		g.addMessage(d, parent)
	case 3, 4:
		e := &node{kind: "enum", name: g.unused(parent, "Kind State E")}
		for i := range 1 + g.IntN(3) {
			number := []string{"0", g.pick("1", "5", "0x10"), g.pick("2", "-1")}[i]
			e.body = append(e.body, &node{kind: "constant", name: strings.ToUpper(e.name) + "_" + "ZYX"[i:i+1], number: number})
		}
		parent.body = append(parent.body, e)
		f := g.field(d, m)
		if m == parent || parent.kind == "file" {
			f.typ, m.body = e.name, append(m.body, f)
		}
	case 5:
		g.addOneof(d, m)
	case 6, 7:
		f := g.field(d, m)
		f.label, f.typ, m.body = "", g.mapType(d), append(m.body, f)
		if g.wild(3) {
			key, value, _ := strings.Cut(strings.Trim(f.typ[3:], "<>"), ",")
			f.label, f.typ = "repeated", g.pick("PairEntry", "TagsEntry")
			label := map[bool]string{false: "optional"}[d.proto3]
			m.body = append(m.body, &node{kind: "message", name: f.typ, body: []*node{text("option map_entry = true"),
				{kind: "field", label: label, typ: key, name: "key", number: "1"}, {kind: "field", label: label, typ: value, name: "value", number: "2"}}})
		}
	case 8:
		target := g.one(d.root, "message", "enum")
		target.body = append(target.body, text("reserved "+g.pick("90", "95, 91 to 93", "80 to 80", "900000 to max", `"old", 'gone'`, "60 to 70, 50")))
	case 9:
		if d.proto3 && !g.wild(4) {
			return
		}
		group := &node{kind: "group", label: g.label(d), name: g.unused(m, "G H"), number: g.unused(m, fieldNumbers)}
		group.body = append(group.body, g.field(d, group), g.field(d, m))
		if o := g.one(m, "oneof"); o.kind != "" && g.oneIn(2) {
			group.label, m = "", o
		}
		m.body = append(m.body, group)
	case 10:
		if full, _ := d.types("message"); full != nil && (!d.proto3 || g.wild(4)) {
			first, f := d.root.find("message")[0], g.field(d, d.root)
			first.body = append(first.body, text("extensions "+g.pick("100 to 199", "150 to 199, 100 to 149", "300, 100 to 120", "100 to 199 [verification = UNVERIFIED]")))
			f.label, f.number = g.pick("optional", "repeated"), g.unused(d.root, "101 100 110 400")
			parent.body = append(parent.body, &node{kind: "extend", name: full[g.IntN(2)], body: []*node{f}})
		}
	case 11:
		if full, short := d.types("message"); full != nil {
			argument := func() string { return "(" + g.pick("", "", "stream ") + g.pick(append(short, full...)...) + ")" }
			rpc := "rpc Get" + argument() + " returns " + argument() + g.pick("", " {}", " { option idempotency_level = IDEMPOTENT; option deprecated = true; }")
			d.root.body = append(d.root.body, &node{kind: "service", name: g.pick("S", "T", "Shop"), body: []*node{text(rpc)}})
		}
	default:
		g.addOption(d)
	}
}

func (g generator) number() string {
	if g.oneIn(2) {
		return g.pick("0", "1", "-1", "010", "0x1F", "1.0", "1.5", "0.0001", "1e3", "inf", "-inf", "nan", "4294967296", "2.5e-3", "1.", "5L", "1.5f", "-0", "-0.0", "08")
	}
	return fmt.Sprintf("%s%d%s%s", g.pick("", "", "-"), g.IntN(100), g.pick("", ".5", ".0005", ".0015", fmt.Sprint(".", g.IntN(1e9))), g.pick("", "", fmt.Sprint("e", g.IntN(60)-10)))
}

func (g generator) quoted() string {
	return g.pick(`"x"`, `"a b"`, `'it\'s'`, `"\"\\\n\t"`, `"é日"`, `"a" 'b'`, `""`, `"\x41\101\0"`, `"true"`)
}

func (g generator) optionValue(depth int) string {
	switch roll := g.IntN(8 - 3*min(depth/2, 1)); {
	case roll < 2:
		return g.number()
	case roll < 4:
		return g.quoted()
	case roll == 4:
		return g.pick("true", "false", "FOO")
	case roll == 5:
		return "[" + strings.Join(mapEach(make([]int, g.IntN(3)), func(int) string { return g.optionValue(depth + 1) }), ", ") + "]"
	}
	return "{" + strings.Join(mapEach(make([]int, g.IntN(4)), func(int) string {
		return g.pick("b", "a", "a", "c", "[opt]", "(a).b") + ": " + g.optionValue(depth+1)
	}), g.pick(" ", ", ", "; ")) + "}"
}

func (g generator) meta(d *draft, kind string) string {
	d.addImport("confluent/meta.proto")
	return "(" + g.pick("confluent.", "confluent.", ".confluent.") + kind + "_meta)" + g.pick(`.tags = "PII"`, `.doc = `+g.quoted(), ` = {tags: ["B", "A"] doc: "d"}`,
		` = {params: [{key: "scale", value: "2"}, {key: "a", value: ""}]}`, ` = {params {key: "k" value: "v"}}`, ` = {rules: {name: "r", expr: "e"}}`, ` = {}`)
}

func (g generator) addOption(d *draft) {
	n := g.one(d.root, "file", "message", "field", "field", "enum", "constant", "oneof", "service")
	standard := map[string][]string{
		"file": {`java_package = "a.b"`, "java_multiple_files = true", "optimize_for = CODE_SIZE", `go_package = "x/y;y"`, "cc_enable_arenas = false",
			`csharp_namespace = "A"`, `java_outer_classname = "O"`, `ruby_package = "R"`, `objc_class_prefix = "P"`, "deprecated = true"},
		"message":  {"deprecated = true", "no_standard_descriptor_accessor = false"},
		"field":    {"deprecated = true", "packed = true", "packed = false", "json_name = " + g.quoted(), "ctype = CORD", "jstype = JS_STRING", "debug_redact = true", "lazy = false"},
		"enum":     {"deprecated = true", "allow_alias = false"},
		"constant": {"deprecated = true", "debug_redact = true"},
		"service":  {"deprecated = false"},
		"oneof":    {"(o) = 1"},
	}[n.kind]
	for range 1 + g.IntN(3) {
		o := g.pick(standard...)
		switch roll := g.IntN(8); {
		case roll < 2 && n.kind != "oneof" && n.kind != "service":
			o = g.meta(d, strings.Replace(n.kind, "constant", "enum_value", 1))
		case roll < 5 && n.kind == "field" && (!d.proto3 || g.wild(5)):
			o = map[string]string{"string": g.quoted(), "bytes": g.quoted(), "bool": "true", "Kind": "KIND_Z"}[n.typ]
			if o == "" {
				o = g.pick(g.number(), "7")
			}
			o = "default = " + o
		case roll < 6 && !g.tidy:
			o = g.pick("(opt)", "(opt)", "(opt)", "(.shop.opt)", "(other)", "plain") + g.pick("", "", ".a", ".a.b", ".(x.y).c") + " = " + g.optionValue(0)
			if !slices.ContainsFunc(d.root.find("field"), func(f *node) bool { return f.name == "opt" }) && g.oneIn(2) {
				d.addImport("google/protobuf/descriptor.proto")
				declaration := &node{kind: "field", label: g.pick("optional", "optional", "repeated"), typ: "string", name: "opt", number: "5000"}
				d.root.body = append(d.root.body, &node{kind: "extend", name: "google.protobuf.FieldOptions", body: []*node{declaration}})
			}
		}
		if n.kind == "field" || n.kind == "constant" {
			n.options = append(n.options, o)
		} else {
			n.body = append(n.body, text("option "+o))
		}
	}
}
