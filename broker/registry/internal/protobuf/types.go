package protobuf

import (
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// scalar is a type that needs no declaration, by its number in a field's descriptor.
type scalar int

const (
	notScalar scalar = iota
	typeDouble
	typeFloat
	typeInt64
	typeUint64
	typeInt32
	typeFixed64
	typeFixed32
	typeBool
	typeString
	typeGroup
	typeMessage
	typeBytes
	typeUint32
	typeEnum
	typeSfixed32
	typeSfixed64
	typeSint32
	typeSint64
)

var typeNames = [...]string{
	"", "double", "float", "int64", "uint64", "int32", "fixed64", "fixed32", "bool", "string",
	"group", "message", "bytes", "uint32", "enum", "sfixed32", "sfixed64", "sint32", "sint64",
}

func (t scalar) String() string { return typeNames[t] }

func scalarOf(name string) scalar {
	for t := typeDouble; t <= typeSint64; t++ {
		if typeNames[t] == name && t != typeGroup && t != typeMessage && t != typeEnum {
			return t
		}
	}
	return notScalar
}

func mapType(key, value string) string { return "map<" + key + ", " + value + ">" }

func splitMap(typ string) (key, value string, ok bool) {
	inner, ok := strings.CutPrefix(typ, "map<")
	if !ok || !strings.HasSuffix(inner, ">") {
		return "", "", false
	}
	key, value, _ = strings.Cut(inner[:len(inner)-1], ",")
	return strings.TrimSpace(key), strings.TrimSpace(value), true
}

// checkType refuses what cannot be the type of a field, whatever is declared.
func checkType(typ string) {
	if typ == "" || strings.Contains(typ, "#") {
		refuse("unexpected name: %s", typ)
	}
	for key, value, ok := splitMap(typ); ok; key, value, ok = splitMap(value) {
		switch scalarOf(key) {
		case notScalar, typeBytes, typeDouble, typeFloat:
			refuse("map key must be non-byte, non-floating point scalar: %s", key)
		}
	}
}

// bits is the width of a number.
func (t scalar) bits() int {
	switch t {
	case typeDouble, typeInt64, typeUint64, typeSint64, typeFixed64, typeSfixed64:
		return 64
	}
	return 32
}

func (t scalar) wireType() protowire.Type {
	switch t {
	case typeDouble, typeFixed64, typeSfixed64:
		return protowire.Fixed64Type
	case typeFloat, typeFixed32, typeSfixed32:
		return protowire.Fixed32Type
	case typeString, typeBytes, typeMessage:
		return protowire.BytesType
	case typeGroup:
		return protowire.StartGroupType
	}
	return protowire.VarintType
}

func (t scalar) isUnsigned() bool {
	return t == typeUint32 || t == typeFixed32 || t == typeUint64 || t == typeFixed64
}

// signed gives the value of the bits of a signed integer, an enum or a bool.
func (t scalar) signed(bits uint64) int64 {
	switch {
	case t == typeBool:
		return int64(min(bits, 1))
	case t == typeSint32:
		return protowire.DecodeZigZag(uint64(uint32(bits)))
	case t == typeSint64:
		return protowire.DecodeZigZag(bits)
	case t.bits() == 32:
		return int64(int32(bits))
	}
	return int64(bits)
}

func (t scalar) unsigned(bits uint64) uint64 { return bits & (1<<t.bits() - 1) }
