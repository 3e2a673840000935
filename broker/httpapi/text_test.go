package httpapi_test

import (
	"encoding/json"
	"io"
	"net"
	"net/url"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/brokertest"
	"github.com/kafsim/kafsim/broker/httpapi"
	"github.com/kafsim/kafsim/config"
)

func loggedAPI(t *testing.T) (api, *observer.ObservedLogs) {
	core, logs := observer.New(zap.DebugLevel)
	c := brokertest.New(t, brokertest.Topic("orders", 2), func(o *config.Options) { o.Logger = zap.New(core) })
	return api{c, t, httpapi.New(c, httpapi.Options{})}, logs
}

func TestNoAnswerOrLogLineActsOnATerminal(t *testing.T) {
	const controls = "\x1b\a\r\x7f\u009b\u202e\u2028"
	const name = "größe" + controls + "[2J"
	a, logs := loggedAPI(t)
	_, err := a.AddFault(config.Fault{Action: "delay", Delay: 1, ClientID: name, Group: name})
	must(t, err)
	client, err := kgo.NewClient(kgo.SeedBrokers(a.Addrs()...), kgo.ClientID(name), kgo.TransactionalID(name), kgo.InstanceID(name), kgo.Rack(name),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ConsumerGroup(name), kgo.ConsumeTopics("orders"))
	must(t, err)
	defer client.Close()
	must(t, client.BeginTransaction())
	for p := range int32(2) {
		r := &kgo.Record{Topic: "orders", Partition: p, Key: []byte(name), Value: []byte(name), Headers: []kgo.RecordHeader{{Key: name}}}
		must(t, client.ProduceSync(t.Context(), r).FirstErr())
	}
	must(t, client.EndTransaction(t.Context(), kgo.TryCommit))
	must(t, client.CommitRecords(t.Context(), client.PollFetches(t.Context()).Records()...))

	var spec struct{ Paths map[string]map[string]any }
	must(t, json.Unmarshal(a.send("GET /openapi.json").Body.Bytes(), &spec))
	shown := 0
	for path, methods := range spec.Paths {
		if methods["get"] == nil || strings.Contains(path, "snapshot") {
			continue
		}
		for _, topic := range []string{"orders", url.PathEscape(name)} {
			target := strings.NewReplacer("{id}", url.PathEscape(name), "{name}", topic, "/events", "/events?follow=false").Replace(path)
			body := a.send("GET " + target).Body.String()
			if i := strings.IndexAny(body, controls); i >= 0 {
				t.Errorf("%s holds %q", path, body[max(0, i-40):i+1])
			}
			shown += min(1, strings.Count(body, "größe"))
		}
	}
	if shown < 10 {
		t.Errorf("only %d answers show the name", shown)
	}
	var group broker.Group
	must(t, json.Unmarshal(a.send("GET /v1/groups/"+url.PathEscape(name)).Body.Bytes(), &group))
	if group.ID != name {
		t.Errorf("the id reads back as %q", group.ID)
	}
	for _, line := range logs.All() {
		if strings.ContainsAny(line.Message, controls) {
			t.Errorf("the log holds %q", line.Message)
		}
	}
}

func TestHTTPOnAKafkaPortDoesNotFloodTheLog(t *testing.T) {
	a, logs := loggedAPI(t)
	for range 100 {
		conn, err := net.Dial("tcp", a.Addrs()[0])
		must(t, err)
		_, _ = io.WriteString(conn, "GET / HTTP/1.1\r\n\r\n")
		_, _ = io.Copy(io.Discard, conn)
		conn.Close()
	}
	a.Close()
	if n := logs.FilterMessageSnippet("closes the connection of").Len(); n != 10 {
		t.Errorf("got %d lines", n)
	}
}
