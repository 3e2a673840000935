package wire

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// FuzzFrame checks that a header is read as kmsg would have written it.
func FuzzFrame(f *testing.F) {
	for _, req := range []kmsg.Request{&kmsg.MetadataRequest{Version: 1}, &kmsg.MetadataRequest{Version: 12}, &kmsg.ProduceRequest{Version: 9}} {
		f.Add(kmsg.NewRequestFormatter(kmsg.FormatterClientID("client")).AppendRequest(nil, req, 7))
	}
	f.Add([]byte("GET / HTTP/1.1\r\n"))
	f.Add([]byte("\x16\x03\x01\x02\x00\x01\x00\x01"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		if len(stream) < PrefixSize {
			return
		}
		prefix, err := ParsePrefix(stream, len(stream)-sizeLength)
		if err != nil {
			return
		}
		header, _, err := ParseRequest(stream[sizeLength:][:prefix.Size])
		if err != nil || header.Key.Request() == nil || header.Key == kmsg.ControlledShutdown { // its v0 has no client id
			return
		}
		req := header.Key.Request()
		req.SetVersion(header.Version)
		again := kmsg.NewRequestFormatter(kmsg.FormatterClientID(header.ClientID)).AppendRequest(nil, req, header.CorrelationID)
		got, body, err := ParseRequest(again[sizeLength:])
		if err != nil || got != header || got.Key != prefix.Key || got.Version != prefix.Version || len(body) != len(req.AppendTo(nil)) {
			t.Fatalf("%+v reads back as %+v with %d bytes of body: %v", header, got, len(body), err)
		}
	})
}
