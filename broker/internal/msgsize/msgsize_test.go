package msgsize

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// fill gives every list two items, and every field a value other than its default.
func fill(v reflect.Value) {
	switch v.Kind() {
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(v.Index(0))
		fill(v.Index(1))
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case reflect.Struct:
		for about, value := range v.Fields() {
			if about.IsExported() {
				fill(value)
			}
		}
	default:
		change(v)
	}
}

func eachVersion(f func(kmsg.Key, int16)) {
	for key := range kmsg.Key(kmsg.MaxKey + 1) {
		for version := int16(0); key.Request() != nil && version <= key.Request().MaxVersion(); version++ {
			f(key, version)
		}
	}
}

func TestEveryRequestIsWalkedToItsLastByte(t *testing.T) {
	eachVersion(func(key kmsg.Key, version int16) {
		filled := key.Request()
		fill(reflect.ValueOf(filled).Elem())
		for _, req := range []kmsg.Request{key.Request(), filled} {
			req.SetVersion(version)
			l := layoutOf(key, version)
			w := walker{Reader: kbin.Reader{Src: req.AppendTo(nil)}, flexible: l.flexible}
			w.object(l.fields)
			if !w.Ok() || len(w.Src) > 0 {
				t.Errorf("%s v%d: ok is %v, with %d bytes left", key.Name(), version, w.Ok(), len(w.Src))
			}
		}
	})
}

func TestNoResponseIsLongerThanMeasured(t *testing.T) {
	eachVersion(func(key kmsg.Key, version int16) {
		resp := key.Response()
		fill(reflect.ValueOf(resp).Elem())
		resp.SetVersion(version)
		if got, want := Response(resp, 1<<30).Encoded, len(resp.AppendTo(nil)); got < int64(want) {
			t.Errorf("%s v%d takes %d bytes, and is measured as %d", key.Name(), version, want, got)
		}
	})
}

func TestANameCountsForEachItemBelowIt(t *testing.T) {
	req := &kmsg.ElectLeadersRequest{Version: 2, Topics: []kmsg.ElectLeadersRequestTopic{{Topic: strings.Repeat("x", 1000), Partitions: make([]int32, 100)}}}
	body := req.AppendTo(nil)
	if got, err := Request(kmsg.ElectLeaders, 2, body); err != nil || got != 101*itemBytes+1000+100*1000*nameCopies {
		t.Errorf("got %d, %v", got, err)
	}
	if _, err := Request(kmsg.ElectLeaders, 2, body[:len(body)/2+400]); err == nil {
		t.Error("half a request passes")
	}
}

func TestMeasuringStopsAtTheLimit(t *testing.T) {
	group := kmsg.DescribeGroupsResponseGroup{Members: []kmsg.DescribeGroupsResponseGroupMember{{ProtocolMetadata: make([]byte, 1000)}}}
	resp := &kmsg.DescribeGroupsResponse{Groups: slices.Repeat([]kmsg.DescribeGroupsResponseGroup{group}, 1000)}
	if whole, part := Response(resp, 1<<30).Encoded, Response(resp, 100_000).Encoded; whole < 1_000_000 || part <= 100_000 || part > 102_000 {
		t.Errorf("the whole is %d bytes, and the walk stops at %d", whole, part)
	}
}
