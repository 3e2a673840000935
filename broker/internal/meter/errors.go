package meter

import (
	"reflect"
	"strings"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/wire"
)

// ErrorCodes returns each error in a response: its own, and those of its topics, partitions or groups.
func ErrorCodes(resp kmsg.Response) (found codes) {
	switch r := resp.(type) {
	case *kmsg.ProduceResponse: // the busy APIs do without reflection
		for i := range r.Topics {
			for j := range r.Topics[i].Partitions {
				found.add(r.Topics[i].Partitions[j].ErrorCode)
			}
		}
	case *wire.FetchResponse:
		found.add(r.ErrorCode)
		for i := range r.Topics {
			for j := range r.Topics[i].Partitions {
				found.add(r.Topics[i].Partitions[j].ErrorCode)
			}
		}
	case *wire.ShareFetchResponse:
		found.add(r.ErrorCode)
		for i := range r.Topics {
			for j := range r.Topics[i].Partitions {
				found.add(r.Topics[i].Partitions[j].ErrorCode)
				found.add(r.Topics[i].Partitions[j].AcknowledgeErrorCode)
			}
		}
	default:
		v := reflect.Indirect(reflect.ValueOf(resp))
		found.collect(v, layoutOf(v.Type()))
	}
	return found
}

type codes []int16

func (c *codes) add(code int16) {
	if code != 0 {
		*c = append(*c, code)
	}
}

func (c *codes) collect(v reflect.Value, l layout) {
	switch v.Kind() {
	case reflect.Int16:
		c.add(int16(v.Int()))
	case reflect.Slice:
		for i := range v.Len() {
			c.collect(v.Index(i), l)
		}
	default:
		for _, f := range l {
			c.collect(v.Field(f.index), f.within)
		}
	}
}

// layout lists the fields of a struct that are error codes or lead to some.
type layout []layoutField

type layoutField struct {
	index  int
	within layout
}

var layouts sync.Map // by reflect.Type

func layoutOf(t reflect.Type) layout {
	if t.Kind() == reflect.Slice {
		return layoutOf(t.Elem())
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	if known, ok := layouts.Load(t); ok {
		return known.(layout)
	}
	var l layout
	for i := range t.NumField() {
		f := t.Field(i)
		if within := layoutOf(f.Type); within != nil || strings.HasSuffix(f.Name, "ErrorCode") {
			l = append(l, layoutField{i, within})
		}
	}
	layouts.Store(t, l)
	return l
}
