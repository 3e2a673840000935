package broker_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/kafsim/kafsim/broker"
)

// FuzzRecordFile requires a seed file to be refused by name, or to give records that survive being written as JSON.
func FuzzRecordFile(f *testing.F) {
	f.Add([]byte("one\r\n\r\ntwo\n"))
	f.Add([]byte("\xff\xfea\x00\n\x00"))
	f.Add([]byte("\xef\xbb\xbf" + `{"key":"k","value":{"a":[1]},"partition":0}` + "\n" + `{"key":"k","value":null}`))
	f.Add([]byte(`{"valueBase64":"AP8=","headers":[{"key":"h","value":"v"}],"timestamp":5}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		file, err := broker.ReadRecords("seed", bytes.NewReader(text), broker.FormatAuto)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "seed:") {
				t.Fatalf("the error does not name the file: %v", err)
			}
			return
		}
		for _, record := range file.Records {
			var again broker.Record
			line, err := json.Marshal(record)
			if err == nil {
				err = json.Unmarshal(line, &again)
			}
			if err != nil || !bytes.Equal(again.Key, record.Key) || !bytes.Equal(again.Value, record.Value) || (again.Value == nil) != (record.Value == nil) {
				t.Fatalf("%+v comes back from %s as %+v: %v", record, line, again, err)
			}
		}
	})
}
