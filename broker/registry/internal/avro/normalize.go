package avro

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
)

// printNormalized returns the text that, parsed and printed again, is the normalised schema.
// It gives full names and no namespaces, so a type without a namespace moves into the enclosing one.
func printNormalized(root *node, referenced map[string]bool) (string, error) {
	p := newPrinter(referenced, 0)
	p.normalized(root)
	return string(p.out), p.err
}

func (p *printer) normalized(n *node) {
	switch {
	case p.err != nil:
		return
	case n.kind == kindUnion:
		p.list(len(n.branches), func(i int) { p.normalized(n.branches[i]) })
		return
	case n.kind.isPrimitive() && n.props == nil, n.kind.isNamed() && p.known[n.name.full]:
		p.quoted(n.label())
		return
	}
	p.open(`{"type":`)
	p.quoted(string(n.kind))
	if n.kind.isNamed() {
		p.known[n.name.full] = true
		p.key("name")
		p.quoted(n.name.full)
	}
	p.body(n, p.normalized, p.normalizedField)
	if n.doc != nil && n.doc.Text != "" {
		p.attribute("doc", n.doc)
	}
	p.aliases(slices.SortedFunc(slices.Values(n.fullAliases()), jsontree.CompareUTF16))
	p.attribute("default", n.fallback)
	// These come before the sorted properties. Their repetition among those changes nothing.
	if n.logical.name != "" {
		p.attribute("logicalType", n.props.Get("logicalType"))
	}
	if n.logical.name == "decimal" {
		p.attribute("precision", n.props.Get("precision"))
		if n.logical.scale != 0 {
			p.attribute("scale", n.props.Get("scale"))
		}
	}
	p.normalizedProperties(n.props)
	p.close("}")
}

func (p *printer) normalizedField(f *field) {
	if f.order != "" {
		p.key("order")
		p.quoted(f.order)
	}
	p.attribute("doc", f.doc)
	p.aliases(slices.SortedFunc(slices.Values(f.aliases), jsontree.CompareUTF16))
	if f.node.kind == kindUnion && len(f.node.branches) == 0 {
		p.err = fmt.Errorf("field %s cannot be normalised: its union is empty", f.name)
	}
	if f.fallback != nil {
		switch v, err := normalizedDefault(f.node, f.fallback); {
		case err == nil:
			p.attribute("default", v.Sorted())
		case !errors.Is(err, errDefaultDropped):
			p.err = fmt.Errorf("the default of field %s cannot be normalised: %w", f.name, err)
		}
	}
	p.normalizedProperties(f.props)
}

func (p *printer) normalizedProperties(props *jsontree.Value) {
	if props == nil {
		return
	}
	if props.Any(isBigInteger) {
		p.err = errors.New("a property that holds an integer of more than 64 bits cannot be normalised")
	}
	for _, m := range props.Sorted().Members {
		p.raw(`,"` + m.Name + `":`) // Confluent does not escape the name, so some fail to parse
		p.out = m.Value.Append(p.out)
	}
}

var (
	errDefaultDropped = errors.New("the default is dropped")
	errFirstBranch    = errors.New("a value in it is not of its type, or of its union's first type")
)

// normalizedDefault converts a default to its type, taking a union for its first branch. A number or string of
// another type is dropped if it is the whole default, and refused if it is a part. A nil type takes any value.
func normalizedDefault(n *node, v *jsontree.Value) (*jsontree.Value, error) {
	if n != nil && n.kind == kindUnion {
		if len(n.branches) == 0 {
			return nil, errFirstBranch
		}
		n = n.branches[0]
	}
	switch {
	case isBigInteger(v):
		return nil, errDefaultDropped
	case v.Kind == jsontree.Array || v.Kind == jsontree.Object:
		return normalizedParts(n, v)
	case n == nil, v.Kind == jsontree.Null, v.Kind == jsontree.Bool,
		v.IsInteger() && (n.kind == kindInt || n.kind == kindLong),
		v.Kind == jsontree.String && (n.kind == kindString || n.kind == kindEnum):
		return v, nil
	case v.Kind == jsontree.Number && (n.kind == kindFloat || n.kind == kindDouble):
		f, _ := strconv.ParseFloat(v.Text, 64)
		if n.kind == kindFloat {
			f = float64(float32(f))
		}
		return jsontree.NewNumber(jsontree.JavaFloat(f, n.kind.bits())), nil
	case v.Kind == jsontree.String && (n.kind == kindBytes || n.kind == kindFixed):
		return jsontree.NewString(strings.Map(latin1OrQuestionMark, v.Text)), nil
	}
	return nil, errDefaultDropped
}

func latin1OrQuestionMark(r rune) rune {
	if r >= 2*utf8.RuneSelf {
		return '?'
	}
	return r
}

func normalizedParts(n *node, v *jsontree.Value) (*jsontree.Value, error) {
	result := &jsontree.Value{Kind: v.Kind}
	var child *node
	if n != nil && (n.kind == kindArray) == (v.Kind == jsontree.Array) {
		child = n.child
	}
	for _, item := range v.Items {
		item, err := normalizedDefault(child, item)
		if err != nil || n != nil && child == nil {
			return nil, errFirstBranch
		}
		result.Items = append(result.Items, item)
	}
	for _, m := range v.Members {
		if n != nil && n.kind == kindRecord {
			f := n.field(m.Name)
			if f == nil {
				return nil, fmt.Errorf("%s has no field %q", n.name.full, m.Name)
			}
			child = f.node
		}
		value, err := normalizedDefault(child, m.Value)
		if err != nil {
			return nil, errFirstBranch
		}
		result.Set(m.Name, value)
	}
	return result, nil
}
