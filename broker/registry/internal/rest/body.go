package rest

import (
	"cmp"
	"errors"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
	"github.com/kafsim/kafsim/broker/registry/internal/store"
)

// MaxBodyBytes bounds a request's body. It leaves room for white space and comments around a schema of a record's size.
const MaxBodyBytes = 4 << 20

var errTooLarge error = &store.Error{Code: 42209, Message: "Register operation failed because schema is too large"}

// body reads a request's fields as Jackson does: names match only in their case, and scalars convert into each other.
// The first mistake is kept in err, and reading goes on with zero values.
type body struct {
	*jsontree.Value
	err error
}

// readBody refuses a missing body by the name that Confluent's message has for it.
func (r *request) readBody(name string) (*body, error) {
	var text strings.Builder
	text.Grow(int(min(max(r.http.ContentLength, 0), 64<<10)))
	if _, err := io.CopyBuffer(&text, io.LimitReader(r.http.Body, MaxBodyBytes+1), make([]byte, 4<<10)); err != nil {
		return nil, malformed(err)
	}
	if text.Len() > MaxBodyBytes {
		return nil, errTooLarge
	}
	if !utf8.ValidString(text.String()) {
		return nil, malformed(errors.New("invalid JSON: not UTF-8"))
	}
	content := strings.TrimPrefix(text.String(), "\uFEFF")
	if trimmed := strings.TrimSpace(content); trimmed == "" || trimmed == "null" {
		return nil, store.Errorf(http.StatusUnprocessableEntity, "%s must not be null (was null)", name)
	}
	value, err := jsontree.Parse(content, jsontree.Syntax{NonFinite: true})
	if err != nil {
		return nil, malformed(err)
	}
	b := &body{Value: value}
	b.has(value, jsontree.Object, "the body")
	return b, b.err
}

func malformed(err error) error { return store.Errorf(http.StatusBadRequest, "%v", err) }

func (b *body) refuse(name, wanted string, v *jsontree.Value) {
	b.err = cmp.Or(b.err, store.Errorf(http.StatusBadRequest, "Cannot deserialize %s: expected %s, found %s", name, wanted, v.Brief()))
}

func isNull(v *jsontree.Value) bool { return v == nil || v.Is(jsontree.Null) }

// has reports whether v is of a kind. Any other value but null is a mistake.
func (b *body) has(v *jsontree.Value, kind jsontree.Kind, name string) bool {
	if !isNull(v) && !v.Is(kind) {
		b.refuse(name, "an "+kind.String(), v)
	}
	return v.Is(kind)
}

func (b *body) items(v *jsontree.Value, name string) []*jsontree.Value {
	if b.has(v, jsontree.Array, name) {
		return v.Items
	}
	return nil
}

func (b *body) members(v *jsontree.Value, name string) []jsontree.Member {
	if b.has(v, jsontree.Object, name) {
		return v.Members
	}
	return nil
}

// text returns nil for null or no value, as do number and boolean.
func (b *body) text(v *jsontree.Value, name string) *string {
	if v.Is(jsontree.Array) || v.Is(jsontree.Object) {
		b.refuse(name, "a string", v)
	} else if !isNull(v) {
		return &v.Text
	}
	return nil
}

func (b *body) number(v *jsontree.Value, name string) *int32 {
	if isNull(v) || v.Is(jsontree.String) && (strings.TrimSpace(v.Text) == "" || v.Text == "null") {
		return nil
	}
	if n, err := strconv.ParseInt(strings.TrimSpace(v.Text), 10, 32); err == nil {
		return new(int32(n))
	}
	if f, err := strconv.ParseFloat(v.Text, 64); err == nil && v.Is(jsontree.Number) && math.Abs(f) <= math.MaxInt32 {
		return new(int32(f))
	}
	b.refuse(name, "an integer of 32 bits", v)
	return nil
}

func (b *body) boolean(v *jsontree.Value, name string) *bool {
	if isNull(v) || v.Is(jsontree.String) && (strings.TrimSpace(v.Text) == "" || v.Text == "null") {
		return nil
	}
	if v.IsInteger() {
		return new(strings.TrimPrefix(v.Text, "-") != "0")
	}
	switch strings.TrimSpace(v.Text) {
	case "true", "True", "TRUE":
		return new(true)
	case "false", "False", "FALSE":
		return new(false)
	}
	b.refuse(name, "true or false", v)
	return nil
}

func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

func (b *body) set(v *jsontree.Value, name string) []string {
	var items []string
	for _, item := range b.items(v, name) {
		if isNull(item) {
			b.refuse(name, "a string", item)
		}
		items = append(items, orZero(b.text(item, name)))
	}
	return store.Set(items)
}

func (b *body) metadata(name string) *store.Metadata {
	v := b.Get(name)
	if !b.has(v, jsontree.Object, name) {
		return nil
	}
	m := &store.Metadata{Tags: map[string][]string{}, Properties: map[string]string{}, Sensitive: b.set(v.Get("sensitive"), "sensitive")}
	for _, tags := range b.members(v.Get("tags"), "tags") {
		if isNull(tags.Value) {
			b.refuse("tags", "an array", tags.Value)
		}
		m.Tags[tags.Name] = b.set(tags.Value, "tags")
	}
	for _, property := range b.members(v.Get("properties"), "properties") {
		if isNull(property.Value) {
			b.refuse("properties", "a string", property.Value)
		}
		m.Properties[property.Name] = orZero(b.text(property.Value, "properties"))
	}
	return m
}

// definition reads the schema of a request.
func (b *body) definition() store.Definition {
	d := store.Definition{Type: store.Avro, Text: orZero(b.text(b.Get("schema"), "schema")), Metadata: b.metadata("metadata")}
	if given := b.text(b.Get("schemaType"), "schemaType"); given != nil {
		d.Type = *given
	}
	b.has(b.Get("ruleSet"), jsontree.Object, "ruleSet")
	for _, item := range b.items(b.Get("references"), "references") {
		b.has(item, jsontree.Object, "references")
		name, subject, version := b.text(item.Get("name"), "name"), b.text(item.Get("subject"), "subject"), b.number(item.Get("version"), "version")
		if name == nil || subject == nil || version == nil {
			b.err = cmp.Or(b.err, store.Errorf(store.InvalidSchema, "Invalid schema of type %s, details: Invalid reference: %s needs a name, a subject and a version", d.Type, item.Brief()))
		}
		d.References = append(d.References, store.Reference{Name: orZero(name), Subject: orZero(subject), Version: orZero(version)})
	}
	return d
}
