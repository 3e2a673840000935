package avro

import (
	"maps"
	"slices"
	"strconv"

	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
	"github.com/kafsim/kafsim/broker/registry/internal/schema"
)

// printer writes a schema's text. It defines each named type where it first meets it.
type printer struct {
	out   []byte
	known map[string]bool
	depth int
	err   error
	// sorted gives one text for the schemas that Confluent's AvroSchema.equivalent takes as the same.
	sorted bool
}

func newPrinter(referenced map[string]bool, size int) *printer {
	p := &printer{out: make([]byte, 0, size), known: map[string]bool{}}
	maps.Copy(p.known, referenced)
	return p
}

func (p *printer) raw(s string)    { p.out = append(p.out, s...) }
func (p *printer) quoted(s string) { p.out = jsontree.AppendString(p.out, s) }

// open counts levels because a type that is printed at its first use can end up deeper than it was written.
func (p *printer) open(s string) {
	p.depth++
	if p.depth > schema.MaxDepth {
		p.err = jsontree.ErrTooDeep
	}
	p.raw(s)
}

func (p *printer) close(s string) {
	p.depth--
	p.raw(s)
}

func (p *printer) key(name string) {
	p.raw(",")
	p.quoted(name)
	p.raw(":")
}

// attribute writes nothing for nil.
func (p *printer) attribute(name string, v *jsontree.Value) {
	if v == nil {
		return
	}
	if p.depth+v.Depth() > schema.MaxDepth {
		p.err = jsontree.ErrTooDeep
	}
	p.key(name)
	if p.sorted {
		v = v.Sorted()
	}
	p.out = v.Append(p.out)
}

func (p *printer) list(length int, item func(i int)) {
	p.open("[")
	for i := range length {
		if i > 0 {
			p.raw(",")
		}
		item(i)
	}
	p.close("]")
}

func (p *printer) aliases(aliases []string) {
	if len(aliases) > 0 {
		if p.sorted {
			aliases = slices.Sorted(slices.Values(aliases))
		}
		p.key("aliases")
		p.list(len(aliases), func(i int) { p.quoted(aliases[i]) })
	}
}

// body writes the attribute that each complex type but a union must have.
func (p *printer) body(n *node, printNode func(*node), printField func(*field)) {
	switch n.kind {
	case kindRecord:
		p.key("fields")
		p.list(len(n.fields), func(i int) {
			p.open(`{"name":`)
			p.quoted(n.fields[i].name)
			p.key("type")
			printNode(n.fields[i].node)
			printField(n.fields[i])
			p.close("}")
		})
	case kindEnum:
		p.key("symbols")
		p.list(len(n.symbols), func(i int) { p.quoted(n.symbols[i]) })
	case kindFixed:
		p.key("size")
		p.raw(strconv.Itoa(n.size))
	case kindArray, kindMap:
		p.key(n.kind.childKey())
		printNode(n.child)
	default:
	}
}

// printStored returns the text that Avro's Schema.toString does.
func printStored(root *node, referenced map[string]bool, size int) (string, error) {
	p := newPrinter(referenced, size)
	p.stored(root, "")
	return string(p.out), p.err
}

func (p *printer) stored(n *node, space string) {
	switch {
	case p.err != nil:
	case n.kind == kindUnion:
		p.list(len(n.branches), func(i int) { p.stored(n.branches[i], space) })
	case n.kind.isPrimitive() && n.props == nil:
		p.quoted(string(n.kind))
	case n.kind.isNamed() && p.known[n.name.full]:
		p.quoted(n.name.within(space))
	default:
		p.storedObject(n, space)
	}
}

func (p *printer) storedObject(n *node, space string) {
	p.open(`{"type":`)
	if n.isError && !p.sorted {
		p.quoted("error")
	} else {
		p.quoted(string(n.kind))
	}
	if n.kind.isNamed() {
		p.known[n.name.full] = true
		p.key("name")
		p.quoted(n.name.short)
		if n.name.space != space {
			space = n.name.space
			p.key("namespace")
			p.quoted(space)
		}
		p.attribute("doc", n.doc)
	}
	p.body(n, func(child *node) { p.stored(child, space) }, p.storedField)
	p.attribute("default", n.fallback)
	p.storedProperties(n.props)
	aliases := make([]string, len(n.aliases))
	for i, alias := range n.aliases {
		aliases[i] = alias.within(space)
	}
	if p.sorted {
		aliases = n.fullAliases() // the stored text loses the dot of an alias outside every namespace
	}
	p.aliases(aliases)
	p.close("}")
}

func (p *printer) storedField(f *field) {
	p.attribute("doc", f.doc)
	p.attribute("default", f.fallback)
	if f.order != "" {
		p.key("order")
		p.quoted(f.order)
	}
	p.aliases(f.aliases)
	p.storedProperties(f.props)
}

func (p *printer) storedProperties(props *jsontree.Value) {
	if props != nil {
		if p.sorted {
			props = props.Sorted()
		}
		for _, m := range props.Members {
			p.attribute(m.Name, m.Value)
		}
	}
}
