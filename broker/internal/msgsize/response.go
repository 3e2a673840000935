package msgsize

import (
	"reflect"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// lengthBytes is the most that the length of a string or a list takes, up to 256 MiB.
const lengthBytes = 4

// Size is what a response takes.
type Size struct {
	// Held is the memory of its lists, and Encoded at least its length on the wire in any version.
	Held, Encoded int64
}

// Response measures a response that is one of kmsg's. It stops once Encoded has passed limit.
func Response(resp kmsg.Response, limit int64) Size {
	v := reflect.ValueOf(resp).Elem()
	m, s := meter{limit: limit}, shapeOf(v.Type())
	m.Encoded = s.fixed
	m.add(s, v)
	return m.Size
}

// shape is what every value of a type has in common.
type shape struct {
	held, fixed int64
	varies      bool
	item        *shape // of a list or a pointer
	parts       []part // the fields that vary
}

type part struct {
	index int
	shape *shape
}

var shapes sync.Map // by reflect.Type

func shapeOf(t reflect.Type) *shape {
	if s, ok := shapes.Load(t); ok {
		return s.(*shape)
	}
	s := &shape{held: int64(t.Size()), fixed: int64(t.Size())}
	switch {
	case t == reflect.TypeFor[kmsg.Tags]():
		s.fixed = 1
	case t.Kind() == reflect.String:
		s.fixed, s.varies = lengthBytes, true
	case t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.String:
		s.fixed, s.varies, s.item = lengthBytes, true, &shape{varies: true}
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Pointer:
		s.fixed, s.varies, s.item = lengthBytes, true, shapeOf(t.Elem())
	case t.Kind() == reflect.Struct:
		s.fixed = 0
		for i := range t.NumField() {
			inner := shapeOf(t.Field(i).Type)
			s.fixed += inner.fixed
			if inner.varies {
				s.varies, s.parts = true, append(s.parts, part{i, inner})
			}
		}
	}
	shapes.Store(t, s)
	return s
}

type meter struct {
	Size
	limit int64
}

// add counts what v has beyond its shape's fixed bytes.
func (m *meter) add(s *shape, v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		m.Encoded += int64(v.Len())
	case reflect.Pointer:
		if !v.IsNil() {
			m.Encoded += s.item.fixed
			m.add(s.item, v.Elem())
		}
	case reflect.Slice:
		m.Encoded += int64(v.Len()) * s.item.fixed
		if s.item.varies || s.item.held > 8 { // bytes and numbers are mostly the cluster's own
			m.Held += int64(v.Cap()) * s.item.held
		}
		for i := 0; s.item.varies && i < v.Len() && m.Encoded <= m.limit; i++ {
			m.add(s.item, v.Index(i))
		}
	case reflect.Struct:
		for _, p := range s.parts {
			m.add(p.shape, v.Field(p.index))
		}
	}
}
