package fault

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/wire"
)

// listPair pairs a request's list with the reply's list that has an entry for each of its own.
type listPair struct{ asked, answered string }

var listPairs = []listPair{
	{"Topics", "Topics"}, {"TopicNames", "Topics"}, {"Partitions", "Partitions"}, {"Groups", "Groups"}, {"GroupIDs", "Groups"},
	{"CoordinatorKeys", "Coordinators"}, {"Resources", "Resources"}, {"Transactions", "Transactions"},
	{"Markers", "Markers"}, {"TransactionalIDs", "TransactionStates"}, {"Entries", "Entries"}, {"Entity", "Entity"},
	{"Creations", "Results"}, {"Filters", "Results"}, {"Deletions", "Results"}, {"Upsertions", "Results"},
}

// echoed are the fields by which an entry of a reply says what it answers, each with the request's field.
var echoed = map[string]string{
	"Topic": "Topic", "TopicID": "TopicID", "Partition": "Partition", "Group": "Group", "GroupID": "GroupID", "Key": "Key", "User": "Name",
	"ResourceType": "ResourceType", "ResourceName": "ResourceName", "TransactionalID": "TransactionalID",
	"ProducerID": "ProducerID", "Type": "Type", "Name": "Name",
}

// unknownOnError are the numbers that are -1 in Kafka's error replies.
var unknownOnError = []string{
	"BaseOffset", "LogAppendTime", "LogStartOffset", "HighWatermark", "LastStableOffset", "LowWatermark", "Offset",
	"EndOffset", "Timestamp", "LeaderEpoch", "NodeID", "Port", "ControllerID", "Generation", "ProducerID", "ProducerEpoch",
}

// Fail puts the fault's error into a reply, for all of selected, which comes from Split.
// What else the reply says stays. With no reply to start from, it makes one.
func (f *Fault) Fail(selected kmsg.Request, resp kmsg.Response, names TopicNames) kmsg.Response {
	if resp == nil {
		resp = kmsg.Key(selected.Key()).Response()
	}
	s := f.selection(selected, names)
	if fetched, ok := resp.(*wire.FetchResponse); ok {
		resp = s.failFetch(selected.(*kmsg.FetchRequest), fetched)
	} else if fetch, ok := selected.(*kmsg.FetchRequest); ok {
		resp = s.failFetch(fetch, &wire.FetchResponse{})
	} else if key := kmsg.Key(selected.Key()); key == kmsg.ShareFetch || key == kmsg.ShareAcknowledge {
		resp = s.failShares(selected, resp)
	} else {
		resp = s.failEntries(selected, resp)
	}
	resp.SetVersion(selected.GetVersion())
	return resp
}

func (s selection) failEntries(selected kmsg.Request, resp kmsg.Response) kmsg.Response {
	asked := shapedAsReply(selected)
	s.merge(reflect.ValueOf(resp).Elem(), asked, s.enter(root, "", asked))
	return resp
}

// shapedAsReply returns a request with the levels that its reply has. Only AlterReplicaLogDirs has one more, its directories.
func shapedAsReply(req kmsg.Request) reflect.Value {
	move, ok := req.(*kmsg.AlterReplicaLogDirsRequest)
	if !ok {
		return reflect.ValueOf(req).Elem()
	}
	var all kmsg.AlterReplicaLogDirsRequestDir
	for _, dir := range move.Dirs {
		all.Topics = append(all.Topics, dir.Topics...)
	}
	return reflect.ValueOf(all)
}

// Refusal returns a reply that fails all of any request with err.
func Refusal(req kmsg.Request, err *wire.Error, names TopicNames) kmsg.Response {
	return (&Fault{code: err.Code(), reason: err.Error()}).Fail(req, nil, names)
}

// merge fails the selected entries at and below a place, adding those that the reply lacks.
func (s selection) merge(answer, asked reflect.Value, at entryPath) {
	if s.covers(at) {
		answer.Set(s.failed(answer.Type(), asked))
		return
	}
	for _, list := range pairedLists(answer, asked) {
		// A copy, since the handler may share its list.
		merged := reflect.AppendSlice(reflect.Zero(list.answered.Type()), list.answered)
		found := map[entryPath]int{}
		for i := range merged.Len() {
			found[s.enter(at, list.names.answered, merged.Index(i))] = i
		}
		for i := range list.asked.Len() {
			entry := list.asked.Index(i)
			here := s.enter(at, list.names.asked, entry)
			j, ok := found[here]
			if !ok {
				j = merged.Len()
				merged = reflect.Append(merged, newDefault(merged.Type().Elem()))
				copyNames(merged.Index(j), entry)
			}
			s.merge(merged.Index(j), entry, here)
		}
		list.answered.Set(merged)
	}
}

// failed returns a reply, or an entry of one, that has the error at every level.
func (s selection) failed(t reflect.Type, asked reflect.Value) reflect.Value {
	answer := newDefault(t)
	for _, name := range unknownOnError {
		if field := answer.FieldByName(name); field.IsValid() {
			field.SetInt(-1)
		}
	}
	copyNames(answer, asked)
	assign(answer.FieldByName("ErrorCode"), reflect.ValueOf(s.code))
	assign(answer.FieldByName("ErrorMessage"), reflect.ValueOf(cmp.Or(s.reason, fmt.Sprintf("kafsim's fault %d injected this error", s.ID))))
	assign(answer.FieldByName("Metadata"), reflect.ValueOf("")) // an offset's is empty, not null
	for _, list := range pairedLists(answer, asked) {
		for i := range list.asked.Len() {
			push(list.answered, s.failed(list.answered.Type().Elem(), list.asked.Index(i)))
		}
	}
	return answer
}

// lists is a mirror in one request and its reply.
type lists struct {
	names           listPair
	asked, answered reflect.Value
}

func pairedLists(answer, asked reflect.Value) (found []lists) {
	if asked.Kind() != reflect.Struct {
		return nil
	}
	for _, m := range listPairs {
		l := lists{m, asked.FieldByName(m.asked), answer.FieldByName(m.answered)}
		if l.asked.IsValid() && l.answered.IsValid() && l.asked.Len() > 0 {
			found = append(found, l)
		}
	}
	return found
}

func newDefault(t reflect.Type) reflect.Value {
	v := reflect.New(t)
	v.Interface().(interface{ Default() }).Default()
	return v.Elem()
}

// copyNames makes an entry of a reply name what the request's entry does.
func copyNames(answer, asked reflect.Value) {
	if _, whole := answer.Addr().Interface().(kmsg.Response); whole {
		return // only entries echo: a reply's own producer id, say, is an answer
	}
	for to, from := range echoed {
		if asked.Kind() == reflect.Struct {
			assign(answer.FieldByName(to), asked.FieldByName(from))
		} else {
			assign(answer.FieldByName(to), asked) // a bare name or number, for the one field of its type
		}
	}
}

// assign sets a field if both exist and their types agree, apart from being nullable.
func assign(field, value reflect.Value) {
	value = reflect.Indirect(value)
	switch {
	case !field.IsValid() || !value.IsValid():
	case field.Type() == value.Type():
		field.Set(value)
	case field.Type() == reflect.PointerTo(value.Type()):
		field.Set(reflect.New(value.Type()))
		field.Elem().Set(value)
	}
}

// failFetch keeps the other partitions' records, which lie beside the reply, not in it.
func (s selection) failFetch(selected *kmsg.FetchRequest, resp *wire.FetchResponse) *wire.FetchResponse {
	if !s.byTopic {
		return &wire.FetchResponse{FetchResponse: kmsg.FetchResponse{ErrorCode: s.code}}
	}
	if resp.ErrorCode != 0 {
		return resp // the session is broken, and the client reads no further
	}
	out := &wire.FetchResponse{FetchResponse: resp.FetchResponse}
	out.Topics = nil
	records := resp.Records
	for _, t := range resp.Topics {
		name := s.enter(root, "Topics", reflect.ValueOf(t)).topic
		t.Partitions = slices.DeleteFunc(slices.Clone(t.Partitions), func(p kmsg.FetchResponseTopicPartition) bool {
			var chunks [][]byte
			if len(records) > 0 {
				chunks, records = records[0], records[1:]
			}
			covered := s.Covers(name, p.Partition)
			if !covered {
				out.Records = append(out.Records, chunks)
			}
			return covered
		})
		if len(t.Partitions) > 0 {
			out.Topics = append(out.Topics, t)
		}
	}
	for _, t := range selected.Topics {
		failed := s.failed(reflect.TypeFor[kmsg.FetchResponseTopic](), reflect.ValueOf(t))
		out.Topics = append(out.Topics, failed.Interface().(kmsg.FetchResponseTopic))
	}
	return out
}
