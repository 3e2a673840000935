// Package wire is Kafka's protocol below the meaning of requests: frames,
// headers, error codes and the versions that each Kafka release serves.
//
// Message bodies are kmsg's, except for Produce requests and Fetch responses,
// which carry the records and so are parsed and encoded here without copying.
package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// PrefixSize is the length of the bytes that ParsePrefix reads.
const PrefixSize = 8

const (
	sizeLength = 4
	// kmsg may allocate a hundred times a frame's size, so frames are capped by API.
	maxSmallFrame = 1 << 20
	maxFrame      = 16 << 20
)

// Prefix is the start of a request: enough to refuse it before reading the rest.
type Prefix struct {
	// Size counts the bytes after the size field, the key and version among them.
	Size    int
	Key     kmsg.Key
	Version int16
}

// ParsePrefix reads the first PrefixSize bytes of a request. maxSize is socket.request.max.bytes.
func ParsePrefix(b []byte, maxSize int) (Prefix, error) {
	p := Prefix{
		Size:    int(int32(binary.BigEndian.Uint32(b))),
		Key:     kmsg.Key(binary.BigEndian.Uint16(b[4:])),
		Version: int16(binary.BigEndian.Uint16(b[6:])),
	}
	switch p.Key {
	case kmsg.Produce:
	case kmsg.ApiVersions, kmsg.SASLHandshake, kmsg.SASLAuthenticate, kmsg.Heartbeat:
		maxSize = min(maxSize, maxSmallFrame)
	default:
		maxSize = min(maxSize, maxFrame)
	}
	if p.Size >= PrefixSize && p.Size <= maxSize {
		return p, nil
	}
	switch string(b[:4]) {
	case "GET ", "POST", "PUT ", "HEAD", "DELE", "OPTI", "PRI ":
		return p, errors.New("this looks like HTTP, and this is a Kafka port: the control API is on --http-port")
	}
	if b[0] == 0x16 && b[1] == 0x03 {
		return p, errors.New("this looks like TLS, and this port is plaintext: start kafsim with --tls, or turn TLS off in the client")
	}
	return p, fmt.Errorf("a %s request of %d bytes is outside the limits of %d to %d", p.Key.Name(), p.Size, PrefixSize, maxSize)
}

// Header is a request's header.
type Header struct {
	Key           kmsg.Key
	Version       int16
	CorrelationID int32
	ClientID      string
}

// ParseRequest splits a frame, without its size field, into header and body.
func ParseRequest(frame []byte) (Header, []byte, error) {
	r := kbin.Reader{Src: frame}
	h := Header{Key: kmsg.Key(r.Int16()), Version: r.Int16(), CorrelationID: r.Int32()}
	if id := r.NullableString(); id != nil {
		h.ClientID = *id
	}
	if req := h.Key.Request(); req != nil {
		req.SetVersion(h.Version)
		if req.IsFlexible() {
			for tags := r.Uvarint(); tags > 0 && r.Ok(); tags-- {
				r.Uvarint()
				r.Span(int(r.Uvarint()))
			}
		}
	}
	if !r.Ok() {
		return h, nil, errors.New("the request header is cut short")
	}
	return h, r.Src, nil
}

// ParseBody decodes the body of a request whose key and version are served.
func ParseBody(h Header, body []byte) (kmsg.Request, error) {
	if h.Key == kmsg.Produce {
		return parseProduce(body, h.Version)
	}
	req := h.Key.Request()
	req.SetVersion(h.Version)
	return req, req.ReadFrom(body)
}

// EncodeResponse returns a whole response frame. It starts in scratch, which the
// caller may use again once the frame is written.
func EncodeResponse(scratch []byte, correlationID int32, resp kmsg.Response) net.Buffers {
	head := append(scratch[:0], make([]byte, sizeLength)...)
	head = kbin.AppendInt32(head, correlationID)
	// A client reads the ApiVersions header before it knows which versions are served.
	if resp.IsFlexible() && kmsg.Key(resp.Key()) != kmsg.ApiVersions {
		head = append(head, 0)
	}
	var frame net.Buffers
	if fetch, ok := resp.(interface{ AppendBuffers([]byte) net.Buffers }); ok {
		frame = fetch.AppendBuffers(head)
	} else {
		frame = net.Buffers{appendResponse(head, resp)}
	}
	size := -sizeLength
	for _, b := range frame {
		size += len(b)
	}
	binary.BigEndian.PutUint32(frame[0], uint32(size))
	return frame
}
