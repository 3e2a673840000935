package avro

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
)

// parser reads a schema's references and then the schema, all into one table of names.
type parser struct {
	strict bool
	named  map[string]*node
	// Of the document at hand:
	defined  []*node // the named types, in the order in which their definitions ended
	forwards bool    // whether it uses a name before the end of the definition
	defaults defaultChecker
}

// maxNameLength limits a full name, which normalising repeats at every use.
const maxNameLength = 500

func asDouble(literal string) (string, error) {
	f, _ := strconv.ParseFloat(literal, 64) // out of range gives an infinity, as in Java
	return jsontree.JavaFloat(f, 64), nil
}

func (p *parser) document(text string) (*node, error) {
	v, err := jsontree.Parse(text, jsontree.Syntax{Comments: true, Fraction: asDouble})
	if err != nil {
		return nil, err
	}
	p.defined, p.forwards, p.defaults = nil, false, defaultChecker{}
	root, err := p.node(v, "")
	if err != nil {
		return nil, err
	}
	if root.kind.isNamed() {
		root = p.named[root.name.full]
	}
	if p.forwards {
		return p.link(root)
	}
	return root, nil
}

func (p *parser) node(v *jsontree.Value, space string) (*node, error) {
	switch v.Kind {
	case jsontree.String:
		return p.lookUp(v.Text, space), nil
	case jsontree.Array:
		return p.union(v, space)
	case jsontree.Object:
	default:
		return nil, fmt.Errorf("%s is not a type", v.Brief())
	}
	text, ok := v.GetString("type")
	if !ok {
		return nil, fmt.Errorf(`"type" is missing or is not a string in %s`, v.Brief())
	}
	n := &node{kind: kind(text)}
	if text == "error" {
		n.kind, n.isError = kindRecord, true
	}
	var err error
	switch {
	case n.kind.isPrimitive():
	case n.kind.isNamed():
		err = p.namedType(n, v, space)
	case n.kind == kindArray || n.kind == kindMap:
		child := v.Get(n.kind.childKey())
		if child == nil {
			return nil, fmt.Errorf("%q is missing in %s", n.kind.childKey(), v.Brief())
		}
		n.child, err = p.node(child, space)
	default:
		return p.lookUp(text, space), nil
	}
	if err != nil {
		return nil, err
	}
	n.props = properties(v, n.kind.reserves)
	n.logical = logicalTypeOf(n)
	// Avro copies the properties of these types through Java values, among which is no big integer.
	if (n.kind == kindRecord || n.child != nil) && n.props != nil && n.props.Any(isBigInteger) {
		return nil, fmt.Errorf("a property of %s holds an integer of more than 64 bits", n.label())
	}
	if n.kind.isNamed() {
		return n, p.define(n)
	}
	return n, nil
}

func (k kind) reserves(attribute string) bool {
	switch attribute {
	case "type", "name", "namespace", "doc", "aliases", "fields", "symbols", "items", "values", "size":
		return true
	}
	return k == kindEnum && attribute == "default"
}

func fieldReserves(attribute string) bool {
	switch attribute {
	case "type", "name", "doc", "aliases", "default", "order":
		return true
	}
	return false
}

func properties(v *jsontree.Value, reserved func(string) bool) *jsontree.Value {
	var props *jsontree.Value
	for _, m := range v.Members {
		if !reserved(m.Name) {
			if props == nil {
				props = &jsontree.Value{Kind: jsontree.Object}
			}
			props.Set(m.Name, m.Value)
		}
	}
	return props
}

// integer returns v if it is written as an integer and fits in so many bits.
func integer(v *jsontree.Value, bits int) (int64, bool) {
	if !v.IsInteger() {
		return 0, false
	}
	n, err := strconv.ParseInt(v.Text, 10, bits)
	return n, err == nil
}

func isBigInteger(v *jsontree.Value) bool {
	_, fits := integer(v, 64)
	return v.IsInteger() && !fits
}

func stringOrNil(v *jsontree.Value) *jsontree.Value {
	if v.Is(jsontree.String) {
		return v
	}
	return nil
}

func (p *parser) lookUp(text, space string) *node {
	if kind(text).isPrimitive() {
		return &node{kind: kind(text)}
	}
	full := text
	if space != "" && !strings.Contains(text, ".") {
		full = space + "." + text
	}
	for _, candidate := range [...]string{full, text} {
		if n := p.named[candidate]; n != nil {
			return n
		}
	}
	p.forwards = true
	return &node{kind: kindForward, name: name{full: full}}
}

func (p *parser) define(n *node) error {
	earlier := p.named[n.name.full]
	if earlier == nil {
		p.named[n.name.full] = n
		p.defined = append(p.defined, n)
	} else if !sameDefinition(earlier, n, map[[2]*node]bool{}) {
		return fmt.Errorf("%s is defined twice, differently", n.name.full)
	}
	return nil
}

// checkName allows a stored schema any letter or digit, and a new one only those of ASCII.
func (p *parser) checkName(what, text string) error {
	valid := text != ""
	for i, r := range text {
		valid = valid && (r < 0x80 || !p.strict && r <= 0xffff) && (r == '_' || unicode.IsLetter(r) || i > 0 && unicode.IsDigit(r))
	}
	if !valid {
		return fmt.Errorf("%s %q is invalid: a name holds letters, digits and underscores, and starts with no digit", what, text)
	}
	return nil
}

func (p *parser) typeName(v *jsontree.Value, space string) (name, error) {
	if own, ok := v.GetString("namespace"); ok {
		space = own
	}
	text, ok := v.GetString("name")
	if !ok {
		return name{}, fmt.Errorf(`"name" is missing in %s`, v.Brief())
	}
	n := newName(text, space)
	if len(n.full) > maxNameLength {
		return n, fmt.Errorf("the name %s has more than %d bytes", jsontree.NewString(n.full).Brief(), maxNameLength)
	}
	if kind(n.full).isPrimitive() {
		return n, fmt.Errorf("the name %s belongs to a primitive type", n.full)
	}
	if p.strict && n.space != "" {
		for part := range strings.SplitSeq(n.space, ".") {
			if err := p.checkName("the namespace part", part); err != nil {
				return n, err
			}
		}
	}
	return n, p.checkName("the name", n.short)
}

func (p *parser) namedType(n *node, v *jsontree.Value, space string) (err error) {
	n.name, err = p.typeName(v, space)
	if err != nil {
		return err
	}
	n.doc = stringOrNil(v.Get("doc"))
	aliases, err := aliasesOf(v)
	if err != nil {
		return fmt.Errorf("%s: %w", n.name.full, err)
	}
	seen := map[name]bool{}
	for _, text := range aliases {
		alias := newName(text, n.name.space)
		if err := p.checkName("the alias", alias.short); err != nil && p.strict {
			return err
		}
		if !seen[alias] {
			seen[alias] = true
			n.aliases = append(n.aliases, alias)
		}
	}
	switch n.kind {
	case kindRecord:
		return p.record(n, v.Get("fields"))
	case kindEnum:
		return p.enum(n, v)
	default:
		size, ok := integer(v.Get("size"), 32)
		if !ok || size < 0 || size > math.MaxInt32-8 {
			return fmt.Errorf(`fixed %s has no valid "size"`, n.name.full)
		}
		n.size = int(size)
		return nil
	}
}

func aliasesOf(v *jsontree.Value) ([]string, error) {
	list := v.Get("aliases")
	if list == nil {
		return nil, nil
	}
	if list.Kind != jsontree.Array {
		return nil, errors.New(`"aliases" is not an array`)
	}
	var aliases []string
	seen := map[string]bool{}
	for _, item := range list.Items {
		if item.Kind != jsontree.String {
			return nil, fmt.Errorf("the alias %s is not a string", item.Brief())
		}
		if !seen[item.Text] {
			seen[item.Text] = true
			aliases = append(aliases, item.Text)
		}
	}
	return aliases, nil
}

func (p *parser) record(n *node, fields *jsontree.Value) error {
	if !fields.Is(jsontree.Array) {
		return fmt.Errorf(`record %s has no array of "fields"`, n.name.full)
	}
	n.position = make(map[string]int, len(fields.Items))
	n.fields = make([]*field, len(fields.Items))
	for i, v := range fields.Items {
		f, err := p.field(n, v)
		if err != nil {
			return err
		}
		if n.field(f.name) != nil {
			return fmt.Errorf("record %s has two fields named %s", n.name.full, f.name)
		}
		n.fields[i], n.position[f.name] = f, i
	}
	return nil
}

func (p *parser) field(record *node, v *jsontree.Value) (*field, error) {
	text, ok := v.GetString("name")
	if !ok {
		return nil, fmt.Errorf(`a field of %s has no "name": %s`, record.name.full, v.Brief())
	}
	if err := p.checkName("the field name", text); err != nil {
		return nil, err
	}
	f := &field{name: text, doc: stringOrNil(v.Get("doc")), fallback: v.Get("default"), props: properties(v, fieldReserves)}
	if v.Get("type") == nil {
		return nil, fmt.Errorf(`field %s has no "type"`, f.name)
	}
	var err error
	f.node, err = p.node(v.Get("type"), record.name.space)
	if err != nil {
		return nil, err
	}
	f.aliases, err = aliasesOf(v)
	if err != nil {
		return nil, fmt.Errorf("field %s: %w", f.name, err)
	}
	if order := v.Get("order"); order != nil {
		switch text := strings.ToLower(order.Text); text {
		case "ascending":
		case "descending", "ignore":
			f.order = text
		default:
			return nil, fmt.Errorf("field %s has the order %s, not ascending, descending or ignore", f.name, order.Brief())
		}
	}
	if f.fallback.Is(jsontree.String) && (f.node.kind == kindFloat || f.node.kind == kindDouble) {
		number, ok := parseJavaDouble(f.fallback.Text)
		if !ok {
			return nil, invalidDefault(f)
		}
		f.fallback = jsontree.NewNumber(jsontree.JavaFloat(number, 64))
	}
	if p.strict {
		return f, p.defaults.check(f)
	}
	return f, nil
}

func (p *parser) enum(n *node, v *jsontree.Value) error {
	symbols := v.Get("symbols")
	if !symbols.Is(jsontree.Array) {
		return fmt.Errorf(`enum %s has no array of "symbols"`, n.name.full)
	}
	n.position = make(map[string]int, len(symbols.Items))
	for i, symbol := range symbols.Items {
		if symbol.Kind != jsontree.String {
			return fmt.Errorf("the symbol %s is not a string", symbol.Brief())
		}
		if err := p.checkName("the symbol", symbol.Text); err != nil {
			return err
		}
		if _, ok := n.position[symbol.Text]; ok {
			return fmt.Errorf("enum %s has the symbol %s twice", n.name.full, symbol.Text)
		}
		n.symbols, n.position[symbol.Text] = append(n.symbols, symbol.Text), i
	}
	n.fallback = stringOrNil(v.Get("default"))
	if n.fallback != nil {
		if _, ok := n.position[n.fallback.Text]; !ok {
			return fmt.Errorf("the default %s is not a symbol of enum %s", n.fallback.Brief(), n.name.full)
		}
	}
	return nil
}

func (p *parser) union(v *jsontree.Value, space string) (*node, error) {
	n := &node{kind: kindUnion, branches: make([]*node, len(v.Items))}
	for i, item := range v.Items {
		var err error
		n.branches[i], err = p.node(item, space)
		if err != nil {
			return nil, err
		}
	}
	return n, checkBranches(n)
}

func checkBranches(union *node) error {
	seen := map[string]bool{}
	for _, branch := range union.branches {
		if branch.kind == kindUnion {
			return errors.New("a union holds another union")
		}
		if branch.kind == kindForward {
			continue // it is checked once it is linked
		}
		if seen[branch.label()] {
			return fmt.Errorf("a union holds %s twice", branch.label())
		}
		seen[branch.label()] = true
	}
	return nil
}
