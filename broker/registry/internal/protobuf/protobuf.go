// Package protobuf reads, prints and compares Protobuf schemas as Confluent Schema Registry does,
// and turns their records into JSON and back.
//
// Confluent does not compile a schema with protoc's rules. It has a grammar of its own, stores much that
// protoc refuses, and refuses some that protoc takes, so a Protobuf compiler cannot give its answers.
// The descriptor and JSON packages of the Protobuf module would also slow every start of the program.
package protobuf

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/kafsim/kafsim/broker/registry/internal/schema"
)

type parsed struct {
	own        *unit
	text       string
	references []*unit // at every depth
	symbols    *symbols
	direct     map[string]*schema.Source // the references that the schema names itself, by import path
	codec      func() *codec
}

// Parse reads a schema in text, or as a FileDescriptorProto in base64. Only a strict parse refuses a type that is not declared.
func Parse(source schema.Source) (_ schema.Schema, err error) {
	defer catch(&err)
	own := readFile(source.Text)
	references := mapEach(source.Transitive(), func(r schema.Reference) *unit { return &unit{readFile(r.Source.Text), r.Name} })
	direct := map[string]*schema.Source{}
	for _, r := range source.References {
		direct[r.Name] = r.Source
	}
	s := newParsed(own, printFile(own), references, direct)
	if source.Strict {
		s.normalized()
	}
	return s, nil
}

func newParsed(own *file, text string, references []*unit, direct map[string]*schema.Source) *parsed {
	// Confluent stores an empty schema once, and from then on fails on it.
	if text == "" {
		refuse("the schema is empty")
	}
	s := &parsed{own: &unit{file: own}, text: text, references: references, direct: direct}
	s.symbols = newSymbols(s.own, references)
	s.codec = sync.OnceValue(func() *codec { return newCodec(s) })
	return s
}

func readFile(text string) *file {
	f, err := parseText(text)
	if err == nil {
		return f
	}
	if f, descriptorErr := parseDescriptor(text); descriptorErr == nil {
		return f
	}
	panic(refusal{fmt.Errorf("Could not parse Protobuf - %w", err)}) //nolint:staticcheck // Confluent's words
}

func (s *parsed) Text() string { return s.text }

// normalized prints the normalized file and reads it again, which is how Confluent validates a schema.
// So a schema is refused whose printed form is not valid, as with an empty default for bytes.
func (s *parsed) normalized() (string, *file) {
	text := printFile(normalizeFile(s.own.file, s.symbols))
	return text, readFile(text)
}

func (s *parsed) Normalize() (_ schema.Schema, err error) {
	defer catch(&err)
	text, f := s.normalized()
	return newParsed(f, text, s.references, s.direct), nil
}

func (s *parsed) Format(format string) (_ string, err error) {
	defer catch(&err)
	switch strings.ToLower(format) {
	case "serialized":
		return serialize(s.own, newFinder(s.symbols)), nil
	case "ignore_extensions":
		return printFile(withoutExtensions(*s.own.file)), nil
	}
	return s.text, nil
}

func (s *parsed) Identity() string { return s.text }

// HasField does not count the fields of a oneof.
func (s *parsed) HasField(name string) bool {
	return slices.ContainsFunc(s.top().messages, func(m *message) bool { return m.field(name) != nil })
}

// top gives the file whose messages are the schema's. One that only imports another publicly stands for that file.
func (s *parsed) top() *unit {
	if f := s.own; len(f.messages)+len(f.enums)+len(f.imports)+len(f.services)+len(f.extends) == 0 && len(f.publicImports) == 1 {
		return cmp.Or(s.symbols.imported(f.publicImports[0]), f)
	}
	return s.own
}

// CheckFields refuses a schema that a Protobuf runtime could not load, such as one with two fields of one number.
func (s *parsed) CheckFields() error {
	_, err := s.Format("serialized")
	return err
}
