package wire

import (
	"math"
	"reflect"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// keptMessageBytes is what stays of an error message that is too long to send.
const keptMessageBytes = 1000

// appendResponse encodes resp. No version has room for a string above 32,767 bytes, such as an error message that
// quotes a long value. Kafka then answers UNKNOWN_SERVER_ERROR for the whole request (KafkaApis.handleError).
func appendResponse(dst []byte, resp kmsg.Response) []byte {
	if encoded := resp.AppendTo(dst); encoded != nil {
		return encoded
	}
	makeEncodable(reflect.ValueOf(resp).Elem(), false)
	return resp.AppendTo(dst)
}

// makeEncodable sets the outermost error codes in a struct, shortens long error messages, and empties other long strings.
func makeEncodable(v reflect.Value, failed bool) {
	if code := v.FieldByName("ErrorCode"); code.IsValid() && !failed {
		code.SetInt(int64(kerr.UnknownServerError.Code))
		failed = true
	}
	for field, value := range v.Fields() {
		switch inner := reflect.Indirect(value); {
		case !field.IsExported():
		case inner.Kind() == reflect.Struct:
			makeEncodable(inner, failed)
		case inner.Kind() == reflect.Slice && inner.Type().Elem().Kind() == reflect.Struct:
			for i := range inner.Len() {
				makeEncodable(inner.Index(i), failed)
			}
		case inner.Kind() != reflect.String || inner.Len() <= math.MaxInt16:
		case field.Name == "ErrorMessage":
			value.Set(reflect.ValueOf(new(strings.ToValidUTF8(inner.String()[:keptMessageBytes], "") + "...")))
		default:
			value.SetZero()
		}
	}
}
