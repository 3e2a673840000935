package engine

import (
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
)

type kind int

const (
	word   kind = iota // abc, 12, ~topic, $variable
	quoted             // "any text"
	null
	list   // [a b]
	object // {Key=value}
	call   // name(a key=b)
)

// value is a node of a scenario's syntax or of a decoded reply. They share one
// type so that a piece of a reply can be saved and sent back.
type value struct {
	kind  kind
	key   string // the name before "=", if any
	text  string // a scalar's content or a call's name
	items []*value

	shown   string // in a reply, what stands for text once it is normalised
	hidden  bool   // in a reply, a field at its default
	ordered bool   // in a reply, a list that is not to be sorted
}

func scalar(text string) *value { return &value{kind: quoted, text: text} }

func number[T int | int8 | int16 | int32 | int64](n T) *value {
	return &value{kind: word, text: strconv.FormatInt(int64(n), 10)}
}

func (v *value) named(key string) *value {
	copied := *v
	copied.key = key
	return &copied
}

func (v *value) isScalar() bool { return v.kind == word || v.kind == quoted }

// field returns the item with that key, or nil.
func (v *value) field(key string) *value {
	for _, item := range v.items {
		if item.key == key {
			return item
		}
	}
	return nil
}

// option returns the text of the item with that key, or fallback.
func (v *value) option(key, fallback string) string {
	if item := v.field(key); item != nil {
		return item.text
	}
	return fallback
}

// positional returns the items that have no key.
func (v *value) positional() []*value {
	var items []*value
	for _, item := range v.items {
		if item.key == "" {
			items = append(items, item)
		}
	}
	return items
}

// elements returns a list's items, and anything else as a list of one.
func (v *value) elements() []*value {
	switch {
	case v == nil:
		return nil
	case v.kind == list:
		return v.items
	}
	return []*value{v}
}

func (v *value) int() int64 {
	n, err := strconv.ParseInt(v.text, 0, 64)
	if err != nil {
		fail("%s is not an integer", v)
	}
	return n
}

// walk visits v and everything below it, parents first.
func (v *value) walk(visit func(parent, node *value)) {
	for _, item := range v.items {
		visit(v, item)
		item.walk(visit)
	}
}

// find returns what a dotted path names. A name matches at any depth, a number
// picks an item of a list, and "len" counts a list.
func (v *value) find(path string) []*value {
	found := []*value{v}
	for part := range strings.SplitSeq(path, ".") {
		var next []*value
		index, err := strconv.Atoi(part)
		for _, node := range found {
			switch {
			case part == "len":
				next = append(next, number(len(node.items)))
			case err != nil:
				node.walk(func(_, item *value) {
					if item.key == part {
						next = append(next, item)
					}
				})
			case index >= 0 && index < len(node.items):
				next = append(next, node.items[index])
			}
		}
		found = next
	}
	return found
}

func needsQuotes(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("_~$#.:/*+<>@-", r)
}

// longestShown bounds one string in a recording; longer ones appear as length and checksum.
const longestShown = 300

func quote(text string) string {
	switch {
	case len(text) > longestShown:
		return fmt.Sprintf("<%d-bytes-%08x>", len(text), crc32.ChecksumIEEE([]byte(text)))
	case text != "" && text != "null" && !strings.ContainsFunc(text, needsQuotes):
		return text
	}
	return strconv.Quote(text)
}

func (v *value) String() string { return string(v.appendTo(nil)) }

// inner prints the items without their brackets.
func (v *value) inner() string { return string(v.appendItems(nil)) }

func (v *value) appendTo(text []byte) []byte {
	switch {
	case v.shown != "":
		return append(text, v.shown...)
	case v.kind == null:
		return append(text, "null"...)
	case v.kind == list:
		return append(v.appendItems(append(text, '[')), ']')
	case v.kind == object:
		return append(v.appendItems(append(text, '{')), '}')
	case v.kind == call:
		return append(v.appendItems(append(text, v.text+"("...)), ')')
	case v.kind == word:
		return append(text, v.text...)
	}
	return append(text, quote(v.text)...)
}

func (v *value) appendItems(text []byte) []byte {
	separator := ""
	for _, item := range v.items {
		if item.hidden {
			continue
		}
		text, separator = append(text, separator...), " "
		if item.key != "" {
			text = append(append(text, item.key...), '=')
		}
		text = item.appendTo(text)
	}
	return text
}

// failure unwinds the interpreter from a step that cannot go on. It never leaves the package.
type failure struct{ error }

func fail(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// attempt turns a failure inside do into an error.
func attempt(do func()) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r.error
		default:
			panic(r)
		}
	}()
	do()
	return nil
}
