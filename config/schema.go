package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// SchemaSpec is a schema to register.
type SchemaSpec struct {
	Subject string
	// File holds the schema, unless Text does.
	File, Text string
	// Type is AVRO, PROTOBUF or JSON. By default the file's name says which, or else the text.
	Type       string
	References []SchemaReference
	// Compatibility, if set, becomes the subject's level before the schema is registered.
	Compatibility string
	// Normalize registers the schema as normalize=true does.
	Normalize bool

	// Origin is the file and line that the spec was read from, for errors.
	Origin string
}

// SchemaReference is another schema that a schema uses.
type SchemaReference struct {
	// Name is what the schema calls it: an Avro full name, an import path or a $ref.
	Name    string `json:"name"`
	Subject string `json:"subject"`
	// Version is the latest if zero.
	Version int `json:"version"`
}

// Encoding names the schemas that turn records' JSON into framed bytes.
type Encoding struct {
	// KeySchema and ValueSchema are SUBJECT, for its latest version, or SUBJECT@VERSION.
	KeySchema   string `json:"keySchema,omitempty"`
	ValueSchema string `json:"valueSchema,omitempty"`
	// KeyMessage and ValueMessage name a Protobuf message; the first in the schema by default.
	KeyMessage   string `json:"keyMessage,omitempty"`
	ValueMessage string `json:"valueMessage,omitempty"`
}

// SplitVersion reads SUBJECT@VERSION. Without a version, or for "latest", it returns zero.
func SplitVersion(text string) (subject string, version int) {
	i := strings.LastIndex(text, "@")
	if n, err := strconv.ParseUint(text[i+1:], 10, 31); i > 0 && err == nil && n > 0 {
		return text[:i], int(n)
	}
	if i > 0 && text[i+1:] == "latest" {
		return text[:i], 0
	}
	return text, 0
}

// ParseSchemaReference reads NAME=SUBJECT or NAME=SUBJECT@VERSION.
func ParseSchemaReference(text string) (SchemaReference, error) {
	i := strings.LastIndex(text, "=")
	if i < 1 || i == len(text)-1 {
		return SchemaReference{}, fmt.Errorf("a reference is NAME=SUBJECT or NAME=SUBJECT@VERSION, not %q", text)
	}
	subject, version := SplitVersion(text[i+1:])
	return SchemaReference{text[:i], subject, version}, nil
}

const maxSchemaFileBytes = 8 << 20

// Load returns the spec with its Text and its Type.
func (s SchemaSpec) Load() (SchemaSpec, error) {
	switch {
	case s.Text != "":
		return s.Read(strings.NewReader(s.Text))
	case s.File == "":
		return s, errors.New("a schema needs a file or a text")
	}
	file, err := os.Open(s.File)
	if err != nil {
		return s, err
	}
	defer func() { _ = file.Close() }() // only read
	return s.Read(file)
}

// Read is Load with the text taken from r.
func (s SchemaSpec) Read(r io.Reader) (SchemaSpec, error) {
	name := cmp.Or(s.File, "the schema")
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxSchemaFileBytes+1))
	s.Text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
	switch {
	case err != nil:
		return s, fmt.Errorf("%s: %w", name, err)
	case len(text) > maxSchemaFileBytes:
		return s, fmt.Errorf("%s is larger than %d MiB", name, maxSchemaFileBytes>>20)
	case !utf8.Valid(text) || slices.Contains(text, 0):
		return s, fmt.Errorf("%s is not UTF-8: save it as UTF-8", name)
	case strings.TrimSpace(s.Text) == "":
		return s, fmt.Errorf("%s is empty", name)
	}
	s.Type = cmp.Or(strings.ToUpper(s.Type), schemaType(s.File, s.Text))
	if !slices.Contains([]string{"AVRO", "PROTOBUF", "JSON"}, s.Type) {
		return s, fmt.Errorf("a schema's type is AVRO, PROTOBUF or JSON, not %q", s.Type)
	}
	return s, nil
}

// schemaType looks into a .json file too, since Avro is often saved so.
func schemaType(file, text string) string {
	var top map[string]json.RawMessage
	_ = json.Unmarshal([]byte(text), &top) // not every schema is an object
	kind := string(top["type"])
	switch extension := strings.ToLower(filepath.Ext(file)); {
	case extension == ".proto":
		return "PROTOBUF"
	case extension == ".avsc", kind == `"record"`, kind == `"enum"`, kind == `"fixed"`:
		return "AVRO"
	case extension == ".json", kind == `"object"`, top["$schema"] != nil, top["properties"] != nil:
		return "JSON"
	case strings.ContainsAny(strings.TrimSpace(text)[:1], `{["`):
		return "AVRO"
	}
	return "PROTOBUF"
}
