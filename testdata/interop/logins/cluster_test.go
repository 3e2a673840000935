package logins

import (
	"crypto/tls"
	"encoding/binary"
	"flag"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/testdata/engine"
	"github.com/kafsim/kafsim/testdata/interop/kafka"
)

var onKafka = flag.Bool("kafka", false, "run on Apache Kafka")

const patience = time.Minute

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// listener is declared with settings that get its prefix.
type listener struct {
	protocol, host string
	settings       map[string]string
}

// cluster has ACLs, and beside its listeners a plaintext one, "admin", on which ANONYMOUS may manage them.
type cluster struct {
	addrs  map[string]string
	probes int
}

func start(t *testing.T, listeners map[string]listener) *cluster {
	c := &cluster{addrs: map[string]string{}}
	settings := map[string]string{
		"authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer", "allow.everyone.if.no.acl.found": "true",
	}
	free := must(kafka.FreeAddrs(len(listeners) + 1))
	var declared, protocols, urls []string
	for i, name := range slices.Sorted(maps.Keys(listeners)) {
		l := listeners[name]
		c.addrs[name] = free[i]
		if l.host != "" {
			c.addrs[name] = strings.Replace(free[i], "127.0.0.1", l.host, 1)
		}
		declared, protocols = append(declared, name+"://"+c.addrs[name]), append(protocols, name+":"+l.protocol)
		for setting, value := range l.settings {
			settings["listener.name."+name+"."+setting] = value
			if strings.HasSuffix(setting, ".url") {
				urls = append(urls, value)
			}
		}
	}
	settings["listeners"], settings["listener.security.protocol.map"] = strings.Join(declared, ","), strings.Join(protocols, ",")
	if *onKafka {
		t.Setenv("JAVA_TOOL_OPTIONS", "-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls="+strings.Join(urls, ","))
		started := must(kafka.Start(t.Context(), engine.Shape{Brokers: 1, Overrides: settings}))
		t.Cleanup(started.Close)
		c.addrs["admin"] = started.Addrs()[0]
		return c
	}
	c.addrs["admin"] = free[len(listeners)]
	settings["listeners"] += ",PLAINTEXT://" + c.addrs["admin"]
	settings["listener.security.protocol.map"] += ",PLAINTEXT:PLAINTEXT"
	t.Cleanup(must(broker.Start(config.Options{Settings: settings})).Close)
	return c
}

type conn struct{ net.Conn }

// dial uses TLS if it is given a configuration.
func (c *cluster) dial(t *testing.T, listener string, secured *tls.Config) conn {
	socket := must(net.Dial("tcp", c.addrs[listener]))
	t.Cleanup(func() { _ = socket.Close() })
	_ = socket.SetDeadline(time.Now().Add(patience))
	if secured != nil {
		return conn{tls.Client(socket, secured)}
	}
	return conn{socket}
}

// ask takes only versions that are not flexible. Its error says that the connection has closed.
func ask[Response kmsg.Response](c conn, req kmsg.Request) (Response, error) {
	resp := req.ResponseKind().(Response)
	var size int32
	if _, err := c.Write(kmsg.NewRequestFormatter().AppendRequest(nil, req, 1)); err != nil {
		return resp, err
	}
	if err := binary.Read(c, binary.BigEndian, &size); err != nil {
		return resp, err
	}
	frame := make([]byte, size)
	if _, err := io.ReadFull(c, frame); err != nil {
		return resp, err
	}
	return resp, resp.ReadFrom(frame[4:])
}

// is reports whether the broker takes a connection for a user at a host, by an ACL that lets only those describe a topic.
func (c *cluster) is(t *testing.T, client conn, user, host string) (bool, error) {
	c.probes++
	topic, admin := fmt.Sprint("probe-", c.probes), c.dial(t, "admin", nil)
	defer admin.Close()
	created := must(ask[*kmsg.CreateACLsResponse](admin, &kmsg.CreateACLsRequest{Version: 1, Creations: []kmsg.CreateACLsRequestCreation{{
		ResourceType: kmsg.ACLResourceTypeTopic, ResourceName: topic, ResourcePatternType: kmsg.ACLResourcePatternTypeLiteral,
		Principal: "User:" + user, Host: host, Operation: kmsg.ACLOperationDescribe, PermissionType: kmsg.ACLPermissionTypeAllow,
	}}}))
	if err := kerr.ErrorForCode(created.Results[0].ErrorCode); err != nil {
		t.Fatal(err)
	}
	mayDescribe := func(who conn) (bool, error) {
		resp, err := ask[*kmsg.MetadataResponse](who, &kmsg.MetadataRequest{Version: 4, Topics: []kmsg.MetadataRequestTopic{{Topic: &topic}}})
		return err == nil && resp.Topics[0].ErrorCode != kerr.TopicAuthorizationFailed.Code, err
	}
	for must(mayDescribe(admin)) { // until the broker has the ACL, or the connection's deadline passes
		continue
	}
	return mayDescribe(client)
}

func TestAnACLNamesIPv6LoopbackInFull(t *testing.T) {
	probe, err := net.Listen("tcp", "[::1]:0")
	if err != nil {
		t.Skip("there is no IPv6 loopback")
	}
	_ = probe.Close()
	c := start(t, map[string]listener{"six": {protocol: "PLAINTEXT", host: "[::1]"}})
	for host, want := range map[string]bool{"0:0:0:0:0:0:0:1": true, "::1": false} {
		if got := must(c.is(t, c.dial(t, "six", nil), "ANONYMOUS", host)); got != want {
			t.Errorf("the host %s matches: %t", host, got)
		}
	}
}
