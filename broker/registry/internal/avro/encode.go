package avro

import (
	"encoding/binary"
	"math"
	"strconv"
	"strings"

	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
	"github.com/kafsim/kafsim/broker/registry/internal/schema"
)

// A value's cost is about the memory that it takes as a tree. The limit is on the cost and not on
// the input, because defaults, nulls and empty records make much out of few bytes.
const (
	maxCost   = 128 << 20
	valueCost = 64
)

func tooLarge() *jsontree.FieldError { return jsontree.Errorf("the value is too large") }
func tooDeep() *jsontree.FieldError  { return jsontree.Errorf("the value is %v", jsontree.ErrTooDeep) }

func (s *parsed) Encode(json []byte, _ string) ([]byte, error) {
	v, err := jsontree.ParseData(json)
	if err != nil {
		return nil, err
	}
	e := encoder{out: make([]byte, 0, len(json)/2)}
	if err := e.value(s.root, v); e.limit != nil {
		return nil, e.limit
	} else if err != nil {
		return nil, err
	}
	return e.out, nil
}

type encoder struct {
	out         []byte
	cost, depth int
	limit       *jsontree.FieldError // the limit that was passed, which no other branch of a union mends
	choices     map[typedValue]choice
	inDefault   bool // a default is in the schema's notation: no wrapped unions, and decimals as bytes
}

func (e *encoder) spend(cost int) *jsontree.FieldError {
	e.cost += cost
	if e.cost > maxCost {
		e.limit = tooLarge()
	}
	return e.limit
}

func (e *encoder) long(n int64) { e.out = binary.AppendVarint(e.out, n) }

func (e *encoder) text(s string) {
	e.long(int64(len(s)))
	e.out = append(e.out, s...)
}

// takes reports whether a value of this JSON type can be of the type, which is not a union.
func (n *node) takes(v *jsontree.Value) bool {
	switch n.kind {
	case kindNull:
		return v.Kind == jsontree.Null
	case kindBoolean:
		return v.Kind == jsontree.Bool
	case kindInt, kindLong:
		return v.Kind == jsontree.Number || v.Kind == jsontree.String && n.logical.isTime()
	case kindFloat, kindDouble:
		return v.Kind == jsontree.Number || v.Text == "NaN" || v.Text == "Infinity" || v.Text == "-Infinity"
	case kindArray:
		return v.Kind == jsontree.Array
	case kindMap, kindRecord:
		return v.Kind == jsontree.Object
	default:
		return v.Kind == jsontree.String || v.Kind == jsontree.Number && n.logical.name == "decimal"
	}
}

// describe names the type in an error.
func (n *node) describe() string {
	switch {
	case n.kind == kindUnion && len(n.branches) > 0:
		var names []string
		for _, branch := range n.branches[:min(len(n.branches), 10)] {
			names = append(names, branch.describe())
		}
		if len(n.branches) > len(names) {
			names = append(names, "another of the union")
		}
		return strings.Join(names, " or ")
	case n.logical.name != "":
		return n.logical.name
	case n.kind.isNamed():
		return string(n.kind) + " " + n.name.full
	}
	return string(n.kind)
}

func mismatch(n *node, v *jsontree.Value) *jsontree.FieldError {
	if v.Kind == jsontree.Array || v.Kind == jsontree.Object {
		return jsontree.Errorf("expected %s, not an %s", n.describe(), v.Kind)
	}
	return jsontree.Errorf("expected %s, not %s", n.describe(), v.Brief())
}

func (e *encoder) value(n *node, v *jsontree.Value) *jsontree.FieldError {
	if err := e.spend(valueCost + len(v.Text) + n.size); err != nil {
		return err
	}
	if n.kind == kindUnion {
		return e.union(n, v)
	}
	if !n.takes(v) {
		return mismatch(n, v)
	}
	switch n.kind {
	case kindNull:
	case kindBoolean:
		e.out = append(e.out, 0)
		if v.IsTrue() {
			e.out[len(e.out)-1] = 1
		}
	case kindInt, kindLong:
		return e.integer(n, v)
	case kindFloat, kindDouble:
		return e.float(n, v)
	case kindString:
		e.text(v.Text)
	case kindBytes, kindFixed:
		return e.bytes(n, v)
	case kindEnum:
		i, ok := n.position[v.Text]
		if !ok {
			return jsontree.Errorf("%s is not a symbol of enum %s", v.Brief(), n.name.full)
		}
		e.long(int64(i))
	default:
		return e.container(n, v)
	}
	return nil
}

func (e *encoder) integer(n *node, v *jsontree.Value) *jsontree.FieldError {
	if v.Kind == jsontree.String {
		count, err := n.logical.parseTime(v.Text)
		e.long(count)
		return err
	}
	// A whole number may be written 12.0, as data frames do.
	d, err := jsontree.ParseDecimal(v.Text)
	d = d.Reduced()
	if err != nil || v.IsNonFinite() || d.Exponent < 0 {
		return mismatch(n, v)
	}
	d.Digits, d.Exponent = d.Digits+strings.Repeat("0", int(min(d.Exponent, 20))), 0
	i, err := strconv.ParseInt(d.Plain(), 10, n.kind.bits())
	if err != nil {
		return jsontree.Errorf("%s is out of the range of %s", v.Brief(), n.kind)
	}
	e.long(i)
	return nil
}

func (e *encoder) float(n *node, v *jsontree.Value) *jsontree.FieldError {
	f, err := strconv.ParseFloat(v.Text, n.kind.bits())
	if err != nil {
		return jsontree.Errorf("%s is out of the range of %s", v.Brief(), n.kind)
	}
	if math.IsNaN(f) {
		f = math.Float64frombits(0x7ff8 << 48) // Java's
	}
	if n.kind == kindFloat {
		e.out = binary.LittleEndian.AppendUint32(e.out, math.Float32bits(float32(f)))
	} else {
		e.out = binary.LittleEndian.AppendUint64(e.out, math.Float64bits(f))
	}
	return nil
}

func (e *encoder) bytes(n *node, v *jsontree.Value) *jsontree.FieldError {
	b, err := e.bytesOf(n, v)
	switch {
	case err != nil:
		return err
	case n.kind == kindBytes:
		e.long(int64(len(b)))
	case len(b) != n.size:
		return jsontree.Errorf("%s takes %d bytes, not %d", n.describe(), n.size, len(b))
	}
	e.out = append(e.out, b...)
	return nil
}

func (e *encoder) bytesOf(n *node, v *jsontree.Value) ([]byte, *jsontree.FieldError) {
	switch {
	case v.Kind == jsontree.Number:
		return n.decimalBytes(v.Text)
	case n.logical.name == "decimal" && !e.inDefault && looksLikeNumber(v.Text):
		return nil, jsontree.Errorf("write the decimal %s as a number, without quotes", v.Brief())
	case n.logical.name == "uuid":
		if b, ok := parseUUID(v.Text); ok {
			return b, nil
		}
	}
	b := make([]byte, 0, len(v.Text))
	for _, r := range v.Text {
		if r > math.MaxUint8 {
			return nil, jsontree.Errorf(`bytes are written as the characters \u0000 to \u00ff, and %q is not one`, r)
		}
		b = append(b, byte(r))
	}
	return b, nil
}

func (e *encoder) container(n *node, v *jsontree.Value) *jsontree.FieldError {
	if e.depth >= schema.MaxDepth {
		e.limit = tooDeep()
		return e.limit
	}
	e.depth++
	defer func() { e.depth-- }()
	if n.kind == kindRecord {
		return e.record(n, v)
	}
	if count := len(v.Items) + len(v.Members); count > 0 {
		e.long(int64(count))
	}
	for i, item := range v.Items {
		if err := e.value(n.child, item); err != nil {
			return err.At(i)
		}
	}
	for _, m := range v.Members {
		e.cost += len(m.Name)
		e.text(m.Name)
		if err := e.value(n.child, m.Value); err != nil {
			return err.In(m.Name)
		}
	}
	e.long(0)
	return nil
}

func (e *encoder) record(n *node, v *jsontree.Value) *jsontree.FieldError {
	for _, m := range v.Members {
		e.cost++
		if n.field(m.Name) == nil {
			return jsontree.Errorf("record %s has no such field", n.name.full).In(m.Name)
		}
	}
	for _, f := range n.fields {
		var err *jsontree.FieldError
		switch given := v.Get(f.name); {
		case given != nil:
			err = e.value(f.node, given)
		case f.fallback == nil:
			err = jsontree.Errorf("is missing, and has no default")
		default:
			outer := e.inDefault
			e.inDefault = true
			err = e.value(f.node, f.fallback)
			e.inDefault = outer
		}
		if err != nil {
			return err.In(f.name)
		}
	}
	return nil
}
