// Package jsonschema parses, prints and compares JSON Schemas as Confluent's registry does, and validates values.
//
// Confluent reads drafts 4, 6 and 7 with everit's library, and 2019-09 and 2020-12 with json-sKema. Either way it
// makes a tree of shapes, each about one type of value, and compares two such trees. Its verdicts depend on
// how the keywords are grouped into shapes, so classic.go and modern.go group them as those libraries do.
package jsonschema

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
	"github.com/kafsim/kafsim/broker/registry/internal/schema"
)

type parsed struct {
	source schema.Source
	tree   *jsontree.Value
	text   string
	// load waits for its first use, because an imported schema need only be JSON.
	load func() (*loaded, error)
}

// Parse reads a JSON Schema. A $ref is looked for in the schema and its references, and nowhere else.
func Parse(source schema.Source) (schema.Schema, error) {
	tree, err := parseDocument(source.Text)
	if err != nil {
		return nil, err
	}
	s := newParsed(source, tree)
	if source.Strict {
		if _, err := s.load(); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func newParsed(source schema.Source, tree *jsontree.Value) *parsed {
	return &parsed{
		source: source,
		tree:   tree,
		text:   string(tree.Append(make([]byte, 0, len(source.Text)))),
		load:   sync.OnceValues(func() (*loaded, error) { return load(tree, source.Transitive()) }),
	}
}

func parseDocument(text string) (*jsontree.Value, error) {
	return jsontree.Parse(text, jsontree.Syntax{NonFinite: true, Trailing: true, Fraction: func(literal string) (string, error) {
		d, err := jsontree.ParseDecimal(literal)
		return d.String(), err
	}})
}

func (s *parsed) Text() string                  { return s.text }
func (s *parsed) Identity() string              { return s.text }
func (s *parsed) Format(string) (string, error) { return s.text, nil }
func (s *parsed) HasField(name string) bool     { return s.tree.Get("properties").Get(name) != nil }

func (s *parsed) Normalize() (schema.Schema, error) { return newParsed(s.source, s.tree.Sorted()), nil }

func (s *parsed) CheckFields() error {
	l, err := s.load()
	if err != nil {
		return err
	}
	for _, name := range l.root.properties.names {
		if strings.HasPrefix(name, "$$") {
			return fmt.Errorf("#/properties/%s: Field names cannot start with $$ prefix", name)
		}
	}
	return nil
}

// Encode validates the value, and keeps its bytes.
func (s *parsed) Encode(json []byte, _ string) ([]byte, error) {
	l, err := s.load()
	if err != nil {
		return nil, fmt.Errorf("the schema is invalid: %w", err)
	}
	v, err := jsontree.ParseData(json)
	if err != nil {
		return nil, err
	}
	if err := l.validate(v, len(json)); err != nil {
		return nil, err
	}
	return json, nil
}

// Decode does not validate, so that a record that breaks its schema can be seen. Nor, by default, do Confluent's deserializers.
func (s *parsed) Decode(payload []byte) (json []byte, message string, err error) {
	if _, err := jsontree.ParseData(payload); err != nil {
		return nil, "", err
	}
	return payload, "", nil
}

func (s *parsed) Incompatibilities(writer schema.Schema, lenient bool) []string {
	update, updateErr := s.load()
	original, originalErr := writer.(*parsed).load()
	if err := errors.Join(updateErr, originalErr); err != nil {
		return []string{"A schema is invalid: " + err.Error()}
	}
	return compare(original.root, update.root, lenient)
}
