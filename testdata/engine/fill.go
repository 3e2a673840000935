package engine

import (
	"encoding"
	"encoding/hex"
	"reflect"
	"strconv"
	"strings"
)

type uuid = [16]byte

const uuidPrefix = "uuid:"

func uuidValue(id uuid) *value { return scalar(uuidPrefix + hex.EncodeToString(id[:])) }

func parseUUID(text string) (id uuid, ok bool) {
	digits, ok := strings.CutPrefix(text, uuidPrefix)
	data, err := hex.DecodeString(digits)
	if !ok || err != nil || len(data) > len(id) {
		return id, false
	}
	copy(id[len(id)-len(data):], data)
	return id, true
}

// fillMessage sets fields of the kmsg struct that message points to.
func (r *run) fillMessage(message any, fields []*value) {
	r.fillStruct(reflect.ValueOf(message).Elem(), fields)
}

func (r *run) fillStruct(s reflect.Value, fields []*value) {
	for _, field := range fields {
		route := routeTo(s.Type(), field.key)
		if route == nil {
			fail("%s has no field %q; it has %s", s.Type().Name(), field.key, fieldNames(s.Type()))
		}
		owner := s
		for _, index := range route[:len(route)-1] {
			owner = enter(owner.Field(index))
		}
		r.fill(owner.Field(route[len(route)-1]), field)
		if id := owner.FieldByName("TopicID"); field.key == "Topic" && owner.FieldByName("Topic").Kind() == reflect.String &&
			id.IsValid() && id.IsZero() {
			id.Set(reflect.ValueOf(r.topicID(field.text)))
		}
	}
}

// routeTo returns the field indexes that lead to the shallowest field of that
// name, so that a request about one partition needs no nesting.
func routeTo(t reflect.Type, name string) []int {
	if f, ok := t.FieldByName(name); ok {
		return f.Index
	}
	var best []int
	for i := range t.NumField() {
		if inner := structIn(t.Field(i)); inner != nil {
			if route := routeTo(inner, name); route != nil && (best == nil || len(route)+1 < len(best)) {
				best = append([]int{i}, route...)
			}
		}
	}
	return best
}

// structIn returns the struct type that a field holds, lists or points to.
func structIn(f reflect.StructField) reflect.Type {
	t := f.Type
	if t.Kind() == reflect.Slice || t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || f.Name == "UnknownTags" {
		return nil
	}
	return t
}

func fieldNames(t reflect.Type) string {
	var names []string
	for f := range t.Fields() {
		if inner := structIn(f); inner != nil {
			names = append(names, f.Name+"{"+fieldNames(inner)+"}")
		} else if f.Name != "UnknownTags" {
			names = append(names, f.Name)
		}
	}
	return strings.Join(names, " ")
}

// enter returns the struct in a field, creating a list's first item if need be.
func enter(field reflect.Value) reflect.Value {
	switch field.Kind() {
	case reflect.Slice:
		if field.Len() == 0 {
			field.Set(reflect.Append(field, fresh(field.Type().Elem()).Elem()))
		}
		return field.Index(0)
	case reflect.Pointer:
		if field.IsNil() {
			field.Set(fresh(field.Type().Elem()))
		}
		return field.Elem()
	}
	return field
}

// fresh returns a pointer to a new value with its defaults.
func fresh(t reflect.Type) reflect.Value {
	p := reflect.New(t)
	if d, ok := p.Interface().(interface{ Default() }); ok {
		d.Default()
	}
	applyPresets(p.Interface())
	return p
}

func (r *run) fill(field reflect.Value, v *value) {
	switch t := field.Type(); {
	case v.kind == null:
		field.SetZero()
	case t == reflect.TypeFor[[]byte]():
		field.SetBytes(bytesOf(v))
	case t == reflect.TypeFor[uuid]():
		id, ok := parseUUID(v.text)
		if !ok {
			id = r.topicID(v.text)
		}
		field.Set(reflect.ValueOf(id))
	case t.Kind() == reflect.Pointer:
		field.Set(fresh(t.Elem()))
		r.fill(field.Elem(), v)
	case t.Kind() == reflect.Slice:
		field.Set(reflect.MakeSlice(t, 0, 0))
		for _, item := range v.elements() {
			element := fresh(t.Elem()).Elem()
			r.fill(element, item)
			field.Set(reflect.Append(field, element))
		}
	case t.Kind() == reflect.Struct && v.kind == object:
		r.fillStruct(field, v.items)
	case t.Kind() == reflect.Struct || !v.isScalar():
		fail("%s does not fit a field of type %s", v, t)
	default:
		fillScalar(field, v)
	}
}

func fillScalar(field reflect.Value, v *value) {
	switch field.Kind() {
	case reflect.String:
		field.SetString(v.text)
	case reflect.Bool:
		b, err := strconv.ParseBool(v.text)
		check(err)
		field.SetBool(b)
	case reflect.Float64:
		f, err := strconv.ParseFloat(v.text, 64)
		check(err)
		field.SetFloat(f)
	case reflect.Uint16, reflect.Uint32:
		field.SetUint(uint64(v.int()))
	default:
		enum, ok := field.Addr().Interface().(encoding.TextUnmarshaler)
		if _, err := strconv.Atoi(v.text); ok && err != nil {
			check(enum.UnmarshalText([]byte(v.text)))
			return
		}
		if field.OverflowInt(v.int()) {
			fail("%s does not fit a field of type %s", v, field.Type())
		}
		field.SetInt(v.int())
	}
}
