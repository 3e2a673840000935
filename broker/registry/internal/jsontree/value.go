// Package jsontree holds JSON as a tree that keeps the order of members and the digits of numbers.
// It reads and prints as Jackson does, because the registry's stored text must equal Confluent's.
package jsontree

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/kafsim/kafsim/broker/internal/sorting"
)

// Kind is one of JSON's six types.
type Kind uint8

// The kinds of [Value].
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

func (k Kind) String() string {
	return [...]string{"null", "boolean", "number", "string", "array", "object"}[k]
}

// Value is a JSON value. The methods that only read take nil as a value that is absent.
type Value struct {
	Kind Kind
	// Text is a string's content, or the literal of a number or boolean.
	Text    string
	Items   []*Value
	Members []Member
	index   map[string]int // of Members, once there are more than indexAbove
}

// Member is a name and value in an object.
type Member struct {
	Name  string
	Value *Value
}

const indexAbove = 16

// NewString returns a string.
func NewString(s string) *Value { return &Value{Kind: String, Text: s} }

// NewNumber returns the number with this literal.
func NewNumber(literal string) *Value { return &Value{Kind: Number, Text: literal} }

// Is reports whether v is present and of this kind.
func (v *Value) Is(kind Kind) bool { return v != nil && v.Kind == kind }

// IsTrue reports whether v is the boolean true.
func (v *Value) IsTrue() bool { return v.Is(Bool) && v.Text == "true" }

// IsInteger reports whether v is a number written with no fraction and no exponent.
func (v *Value) IsInteger() bool { return v.Is(Number) && !strings.ContainsAny(v.Text, ".eENI") }

// Get returns an object's member, or nil.
func (v *Value) Get(name string) *Value {
	if i := v.find(name); i >= 0 {
		return v.Members[i].Value
	}
	return nil
}

// GetString returns an object's member if that is a string.
func (v *Value) GetString(name string) (string, bool) {
	if member := v.Get(name); member.Is(String) {
		return member.Text, true
	}
	return "", false
}

func (v *Value) find(name string) int {
	switch {
	case v == nil:
	case v.index != nil:
		if i, ok := v.index[name]; ok {
			return i
		}
	default:
		for i := range v.Members {
			if v.Members[i].Name == name {
				return i
			}
		}
	}
	return -1
}

// Set adds a member to an object. A name that is there already keeps its place.
func (v *Value) Set(name string, value *Value) {
	if i := v.find(name); i >= 0 {
		v.Members[i].Value = value
		return
	}
	v.Members = append(v.Members, Member{name, value})
	if v.index != nil {
		v.index[name] = len(v.Members) - 1
	} else if len(v.Members) > indexAbove {
		v.index = make(map[string]int, 2*len(v.Members))
		for i, m := range v.Members {
			v.index[m.Name] = i
		}
	}
}

// Any reports whether test holds for v or any value inside it.
func (v *Value) Any(test func(*Value) bool) bool {
	return test(v) ||
		slices.ContainsFunc(v.Items, func(item *Value) bool { return item.Any(test) }) ||
		slices.ContainsFunc(v.Members, func(m Member) bool { return m.Value.Any(test) })
}

// Sorted returns a copy in which the members of every object are in order of name.
func (v *Value) Sorted() *Value {
	if v.Kind != Array && v.Kind != Object {
		return v
	}
	sorted := &Value{Kind: v.Kind}
	for _, item := range v.Items {
		sorted.Items = append(sorted.Items, item.Sorted())
	}
	for _, m := range sorting.Sorted(slices.Values(v.Members), func(a, b Member) int { return CompareUTF16(a.Name, b.Name) }) {
		sorted.Set(m.Name, m.Value.Sorted())
	}
	return sorted
}

// CompareUTF16 orders strings as Java does.
func CompareUTF16(a, b string) int {
	for a != "" && b != "" {
		x, n := utf8.DecodeRuneInString(a)
		y, m := utf8.DecodeRuneInString(b)
		if x != y {
			return cmp.Or(cmp.Compare(firstUnit(x), firstUnit(y)), cmp.Compare(x, y))
		}
		a, b = a[n:], b[m:]
	}
	return cmp.Compare(len(a), len(b))
}

func firstUnit(r rune) rune {
	if r > 0xffff {
		r, _ = utf16.EncodeRune(r)
	}
	return r
}

// Equal compares two values, whatever the order of their members. If sameNumber is nil, numbers must be written alike.
func Equal(a, b *Value, sameNumber func(a, b string) bool) bool {
	switch {
	case a == nil || b == nil:
		return a == b
	case a.Kind != b.Kind || len(a.Members) != len(b.Members):
		return false
	case a.Kind == Number:
		return a.Text == b.Text || sameNumber != nil && sameNumber(a.Text, b.Text)
	}
	for _, m := range a.Members {
		if !Equal(m.Value, b.Get(m.Name), sameNumber) {
			return false
		}
	}
	return a.Text == b.Text && slices.EqualFunc(a.Items, b.Items, func(x, y *Value) bool { return Equal(x, y, sameNumber) })
}

// Depth is how many levels of arrays and objects v has.
func (v *Value) Depth() int {
	if v.Kind != Array && v.Kind != Object {
		return 0
	}
	deepest := 0
	for _, item := range v.Items {
		deepest = max(deepest, item.Depth())
	}
	for _, m := range v.Members {
		deepest = max(deepest, m.Value.Depth())
	}
	return deepest + 1
}

// CloneObject returns a new object with the same members, of which nil has none.
func (v *Value) CloneObject() *Value {
	if v == nil {
		return &Value{Kind: Object}
	}
	return &Value{Kind: Object, Members: slices.Clone(v.Members), index: maps.Clone(v.index)}
}
