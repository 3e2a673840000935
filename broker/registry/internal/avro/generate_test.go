package avro

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
	"github.com/kafsim/kafsim/broker/registry/internal/pairs"
)

// generator writes schemas that are mostly valid, and changes them.
type generator struct {
	*rand.Rand
	names []string // that a type may mention
	count int
}

// typed is a type and a default that suits it.
type typed struct{ text, fallback string }

func generatePair(random *rand.Rand) pairs.Pair {
	g := &generator{Rand: random}
	var references []pairs.Reference
	for g.chance(15) {
		name := fmt.Sprintf("lib.L%d", len(references))
		g.names = append(g.names, name)
		text := fmt.Sprintf(`{"type":"record","name":%q,"fields":[%s]}`, name, g.field("a", 1))
		reference := pairs.Reference{Name: name, Schema: pairs.Schema{Text: text, References: slices.Clone(references)}}
		if g.chance(50) {
			references = nil // they are reached through the new one
		}
		references = append(references, reference)
	}
	root := g.record(2)
	if g.chance(20) {
		root = g.any(2)
	}
	tree := pairs.Tree(root.text)
	pair := pairs.Pair{Old: pairs.Schema{Text: root.text, References: references}}
	pair.New.References = slices.Clone(references)
	if len(references) > 0 && g.chance(50) {
		reference := &pair.New.References[0].Schema
		reference.Text = g.mutate(pairs.Tree(reference.Text)).String()
	}
	changes := pairs.Pick(random, 0, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2)
	for range changes {
		tree = pairs.Tree(g.mutate(tree).String())
	}
	if changes == 0 || g.chance(10) {
		pairs.Shuffle(random, tree)
	}
	pair.New.Text = tree.String()
	return pair
}

func (g *generator) chance(percent int) bool       { return g.IntN(100) < percent }
func (g *generator) pick(choices ...string) string { return pairs.Pick(g.Rand, choices...) }

func (g *generator) maybe(percent int, text string) string {
	if g.chance(percent) {
		return text
	}
	return ""
}

func (g *generator) properties() string {
	return g.maybe(6, `,"z":`+pairs.AnyJSON(g.Rand)) + g.maybe(6, `,"connect.name":"x"`) + g.maybe(8, `,"doc":`+g.pick(`"A doc."`, `""`, `"é\n"`, "1"))
}

func (g *generator) primitive() typed {
	t := pairs.Pick(g.Rand,
		typed{`"null"`, "null"}, typed{`"boolean"`, "true"}, typed{`"int"`, "1"}, typed{`"int"`, "-5"}, typed{`"long"`, "5000000000"},
		typed{`"float"`, g.pick("1", "0.1", "16777217", "1.23456789012")}, typed{`"double"`, g.pick("2", "1e10", "0.5")},
		typed{`"bytes"`, g.pick(`"\u00ff"`, `"€"`)}, typed{`"string"`, `"s"`}, typed{`"string"`, `""`})
	if g.chance(15) {
		t.text = `{"type":` + t.text + g.properties() + "}"
	}
	return t
}

func (g *generator) logical() typed {
	t := pairs.Pick(g.Rand,
		typed{`"int","logicalType":"` + g.pick("date", "time-millis", "time-micros") + `"`, "0"},
		typed{`"long","logicalType":"` + g.pick("time-micros", "timestamp-millis", "timestamp-micros", "timestamp-nanos", "local-timestamp-millis", "other") + `"`, "0"},
		typed{`"string","logicalType":"uuid"` + g.maybe(20, `,"avro.java.string":"String"`), `""`},
		typed{`"bytes"` + g.decimal(), `"\u0000"`})
	t.text = `{"type":` + t.text + g.maybe(30, `,"a":1`) + g.properties() + "}"
	return t
}

func (g *generator) decimal() string {
	return g.maybe(70, `,"scale":`+g.pick("0", "2", "12")) + `,"logicalType":"decimal","precision":` + g.pick("4", "9", "10", "0", `"4"`)
}

func (g *generator) header(kind string) string {
	g.count++
	name := fmt.Sprintf("%s%d", strings.ToUpper(kind[:1]), g.count)
	full := g.pick("", "", "", "", "a.", "a.b.") + name
	g.names = append(g.names, full)
	if full == name && g.chance(70) {
		g.names = g.names[:len(g.names)-1] // it may be in any namespace, where a mention would seldom find it
	}
	return fmt.Sprintf(`{"type":%q,"name":%q`, kind, full) + g.maybe(15, `,"namespace":`+g.pick(`"a"`, `"a"`, `"c"`, `""`)) +
		g.maybe(10, `,"aliases":`+g.pick(`["Z","Old"]`, `["a.Old","x.Old"]`, `[".Old"]`, "[]")) + g.properties()
}

func (g *generator) any(depth int) typed {
	switch n := g.IntN(100); {
	case n < 8:
		return g.logical()
	case n < 18:
		return typed{g.header("enum") + `,"symbols":` + g.pick(`["A","B"]`, `["C","A","B"]`, `["A"]`) + g.maybe(30, `,"default":"A"`) + "}", `"A"`}
	case n < 24:
		extra := g.maybe(40, g.pick(g.decimal(), `,"logicalType":"duration"`, `,"logicalType":"uuid"`))
		return typed{g.header("fixed") + `,"size":` + g.pick("4", "12", "16") + extra + "}", `"abcd"`}
	case n < 30 && len(g.names) > 0:
		return typed{`"` + g.pick(g.names...) + `"`, ""}
	case n < 55 || depth == 0:
		return g.primitive()
	case n < 62:
		item := g.any(depth - 1)
		return typed{`{"type":"array","items":` + item.text + g.properties() + "}", "[" + g.maybe(50, item.fallback) + "]"}
	case n < 68:
		value := g.any(depth - 1)
		return typed{`{"type":"map","values":` + value.text + g.properties() + "}", "{" + g.maybe(50*min(1, len(value.fallback)), `"k":`+value.fallback) + "}"}
	case n < 86:
		return g.union(depth)
	}
	return g.record(depth - 1)
}

func (g *generator) union(depth int) typed {
	var branches []typed
	var texts []string
	if g.chance(60) {
		branches, texts = []typed{{`"null"`, "null"}}, []string{`"null"`}
	}
	for want := len(branches) + 1 + g.IntN(2); len(branches) < want; {
		if t := g.any(depth - 1); t.text[0] != '[' && !slices.Contains(texts, t.text) {
			branches, texts = append(branches, t), append(texts, t.text)
		}
	}
	return typed{"[" + strings.Join(texts, ",") + "]", pairs.Pick(g.Rand, branches...).fallback}
}

func (g *generator) record(depth int) typed {
	header := g.header(g.pick("record", "record", "record", "record", "record", "record", "error"))
	first := g.any(depth)
	fields := []string{`{"name":"a","type":` + first.text + "}"}
	fallback := `{"a":` + first.fallback + "}"
	for _, name := range []string{"b", "c"}[:g.IntN(3)] {
		fields = append(fields, g.field(name, depth))
		if !strings.Contains(fields[len(fields)-1], `"default"`) {
			fallback = ""
		}
	}
	if first.fallback == "" {
		fallback = ""
	}
	return typed{header + `,"fields":[` + strings.Join(fields, ",") + "]}", fallback}
}

func (g *generator) field(name string, depth int) string {
	t := g.any(depth)
	return fmt.Sprintf(`{"name":%q,"type":%s`, name, t.text) + g.maybe(50*min(1, len(t.fallback)), `,"default":`+t.fallback) +
		g.maybe(5, `,"order":`+g.pick(`"ascending"`, `"descending"`, `"IGNORE"`)) + g.maybe(6, `,"aliases":`+g.pick(`["y","x"]`, `["a"]`, `["d"]`)) + g.properties() + "}"
}

// typesIn lists the places in a schema that hold a type.
func typesIn(v *jsontree.Value) []*jsontree.Value {
	if v == nil {
		return nil
	}
	all := slices.Concat([]*jsontree.Value{v}, typesIn(v.Get("items")), typesIn(v.Get("values")))
	for _, branch := range v.Items {
		all = append(all, typesIn(branch)...)
	}
	if fields := v.Get("fields"); fields != nil {
		for _, f := range fields.Items {
			all = append(all, typesIn(f.Get("type"))...)
		}
	}
	return all
}

func (g *generator) mutate(root *jsontree.Value) *jsontree.Value {
	if g.chance(6) {
		pairs.Damage(g.Rand, root)
		return root
	}
	v := pairs.Pick(g.Rand, typesIn(root)...)
	switch {
	case g.chance(8):
		*v = *pairs.Tree(g.any(1).text)
	case v.Kind == jsontree.Array && len(v.Items) > 0 && g.chance(20):
		*v = *pairs.Pick(g.Rand, v.Items...)
	case v.Kind == jsontree.Array:
		g.mutateList(v, g.any(0).text)
	case g.chance(12):
		*v = *pairs.Tree("[" + g.pick(`"null",`, `"string",`, "") + v.String() + "]")
	case v.Get("name").Is(jsontree.String) && g.chance(20):
		g.rename(v, "Renamed", "x.Renamed", "x."+v.Get("name").Text, "bad-name")
	case v.Get("name") != nil && g.chance(8):
		v.Set("namespace", jsontree.NewString(g.pick("a", "moved", "", "a-b")))
	case v.Get("symbols") != nil:
		g.mutateList(v.Get("symbols"), g.pick(`"D"`, `"D"`, `"E"`, `"A"`))
	case v.Get("size") != nil:
		v.Set("size", jsontree.NewNumber(g.pick("0", "4", "8")))
	case v.Get("fields") != nil:
		g.mutateFields(v.Get("fields"))
	case v.Kind == jsontree.String:
		*v = *jsontree.NewString(g.pick("int", "long", "float", "double", "string", "bytes"))
	default:
		*v = *pairs.Tree(g.logical().text)
	}
	return root
}

func (g *generator) rename(v *jsontree.Value, names ...string) {
	if g.chance(60) {
		v.Set("aliases", pairs.Tree("["+v.Get("name").String()+g.maybe(15, `,"b"`)+"]"))
	}
	v.Set("name", jsontree.NewString(g.pick(names...)))
}

func (g *generator) mutateList(list *jsontree.Value, item string) {
	switch n := len(list.Items); {
	case n == 0 || g.chance(50):
		list.Items = slices.Insert(list.Items, g.IntN(n+1), pairs.Tree(item))
	case g.chance(70):
		i := g.IntN(n)
		list.Items = slices.Delete(list.Items, i, i+1)
	default:
		slices.Reverse(list.Items)
	}
}

func (g *generator) mutateFields(fields *jsontree.Value) {
	if len(fields.Items) == 0 || g.chance(65) {
		g.mutateList(fields, g.field(g.pick("d", "e", "x"), 1))
		return
	}
	switch f := pairs.Pick(g.Rand, fields.Items...); {
	case f.Get("name") == nil:
	case g.chance(50):
		g.rename(f, "x", "renamed")
	case f.Get("default") != nil:
		pairs.Remove(f, "default")
	default:
		f.Set("default", pairs.Tree(pairs.AnyJSON(g.Rand)))
	}
}
