package broker_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/kafsim/kafsim/broker"
)

func readRecords(text string, format broker.RecordFormat) ([]broker.Record, error) {
	file, err := broker.ReadRecords("in", strings.NewReader(text), format)
	if err != nil {
		return nil, err
	}
	return file.Records, nil
}

func TestFilesAsPeopleSaveThemReadTheSame(t *testing.T) {
	for clean, want := range map[string][]broker.Record{
		"größe\n 注文 🙂\n": {{Value: []byte("größe")}, {Value: []byte(" 注文 🙂")}},
		`{"key":"ключ","value":"注文"}` + "\n" + `{"value":{"a": 1}}` + "\n": {{Key: []byte("ключ"), Value: []byte("注文")}, {Value: []byte(`{"a": 1}`)}},
	} {
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
		must(t, err)
		for name, text := range map[string]string{
			"clean": clean, "BOM": "\uFEFF" + clean, "UTF-16": wide, "no last newline": strings.TrimSuffix(clean, "\n"),
			"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "CR": strings.ReplaceAll(clean, "\n", "\r"),
			"blank lines": "\n" + strings.ReplaceAll(clean, "\n", "\n \t\n\n"), "joined": strings.ReplaceAll(clean, "\n", "\n\uFEFF"),
		} {
			got, err := readRecords(text, broker.FormatAuto)
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Errorf("%s: %v\n%s", name, err, diff)
			}
		}
	}
}

func TestEverySpellingOfARecord(t *testing.T) {
	when := time.UnixMilli(1896080400000)
	for line, want := range map[string]broker.Record{
		`{"value":null,"partition":1.0,"timestamp":1896080400000.0}`: {Partition: new(int32(1)), Timestamp: when},
		`{"value":null,"timestamp":"2030-01-31 10:00:00.000+0100"}`:  {Timestamp: when},
		`[{"id":1}]`:              {Value: []byte(`[{"id":1}]`)},
		`{"key":"k"}`:             {Key: []byte("k")},
		`{"key":"","value":null}`: {Key: []byte{}},
		`{"key":12345678901234567890,"value":[1.50]}`:                     {Key: []byte("12345678901234567890"), Value: []byte("[1.50]")},
		`{"keyBase64":"/w==","valueBase64":"AP8"}`:                        {Key: []byte{255}, Value: []byte{0, 255}},
		`{"value":"","partition":2,"offset":7}`:                           {Value: []byte{}, Partition: new(int32(2)), Offset: 7},
		`{"value":null,"timestamp":1896080400000}`:                        {Timestamp: when},
		`{"value":null,"timestamp":"2030-01-31T10:00:00+01:00"}`:          {Timestamp: when},
		`{"value":null,"headers":{"z":"1","a":null,"z":2}}`:               {Headers: []broker.Header{{Key: "z", Value: []byte("1")}, {Key: "a"}, {Key: "z", Value: []byte("2")}}},
		`{"value":null,"headers":[{"key":"h","valueBase64":"/w=="}]}`:     {Headers: []broker.Header{{Key: "h", Value: []byte{255}}}},
		`{"id":1,"timestamp":"an event of the user's own, not a record"}`: {Value: []byte(`{"id":1,"timestamp":"an event of the user's own, not a record"}`)},
	} {
		got, err := readRecords(line, broker.FormatAuto)
		if diff := cmp.Diff([]broker.Record{want}, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", line, err, diff)
		}
		written, err := json.Marshal(want)
		must(t, err)
		got, err = readRecords(string(written), broker.FormatJSON)
		if diff := cmp.Diff([]broker.Record{want}, got); err != nil || diff != "" {
			t.Errorf("%s does not read back: %v\n%s", written, err, diff)
		}
	}
	if got, err := readRecords(`{"key":"k"}`, broker.FormatLines); err != nil || string(got[0].Value) != `{"key":"k"}` {
		t.Errorf("as a line: %v, %v", got, err)
	}
}

func TestABadLineIsNamedWithItsCause(t *testing.T) {
	if _, err := readRecords(`[{"value":"a"},{"value":"b"}]`, broker.FormatAuto); err == nil || !strings.Contains(err.Error(), "in:1: a record must be a JSON object, not an array") {
		t.Errorf("an array of records: got %v", err)
	}
	for line, cause := range map[string]string{
		"{\n  \"value\": \"a\"\n}":                "one record on each line",
		`{"id":1,"value":12}`:                     `wrap it as {"value":LINE}`,
		`{"key":"a",`:                             "not valid JSON",
		`plain text`:                              "not valid JSON",
		`[1]`:                                     "must be a JSON object",
		`{"key":"a","vaule":"b"}`:                 `unknown field "vaule": a record has key, value`,
		`{"partition":1}`:                         "needs a key or a value",
		`{"value":"a","valueBase64":"YQ=="}`:      "not both",
		`{"valueBase64":"!"}`:                     "valueBase64: illegal base64",
		`{"value":"a","partition":1.5}`:           "the partition is a whole number",
		`{"value":"a","timestamp":"01/02/2030"}`:  "the timestamp is milliseconds",
		`{"value":"a","timestamp":0}`:             "the timestamp is milliseconds",
		`{"value":"a","headers":"h"}`:             "headers are",
		`{"value":"a","headers":[{"value":"v"}]}`: "a header needs a key",
		"{\"value\":\"gr\xf6\xdfe in Latin-1\"}":  "not UTF-8",
	} {
		_, err := readRecords("{\"value\":\"fine\"}\r\n\r\n"+line, broker.FormatAuto)
		if err == nil || !strings.HasPrefix(err.Error(), "in:3: ") || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want line 3 and %q", line, err, cause)
		}
	}
}
