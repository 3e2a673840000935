package broker_test

import (
	"fmt"
	"net"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

func TestAMalformedRequestCostsOnlyItsOwnConnection(t *testing.T) {
	logged, logs := observer.New(zap.WarnLevel)
	c := startCluster(t, config.Options{Logger: zap.New(logged)})
	bystander := dialBroker(t, c, 1)
	for hint, request := range map[string]string{
		"looks like HTTP":       "GET / HTTP/1.1\r\n\r\n",
		"looks like TLS":        "\x16\x03\x01\x02\x00\x01\x00\x01\xfc",
		"of -1 bytes":           "\xff\xff\xff\xff\x00\x03\x00\x00",
		"of 2147483647 bytes":   "\x7f\xff\xff\xff\x00\x00\x00\x09",
		"header is cut short":   "\x00\x00\x00\x0a\x00\x03\x00\x00\x00\x00\x00\x01\x00\x09",
		"API 999":               "\x00\x00\x00\x0a\x03\xe7\x00\x00\x00\x00\x00\x01\x00\x00",
		"Fetch v1":              "\x00\x00\x00\x0a\x00\x01\x00\x01\x00\x00\x00\x01\x00\x00",
		"malformed Metadata v1": "\x00\x00\x00\x0e\x00\x03\x00\x01\x00\x00\x00\x01\x00\x00\x7f\xff\xff\xff",
		"malformed Produce v3":  "\x00\x00\x00\x0c\x00\x00\x00\x03\x00\x00\x00\x01\x00\x00\xff\xff",
	} {
		conn := dialBroker(t, c, 1)
		_, err := conn.Write([]byte(request))
		must(t, err)
		conn.expectHangUp()
		eventually(t, "the log says "+hint, func() bool { return logs.FilterMessageSnippet(hint).Len() == 1 })
		bystander.ask(kmsg.NewPtrApiVersionsRequest())
	}
}

func TestRefusedProduceFramesKeepNoMemory(t *testing.T) {
	c := startCluster(t, config.Options{})
	conn, req := dialBroker(t, c, 1), produceOne("missing", 1, -1, "v")
	conn.ask(req)
	first := c.Status().MemoryBytes // the slab that frames are read into
	for range 1000 {
		conn.ask(req)
	}
	if last := c.Status().MemoryBytes; last != first {
		t.Errorf("memory went from %d to %d bytes", first, last)
	}
}

func TestAClientThatLeavesDuringALongPollIsNoticed(t *testing.T) {
	c := startCluster(t, config.Options{Topics: []config.TopicSpec{{Name: "t"}}})
	conn := dialBroker(t, c, 1)
	conn.ask(kmsg.NewPtrApiVersionsRequest())
	conn.send(fetchFrom("t", 0))
	must(t, conn.Close())
	eventually(t, "the connection is gone", func() bool { return c.Status().Brokers[0].Connections == 0 })
}

func TestAnIdleConnectionIsClosed(t *testing.T) {
	c := startCluster(t, config.Options{Settings: map[string]string{"connections.max.idle.ms": "10"}})
	dialBroker(t, c, 1).expectHangUp()
}

func TestConnectionsAboveTheLimitAreRefused(t *testing.T) {
	c := startCluster(t, config.Options{Settings: map[string]string{"max.connections": "1"}})
	first := dialBroker(t, c, 1)
	first.ask(kmsg.NewPtrApiVersionsRequest())
	dialBroker(t, c, 1).expectHangUp()
	first.ask(kmsg.NewPtrApiVersionsRequest())
}

func TestAPortInUseIsAnError(t *testing.T) {
	taken := startCluster(t, config.Options{})
	_, port, err := net.SplitHostPort(taken.Addrs()[0])
	must(t, err)
	number, err := strconv.Atoi(port)
	must(t, err)
	if _, err := broker.Start(config.Options{Port: number}); err == nil || !strings.Contains(err.Error(), taken.Addrs()[0]) {
		t.Errorf("got %v, want an error that names the address", err)
	}
}

func TestMetadataGivesTheAdvertisedAddresses(t *testing.T) {
	c := startCluster(t, config.Options{Brokers: 2, Advertise: "kafka.test:19092"})
	expect := func(want ...string) {
		t.Helper()
		for i, b := range dialBroker(t, c, 1).ask(kmsg.NewPtrMetadataRequest()).(*kmsg.MetadataResponse).Brokers {
			if got := fmt.Sprintf("%s:%d", b.Host, b.Port); got != want[i] {
				t.Errorf("broker %d is at %s, want %s", b.NodeID, got, want[i])
			}
		}
	}
	expect("kafka.test:19092", "kafka.test:19093")
	must(t, c.Advertise(map[int32]string{1: "mapped.test:40000", 2: ""}))
	expect("mapped.test:40000", c.Addrs()[1])
}
