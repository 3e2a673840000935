package protobuf

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
)

// fault is an error at one place in a record.
type fault = *jsontree.FieldError

// codec has what encoding and decoding need of a schema. It lays a message out when a record first has one.
type codec struct {
	symbols    *finder
	top        *unit // the file whose messages the index path counts
	extensions map[*symbol][]*symbol
	layouts    sync.Map // *symbol to *layout
	enums      sync.Map // *enum to *enumNames
}

func newCodec(s *parsed) *codec {
	c := &codec{symbols: newFinder(s.symbols), top: s.top(), extensions: map[*symbol][]*symbol{}}
	for _, e := range s.symbols.extensions {
		extendee := c.symbols.resolve(e.scope, e.extendee)
		c.extensions[extendee] = append(c.extensions[extendee], e)
	}
	for _, list := range c.extensions {
		slices.SortFunc(list, func(a, b *symbol) int { return cmp.Compare(a.dotted, b.dotted) })
	}
	return c
}

// layout is a message with its fields' types resolved.
type layout struct {
	name     string
	slots    []*slot // in order of number
	byNumber map[int32]*slot
	byName   map[string]*slot // by the name in the schema and by that in JSON
	problem  string           // why no record can have this message
}

// slot is a field of a layout.
type slot struct {
	name, jsonName string
	number         int32
	typ            scalar // notScalar if the type is not declared
	typeName       string
	message        *symbol // a message's type
	inline         *layout // a group's fields, or a map's key and value
	enum           *enumNames
	oneof          string
	isMap          bool
	repeated       bool
	required       bool
	packed         bool
	implicit       bool // its zero value is not written, and stands for a missing one
}

type enumNames struct {
	name    string
	numbers map[string]int32
	names   map[int32]string
}

func (c *codec) layoutOf(s *symbol) *layout {
	if l, ok := c.layouts.Load(s); ok {
		return l.(*layout)
	}
	m := s.message
	slots := append(c.slots(s, m.fields), c.groupSlots(s, m.groups)...)
	for _, o := range m.oneofs {
		for _, member := range append(c.slots(s, o.fields), c.groupSlots(s, o.groups)...) {
			member.oneof, member.implicit = o.name, false
			slots = append(slots, member)
		}
	}
	for _, e := range c.extensions[s] {
		extension := c.slot(e, e.extension)
		extension.name, extension.jsonName, extension.implicit = "["+e.name()+"]", "["+e.name()+"]", false
		slots = append(slots, extension)
	}
	l := newLayout(s.name(), slots)
	c.layouts.Store(s, l)
	return l
}

func newLayout(name string, slots []*slot) *layout {
	l := &layout{name: name, slots: slots, byNumber: map[int32]*slot{}, byName: map[string]*slot{}}
	slices.SortStableFunc(slots, func(a, b *slot) int { return cmp.Compare(a.number, b.number) })
	for _, s := range slots {
		switch {
		case s.number < 1 || s.number > maxFieldNumber:
			l.problem = fmt.Sprintf("message %s has a field with the invalid number %d", name, s.number)
		case l.byNumber[s.number] != nil:
			l.problem = fmt.Sprintf("message %s has two fields with the number %d", name, s.number)
		case l.byName[s.name] != nil:
			l.problem = fmt.Sprintf("message %s has two fields named %s", name, s.name)
		}
		l.byNumber[s.number], l.byName[s.name] = s, s
	}
	for _, s := range slots {
		if other := l.byName[s.jsonName]; other != nil && other != s {
			s.jsonName = s.name // proto2 lets JSON names collide
		}
		l.byName[s.jsonName] = s
	}
	return l
}

func (c *codec) slots(owner *symbol, fields []*field) []*slot {
	return mapEach(fields, func(f *field) *slot { return c.slot(owner, f) })
}

func (c *codec) groupSlots(owner *symbol, groups []group) []*slot {
	return mapEach(groups, func(g group) *slot {
		name := strings.ToLower(g.name)
		return &slot{
			name: name, jsonName: camelCase(name), number: g.number, typ: typeGroup,
			repeated: g.label == "repeated", required: g.label == "required",
			inline: newLayout(owner.name()+"."+g.name, c.slots(owner, g.fields)),
		}
	})
}

func (c *codec) slot(owner *symbol, f *field) *slot {
	s := &slot{name: f.name, jsonName: camelCase(f.name), number: f.number, repeated: f.label == "repeated", required: f.label == "required"}
	if f.jsonName != nil {
		s.jsonName = *f.jsonName
	}
	c.setType(s, owner.scope, f.typ)
	key, value, isMap := splitMap(f.typ)
	if entry := s.message; entry != nil && entry.key != nil && entry.value != nil {
		owner, key, value, isMap = entry, entry.key.typ, entry.value.typ, true
	}
	if isMap {
		k, v := &slot{name: "key", jsonName: "key", number: entryKey}, &slot{name: "value", jsonName: "value", number: entryValue}
		c.setType(k, owner.scope, key)
		c.setType(v, owner.scope, value)
		s.typ, s.isMap, s.repeated, s.message, s.inline = typeMessage, true, true, nil, newLayout(f.name, []*slot{k, v})
	}
	proto3 := owner.unit.syntax == "proto3"
	s.implicit = proto3 && f.label == "" && s.typ != typeMessage && s.typ != notScalar
	if s.repeated && s.typ.wireType() != protowire.BytesType {
		packed, stated := findOption(f.options, "packed")
		s.packed = packed.isTrue() || proto3 && !stated
	}
	return s
}

func (c *codec) setType(s *slot, in *scope, name string) {
	s.typ, s.typeName = scalarOf(name), name
	if s.typ != notScalar {
		return
	}
	switch declared := c.symbols.resolve(in, name); {
	case declared == nil:
	case declared.enum != nil:
		s.typ, s.enum = typeEnum, c.namesOf(declared)
	default:
		s.typ, s.message = typeMessage, declared
	}
}

func (c *codec) namesOf(s *symbol) *enumNames {
	if e, ok := c.enums.Load(s.enum); ok {
		return e.(*enumNames)
	}
	e := &enumNames{s.name(), map[string]int32{}, map[int32]string{}}
	for _, constant := range slices.Backward(s.enum.constants) { // the first of a number wins
		e.numbers[constant.name], e.names[constant.number] = constant.number, constant.name
	}
	c.enums.Store(s.enum, e)
	return e
}

// camelCase gives a field's name in JSON.
func camelCase(name string) string {
	words := strings.Split(name, "_")
	for i, word := range words[1:] {
		if word != "" {
			words[i+1] = strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return strings.Join(words, "")
}

var errNoMessage = errors.New("the schema has no message")

// atPath gives the message that a record's index path points at.
func (c *codec) atPath(path []int) (*symbol, error) {
	in, messages := packageScope(c.top.pkg), c.top.messages
	if len(messages) == 0 {
		return nil, errNoMessage
	}
	for _, i := range path {
		if i < 0 || i >= len(messages) {
			return nil, fmt.Errorf("the schema has no message at the index path %v", path)
		}
		in, messages = in.enter(messages[i].name), messages[i].messages
	}
	if s := c.symbols.resolve(nil, in.dotted()); s != nil && s.message != nil {
		return s, nil
	}
	return nil, fmt.Errorf("the schema's message %s is hidden by an enum of that name", in.dotted()[1:])
}

// pathOf finds a message by its full name, its name in the package, or its own name if that is unique.
func (c *codec) pathOf(name string) ([]int, error) {
	if name == "" {
		return []int{0}, nil
	}
	var exact []int
	var loose [][]int
	var names []string
	var walk func(messages []*message, prefix string, path []int)
	walk = func(messages []*message, prefix string, path []int) {
		for i, m := range messages {
			local, path := prefix+m.name, append(slices.Clip(path), i)
			if optionIsTrue(m.options, "map_entry") {
				continue
			}
			names = append(names, local)
			if strings.TrimPrefix(name, ".") == strings.TrimPrefix(c.top.pkg+"."+local, ".") || exact == nil && name == local {
				exact = path
			} else if name == m.name {
				loose = append(loose, path)
			}
			walk(m.messages, local+".", path)
		}
	}
	walk(c.top.messages, "", nil)
	switch {
	case exact != nil:
		return exact, nil
	case len(loose) == 1:
		return loose[0], nil
	case names == nil:
		return nil, errNoMessage
	case len(names) > 10:
		names = append(names[:10], "...")
	}
	if len(loose) > 1 {
		return nil, fmt.Errorf("several messages are named %q: choose from %s", name, strings.Join(names, ", "))
	}
	return nil, fmt.Errorf("the schema has no message %q: it has %s", name, strings.Join(names, ", "))
}
