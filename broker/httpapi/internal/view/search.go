package view

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/log"
)

// SearchQuery is the conditions that a record must meet.
type SearchQuery struct {
	// Key is the whole key, or what it decodes to.
	Key *string `query:"key"`
	// Text is in the key, the value or a header, in any case.
	Text string `query:"text"`
	// Header holds NAME=VALUE, or NAME for any value.
	Header []string `query:"header"`
	Since  string   `query:"since"`
	Until  string   `query:"until"`
	// Committed leaves out what a read_committed consumer would not be given.
	Committed bool `query:"committed"`
}

// search is a SearchQuery that has been read. The zero value is for a merge that skips nothing.
type search struct {
	SearchQuery
	lowerText    []byte
	since, until int64
}

func (q SearchQuery) parse() (search, error) {
	since, sinceErr := parseTime("since", q.Since, math.MinInt64)
	until, untilErr := parseTime("until", q.Until, math.MaxInt64)
	err := cmp.Or(sinceErr, untilErr)
	if err == nil && since >= until {
		err = errors.New("no record can match: since must be earlier than until")
	}
	return search{q, bytes.ToLower([]byte(q.Text)), since, until}, err
}

func parseTime(name, text string, otherwise int64) (int64, error) {
	if text == "" {
		return otherwise, nil
	}
	t, err := broker.ParseTime(text)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", name, err)
	}
	return t.UnixMilli(), nil
}

func (s *search) hasConditions() bool {
	return s.Key != nil || len(s.Header) > 0 || s.Text+s.Since+s.Until != ""
}

// skips reports whether a batch can be passed over unread.
func (s *search) skips(b markedBatch) bool {
	return b.Header().Control || s.Committed && b.transaction == aborted || s.Since != "" && b.maxTimestamp() < s.since
}

func (s *search) matchesTimeAndHeaders(r log.Record) bool {
	for _, want := range s.Header {
		name, value, hasValue := strings.Cut(want, "=")
		same := func(h log.RecordHeader) bool { return h.Key == name && (!hasValue || equals(h.Value, value)) }
		if !slices.ContainsFunc(r.Headers, same) {
			return false
		}
	}
	return s.since <= r.Timestamp && r.Timestamp < s.until
}

func (s *search) matchesContent(r log.Record, decoded broker.Decoded) bool {
	if s.Key != nil && !equals(r.Key, *s.Key) && !decodesTo(decoded.Key, *s.Key) {
		return false
	}
	has := func(data []byte) bool { return len(data) > 0 && bytes.Contains(bytes.ToLower(data), s.lowerText) }
	return s.Text == "" || has(r.Key) || has(r.Value) || has(decoded.Key) || has(decoded.Value) ||
		slices.ContainsFunc(r.Headers, func(h log.RecordHeader) bool { return has([]byte(h.Key)) || has(h.Value) })
}

// equals tells Kafka's null from what is empty.
func equals(data []byte, text string) bool { return data != nil && string(data) == text }

// decodesTo takes a string with or without its quotes, and other JSON however it is laid out.
func decodesTo(decoded json.RawMessage, want string) bool {
	if decoded == nil {
		return false
	}
	var text *string
	var compact bytes.Buffer
	return json.Unmarshal(decoded, &text) == nil && text != nil && *text == want ||
		json.Compact(&compact, []byte(want)) == nil && bytes.Equal(compact.Bytes(), decoded)
}
