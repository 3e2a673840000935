package wire

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// lengthen gives each list of structs one item and makes every string too long.
func lengthen(v reflect.Value) {
	switch {
	case !v.CanSet():
	case v.Kind() == reflect.String:
		v.SetString(strings.Repeat("é", 20_000))
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		lengthen(v.Elem())
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Struct:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		lengthen(v.Index(0))
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			lengthen(field)
		}
	}
}

func TestEveryReplyWithLongStringsCanBeRead(t *testing.T) {
	for key := range kmsg.Key(kmsg.MaxKey + 1) {
		for version := int16(0); key.Response() != nil && version <= key.Response().MaxVersion(); version++ {
			resp, read := key.Response(), key.Response()
			lengthen(reflect.ValueOf(resp).Elem())
			resp.SetVersion(version)
			read.SetVersion(version)
			body := bytes.Join(EncodeResponse(nil, 1, resp), nil)[8:]
			if resp.IsFlexible() && key != kmsg.ApiVersions {
				body = body[1:]
			}
			if err := read.ReadFrom(body); err != nil {
				t.Errorf("%s v%d: %v", key.Name(), version, err)
			}
		}
	}
}

func TestALongErrorMessageKeepsItsStart(t *testing.T) {
	resp := &kmsg.AlterConfigsResponse{Resources: []kmsg.AlterConfigsResponseResource{
		{ErrorCode: 40, ErrorMessage: new("retention.ms cannot be " + strings.Repeat("é", 20_000))}, {ResourceName: "other"},
	}}
	var read kmsg.AlterConfigsResponse
	if err := read.ReadFrom(EncodeResponse(nil, 1, resp)[0][8:]); err != nil {
		t.Fatal(err)
	}
	want := "retention.ms cannot be " + strings.Repeat("é", 488) + "..."
	if got := read.Resources; got[0].ErrorCode != -1 || *got[0].ErrorMessage != want || got[1].ErrorCode != -1 {
		t.Errorf("got %+v with %q", got, *got[0].ErrorMessage)
	}
}
