package view

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/log"
)

// Record is a record as the page shows it. A nil Key or Value is Kafka's null.
type Record struct {
	Partition      int32    `json:"partition"`
	Offset         int64    `json:"offset"`
	Timestamp      int64    `json:"timestamp"`
	Key            *Data    `json:"key"`
	Value          *Data    `json:"value"`
	Headers        []Header `json:"headers"`
	HeadersOmitted int      `json:"headersOmitted,omitempty"`
	// Transaction is committed, aborted or open, and empty outside one.
	Transaction string `json:"transaction,omitempty"`
	// Unreplicated says that the record is above the high watermark, where no consumer sees it.
	Unreplicated bool `json:"unreplicated,omitempty"`
}

// Header is a record's header.
type Header struct {
	Key   string `json:"key"`
	Value *Data  `json:"value"`
}

// Data is some bytes: as Text if they can be read so, and otherwise as Base64.
type Data struct {
	Size   int     `json:"size"`
	Text   *string `json:"text,omitempty"`
	Base64 string  `json:"base64,omitempty"`
	Cut    bool    `json:"cut,omitempty"`
	// Decoded is JSON as text, since JavaScript would round its large numbers.
	Decoded    string               `json:"decoded,omitempty"`
	DecodedCut bool                 `json:"decodedCut,omitempty"`
	Schema     *broker.RecordSchema `json:"schema,omitempty"`
}

// detail is how much of a record is shown.
type detail struct{ bytes, headers int }

var (
	preview = detail{bytes: 512, headers: 10}
	whole   = detail{bytes: math.MaxInt, headers: math.MaxInt}
)

func (d detail) record(r stored, decoded broker.Decoded) Record {
	out := Record{
		Partition: r.partition, Offset: r.Offset, Timestamp: r.Timestamp, Transaction: r.transaction, Unreplicated: r.unreplicated,
		Key: d.data(r.Key, decoded.Key, decoded.KeySchema), Value: d.data(r.Value, decoded.Value, decoded.ValueSchema),
		Headers: []Header{}, HeadersOmitted: max(len(r.Headers)-d.headers, 0),
	}
	for _, h := range first(d.headers, r.Headers) {
		name, cut := d.text([]byte(h.Key))
		if cut {
			name += "…"
		}
		out.Headers = append(out.Headers, Header{name, d.data(h.Value, nil, nil)})
	}
	return out
}

func (d detail) data(bytes []byte, decoded json.RawMessage, schema *broker.RecordSchema) *Data {
	if bytes == nil {
		return nil
	}
	out := &Data{Size: len(bytes), Cut: len(bytes) > d.bytes, Schema: schema}
	if isText(bytes) {
		text, _ := d.text(bytes)
		out.Text = &text
	} else {
		out.Base64 = base64.StdEncoding.EncodeToString(bytes[:min(len(bytes), d.bytes)])
	}
	out.Decoded, out.DecodedCut = d.text(decoded)
	return out
}

// text cuts between two characters.
func (d detail) text(bytes []byte) (text string, cut bool) {
	if len(bytes) <= d.bytes {
		return string(bytes), false
	}
	end := d.bytes
	for end > 0 && !utf8.RuneStart(bytes[end]) {
		end--
	}
	return string(bytes[:end]), true
}

// isText refuses control characters, since a small number in binary is valid UTF-8 too.
func isText(bytes []byte) bool {
	isControl := func(b byte) bool { return b < ' ' && b != '\t' && b != '\n' && b != '\r' || b == 0x7f }
	return !slices.ContainsFunc(bytes, isControl) && utf8.Valid(bytes)
}

// bytes is about the size of the record's JSON.
func (r Record) bytes() int {
	size := r.Key.bytes() + r.Value.bytes()
	for _, h := range r.Headers {
		size += len(h.Key) + h.Value.bytes()
	}
	return size
}

func (d *Data) bytes() int {
	const fields = 50
	if d == nil {
		return fields
	}
	size := fields + len(d.Base64) + len(d.Decoded)
	if d.Text != nil {
		size += len(*d.Text)
	}
	return size
}

// decode returns nothing in a cluster without schemas or in Kafka's own topics, where bytes that look like a schema's id are not one.
func (v *Views) decode(m *merge, r log.Record) broker.Decoded {
	if !m.hasSchemas {
		return broker.Decoded{}
	}
	record := broker.Record{Key: r.Key, Value: r.Value}
	for _, h := range r.Headers {
		record.Headers = append(record.Headers, broker.Header(h))
	}
	if decoded := v.schemas.Decode(m.topic.Name, record); decoded != nil {
		return *decoded
	}
	return broker.Decoded{}
}

// RecordQuery names a record.
type RecordQuery struct {
	Topic     string `query:"topic"`
	Partition int32  `query:"partition"`
	Offset    int64  `query:"offset"`
}

// WholeRecord is a record with nothing cut.
type WholeRecord struct {
	TopicID string `json:"topicId"`
	Record  Record `json:"record"`
}

// Record returns one record.
func (v *Views) Record(q RecordQuery) (WholeRecord, error) {
	m, _, err := v.beginMerge(RecordsQuery{Topic: q.Topic, Partition: &q.Partition, Offset: &q.Offset}, search{})
	if err != nil {
		return WholeRecord{}, err
	}
	if len(m.leaderless) > 0 {
		return WholeRecord{}, fmt.Errorf("%s-%d has no leader", q.Topic, q.Partition)
	}
	r, found := m.peek()
	if !found || r.Offset != q.Offset {
		return WholeRecord{}, fmt.Errorf("record at offset %d of %s-%d %w", q.Offset, q.Topic, q.Partition, broker.ErrNotFound)
	}
	return WholeRecord{idOf(m.topic), whole.record(r, v.decode(m, r.Record))}, nil
}
