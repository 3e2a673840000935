package fault

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/wire"
)

const second = config.Duration(time.Second)

func served() (keys []kmsg.Key) {
	for key := range kmsg.Key(kmsg.MaxKey + 1) {
		if _, ok := wire.Versions(key); ok {
			keys = append(keys, key)
		}
	}
	return keys
}

func newFault(t *testing.T, spec config.Fault) *Fault {
	t.Helper()
	f, err := New(spec, served())
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func names(id [16]byte) string { return string(id[:1]) }

func TestRefusals(t *testing.T) {
	for want, spec := range map[string]config.Fault{
		`unknown action "hung"; the nearest is hang, and all are drop-request, `: {Action: "hung"},
		`unknown API "Produse"; the nearest is Produce`:                          {Action: Hang, API: "Produse"},
		`"NOT_ENOUGH_REPLICA"; the nearest is NOT_ENOUGH_REPLICAS`:               {Action: Error, Error: "NOT_ENOUGH_REPLICA"},
		`unknown error "NONE"`: {Action: Error, Error: "NONE"},
		"Heartbeat cannot carry NOT_ENOUGH_REPLICAS; its errors":   {Action: Error, API: "Heartbeat", Error: "NOT_ENOUGH_REPLICAS"},
		"Heartbeat has no topic to select by; its selectors are b": {Action: Hang, API: "Heartbeat", Topic: "t"},
		"Produce has no group":                                     {Action: Hang, API: "Produce", Group: "g"},
		"Metadata has no partition":                                {Action: Hang, API: "Metadata", Partition: new(int32(0))},
		"for one topic or partition":                               {Action: Error, API: "Fetch", Topic: "t", Error: "FETCH_SESSION_ID_NOT_FOUND"},
		"DescribeLogDirs cannot carry KAFKA_STORAGE_ERROR for one": {Action: Error, API: "DescribeLogDirs", Topic: "t", Error: "KAFKA_STORAGE_ERROR"},
		"SaslHandshake has no throttle time":                       {Action: Throttle, API: "SaslHandshake", Delay: second},
		"no API has":                                               {Action: Error, Group: "g", Error: "NOT_ENOUGH_REPLICAS"},
		"needs a delay":                                            {Action: Delay},
		"needs an error":                                           {Action: ErrorAfter},
		"delay goes with":                                          {Action: Hang, Delay: second},
		"error goes with":                                          {Action: Hang, Error: "NOT_COORDINATOR"},
		"times must be":                                            {Action: Hang, Times: -1},
		"and 50 does not":                                          {Action: Hang, Probability: 50},
		"and NaN does not":                                         {Action: Hang, Probability: math.NaN()},
		"for must be":                                              {Action: Hang, For: -second},
		"no partition -1":                                          {Action: Hang, Partition: new(int32(-1))},
	} {
		if _, err := New(spec, served()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", spec, err, want)
		}
	}
}

func TestNamesTakeKafkasSpelling(t *testing.T) {
	f := newFault(t, config.Fault{Action: Error, API: "offsetforleaderepoch", Error: "not_leader_for_partition"})
	if got := f.String(); got != "error NOT_LEADER_OR_FOLLOWER on OffsetForLeaderEpoch" {
		t.Error(got)
	}
	for _, api := range []string{"InitProducerId", "DescribeAcls", "AlterUserScramCredentials", "AlterPartitionReassignments"} {
		if got := newFault(t, config.Fault{Action: Hang, API: api}).API; got != api {
			t.Errorf("%s became %s", api, got)
		}
	}
	for _, group := range errorGroups {
		for name := range strings.FieldsSeq(group.errors + " " + commonErrors) {
			if code, known := errorByName(name); !known || wire.ErrorName(code) != name {
				t.Errorf("%s is not an error's name", name)
			}
		}
	}
}

// fill gives every list two entries, named a and b or numbered 0 and 1.
func fill(v reflect.Value, i int) {
	switch v.Kind() {
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && field.Name != "CoordinatorType" {
				fill(value, i)
			}
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(v.Index(0), 0)
		fill(v.Index(1), 1)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), i)
	case reflect.String:
		v.SetString("ab"[i : i+1])
	case reflect.Array:
		v.Index(0).SetUint(uint64("ab"[i]))
	case reflect.Int32:
		v.SetInt(int64(i))
	case reflect.Int8:
		v.SetInt(int64(kmsg.ConfigResourceTypeTopic))
	default:
	}
}

// codes returns all the error codes in a reply.
func codes(v reflect.Value) (found []int16) {
	switch v.Kind() {
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.Name == "ErrorCode" {
				found = append(found, int16(value.Int()))
			}
			found = append(found, codes(value)...)
		}
	case reflect.Slice:
		for i := range v.Len() {
			found = append(found, codes(v.Index(i))...)
		}
	default:
	}
	return found
}

func TestEveryVersionOfEveryAPICarriesAnErrorWithEverySelector(t *testing.T) {
	for _, key := range served() {
		versions, _ := wire.Versions(key)
		if key == kmsg.DescribeLogDirs {
			versions.Min = 3 // before that, Kafka's error reply is an empty list
		}
		for _, spec := range []config.Fault{{}, {Topic: "a"}, {Topic: "b", Partition: new(int32(1))}, {Group: "a"}} {
			spec.Action, spec.API, spec.Error = Error, APIName(key), "UNKNOWN_SERVER_ERROR"
			f, err := New(spec, served())
			if err != nil && (spec.Topic != "" || spec.Group != "") {
				continue // refused, as TestRefusals shows
			}
			for version := versions.Min; version <= versions.Max; version++ {
				full, req, resp := key.Request(), key.Request(), key.Response()
				fill(reflect.ValueOf(full).Elem(), 0)
				full.SetVersion(version)
				req.SetVersion(version)
				resp.SetVersion(version)
				if err := req.ReadFrom(full.AppendTo(nil)); err != nil {
					t.Fatal(err)
				}
				selected, _ := f.Split(req, names)
				if selected == nil {
					t.Errorf("%s v%d: %+v selects nothing", spec.API, version, spec)
				} else if err := resp.ReadFrom(f.Fail(selected, nil, names).AppendTo(nil)); err != nil || !slices.Contains(codes(reflect.ValueOf(resp).Elem()), -1) {
					t.Errorf("%s v%d with %+v: got %+v, %v", spec.API, version, spec, resp, err)
				}
			}
		}
	}
}

func TestAPartitionFailsAloneWithUnknownOffsets(t *testing.T) {
	type asked = kmsg.ListOffsetsRequestTopicPartition
	type answered = kmsg.ListOffsetsResponseTopicPartition
	f := newFault(t, config.Fault{Action: Error, Topic: "a", Partition: new(int32(1)), Error: "OFFSET_NOT_AVAILABLE"})
	selected, rest := f.Split(&kmsg.ListOffsetsRequest{Topics: []kmsg.ListOffsetsRequestTopic{
		{Topic: "a", Partitions: []asked{{Partition: 0}, {Partition: 1}}}, {Topic: "b", Partitions: []asked{{Partition: 1}}},
	}}, names)
	noTags := cmpopts.IgnoreTypes(kmsg.Tags{})
	wantRest := []kmsg.ListOffsetsRequestTopic{{Topic: "a", Partitions: []asked{{Partition: 0}}}, {Topic: "b", Partitions: []asked{{Partition: 1}}}}
	if diff := cmp.Diff(wantRest, rest.(*kmsg.ListOffsetsRequest).Topics, noTags); diff != "" {
		t.Error(diff)
	}
	got := f.Fail(selected, &kmsg.ListOffsetsResponse{Topics: []kmsg.ListOffsetsResponseTopic{
		{Topic: "a", Partitions: []answered{{Offset: 7}}}, {Topic: "b", Partitions: []answered{{Partition: 1, Offset: 8}}},
	}}, names)
	want := []kmsg.ListOffsetsResponseTopic{
		{Topic: "a", Partitions: []answered{{Offset: 7}, {Partition: 1, ErrorCode: kerr.OffsetNotAvailable.Code, Timestamp: -1, Offset: -1, LeaderEpoch: -1}}},
		{Topic: "b", Partitions: []answered{{Partition: 1, Offset: 8}}},
	}
	if diff := cmp.Diff(want, got.(*kmsg.ListOffsetsResponse).Topics, noTags); diff != "" {
		t.Error(diff)
	}
}

func TestSelectorsAndBounds(t *testing.T) {
	req, from := &kmsg.HeartbeatRequest{Group: "g"}, Origin{Broker: 2, ClientID: "app"}
	hits := func(spec config.Fault, seed uint64) (at []int) {
		s := Set{Seed: seed}
		spec.Action = DropRequest
		if err := s.Add(newFault(t, spec)); err != nil {
			t.Fatal(err)
		}
		for i := range 1000 {
			if s.Hit(req, from, names, func(*Fault) bool { return true }).Failure != nil {
				at = append(at, i)
			}
		}
		return at
	}
	for spec, want := range map[config.Fault]int{
		{}: 1000, {Times: 3}: 3, {Times: 3, Probability: 0.1}: 3, {API: "Heartbeat", Broker: 2, Group: "g", ClientID: "app"}: 1000,
		{API: "Fetch"}: 0, {Broker: 1}: 0, {Group: "other"}: 0, {ClientID: "other"}: 0, {Topic: "g"}: 0,
	} {
		if got := len(hits(spec, 1)); got != want {
			t.Errorf("%+v: %d hits, want %d", spec, got, want)
		}
	}
	chance := config.Fault{Probability: 0.25}
	if got := hits(chance, 1); len(got) < 200 || len(got) > 300 || !slices.Equal(got, hits(chance, 1)) || slices.Equal(got, hits(chance, 2)) {
		t.Errorf("%d hits at a chance of a quarter, which the seed alone must decide", len(got))
	}
}

func TestAFullSetForgetsOnlyFaultsThatHaveEnded(t *testing.T) {
	var s Set
	for range MaxFaults {
		if err := s.Add(&Fault{}); err != nil {
			t.Fatal(err)
		}
	}
	if err := s.Add(&Fault{}); err == nil {
		t.Fatal("there is no limit")
	}
	s.All()[5].Ended = true
	s.Remove(s.OldestEnded().ID)
	if err := s.Add(&Fault{}); err != nil || len(s.All()) != MaxFaults || s.Remove(6) != nil {
		t.Fatalf("%v, with %d faults", err, len(s.All()))
	}
}

func TestTheGroupSelectorReadsTheShareAPIs(t *testing.T) {
	for _, req := range []kmsg.Request{
		&kmsg.ShareGroupHeartbeatRequest{GroupID: "a"},
		&kmsg.ShareFetchRequest{GroupID: new("a")},
		&kmsg.ShareGroupDescribeRequest{GroupIDs: []string{"b", "a"}},
		&kmsg.DescribeShareGroupOffsetsRequest{Groups: []kmsg.DescribeShareGroupOffsetsRequestGroup{{GroupID: "a"}}},
	} {
		key := kmsg.Key(req.Key())
		for group, hits := range map[string]bool{"a": true, "other": false} {
			f, err := New(config.Fault{Action: Error, Error: "NOT_COORDINATOR", API: APIName(key), Group: group}, []kmsg.Key{key})
			if err != nil {
				t.Fatal(err)
			}
			selected, _ := f.Split(req, names)
			if (selected != nil) != hits {
				t.Fatalf("a fault on group %q selects %+v of %s", group, selected, key.Name())
			}
			if hits && key == kmsg.ShareGroupDescribe {
				got := f.Fail(selected, nil, names).(*kmsg.ShareGroupDescribeResponse).Groups
				if len(got) != 1 || got[0].GroupID != "a" || got[0].ErrorCode != kerr.NotCoordinator.Code {
					t.Errorf("the reply has %+v", got)
				}
			}
		}
	}
}
