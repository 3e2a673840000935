// Package avro parses, prints and compares Avro schemas as Confluent's registry does with Apache Avro 1.12,
// and turns values between JSON and Avro's binary encoding.
package avro

import (
	"strings"

	"github.com/kafsim/kafsim/broker/registry/internal/schema"
)

type parsed struct {
	source schema.Source
	root   *node
	text   string
	// referenced holds the full name of each reference's outermost type. Only these are printed by name:
	// a type from inside a reference is copied into the text.
	referenced map[string]bool
}

// Parse reads an Avro schema.
func Parse(source schema.Source) (schema.Schema, error) {
	p := parser{strict: source.Strict, named: map[string]*node{}}
	s := &parsed{source: source, referenced: map[string]bool{}}
	for _, reference := range source.Transitive() {
		root, err := p.document(reference.Source.Text)
		if err != nil {
			return nil, err
		}
		s.referenced[root.name.full] = true
	}
	var err error
	s.root, err = p.document(source.Text)
	if err != nil {
		return nil, err
	}
	s.text, err = printStored(s.root, s.referenced, len(source.Text))
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (s *parsed) Text() string { return s.text }

func (s *parsed) Normalize() (schema.Schema, error) {
	source := s.source
	var err error
	source.Text, err = printNormalized(s.root, s.referenced)
	if err != nil {
		return nil, err
	}
	return Parse(source)
}

func (s *parsed) Format(format string) (string, error) {
	if strings.EqualFold(format, "resolved") {
		return printStored(s.root, nil, len(s.text))
	}
	return s.text, nil
}
