package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"
)

func TestConsumeSearchesAndWaits(t *testing.T) {
	serve(t, "--topic=t:3")
	kafsim(t, `{"key":"a","value":"paid","headers":{"source":"web=1"}}`+"\n"+`{"key":"b","value":"sent"}`, "produce", "t").prints(t, "2 records")
	for args, want := range map[string]string{
		"--key b": "sent\n", "--grep ai": "paid\n", "--header source=web=1": "paid\n", "--header source": "paid\n",
		"--since 1h --key a": "paid\n", "--until 1h": "", "--since 2999-01-01": "", "--count 1 --key b": "sent\n",
		"--follow --timeout 10ms --key a": "paid\n",
	} {
		if r := kafsim(t, "", append([]string{"consume", "t"}, strings.Fields(args)...)...); r != (result{stdout: want}) {
			t.Errorf("%s: got %+v, want %q", args, r, want)
		}
	}
	if r := kafsim(t, "", "consume", "t", "--count=2", "--timeout=10ms", "--key=a"); r.status != 1 || r.stdout != "paid\n" || !strings.Contains(r.stderr, "with 1 of 2 records") {
		t.Errorf("got %+v", r)
	}
	kafsim(t, "", "consume", "other", "--count=1", "--timeout=10ms").refuses(t, "topic other does not exist")
	kafsim(t, "", "consume", "t", "--count=1", "--partition=3").refuses(t, "partitions 0 to 2")
	kafsim(t, "", "consume", "a/b", "--count=1").refuses(t, "not found: ")
	kafsim(t, "", "consume", "t", "--since=today").refuses(t, "--since")
	kafsim(t, "", "consume", "t", "--timeout=1s").refuses(t, "needs --count or --follow")
}

func TestAWaitingReadWaitsForItsTopic(t *testing.T) {
	serve(t)
	// The test passes in either order, and usually takes this one.
	time.AfterFunc(50*time.Millisecond, func() { kafsim(t, "first", "produce", "t") })
	next := background(t, "consume", "t", "--follow")
	answer, err := http.Get(os.Getenv("KAFSIM_URL") + "/v1/topics/t/records?wait=1m")
	must(t, err)
	defer answer.Body.Close()
	if body, _ := io.ReadAll(answer.Body); !strings.Contains(string(body), `"value":"first"`) || next() != "first" {
		t.Errorf("got %s", body)
	}
}

func TestProduceSaysHowItReadAmbiguousJSON(t *testing.T) {
	serve(t)
	for i, c := range []struct{ line, format, stored, notice string }{
		{`{"sensor":"a","value":3}`, "auto", `{"sensor":"a","value":3}`, "stored whole"},
		{`{"value":42}`, "auto", "42", "--format lines"},
		{`{"value":42}`, "json", "42", ""},
		{`{"key":"k","value":42}`, "auto", "42", ""},
	} {
		topic := fmt.Sprint("t", i)
		if r := kafsim(t, c.line, "produce", topic, "--format", c.format); r.status != 0 || !strings.Contains(r.stderr, c.notice) || (r.stderr == "") != (c.notice == "") {
			t.Errorf("%+v: got %+v", c, r)
		}
		if got := kafsim(t, "", "consume", topic).stdout; got != c.stored+"\n" {
			t.Errorf("%+v: stored %q", c, got)
		}
	}
}

func TestAReplayOntoFewerPartitionsPutsKeysWhereClientsWould(t *testing.T) {
	serve(t, "--topic=wide:7,narrow:2,direct:2")
	var input string
	for i := range 40 {
		input += fmt.Sprintf(`{"key":"k%d","value":"%d"}`+"\n", i%10, i)
	}
	kafsim(t, input, "produce", "wide").prints(t, "40 records")
	kafsim(t, input, "produce", "direct").prints(t, "40 records")
	dump := kafsim(t, "", "consume", "wide", "--json").stdout
	for _, topic := range []string{"narrow", "new"} {
		if r := kafsim(t, dump, "produce", topic); !strings.HasPrefix(r.stdout, "40 records") || !strings.Contains(r.stderr, "partitioned anew") {
			t.Errorf("got %+v", r)
		}
	}
	for i := range 10 {
		read := func(topic string) result {
			return kafsim(t, "", "consume", topic, "--partition=1", fmt.Sprint("--key=k", i))
		}
		if got, want := read("narrow"), read("direct"); got != want {
			t.Errorf("key k%d: got %+v, want %+v", i, got, want)
		}
	}
}

func TestProduceWarnsOfRecordsThatRetentionWillDelete(t *testing.T) {
	serve(t)
	const old, warning = `{"key":"k","value":"v","timestamp":"2020-01-01T00:00:00Z"}`, "retention will soon delete"
	if r := kafsim(t, old, "produce", "t"); r.status != 0 || !strings.Contains(r.stderr, warning) {
		t.Errorf("got %+v", r)
	}
	kafsim(t, old, "produce", "t", "--json").prints(t, warning)
	kafsim(t, "", "topic", "alter", "t", "--config=retention.ms=-1").prints(t, "retention.ms=-1")
	if r := kafsim(t, old, "produce", "t"); r.status != 0 || r.stderr != "" {
		t.Errorf("got %+v", r)
	}
}
