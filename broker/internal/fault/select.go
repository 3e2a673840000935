package fault

import (
	"reflect"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// A request or reply is a tree: groups hold topics, and topics hold partitions. kmsg names these
// alike in every API, but for the share APIs' GroupID, so one walk by reflection serves them all.

// entryLists are the fields that hold a message's entries.
var entryLists = []string{"Groups", "GroupIDs", "CoordinatorKeys", "Transactions", "Markers", "Resources", "Topics", "TopicNames", "Partitions"}

// entryPath is what an entry and those above it name.
type entryPath struct {
	group, topic string
	inTopic      bool // also when the topic's id is unknown
	partition    int32
	// These tell one transaction's or marker's entry from another's.
	transactionalID string
	producerID      int64
}

var root = entryPath{partition: -1}

// selection is the part of a message that a fault is about.
type selection struct {
	*Fault
	names TopicNames
	// byTopic selects every topic, and not the message around them.
	byTopic bool
}

func (f *Fault) selection(req kmsg.Request, names TopicNames) selection {
	key := kmsg.Key(req.Key())
	// Clients take a Fetch or Metadata reply that fails as a whole for a broken session or
	// broker, and would never show the error.
	inTopics := key == kmsg.Fetch || key == kmsg.Metadata
	inSession := f.InSession(key) && reflect.ValueOf(req).Elem().FieldByName("Topics").Len() > 0
	return selection{Fault: f, names: names, byTopic: inTopics && f.Error != "" && !failsWholeRequest(f.code) || inSession}
}

// covers reports whether all that is at a place is selected.
func (s selection) covers(at entryPath) bool {
	return (s.Group == "" || s.Group == at.group) && (s.Topic == "" || s.Topic == at.topic) &&
		(s.Partition == nil || *s.Partition == at.partition) && (!s.byTopic || at.inTopic)
}

// Covers reports whether the fault's topic and partition selectors match a partition.
func (f *Fault) Covers(topic string, partition int32) bool {
	return (f.Topic == "" || f.Topic == topic) && (f.Partition == nil || *f.Partition == partition)
}

// enter returns the place of an entry of the named list.
func (s selection) enter(at entryPath, list string, entry reflect.Value) entryPath {
	switch {
	case entry.Kind() == reflect.Int32:
		at.partition = int32(entry.Int())
	case entry.Kind() == reflect.String && list == "TopicNames":
		at.topic, at.inTopic = entry.String(), true
	case entry.Kind() == reflect.String:
		at.group = entry.String()
	case list == "Topics":
		at.topic, at.inTopic = text(entry, "Topic"), true
		if id := entry.FieldByName("TopicID"); at.topic == "" && id.IsValid() {
			at.topic = s.names(id.Interface().([16]byte))
		}
	case list == "Partitions":
		at.partition = int32(entry.FieldByName("Partition").Int())
	case list == "Resources":
		if entry.FieldByName("ResourceType").Interface() == kmsg.ConfigResourceTypeTopic {
			at.topic, at.inTopic = text(entry, "ResourceName"), true
		}
	case list == "Transactions":
		at.transactionalID = text(entry, "TransactionalID")
	case list == "Markers":
		at.producerID = entry.FieldByName("ProducerID").Int()
	default:
		at.group = text(entry, "Group") + text(entry, "GroupID") + text(entry, "Key") + text(entry, "CoordinatorKey")
	}
	return at
}

// text returns a string field, or "" if it is null or absent.
func text(v reflect.Value, field string) string {
	if f := reflect.Indirect(v.FieldByName(field)); f.IsValid() {
		return f.String()
	}
	return ""
}

// GroupOf returns the first group that a request names, or "".
func GroupOf(req kmsg.Request) string {
	v := reflect.ValueOf(req).Elem()
	if groups := v.FieldByName("Groups"); groups.IsValid() && groups.Len() > 0 {
		return selection{}.enter(root, "Groups", groups.Index(0)).group
	}
	return selection{}.enter(root, "", v).group
}

// MemberOf returns the member id of a request, or "".
func MemberOf(req kmsg.Request) string { return text(reflect.ValueOf(req).Elem(), "MemberID") }

// TransactionalIDOf returns the transactional id of a request to a transaction coordinator, or "".
func TransactionalIDOf(req kmsg.Request) string {
	return text(reflect.ValueOf(req).Elem(), "TransactionalID")
}

// Split divides a request into what the fault selects and the rest. A part that would
// be empty is nil. The request itself is left as it is.
func (f *Fault) Split(req kmsg.Request, names TopicNames) (selected, rest kmsg.Request) {
	const groupKey = 0
	if find, ok := req.(*kmsg.FindCoordinatorRequest); ok && f.Group != "" && find.CoordinatorType != groupKey {
		return nil, req
	}
	s, v := f.selection(req, names), reflect.ValueOf(req).Elem()
	asRequest := func(part reflect.Value) kmsg.Request {
		if !part.IsValid() {
			return nil
		}
		return part.Addr().Interface().(kmsg.Request)
	}
	in, out := s.split(v, s.enter(root, "", v))
	return asRequest(in), asRequest(out)
}

func (s selection) split(v reflect.Value, at entryPath) (selected, rest reflect.Value) {
	var none reflect.Value
	if s.covers(at) {
		return v, none
	}
	if v.Kind() != reflect.Struct {
		return none, v
	}
	var parts [2]reflect.Value
	for _, name := range entryLists {
		list := v.FieldByName(name)
		for i := 0; list.IsValid() && i < list.Len(); i++ {
			in, out := s.split(list.Index(i), s.enter(at, name, list.Index(i)))
			for side, entry := range []reflect.Value{in, out} {
				if !entry.IsValid() {
					continue
				}
				if !parts[side].IsValid() {
					parts[side] = withoutEntries(v)
				}
				push(parts[side].FieldByName(name), entry)
			}
		}
	}
	if !parts[0].IsValid() {
		return none, v
	}
	return parts[0], parts[1]
}

func withoutEntries(v reflect.Value) reflect.Value {
	bare := reflect.New(v.Type()).Elem()
	bare.Set(v)
	for _, name := range entryLists {
		if list := bare.FieldByName(name); list.IsValid() {
			list.SetZero()
		}
	}
	return bare
}

func push(list, entry reflect.Value) { list.Set(reflect.Append(list, entry)) }

// selectorsOf returns the selectors that an API's requests have.
func selectorsOf(key kmsg.Key) []string {
	selectors := []string{"broker", "clientId"}
	request := reflect.TypeOf(key.Request()).Elem()
	// A heartbeat lists its member's partitions only when they change.
	if key != kmsg.ConsumerGroupHeartbeat {
		if hasField(request, "Topics", "Resources") {
			selectors = append(selectors, "topic")
		}
		if hasField(request, "Partitions") {
			selectors = append(selectors, "partition")
		}
	}
	if hasField(request, "Group", "Groups", "GroupID", "GroupIDs", "CoordinatorKeys") {
		selectors = append(selectors, "group")
	}
	return selectors
}

// failsByTopic reports whether an API's reply has error codes in its entries.
func failsByTopic(key kmsg.Key) bool {
	return entriesHaveField(reflect.TypeOf(key.Response()).Elem(), "ErrorCode")
}

// hasField reports whether a message, or an entry at any depth, has one of the fields.
func hasField(t reflect.Type, fields ...string) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	has := func(name string) bool { _, ok := t.FieldByName(name); return ok }
	return slices.ContainsFunc(fields, has) || entriesHaveField(t, fields...)
}

func entriesHaveField(t reflect.Type, fields ...string) bool {
	return slices.ContainsFunc(entryLists, func(name string) bool {
		list, ok := t.FieldByName(name)
		return ok && hasField(list.Type.Elem(), fields...)
	})
}
