// Package frame reads and writes Confluent's wire format, by which a key or a value names its schema.
package frame

import (
	"encoding/binary"
	"fmt"
)

// Side is "key" or "value".
type Side string

// The two parts of a record that can have a schema.
const (
	Key   Side = "key"
	Value Side = "value"
)

// Header returns the name of the header that can hold the side's frame.
func (s Side) Header() string {
	if s == Key {
		return "__key_schema_id"
	}
	return "__value_schema_id"
}

// Subject returns the subject that serializers use by default.
func (s Side) Subject(topic string) string { return topic + "-" + string(s) }

// A frame is one of these bytes, then the id or the GUID.
const (
	magicID   = 0
	magicGUID = 1
)

// Frame names a schema, by its GUID if that is not empty.
type Frame struct {
	ID   int32
	GUID string
}

func (f Frame) String() string {
	if f.GUID != "" {
		return "GUID " + f.GUID
	}
	return fmt.Sprint("id ", f.ID)
}

// Read splits a frame from the start of a payload or of a header's value. Protobuf's message indexes begin the rest.
func Read(data []byte) (f Frame, rest []byte, ok bool) {
	switch {
	case len(data) >= 5 && data[0] == magicID:
		return Frame{ID: int32(binary.BigEndian.Uint32(data[1:]))}, data[5:], true
	case len(data) >= 17 && data[0] == magicGUID:
		return Frame{GUID: FormatGUID([16]byte(data[1:]))}, data[17:], true
	}
	return Frame{}, nil, false
}

// FormatGUID prints a schema's MD5 as the registry does.
func FormatGUID(sum [16]byte) string {
	return fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:])
}

// Write puts an id before a payload.
func Write(id int32, payload []byte) []byte {
	framed := append(make([]byte, 0, 5+len(payload)), magicID)
	return append(binary.BigEndian.AppendUint32(framed, uint32(id)), payload...)
}
