package protobuf

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/kafsim/kafsim/broker/internal/sorting"
	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
	"github.com/kafsim/kafsim/broker/registry/internal/schema"
)

// Decode writes Protobuf's JSON mapping, with fields in order of number and a map's entries in order of key.
// Like Confluent's console consumer, it shows the zero of a field that cannot tell zero from missing.
// It passes over a field that the schema does not have.
func (s *parsed) Decode(payload []byte) (_ []byte, _ string, err error) {
	defer catch(&err)
	c := s.codec()
	path, body, err := splitIndexPath(payload)
	if err != nil {
		return nil, "", err
	}
	root, err := c.atPath(path)
	if err != nil {
		return nil, "", err
	}
	d := &decoder{codec: c}
	if bad := d.message(root, body); bad != nil {
		return nil, "", bad
	}
	return d.out, root.name(), nil
}

func splitIndexPath(payload []byte) (path []int, body []byte, err error) {
	next := func() int {
		bits, size := protowire.ConsumeVarint(payload)
		n := protowire.DecodeZigZag(bits)
		if size < 0 || n < 0 || n > math.MaxInt32 {
			err = errors.New("the payload does not begin with a message's index path")
			return 0
		}
		payload = payload[size:]
		return int(n)
	}
	count := next()
	if count == 0 {
		return []int{0}, payload, err
	}
	for range min(count, schema.MaxDepth+1) {
		path = append(path, next())
	}
	return path, payload, err
}

type decoder struct {
	*codec
	out   []byte
	depth int
}

func (d *decoder) write(s string) { d.out = append(d.out, s...) }

// open begins an object or an array.
func (d *decoder) open(bracket string) fault {
	d.depth++
	if d.depth > schema.MaxDepth {
		return jsontree.Errorf("%v", jsontree.ErrTooDeep)
	}
	d.write(bracket)
	return nil
}

func (d *decoder) close(bracket string) {
	d.depth--
	d.write(bracket)
}

func (d *decoder) comma() {
	if last := d.out[len(d.out)-1]; last != '{' && last != '[' {
		d.write(",")
	}
}

func (d *decoder) key(name string) {
	d.comma()
	d.out = append(jsontree.AppendString(d.out, name), ':')
}

func (d *decoder) message(s *symbol, data []byte) fault {
	if hasOwnForm(s) {
		return d.wellKnown(s, data)
	}
	return d.object(d.layoutOf(s), data)
}

func (d *decoder) object(l *layout, data []byte) fault {
	if bad := d.open("{"); bad != nil {
		return bad
	}
	defer d.close("}")
	return d.members(l, data)
}

// gather sorts the values in a message by their field. Of the fields of a oneof, the last in the bytes stays.
func (l *layout) gather(data []byte) (map[*slot]wireFields, fault) {
	if l.problem != "" {
		return nil, jsontree.Errorf("%s", l.problem)
	}
	fields, err := splitFields(data)
	if err != nil {
		if len(fields) > 0 && l.byNumber[fields[len(fields)-1].number] != nil {
			return nil, jsontree.Errorf("%v", err).In(l.byNumber[fields[len(fields)-1].number].jsonName)
		}
		return nil, jsontree.Errorf("%v", err)
	}
	found := map[*slot]wireFields{}
	chosen := map[string]*slot{}
	for _, f := range fields {
		s := l.byNumber[f.number]
		if s == nil {
			continue
		}
		values := wireFields{f}
		if s.repeated {
			values, err = f.unpack(s.typ.wireType())
		}
		switch {
		case s.typ == notScalar:
			return nil, s.undeclared().In(s.jsonName)
		case err != nil:
			return nil, jsontree.Errorf("%v", err).In(s.jsonName)
		case len(values) > 0 && values[0].typ != s.typ.wireType() && !s.readsAsGroup(f):
			return nil, jsontree.Errorf("wire type %d cannot be a value of type %s", f.typ, s.typ).In(s.jsonName)
		case s.oneof != "" && chosen[s.oneof] != s:
			delete(found, chosen[s.oneof])
			chosen[s.oneof] = s
		}
		found[s] = append(found[s], values...)
	}
	return found, nil
}

// readsAsGroup allows for a group of a schema that came as a descriptor, which is stored as a message field.
func (s *slot) readsAsGroup(f wireField) bool {
	return s.typ == typeMessage && f.typ == protowire.StartGroupType
}

// single gives the value of a field that is not repeated: the last, or all parts of a message together.
func (s *slot) single(values wireFields) wireField {
	if len(values) == 0 {
		return wireField{}
	}
	last := values[len(values)-1]
	if len(values) > 1 && (s.typ == typeMessage || s.typ == typeGroup) {
		last.data = slices.Concat(mapEach(values, func(f wireField) []byte { return f.data })...)
	}
	return last
}

func (d *decoder) members(l *layout, data []byte) fault {
	found, bad := l.gather(data)
	if bad != nil {
		return bad
	}
	for _, s := range l.slots {
		switch values := found[s]; {
		case len(values) > 0 || s.implicit || s.repeated && s.name[0] != '[':
			d.key(s.jsonName)
			if bad := d.slot(s, values); bad != nil {
				return bad.In(s.jsonName)
			}
		case s.required:
			return jsontree.Errorf("it is required").In(s.jsonName)
		}
	}
	return nil
}

func (d *decoder) slot(s *slot, values wireFields) fault {
	if s.isMap {
		return d.entries(s.inline, values)
	}
	if !s.repeated {
		return d.value(s, s.single(values))
	}
	if bad := d.open("["); bad != nil {
		return bad
	}
	defer d.close("]")
	for i, f := range values {
		d.comma()
		if bad := d.value(s, f); bad != nil {
			return bad.At(i)
		}
	}
	return nil
}

type mapEntry[V any] struct {
	key   wireField
	value V
}

// sortEntries orders a map's entries by their keys of type t, and keeps the last of each key.
func sortEntries[V any](entries []mapEntry[V], t scalar) []mapEntry[V] {
	compare := func(a, b mapEntry[V]) int {
		if t.isUnsigned() {
			return cmp.Compare(t.unsigned(a.key.bits), t.unsigned(b.key.bits))
		}
		return cmp.Or(cmp.Compare(t.signed(a.key.bits), t.signed(b.key.bits)), bytes.Compare(a.key.data, b.key.data))
	}
	slices.Reverse(entries)
	sorting.SortStable(entries, compare)
	return slices.CompactFunc(entries, func(a, b mapEntry[V]) bool { return compare(a, b) == 0 })
}

func (d *decoder) entries(l *layout, values wireFields) fault {
	keySlot, valueSlot := l.slots[0], l.slots[1]
	entries := make([]mapEntry[wireField], len(values))
	for i, f := range values {
		found, bad := l.gather(f.data)
		if bad != nil {
			return bad.At(i)
		}
		entries[i] = mapEntry[wireField]{keySlot.single(found[keySlot]), valueSlot.single(found[valueSlot])}
	}
	if bad := d.open("{"); bad != nil {
		return bad
	}
	defer d.close("}")
	for _, entry := range sortEntries(entries, keySlot.typ) {
		var key string
		switch keySlot.typ {
		case typeString:
			key = string(entry.key.data)
			if !utf8.ValidString(key) {
				return jsontree.Errorf("a key is not UTF-8")
			}
		case typeBool:
			key = strconv.FormatBool(entry.key.bits != 0)
		default:
			key = string(appendInteger(nil, keySlot.typ, entry.key.bits))
		}
		d.key(key)
		if bad := d.value(valueSlot, entry.value); bad != nil {
			return bad.In(key)
		}
	}
	return nil
}

func (d *decoder) value(s *slot, f wireField) fault {
	if len(d.out) > maxJSONBytes {
		return jsontree.Errorf("the record's JSON is over %d MiB", maxJSONBytes>>20)
	}
	switch s.typ {
	case notScalar:
		return s.undeclared()
	case typeMessage:
		return d.message(s.message, f.data)
	case typeGroup:
		return d.object(s.inline, f.data)
	case typeString:
		if !utf8.Valid(f.data) {
			return jsontree.Errorf("the string is not UTF-8")
		}
		d.out = jsontree.AppendString(d.out, string(f.data))
	case typeBytes:
		d.bytes(f.data)
	case typeBool:
		d.out = strconv.AppendBool(d.out, f.bits != 0)
	case typeFloat:
		d.float(float64(math.Float32frombits(uint32(f.bits))), 32)
	case typeDouble:
		d.float(math.Float64frombits(f.bits), 64)
	case typeInt64, typeUint64, typeSint64, typeFixed64, typeSfixed64:
		d.out = append(appendInteger(append(d.out, '"'), s.typ, f.bits), '"')
	case typeEnum:
		if name, ok := s.enum.names[int32(f.bits)]; ok && s.enum.name == nullValue {
			d.write("null")
		} else if ok {
			d.out = jsontree.AppendString(d.out, name)
		} else {
			d.out = appendInteger(d.out, typeInt32, f.bits)
		}
	default:
		d.out = appendInteger(d.out, s.typ, f.bits)
	}
	return nil
}

func appendInteger(b []byte, t scalar, bits uint64) []byte {
	if t.isUnsigned() {
		return strconv.AppendUint(b, t.unsigned(bits), 10)
	}
	return strconv.AppendInt(b, t.signed(bits), 10)
}

func (d *decoder) bytes(data []byte) {
	d.out = append(base64.StdEncoding.AppendEncode(append(d.out, '"'), data), '"')
}

func (d *decoder) float(f float64, bits int) {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		d.write(`"NaN"`)
	case math.IsInf(f, 1):
		d.write(`"Infinity"`)
	case math.IsInf(f, -1):
		d.write(`"-Infinity"`)
	case size != 0 && (size < 1e-6 || size >= 1e21):
		d.out = strconv.AppendFloat(d.out, f, 'e', -1, bits)
	default:
		d.out = strconv.AppendFloat(d.out, f, 'f', -1, bits)
	}
}
