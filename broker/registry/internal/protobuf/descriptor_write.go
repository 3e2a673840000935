package protobuf

import (
	"encoding/base64"
	"slices"
	"strings"
)

// serialize gives a schema as a FileDescriptorProto in base64. Names of types stay as they were written.
// It refuses a schema that a Protobuf runtime could not load.
func serialize(own *unit, symbols *finder) string {
	for _, u := range link(own, symbols) {
		if u != own && symbols.references[u.path] != nil {
			writeFile(u, symbols) // for the options that it refuses
		}
	}
	return base64.StdEncoding.EncodeToString(writeFile(own, symbols))
}

func writeFile(own *unit, symbols *finder) encoded {
	w := descriptorWriter{symbols, packageScope(own.pkg), own.syntax == "proto3"}
	var out encoded
	out.addText(declarationName, "default")
	out.addNonEmpty(filePackage, []byte(own.pkg))
	index := map[string]int{}
	for _, path := range slices.Concat(own.imports, own.publicImports) {
		if _, listed := index[path]; !listed && symbols.imported(path) != nil {
			index[path] = len(index)
			out.addText(fileImports, path)
		}
	}
	addEach(&out, fileMessages, own.messages, w.message)
	addEach(&out, fileEnums, own.enums, writeEnum)
	addEach(&out, fileServices, own.services, writeService)
	w.addExtends(&out, fileExtensions, own.extends)
	out.addNonEmpty(fileOptions, writeOptions(own.options, "FileOptions"))
	for _, path := range own.publicImports {
		if i, ok := index[path]; ok {
			out.addInteger(filePublicImports, int64(i))
		}
	}
	out.addNonEmpty(fileSyntax, []byte(own.syntax))
	return out
}

func addEach[T any](out *encoded, number int32, items []T, write func(T) encoded) {
	for _, item := range items {
		out.addBytes(number, write(item))
	}
}

func named(name string) encoded {
	var out encoded
	out.addText(declarationName, name)
	return out
}

type descriptorWriter struct {
	symbols *finder
	scope   *scope
	proto3  bool
}

// placedField is a field with what a descriptor says of its place.
type placedField struct {
	field
	extendee       string
	oneof          int // its index plus one, or zero
	proto3Optional bool
}

// lower gives a message's parts as a descriptor has them: the fields of oneofs come first, each optional field
// of proto3 has a oneof, and each map has a nested entry. Confluent leaves groups out.
func lower(m *message, proto3 bool) (fields []placedField, oneofs []oneof, nested []*message) {
	oneofs, nested = slices.Clone(m.oneofs), slices.Clone(m.messages)
	inOneof := map[string]bool{}
	for i, o := range m.oneofs {
		for _, f := range o.fields {
			fields = append(fields, placedField{field: *f, oneof: i + 1})
			fields[len(fields)-1].label, inOneof[f.name] = "optional", true
		}
	}
	for _, f := range m.fields {
		if inOneof[f.name] {
			continue
		}
		placed := placedField{field: *f}
		if key, valueType, isMap := splitMap(f.typ); isMap {
			if _, _, nested := splitMap(valueType); nested {
				invalid(m.name+"."+f.name, "%q is not defined.", valueType)
			}
			placed.label, placed.typ = "repeated", entryName(f.name)
			nested = append(nested, &message{
				name:    placed.typ,
				options: []option{{name: "map_entry", value: value{kind: wordValue, text: "true"}}},
				fields:  []*field{{typ: key, name: "key", number: entryKey}, {typ: valueType, name: "value", number: entryValue}},
			})
		} else if proto3 && f.label == "optional" {
			oneofs = append(oneofs, oneof{name: "_" + f.name})
			placed.oneof, placed.proto3Optional = len(oneofs), true
		}
		fields = append(fields, placed)
	}
	return fields, oneofs, nested
}

// entryName names a map's entry. Unlike protoc, Confluent changes no letter of a name that has no underscore.
func entryName(field string) string {
	if !strings.Contains(field, "_") {
		return field + "Entry"
	}
	var name strings.Builder
	for word := range strings.SplitSeq(field, "_") {
		if word != "" {
			name.WriteString(strings.ToUpper(word[:1]) + strings.ToLower(word[1:]))
		}
	}
	return name.String() + "Entry"
}

func (w descriptorWriter) message(m *message) encoded {
	w.scope = w.scope.enter(m.name)
	fields, oneofs, nested := lower(m, w.proto3)
	out := named(m.name)
	addEach(&out, messageFields, fields, w.field)
	addEach(&out, messageMessages, nested, w.message)
	addEach(&out, messageEnums, m.enums, writeEnum)
	for _, e := range m.extensions {
		options := writeOptions(e.options, "ExtensionRangeOptions")
		for _, s := range e.spans {
			r := writeRange(s, 1)
			r.addBytes(rangeOptions, options)
			out.addBytes(messageExtensionRanges, r)
			checkTextSize(len(out))
		}
	}
	w.addExtends(&out, messageExtensions, m.extends)
	out.addNonEmpty(messageOptions, writeOptions(m.options, "MessageOptions"))
	addEach(&out, messageOneofs, oneofs, func(o oneof) encoded {
		out := named(o.name)
		out.addBytes(oneofOptions, writeOptions(o.options, "OneofOptions"))
		return out
	})
	out.addReserved(m.reserved, 1, messageReservedRanges, messageReservedNames)
	return out
}

func (w descriptorWriter) addExtends(out *encoded, number int32, extends []extend) {
	for _, e := range extends {
		for _, f := range e.fields {
			out.addBytes(number, w.field(placedField{field: *f, extendee: e.extendee}))
		}
	}
}

func (w descriptorWriter) field(f placedField) encoded {
	out := named(f.name)
	out.addNonEmpty(fieldExtendee, []byte(f.extendee))
	out.addInteger(fieldNumber, int64(f.number))
	if f.label != "" {
		out.addInteger(fieldLabel, int64(slices.Index(labels[:], f.label)))
	}
	if t := scalarOf(f.typ); t != notScalar {
		out.addInteger(fieldType, int64(t))
	} else {
		if s := w.symbols.resolve(w.scope, f.typ); s != nil && s.enum != nil {
			out.addInteger(fieldType, int64(typeEnum))
		} else if s != nil {
			out.addInteger(fieldType, int64(typeMessage))
		}
		out.addText(fieldTypeName, f.typ)
	}
	if f.defaultValue != nil {
		out.addText(fieldDefault, *f.defaultValue)
	}
	out.addNonEmpty(fieldOptions, writeOptions(f.options, "FieldOptions"))
	if f.oneof > 0 {
		out.addInteger(fieldOneof, int64(f.oneof-1))
	}
	if f.jsonName != nil {
		out.addText(fieldJSONName, *f.jsonName)
	}
	if f.proto3Optional {
		out.addBool(fieldProto3Optional, true)
	}
	return out
}

// writeRange writes a range whose end is past its last number by beyond.
func writeRange(s span, beyond int32) encoded {
	var out encoded
	out.addInteger(rangeStart, int64(s.first))
	out.addInteger(rangeEnd, int64(s.last+beyond))
	return out
}

func (e *encoded) addReserved(statements [][]span, beyond, rangesNumber, namesNumber int32) {
	var names encoded
	for _, s := range slices.Concat(statements...) {
		if s.isName {
			names.addText(namesNumber, s.name)
		} else {
			e.addBytes(rangesNumber, writeRange(s, beyond))
		}
	}
	*e = append(*e, names...)
}

func writeEnum(e *enum) encoded {
	out := named(e.name)
	addEach(&out, enumConstants, e.constants, func(c constant) encoded {
		out := named(c.name)
		out.addInteger(constantNumber, int64(c.number))
		out.addNonEmpty(constantOptions, writeOptions(c.options, "EnumValueOptions"))
		return out
	})
	out.addNonEmpty(enumOptions, writeOptions(e.options, "EnumOptions"))
	out.addReserved(e.reserved, 0, enumReservedRanges, enumReservedNames)
	return out
}

func writeService(s service) encoded {
	out := named(s.name)
	addEach(&out, serviceMethods, s.methods, func(m method) encoded {
		out := named(m.name)
		out.addText(methodInput, m.input)
		out.addText(methodOutput, m.output)
		out.addNonEmpty(methodOptions, writeOptions(m.options, "MethodOptions"))
		out.addBool(methodStreamInput, m.streamInput)
		out.addBool(methodStreamOutput, m.streamOutput)
		return out
	})
	out.addNonEmpty(serviceOptions, writeOptions(s.options, "ServiceOptions"))
	return out
}
