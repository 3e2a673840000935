package protobuf

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
)

const nullValue = "google.protobuf.NullValue"

// hasOwnForm reports whether a message is one of the well-known types whose JSON is not an object of its fields.
func hasOwnForm(s *symbol) bool {
	switch name, ok := strings.CutPrefix(s.dotted, descriptorPackage); name {
	case "Any", "Timestamp", "Duration", "FieldMask", "Struct", "Value", "ListValue", "DoubleValue", "FloatValue",
		"Int64Value", "UInt64Value", "Int32Value", "UInt32Value", "BoolValue", "StringValue", "BytesValue":
		return ok
	}
	return false
}

// takesNull reports whether null is a value of the field, rather than its absence.
func (s *slot) takesNull() bool {
	return s.enum != nil && s.enum.name == nullValue || s.message != nil && s.message.dotted == descriptorPackage+"Value"
}

// wellKnownLayouts has the built-in definitions, so that a reference's copy of a well-known type cannot change its fields.
var wellKnownLayouts = codec{symbols: &finder{symbols: &symbols{}}}

func wellKnownLayout(s *symbol) *layout { return wellKnownLayouts.layoutOf(builtins().types[s.dotted]) }

// The ranges of a Timestamp, years 1 to 9999, and of a Duration, 10,000 years.
const (
	minTimestampSeconds = -62135596800
	maxTimestampSeconds = 253402300799
	maxDurationSeconds  = 315576000000
)

// anyBytes is the member that has the bytes of an Any whose type the schema does not know.
const anyBytes = "@bytes"

func (c *codec) encodeWellKnown(s *symbol, v *jsontree.Value) (out encoded, bad fault) {
	slots := wellKnownLayout(s).slots
	switch strings.TrimPrefix(s.dotted, descriptorPackage) {
	case "Any":
		return c.encodeAny(v)
	case "Timestamp":
		t, err := time.Parse(time.RFC3339Nano, v.Text)
		if err != nil || t.Unix() < minTimestampSeconds || t.Unix() > maxTimestampSeconds {
			return nil, expected(`a time such as "2024-05-01T12:00:00Z"`, v)
		}
		return encodeSeconds(t.Unix(), int64(t.Nanosecond())), nil
	case "Duration":
		return encodeDuration(v)
	case "FieldMask":
		if !v.Is(jsontree.String) {
			return nil, expected("paths in a string, with commas between them", v)
		}
		for path := range strings.FieldsFuncSeq(v.Text, func(r rune) bool { return r == ',' }) {
			out.addText(slots[0].number, snakeCase(path))
		}
		return out, nil
	case "Value":
		slots = slots[slices.Index(valueKinds[:], v.Kind):]
	}
	bad = c.encodeSlot(&out, slots[0], v)
	return out, bad
}

// valueKinds are the kinds of JSON that the fields of a google.protobuf.Value hold.
var valueKinds = [...]jsontree.Kind{jsontree.Null, jsontree.Number, jsontree.String, jsontree.Bool, jsontree.Object, jsontree.Array}

func encodeSeconds(seconds, nanos int64) (out encoded) {
	for i, n := range []int64{seconds, nanos} {
		if n != 0 {
			out.addInteger(int32(i+1), n)
		}
	}
	return out
}

func encodeDuration(v *jsontree.Value) (encoded, fault) {
	text, hasUnit := strings.CutSuffix(v.Text, "s")
	text, negative := strings.CutPrefix(text, "-")
	whole, fraction, _ := strings.Cut(text, ".")
	seconds, err := strconv.ParseUint(whole, 10, 63)
	nanos, fractionErr := strconv.ParseUint((fraction + "000000000")[:9], 10, 63)
	if !hasUnit || err != nil || fractionErr != nil || len(fraction) > 9 || seconds > maxDurationSeconds {
		return nil, expected(`a duration such as "1.5s"`, v)
	}
	if negative {
		return encodeSeconds(-int64(seconds), -int64(nanos)), nil
	}
	return encodeSeconds(int64(seconds), int64(nanos)), nil
}

func snakeCase(name string) string {
	var out []byte
	for _, c := range []byte(name) {
		if 'A' <= c && c <= 'Z' {
			out, c = append(out, '_'), c-'A'+'a'
		}
		out = append(out, c)
	}
	return string(out)
}

// packedType gives the message that the type URL of an Any names, or nil. The URL is only a name.
func (c *codec) packedType(url string) *symbol {
	if s := c.symbols.resolve(nil, url[strings.LastIndexByte(url, '/')+1:]); s != nil && s.message != nil {
		return s
	}
	return nil
}

func (c *codec) encodeAny(v *jsontree.Value) (out encoded, bad fault) {
	if v.Is(jsontree.Object) && len(v.Members) == 0 {
		return nil, nil
	}
	url, ok := v.GetString("@type")
	if !ok {
		return nil, expected(`an object with "@type"`, v)
	}
	var data []byte
	switch s := c.packedType(url); {
	case v.Get(anyBytes) != nil && len(v.Members) == 2:
		data, bad = parseBytes(v.Get(anyBytes))
		bad = bad.In(anyBytes)
	case s == nil:
		bad = jsontree.Errorf("the schema and its references have no message %s", url).In("@type")
	case !hasOwnForm(s):
		rest := slices.DeleteFunc(slices.Clone(v.Members), func(m jsontree.Member) bool { return m.Name == "@type" })
		data, bad = c.encodeMessage(s, &jsontree.Value{Kind: jsontree.Object, Members: rest})
	case v.Get("value") == nil || len(v.Members) != 2:
		bad = expected(`only "@type" and "value"`, v)
	default:
		data, bad = c.encodeMessage(s, v.Get("value"))
		bad = bad.In("value")
	}
	out.addNonEmpty(1, []byte(url))
	out.addNonEmpty(2, data)
	return out, bad
}

func (d *decoder) wellKnown(s *symbol, data []byte) fault {
	l := wellKnownLayout(s)
	found, bad := l.gather(data)
	if bad != nil {
		return bad
	}
	single := func(i int) wireField { return l.slots[i].single(found[l.slots[i]]) }
	chosen := l.slots[0]
	switch strings.TrimPrefix(s.dotted, descriptorPackage) {
	case "Any":
		return d.packed(chosen, single(0), single(1).data)
	case "Timestamp":
		return d.timestamp(int64(single(0).bits), int32(single(1).bits))
	case "Duration":
		return d.duration(int64(single(0).bits), int32(single(1).bits))
	case "FieldMask":
		paths := mapEach(found[chosen], func(f wireField) string { return string(f.data) })
		for i, path := range paths {
			paths[i] = camelCase(path)
			if path == "" || snakeCase(paths[i]) != path || strings.Contains(path, ",") {
				return jsontree.Errorf("the path %q has no form in JSON", path)
			}
		}
		return d.value(chosen, wireField{data: []byte(strings.Join(paths, ","))})
	case "Value":
		for chosen = range found { // there is one at most
		}
		if n := math.Float64frombits(single(1).bits); math.IsNaN(n) || math.IsInf(n, 0) {
			return jsontree.Errorf("a google.protobuf.Value cannot be %v", n)
		}
		if chosen == l.slots[0] {
			d.write("null")
			return nil
		}
	}
	return d.slot(chosen, found[chosen])
}

// fraction writes nanoseconds with 0, 3, 6 or 9 digits.
func fraction(nanos int32) string {
	text := fmt.Sprintf(".%09d", nanos)
	for range 3 {
		text = strings.TrimSuffix(text, "000")
	}
	return strings.TrimSuffix(text, ".")
}

func (d *decoder) timestamp(seconds int64, nanos int32) fault {
	if seconds < minTimestampSeconds || seconds > maxTimestampSeconds || nanos < 0 || nanos >= 1e9 {
		return jsontree.Errorf("%d seconds and %d nanoseconds are not a time in the years 1 to 9999", seconds, nanos)
	}
	d.write(time.Unix(seconds, 0).UTC().Format(`"2006-01-02T15:04:05`) + fraction(nanos) + `Z"`)
	return nil
}

func (d *decoder) duration(seconds int64, nanos int32) fault {
	sign, whole, part := "", seconds, nanos
	if seconds < 0 || nanos < 0 {
		sign, whole, part = "-", -seconds, -nanos
	}
	if whole < 0 || whole > maxDurationSeconds || part < 0 || part >= 1e9 {
		return jsontree.Errorf("%d seconds and %d nanoseconds are not a valid duration", seconds, nanos)
	}
	d.write(fmt.Sprintf(`"%s%d%ss"`, sign, whole, fraction(part)))
	return nil
}

// packed writes an Any.
func (d *decoder) packed(urlSlot *slot, url wireField, data []byte) fault {
	if bad := d.open("{"); bad != nil {
		return bad
	}
	defer d.close("}")
	if len(url.data)+len(data) == 0 {
		return nil
	}
	d.key("@type")
	if bad := d.value(urlSlot, url); bad != nil {
		return bad.In("@type")
	}
	switch s := d.packedType(string(url.data)); {
	case s == nil:
		d.key(anyBytes)
		d.bytes(data)
		return nil
	case hasOwnForm(s):
		d.key("value")
		return d.wellKnown(s, data).In("value")
	default:
		return d.members(d.layoutOf(s), data)
	}
}
