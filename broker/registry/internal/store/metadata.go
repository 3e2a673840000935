package store

import (
	"maps"
	"slices"
	"strconv"

	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
)

// Metadata is what a user attaches to a version. It never changes. Nil differs from empty.
type Metadata struct {
	// Tags and Sensitive hold what [Set] returns.
	Tags       map[string][]string `json:"tags,omitempty"`
	Properties map[string]string   `json:"properties,omitempty"`
	Sensitive  []string            `json:"sensitive,omitempty"`
}

// The properties that have a meaning.
const (
	versionProperty  = "confluent:version"
	reservedProperty = "confluent:reserved"
)

// Set returns the distinct items, in Java's order.
func Set(items []string) []string {
	sorted := append([]string{}, items...)
	slices.SortFunc(sorted, jsontree.CompareUTF16)
	return slices.Compact(sorted)
}

func sortedKeys[V any](m map[string]V) []string {
	return slices.SortedFunc(maps.Keys(m), jsontree.CompareUTF16)
}

func (m *Metadata) property(name string) (value string, ok bool) {
	if m != nil {
		value, ok = m.Properties[name]
	}
	return value, ok
}

// version is the number that the metadata claims for its version.
func (m *Metadata) version() (int32, bool) {
	text, _ := m.property(versionProperty)
	n, err := strconv.ParseInt(text, 10, 32)
	return int32(n), err == nil
}

func (m *Metadata) withVersion(number int32) *Metadata {
	return m.with(&Metadata{Properties: map[string]string{versionProperty: strconv.Itoa(int(number))}})
}

// withoutVersion never returns nil.
func (m *Metadata) withoutVersion() *Metadata {
	rest := (&Metadata{}).merge(m)
	delete(rest.Properties, versionProperty)
	return rest
}

// with returns m overridden by other. Either may be nil.
func (m *Metadata) with(other *Metadata) *Metadata {
	if m == nil {
		return other
	}
	return m.merge(other)
}

func (m *Metadata) merge(other *Metadata) *Metadata {
	merged := &Metadata{Tags: map[string][]string{}, Properties: map[string]string{}}
	for _, part := range []*Metadata{m, other} {
		if part != nil {
			maps.Copy(merged.Tags, part.Tags)
			maps.Copy(merged.Properties, part.Properties)
			merged.Sensitive = append(merged.Sensitive, part.Sensitive...)
		}
	}
	merged.Sensitive = Set(merged.Sensitive)
	return merged
}

func (m *Metadata) equal(other *Metadata) bool {
	if m == nil || other == nil {
		return m == other
	}
	return maps.EqualFunc(m.Tags, other.Tags, slices.Equal) && maps.Equal(m.Properties, other.Properties) && slices.Equal(m.Sensitive, other.Sensitive)
}

// texts lists every string, in the order in which they are hashed.
func (m *Metadata) texts() (texts []string) {
	if m == nil {
		return nil
	}
	for _, path := range sortedKeys(m.Tags) {
		texts = append(append(texts, path), m.Tags[path]...)
	}
	for _, name := range sortedKeys(m.Properties) {
		texts = append(texts, name, m.Properties[name])
	}
	return append(texts, m.Sensitive...)
}

func (m *Metadata) appendHashed(b []byte) []byte {
	if m != nil {
		b = append(b, 1)
	}
	for _, text := range m.texts() {
		b = append(b, text...)
	}
	return b
}

func (m *Metadata) size() (size int) {
	for _, text := range m.texts() {
		size += itemBytes + len(text)
	}
	return size
}
