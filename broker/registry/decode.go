package registry

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/internal/frame"
	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
	"github.com/kafsim/kafsim/broker/registry/internal/schema"
	"github.com/kafsim/kafsim/broker/registry/internal/store"
)

// Decode turns a record's key and value into JSON, where they name a schema. It makes a registry a [broker.Decoder].
func (r *Registry) Decode(topic string, record broker.Record) *broker.Decoded {
	var d broker.Decoded
	d.Key, d.KeySchema = r.decode(topic, frame.Key, record.Key, record.Headers)
	d.Value, d.ValueSchema = r.decode(topic, frame.Value, record.Value, record.Headers)
	if d.KeySchema == nil && d.ValueSchema == nil {
		return nil
	}
	return &d
}

// frameHeader returns the frame in a side's last header, which deserializers prefer to one in the payload, or nil.
func frameHeader(side frame.Side, headers []broker.Header) []byte {
	for _, h := range slices.Backward(headers) {
		if h.Key == side.Header() {
			return h.Value
		}
	}
	return nil
}

func (r *Registry) decode(topic string, side frame.Side, data []byte, headers []broker.Header) (json.RawMessage, *broker.RecordSchema) {
	if data == nil {
		return nil, nil
	}
	header := frameHeader(side, headers)
	named, payload, framed := frame.Read(data)
	if header != nil {
		named, payload, framed = frame.Read(header)
		payload = slices.Concat(payload, data) // Protobuf's message indexes are in the header too
	}
	switch {
	case !framed && header != nil:
		return nil, &broker.RecordSchema{Error: fmt.Sprintf("the header %s holds no id or GUID", side.Header())}
	case !framed:
		return nil, nil
	}
	var v *store.Version
	var parsed schema.Schema
	err := r.store.Read(func(state *store.State) (err error) {
		v = findNamed(state, named, side.Subject(topic))
		if v != nil {
			parsed, err = state.Parsed(v)
		}
		return err
	})
	switch {
	case v == nil && named.ID <= 0 && named.GUID == "" && header == nil: // such as a small number of eight bytes
		return nil, nil
	case v == nil:
		return nil, &broker.RecordSchema{ID: int(named.ID), GUID: named.GUID, Error: fmt.Sprint("the registry has no schema with ", named)}
	}
	about := &broker.RecordSchema{Subject: v.Subject, Version: int(v.Number), ID: int(v.ID), GUID: named.GUID, Type: v.Type}
	var value json.RawMessage
	if err == nil {
		value, err = decodePayload(parsed, payload, about)
	}
	if err != nil {
		about.Error = err.Error()
	}
	return value, about
}

// decodePayload adds to about what it learns of a Protobuf message.
func decodePayload(parsed schema.Schema, payload []byte, about *broker.RecordSchema) (json.RawMessage, error) {
	value, message, err := parsed.Decode(payload)
	if err != nil && about.Type == store.Protobuf {
		if value, message, other := parsed.Decode(append([]byte{0}, payload...)); other == nil {
			about.Message = message
			about.Warning = "its message index is missing, as KafkaJS's serializer leaves it out, so Confluent's deserializers cannot read it"
			return value, nil
		}
	}
	about.Message = message
	if err != nil {
		return nil, err
	}
	if about.Type != store.JSON {
		return value, nil
	}
	// Printed again, so that a search need not know its writer's spaces and escapes.
	tree, err := jsontree.ParseData(value)
	if err != nil {
		return nil, err
	}
	return tree.Append(nil), nil
}

// findNamed returns a version that has a frame's schema, or nil. It prefers the subject, and then one that is not deleted.
func findNamed(state *store.State, named frame.Frame, subject string) (v *store.Version) {
	subject = state.Unalias(subject)
	if guid, ok := store.ParseGUID(named.GUID); ok {
		v = state.ByGUID(guid)
		if v != nil {
			if own := state.ByID(v.ID, subject); own != nil && own.GUID == guid {
				v = own
			}
		}
	} else {
		v = state.ByID(named.ID, subject)
	}
	if v == nil || !v.Deleted || v.Subject == subject {
		return v
	}
	return cmp.Or(append(state.Sharing(v, false), v)...)
}
