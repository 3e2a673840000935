package protobuf

import (
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/kafsim/kafsim/broker/registry/internal/pairs"
)

func generatePair(random *rand.Rand) pairs.Pair {
	g := generator{Rand: random, tidy: random.IntN(4) == 0}
	old := g.file(0)
	changed := old.clone()
	for range 1 + g.IntN(3) {
		g.mutate(changed)
	}
	pair := pairs.Pair{Old: g.submit(old), New: g.submit(changed)}
	if g.wild(10) {
		pair.New.Text = g.damage(pair.New.Text)
	}
	return pair
}

// submit writes a draft as text, or as a descriptor.
func (g generator) submit(d *draft) pairs.Schema {
	s := pairs.Schema{Text: d.root.String()}
	for path, r := range d.references { // there is one at most
		s.References = append(s.References, pairs.Reference{Name: path, Schema: generator{Rand: g.Rand}.submit(r)})
	}
	if g.tidy && !g.oneIn(3) {
		if descriptor, err := compile(s); err == nil {
			s.Text = asBase64(descriptor)
		}
	}
	return s
}

func (g generator) mutate(d *draft) {
	for _, r := range d.references {
		if !g.oneIn(3) {
			g.mutate(r)
			return
		}
	}
	m := g.one(d.root, "message")
	f := g.one(m, "field")
	plain := slices.Contains(m.body, f) && !strings.HasPrefix(f.typ, "map<")
	switch g.IntN(20) {
	case 0, 1, 2:
		if plain || !strings.HasPrefix(f.typ, "map<") {
			f.typ = g.fieldType(d)
		} else {
			f.typ = g.mapType(d)
		}
	case 3:
		if i := slices.Index(scalarNames, f.typ); i >= 0 {
			f.typ = scalarNames[(i+1)%len(scalarNames)]
		}
	case 4:
		if plain {
			f.label, f.typ, f.options = "", g.mapType(d), nil
		}
	case 5, 6:
		if plain {
			f.label = g.label(d)
		}
	case 7:
		f.number = g.unused(m, fieldNumbers)
	case 8:
		other := g.one(m, "field")
		f.number, other.number = other.number, f.number
	case 9:
		f.name = g.unused(m, fieldNames)
	case 10, 11:
		d.root.remove(f)
	case 12:
		d.root.remove(g.one(d.root, "message", "enum", "oneof", "constant", "group", "text", "service", "extend"))
	case 13, 14:
		o := g.one(m, "oneof")
		if o.kind == "" || g.oneIn(4) {
			o = &node{kind: "oneof", name: g.unused(m, "choice pick o")}
			m.body = append(m.body, o)
		}
		for _, moved := range []*node{f, g.one(m, "field")}[:1+g.IntN(2)] {
			if moved.kind != "" && !strings.HasPrefix(moved.typ, "map<") {
				d.root.remove(moved)
				moved.label, o.body = "", append(o.body, moved)
			}
		}
	case 15:
		switch n := g.one(d.root, "message", "package", "oneof"); n.kind {
		case "package":
			n.name += ".v2"
		case "oneof":
			n.name += "2"
		default:
			n.name = g.unused(d.root, messageNames)
		}
	case 16:
		body := g.one(d.root, "message", "file", "oneof").body
		if len(body) > 0 && strings.HasPrefix(body[0].name, "syntax") {
			body = body[1:]
		}
		g.Shuffle(len(body), func(i, j int) { body[i], body[j] = body[j], body[i] })
	default:
		g.grow(d)
	}
}

// damage makes one edit between words, which may or may not be valid.
func (g generator) damage(text string) string {
	words := strings.Split(text, " ")
	i := g.IntN(len(words))
	switch g.IntN(5) {
	case 0:
		words = slices.Delete(words, i, i+1)
	case 1:
		words[i] = pairs.Pick(g.Rand, words...)
	case 2:
		words[i] += g.pick(" // c\n", " /* c */", " /* c */\n", " /* c */\r\n", "\r\n", "\t", " /** a\n * b */\n", "//\n", ";")
	default:
		words[i] += g.pick(" ", "") + g.pick(";", "{", "}", "(", ")", "[", "]", "<", ",", ".", "-", "+", "=", "/", `"`, "0", "é", "\f", "max", "option", "group", "map", "stream")
	}
	return strings.Join(words, " ")
}
