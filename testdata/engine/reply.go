package engine

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// alwaysShown are the fields whose zero a reader wants to see.
var alwaysShown = []string{"Partition", "BaseOffset", "Offset", "HighWatermark", "ApiKey"}

// replyTree decodes a reply. One that does not encode back to the same bytes
// has trailing bytes or a null where none is allowed, and says so.
func (r *run) replyTree(request kmsg.Request, frame []byte) *value {
	response, body, err := decodeReply(request, frame)
	if err != nil {
		return &value{kind: object, items: []*value{scalar(err.Error()).named("Undecodable")}}
	}
	again := response.AppendTo(nil)
	if state, ok := response.(*kmsg.ReadShareGroupStateResponse); ok {
		joinStateBatches(state)
	}
	reply := tree(reflect.ValueOf(response))
	reply.field("Version").hidden = true
	if !bytes.Equal(again, body) {
		reply.add("IrregularBytes", number(len(body)-len(again)), true)
	}
	reply.walk(func(parent, node *value) {
		if node.kind != quoted {
			return
		}
		data, inner := []byte(node.text), node
		switch node.key {
		case "RecordBatches":
			inner = fetchedBatches(data, r.fetchedTopic(reply, parent))
		case "Records": // of a ShareFetch
			inner = fetchedBatches(data, "")
		case "ProtocolMetadata":
			inner = decoded(data, &kmsg.ConsumerMemberMetadata{})
		case "MemberAssignment":
			inner = decoded(data, &kmsg.ConsumerMemberAssignment{})
		}
		node.kind, node.items = inner.kind, inner.items
	})
	return reply
}

// fetchedTopic returns the name of the topic that a partition of a Fetch reply is under.
func (r *run) fetchedTopic(reply, partition *value) string {
	for _, topic := range reply.field("Topics").items {
		if slices.Contains(topic.field("Partitions").items, partition) {
			return topic.option("Topic", "") + r.names.topicOf[topic.option("TopicID", "")]
		}
	}
	return ""
}

type message interface {
	ReadFrom([]byte) error
	AppendTo([]byte) []byte
}

// decoded returns the fields of data if it is exactly one m, and else the bytes.
func decoded(data []byte, m message) *value {
	if m.ReadFrom(data) != nil || !bytes.Equal(m.AppendTo(nil), data) {
		return bytesValue(data)
	}
	return tree(reflect.ValueOf(m))
}

func bytesValue(data []byte) *value {
	if data == nil {
		return &value{kind: null}
	}
	return scalar(string(data))
}

// tree turns a kmsg value into a tree. A field at kmsg's default is hidden,
// which loses nothing and leaves out the fields that a version does not have.
func tree(v reflect.Value) *value {
	switch v.Type() {
	case reflect.TypeFor[[]byte]():
		return bytesValue(v.Bytes())
	case reflect.TypeFor[uuid]():
		return uuidValue(v.Interface().(uuid))
	case reflect.TypeFor[string]():
		return scalar(v.String())
	case reflect.TypeFor[kmsg.Tags]():
		tags, x := &value{kind: object}, v.Interface().(kmsg.Tags)
		x.Each(func(tag uint32, data []byte) { tags.add(strconv.Itoa(int(tag)), bytesValue(data), true) })
		return tags
	}
	if v.CanInt() && v.Type().NumMethod() == 0 {
		return number(v.Int())
	}
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			return &value{kind: null}
		}
		return tree(v.Elem())
	case reflect.Slice:
		items := &value{kind: list}
		for i := range v.Len() {
			items.items = append(items.items, tree(v.Index(i)))
		}
		return items
	case reflect.Struct:
		return structTree(v)
	}
	leaf := &value{kind: word, text: fmt.Sprint(v.Interface())}
	if v.CanInt() {
		leaf.text, leaf.shown = strconv.FormatInt(v.Int(), 10), leaf.text // an enum's name
	}
	return leaf
}

// layout is what structTree needs to know of a type.
type layout struct {
	names    []string
	defaults reflect.Value
}

var layouts sync.Map // by reflect.Type

func layoutOf(t reflect.Type) *layout {
	if known, ok := layouts.Load(t); ok {
		return known.(*layout)
	}
	l := &layout{defaults: reflect.New(t).Elem()}
	if d, ok := l.defaults.Addr().Interface().(interface{ Default() }); ok {
		d.Default()
	}
	for field := range t.Fields() {
		l.names = append(l.names, field.Name)
	}
	layouts.Store(t, l)
	return l
}

func structTree(v reflect.Value) *value {
	l := layoutOf(v.Type())
	fields := &value{kind: object, items: make([]*value, 0, len(l.names))}
	for i, name := range l.names {
		field, standard := v.Field(i), l.defaults.Field(i)
		if name == "UnknownTags" && field.IsZero() {
			continue
		}
		atDefault := field.IsZero()
		if field.CanInt() {
			atDefault = field.Int() == standard.Int()
		} else if !standard.IsZero() {
			atDefault = reflect.DeepEqual(field.Interface(), standard.Interface())
		}
		fields.add(name, tree(field), !atDefault || slices.Contains(alwaysShown, name))
	}
	return fields
}

// decodedFields are the names that a reply's tree has besides those of its own type.
var decodedFields = sync.OnceValue(func() string {
	text := "len PartialBytes BadCRC Codec LogAppendTime Transactional Control DeleteHorizon Offset Timestamp"
	for _, m := range []message{
		&kmsg.RecordBatch{}, &kmsg.Record{}, &kmsg.ControlRecordKey{}, &kmsg.OffsetCommitKey{}, &kmsg.OffsetCommitValue{},
		&kmsg.ConsumerMemberMetadata{}, &kmsg.ConsumerMemberAssignment{},
	} {
		text += " " + fieldNames(reflect.TypeOf(m).Elem())
	}
	return text
})

// checkPaths refuses an "only" with a misspelt name, which would compare nothing.
func checkPaths(request kmsg.Request, args *value) {
	if request == nil || args.field("only") == nil {
		return
	}
	known := fieldNames(reflect.TypeOf(request.ResponseKind()).Elem())
	names := strings.FieldsFunc(known+" "+decodedFields(), func(r rune) bool { return !unicode.IsLetter(r) })
	for _, path := range args.field("only").elements() {
		for part := range strings.SplitSeq(path.text, ".") {
			if _, err := strconv.Atoi(part); err != nil && !slices.Contains(names, part) {
				fail("the reply has no field %q; it has %s", part, known)
			}
		}
	}
}

// trimmed applies a step's "only", "ignore" and "mask", then sorts again.
func trimmed(reply, args *value) *value {
	for _, path := range args.field("ignore").elements() {
		for _, node := range reply.find(path.text) {
			node.hidden = true
		}
	}
	for _, path := range args.field("mask").elements() {
		for _, node := range reply.find(path.text) {
			mask(node)
		}
	}
	if only := args.field("only"); only != nil {
		kept := map[*value]bool{}
		for _, path := range append(slices.Clone(only.elements()), scalar("ErrorCode"), scalar("IrregularBytes")) {
			for _, node := range reply.find(path.text) {
				kept[node] = true
				node.hidden = node.hidden && (node.key == "ErrorCode" || node.key == "ErrorMessage")
			}
		}
		reply.walk(func(_, node *value) {
			if !node.hidden && (node.key == "Undecodable" || node.key == "BadCRC") {
				kept[node] = true
			}
		})
		keepOnly(reply, kept)
	}
	sortLists(reply)
	return reply
}

// keepOnly hides the fields that neither are kept nor hold a kept one, and reports whether any is left.
func keepOnly(v *value, kept map[*value]bool) (left bool) {
	for _, item := range v.items {
		if kept[item] || keepOnly(item, kept) {
			left = true
		} else if item.key != "" {
			item.hidden = true
		}
	}
	return left
}

// mask leaves only whether a value is present, or positive.
func mask(v *value) {
	n, err := strconv.ParseFloat(v.text, 64)
	switch {
	case v.kind == word && err == nil && n > 0:
		v.shown = "<positive>"
	case v.kind == quoted && v.text != "":
		v.shown = "<text>"
	case v.kind == list:
		v.shown = fmt.Sprintf("<%d-items>", len(v.items))
	}
}
