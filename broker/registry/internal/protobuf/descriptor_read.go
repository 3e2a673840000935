package protobuf

import (
	"encoding/base64"
	"errors"
	"slices"
	"strings"
)

// maxDescriptorDepth is how deep Java's Protobuf reads messages inside messages.
const maxDescriptorDepth = 100

// parseDescriptor reads a FileDescriptorProto in base64, which is what most serializers outside Java send.
func parseDescriptor(text string) (_ *file, err error) {
	defer catch(&err)
	encoding := base64.RawStdEncoding
	if strings.HasSuffix(text, "=") {
		encoding = base64.StdEncoding
	}
	data, err := encoding.DecodeString(text)
	if err != nil || strings.ContainsAny(text, "\r\n") {
		return nil, errors.New("not base64")
	}
	d := mustSplit(data)
	checkDescriptor(d, builtins().types[descriptorPackage+"FileDescriptorProto"].message, 0)
	f := &file{pkg: d.text(filePackage), options: readOptions(d.message(fileOptions), "FileOptions")}
	if syntax := d.text(fileSyntax); syntax == "proto2" || syntax == "proto3" {
		f.syntax = syntax
	}
	public, weak := slices.Sorted(slices.Values(d.integers(filePublicImports))), slices.Sorted(slices.Values(d.integers(fileWeakImports)))
	for i, path := range d.texts(fileImports) {
		if _, isPublic := slices.BinarySearch(public, int32(i)); isPublic {
			f.publicImports = append(f.publicImports, path)
		} else if _, isWeak := slices.BinarySearch(weak, int32(i)); !isWeak {
			f.imports = append(f.imports, path)
		}
	}
	r := descriptorReader{proto3: f.syntax == "proto3"}
	f.messages = mapEach(d.messages(fileMessages), r.message)
	f.enums = mapEach(d.messages(fileEnums), r.enum)
	f.services = mapEach(d.messages(fileServices), r.service)
	f.extends = r.extends(d.messages(fileExtensions))
	return f, nil
}

// checkDescriptor refuses damage anywhere in a message of descriptor.proto, even in a part that is not kept.
func checkDescriptor(d wireFields, m *message, depth int) {
	if depth > maxDescriptorDepth {
		refuse("the descriptor is nested more than %d deep", maxDescriptorDepth)
	}
	for _, f := range m.fields {
		if declared := builtins().types[f.typ]; declared != nil && declared.message != nil {
			for data := range d.delimited(f.number) {
				checkDescriptor(mustSplit(data), declared.message, depth+1)
			}
		} else if f.label == "repeated" && f.typ != "string" {
			d.integers(f.number)
		}
		if f.label == "required" && !slices.ContainsFunc(d, func(w wireField) bool { return w.number == f.number }) {
			refuse("the descriptor's %s has no %s", m.name, f.name)
		}
	}
}

type descriptorReader struct{ proto3 bool }

func (r descriptorReader) message(d wireFields) *message {
	m := &message{
		name:     d.text(declarationName),
		reserved: readReserved(d.messages(messageReservedRanges), 1, d.texts(messageReservedNames)),
		options:  readOptions(d.message(messageOptions), "MessageOptions"),
		extends:  r.extends(d.messages(messageExtensions)),
		messages: mapEach(d.messages(messageMessages), r.message),
		enums:    mapEach(d.messages(messageEnums), r.enum),
		extensions: mapEach(d.messages(messageExtensionRanges), func(d wireFields) extensionRanges {
			return extensionRanges{readRange(d, 1), readOptions(d.message(rangeOptions), "ExtensionRangeOptions")}
		}),
	}
	seen := map[string]bool{}
	for _, o := range d.messages(messageOneofs) {
		if name := o.text(declarationName); !seen[name] {
			seen[name] = true
			m.oneofs = append(m.oneofs, oneof{name: name, options: readOptions(o.message(oneofOptions), "OneofOptions")})
		}
	}
	for _, fd := range d.messages(messageFields) {
		f := r.field(fd)
		index, inOneof := fd.integer(fieldOneof)
		if !inOneof || fd.integerOrZero(fieldProto3Optional) != 0 {
			m.fields = append(m.fields, f)
			continue
		}
		if index < 0 || int(index) >= len(m.oneofs) {
			refuse("field %s is in a oneof that is not declared", f.name)
		}
		f.label = ""
		m.oneofs[index].fields = append(m.oneofs[index].fields, f)
	}
	m.oneofs = slices.DeleteFunc(m.oneofs, func(o oneof) bool { return len(o.fields) == 0 })
	return m
}

// field reads a group as a field of a message type, and a map as a repeated one of its entry.
func (r descriptorReader) field(d wireFields) *field {
	f := &field{
		typ:      typeDouble.String(),
		name:     d.text(declarationName),
		number:   d.integerOrZero(fieldNumber),
		jsonName: d.optionalText(fieldJSONName),
		options:  readOptions(d.message(fieldOptions), "FieldOptions"),
	}
	if name := d.optionalText(fieldTypeName); name != nil {
		f.typ = *name
	} else if t := scalar(d.integerOrZero(fieldType)); t >= typeDouble && t <= typeSint64 {
		f.typ = t.String()
	}
	f.label = "optional"
	if label := d.integerOrZero(fieldLabel); label > 0 && int(label) < len(labels) {
		f.label = labels[label]
	}
	if d.integerOrZero(fieldProto3Optional) != 0 {
		f.label = "optional"
	} else if r.proto3 && f.label != "repeated" {
		f.label = ""
	}
	if !r.proto3 {
		f.defaultValue = d.optionalText(fieldDefault)
	}
	return f
}

func (r descriptorReader) extends(fields []wireFields) []extend {
	return joinExtends(mapEach(fields, func(d wireFields) extend {
		return extend{d.text(fieldExtendee), []*field{r.field(d)}}
	}), func(name string) string { return name })
}

// readRange reads a range whose end is past its last number by beyond.
func readRange(d wireFields, beyond int32) []span {
	return []span{shortest(span{first: d.integerOrZero(rangeStart), last: d.integerOrZero(rangeEnd) - beyond})}
}

func readReserved(ranges []wireFields, beyond int32, names []string) [][]span {
	return append(
		mapEach(ranges, func(d wireFields) []span { return readRange(d, beyond) }),
		mapEach(names, func(name string) []span { return []span{{name: name, isName: true}} })...)
}

func (r descriptorReader) enum(d wireFields) *enum {
	return &enum{
		name:     d.text(declarationName),
		reserved: readReserved(d.messages(enumReservedRanges), 0, d.texts(enumReservedNames)),
		options:  readOptions(d.message(enumOptions), "EnumOptions"),
		constants: mapEach(d.messages(enumConstants), func(d wireFields) constant {
			return constant{d.text(declarationName), d.integerOrZero(constantNumber), readOptions(d.message(constantOptions), "EnumValueOptions")}
		}),
	}
}

func (r descriptorReader) service(d wireFields) service {
	return service{
		name:    d.text(declarationName),
		options: readOptions(d.message(serviceOptions), "ServiceOptions"),
		methods: mapEach(d.messages(serviceMethods), func(d wireFields) method {
			return method{
				name:         d.text(declarationName),
				input:        d.text(methodInput),
				output:       d.text(methodOutput),
				streamInput:  d.integerOrZero(methodStreamInput) != 0,
				streamOutput: d.integerOrZero(methodStreamOutput) != 0,
				options:      readOptions(d.message(methodOptions), "MethodOptions"),
			}
		}),
	}
}
