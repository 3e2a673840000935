package msgsize

import (
	"bytes"
	"reflect"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"
)

type kind uint8

const (
	fixed kind = iota
	name       // a string that cannot be null
	nullableText
	blob
	object
	nullableObject
	list
)

// field is how one untagged field lies on the wire.
type field struct {
	kind   kind
	size   int     // of a fixed field
	fields []field // an object's fields, or a list's one item
}

// layout is the shape of one version of a request.
type layout struct {
	flexible bool
	fields   []field
}

var layouts sync.Map // by key<<16 | version

func layoutOf(key kmsg.Key, version int16) *layout {
	id := int32(key)<<16 | int32(version)
	if l, ok := layouts.Load(id); ok {
		return l.(*layout)
	}
	req := key.Request()
	req.SetVersion(version)
	l := &layout{req.IsFlexible(), prober{req}.fields(reflect.ValueOf(req).Elem())}
	layouts.Store(id, l)
	return l
}

// A prober finds which fields a version has. kmsg's types do not say, so it
// changes one field at a time and looks at where the encoding changes.
type prober struct{ req kmsg.Request }

// fields lists the untagged fields of v, which is a part of the request and holds its defaults.
func (p prober) fields(v reflect.Value) (fields []field) {
	plain := p.req.AppendTo(nil)
	tagCount := -1
	if p.req.IsFlexible() {
		tags := v.FieldByName("UnknownTags").Addr().Interface().(*kmsg.Tags)
		tags.Set(1000, nil)
		tagCount = firstDifference(plain, p.req.AppendTo(nil))
		*tags = kmsg.Tags{}
	}
	isRoot := v.Addr().Interface() == any(p.req)
	for about, value := range v.Fields() {
		if about.Name == "UnknownTags" || isRoot && about.Name == "Version" {
			continue
		}
		original := reflect.ValueOf(value.Interface())
		change(value)
		if changed := p.req.AppendTo(nil); !bytes.Equal(plain, changed) && firstDifference(plain, changed) != tagCount {
			fields = append(fields, p.field(value))
		}
		value.Set(original)
	}
	return fields
}

// field describes a value that change has filled.
func (p prober) field(v reflect.Value) field {
	switch t := v.Type(); {
	case t.Kind() == reflect.String:
		return field{kind: name}
	case t == reflect.TypeFor[*string]():
		return field{kind: nullableText}
	case t == reflect.TypeFor[[]byte]():
		return field{kind: blob}
	case t.Kind() == reflect.Slice:
		return field{kind: list, fields: []field{p.field(v.Index(0))}}
	case t.Kind() == reflect.Pointer:
		return field{kind: nullableObject, fields: p.fields(v.Elem())}
	case t.Kind() == reflect.Struct:
		setDefaults(v)
		return field{kind: object, fields: p.fields(v)}
	default:
		return field{kind: fixed, size: int(t.Size())}
	}
}

// change gives v a value other than the one that it has.
func change(v reflect.Value) {
	switch {
	case v.CanInt():
		v.SetInt(v.Int() + 1)
	case v.CanUint():
		v.SetUint(v.Uint() + 1)
	case v.CanFloat():
		v.SetFloat(v.Float() + 1)
	case v.Kind() == reflect.Bool:
		v.SetBool(!v.Bool())
	case v.Kind() == reflect.String:
		v.SetString(v.String() + "x")
	case v.Kind() == reflect.Array:
		change(v.Index(0))
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		setDefaults(v.Index(0))
	case v.Type() == reflect.TypeFor[*string]():
		v.Set(reflect.ValueOf(new("x"))) // where null is not allowed, nil is sent as ""
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		setDefaults(v.Elem())
	case v.Kind() == reflect.Struct:
		for about, value := range v.Fields() {
			if about.IsExported() {
				change(value)
			}
		}
	}
}

func setDefaults(v reflect.Value) {
	v.SetZero()
	if message, ok := v.Addr().Interface().(interface{ Default() }); ok {
		message.Default()
	}
}

func firstDifference(a, b []byte) int {
	i := 0
	for i < min(len(a), len(b)) && a[i] == b[i] {
		i++
	}
	return i
}
