package broker

import (
	"encoding/json"
	"fmt"
	"slices"
)

// A Decoder turns the keys and values that name a schema into JSON. Package registry has one.
type Decoder interface {
	// Decode returns nil if neither the key nor the value names a schema.
	Decode(topic string, r Record) *Decoded
}

// Decoded is what a record's bytes mean. The fields of a key or value that names no schema are nil.
type Decoded struct {
	// Key is nil also if KeySchema has an Error, and so is Value.
	Key         json.RawMessage `json:"decodedKey,omitempty"`
	KeySchema   *RecordSchema   `json:"keySchema,omitempty"`
	Value       json.RawMessage `json:"decodedValue,omitempty"`
	ValueSchema *RecordSchema   `json:"valueSchema,omitempty"`
}

// RecordSchema is the schema that a key or a value names.
type RecordSchema struct {
	// Subject is the one that is named after the topic, if that has the schema.
	Subject string `json:"subject,omitempty"`
	Version int    `json:"version,omitempty"`
	ID      int    `json:"id,omitempty"`
	// GUID is set if the record names the schema by it.
	GUID string `json:"guid,omitempty"`
	// Type is AVRO, PROTOBUF or JSON.
	Type string `json:"type,omitempty"`
	// Message is the full name of a Protobuf message.
	Message string `json:"message,omitempty"`
	// Warning says why a deserializer would refuse what kafsim has decoded.
	Warning string `json:"warning,omitempty"`
	// Error says why the bytes could not be decoded.
	Error string `json:"error,omitempty"`
}

func (d *Decoded) bytes() int {
	if d == nil {
		return 0
	}
	size := len(d.Key) + len(d.Value)
	for _, s := range []*RecordSchema{d.KeySchema, d.ValueSchema} {
		if s != nil {
			const fields = 200
			size += fields + len(s.Subject) + len(s.Message) + len(s.Error)
		}
	}
	return size
}

// knownFields returns the fields that the object may have as a record. An application's own JSON may have a
// valueSchema too, so those of Decoded count only if it looks like kafsim's.
func (o object) knownFields() []string {
	if !o.isDecoded() {
		return recordFields
	}
	return slices.Concat(recordFields, []string{"decodedKey", "keySchema", "decodedValue", "valueSchema"})
}

func (o object) isDecoded() bool {
	return slices.ContainsFunc([]string{"keySchema", "valueSchema"}, func(name string) bool {
		var s RecordSchema
		return o[name] != nil && json.Unmarshal(o[name], &s) == nil && (s.Version > 0 && s.ID > 0 || s.GUID != "" || s.Error != "")
	})
}

func (o object) readDecoded() (*Decoded, error) {
	if !o.isDecoded() {
		return nil, nil
	}
	d := &Decoded{Key: o["decodedKey"], Value: o["decodedValue"]}
	for name, into := range map[string]**RecordSchema{"keySchema": &d.KeySchema, "valueSchema": &d.ValueSchema} {
		if o[name] != nil && json.Unmarshal(o[name], into) != nil {
			return nil, fmt.Errorf("%s is not as kafsim consume --decode writes it", name)
		}
	}
	return d, nil
}
