package broker_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

func TestAnApplicationsOwnJSONIsStoredWhole(t *testing.T) {
	for text, notice := range map[string]string{
		`{"sensor":"a","value":3}`:                        `in:1 has the field "sensor"`,
		`{"key":"a","value":1,"values":[1]}`:              `"values"`,
		`{"position":1,"valid":true,"key":"a"}`:           `"position"`,
		`[{"sensor":"a","value":3}]`:                      `"sensor"`,
		`{"sensor":"a"}` + "\n" + `{"value":4}`:           `in:1 has the field "sensor"`,
		`{"id":1}` + "\n" + `{"id":2,"key":"k"}`:          "--format lines",
		`{"topic":"t","payload":"no key, no kcat's own"}`: "",
	} {
		file, err := broker.ReadRecords("in", strings.NewReader(text), broker.FormatAuto)
		must(t, err)
		got := strings.Join(file.Notices, "\n")
		if diff := cmp.Diff(recordsOf(strings.Split(text, "\n")...), file.Records); diff != "" || !strings.Contains(got, notice) || (got == "") != (notice == "") {
			t.Errorf("%s: notices %q\n%s", text, got, diff)
		}
	}
	for _, field := range []string{"vaule", "Value", "header", "partiton", "time_stamp", "value_base64", "ofset"} {
		_, err := readRecords(fmt.Sprintf(`{"a":1,"key":"k",%q:"v"}`, field), broker.FormatAuto)
		expectError(t, err, fmt.Sprintf("unknown field %q", field))
	}
	_, err := readRecords(`{"sensor":"a","value":3}`, broker.FormatJSON)
	expectError(t, err, `unknown field "sensor"`)
	_, err = readRecords(`{"sensor":"a","value":3}`+"\n"+`{"sensor":`, broker.FormatAuto)
	expectError(t, err, "in:2: not valid JSON")
}

func TestKcatsEnvelopeIsRead(t *testing.T) {
	const start = `{"topic":"t","partition":2,"offset":7,"tstype":"create","ts":1896080400000,"broker":1,`
	for rest, want := range map[string]broker.Record{
		`"added":1,"key":null,"payload":"größe"}`:                {Value: []byte("größe")},
		`"headers":["h","v","h",null],"key":"k","payload":null}`: {Key: []byte("k"), Headers: []broker.Header{{Key: "h", Value: []byte("v")}, {Key: "h"}}},
		`"key":"","payload":"\u0000` + "\xff\xc3\xb6" + `\n"}`:   {Key: []byte{}, Value: []byte("\x00\xff\xc3\xb6\n")},
	} {
		want.Partition, want.Offset, want.Timestamp = new(int32(2)), 7, time.UnixMilli(1896080400000)
		for _, format := range []broker.RecordFormat{broker.FormatAuto, broker.FormatJSON} {
			got, err := readRecords(start+rest, format)
			if diff := cmp.Diff([]broker.Record{want}, got); err != nil || diff != "" {
				t.Errorf("%q: %v\n%s", rest, err, diff)
			}
		}
	}
	_, err := readRecords(start+`"key":null,"payload":null,"payload_error":"no schema"}`, broker.FormatAuto)
	expectError(t, err, "kcat could not decode")
	_, err = readRecords(start+`"key":null,"payload":"`+"\xff"+`"}`, broker.FormatLines)
	expectError(t, err, "not UTF-8")
}

func TestASeedFitsItsTopicAndWarnsOfRetention(t *testing.T) {
	seed := filepath.Join(t.TempDir(), "seed.jsonl")
	must(t, os.WriteFile(seed, []byte(`{"value":"old","partition":5,"offset":0,"timestamp":"2020-01-01T00:00:00Z"}`), 0o600))
	logger, logged := observedLog()
	c := startCluster(t, config.Options{Logger: logger, Topics: []config.TopicSpec{
		{Name: "t", SeedFile: seed},
		{Name: "kept", SeedFile: seed, Configs: map[string]string{"retention.ms": "-1"}},
		{Name: "stamped", SeedFile: seed, Configs: map[string]string{"message.timestamp.type": "LogAppendTime"}},
	}})
	expectPages(t, c, "kept", broker.ConsumeOptions{}, "old")
	eventually(t, "the last seed is logged", func() bool { return logged("topic stamped: ") > 0 })
	if logged("topic t: retention will soon delete") != 1 || logged("retention will") != 1 || logged("partitioned anew") != 3 {
		t.Errorf("got %+v", eventsOf(t, c, broker.EventOptions{}))
	}
}
