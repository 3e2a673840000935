package broker

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/log"
)

// RecordFilter chooses the records that meet all of its conditions. A zero field sets none.
type RecordFilter struct {
	// Key is the whole key. A decoded one matches as its JSON, and if it is a string also without the quotes.
	Key []byte
	// Grep is text that the value holds. It is no pattern, and case counts.
	Grep string
	// Headers must all be there. One with a nil Value may have any value.
	Headers []Header
	// Since is the earliest timestamp, and Until the first that is too late.
	Since, Until time.Time
}

func (f *RecordFilter) check() error {
	if f != nil && !f.Since.IsZero() && !f.Until.IsZero() && !f.Since.Before(f.Until) {
		return errors.New("no record can match: since must be earlier than until")
	}
	return nil
}

func (f *RecordFilter) matchesTimeAndHeaders(r log.Record) bool {
	switch {
	case f == nil:
		return true
	case !f.Since.IsZero() && r.Timestamp < f.Since.UnixMilli(),
		!f.Until.IsZero() && r.Timestamp >= f.Until.UnixMilli():
		return false
	}
	for _, want := range f.Headers {
		same := func(h log.RecordHeader) bool {
			return h.Key == want.Key && (want.Value == nil || sameBytes(want.Value, h.Value))
		}
		if !slices.ContainsFunc(r.Headers, same) {
			return false
		}
	}
	return true
}

// matchesContent takes a decoded key or value in place of its bytes.
func (f *RecordFilter) matchesContent(r log.Record, decoded *Decoded) bool {
	if f == nil {
		return true
	}
	sameKey, value := f.Key == nil || sameBytes(f.Key, r.Key), r.Value
	if decoded != nil && decoded.Key != nil && !sameKey {
		var compact bytes.Buffer
		sameKey = sameBytes(f.Key, textOf(decoded.Key)) || json.Compact(&compact, f.Key) == nil && bytes.Equal(compact.Bytes(), decoded.Key)
	}
	if decoded != nil && decoded.Value != nil {
		value = decoded.Value
	}
	return sameKey && bytes.Contains(value, []byte(f.Grep))
}

// sameBytes tells Kafka's null from what is empty.
func sameBytes(want, got []byte) bool { return got != nil && bytes.Equal(want, got) }

// ParseTime reads a time as the commands and routes take it: RFC 3339, which is UTC if it has no zone;
// a date; milliseconds after 1970; or a duration such as 10m, for that long ago.
func ParseTime(text string) (time.Time, error) {
	if millis, err := strconv.ParseUint(text, 10, 47); err == nil { // more bits would pass the year 9999
		if millis >= 1e9 && millis < 1e10 { // what date +%s prints, and as milliseconds a day early in 1970
			return time.Time{}, fmt.Errorf("%s looks like seconds after 1970: give milliseconds, as in %[1]s000", text)
		}
		return time.UnixMilli(int64(millis)), nil
	}
	if ago, err := config.ParseDuration(strings.TrimPrefix(text, "-")); err == nil {
		return time.Now().Add(-time.Duration(ago)), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time such as 2030-01-31T09:00:00Z, 2030-01-31, milliseconds after 1970, or 10m for ten minutes ago", text)
}
