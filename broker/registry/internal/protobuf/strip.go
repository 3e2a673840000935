package protobuf

import (
	"slices"
	"strings"
)

// withoutExtensions makes the copy of a file that format=ignore_extensions prints. It has no extension
// ranges, no extend blocks, and of the custom options only Confluent's.
func withoutExtensions(f file) *file {
	f.options, f.extends = stripOptions(f.options), nil
	f.messages, f.enums = mapEach(f.messages, stripMessage), mapEach(f.enums, stripEnum)
	f.services = mapEach(f.services, func(s service) service {
		return service{s.name, stripOptions(s.options), mapEach(s.methods, func(m method) method {
			m.options = stripOptions(m.options)
			return m
		})}
	})
	return &f
}

func stripOptions(options []option) []option {
	return slices.DeleteFunc(slices.Clone(options), func(o option) bool {
		return o.custom && !strings.HasPrefix(o.name, "confluent.")
	})
}

func stripMessage(m *message) *message {
	return &message{
		name:     m.name,
		reserved: m.reserved,
		options:  stripOptions(m.options),
		fields:   mapEach(m.fields, stripField),
		oneofs: mapEach(m.oneofs, func(o oneof) oneof {
			return oneof{o.name, stripOptions(o.options), mapEach(o.fields, stripField), mapEach(o.groups, stripGroup)}
		}),
		groups:   mapEach(m.groups, stripGroup),
		messages: mapEach(m.messages, stripMessage),
		enums:    mapEach(m.enums, stripEnum),
	}
}

func stripField(f *field) *field {
	out := *f
	out.options = stripOptions(f.options)
	return &out
}

func stripGroup(g group) group {
	g.fields = mapEach(g.fields, stripField)
	return g
}

func stripEnum(e *enum) *enum {
	return &enum{
		name:       e.name,
		reserved:   e.reserved,
		options:    stripOptions(e.options),
		hadOptions: len(e.options) > 0,
		constants:  mapEach(e.constants, func(c constant) constant { return constant{c.name, c.number, stripOptions(c.options)} }),
	}
}
