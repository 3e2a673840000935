package registry

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/internal/frame"
	"github.com/kafsim/kafsim/broker/registry/internal/schema"
	"github.com/kafsim/kafsim/broker/registry/internal/store"
	"github.com/kafsim/kafsim/config"
)

// maxEncodedBytes bounds the result of one call, since defaults can make a record far larger than its JSON.
const maxEncodedBytes = 256 << 20

// Encode returns the records with their JSON encoded and framed, as Confluent's serializers do. A null stays null, and a
// record that was decoded is encoded from its Decoded. An error that one record causes is a [*broker.RecordError].
func (r *Registry) Encode(encoding config.Encoding, records ...broker.Record) ([]broker.Record, error) {
	if encoding == (config.Encoding{}) {
		return records, nil
	}
	encoders, err := newEncoders(r.store, encoding)
	if err != nil {
		return nil, err
	}
	return encodeAll(encoders, records)
}

// encoder encodes the keys or the values. Without a schema it leaves them as they are.
type encoder struct {
	side    frame.Side
	version *store.Version
	schema  schema.Schema
	message string
	// keepsFramed passes over what is encoded already, which is otherwise an error.
	keepsFramed bool
}

func newEncoders(s *store.Store, encoding config.Encoding) ([]encoder, error) {
	encoders := []encoder{{side: frame.Key, message: encoding.KeyMessage}, {side: frame.Value, message: encoding.ValueMessage}}
	return encoders, s.Read(func(state *store.State) error {
		return cmp.Or(encoders[0].find(state, encoding.KeySchema), encoders[1].find(state, encoding.ValueSchema))
	})
}

func (e *encoder) find(state *store.State, name string) (err error) {
	if name == "" && e.message != "" {
		return fmt.Errorf("the %s's message %q needs a schema", e.side, e.message)
	} else if name == "" {
		return nil
	}
	subject, number := config.SplitVersion(name)
	e.version, err = findVersion(state, subject, number)
	if err != nil {
		return err
	}
	if e.message != "" && e.version.Type != store.Protobuf {
		return fmt.Errorf("only Protobuf has messages to choose from, and %s is %s", subject, e.version.Type)
	}
	e.schema, err = state.Parsed(e.version)
	return err
}

// findVersion takes zero for the latest. Its error names the choices.
func findVersion(state *store.State, subject string, number int) (*store.Version, error) {
	subject = state.Unalias(store.Canonical(subject))
	if v, err := state.Version(subject, int32(cmp.Or(number, store.Latest)), false); err == nil {
		return v, nil
	}
	if latest, err := state.Version(subject, store.Latest, false); err == nil {
		return nil, fmt.Errorf("version %d of subject %q %w; the latest is %d", number, subject, broker.ErrNotFound, latest.Number)
	}
	live := slices.DeleteFunc(state.Subjects(store.AnyContext), func(other string) bool { return !state.IsLive(other) })
	if len(live) == 0 {
		return nil, fmt.Errorf("subject %q %w, nor does any other: register its schema first", subject, broker.ErrNotFound)
	}
	return nil, fmt.Errorf("subject %q %w; the nearest is %s", subject, broker.ErrNotFound, config.Nearest(subject, live))
}

func encodeAll(encoders []encoder, records []broker.Record) ([]broker.Record, error) {
	encoded, size := make([]broker.Record, len(records)), 0
	for i, record := range records {
		for _, e := range encoders {
			if err := e.apply(&record); err != nil {
				return nil, &broker.RecordError{Index: i, Err: err}
			}
		}
		record.Decoded = nil
		encoded[i], size = record, size+len(record.Key)+len(record.Value)
		if size > maxEncodedBytes {
			return nil, fmt.Errorf("at most %d MiB of records can be encoded at once", maxEncodedBytes>>20)
		}
	}
	return encoded, nil
}

func (e encoder) apply(r *broker.Record) error {
	decoded := cmp.Or(r.Decoded, &broker.Decoded{})
	data, value, was := &r.Value, decoded.Value, decoded.ValueSchema
	if e.side == frame.Key {
		data, value, was = &r.Key, decoded.Key, decoded.KeySchema
	}
	_, _, framed := frame.Read(*data)
	framed = framed || frameHeader(e.side, r.Headers) != nil
	var payload []byte
	var err error
	switch {
	case e.schema == nil, value == nil && (*data == nil || framed && e.keepsFramed):
		return nil
	case value != nil:
		payload, err = e.schema.Encode(value, e.messageOf(was))
	case framed:
		return fmt.Errorf("the %s is encoded already: store it with no schema, or take it from kafsim consume --decode --json", e.side)
	case string(bytes.TrimSpace(*data)) == "null": // as consume prints it
		*data = nil
		return nil
	default:
		payload, err = e.encodeText(*data)
	}
	if err != nil {
		return fmt.Errorf("the %s does not fit %s version %d: %w", e.side, e.version.Subject, e.version.Number, err)
	}
	*data = frame.Write(e.version.ID, payload)
	r.Headers = slices.DeleteFunc(slices.Clone(r.Headers), func(h broker.Header) bool { return h.Key == e.side.Header() })
	return nil
}

// messageOf returns the Protobuf message to encode a record as, given the schema that it was decoded with.
func (e encoder) messageOf(was *broker.RecordSchema) string {
	if e.message == "" && was != nil && e.version.Type == store.Protobuf {
		return was.Message
	}
	return e.message
}

// encodeText takes JSON, or the text of a string. A record's field does not keep its quotes, so the key "42" arrives as 42.
func (e encoder) encodeText(text []byte) ([]byte, error) {
	if !utf8.Valid(text) {
		return nil, errors.New("it is binary data, not JSON")
	}
	payload, err := e.schema.Encode(text, e.message)
	if trimmed := bytes.TrimSpace(text); err == nil || bytes.HasPrefix(trimmed, []byte("{")) || bytes.HasPrefix(trimmed, []byte("[")) {
		return payload, err
	}
	quoted, _ := json.Marshal(string(text)) // a string cannot fail
	payload, asString := e.schema.Encode(quoted, e.message)
	if asString != nil && json.Valid(text) {
		return nil, err
	}
	return payload, asString
}
