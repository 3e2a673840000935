package protobuf

import (
	"slices"
	"strings"

	"github.com/kafsim/kafsim/broker/registry/internal/schema"
)

// change is a kind of incompatible change. In its description, @ stands for the path.
type change struct{ kind, description string }

var (
	packageChanged    = change{"PACKAGE_CHANGED", "The package at '@' in the %s schema does not match the package in the %s schema"}
	messageRemoved    = change{"MESSAGE_REMOVED", "The %s schema is missing a MESSAGE type at path '@' in the %s schema"}
	kindChanged       = change{"FIELD_KIND_CHANGED", "The type of a field at path '@' in the %s schema does not match the %s schema"}
	scalarChanged     = change{"FIELD_SCALAR_KIND_CHANGED", "The kind of a SCALAR field at path '@' in the %s schema does not match its kind in the %s schema"}
	namedTypeChanged  = change{"FIELD_NAMED_TYPE_CHANGED", "The type of a MESSAGE field at path '@' in the %s schema does not match its type in the %s schema"}
	labelChanged      = change{"FIELD_NUMERIC_LABEL_CHANGED", "The label for a NUMERIC field at path '@' in the %s schema does not match its label in the %s schema"}
	requiredAdded     = change{"REQUIRED_FIELD_ADDED", "A required field  at path '@' in the %s schema is missing in the %s schema"}
	requiredRemoved   = change{"REQUIRED_FIELD_REMOVED", "The %s schema is missing a required field at path: '@' in the %s schema"}
	oneofFieldRemoved = change{"ONEOF_FIELD_REMOVED", "The %s schema is missing a oneof field at path '@' in the %s schema"}
	severalMoved      = change{"MULTIPLE_FIELDS_MOVED_TO_ONEOF", "Multiple fields in the oneof at path '@' in the %s schema are outside a oneof in the %s schema"}
	movedToExisting   = change{"FIELD_MOVED_TO_EXISTING_ONEOF", "A field in the oneof at path '@' in the %s schema is outside an existing oneof in the %s schema"}
)

// maxRevisits bounds the work on imported messages. Confluent compares one again on every path that leads to it, and
// there can be exponentially many. Past this many steps each is compared once: the verdict stays, and repeats go.
const maxRevisits = 20_000

type comparison struct {
	writer, reader           *parsed
	writerNames, readerNames *finder
	open                     map[*message]bool // the writer's messages that are being compared
	sameSource               map[[2]*schema.Source]bool
	steps                    int
	depth, changes           int
	found                    []string
}

// site is the place that is being compared, with its scope in each schema.
type site struct {
	*comparison
	path                     string
	writerScope, readerScope *scope
}

func (s *parsed) Incompatibilities(writer schema.Schema, _ bool) []string {
	c := &comparison{writer: writer.(*parsed), reader: s, open: map[*message]bool{}, sameSource: map[[2]*schema.Source]bool{}}
	c.writerNames, c.readerNames = newFinder(c.writer.symbols), newFinder(s.symbols)
	if err := c.run(); err != nil {
		return []string{err.Error()}
	}
	return c.found
}

// run fails at a limit, or on a schema that was stored without validation.
func (c *comparison) run() (err error) {
	defer catch(&err)
	was, now := c.writer.own, c.reader.own
	top := site{c, "", packageScope(was.pkg), packageScope(now.pkg)}
	if was.pkg != now.pkg {
		top.report(packageChanged)
	}
	top.messages(was.messages, now.messages)
	return nil
}

func (s site) report(c change) {
	s.changes++
	if s.changes > schema.MaxMessages {
		return
	}
	path := "#/" + strings.TrimPrefix(s.path, "/")
	s.found = append(s.found, `{errorType:"`+c.kind+`", description:"`+strings.Replace(c.description, "@", path, 1)+`"}`)
}

func (s site) at(step string) site {
	s.path += "/" + step
	return s
}

// pair has the writer's and the reader's item of one key. Either may be nil.
type pair[K comparable, T any] struct {
	key      K
	was, now *T
}

// pairUp matches items by key, in the order of Confluent's messages. The last item of a key counts.
func pairUp[K comparable, T any](was, now []*T, key func(*T) K, hash func(K) uint32) []pair[K, T] {
	var pairs []pair[K, T]
	index := make(map[K]int, len(was))
	for i, item := range slices.Concat(was, now) {
		k := key(item)
		if _, ok := index[k]; !ok {
			index[k] = len(pairs)
			pairs = append(pairs, pair[K, T]{key: k})
		}
		if i < len(was) {
			pairs[index[k]].was = item
		} else {
			pairs[index[k]].now = item
		}
	}
	sortAsHashed(pairs, len(pairs), func(p pair[K, T]) uint32 { return hash(p.key) })
	return pairs
}

func pairFields(was, now []*field) []pair[int32, field] {
	return pairUp(was, now, func(f *field) int32 { return f.number }, hashNumber)
}

func (s site) messages(was, now []*message) {
	for _, p := range pairUp(was, now, func(m *message) string { return m.name }, hashString) {
		if p.was == nil {
			continue
		}
		in := site{s.comparison, s.at(p.key).path, s.writerScope.enter(p.key), s.readerScope.enter(p.key)}
		if p.now != nil {
			in.message(p.was, p.now)
		} else if removed := s.writerNames.resolve(in.writerScope, p.key); removed != nil && !removed.isMapEntry {
			in.report(messageRemoved)
		}
	}
}

func (s site) message(was, now *message) {
	s.depth++
	defer func() { s.depth-- }()
	s.steps++
	if s.depth > schema.MaxComparisonDepth || s.steps > schema.MaxSteps {
		refuse(schema.TooComplex)
	}
	if !s.open[was] {
		s.open[was] = true
		defer func() { s.open[was] = s.steps > maxRevisits }()
		s.fields(was, now)
	}
	s.messages(was.messages, now.messages)
}

func (s site) fields(was, now *message) {
	plain, inOneof := map[int32]bool{}, map[int32]bool{}
	for _, f := range was.fields {
		plain[f.number] = true
	}
	for _, o := range was.oneofs {
		for _, f := range o.fields {
			inOneof[f.number] = true
		}
	}
	for _, o := range now.oneofs {
		moved, existing := 0, 0
		for _, f := range o.fields {
			if plain[f.number] {
				plain[f.number] = false
				moved++
			} else if inOneof[f.number] {
				existing++
			}
		}
		if moved > 1 {
			s.at(o.name).report(severalMoved)
		} else if moved == 1 && existing > 0 {
			s.at(o.name).report(movedToExisting)
		}
	}
	s.oneofs(was.oneofs, now.oneofs)

	// A field that moved into a oneof is not compared, even if its type changed.
	stayed := slices.DeleteFunc(slices.Clone(was.fields), func(f *field) bool { return !plain[f.number] })
	for _, p := range pairFields(stayed, now.fields) {
		switch in := s.at(itoa(p.key)); {
		case p.was != nil && p.now != nil:
			in.field(p.was, p.now)
		case p.was != nil && p.was.label == "required":
			in.report(requiredRemoved)
		case p.now != nil && p.now.label == "required":
			in.report(requiredAdded)
		}
	}
}

func (s site) oneofs(was, now []oneof) {
	address := func(o oneof) *oneof { return &o }
	for _, o := range pairUp(mapEach(was, address), mapEach(now, address), func(o *oneof) string { return o.name }, hashString) {
		if o.was == nil || o.now == nil {
			continue
		}
		for _, p := range pairFields(o.was.fields, o.now.fields) {
			if in := s.at(o.key).at(itoa(p.key)); p.now == nil {
				in.report(oneofFieldRemoved)
			} else if p.was != nil {
				in.field(p.was, p.now)
			}
		}
	}
}

func (s site) field(was, now *field) {
	s.steps++
	s.types(was.typ, now.typ, was.label != "" && now.label != "" && was.label != now.label, 0)
}

// shape is a field's type as far as compatibility goes.
type shape struct {
	family     scalar // stands for all the scalars that read each other's values; typeMessage; or notScalar for a map
	key, value string
	declared   *symbol
}

func shapeOf(symbols *finder, in *scope, typ string) shape {
	declared := symbols.resolve(in, typ)
	if declared != nil && declared.isMapEntry {
		typ = declared.mapType()
	}
	if key, value, ok := splitMap(typ); ok {
		return shape{key: key, value: value}
	}
	if declared != nil && declared.enum != nil {
		return shape{family: typeInt32}
	}
	switch t := scalarOf(typ); t {
	case notScalar:
		return shape{family: typeMessage, declared: declared}
	case typeInt64, typeUint32, typeUint64, typeBool:
		return shape{family: typeInt32}
	case typeSint64:
		return shape{family: typeSint32}
	case typeBytes:
		return shape{family: typeString}
	case typeSfixed32:
		return shape{family: typeFixed32}
	case typeSfixed64:
		return shape{family: typeFixed64}
	default:
		return shape{family: t}
	}
}

func (s shape) isScalar() bool { return s.family != notScalar && s.family != typeMessage }

func (s site) types(wasType, nowType string, relabelled bool, depth int) {
	checkDepth(depth) // the entry of a map can have itself as its value
	was, now := shapeOf(s.writerNames, s.writerScope, wasType), shapeOf(s.readerNames, s.readerScope, nowType)
	switch {
	case was.family != now.family && was.isScalar() && now.isScalar():
		s.report(scalarChanged)
	case was.family != now.family:
		s.report(kindChanged)
	case was.isScalar():
		if relabelled && was.family != typeString {
			s.report(labelChanged)
		}
	case was.family == notScalar:
		s.types(was.key, now.key, false, depth+1)
		s.types(was.value, now.value, false, depth+1)
	case was.declared != nil && now.declared != nil:
		s.namedTypes(was.declared, now.declared)
	case wasType != nowType:
		s.report(namedTypeChanged)
	}
}

// namedTypes compares the message types of a field. Their packages may differ.
func (s site) namedTypes(was, now *symbol) {
	wasLocal, nowLocal := was.localName(), now.localName()
	if wasLocal != nowLocal {
		s.report(namedTypeChanged)
		return
	}
	if was.unit == s.writer.own && now.unit == s.reader.own {
		return // compared where they are declared
	}
	if a, b := s.writer.direct[was.unit.path], s.reader.direct[now.unit.path]; a != nil && b != nil && s.same(a, b) {
		return
	}
	before := s.changes
	site{s.comparison, "/" + strings.ReplaceAll(wasLocal, ".", "/"), was.scope, now.scope}.message(was.message, now.message)
	if s.changes > before {
		s.report(namedTypeChanged)
	}
}

func (s *symbol) localName() string { return strings.TrimPrefix(s.name(), s.unit.pkg+".") }

func (c *comparison) same(a, b *schema.Source) bool {
	same, known := c.sameSource[[2]*schema.Source{a, b}]
	if !known {
		same = a.Text == b.Text && slices.EqualFunc(a.References, b.References, func(x, y schema.Reference) bool {
			return x.Name == y.Name && c.same(x.Source, y.Source)
		})
		c.sameSource[[2]*schema.Source{a, b}] = same
	}
	return same
}
