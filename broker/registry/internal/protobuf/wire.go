package protobuf

import (
	"errors"
	"iter"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// wireField is one field of an encoded message.
type wireField struct {
	number int32
	typ    protowire.Type
	bits   uint64 // a varint's or a fixed-width number's
	data   []byte // a length-delimited field's, or a group's
}

type wireFields []wireField

var errDamaged = errors.New("the bytes are cut short, or are not Protobuf")

// splitFields reads the fields of a message. If the damage is in a value, the last field that it returns has its number.
func splitFields(b []byte) (wireFields, error) {
	var fields wireFields
	for len(b) > 0 {
		number, typ, n := protowire.ConsumeTag(b)
		if n < 0 || !number.IsValid() {
			return nil, errDamaged
		}
		f, size := consumeValue(b[n:], int32(number), typ)
		if size < 0 {
			return append(fields, f), errDamaged
		}
		fields, b = append(fields, f), b[n+size:]
	}
	return fields, nil
}

// consumeValue returns the field and its size, which is negative if it is damaged.
func consumeValue(b []byte, number int32, typ protowire.Type) (f wireField, size int) {
	f, size = wireField{number: number, typ: typ}, -1
	switch typ {
	case protowire.VarintType:
		f.bits, size = protowire.ConsumeVarint(b)
	case protowire.Fixed64Type:
		f.bits, size = protowire.ConsumeFixed64(b)
	case protowire.Fixed32Type:
		bits, n := protowire.ConsumeFixed32(b)
		f.bits, size = uint64(bits), n
	case protowire.BytesType:
		f.data, size = protowire.ConsumeBytes(b)
	case protowire.StartGroupType:
		f.data, size = protowire.ConsumeGroup(protowire.Number(number), b)
	}
	return f, size
}

// unpack gives the values of a repeated number, whether or not the field is packed.
func (f wireField) unpack(typ protowire.Type) (wireFields, error) {
	if f.typ != protowire.BytesType || typ == protowire.BytesType || typ == protowire.StartGroupType {
		return wireFields{f}, nil
	}
	var values wireFields
	for b := f.data; len(b) > 0; {
		value, size := consumeValue(b, f.number, typ)
		if size < 0 {
			return nil, errDamaged
		}
		values, b = append(values, value), b[size:]
	}
	return values, nil
}

// The methods that follow are for descriptors. They refuse damaged bytes, and pass over a field of the wrong wire type.

func mustSplit(b []byte) wireFields {
	fields, err := splitFields(b)
	if err != nil {
		panic(refusal{err})
	}
	return fields
}

func (fields wireFields) delimited(number int32) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for _, f := range fields {
			if f.number == number && f.typ == protowire.BytesType && !yield(f.data) {
				return
			}
		}
	}
}

func (fields wireFields) texts(number int32) []string {
	var out []string
	for data := range fields.delimited(number) {
		out = append(out, strings.ToValidUTF8(string(data), "\uFFFD"))
	}
	return out
}

func (fields wireFields) optionalText(number int32) *string {
	if all := fields.texts(number); all != nil {
		return &all[len(all)-1]
	}
	return nil
}

func (fields wireFields) text(number int32) string {
	if s := fields.optionalText(number); s != nil {
		return *s
	}
	return ""
}

func (fields wireFields) integers(number int32) []int32 {
	var out []int32
	for _, f := range fields {
		if f.number != number {
			continue
		}
		values, err := f.unpack(protowire.VarintType)
		if err != nil {
			panic(refusal{err})
		}
		for _, v := range values {
			if v.typ == protowire.VarintType {
				out = append(out, int32(v.bits))
			}
		}
	}
	return out
}

func (fields wireFields) integer(number int32) (n int32, present bool) {
	for _, f := range fields {
		if f.number == number && f.typ == protowire.VarintType {
			n, present = int32(f.bits), true
		}
	}
	return n, present
}

func (fields wireFields) integerOrZero(number int32) int32 {
	n, _ := fields.integer(number)
	return n
}

func (fields wireFields) messages(number int32) []wireFields {
	var out []wireFields
	for data := range fields.delimited(number) {
		out = append(out, mustSplit(data))
	}
	return out
}

// message merges the parts of a field that is not repeated.
func (fields wireFields) message(number int32) wireFields {
	var out wireFields
	for data := range fields.delimited(number) {
		out = append(out, mustSplit(data)...)
	}
	return out
}

// encoded is a message that is being written.
type encoded []byte

func (e *encoded) addBytes(number int32, data []byte) {
	*e = protowire.AppendBytes(protowire.AppendTag(*e, protowire.Number(number), protowire.BytesType), data)
}

func (e *encoded) addText(number int32, s string) { e.addBytes(number, []byte(s)) }

// addNonEmpty leaves an empty value out.
func (e *encoded) addNonEmpty(number int32, data []byte) {
	if len(data) > 0 {
		e.addBytes(number, data)
	}
}

func (e *encoded) addInteger(number int32, n int64) {
	*e = protowire.AppendVarint(protowire.AppendTag(*e, protowire.Number(number), protowire.VarintType), uint64(n))
}

func (e *encoded) addBool(number int32, b bool) { e.addInteger(number, int64(protowire.EncodeBool(b))) }

func (e *encoded) add(f wireField) {
	*e = f.appendValue(protowire.AppendTag(*e, protowire.Number(f.number), f.typ))
}

func (f wireField) appendValue(b []byte) []byte {
	switch f.typ {
	case protowire.VarintType:
		return protowire.AppendVarint(b, f.bits)
	case protowire.Fixed64Type:
		return protowire.AppendFixed64(b, f.bits)
	case protowire.Fixed32Type:
		return protowire.AppendFixed32(b, uint32(f.bits))
	case protowire.StartGroupType:
		return protowire.AppendGroup(b, protowire.Number(f.number), f.data)
	}
	return protowire.AppendBytes(b, f.data)
}
