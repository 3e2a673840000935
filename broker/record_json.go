package broker

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

type valueJSON struct {
	Value       json.RawMessage `json:"value,omitempty"`
	ValueBase64 []byte          `json:"valueBase64,omitempty"`
}

type headerJSON struct {
	Key string `json:"key"`
	valueJSON
}

type recordJSON struct {
	Partition *int32          `json:"partition,omitempty"`
	Offset    int64           `json:"offset"`
	Timestamp int64           `json:"timestamp,omitempty"`
	Key       json.RawMessage `json:"key,omitempty"`
	KeyBase64 []byte          `json:"keyBase64,omitempty"`
	valueJSON
	Headers []headerJSON `json:"headers,omitempty"`
	*Decoded
}

// MarshalJSON implements json.Marshaler.
func (r Record) MarshalJSON() ([]byte, error) {
	out := recordJSON{Partition: r.Partition, Offset: r.Offset, Timestamp: max(r.Timestamp.UnixMilli(), 0), valueJSON: encodeBytes(r.Value), Decoded: r.Decoded}
	key := encodeBytes(r.Key)
	out.Key, out.KeyBase64 = key.Value, key.ValueBase64
	for _, h := range r.Headers {
		out.Headers = append(out.Headers, headerJSON{h.Key, encodeBytes(h.Value)})
	}
	return plainJSON(out), nil
}

func encodeBytes(data []byte) valueJSON {
	switch {
	case data == nil:
		return valueJSON{Value: json.RawMessage("null")}
	case utf8.Valid(data):
		return valueJSON{Value: plainJSON(string(data))}
	}
	return valueJSON{ValueBase64: data}
}

// plainJSON encodes a value that cannot fail to, and leaves <, > and & as they are.
func plainJSON(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return out.Bytes()
}

// object is a JSON object whose values are yet to be read.
type object map[string]json.RawMessage

var (
	contentFields = []string{"key", "value", "keyBase64", "valueBase64"}
	recordFields  = slices.Concat(contentFields, []string{"headers", "partition", "timestamp", "offset"})
)

func readObject(data []byte, what string) (object, error) {
	var o object
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) {
		return nil, fmt.Errorf("a %s must be a JSON object, not an array (jq -c '.[]' gives each item a line)", what)
	}
	if !utf8.Valid(data) {
		return nil, errNotUTF8
	}
	err := json.Unmarshal(data, &o)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("not valid JSON at byte %d: %w", syntax.Offset, err)
	}
	if err != nil || o == nil {
		return nil, fmt.Errorf("a %s must be a JSON object", what)
	}
	return o, nil
}

func (o object) checkFields(what string, allowed []string) error {
	if beyond := o.fieldsBeyond(allowed); len(beyond) > 0 {
		name := beyond[max(slices.IndexFunc(beyond, o.misspells), 0)]
		return fmt.Errorf("unknown field %q: a %s has %s", name, what, strings.Join(allowed, ", "))
	}
	return nil
}

// given returns a field's JSON, or nil if it is absent or null.
func (o object) given(name string) json.RawMessage {
	if string(o[name]) == "null" {
		return nil
	}
	return o[name]
}

func (o object) hasContent() bool {
	return slices.ContainsFunc(contentFields, func(name string) bool { return o[name] != nil })
}

// bytes reads the field name, or nameBase64.
func (o object) bytes(name string) ([]byte, error) {
	encoded := o.given(name + "Base64")
	if encoded == nil {
		return textOf(o[name]), nil
	}
	if o.given(name) != nil {
		return nil, fmt.Errorf("give %s or %[1]sBase64, not both", name)
	}
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(string(textOf(encoded)), "="))
	if err != nil {
		return nil, fmt.Errorf("%sBase64: %w", name, err)
	}
	return data, nil
}

// textOf returns what a string says, nil for null, and any other valid JSON as it was written.
func textOf(raw json.RawMessage) []byte {
	var text string
	switch {
	case raw == nil || string(raw) == "null":
		return nil
	case json.Unmarshal(raw, &text) == nil:
		return []byte(text)
	}
	return raw
}

// UnmarshalJSON implements json.Unmarshaler. It refuses fields that it does not know.
func (r *Record) UnmarshalJSON(data []byte) error {
	o, err := readObject(data, "record")
	if err != nil {
		return err
	}
	return r.read(o)
}

func (r *Record) read(o object) error {
	if err := o.checkFields("record", o.knownFields()); err != nil {
		return err
	}
	if !o.hasContent() {
		return errors.New("a record needs a key or a value, if only null")
	}
	var out Record
	var keyErr, valueErr, headersErr, timeErr, decodedErr error
	out.Key, keyErr = o.bytes("key")
	out.Value, valueErr = o.bytes("value")
	out.Headers, headersErr = readHeaders(o.given("headers"))
	out.Timestamp, timeErr = readTimestamp(o.given("timestamp"))
	out.Decoded, decodedErr = o.readDecoded()
	placeErr := out.readPlace(o)
	if err := cmp.Or(keyErr, valueErr, headersErr, timeErr, decodedErr, placeErr); err != nil {
		return err
	}
	*r = out
	return nil
}

// readPlace reads the partition and the offset.
func (r *Record) readPlace(o object) error {
	if raw := o.given("partition"); raw != nil && json.Unmarshal(digitsOf(raw), &r.Partition) != nil {
		return fmt.Errorf("the partition is a whole number, not %s", raw)
	}
	if raw := o.given("offset"); raw != nil && json.Unmarshal(digitsOf(raw), &r.Offset) != nil {
		return fmt.Errorf("the offset is a whole number, not %s", raw)
	}
	return nil
}

// digitsOf returns a whole number without its quotes, or the ".0" that data frames write.
func digitsOf(raw json.RawMessage) []byte { return bytes.TrimSuffix(textOf(raw), []byte(".0")) }

func readTimestamp(raw json.RawMessage) (time.Time, error) {
	if raw == nil {
		return time.Time{}, nil
	}
	text := strings.Replace(string(textOf(raw)), " ", "T", 1)
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		t, err = time.Parse("2006-01-02T15:04:05Z0700", text)
	}
	if millis, notNumber := strconv.ParseInt(string(digitsOf(raw)), 10, 64); notNumber == nil {
		t, err = time.UnixMilli(millis), nil
	}
	if err != nil || t.UnixMilli() <= 0 {
		return t, fmt.Errorf("the timestamp is milliseconds after 1970, or a time with its zone such as 2030-01-31T09:00:00Z, not %s", raw)
	}
	return t, nil
}

func readHeaders(raw json.RawMessage) (headers []Header, err error) {
	if bytes.HasPrefix(raw, []byte("{")) {
		return readHeaderObject(raw)
	}
	var list []json.RawMessage
	if raw != nil && json.Unmarshal(raw, &list) != nil {
		return nil, errors.New(`headers are {"NAME":"VALUE"} or [{"key":"NAME","value":"VALUE"}]`)
	}
	for _, item := range list {
		o, err := readObject(item, "header")
		if err := cmp.Or(err, o.checkFields("header", []string{"key", "value", "valueBase64"})); err != nil {
			return nil, err
		}
		if o.given("key") == nil {
			return nil, errors.New("a header needs a key")
		}
		value, err := o.bytes("value")
		if err != nil {
			return nil, err
		}
		headers = append(headers, Header{string(textOf(o["key"])), value})
	}
	return headers, nil
}

// readHeaderObject goes token by token, because headers have an order and may repeat a name.
func readHeaderObject(raw json.RawMessage) (headers []Header, err error) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	for _, err = decoder.Token(); err == nil && decoder.More(); {
		var name json.Token
		var value json.RawMessage
		name, err = decoder.Token()
		if err == nil {
			err = decoder.Decode(&value)
			headers = append(headers, Header{fmt.Sprint(name), textOf(value)})
		}
	}
	return headers, err
}
