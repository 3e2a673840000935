package broker

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// This file reads the envelope that kcat -J prints around a record.

var (
	kcatRequired = []string{"topic", "partition", "offset", "key", "payload"}
	kcatFields   = slices.Concat(kcatRequired, []string{"tstype", "ts", "broker", "headers", "key_schema_id", "value_schema_id", "key_error", "payload_error"})
)

func (o object) isKcat() bool {
	whole := !slices.ContainsFunc(kcatRequired, func(name string) bool { return o[name] == nil })
	return whole && (o["tstype"] != nil || len(o.fieldsBeyond(kcatFields)) == 0) // no application's JSON has a tstype
}

// binaryKcat returns the envelope in a line that is not UTF-8, or nil. kcat writes binary data
// into its strings as it is, so each byte is read as one character.
func binaryKcat(line []byte) object {
	if !bytes.HasPrefix(line, []byte(`{"topic":`)) || utf8.Valid(line) {
		return nil
	}
	var o object
	text, err := charmap.ISO8859_1.NewDecoder().Bytes(line)
	if err != nil || json.Unmarshal(text, &o) != nil || !o.isKcat() {
		return nil
	}
	return o
}

// readKcat makes a record of an envelope. binary says that it came from binaryKcat.
func readKcat(o object, binary bool) (r Record, err error) {
	if failure := cmp.Or(string(o.given("key_error")), string(o.given("payload_error"))); failure != "" {
		return r, fmt.Errorf("kcat could not decode this record: %s", failure)
	}
	content := func(raw json.RawMessage) []byte {
		data := textOf(raw)
		if !binary || len(data) == 0 {
			return data
		}
		data, failure := charmap.ISO8859_1.NewEncoder().Bytes(data)
		if failure != nil {
			err = errNotUTF8
		}
		return data
	}
	r.Key, r.Value = content(o["key"]), content(o["payload"])
	var pairs []json.RawMessage
	if raw := o.given("headers"); raw != nil && (json.Unmarshal(raw, &pairs) != nil || len(pairs)%2 != 0) {
		return r, errors.New(`kcat's headers are ["NAME","VALUE",...]`)
	}
	for pair := range slices.Chunk(pairs, 2) {
		r.Headers = append(r.Headers, Header{string(content(pair[0])), content(pair[1])})
	}
	var timeErr error
	if ts := string(o["ts"]); ts != "0" && ts != "-1" { // for a record that has none
		r.Timestamp, timeErr = readTimestamp(o.given("ts"))
	}
	placeErr := r.readPlace(o)
	return r, cmp.Or(err, timeErr, placeErr)
}
