package avro

import (
	"encoding/binary"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
	"github.com/kafsim/kafsim/broker/registry/internal/schema"
)

func (s *parsed) Decode(payload []byte) (json []byte, message string, err error) {
	d := decoder{rest: payload}
	v, fault := d.value(s.root, 0)
	switch {
	case fault != nil:
		return nil, "", fault
	case len(d.rest) > 0:
		return nil, "", jsontree.Errorf("%d bytes follow the end of the value", len(d.rest))
	case v.Depth() > schema.MaxDepth: // with the wrappers of unions
		return nil, "", tooDeep()
	}
	return v.Append(make([]byte, 0, 4*len(payload))), "", nil
}

type decoder struct {
	rest []byte
	cost int
	// encoder says which branch of a union Encode would choose.
	encoder encoder
}

func cutShort() *jsontree.FieldError { return jsontree.Errorf("the payload ends too soon") }

func (d *decoder) long() (int64, *jsontree.FieldError) {
	n, size := binary.Varint(d.rest)
	if size == 0 {
		return 0, cutShort()
	} else if size < 0 {
		return 0, jsontree.Errorf("an integer has more than 64 bits")
	}
	d.rest = d.rest[size:]
	return n, nil
}

func (d *decoder) take(length int64) ([]byte, *jsontree.FieldError) {
	if length < 0 {
		return nil, jsontree.Errorf("the length %d is negative", length)
	} else if length > int64(len(d.rest)) {
		return nil, cutShort()
	}
	b := d.rest[:length]
	d.rest = d.rest[length:]
	return b, nil
}

func (d *decoder) sized() ([]byte, *jsontree.FieldError) {
	length, err := d.long()
	if err != nil {
		return nil, err
	}
	return d.take(length)
}

func (d *decoder) text() (string, *jsontree.FieldError) {
	b, err := d.sized()
	if !utf8.Valid(b) {
		return "", jsontree.Errorf("a string is not UTF-8")
	}
	return string(b), err
}

func (d *decoder) index(count int, of string) (int, *jsontree.FieldError) {
	i, err := d.long()
	if err == nil && (i < 0 || i >= int64(count)) {
		err = jsontree.Errorf("the index %d is not that of one of the %d %s", i, count, of)
	}
	return int(i), err
}

func (d *decoder) value(n *node, depth int) (*jsontree.Value, *jsontree.FieldError) {
	d.cost += valueCost
	if d.cost > maxCost {
		return nil, tooLarge()
	}
	switch n.kind {
	case kindNull:
		return &jsontree.Value{}, nil
	case kindBoolean:
		b, err := d.take(1)
		if err != nil {
			return nil, err
		} else if b[0] > 1 {
			return nil, jsontree.Errorf("the byte %d is not a boolean", b[0])
		}
		return &jsontree.Value{Kind: jsontree.Bool, Text: strconv.FormatBool(b[0] == 1)}, nil
	case kindInt, kindLong:
		return d.integer(n)
	case kindFloat, kindDouble:
		return d.float(n.kind.bits())
	case kindString:
		s, err := d.text()
		return jsontree.NewString(s), err
	case kindBytes, kindFixed:
		return d.bytes(n)
	case kindEnum:
		i, err := d.index(len(n.symbols), "symbols")
		if err != nil {
			return nil, err
		}
		d.cost += len(n.symbols[i])
		return jsontree.NewString(n.symbols[i]), nil
	case kindUnion:
		return d.union(n, depth)
	default:
		if depth >= schema.MaxDepth {
			return nil, tooDeep()
		} else if n.kind == kindRecord {
			return d.record(n, depth+1)
		}
		return d.blocks(n, depth+1)
	}
}

func (d *decoder) integer(n *node) (*jsontree.Value, *jsontree.FieldError) {
	i, err := d.long()
	if err != nil {
		return nil, err
	}
	if n.kind == kindInt && (i < math.MinInt32 || i > math.MaxInt32) {
		return nil, jsontree.Errorf("%d is out of the range of int", i)
	}
	if text, ok := n.logical.formatTime(i); ok {
		return jsontree.NewString(text), nil
	}
	return jsontree.NewNumber(strconv.FormatInt(i, 10)), nil
}

func (d *decoder) float(bits int) (*jsontree.Value, *jsontree.FieldError) {
	b, err := d.take(int64(bits / 8))
	if err != nil {
		return nil, err
	}
	f := float64(math.Float32frombits(binary.LittleEndian.Uint32(b)))
	if bits == 64 {
		f = math.Float64frombits(binary.LittleEndian.Uint64(b))
	}
	v := jsontree.NewNumber(jsontree.JavaFloat(f, bits))
	if v.IsNonFinite() {
		v.Kind = jsontree.String
	}
	return v, nil
}

func (d *decoder) bytes(n *node) (*jsontree.Value, *jsontree.FieldError) {
	b, err := d.take(int64(n.size))
	if n.kind == kindBytes {
		b, err = d.sized()
	}
	if err != nil {
		return nil, err
	}
	switch n.logical.name {
	case "uuid":
		return jsontree.NewString(formatUUID(b)), nil
	case "decimal":
		if text, ok := n.formatDecimal(b); ok {
			d.cost += len(text)
			return jsontree.NewNumber(text), nil
		} else if looksLikeNumber(string(b)) {
			return nil, jsontree.Errorf("a decimal has more than the %d digits of its precision", n.logical.precision)
		}
	}
	text := make([]byte, 0, len(b))
	for _, c := range b {
		text = utf8.AppendRune(text, rune(c))
	}
	return jsontree.NewString(string(text)), nil
}

// union wraps the value in its type's name only where Encode would otherwise take it for another branch.
func (d *decoder) union(n *node, depth int) (*jsontree.Value, *jsontree.FieldError) {
	i, err := d.index(len(n.branches), "types of the union")
	if err != nil {
		return nil, err
	}
	v, err := d.value(n.branches[i], depth)
	if err != nil {
		return nil, err
	}
	c := d.encoder.choose(n, v)
	if err := d.encoder.spend(0); err != nil {
		return nil, err
	}
	if c.branch == i && c.value == v {
		return v, nil
	}
	label := n.branches[i].label()
	d.cost += len(label)
	return &jsontree.Value{Kind: jsontree.Object, Members: []jsontree.Member{{Name: label, Value: v}}}, nil
}

func (d *decoder) record(n *node, depth int) (*jsontree.Value, *jsontree.FieldError) {
	record := &jsontree.Value{Kind: jsontree.Object, Members: make([]jsontree.Member, 0, len(n.fields))}
	for _, f := range n.fields {
		d.cost += len(f.name)
		v, err := d.value(f.node, depth)
		if err != nil {
			return nil, err.In(f.name)
		}
		record.Set(f.name, v)
	}
	return record, nil
}

// blocks reads an array or a map.
func (d *decoder) blocks(n *node, depth int) (*jsontree.Value, *jsontree.FieldError) {
	all := &jsontree.Value{Kind: jsontree.Array}
	if n.kind == kindMap {
		all.Kind = jsontree.Object
	}
	for {
		count, err := d.long()
		if count < 0 { // the block's size in bytes follows
			count = -count
			_, err = d.long()
		}
		if err != nil || count == 0 {
			return all, err
		}
		if count < 0 || count > maxCost/valueCost {
			return nil, tooLarge()
		}
		for range count {
			if err := d.item(n, all, depth); err != nil {
				return nil, err
			}
		}
	}
}

func (d *decoder) item(n *node, all *jsontree.Value, depth int) *jsontree.FieldError {
	if n.kind == kindArray {
		v, err := d.value(n.child, depth)
		all.Items = append(all.Items, v)
		return err.At(len(all.Items) - 1)
	}
	key, err := d.text()
	if err != nil {
		return err
	}
	v, err := d.value(n.child, depth)
	all.Set(key, v)
	return err.In(key)
}
