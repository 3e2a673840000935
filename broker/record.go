package broker

import (
	"fmt"
	"time"
)

// Record is a record, to produce or as consumed. A nil Key or Value is Kafka's null.
//
// In JSON, key and value are text, or keyBase64 and valueBase64 where they are not
// UTF-8, and the timestamp is in milliseconds. When reading, a key or value may be
// any JSON, which stands for its own text; headers may be an object; and the
// timestamp may be in RFC 3339.
type Record struct {
	Key, Value []byte
	Headers    []Header
	// Partition, when nil, is chosen as the Java client would.
	Partition *int32
	// Timestamp, when zero, is the time of producing.
	Timestamp time.Time
	// Offset is set by Consume and ignored by Produce.
	Offset int64
	// Decoded is set by a Consume that has a Decoder, and ignored by Produce. In JSON its fields stand beside the others.
	Decoded *Decoded
}

// Header is one header of a record. A nil Value is Kafka's null.
type Header struct {
	Key   string
	Value []byte
}

// RecordError is an error that one of several records caused.
type RecordError struct {
	// Index counts from 0.
	Index int
	Err   error
}

func (e *RecordError) Error() string { return fmt.Sprintf("record %d: %v", e.Index+1, e.Err) }
func (e *RecordError) Unwrap() error { return e.Err }
