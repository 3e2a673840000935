package protobuf

import (
	"slices"
	"strconv"
	"strings"
)

// keptOptions names the fields of an options message that pass between a descriptor and text, in the order
// that they are printed, and the extension that has Confluent's metadata. All other options are dropped.
func keptOptions(message string) (names, meta string) {
	switch message {
	case "FileOptions":
		return `java_package java_outer_classname java_multiple_files java_generate_equals_and_hash java_string_check_utf8
			optimize_for go_package cc_generic_services java_generic_services py_generic_services deprecated cc_enable_arenas
			objc_class_prefix csharp_namespace swift_prefix php_class_prefix php_namespace php_metadata_namespace ruby_package
			features`, "confluent.file_meta"
	case "MessageOptions":
		return "no_standard_descriptor_accessor deprecated map_entry features", "confluent.message_meta"
	case "FieldOptions":
		return "ctype packed jstype deprecated debug_redact retention targets edition_defaults features feature_support", "confluent.field_meta"
	case "EnumOptions":
		return "allow_alias deprecated features", "confluent.enum_meta"
	case "EnumValueOptions":
		return "deprecated debug_redact features feature_support", "confluent.enum_value_meta"
	case "OneofOptions":
		return "features", ""
	case "ExtensionRangeOptions":
		return "declaration features verification", ""
	case "ServiceOptions":
		return "deprecated features", ""
	case "MethodOptions":
		return "deprecated idempotency_level features", ""
	case "FeatureSet":
		return "field_presence enum_type repeated_field_encoding utf8_validation message_encoding json_format", ""
	case "FieldOptions.FeatureSupport":
		return "edition_introduced edition_deprecated deprecation_warning edition_removed", ""
	case "FieldOptions.EditionDefault":
		return "edition value", ""
	case "ExtensionRangeOptions.Declaration":
		return "number full_name type reserved repeated", ""
	}
	return "", ""
}

const descriptorPackage = ".google.protobuf."

// optionFields gives the declarations of the kept options of an options message.
func optionFields(message string) (fields []*field, meta string) {
	names, meta := keptOptions(message)
	return mapEach(strings.Fields(names), builtins().types[descriptorPackage+message].message.field), meta
}

func readOptions(d wireFields, message string) []option {
	if len(d) == 0 {
		return nil
	}
	var options []option
	fields, meta := optionFields(message)
	for _, f := range fields {
		values := readOptionValues(d, f)
		if f.label != "repeated" && len(values) > 1 {
			values = values[len(values)-1:]
		}
		for _, v := range values {
			options = append(options, option{name: f.name, value: v})
		}
	}
	if v := readMeta(d.message(metaExtension)); meta != "" && len(v.entries.keys) > 0 {
		options = append(options, option{meta, true, v})
	}
	return options
}

func readOptionValues(d wireFields, f *field) []value {
	switch declared := builtins().types[f.typ]; {
	case f.typ == "string":
		return mapEach(d.texts(f.number), textValue)
	case f.typ == "bool":
		return mapEach(d.integers(f.number), func(n int32) value { return value{kind: wordValue, text: strconv.FormatBool(n != 0)} })
	case declared == nil:
		return mapEach(d.integers(f.number), func(n int32) value { return value{kind: numberValue, text: itoa(n)} })
	case declared.enum != nil:
		var values []value
		for _, n := range d.integers(f.number) {
			if i := slices.IndexFunc(declared.enum.constants, func(c constant) bool { return c.number == n }); i >= 0 {
				values = append(values, value{kind: wordValue, text: declared.enum.constants[i].name})
			}
		}
		return values
	}
	parts := d.messages(f.number)
	if f.label != "repeated" && len(parts) > 1 {
		parts = []wireFields{slices.Concat(parts...)}
	}
	return mapEach(parts, func(d wireFields) value {
		m := newMap()
		for _, o := range readOptions(d, strings.TrimPrefix(f.typ, descriptorPackage)) {
			m.entries.set(o.name, o.value)
		}
		return m
	})
}

func textValue(s string) value { return value{kind: stringValue, text: s} }

func writeOptions(options []option, message string) encoded {
	if len(options) == 0 {
		return nil
	}
	var out encoded
	fields, meta := optionFields(message)
	slices.SortFunc(fields, byNumber)
	for _, f := range fields {
		if f.label == "repeated" {
			for _, o := range options {
				if o.name == f.name {
					out.addOption(f, o.value, message)
				}
			}
		} else if v, ok := findOption(options, f.name); ok {
			out.addOption(f, v, message)
		}
	}
	if v, ok := findOption(options, meta); ok && meta != "" {
		if data, present := writeMeta(v); present {
			out.addBytes(metaExtension, data)
		}
	}
	return out
}

func (e *encoded) addOption(f *field, v value, message string) {
	declared := builtins().types[f.typ]
	if declared != nil && declared.message != nil {
		if v.kind != mapValue {
			refuse("option %s must be a map", f.name)
		}
		options := mapEach(v.entries.keys, func(key string) option { return option{name: key, value: v.entries.values[key]} })
		e.addBytes(f.number, writeOptions(options, strings.TrimPrefix(f.typ, descriptorPackage)))
		return
	}
	inner := !strings.HasSuffix(message, "Options")
	isBool := v.kind == wordValue && (v.text == "true" || v.text == "false")
	if inner && (!v.isScalar() || isBool != (f.typ == "bool") || (v.kind == numberValue) != (f.typ == "int32")) {
		refuse("option %s has a value of the wrong type", f.name)
	}
	switch f.typ {
	case "string":
		e.addText(f.number, v.text)
	case "bool":
		e.addBool(f.number, v.isTrue())
	case "int32":
		n, err := strconv.ParseInt(v.text, 0, 64)
		if err != nil {
			refuse("option %s must be an integer", f.name)
		}
		e.addInteger(f.number, int64(int32(n)))
	default:
		if f.name == "edition" && v.text == "2023" {
			v.text = "EDITION_2023"
		}
		switch i := slices.IndexFunc(declared.enum.constants, func(c constant) bool { return c.name == v.text }); {
		case i >= 0:
			e.addInteger(f.number, int64(declared.enum.constants[i].number))
		case inner || f.name == "retention":
			e.addInteger(f.number, 0) // the constant for an unknown value
		case f.name != "verification":
			refuse("option %s has no value %s", f.name, v.text)
		}
	}
}
