package protobuf

import (
	"encoding/base64"
	"math"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
)

// Encode reads Protobuf's JSON mapping. It writes fields in order of number, and a map's entries in order of key.
func (s *parsed) Encode(json []byte, message string) (_ []byte, err error) {
	defer catch(&err)
	c := s.codec()
	path, err := c.pathOf(message)
	if err != nil {
		return nil, err
	}
	root, err := c.atPath(path)
	if err != nil {
		return nil, err
	}
	v, err := jsontree.ParseData(json)
	if err != nil {
		return nil, err
	}
	body, bad := c.encodeMessage(root, v)
	if bad != nil {
		return nil, bad
	}
	if slices.Equal(path, []int{0}) {
		path = nil
	}
	out := protowire.AppendVarint(nil, protowire.EncodeZigZag(int64(len(path))))
	for _, i := range path {
		out = protowire.AppendVarint(out, protowire.EncodeZigZag(int64(i)))
	}
	return append(out, body...), nil
}

func expected(what string, v *jsontree.Value) fault {
	return jsontree.Errorf("expected %s, not %s", what, v.Brief())
}

func (c *codec) encodeMessage(s *symbol, v *jsontree.Value) (encoded, fault) {
	if hasOwnForm(s) {
		return c.encodeWellKnown(s, v)
	}
	return c.encodeFields(c.layoutOf(s), v)
}

func (c *codec) encodeFields(l *layout, v *jsontree.Value) (encoded, fault) {
	if l.problem != "" {
		return nil, jsontree.Errorf("%s", l.problem)
	}
	if !v.Is(jsontree.Object) {
		return nil, expected("an object for "+l.name, v)
	}
	given := map[*slot]jsontree.Member{}
	chosen := map[string]string{}
	for _, m := range v.Members {
		s := l.byName[m.Name]
		switch {
		case s == nil:
			return nil, jsontree.Errorf("message %s has no such field", l.name).In(m.Name)
		case m.Value.Is(jsontree.Null) && (s.repeated || !s.takesNull()):
			continue
		case given[s].Value != nil:
			return nil, jsontree.Errorf("it is also given as %s", given[s].Name).In(m.Name)
		case chosen[s.oneof] != "":
			return nil, jsontree.Errorf("oneof %s already has %s", s.oneof, chosen[s.oneof]).In(m.Name)
		case s.oneof != "":
			chosen[s.oneof] = m.Name
		}
		given[s] = m
	}
	var out encoded
	for _, s := range l.slots {
		if m, ok := given[s]; ok {
			if bad := c.encodeSlot(&out, s, m.Value); bad != nil {
				return nil, bad.In(m.Name)
			}
		} else if s.required {
			return nil, jsontree.Errorf("it is required").In(s.name)
		}
	}
	return out, nil
}

func (c *codec) encodeSlot(out *encoded, s *slot, v *jsontree.Value) fault {
	if s.isMap {
		return c.encodeMap(out, s, v)
	}
	if !s.repeated {
		f, bad := c.encodeValue(s, v)
		if bad == nil && (!s.implicit || f.bits != 0 || len(f.data) > 0) {
			out.add(f)
		}
		return bad
	}
	if !v.Is(jsontree.Array) {
		return expected("an array", v)
	}
	var packed []byte
	for i, item := range v.Items {
		f, bad := c.encodeValue(s, item)
		if bad != nil {
			return bad.At(i)
		}
		if s.packed {
			packed = f.appendValue(packed)
		} else {
			out.add(f)
		}
	}
	out.addNonEmpty(s.number, packed)
	return nil
}

func (c *codec) encodeMap(out *encoded, s *slot, v *jsontree.Value) fault {
	if !v.Is(jsontree.Object) {
		return expected("an object", v)
	}
	keySlot, valueSlot := s.inline.slots[0], s.inline.slots[1]
	entries := make([]mapEntry[encoded], len(v.Members))
	for i, m := range v.Members {
		key := jsontree.NewString(m.Name)
		if keySlot.typ == typeBool && (m.Name == "true" || m.Name == "false") {
			key.Kind = jsontree.Bool
		}
		k, bad := c.encodeValue(keySlot, key)
		if bad != nil {
			return bad.In(m.Name)
		}
		value, bad := c.encodeValue(valueSlot, m.Value)
		if bad != nil {
			return bad.In(m.Name)
		}
		entries[i].key = k
		entries[i].value.add(k)
		entries[i].value.add(value)
	}
	for _, entry := range sortEntries(entries, keySlot.typ) {
		out.addBytes(s.number, entry.value)
	}
	return nil
}

func (c *codec) encodeValue(s *slot, v *jsontree.Value) (f wireField, bad fault) {
	f = wireField{number: s.number, typ: s.typ.wireType()}
	switch s.typ {
	case notScalar:
		bad = s.undeclared()
	case typeMessage:
		f.data, bad = c.encodeMessage(s.message, v)
	case typeGroup:
		f.data, bad = c.encodeFields(s.inline, v)
	case typeString:
		f.data = []byte(v.Text)
		if !v.Is(jsontree.String) {
			bad = expected("a string", v)
		}
	case typeBytes:
		f.data, bad = parseBytes(v)
	case typeBool:
		f.bits = protowire.EncodeBool(v.IsTrue())
		if !v.Is(jsontree.Bool) {
			bad = expected("true or false", v)
		}
	case typeEnum:
		f.bits, bad = s.enum.parse(v)
	case typeFloat, typeDouble:
		f.bits, bad = parseFloat(s.typ, v)
	default:
		f.bits, bad = parseInteger(s.typ, v)
	}
	return f, bad
}

func (s *slot) undeclared() fault { return jsontree.Errorf("its type %s is not declared", s.typeName) }

// parseBytes takes either alphabet of base64, with or without padding.
func parseBytes(v *jsontree.Value) ([]byte, fault) {
	encoding := base64.RawStdEncoding
	if strings.ContainsAny(v.Text, "-_") {
		encoding = base64.RawURLEncoding
	}
	data, err := encoding.DecodeString(strings.TrimRight(v.Text, "="))
	if err != nil || !v.Is(jsontree.String) {
		return nil, expected("bytes in base64", v)
	}
	return data, nil
}

func (e *enumNames) parse(v *jsontree.Value) (uint64, fault) {
	if n, ok := e.numbers[v.Text]; ok && v.Is(jsontree.String) {
		return uint64(n), nil
	}
	if v.Is(jsontree.Number) {
		return parseInteger(typeInt32, v)
	}
	if v.Is(jsontree.Null) && e.name == nullValue {
		return 0, nil
	}
	return 0, expected("a constant of "+e.name, v)
}

// numberText gives the literal of a number, which may be in quotes.
func numberText(v *jsontree.Value) (string, bool) {
	if v.Is(jsontree.String) {
		inner, err := jsontree.ParseData([]byte(v.Text))
		return v.Text, err == nil && inner.Is(jsontree.Number) && inner.Text == v.Text
	}
	return v.Text, v.Is(jsontree.Number)
}

func parseFloat(t scalar, v *jsontree.Value) (uint64, fault) {
	text, ok := numberText(v)
	f, err := strconv.ParseFloat(text, t.bits())
	if err != nil || !ok && text != "NaN" && text != "Infinity" && text != "-Infinity" {
		return 0, expected("a "+t.String(), v)
	}
	if t == typeFloat {
		return uint64(math.Float32bits(float32(f))), nil
	}
	return math.Float64bits(f), nil
}

// parseInteger also takes a whole number with a fraction or an exponent, such as 1e3.
func parseInteger(t scalar, v *jsontree.Value) (uint64, fault) {
	text, ok := numberText(v)
	if ok && strings.ContainsAny(text, ".eE-") {
		d, err := jsontree.ParseDecimal(text)
		d = d.Reduced()
		if err == nil && d.Exponent >= 0 && d.Exponent < 20 {
			text = "0" + d.Digits + strings.Repeat("0", int(d.Exponent))
			if d.Negative {
				text = "-" + text
			}
		}
	}
	if t.isUnsigned() {
		if n, err := strconv.ParseUint(text, 10, t.bits()); ok && err == nil {
			return n, nil
		}
	} else if n, err := strconv.ParseInt(text, 10, t.bits()); ok && err == nil {
		if t == typeSint32 || t == typeSint64 {
			return protowire.EncodeZigZag(n), nil
		}
		return uint64(n), nil
	}
	return 0, expected("a whole number that fits "+t.String(), v)
}
